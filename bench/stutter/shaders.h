/// Shaders written from bits of state, as an emulator of a fixed-function console writes them.
#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <string>

namespace planish::bench {

using Float4 = std::array<float, 4>;
using Matrix = std::array<Float4, 4>;  ///< By rows, for a column vector on the right.

/// The constant buffers b0, b1 and b2 of every shader.
struct DrawConstants {
    Matrix projection, world;
    Float4 uv_scale_offset, material, environment_color, fog_color, fog_range, texel_size, texture_window;
    std::array<uint32_t, 4> test;  ///< The alpha reference, the colour reference, its mask, and the palette's mask.
};
struct LightConstants {
    Float4 ambient, specular_power;
    std::array<Float4, 4> position, direction, attenuation, diffuse, specular;
};
struct BoneConstants {
    std::array<Matrix, 4> bones;
};

struct Vertex {
    std::array<float, 3> position, normal;
    std::array<float, 2> uv;
    Float4 color, weights;
};

/// Each call gives HLSL for another choice of state, with the entry point `main`.
std::string sprite_vertex_shader(std::mt19937& random);
std::string mesh_vertex_shader(std::mt19937& random);
std::string material_pixel_shader(std::mt19937& random);
/// These two read the scene at t0. The second also reads the first's result at t1.
std::string glow_pixel_shader(std::mt19937& random);
std::string composite_pixel_shader(std::mt19937& random);

}  // namespace planish::bench
