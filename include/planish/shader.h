/// Shader translation: HLSL, effect files and SPIR-V in; SPIR-V, MSL and reflection out. Needs no GPU.
///
///     auto source = planish::ShaderSource::load("blur.hlsl").value();
///     auto code = source.compile("main", planish::Stage::pixel).value();
///     std::string msl = planish::to_msl(code).value().text;
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "planish/reflection.h"
#include "planish/result.h"

namespace planish {

struct MetalCode;
struct PrebuiltMsl;
namespace spirv {
struct Module;
}

/// One stage, translated: valid Vulkan SPIR-V and its interface.
struct ShaderCode {
    std::vector<uint32_t> spirv;
    Reflection reflection;
    /// Instead of SPIR-V, for a shader that is written for Metal. See planish/metal_shader.h.
    std::shared_ptr<const MetalCode> native;
    /// What a bundle holds for Metal, so that nothing is translated when it is drawn with.
    std::shared_ptr<const PrebuiltMsl> prebuilt;
    /// `spirv` as Planish has read it, in the copies that a device keeps. Leave it null.
    std::shared_ptr<const spirv::Module> parsed;
};

/// 32 hexadecimal digits, the same for all shaders that share one compile: those that differ only in names, comments,
/// order, dead code or unused declarations. It may change from one release to the next.
std::string shader_digest(const ShaderCode& code);

/// What a device compiles in the shader's place, for reading or comparing: shaders of one digest give the same SPIR-V
/// and MSL. It has no names, and bindings and offsets of its own, so give create_shader the original.
ShaderCode canonical_form(const ShaderCode& code);

/// As D3D11_SO_DECLARATION_ENTRY. The entries of one buffer lie one after another.
struct StreamEntry {
    std::string semantic;  ///< In any case, and without its index. Empty for a gap of `components` words.
    uint32_t index = 0;
    uint32_t first_component = 0;
    uint32_t components = 0;  ///< Zero takes all from the first.
    uint32_t buffer = 0;
    uint32_t stream = 0;
};

/// The arguments of CreateGeometryShaderWithStreamOutput.
struct StreamOutputDesc {
    std::vector<StreamEntry> entries;
    std::array<uint32_t, max_stream_buffers> strides{};  ///< Zero is the size of that buffer's entries.
    uint32_t rasterized_stream = 0;                      ///< Or no_stream.
};

/// The same vertex or geometry shader, whose reflection says to write these outputs to the stream-output buffers.
Result<ShaderCode> with_stream_output(ShaderCode code, const StreamOutputDesc& desc);

struct Define {
    std::string name;  ///< May carry parameters: "SQUARE(x)".
    std::string value = "1";
};

/// How much of what Microsoft's compiler refuses is refused here too.
enum class Strictness : uint8_t {
    /// Whatever has one clear meaning compiles, Direct3D 9's habits (fxc's /Gec) among it.
    lenient,
    /// As fxc compiles a shader for model 5.0 without /Gec: for sources that must go on building for Direct3D 11.
    shader,
    /// As fxc compiles an effect for fx_5_0, which also checks the state blocks and passes.
    effect,
};

struct SourceDesc {
    std::vector<Define> defines;
    /// Searched after the folders of the including files.
    std::vector<std::string> include_paths;
    /// Replaces the file system for #include. It is given each candidate path, and returns the text if there is any.
    std::function<std::optional<std::string>(const std::string& path)> read_include;
    /// Options that the caller declares. Each replaces the scalar global of its name, if the source has one.
    std::vector<Option> options;
    bool row_major = false;  ///< The default for matrices, as fxc's /Zpr sets it.
    /// The text is written for libobs. A whole effect file is recognised without this; one stage cut from it is not.
    bool obs_dialect = false;
    /// In the condition of `?:`, `==` and `!=` compare whole vectors, as they do once libobs has turned HLSL into GLSL.
    bool whole_vector_conditions = false;
    Strictness strictness = Strictness::lenient;
    /// The shader model that the source is written for: 30, 40, 41 or 50. Zero leaves it to each pass's profile, and
    /// is 50 for a strict source. Below 40, VPOS has whole numbers at pixel centres. In a strict source it also picks
    /// among `register(ps_4_0, t0)` and the like, and says which states are arrays. It takes no feature away.
    uint32_t model = 0;
    /// The loose uniforms are only ever set by name, so a buffer that is bound in their slot is ignored. Shaders that
    /// declare other loose uniforms, or in another order, can then share one compile. Effect::load sets it.
    bool uniforms_by_name = false;
};

namespace compiler {
struct Program;
}

/// An HLSL or effect file, parsed and checked. Copies are cheap, and any thread may compile from one.
class ShaderSource {
public:
    static Result<ShaderSource> load(const std::string& path, const SourceDesc& desc = {});

    /// `name` appears in diagnostics, and its folder is searched for includes.
    static Result<ShaderSource> parse(std::string_view text, const std::string& name = "<source>",
                                      const SourceDesc& desc = {});

    const Declarations& declarations() const;
    std::span<const Diagnostic> warnings() const;
    /// The path of each file that was included, once.
    std::span<const std::string> includes() const;

    /// Compiles one of `declarations().entry_points`, or one of a pass's shaders.
    Result<ShaderCode> compile(const EntryPoint& entry_point) const;

    /// Compiles a function by name. Without a stage, the file's passes or the function's semantics tell it.
    Result<ShaderCode> compile(std::string_view function, std::optional<Stage> stage = {}) const;

private:
    explicit ShaderSource(std::shared_ptr<const compiler::Program> program) : program_(std::move(program)) {}

    std::shared_ptr<const compiler::Program> program_;
};

}  // namespace planish
