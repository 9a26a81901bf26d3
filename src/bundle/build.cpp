// Makes a bundle, by taking each shader along the path that leads from Device::create_shader to Metal's compiler.
#include <algorithm>
#include <map>
#include <set>

#include "backend/metal/compile/variants.h"
#include "pipeline/linkage.h"
#include "shader/canonical/canonical.h"
#include "shader/canonical/generic.h"
#include "shader/fixed_rounding.h"
#include "shader/opengl_conventions.h"
#include "shader/serial/bundle_contents.h"
#include "shader/serial/shader_code.h"

namespace planish {
namespace {

using backend::metal::MslVariant;

/// Targets without depth, with it, and with stencil too. Only a shader that writes them tells them apart.
constexpr Format depth_formats[] = {Format::none, Format::d32_float, Format::d32_float_s8_uint};

void add_pixel_variants(std::vector<MslVariant>& variants, const Reflection& vertex, const Reflection& pixel,
                        const backend::Variant& linked) {
    backend::PipelineDesc pipeline{.pixel_variant = linked};
    for (const Format depth : depth_formats) {
        pipeline.targets.depth = depth;
        const MslVariant wanted = backend::metal::fragment_variant(pipeline, vertex, &pixel);
        if (std::find(variants.begin(), variants.end(), wanted) == variants.end()) variants.push_back(wanted);
    }
}

Result<void> add_build(std::vector<MslBuild>& builds, const ShaderCode& code, const MslVariant& variant) {
    const Result<ShaderCode> patched = backend::metal::patched_for(code, variant);
    if (!patched) return patched.error();
    const Digest key = msl_key(*patched, variant.desc);
    for (const MslBuild& build : builds) {
        if (std::find(build.keys.begin(), build.keys.end(), key) != build.keys.end()) return {};
    }
    Result<Msl> msl = to_msl(*patched, variant.desc);
    if (!msl) return msl.error();
    const std::vector<std::byte> encoded = serial::to_bytes(*msl);
    const auto same = std::find_if(builds.begin(), builds.end(),
                                   [&](const MslBuild& build) { return serial::to_bytes(build.msl) == encoded; });
    (same == builds.end() ? builds.emplace_back(MslBuild{.msl = std::move(*msl)}) : *same).keys.push_back(key);
    return {};
}

class BundleBuilder {
public:
    BundleContents contents;

    void add(const EntryPoint& entry_point, ShaderCode code) {
        code.prebuilt = nullptr;
        const auto [known, is_new] = indices_.emplace(digest_of(serial::encode(code)), contents.shaders.size());
        if (is_new) contents.shaders.push_back(std::move(code));
        contents.entries.push_back({entry_point, known->second});
    }

    void add_each(std::span<const ShaderCode> shaders) {
        for (const ShaderCode& code : shaders) {
            add(contents.declarations.entry_points.emplace_back(
                    EntryPoint{code.reflection.entry_point, code.reflection.stage}),
                code);
        }
    }

    Result<BundleContents> finish(const BundleDesc& desc) && {
        if (contents.shaders.empty()) return Error{ErrorCode::unknown_entry_point, "there is no shader to bundle"};
        for (const ShaderCode& code : contents.shaders) {
            if (const Result<void> sound = serial::validate(code); !sound) return sound.error();
        }
        prebuilt_.resize(contents.shaders.size());
        for (const Conventions conventions : {Conventions::direct3d, Conventions::opengl}) {
            if (const Result<void> done = translate_all(conventions); !done) return done.error();
        }
        for (size_t i = 0; i < prebuilt_.size(); ++i) {
            for (MslBuild& build : prebuilt_[i].builds) {
                const Result<std::string> library =
                    desc.build_metallib ? desc.build_metallib(build.msl) : std::string();
                if (!library) return library.error();
                const auto bytes = std::as_bytes(std::span(*library));
                build.metallib.assign(bytes.begin(), bytes.end());
            }
            if (!prebuilt_[i].builds.empty())
                contents.shaders[i].prebuilt = std::make_shared<PrebuiltMsl>(std::move(prebuilt_[i]));
        }
        return std::move(contents);
    }

private:
    Stage stage_of(uint32_t shader) const { return contents.shaders[shader].reflection.stage; }

    /// The vertex and pixel shaders that may be drawn with together: those of each pass or, without passes, all.
    std::set<std::pair<uint32_t, uint32_t>> pairs() const {
        std::set<std::pair<uint32_t, uint32_t>> all;
        const auto pair_off = [&](const std::set<uint32_t>& shaders) {
            for (const uint32_t vertex : shaders) {
                if (stage_of(vertex) != Stage::vertex) continue;
                for (const uint32_t pixel : shaders) {
                    if (stage_of(pixel) == Stage::pixel) all.emplace(vertex, pixel);
                }
            }
        };
        std::map<uint32_t, std::set<uint32_t>> by_call;
        for (const BundleEntry& entry : contents.entries) by_call[entry.entry_point.call].insert(entry.shader);
        pair_off(by_call[0]);
        for (const Technique& technique : contents.declarations.techniques) {
            for (const Pass& pass : technique.passes) {
                std::set<uint32_t> shaders;
                for (const EntryPoint& one : pass.shaders)
                    shaders.insert(by_call[one.call].begin(), by_call[one.call].end());
                pair_off(shaders);
            }
        }
        return all;
    }

    Result<void> translate_all(Conventions conventions) {
        std::vector<pipeline::Module> modules;
        for (ShaderCode code : contents.shaders) {
            const bool is_drawn = code.reflection.stage != Stage::compute;
            if (conventions == Conventions::opengl && is_drawn) spirv::follow_opengl(code.spirv);
            const auto canonical = std::make_shared<ShaderCode>(code.native ? code : canonicalise(code).code);
            modules.push_back({.code = std::make_shared<ShaderCode>(std::move(code)), .canonical = canonical});
        }
        std::vector<std::vector<MslVariant>> variants(modules.size(), {MslVariant{}});
        for (uint32_t shader = 0; shader < modules.size(); ++shader) {
            if (stage_of(shader) == Stage::pixel)
                add_pixel_variants(variants[shader], {}, modules[shader].canonical->reflection, {});
        }
        for (const auto& [vertex, pixel] : pairs()) {
            backend::Variant linked;
            if (!pipeline::link_stages(modules[vertex], modules[pixel], linked)) continue;
            add_pixel_variants(variants[pixel], modules[vertex].canonical->reflection,
                               modules[pixel].canonical->reflection, linked);
        }
        for (uint32_t shader = 0; shader < modules.size(); ++shader) {
            const ShaderCode& canonical = *modules[shader].canonical;
            if (canonical.native) continue;
            const ShaderCode own = with_fixed_rounding(canonical);
            Result<ShaderCode> generic = generic_variant(canonical);
            if (generic) generic = with_fixed_rounding(std::move(*generic));
            for (const MslVariant& variant : variants[shader]) {
                if (const Result<void> added = add_build(prebuilt_[shader].builds, own, variant); !added) {
                    const std::string& name = contents.shaders[shader].reflection.entry_point;
                    return Error{added.error().code, "shader '" + name + "': " + added.error().message};
                }
                // The generic variant only stands in while the shader compiles, so Metal may lack it.
                if (generic) (void)add_build(prebuilt_[shader].builds, *generic, variant);
            }
        }
        return {};
    }

    std::map<Digest, uint32_t> indices_;
    std::vector<PrebuiltMsl> prebuilt_;  ///< For each shader.
};

}  // namespace

Result<Bundle> Bundle::build(const ShaderSource& source, const BundleDesc& desc) {
    BundleBuilder builder;
    const Declarations& file = builder.contents.declarations = source.declarations();
    std::vector<EntryPoint> wanted = file.entry_points;
    for (const Technique& technique : file.techniques) {
        for (const Pass& pass : technique.passes) wanted.insert(wanted.end(), pass.shaders.begin(), pass.shaders.end());
    }
    std::set<std::tuple<std::string, Stage, uint32_t>> seen;
    for (const EntryPoint& entry_point : wanted) {
        if (!seen.emplace(entry_point.name, entry_point.stage, entry_point.call).second) continue;
        Result<ShaderCode> code = source.compile(entry_point);
        if (!code) return code.error();
        builder.add(entry_point, std::move(*code));
    }
    return of(std::move(builder).finish(desc));
}

Result<Bundle> Bundle::build(const GlslProgram& program, const BundleDesc& desc) {
    BundleBuilder builder;
    builder.add_each(program.shaders);
    builder.contents.program = program.reflection;
    return of(std::move(builder).finish(desc));
}

Result<Bundle> Bundle::build(std::span<const ShaderCode> shaders, const BundleDesc& desc) {
    BundleBuilder builder;
    builder.add_each(shaders);
    return of(std::move(builder).finish(desc));
}

}  // namespace planish
