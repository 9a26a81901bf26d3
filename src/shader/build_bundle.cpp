// Makes a bundle, by taking each shader along the path that leads from Device::create_shader to Metal's compiler.
#include <algorithm>
#include <map>
#include <set>

#include "shader/prepare.h"
#include "shader/serial/bundle_contents.h"
#include "shader/serial/shader_code.h"
#include "shader/varyings.h"
#include "spirv/passes/variant.h"

namespace planish {
namespace {

/// What Metal's back end will ask of a shader, for some pipeline.
struct Request {
    std::vector<uint32_t> input_locations;
    MslDesc desc{.emulate = true};
    std::vector<std::pair<uint32_t, ScalarType>> output_types;

    bool operator==(const Request&) const = default;
};

void add_request(std::vector<Request>& requests, const Request& wanted) {
    if (std::find(requests.begin(), requests.end(), wanted) == requests.end()) requests.push_back(wanted);
}

void add_pixel_requests(std::vector<Request>& requests, const Reflection& vertex, const Reflection& pixel,
                        const std::vector<uint32_t>& locations) {
    // Targets without depth, with it, and with stencil too. Only a shader that writes them tells them apart.
    for (const int aspects : {0, 1, 2}) {
        const Request wanted{locations,
                             {.depth = aspects > 0,
                              .stencil = aspects > 1,
                              .input_components = wider_outputs(vertex, pixel, locations),
                              .emulate = true}};
        add_request(requests, wanted);
    }
}

Result<void> add_build(std::vector<MslBuild>& builds, const ShaderCode& code, const Request& request) {
    const spirv::Variant variant{request.input_locations, request.output_types};
    auto module = code.parsed ? spirv::apply_variant(*code.parsed, code.reflection, variant) : std::nullopt;
    // An output that cannot be retyped spoils only the draws that pair the two shaders.
    if (!module && !request.output_types.empty()) return {};
    if (!module) return Error{ErrorCode::invalid_shader, "the SPIR-V is damaged"};
    const ShaderCode patched = with_module(code, *module);
    const Digest key = msl_key(patched, request.desc);
    for (const MslBuild& build : builds) {
        if (std::find(build.keys.begin(), build.keys.end(), key) != build.keys.end()) return {};
    }
    Result<Msl> msl = to_msl(patched, request.desc);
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
            // Its MSL depends on the vertex shader and the layout of each draw, so it is only checked.
            if (code.reflection.stage != Stage::geometry) continue;
            if (const Result<Msl> msl = to_msl(code); !msl) return msl.error();
        }
        prebuilt_.resize(contents.shaders.size());
        for (const bool opengl : {false, true}) {
            if (const Result<void> done = translate_all({opengl}); !done) return done.error();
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

    Result<void> translate_all(const PrepareDesc& desc) {
        std::vector<PreparedShader> prepared;
        for (const ShaderCode& code : contents.shaders) prepared.push_back(prepare_shader(code, desc));
        const auto reflection = [&](uint32_t shader) -> const Reflection& { return prepared[shader].code.reflection; };
        std::vector<std::vector<Request>> requests(prepared.size(), {Request{}});
        for (uint32_t shader = 0; shader < prepared.size(); ++shader) {
            if (stage_of(shader) == Stage::pixel) add_pixel_requests(requests[shader], {}, reflection(shader), {});
        }
        for (const auto& [vertex, pixel] : pairs()) {
            const auto locations = match_varyings(reflection(vertex), reflection(pixel));
            if (!locations) continue;
            add_pixel_requests(requests[pixel], reflection(vertex), reflection(pixel), *locations);
            add_request(requests[vertex], {.output_types = retyped_outputs(reflection(vertex), reflection(pixel))});
        }
        for (uint32_t shader = 0; shader < prepared.size(); ++shader) {
            const ShaderCode& own = prepared[shader].code;
            if (own.native || stage_of(shader) == Stage::geometry) continue;
            const Result<ShaderCode> generic = prepare_generic(prepared[shader].canonical.code);
            for (const Request& request : requests[shader]) {
                if (const Result<void> added = add_build(prebuilt_[shader].builds, own, request); !added) {
                    const std::string& name = contents.shaders[shader].reflection.entry_point;
                    return Error{added.error().code, "shader '" + name + "': " + added.error().message};
                }
                // The generic variant only stands in while the shader compiles, so Metal may lack it.
                if (generic) (void)add_build(prebuilt_[shader].builds, *generic, request);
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
