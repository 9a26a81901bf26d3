#include "context/own_shaders.h"

#include <fmt/core.h>

#include <bit>

#include "shader/parsed.h"

namespace planish::context {

std::vector<OptionValue> options_of(const pipeline::ShaderObject& shader) {
    std::vector<OptionValue> values;
    for (const Option& option : shader.code->reflection.options) {
        const auto set = std::ranges::find(shader.constants, option.id, &backend::Constant::id);
        if (set == shader.constants.end()) continue;
        const double value = option.type == ScalarType::float32 ? std::bit_cast<float>(set->bits)
                             : option.type == ScalarType::int32 ? static_cast<double>(static_cast<int32_t>(set->bits))
                                                                : set->bits;
        values.push_back({option.name, value});
    }
    return values;
}

namespace {

/// Both read the same uniforms, so they hold them in the same places. A generic variant's options are no uniforms.
void copy_uniforms(ShaderRecord& to, const ShaderRecord& from) {
    const auto uniforms = std::span(from.constants).first(from.constants.size() - from.binds_options);
    for (ConstantSlot& slot : std::span(to.constants).first(to.constants.size() - to.binds_options)) {
        for (const ConstantSlot& source : uniforms) {
            if (source.resource != slot.resource || source.slot != slot.slot) continue;
            slot.bytes = source.bytes;
            slot.zeros_from = source.zeros_from;
            slot.overrides = source.overrides;
            slot.uploaded_in = 0;
        }
    }
}

}  // namespace

Shader OwnShaders::find(Stage stage, const std::string& hlsl, std::string_view purpose) {
    if (const auto known = shaders_.find(hlsl); known != shaders_.end()) return known->second;
    const std::string label = fmt::format("planish {}", purpose);
    ShaderCode code = ShaderSource::parse(hlsl, label).value().compile("main", stage).value();
    const Result<Shader> made = state_.device.borrow().create_shader(std::move(code), {.label = label});
    if (made) return shaders_[hlsl] = *made;
    check_.reject(made.error());
    return {};
}

Result<Shader> OwnShaders::create_derived(const ShaderRecord& original, const Change& change) const {
    const pipeline::ShaderObject& given = *original.shader.given;
    const Error refusal{
        ErrorCode::unsupported_feature,
        fmt::format("shader '{}' cannot be given wide lines, clip planes or a logic operation", given.label)};
    ShaderCode code{.spirv = given.code->spirv, .reflection = given.code->reflection};
    code.parsed = module_of(*given.code);
    if (!code.parsed) return refusal;
    try {
        code.spirv = spirv::write(change(code));
    } catch (const spirv::Malformed&) {
        return refusal;
    }
    code.parsed = nullptr;
    return state_.device.borrow().create_shader(std::move(code), {options_of(given), given.label, given.validate});
}

void OwnShaders::forget_orphans() {
    std::erase_if(derived_, [&](const auto& entry) {
        if (check_.peek(entry.second.original)) return false;
        state_.device.borrow().destroy(entry.second.shader);
        return true;
    });
    forget_at_ = 2 * derived_.size() + 16;
}

Shader OwnShaders::derive(Stage stage, const std::string& variant, const Change& change) {
    ShaderRecord* original = check_.find_shader(stage);
    if (!original || !check_.complete(*original)) return {};
    const Shader handle = state_.bound.of(stage).shader;
    auto known = derived_.find({key_of(handle), variant});
    if (known == derived_.end()) {
        if (derived_.size() >= forget_at_) forget_orphans();
        const Result<Shader> made = create_derived(*original, change);
        if (!made) {
            check_.reject(made.error());
            return {};
        }
        known = derived_.insert({{key_of(handle), variant}, {handle, *made}}).first;
    }
    ShaderRecord* derived = check_.find_shader(stage, known->second.shader);
    if (!derived || !check_.complete(*derived)) return {};
    copy_uniforms(*derived, *original);
    return known->second.shader;
}

}  // namespace planish::context
