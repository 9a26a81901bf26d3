#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "compiler/glsl/upgrade.h"
#include "shader/link/link.h"
#include "spirv/index.h"

namespace planish::spirv {
namespace {

/// False if it is no plain constant.
bool flatten_constant(const Index& index, uint32_t id, std::vector<uint32_t>& components) {
    const Instruction constant = index[id];
    switch (constant.op) {
    case spv::OpConstant:
    case spv::OpConstantTrue:
    case spv::OpConstantFalse:
        components.push_back(constant.op == spv::OpConstant ? constant[0] : constant.op == spv::OpConstantTrue);
        return true;
    case spv::OpConstantComposite:
        return std::all_of(constant.operands.begin(), constant.operands.end(),
                           [&](uint32_t part) { return flatten_constant(index, part, components); });
    default: return false;
    }
}

/// Loose uniforms are std140 and by column, so each of Uniform::rows is a register.
void place_components(const Uniform& uniform, std::byte* to, std::span<const uint32_t>& components) {
    to += uniform.offset;
    for (uint32_t element = 0; element < std::max(uniform.elements, 1U); ++element, to += uniform.stride) {
        for (const Uniform& member : uniform.members) place_components(member, to, components);
        for (size_t row = 0; uniform.members.empty() && row < uniform.rows && components.size() >= uniform.columns;
             ++row) {
            std::memcpy(to + 16 * row, components.data(), sizeof(uint32_t) * uniform.columns);
            components = components.subspan(uniform.columns);
        }
    }
}

}  // namespace

void take_initial_values(Module& module, InitialValues& values) {
    const Index index(module);
    std::unordered_set<uint32_t> holders;
    for (const uint32_t id : index.variables(spv::StorageClassPrivate)) {
        if (index.name(id).starts_with(glsl::initial_prefix)) holders.insert(id);
    }
    for (const Instruction one : module.code) {
        if (one.op != spv::OpStore || !holders.contains(one[0])) continue;
        const std::string name = glsl::original_name(index.name(one[0]).substr(glsl::initial_prefix.size()));
        std::vector<uint32_t> components;
        if (!flatten_constant(index, one[1], components))
            throw std::runtime_error(fmt::format("the initialiser of uniform '{}' is not a constant", name));
        if (values.try_emplace(name, components).first->second != components)
            throw std::runtime_error(fmt::format("uniform '{}' has two different initialisers", name));
    }
    drop_variables(module, holders);
}

void place_initial_values(const InitialValues& values, Resource& block) {
    for (const Uniform& uniform : block.uniforms) {
        const auto found = values.find(uniform.name);
        if (found == values.end()) continue;
        block.defaults.resize(block.size);
        std::span<const uint32_t> components = found->second;
        place_components(uniform, block.defaults.data(), components);
    }
}

}  // namespace planish::spirv
