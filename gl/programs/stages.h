/// OpenGL's names for the shader stages.
#pragma once

#include <array>
#include <cstdint>

#include "context.h"
#include "planish/reflection.h"

namespace planish::gl {

/// Bit `1 << Stage` for each.
using StageMask = uint8_t;

constexpr StageMask stage_bit(Stage stage) {
    return static_cast<StageMask>(1 << static_cast<int>(stage));
}

template <typename T>
struct PerStage : std::array<T, 4> {
    T& operator[](Stage stage) { return this->data()[static_cast<size_t>(stage)]; }
    const T& operator[](Stage stage) const { return this->data()[static_cast<size_t>(stage)]; }
};

/// In the order in which they run.
inline constexpr Stage drawing_stages[] = {Stage::vertex, Stage::geometry, Stage::pixel};

struct StageNames {
    Stage stage;
    const char* noun;
    GLenum shader_type;
    GLbitfield bit;  ///< Of glUseProgramStages.
    Api apis;
};

/// By Stage.
inline constexpr StageNames stage_names[] = {
    {Stage::vertex, "vertex", GL_VERTEX_SHADER, GL_VERTEX_SHADER_BIT, Api::any},
    {Stage::pixel, "fragment", GL_FRAGMENT_SHADER, GL_FRAGMENT_SHADER_BIT, Api::any},
    {Stage::compute, "compute", GL_COMPUTE_SHADER, GL_COMPUTE_SHADER_BIT, Api::any},
    {Stage::geometry, "geometry", GL_GEOMETRY_SHADER, GL_GEOMETRY_SHADER_BIT, Api::desktop},
};

constexpr const StageNames& names_of(Stage stage) {
    return stage_names[static_cast<size_t>(stage)];
}

/// Null if the context has no such type of shader.
inline const StageNames* find_stage(const Context& gl, GLenum shader_type) {
    for (const StageNames& row : stage_names) {
        if (row.shader_type == shader_type && gl.is(row.apis)) return &row;
    }
    return nullptr;
}

}  // namespace planish::gl
