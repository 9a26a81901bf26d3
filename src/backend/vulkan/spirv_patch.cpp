#include "backend/vulkan/spirv_patch.h"

#include <algorithm>
#include <bit>
#include <initializer_list>
#include <spirv/unified1/spirv.hpp>

namespace planish::backend::vulkan {
namespace {

constexpr size_t header_words = 5;
constexpr size_t id_bound_word = 3;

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

void add_output(std::vector<uint32_t>& spirv, uint32_t variable, uint32_t type) {
    const uint32_t pointer = type_of(spirv, spv::OpTypePointer, {spv::StorageClassOutput, type});
    insert_instruction(spirv, position_of(spirv, {spv::OpFunction}), spv::OpVariable,
                       {pointer, variable, spv::StorageClassOutput});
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
    add_output(spirv, variable, type);
    return true;
}

/// Direct3D's points are one pixel wide; in Vulkan the size is undefined unless the shader writes it.
void write_point_size(std::vector<uint32_t>& spirv) {
    uint32_t entry_function = 0;
    size_t entry_point = 0, body = 0;
    bool written = false, in_prologue = false;
    for_each_instruction(std::span<const uint32_t>(spirv), [&](spv::Op op, std::span<const uint32_t> words, size_t at) {
        if (words.size() < 2) return;
        if (op == spv::OpDecorate || op == spv::OpMemberDecorate) {
            written |=
                words.size() > 3 && words.end()[-2] == spv::DecorationBuiltIn && words.back() == spv::BuiltInPointSize;
        }

        if (op == spv::OpEntryPoint && words.size() > 2) entry_point = at, entry_function = words[2];
        if (op == spv::OpFunction) in_prologue = words.size() > 2 && words[2] == entry_function;
        if (in_prologue && op == spv::OpLabel && body) in_prologue = false;
        if (in_prologue && (op == spv::OpLabel || op == spv::OpVariable)) body = at + words.size();
    });
    if (written || !body) return;

    // Later positions first, so that the earlier ones stay true.
    const uint32_t variable = new_id(spirv), one = new_id(spirv);
    insert_instruction(spirv, body, spv::OpStore, {variable, one});
    const uint32_t type = type_of(spirv, ScalarType::float32, 1);
    insert_instruction(spirv, position_of(spirv, {spv::OpFunction}), spv::OpConstant,
                       {type, one, std::bit_cast<uint32_t>(1.0F)});
    add_output(spirv, variable, type);
    add_decoration(spirv, variable, spv::DecorationBuiltIn, spv::BuiltInPointSize);
    spirv.insert(spirv.begin() + entry_point + (spirv[entry_point] >> spv::WordCountShift), variable);
    spirv[entry_point] += 1U << spv::WordCountShift;
}

}  // namespace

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

bool apply_variant(std::vector<uint32_t>& spirv, const Reflection& reflection, const Variant& variant) {
    for (const auto& [location, scalar] : variant.output_types) {
        for (const Varying& output : reflection.outputs) {
            if (output.location == location && !retype_output(spirv, output, scalar)) return false;
        }
    }
    if (!variant.input_locations.empty()) move_inputs(spirv, reflection, variant.input_locations);
    if (variant.dual_source) make_dual_source(spirv);
    if (variant.points) write_point_size(spirv);
    return true;
}

}  // namespace planish::backend::vulkan
