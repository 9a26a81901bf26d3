/// piglit's tests of compiling and linking.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "planish/glsl.h"

namespace planish::shader_test {

/// Whether a text is a shader with the `[config]` comment of piglit's glslparsertest.
bool is_piglit_parser_test(std::string_view text);

/// What is wrong with the result of a test, or nothing.
struct Verdict {
    std::string fault;
};

/// The shader must compile or be refused, as its comment says. The path's ending gives its stage.
Verdict judge_parser_test(const std::string& text, const std::string& path);

/// Each source must compile strictly. Then the link must succeed and give valid SPIR-V, or else fail.
Verdict judge_link(std::span<const GlslSource> sources, bool must_link);

/// The first fault in the program's SPIR-V, or nothing.
std::string find_invalid_spirv(const GlslProgram& program, const std::string& path);

}  // namespace planish::shader_test
