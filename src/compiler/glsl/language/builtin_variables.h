/// The variables and constants whose names start with `gl_`.
#pragma once

#include <algorithm>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <string_view>

#include "compiler/glsl/language/words.h"

namespace planish::compiler::glsl {

/// How a global is shared with the world outside its shader.
enum class Interface : uint8_t { none, constant, input, output, uniform, buffer, shared };

/// What Planish offers, as the constants gl_Max... tell it.
namespace most {
inline constexpr uint32_t attributes = 32, varyings = 32, draw_buffers = 8, distances = 8, texture_coordinates = 8,
                          texture_units = 32, image_units = 32, uniform_buffers = 42, storage_buffers = 32,
                          counter_buffers = 8, counter_bytes = 16384, uniform_locations = 65536, block_bytes = 65536,
                          geometry_vertices = 256, geometry_invocations = 32, streams = 4, feedback_buffers = 4,
                          feedback_components = 128, geometry_components = 1024, group_threads = 1024;
inline constexpr uint32_t group_size[3] = {1024, 1024, 64};
}  // namespace most

inline uint32_t draw_buffer_count(const Dialect& dialect) {
    return std::clamp(dialect.limit("gl_MaxDrawBuffers", most::draw_buffers), 1U, most::draw_buffers);
}

struct BuiltinVariable {
    /// An array that takes its size from how the shader indexes it.
    static constexpr uint8_t implicit = 0xFF;

    std::string_view text;
    Stages stages;
    Interface interface;
    std::string_view type;  ///< A keyword, or the name of a BuiltinStruct.
    Need need = Need::nothing;
    /// BuiltInMax for one that becomes an ordinary attribute, varying, output or uniform, or that the linker computes.
    spv::BuiltIn builtin = spv::BuiltInMax;
    uint8_t length = 0;  ///< Of an array.
    /// The components of a constant, or of a uniform at first. An array repeats the last element that is given.
    std::span<const double> values;
    double value = 0;  ///< Of a scalar constant.
};

struct BuiltinStruct {
    std::string_view text;
    std::string_view fields;  ///< Words between spaces: a type, then the names that have it, and so on.
};

/// Null if the stage has none of that name.
const BuiltinVariable* find_builtin_variable(std::string_view name, Stage stage);
const BuiltinStruct* find_builtin_struct(std::string_view name);
std::span<const BuiltinVariable> builtin_variables();

/// The members of gl_PerVertex, in order.
inline constexpr std::string_view per_vertex_members[] = {
    "gl_Position",   "gl_PointSize",          "gl_ClipDistance", "gl_CullDistance",
    "gl_ClipVertex", "gl_FrontColor",         "gl_BackColor",    "gl_FrontSecondaryColor",
    "gl_TexCoord",   "gl_BackSecondaryColor", "gl_FogFragCoord"};

}  // namespace planish::compiler::glsl
