/// All that a program is made from. It is kept after the link, for variants and for the program's binary.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "context.h"
#include "planish/glsl.h"

namespace planish::gl {

/// The GLSL of one kind of context.
struct Dialect {
    Api api = Api::compatibility;
    std::shared_ptr<const GlslContext> glsl;
};

/// Its versions, extensions and limits are those that the context reports.
const Dialect& dialect_of(Context& gl);

struct ShaderText {
    Stage stage = Stage::vertex;
    std::shared_ptr<const std::string> text;
};

/// What is set on a program before it is linked.
struct LinkSettings {
    std::vector<NamedLocation> attributes, outputs;
    std::vector<std::string> feedback_varyings;
    bool separate_feedback = false;
    bool separable = false;
    bool binary_retrievable = false;
};

struct ProgramRecipe {
    Dialect dialect;
    std::vector<ShaderText> sources;
    LinkSettings settings;
    std::string label;  ///< For the stall report and graphics debuggers.

    size_t source_bytes() const;
};

/// The rare state that takes another link of a program. All other state reaches it as uniforms or options.
struct LinkedState {
    uint8_t draw_buffers = 1;  ///< How many gl_FragColor is written to.
    bool flat_colors = false;
    DepthTextureMode depth_texture_mode = DepthTextureMode::luminance;

    bool operator==(const LinkedState&) const = default;
};

struct CompiledShader {
    ShaderText source;
    std::optional<GlslShader> code;  ///< Empty if the compile failed.
    std::string log;
};

// Any thread may call these.

CompiledShader compile_text(const Dialect& dialect, const ShaderText& source, const LinkedState& state = {});
Result<GlslProgram> link_compiled(const ProgramRecipe& recipe, std::span<const GlslShader> shaders,
                                  const LinkedState& state = {});
/// Compiles its sources, and links them.
Result<GlslProgram> link_recipe(const ProgramRecipe& recipe, const LinkedState& state = {});

/// A line for each, as an info log has them.
std::string log_of(std::span<const Diagnostic> diagnostics);

}  // namespace planish::gl
