/// SPIR-V as input: shaders from DXC, Slang or glslang, used like Planish's own.
///
///     auto module = planish::SpirvModule::load("blur.spv").value();
///     planish::ShaderCode code = module.compile("main").value();
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "planish/shader.h"

namespace planish {

/// Checks a module with SPIRV-Tools against the rules of Vulkan 1.3 with scalar block layout. `name` appears in the
/// error.
Result<void> validate_spirv(std::span<const uint32_t> words, const std::string& name = "<SPIR-V>");

struct SpirvEntryPoint {
    std::string name;
    std::optional<Stage> stage;  ///< Empty for a stage that Planish lacks. Compiling it says what to do instead.
};

/// A valid SPIR-V module for Vulkan, in either byte order. Any thread may compile from one.
class SpirvModule {
public:
    static Result<SpirvModule> load(const std::string& path);

    /// `name` appears in errors.
    static Result<SpirvModule> parse(std::span<const std::byte> bytes, const std::string& name = "<SPIR-V>");

    const std::vector<SpirvEntryPoint>& entry_points() const { return entry_points_; }

    /// Gives one entry point Direct3D's binding model. The name and the stage may each be left out when the rest
    /// leaves no doubt.
    ///
    /// - A resource's slot is its binding number, counted apart for the registers b, t, s and u, which is how DXC
    ///   numbers them by default. One whose slot is taken or too high gets the lowest free one, in order of set and
    ///   binding.
    /// - A combined image sampler becomes a texture and a sampler of the same name, and push constants become a
    ///   constant buffer.
    /// - A semantic comes from the UserSemantic decoration or from DXC's `in.var.NAME`. Otherwise location N is
    ///   TEXCOORD N.
    /// - Specialization constants are the options.
    /// - The decorations of transform feedback become Reflection::stream_output.
    Result<ShaderCode> compile(std::string_view entry_point = {}, std::optional<Stage> stage = {}) const;

private:
    SpirvModule() = default;

    std::string name_;
    std::shared_ptr<const spirv::Module> module_;
    std::vector<SpirvEntryPoint> entry_points_;
    bool from_hlsl_ = false;
};

}  // namespace planish
