/// Shaders that were translated ahead of time: SPIR-V, MSL and reflection in one file. See docs/bundles.md.
///
///     // planish compile sky.hlsl --to bundle -o sky.planish
///     auto sky = planish::Bundle::load("sky.planish").value();
///     auto pixel = device.create_shader(sky.shader("SkyPixel").value()).value();
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "planish/glsl.h"
#include "planish/msl.h"

namespace planish {

/// What loading checks, besides the size and the checksum.
enum class BundleChecks : uint8_t {
    all,       ///< The SPIR-V is valid and the reflection agrees with it, so a forged file is refused.
    checksum,  ///< Nothing more, which is far quicker. For files that are trusted as the program itself is.
};

struct BundleDesc {
    /// Compiles one text to the bytes of a `.metallib`. Without it, Metal compiles the MSL at run time.
    std::function<Result<std::string>(const Msl&)> build_metallib;
};

struct BundleContents;

/// Copies are cheap, and any thread may use one. Needs no GPU.
class Bundle {
public:
    /// Fails with `invalid_shader` for a file that is foreign, cut short or damaged, and with `unsupported_feature`
    /// for a format newer than this release.
    static Result<Bundle> load(const std::string& path, BundleChecks checks = BundleChecks::all);
    /// `name` appears in errors. The bytes are not kept.
    static Result<Bundle> parse(std::span<const std::byte> bytes, const std::string& name = "<bundle>",
                                BundleChecks checks = BundleChecks::all);
    /// Whether a file that starts with these bytes is meant to be a bundle. Four are enough.
    static bool has_signature(std::span<const std::byte> bytes);

    /// These translate for every back end, and fail if one cannot run a shader.
    /// From a source come all its entry points and, for an effect, its parameters and passes.
    static Result<Bundle> build(const ShaderSource& source, const BundleDesc& desc = {});
    static Result<Bundle> build(const GlslProgram& program, const BundleDesc& desc = {});
    static Result<Bundle> build(std::span<const ShaderCode> shaders, const BundleDesc& desc = {});

    /// The file. The same shaders always give the same bytes.
    std::vector<std::byte> bytes() const;

    /// Its entry points, and what an effect declares. Effect::create takes the whole bundle.
    const Declarations& declarations() const;

    /// What Device::create_shader takes. The name and the stage may each be left out when the rest leaves no doubt.
    Result<ShaderCode> shader(std::string_view entry_point = {}, std::optional<Stage> stage = {}) const;
    /// One of `declarations().entry_points`, or one of a pass's shaders.
    Result<ShaderCode> shader(const EntryPoint& entry_point) const;

    /// What Program::create takes, if the bundle was built from GLSL.
    Result<GlslProgram> program() const;

private:
    Bundle() = default;
    static Result<Bundle> of(Result<BundleContents> contents);

    std::shared_ptr<const BundleContents> contents_;
};

}  // namespace planish
