#include "workload.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace planish::bench {
namespace {

constexpr uint32_t distinct_frames = frames_in_flight + 1;

/// Places the unit square, y down, on a square of the target given in fractions of its size.
std::array<Float4, 4> place(float left, float top, float size) {
    return {{{2 * size, 0, 0, 0}, {0, -2 * size, 0, 0}, {0, 0, 1, 0}, {2 * left - 1, 1 - 2 * top, 0, 1}}};
}

std::vector<Draw> make_draws() {
    std::minstd_rand random(1);
    auto between = [&](float low, float high) { return std::uniform_real_distribution<float>(low, high)(random); };
    std::vector<Draw> draws;
    for (uint32_t i = 0; i < distinct_frames * draws_per_frame; ++i) {
        const uint32_t column = i % grid_size, row = i / grid_size % grid_size, turn = i + i / draws_per_frame;
        Draw draw{full_screen_uniforms(), plain_quad, turn % texture_count, turn % shader_count, i % target_count};
        draw.uniforms.transform = place(float(column) / grid_size, float(row) / grid_size, 1.0F / grid_size);
        for (uint32_t c = 0; c < 4; ++c) {
            draw.uniforms.color_matrix[c][(c + 1) % 4] = between(0, 0.2F);
            draw.uniforms.tint[c] = between(0.3F, 0.8F);
            draw.uniforms.bias[c] = between(0, 0.2F);
            draw.uniforms.low[c] = between(0, 0.2F);
            draw.uniforms.high[c] = between(0.8F, 1);
        }
        const float shift_u = float(random() % cell_size) / cell_size,
                    shift_v = float(random() % cell_size) / cell_size;
        for (Vertex& vertex : draw.quad) vertex = {vertex.x, vertex.y, vertex.u + shift_u, vertex.v + shift_v};
        draws.push_back(draw);
    }
    return draws;
}

uint8_t shade(const Uniforms& uniforms, const uint8_t* texel, uint32_t channel, float gain) {
    float value = 0;
    for (uint32_t c = 0; c < 4; ++c) value += uniforms.color_matrix[c][channel] * float(texel[c]) / 255;
    value = value * uniforms.tint[channel] + uniforms.bias[channel];
    return uint8_t(std::lround(std::clamp(value, uniforms.low[channel], uniforms.high[channel]) * gain * 255));
}

}  // namespace

std::span<const Draw> draws_of(uint32_t frame_number) {
    static const std::vector<Draw> draws = make_draws();
    return std::span(draws).subspan(frame_number % distinct_frames * draws_per_frame, draws_per_frame);
}

Uniforms full_screen_uniforms() {
    return {.transform = place(0, 0, 1),
            .color_matrix = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}},
            .tint = {1, 1, 1, 1},
            .high = {1, 1, 1, 1}};
}

Pixels texture_pixels(uint32_t texture) {
    std::minstd_rand random(texture + 1);
    Pixels pixels(cell_size * cell_size * 4);
    for (uint8_t& byte : pixels) byte = uint8_t(random() >> 8);
    return pixels;
}

float shader_gain(uint32_t shader) {
    // Later shaders differ from run to run, so that no cache on disk has seen them.
    static const float salt = float(std::random_device()() % 100'000) * 1e-6F;
    return shader < shader_count ? 1 - float(shader) / 16 : 0.9F - float(shader) / 128 - salt;
}

Pixels expected_picture(const Frame& frame, uint32_t target) {
    Pixels picture(target_size * target_size * 4);
    for (uint32_t i = 0; i < frame.draws.size(); ++i) {
        const Draw& draw = frame.draws[i];
        if (target != (frame.change == Change::target ? draw.target : 0)) continue;
        const Vertex corner = frame.change == Change::vertices ? draw.quad[0] : plain_quad[0];
        const float gain = shader_gain(frame.change == Change::shader ? draw.shader : frame.shader);
        const Pixels texture = texture_pixels(draw.texture);
        for (uint32_t y = 0; y < cell_size; ++y) {
            for (uint32_t x = 0; x < cell_size; ++x) {
                const uint32_t u = (x + uint32_t(corner.u * cell_size)) % cell_size;
                const uint32_t v = (y + uint32_t(corner.v * cell_size)) % cell_size;
                const uint32_t pixel = (i / grid_size * cell_size + y) * target_size + i % grid_size * cell_size + x;
                for (uint32_t c = 0; c < 4; ++c) {
                    picture[pixel * 4 + c] = shade(draw.uniforms, &texture[(v * cell_size + u) * 4], c, gain);
                }
            }
        }
    }
    return picture;
}

}  // namespace planish::bench
