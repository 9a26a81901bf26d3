#include "backend/spirv_patch.h"

#include <algorithm>
#include <bit>
#include <initializer_list>
#include <spirv/unified1/spirv.hpp>
#include <utility>

namespace planish::backend {
namespace {

constexpr size_t header_words = 5;
constexpr size_t id_bound_word = 3;

#define PLANISH_ROW(format, name) \
    { Format::format, spv::ImageFormat##name }
constexpr std::pair<Format, spv::ImageFormat> image_formats[] = {
    PLANISH_ROW(r8_unorm, R8),
    PLANISH_ROW(r8_snorm, R8Snorm),
    PLANISH_ROW(r8_uint, R8ui),
    PLANISH_ROW(r8_sint, R8i),
    PLANISH_ROW(rg8_unorm, Rg8),
    PLANISH_ROW(rg8_snorm, Rg8Snorm),
    PLANISH_ROW(rg8_uint, Rg8ui),
    PLANISH_ROW(rg8_sint, Rg8i),
    PLANISH_ROW(rgba8_unorm, Rgba8),
    PLANISH_ROW(rgba8_snorm, Rgba8Snorm),
    PLANISH_ROW(rgba8_uint, Rgba8ui),
    PLANISH_ROW(rgba8_sint, Rgba8i),
    PLANISH_ROW(r16_unorm, R16),
    PLANISH_ROW(r16_snorm, R16Snorm),
    PLANISH_ROW(r16_uint, R16ui),
    PLANISH_ROW(r16_sint, R16i),
    PLANISH_ROW(r16_float, R16f),
    PLANISH_ROW(rg16_unorm, Rg16),
    PLANISH_ROW(rg16_snorm, Rg16Snorm),
    PLANISH_ROW(rg16_uint, Rg16ui),
    PLANISH_ROW(rg16_sint, Rg16i),
    PLANISH_ROW(rg16_float, Rg16f),
    PLANISH_ROW(rgba16_unorm, Rgba16),
    PLANISH_ROW(rgba16_snorm, Rgba16Snorm),
    PLANISH_ROW(rgba16_uint, Rgba16ui),
    PLANISH_ROW(rgba16_sint, Rgba16i),
    PLANISH_ROW(rgba16_float, Rgba16f),
    PLANISH_ROW(r32_uint, R32ui),
    PLANISH_ROW(r32_sint, R32i),
    PLANISH_ROW(r32_float, R32f),
    PLANISH_ROW(rg32_uint, Rg32ui),
    PLANISH_ROW(rg32_sint, Rg32i),
    PLANISH_ROW(rg32_float, Rg32f),
    PLANISH_ROW(rgba32_uint, Rgba32ui),
    PLANISH_ROW(rgba32_sint, Rgba32i),
    PLANISH_ROW(rgba32_float, Rgba32f),
    PLANISH_ROW(rgb10a2_unorm, Rgb10A2),
    PLANISH_ROW(rgb10a2_uint, Rgb10a2ui),
    PLANISH_ROW(rg11b10_float, R11fG11fB10f),
};
#undef PLANISH_ROW

/// Calls `visit(opcode, words, position)` for each instruction. `words[0]` is the opcode's own word.
template <typename Word, typename Visit>
void for_each_instruction(std::span<Word> spirv, Visit visit) {
    for (size_t at = header_words; at < spirv.size(); at += spirv[at] >> spv::WordCountShift) {
        visit(static_cast<spv::Op>(spirv[at] & spv::OpCodeMask), spirv.subspan(at, spirv[at] >> spv::WordCountShift),
              at);
    }
}

/// The literal of each use of a decoration, by the id that it decorates.
std::map<uint32_t, uint32_t*> literals_of(std::span<uint32_t> spirv, spv::Decoration decoration) {
    std::map<uint32_t, uint32_t*> literals;
    for_each_instruction(spirv, [&](spv::Op op, std::span<uint32_t> words, size_t) {
        if (op == spv::OpDecorate && words.size() == 4 && words[2] == decoration) literals[words[1]] = &words[3];
    });
    return literals;
}

/// The Location of each variable of a storage class, by its id.
std::map<uint32_t, uint32_t*> locations_of(std::span<uint32_t> spirv, spv::StorageClass storage) {
    const auto all = literals_of(spirv, spv::DecorationLocation);
    std::map<uint32_t, uint32_t*> chosen;
    for_each_instruction(spirv, [&](spv::Op op, std::span<uint32_t> words, size_t) {
        if (op != spv::OpVariable || words.size() < 4 || words[3] != storage) return;
        if (const auto found = all.find(words[2]); found != all.end()) chosen.insert(*found);
    });
    return chosen;
}

/// The position of the first instruction with one of the opcodes, or the end.
size_t position_of(std::span<const uint32_t> spirv, std::initializer_list<spv::Op> ops) {
    size_t first = spirv.size();
    for_each_instruction(spirv, [&](spv::Op op, auto, size_t at) {
        if (std::find(ops.begin(), ops.end(), op) != ops.end()) first = std::min(first, at);
    });
    return first;
}

uint32_t new_id(std::vector<uint32_t>& spirv) {
    return spirv[id_bound_word]++;
}

void insert_instruction(std::vector<uint32_t>& spirv, size_t at, spv::Op op, const std::vector<uint32_t>& operands) {
    const auto after = spirv.insert(spirv.begin() + at, operands.begin(), operands.end());
    spirv.insert(after, static_cast<uint32_t>(operands.size() + 1) << spv::WordCountShift | op);
}

void add_decoration(std::vector<uint32_t>& spirv, uint32_t id, spv::Decoration decoration, uint32_t literal) {
    // A module with no annotation has them where its types begin.
    const size_t at = position_of(spirv, {spv::OpDecorate, spv::OpMemberDecorate, spv::OpTypeVoid, spv::OpTypeBool,
                                          spv::OpTypeInt, spv::OpTypeFloat});
    insert_instruction(spirv, at, spv::OpDecorate, {id, decoration, literal});
}

void move_inputs(std::span<uint32_t> spirv, const Reflection& reflection, std::span<const uint32_t> locations) {
    for (const auto& [id, location] : locations_of(spirv, spv::StorageClassInput)) {
        for (size_t input = 0; input < locations.size(); ++input) {
            if (reflection.inputs[input].location != *location) continue;
            *location = locations[input];
            break;
        }
    }
}

void make_dual_source(std::vector<uint32_t>& spirv) {
    for (const auto& [id, location] : locations_of(spirv, spv::StorageClassOutput)) {
        if (*location != 1) continue;
        *location = 0;
        return add_decoration(spirv, id, spv::DecorationIndex, 1);
    }
}

/// The operands of each type of one kind, by its id.
std::map<uint32_t, std::vector<uint32_t>> definitions_of(std::span<const uint32_t> spirv, spv::Op wanted) {
    std::map<uint32_t, std::vector<uint32_t>> definitions;
    for_each_instruction(spirv, [&](spv::Op op, std::span<const uint32_t> words, size_t) {
        if (op == wanted && words.size() > 2) definitions[words[1]].assign(words.begin() + 2, words.end());
    });
    return definitions;
}

/// Finds a type, or declares it after the other globals.
uint32_t type_of(std::vector<uint32_t>& spirv, spv::Op op, std::vector<uint32_t> operands) {
    for (const auto& [id, known] : definitions_of(spirv, op)) {
        if (known == operands) return id;
    }
    operands.insert(operands.begin(), new_id(spirv));
    insert_instruction(spirv, position_of(spirv, {spv::OpFunction}), op, operands);
    return operands[0];
}

uint32_t type_of(std::vector<uint32_t>& spirv, ScalarType scalar, uint32_t components) {
    const uint32_t type = scalar == ScalarType::float32
                              ? type_of(spirv, spv::OpTypeFloat, {32})
                              : type_of(spirv, spv::OpTypeInt, {32, scalar == ScalarType::int32});
    return components == 1 ? type : type_of(spirv, spv::OpTypeVector, {type, components});
}

void add_variable(std::vector<uint32_t>& spirv, uint32_t variable, uint32_t type, spv::StorageClass storage) {
    const uint32_t pointer = type_of(spirv, spv::OpTypePointer, {storage, type});
    insert_instruction(spirv, position_of(spirv, {spv::OpFunction}), spv::OpVariable, {pointer, variable, storage});
}

/// Declares an output anew with another type, and casts what is stored in it. False unless it is only ever stored
/// whole.
bool retype_output(std::vector<uint32_t>& spirv, const Varying& output, ScalarType scalar) {
    uint32_t variable = 0;
    for (const auto& [id, location] : locations_of(spirv, spv::StorageClassOutput)) {
        if (*location == output.location) variable = id;
    }
    const uint32_t type = type_of(spirv, scalar, output.components);
    std::vector<size_t> stores;
    size_t declaration = 0;
    bool only_stored = true;
    for_each_instruction(std::span<const uint32_t>(spirv), [&](spv::Op op, std::span<const uint32_t> words, size_t at) {
        if (op == spv::OpStore && words.size() > 2 && words[1] == variable) stores.push_back(at);
        if (op == spv::OpVariable && words.size() == 4 && words[2] == variable) declaration = at;
        const bool reads = op == spv::OpLoad || op == spv::OpAccessChain || op == spv::OpInBoundsAccessChain;
        if (reads && words.size() > 3 && words[3] == variable) only_stored = false;
    });
    if (!declaration || !only_stored) return false;
    for (auto store = stores.rbegin(); store != stores.rend(); ++store) {
        const uint32_t cast = new_id(spirv), value = std::exchange(spirv[*store + 2], cast);
        insert_instruction(spirv, *store, spv::OpBitcast, {type, cast, value});
    }
    spirv.erase(spirv.begin() + declaration, spirv.begin() + declaration + 4);
    add_variable(spirv, variable, type, spv::StorageClassOutput);
    return true;
}

}  // namespace

void write_point_size(std::vector<uint32_t>& spirv) {
    uint32_t entry_function = 0;
    size_t entry_point = 0, body = 0;
    // GLSL declares it in gl_PerVertex, used or not.
    uint32_t block_type = 0, block_pointer = 0, block = 0, member = 0;
    bool written = false, in_prologue = false;
    for_each_instruction(std::span<const uint32_t>(spirv), [&](spv::Op op, std::span<const uint32_t> words, size_t at) {
        if (words.size() < 2) return;
        if (words.size() > 3 && words.end()[-2] == spv::DecorationBuiltIn && words.back() == spv::BuiltInPointSize) {
            written |= op == spv::OpDecorate;
            if (op == spv::OpMemberDecorate) block_type = words[1], member = words[2];
        }
        if (op == spv::OpTypePointer && words.size() > 3 && words[3] == block_type) block_pointer = words[1];
        if (op == spv::OpVariable && words.size() > 2 && words[1] == block_pointer) block = words[2];

        if (op == spv::OpEntryPoint && words.size() > 2) entry_point = at, entry_function = words[2];
        if (op == spv::OpFunction) in_prologue = words.size() > 2 && words[2] == entry_function;
        if (in_prologue && op == spv::OpLabel && body) in_prologue = false;
        if (in_prologue && (op == spv::OpLabel || op == spv::OpVariable)) body = at + words.size();
    });
    if (written || !body) return;

    // Later positions first, so that the earlier ones stay true.
    const uint32_t variable = new_id(spirv), one = new_id(spirv);
    insert_instruction(spirv, body, spv::OpStore, {variable, one});
    const uint32_t pointer = block ? new_id(spirv) : 0, index = block ? new_id(spirv) : 0;
    if (block) insert_instruction(spirv, body, spv::OpAccessChain, {pointer, variable, block, index});
    const uint32_t type = type_of(spirv, ScalarType::float32, 1);
    insert_instruction(spirv, position_of(spirv, {spv::OpFunction}), spv::OpConstant,
                       {type, one, std::bit_cast<uint32_t>(1.0F)});
    if (block) {
        const uint32_t integer = type_of(spirv, ScalarType::int32, 1);
        insert_instruction(spirv, position_of(spirv, {spv::OpFunction}), spv::OpConstant, {integer, index, member});
        return insert_instruction(spirv, position_of(spirv, {spv::OpFunction}), spv::OpTypePointer,
                                  {pointer, spv::StorageClassOutput, type});
    }
    add_variable(spirv, variable, type, spv::StorageClassOutput);
    add_decoration(spirv, variable, spv::DecorationBuiltIn, spv::BuiltInPointSize);
    spirv.insert(spirv.begin() + entry_point + (spirv[entry_point] >> spv::WordCountShift), variable);
    spirv[entry_point] += 1U << spv::WordCountShift;
}

bool is_well_formed(std::span<const uint32_t> spirv) {
    if (spirv.size() <= header_words || spirv[0] != spv::MagicNumber) return false;
    size_t at = header_words;
    while (at < spirv.size() && spirv[at] >> spv::WordCountShift) at += spirv[at] >> spv::WordCountShift;
    return at == spirv.size();
}

std::vector<uint32_t> capabilities_of(std::span<const uint32_t> spirv) {
    std::vector<uint32_t> capabilities;
    for_each_instruction(spirv, [&](spv::Op op, std::span<const uint32_t> words, size_t) {
        if (op == spv::OpCapability) capabilities.push_back(words.back());
    });
    return capabilities;
}

void move_bindings(std::span<uint32_t> spirv, const BindingMap& bindings, uint32_t set) {
    const auto sets = literals_of(spirv, spv::DecorationDescriptorSet);
    for (const auto& [id, binding] : literals_of(spirv, spv::DecorationBinding)) {
        const auto old_set = sets.find(id);
        if (old_set == sets.end()) continue;
        const auto moved = bindings.find({*old_set->second, *binding});
        if (moved == bindings.end()) continue;
        *old_set->second = set;
        *binding = moved->second;
    }
}

void set_image_format(std::vector<uint32_t>& spirv, uint32_t binding, Format format) {
    const auto* row = std::ranges::find(image_formats, format, &std::pair<Format, spv::ImageFormat>::first);
    if (row == std::end(image_formats)) return;
    uint32_t variable = 0;
    for (const auto& [id, literal] : literals_of(spirv, spv::DecorationBinding)) {
        if (*literal == binding) variable = id;
    }
    std::vector<uint32_t> aliases{variable};
    size_t declaration = 0;
    bool passed = false;
    for_each_instruction(std::span<const uint32_t>(spirv), [&](spv::Op op, std::span<const uint32_t> words, size_t at) {
        if (words.size() < 4) return;
        if (op == spv::OpVariable && words.size() == 4 && words[2] == variable) declaration = at;
        if (op == spv::OpLoad && words[3] == variable) aliases.push_back(words[2]);
        if (op == spv::OpFunctionCall || op == spv::OpCopyObject) {
            passed |= std::find_first_of(words.begin() + 3, words.end(), aliases.begin(), aliases.end()) != words.end();
        }
    });
    if (!declaration || passed) return;

    constexpr size_t format_operand = 6;
    const std::vector<uint32_t> pointer = definitions_of(spirv, spv::OpTypePointer)[spirv[declaration + 1]];
    if (pointer.size() != 2) return;
    std::vector<uint32_t> image = definitions_of(spirv, spv::OpTypeImage)[pointer[1]];
    if (image.size() <= format_operand || image[format_operand] != spv::ImageFormatUnknown) return;
    image[format_operand] = row->second;

    spirv.erase(spirv.begin() + declaration, spirv.begin() + declaration + 4);
    const uint32_t type = type_of(spirv, spv::OpTypeImage, image);
    add_variable(spirv, variable, type, spv::StorageClassUniformConstant);
    for_each_instruction(std::span(spirv), [&](spv::Op op, std::span<uint32_t> words, size_t) {
        if (op == spv::OpLoad && words.size() > 3 && words[3] == variable) words[1] = type;
    });
    insert_instruction(spirv, header_words, spv::OpCapability, {spv::CapabilityStorageImageExtendedFormats});
}

bool apply_variant(std::vector<uint32_t>& spirv, const Reflection& reflection, const Variant& variant) {
    for (const auto& [location, scalar] : variant.output_types) {
        for (const Varying& output : reflection.outputs) {
            if (output.location == location && !retype_output(spirv, output, scalar)) return false;
        }
    }
    if (!variant.input_locations.empty()) move_inputs(spirv, reflection, variant.input_locations);
    if (variant.dual_source) make_dual_source(spirv);
    return true;
}

}  // namespace planish::backend
