#include "shader/prepare.h"

#include <numeric>

#include "shader/geometry/link_stages.h"
#include "shader/metal_code.h"
#include "spirv/passes/generic.h"
#include "spirv/passes/opengl.h"
#include "spirv/passes/rounding.h"

namespace planish {
namespace {

Digest digest_of_code(const ShaderCode& code) {
    const Reflection& reflection = code.reflection;
    Hasher hasher;
    hasher.add(digest_of(std::as_bytes(std::span(code.spirv))), reflection.stage, reflection.entry_point,
               reflection.threads, reflection.resources.size(), reflection.options.size(), reflection.inputs.size());
    for (const Resource& each : reflection.resources) {
        hasher.add(each.kind, each.count, each.set, each.binding, each.counter_binding, each.shape, each.scalar,
                   each.comparison, each.written, each.atomic);
    }
    for (const Option& each : reflection.options) hasher.add(each.id, each.type, each.name == sample_count_option);
    for (const auto* varyings : {&reflection.inputs, &reflection.outputs}) {
        for (const Varying& each : *varyings) hasher.add(each.location, each.scalar, each.components);
    }
    if (code.native) hasher.add(digest_of(*code.native));
    return hasher.finish();
}

Canonical left_as_given(const ShaderCode& code, const std::shared_ptr<const spirv::Module>& module) {
    Canonical result{.code = code};
    result.code.parsed = module;
    result.resources.resize(code.reflection.resources.size());
    result.options.resize(code.reflection.options.size());
    std::iota(result.resources.begin(), result.resources.end(), 0);
    std::iota(result.options.begin(), result.options.end(), 0);
    return result;
}

Canonical try_canonical_form(const ShaderCode& code, const std::shared_ptr<const spirv::Module>& module) try {
    // A geometry shader takes its canonical form as part of what it is linked into.
    if (!module || code.reflection.stage == Stage::geometry) return left_as_given(code, module);
    spirv::CanonicalForm form = spirv::make_canonical(*module, code.reflection);
    ShaderCode canonical{.reflection = std::move(form.reflection), .prebuilt = code.prebuilt};
    return {form, with_module(std::move(canonical), form.module)};
} catch (const spirv::Malformed&) {
    return left_as_given(code, module);
}

/// Code that this cannot follow loses its words, to be refused rather than drawn upside down.
ShaderCode under_opengl(const ShaderCode& code) try {
    const auto module = module_of(code);
    return module ? with_module(code, spirv::follow_opengl(*module)) : code;
} catch (const spirv::Malformed&) {
    return {.reflection = code.reflection};
}

}  // namespace

PreparedShader prepare_shader(const ShaderCode& code, const PrepareDesc& desc) {
    PreparedShader prepared;
    // 1. The conventions come first, so that the digest tells them apart and their arithmetic has its rounding fixed.
    // 2. Then the canonical form, so that all that follows is the same for every way of writing the shader.
    prepared.canonical = desc.opengl ? canonicalise(under_opengl(code)) : canonicalise(code);
    // 3. prepare_generic branches off here: the rounding must see that its options are no longer constants.
    // 4. The rounding is last, since arithmetic that is added later would escape it.
    prepared.code = with_fixed_rounding(prepared.canonical.code);
    // A back end goes on with passes that add none: bindings, point_size and image_format for its device, and variant
    // for each pipeline.
    return prepared;
}

Result<ShaderCode> prepare_generic(const ShaderCode& canonical) {
    const auto module = module_of(canonical);
    if (!module) return Error{ErrorCode::unsupported_feature, "the shader has no generic variant: it is not SPIR-V"};
    ShaderCode generic{.reflection = canonical.reflection, .prebuilt = canonical.prebuilt};
    const Result<spirv::Module> made = spirv::make_generic(*module, generic.reflection);
    if (!made) return made.error();
    return with_fixed_rounding(with_module(std::move(generic), *made));
}

std::optional<spirv::Module> prepare_for_interpreter(const ShaderCode& code) try {
    const auto module = module_of(code);
    if (!module) return {};
    return spirv::fix_rounding(*module, spirv::Runner::interpreter);
} catch (const spirv::Malformed&) {
    return {};
}

Canonical canonicalise(const ShaderCode& code) {
    Canonical result = try_canonical_form(code, module_of(code));
    result.digest = digest_of_code(result.code);
    return result;
}

/// A compute shader whose threads share memory is never interpreted, so it is left to the driver. So is malformed code.
ShaderCode with_fixed_rounding(ShaderCode code) {
    const auto module = module_of(code);
    const auto is_shared = [](const spirv::Instruction& one) {
        return one.op == spv::OpVariable && !one.operands.empty() && one[0] == spv::StorageClassWorkgroup;
    };
    if (!module || module->globals.any(is_shared)) return code;
    try {
        spirv::Module fixed = spirv::fix_rounding(*module, spirv::Runner::driver);
        return with_module(std::move(code), fixed);
    } catch (const spirv::Malformed&) {
        return code;
    }
}

std::string shader_digest(const ShaderCode& code) {
    if (code.reflection.stage == Stage::geometry) {
        if (const Result<ShaderCode> kernel = geometry::link_alone(code)) return shader_digest(*kernel);
    }
    return canonicalise(code).digest.hex();
}

ShaderCode canonical_form(const ShaderCode& code) {
    ShaderCode form = prepare_shader(code).code;
    form.parsed = nullptr;  // The caller may change the words.
    return form;
}

}  // namespace planish
