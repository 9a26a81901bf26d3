#include "backend/metal/compile/translated_shader.h"

#include <fmt/core.h>

#include <algorithm>

#include "backend/metal/enums.h"
#include "shader/parsed.h"
#include "shader/prebuilt_msl.h"
#include "shader/serial/fields.h"
#include "shader/serial/shader_code.h"

namespace planish::backend::metal {
namespace {

Layout lay_out(const Reflection& reflection, const Msl& msl, const std::string& label) {
    Layout layout{.indices = msl, .label = label};
    layout.indices.text = std::string();
    for (size_t i = 0; i < reflection.resources.size(); ++i) {
        const Resource& resource = reflection.resources[i];
        const MslBinding& binding = msl.bindings[i];
        for (uint32_t element = 0; element < resource.count; ++element) {
            layout.slots.push_back({resource.kind, binding.index + element, binding.read_write});
            if (binding.counter_index != no_binding)
                layout.slots.push_back({ResourceKind::rw_buffer, binding.counter_index + element});
        }
    }
    return layout;
}

bool has_built_in(const ShaderCode& code, spv::BuiltIn built_in) {
    const auto module = module_of(code);
    return std::any_of(module->annotations.begin(), module->annotations.end(), [&](const spirv::Instruction& one) {
        return one.operands.size() > 2 && one.operands.last(2)[0] == spv::DecorationBuiltIn &&
               one.operands.back() == built_in;
    });
}

Result<Msl> translate(const ShaderCode& code, const MslDesc& desc, const Digest& key, DriverCache* cache) {
    if (const auto bytes = cache ? cache->load(key) : std::nullopt) {
        auto kept = serial::from_bytes<Msl>(*bytes);
        if (kept && serial::is_sound(code.reflection, *kept)) return std::move(*kept);
    }
    auto msl = to_msl(code, desc);
    if (msl && cache) cache->store(key, serial::to_bytes(*msl));
    return msl;
}

}  // namespace

Result<> TranslatedShader::check(const ShaderCode& code) {
    const Reflection& reflection = code.reflection;
    if (!module_of(code)) {
        return Error{ErrorCode::invalid_shader,
                     fmt::format("the code of shader '{}' is not SPIR-V", reflection.entry_point)};
    }
    constexpr uint64_t max_threads = 1024;
    if (const auto [x, y, z] = reflection.threads; uint64_t{x} * y * z > max_threads) {
        return Error{ErrorCode::unsupported_feature,
                     fmt::format("shader '{}' has {} threads in a group, and this device allows {}",
                                 reflection.entry_point, uint64_t{x} * y * z, max_threads)};
    }
    return {};
}

Created<backend::Shader> TranslatedShader::create(const Gpu& gpu, const ShaderCode& code,
                                                  std::span<const Constant> constants) {
    if (const Result<> fits = check(code); !fits) return fits.error();
    auto shader = std::make_unique<TranslatedShader>(code, constants, gpu);
    shader->linkable = gpu.info.fast_linking;
    shader->shares_parts = true;  // A part is a library, which every pipeline is made from.
    return {std::move(shader)};
}

TranslatedShader::TranslatedShader(const ShaderCode& code, std::span<const Constant> constants, const Gpu& gpu)
    : Shader(code),
      constants_(constants.begin(), constants.end()),
      may_write_depth_or_stencil_(has_built_in(code, spv::BuiltInFragDepth) ||
                                  has_built_in(code, spv::BuiltInFragStencilRefEXT)),
      may_write_mask_(has_built_in(code, spv::BuiltInSampleMask)),
      mask_replaces_alpha_(gpu.workarounds.mask_replaces_alpha),
      takes_apple_text_(gpu.apple_silicon || !depends_on_gpu(code)) {}

MslVariant TranslatedShader::simplified(MslVariant wanted) const {
    wanted.desc.apple_gpu = takes_apple_text_;
    if (!may_write_depth_or_stencil_) wanted.desc.depth = wanted.desc.stencil = true;
    const bool masks = may_write_mask_ || wanted.desc.sample_mask != MslDesc().sample_mask;
    if (!masks || !mask_replaces_alpha_) wanted.desc.alpha_to_coverage = false;
    return wanted;
}

Constants TranslatedShader::constants_for(const MslVariant& wanted, bool has_plain_constant) const {
    if (reflection().options.empty() && reflection().stage != Stage::vertex && !has_plain_constant) return {};
    std::vector<ConstantValue> values;
    const auto set = [&](const Constant& constant) {
        for (const Option& option : reflection().options) {
            if (option.id == constant.id)
                values.push_back(scalar_constant(to_metal(option.type), option.id, constant.bits));
        }
    };
    std::for_each(constants_.begin(), constants_.end(), set);
    if (wanted.variant.sample_count) set(*wanted.variant.sample_count);
    if (wanted.points) values.push_back(scalar_constant(MTLDataTypeBool, points_constant(reflection()), true));
    return values;
}

std::optional<StageProgram> TranslatedShader::ready(const MslVariant& given) const {
    const MslVariant wanted = simplified(given);
    const std::lock_guard lock(mutex_);
    for (const Compiled& known : compiled_) {
        if (known.variant == wanted) return known.stage;
    }
    return {};
}

Result<StageProgram> TranslatedShader::stage(Compiler& compiler, const MslVariant& given) const {
    if (auto known = ready(given)) return std::move(*known);
    const MslVariant wanted = simplified(given);
    const auto patched = patched_for(code(), wanted);
    if (!patched) return patched.error();
    const MslBuild* prebuilt = find_prebuilt(*patched, wanted.desc);
    const Digest key = msl_key(*patched, wanted.desc);
    const auto translated = compiler.translations.get(key, [&]() -> Result<Msl> {
        return prebuilt ? prebuilt->msl : translate(*patched, wanted.desc, key, compiler.archives.cache());
    });
    if (!translated) return translated.error();
    const Msl& msl = **translated;
    if (!layout()) set_layout(lay_out(reflection(), msl, label));

    Source source{.text = msl.text, .language_version = msl.language_version, .label = label};
    if (prebuilt) source.metallib = prebuilt->metallib;
    const auto library = compiler.library(source);
    if (!library) return library.error();
    // The text of an older bundle lacks it.
    const bool has_plain_constant = msl.text.find("spvPlainSampling") != std::string::npos;
    const auto function = compiler.function(*library, msl.entry_point, constants_for(wanted, has_plain_constant));
    if (!function) return function.error();
    const auto [x, y, z] = reflection().threads;
    const std::lock_guard lock(mutex_);
    const StageProgram program{
        .function = *function,
        .threads = {x, y, z},
        .plain_constant = has_plain_constant ? plain_sampling_constant(reflection()) : no_binding,
        .masks_by_alpha = wanted.desc.alpha_to_coverage};
    return compiled_.emplace_back(Compiled{wanted, *translated, program}).stage;
}

}  // namespace planish::backend::metal
