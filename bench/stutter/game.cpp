#include "game.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace planish::bench {
namespace {

/// Every frame draws this many, whichever pipelines it has, so that its cost to the processor stays the same.
constexpr uint32_t objects = 96;
constexpr uint32_t image_size = 128;
constexpr float aspect = 16.0F / 9, pi = std::numbers::pi_v<float>;

constexpr Matrix identity{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};

/// The colours are dark, since a channel that reaches white would hide a difference.
constexpr DrawConstants full_screen{
    .projection = {{{2 / aspect, 0, 0, 0}, {0, 2, 0, 0}, {0, 0, 1.02F, -1.02F}, {0, 0, 1, 0}}},
    .world = identity,
    .uv_scale_offset = {1, 1, 0, 0},
    .material = {0.4F, 0.35F, 0.3F, 0.8F},
    .environment_color = {0.2F, 0.6F, 0.9F, 1},
    .fog_color = {0.5F, 0.6F, 0.7F, 1},
    .fog_range = {20, 0.07F},
    .texel_size = {1.0F / image_size, 1.0F / image_size},
    .texture_window = {0.5F, 0.5F, 0.25F, 0.25F},
    .test = {64, 0, 0xF0F0F0, 127},
};

/// From 0 to 1, and different for each object and each use.
float scatter(uint32_t object, uint32_t use) {
    constexpr double steps[] = {0.7548776662, 0.5698402910, 0.6180339887, 0.4142135624};
    return static_cast<float>(std::fmod(0.5 + object * steps[use], 1.0));
}

BlendState blend_state(Blending blending) {
    BlendState state;
    if (blending != Blending::none) {
        state.targets[0].color = {BlendFactor::src_alpha,
                                  blending == Blending::alpha ? BlendFactor::inv_src_alpha : BlendFactor::one};
    }
    return state;
}

const Script::Pipeline* latest(const Script& script, Role role, uint32_t frame) {
    const auto found =
        std::find_if(script.pipelines.rbegin(), script.pipelines.rend(),
                     [&](const Script::Pipeline& each) { return each.role == role && each.first_frame <= frame; });
    return found == script.pipelines.rend() ? nullptr : &*found;
}

}  // namespace

Game::Game(Device device, const Script& script, uint32_t height)
    : device_(std::move(device)),
      gpu_(device_.context()),
      script_(script),
      width_(height * 16 / 9),
      height_(height),
      shaders_(script.shaders.size()) {
    make_meshes();
    make_textures();
    make_constants();
    gpu_.finish();
}

void Game::make_meshes() {
    const auto grid = [&](uint32_t cells, auto shape) {
        std::vector<Vertex> vertices;
        std::vector<uint16_t> indices;
        for (uint32_t y = 0; y <= cells; ++y) {
            for (uint32_t x = 0; x <= cells; ++x) {
                const float u = static_cast<float>(x) / cells, v = static_cast<float>(y) / cells;
                Vertex& vertex = vertices.emplace_back(Vertex{.uv = {u, v},
                                                              .color = {0.4F - u / 4, 0.3F, 0.4F - v / 4, 0.8F},
                                                              .weights = {0.7F - v / 4, 0.2F + v / 4, 0.06F, 0.04F}});
                shape(vertex, u, v);
                if (x == cells || y == cells) continue;
                for (const uint32_t corner : {0U, 1U, cells + 1, 1U, cells + 2, cells + 1})
                    indices.push_back(static_cast<uint16_t>(y * (cells + 1) + x + corner));
            }
        }
        return Mesh{device_.create_buffer({.data = vertices}).value(), device_.create_buffer({.data = indices}).value(),
                    static_cast<uint32_t>(indices.size())};
    };
    quad_ = grid(1, [](Vertex& vertex, float u, float v) {
        vertex.position = {2 * u - 1, 1 - 2 * v, 0};
        vertex.normal = {0, 0, -1};
    });
    // About 100,000 triangles in a frame of 1080 rows, and fewer in a smaller one.
    ball_ = grid(std::clamp(height_ / 40, 3U, 128U), [](Vertex& vertex, float u, float v) {
        const float ring = std::sin(pi * v);
        vertex.position = vertex.normal = {ring * std::cos(2 * pi * u), std::cos(pi * v), ring * std::sin(2 * pi * u)};
    });
    const VertexAttribute attributes[] = {{"POSITION", 0, Format::rgb32_float},
                                          {"NORMAL", 0, Format::rgb32_float},
                                          {"TEXCOORD", 0, Format::rg32_float},
                                          {"COLOR"},
                                          {"BLENDWEIGHT"}};
    gpu_.set_input_layout(device_.create_input_layout(attributes).value());
    gpu_.set_raster({.cull = Cull::back});
}

void Game::make_textures() {
    for (uint32_t image = 0; image < 8; ++image) {
        std::vector<uint8_t> texels;
        for (uint32_t i = 0; i < image_size * image_size; ++i) {
            const uint32_t x = i % image_size, y = i / image_size;
            const float u = 2 * pi * x / image_size, v = 2 * pi * y / image_size;
            for (const float wave : {std::sin(u * (1 + image % 3)), std::cos(v * (1 + image % 2)),
                                     std::sin(u + v + image), 1.2F + 2.4F * std::sin(2 * u) * std::sin(2 * v)})
                texels.push_back(static_cast<uint8_t>(std::clamp(80 + 70 * wave, 0.0F, 255.0F)));
        }
        const TextureDesc desc{
            .width = image_size, .height = image_size, .mips = all_mips, .target = true, .data = texels};
        gpu_.generate_mips(images_.emplace_back(device_.create_texture(desc).value()));
    }
    const auto target = [&](uint32_t divisor, Format format) {
        const TextureDesc desc{
            .format = format, .width = width_ / divisor, .height = height_ / divisor, .target = true};
        return device_.create_texture(desc).value();
    };
    scene_ = target(1, Format::rgba8_unorm);
    composed_ = target(1, Format::rgba8_unorm);
    glow_ = target(4, Format::rgba8_unorm);
    depth_ = target(1, Format::d32_float);
    readback_ = device_.create_texture({.width = width_, .height = height_, .memory = Memory::readback}).value();
    wrapping_ = device_.create_sampler({.u = Address::wrap, .v = Address::wrap}).value();
}

void Game::make_constants() {
    LightConstants lights{.ambient = {0.3F, 0.3F, 0.35F}, .specular_power = {12}};
    BoneConstants skeleton{};
    for (uint32_t i = 0; i < 4; ++i) {
        lights.position[i] = {8 * scatter(i, 0) - 4, 5, -2};
        lights.direction[i] = {0, 0.5F, -1, 0.3F};
        lights.attenuation[i] = {0.5F, 0.05F, 0.002F, 2};
        lights.diffuse[i] = {scatter(i, 1), scatter(i, 2), 0.5F};
        lights.specular[i] = {0.5F, 0.5F, 0.4F};
        skeleton.bones[i] = identity;
        skeleton.bones[i][0][1] = 0.2F * i;
    }
    constants_ = device_.create_buffer({.size = sizeof(DrawConstants), .memory = Memory::dynamic}).value();
    const Buffer buffers[] = {constants_, device_.create_buffer({.data = lights}).value(),
                              device_.create_buffer({.data = skeleton}).value()};
    for (const Stage stage : {Stage::vertex, Stage::pixel}) {
        for (uint32_t slot = 0; slot < std::size(buffers); ++slot) gpu_.set_constant_buffer(stage, slot, buffers[slot]);
    }
}

Shader Game::shader(uint32_t index) {
    if (shaders_[index]) return shaders_[index];
    const Script::Shader& source = script_.shaders[index];
    ShaderCode code = ShaderSource::parse(source.hlsl).value().compile("main", source.stage).value();
    const std::string label = fmt::format("{} {}", to_string(source.stage), index);
    return shaders_[index] = device_.create_shader(std::move(code), {.label = label}).value();
}

void Game::load_shaders() {
    for (uint32_t index = 0; index < shaders_.size(); ++index) shader(index);
}

void Game::draw_with(const Script::Pipeline& pipeline, const DrawConstants& constants) {
    const bool solid = pipeline.role == Role::mesh;
    const Mesh& mesh = solid ? ball_ : quad_;
    gpu_.set_shaders(shader(pipeline.vertex), shader(pipeline.pixel));
    gpu_.set_blend(blend_state(pipeline.blending));
    gpu_.set_depth_stencil({solid ? Compare::less : Compare::none, pipeline.blending == Blending::none});
    gpu_.set_vertex_buffer(0, mesh.vertices, sizeof(Vertex));
    gpu_.set_index_buffer(mesh.indices, IndexType::uint16);
    gpu_.map(constants_, Map::discard).write(constants);
    gpu_.draw_indexed(mesh.index_count);
}

/// Together the objects cover the screen once or twice.
DrawConstants Game::place_object(Role role, uint32_t object, uint32_t frame) const {
    DrawConstants constants = full_screen;
    const float angle = 0.02F * frame + object, size = 0.6F + scatter(object, 2);
    const float x = 1.8F * scatter(object, 0) - 0.9F + 0.05F * std::sin(angle), y = 1.8F * scatter(object, 1) - 0.9F;
    if (role == Role::sprite) {
        constants.world = {{{0.14F * size / aspect, 0, 0, x}, {0, 0.14F * size, 0, y}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
    } else {
        const float z = 6 + 6 * scatter(object, 3), radius = 0.8F * size;
        const float c = radius * std::cos(angle), s = radius * std::sin(angle);
        constants.world = {{{c, 0, s, x * z * aspect / 2}, {0, radius, 0, y * z / 2}, {-s, 0, c, z}, {0, 0, 0, 1}}};
    }
    constants.uv_scale_offset = {2, 1, 0.003F * frame, 0};
    return constants;
}

void Game::draw_scene(uint32_t frame) {
    const auto bind_images = [&](uint32_t object) {
        for (const uint32_t slot : {0, 1})
            gpu_.set_texture(Stage::pixel, slot, images_[(object + slot) % images_.size()]);
    };
    gpu_.clear(scene_);
    gpu_.clear_depth_stencil(depth_, 1.0F);
    gpu_.set_target(scene_, depth_);
    gpu_.set_sampler(Stage::pixel, 0, wrapping_);
    bind_images(0);
    draw_with(*latest(script_, Role::backdrop, frame), full_screen);

    std::vector<const Script::Pipeline*> known;
    for (const Script::Pipeline& pipeline : script_.pipelines) {
        if (pipeline.first_frame <= frame && (pipeline.role == Role::sprite || pipeline.role == Role::mesh))
            known.push_back(&pipeline);
    }
    // Solid things first, and sprites over everything.
    const auto layer = [](const Script::Pipeline* one) {
        return (one->role == Role::sprite) + (one->blending != Blending::none);
    };
    std::stable_sort(known.begin(), known.end(), [&](auto* a, auto* b) { return layer(a) < layer(b); });
    for (uint32_t object = 0; object < objects; ++object) {
        const Script::Pipeline& pipeline = *known[object * known.size() / objects];
        bind_images(object);
        draw_with(pipeline, place_object(pipeline.role, object, frame));
    }
}

void Game::draw(uint32_t frame) {
    mapped_ = {};
    draw_scene(frame);
    shown_ = scene_;
    const Script::Pipeline* glow = latest(script_, Role::glow, frame);
    if (!glow) return;
    DrawConstants constants = full_screen;
    constants.texel_size = {1.0F / width_, 1.0F / height_};
    gpu_.set_sampler(Stage::pixel, 0, {});
    gpu_.set_target(glow_);
    gpu_.set_texture(Stage::pixel, 0, scene_);
    draw_with(*glow, constants);
    gpu_.set_target(shown_ = composed_);
    gpu_.set_texture(Stage::pixel, 1, glow_);
    draw_with(*latest(script_, Role::composite, frame), constants);
}

std::string_view Game::picture() {
    mapped_ = {};
    gpu_.copy(readback_, shown_);
    mapped_ = gpu_.map(Subresource(readback_), Map::read);
    return {reinterpret_cast<const char*>(mapped_.data()), mapped_.size()};
}

}  // namespace planish::bench
