/// The sections of a file in the format of piglit's shader_runner.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "planish/glsl.h"
#include "shader_test/script.h"

namespace planish::shader_test {

struct NumberedLine {
    uint32_t number = 0;
    std::string text;
};

/// One column of `[vertex data]`, widened to four components as OpenGL widens it.
struct VertexColumn {
    std::string name;
    std::vector<std::array<uint32_t, 4>> values;
};

struct PiglitFile {
    uint32_t width = 250, height = 250;
    std::vector<GlslSource> sources;  ///< Padded, so that their lines have the file's numbers.
    std::vector<VertexColumn> vertex_data;
    std::vector<NumberedLine> commands;
    SkipReason skip;

    bool has(Stage stage) const;
    /// The sources, and a shader for each stage that OpenGL's fixed functions would do.
    std::vector<GlslSource> with_fixed_stages() const;
};

/// Whether a text is in this format and not vkd3d's.
bool is_piglit(std::string_view text);

/// Throws SyntaxError.
PiglitFile read_piglit(std::string_view text, const std::string& path);

}  // namespace planish::shader_test
