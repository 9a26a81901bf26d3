#include "pipeline/shader.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "base/text.h"
#include "spirv/module.h"

namespace planish::pipeline {
namespace {

uint32_t bits_of(ScalarType type, double value) {
    switch (type) {
    case ScalarType::float32: return std::bit_cast<uint32_t>(static_cast<float>(value));
    case ScalarType::boolean: return value != 0;
    default: return value > -0x1p32 && value < 0x1p32 ? static_cast<uint32_t>(static_cast<int64_t>(value)) : 0;
    }
}

}  // namespace

void Shader::adopt() {
    object = std::shared_ptr<const ShaderObject>(preparation, &*preparation->value());
    if (bytecode) bytecode->switch_to(*object->canonical, object->given_resources);
    if (!object->generic) return;
    generic = std::make_unique<Shader>(object->generic);
    for (const Option& option : object->canonical->reflection.options) {
        const auto set = std::ranges::find(object->constants, option.id, &backend::Constant::id);
        option_words.push_back(set == object->constants.end() ? bits_of(option.type, option.value) : set->bits);
    }
}

const interpreter::Program& Shader::program(std::optional<backend::Constant> sample_count,
                                            interpreter::Uniforms uniforms, const DeviceInfo& device) {
    std::vector<backend::Constant> options = object->constants;
    if (sample_count) options.push_back(*sample_count);
    if (!bytecode || !std::ranges::equal(bytecode->options(), options))
        bytecode = std::make_unique<interpreter::Bytecode>(*object->canonical, options, !device.software);
    return bytecode->program(uniforms);
}

bool Shader::ready() const {
    if (given->code->reflection.stage == Stage::geometry) return true;
    if (preparation && !preparation->ready()) return false;
    if (preparation && !preparation->value()) return true;
    const std::shared_ptr<Job>& ahead = (preparation ? *preparation->value() : *given).shared->ahead;
    return !ahead || ahead->ready();
}

Result<std::vector<backend::Constant>> constants_for(const ShaderObject& draft, std::span<const OptionValue> values) {
    const std::vector<Option>& options = draft.code->reflection.options;
    std::vector<backend::Constant> constants;
    for (const OptionValue& given : values) {
        const auto option = std::ranges::find(options, given.name, &Option::name);
        if (option == options.end() || given.name == sample_count_option) {
            NearestName nearest(given.name);
            for (const Option& each : options) nearest.consider(each.name);
            const std::string fault = fmt::format("shader '{}' has no option '{}'", draft.label, given.name);
            return Error{ErrorCode::unknown_uniform, nearest.suggest_after(fault)};
        }
        std::erase_if(constants, [&](const backend::Constant& earlier) { return earlier.id == option->id; });
        // A default that is spelt out must not make another shader.
        const uint32_t bits = bits_of(option->type, given.value);
        if (bits != bits_of(option->type, option->value)) constants.push_back({option->id, bits});
    }
    return constants;
}

bool draws_as_canonical(const ShaderCode& code) {
    const Reflection& reflection = code.reflection;
    // The canonical form moves uniforms that are set by name, and a shader with options may have a better stand-in.
    if (!code.parsed || reflection.stage == Stage::compute || reflection.uniforms_by_name ||
        !reflection.options.empty())
        return false;
    for (const Resource& resource : reflection.resources) {
        if (resource.kind >= ResourceKind::rw_texture) return false;
    }
    // It may also drop a phi between a product and a sum, which are then fused.
    return !code.parsed->code.any([](const spirv::Instruction& one) { return one.op == spv::OpPhi; });
}

}  // namespace planish::pipeline
