/// The work that every renderer is given, as plain data, and the pictures that must come of it.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace planish::bench {

/// A frame draws one textured sprite into each cell of a grid, so that every draw leaves its own mark.
inline constexpr uint32_t cell_size = 4;
inline constexpr uint32_t grid_size = 32;
inline constexpr uint32_t target_size = cell_size * grid_size;
inline constexpr uint32_t draws_per_frame = grid_size * grid_size;
inline constexpr uint32_t texture_count = 64;
inline constexpr uint32_t shader_count = 8;
inline constexpr uint32_t target_count = 4;
inline constexpr uint32_t frames_in_flight = 3;

inline constexpr uint32_t video_width = 3840;
inline constexpr uint32_t video_height = 2160;
inline constexpr size_t video_bytes = size_t{video_width} * video_height * 4;

using Float4 = std::array<float, 4>;
using Pixels = std::vector<uint8_t>;  ///< RGBA8, top row first.
using VideoFrame = std::array<uint8_t, video_bytes>;

/// The constant buffer of sprite.glsl and sprite.hlsl. Matrices are columns.
struct Uniforms {
    std::array<Float4, 4> transform;
    std::array<Float4, 4> color_matrix;
    Float4 tint;
    Float4 bias;
    Float4 low;
    Float4 high;
};
static_assert(sizeof(Uniforms) == 192);

struct Vertex {
    float x, y, u, v;
};
using Quad = std::array<Vertex, 4>;  ///< A triangle strip.
inline constexpr Quad plain_quad{{{0, 0, 0, 0}, {1, 0, 1, 0}, {0, 1, 0, 1}, {1, 1, 1, 1}}};

/// What changes with each draw. The uniforms and the texture always do.
enum class Change : uint8_t { uniforms, shader, vertices, target };

struct Draw {
    Uniforms uniforms;
    Quad quad;  ///< Used under Change::vertices; otherwise the draw takes plain_quad.
    uint32_t texture;
    uint32_t shader;  ///< Used under Change::shader; otherwise the draw takes the frame's.
    uint32_t target;  ///< Used under Change::target; otherwise the draw goes to target 0.
};

/// Blending adds the sprite to the target times this factor. Targets are cleared to zero, so the picture is the same.
enum class Blend : uint8_t {
    off,
    one,
    source_color,
    inverse_source_color,
    source_alpha,
    inverse_source_alpha,
    target_alpha,
    inverse_target_alpha,
};
inline constexpr uint32_t blend_count = 8;

/// Clears its targets, then draws.
struct Frame {
    Change change = Change::uniforms;
    std::span<const Draw> draws;
    uint32_t shader = 0;
    Blend blend = Blend::off;

    uint32_t targets() const { return change == Change::target ? target_count : 1; }
};

/// The draws of a frame. They repeat less often than there are frames in flight, so stale data shows in the picture.
std::span<const Draw> draws_of(uint32_t frame_number);

/// Covers the whole target with the texture, unchanged.
Uniforms full_screen_uniforms();

/// A texture of cell_size by cell_size.
Pixels texture_pixels(uint32_t texture);

/// The constant that sets a pixel shader apart: it scales the colour.
float shader_gain(uint32_t shader);

/// What the frame leaves in a target, computed on the CPU.
Pixels expected_picture(const Frame& frame, uint32_t target);

}  // namespace planish::bench
