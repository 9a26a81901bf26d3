// The HLSL that executes bytecode.
#include <fmt/core.h>

#include <algorithm>

#include "interpreter/bytecode/bytecode.h"
#include "interpreter/bytecode/instructions.h"

namespace planish::interpreter {
namespace {

// The program counter and all that is decoded from it are the same in every lane, so no branch here diverges.
constexpr std::string_view executor = R"(
cbuffer Bytecode : register(b0) { uint4 rows[row_count]; };
static uint register_file[register_count];

uint4 access_texture(uint op, uint use, uint4 coordinate, uint4 a, uint4 b, int3 offset);
uint load_word(uint use, uint word);
uint buffer_words(uint use);

uint4 read_registers(uint registers) {
    uint4 at = registers >> uint4(0, 8, 16, 24) & 255;
    return uint4(register_file[at.x], register_file[at.y], register_file[at.z], register_file[at.w]);
}

void write_registers(uint registers, uint4 bits) {
    register_file[registers & 255] = bits.x;
    if (registers & 0xff00) register_file[registers >> 8 & 255] = bits.y;
    if (registers & 0xff0000) register_file[registers >> 16 & 255] = bits.z;
    if (registers & 0xff000000) register_file[registers >> 24] = bits.w;
}

uint4 read_operand(uint head, uint operand, uint word, uint4 previous, uint4 held) {
    uint first = head_modes + operand * mode_bits;
    uint4 value = word;
    [branch] if (head & (1 << mode_bits) - 1 << first) {
        [branch] if (head & mode_registers << first) {
            value = register_file[word & 255];
            if (head & 1 << first) value.y = register_file[word >> 8 & 255];
            if (head & 2 << first) value.z = register_file[word >> 16 & 255];
            if (head & 4 << first) value.w = register_file[word >> 24];
        } else if (head & mode_row << first) {
            value = rows[word];
        } else {
            value = head & mode_held << first ? held : previous;
        }
    }
    return value;
}

void store_result(uint head, uint4 result) {
    uint first = head >> head_destination;
    if (head & 1 << head_stores) register_file[first] = result.x;
    if (head & 2 << head_stores) register_file[first + 1] = result.y;
    if (head & 4 << head_stores) register_file[first + 2] = result.z;
    if (head & 8 << head_stores) register_file[first + 3] = result.w;
}

uint4 bits_of(uint4 value) { return value; }
uint4 bits_of(int4 value) { return value; }
uint4 bits_of(bool4 value) { return value; }
uint4 bits_of(float4 value) { return asuint(value); }
int4 to_int(float4 value) { return value; }
uint4 to_uint(float4 value) { return value; }
float4 to_float(int4 value) { return value; }
float4 to_float(uint4 value) { return value; }

uint4 load_words(uint use, uint4 at) {
    return uint4(load_word(use, at.x), load_word(use, at.y), load_word(use, at.z), load_word(use, at.w));
}

// As in Direct3D, a constant buffer reads zero past its end.
uint4 read_table(uint table, uint row) {
    uint last = table >> 16;
    return row <= last ? rows[(table & 0xffff) + min(row, last)] : 0;
}

uint4 read_texture(uint fields, uint4 coordinate, uint4 a, uint4 b) {
    uint op = fields & (1 << field_use) - 1, use = (fields & (1 << field_carried_offset) - 1) >> field_use;
    int3 offset = int(fields) << 32 - field_offset - int3(1, 2, 3) * offset_bits >> 32 - offset_bits;
    if (fields & 1 << field_carried_offset) offset.xy = b.xy;
    return access_texture(op, use, coordinate, a, b, offset);
}

bool run() {
    uint4 result = 0, held = 0;
    uint end = rows[0].x;
    [loop] for (uint row = 1; row < end; ++row) {
        uint4 words = rows[row];
        uint head = words.x, op = head & (1 << head_holds) - 1, immediate = words.w;
        uint4 a = read_operand(head, 0, words.y, result, held);
        uint4 b = read_operand(head, 1, words.z, result, held);
        uint4 c = read_operand(head, 2, words.w, result, held);
        int4 i = a, j = b;
        float4 x = asfloat(a), y = asfloat(b), z = asfloat(c);
        EXECUTE
        [branch] if (head & (1 << head_holds | 15 << head_stores)) {
            if (head & 1 << head_holds) held = result;
            store_result(head, result);
        }
    }
    bool discarded = false;
    if (rows[0].y != 0) discarded = register_file[rows[0].y] != 0;
    return discarded;
}
)";

struct NamedConstant {
    std::string_view name;
    uint32_t value;
};

#define PLANISH_TEXTURE_OP(name) \
    { "texture_" #name, static_cast<uint32_t>(TextureOp::name) }
constexpr NamedConstant shared_constants[] = {
    {"row_count", limits::rows},
    {"head_holds", head::holds},
    {"head_modes", head::modes},
    {"head_stores", head::stores},
    {"head_destination", head::destination},
    {"mode_held", mode::held},
    {"mode_row", mode::row},
    {"mode_registers", mode::registers},
    {"mode_bits", mode::bits},
    {"field_use", texture_field::use},
    {"field_carried_offset", texture_field::carried_offset},
    {"field_offset", texture_field::offset},
    {"offset_bits", texture_field::offset_bits},
    PLANISH_TEXTURE_OP(sample),
    PLANISH_TEXTURE_OP(level),
    PLANISH_TEXTURE_OP(grad),
    PLANISH_TEXTURE_OP(fetch),
    PLANISH_TEXTURE_OP(gather),
    PLANISH_TEXTURE_OP(compare),
    PLANISH_TEXTURE_OP(compare_level0),
    PLANISH_TEXTURE_OP(gather_compare),
    PLANISH_TEXTURE_OP(size),
    PLANISH_TEXTURE_OP(query_lod),
};
#undef PLANISH_TEXTURE_OP

/// Most instructions are of these kinds, and a test for each is quicker than the switch.
constexpr Op frequent_ops[] = {Op::mad, Op::texture};

std::string dispatch() {
    const auto statement = [](Op op) { return fmt::format("result = bits_of({});", facts_of(op).hlsl); };
    std::string text;
    for (const Op op : frequent_ops)
        text += fmt::format("[branch] if (op == {}) {} else ", static_cast<uint32_t>(op), statement(op));
    text += "switch (op) {";
    for (uint32_t number = 0; number <= static_cast<uint32_t>(Op::texture); ++number) {
        const auto op = static_cast<Op>(number);
        if (std::find(std::begin(frequent_ops), std::end(frequent_ops), op) == std::end(frequent_ops))
            text += fmt::format(" case {}: {} break;", number, statement(op));
    }
    return text + " }";
}

}  // namespace

std::string core_source(Stage stage, uint32_t registers) {
    std::string text = fmt::format("#define DERIVATIVE(value) {}\n#define EXECUTE {}\n",
                                   stage == Stage::pixel ? "value" : "a", dispatch());
    text += fmt::format("static const int register_count = {};\n", registers);
    for (const auto& [name, value] : shared_constants) text += fmt::format("static const int {} = {};\n", name, value);
    return text.append(executor);
}

}  // namespace planish::interpreter
