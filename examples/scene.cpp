// Textured cubes with a depth test, drawn in linear light and then given a glow by a post-process pass.
#include <array>
#include <vector>

#include "desktop.h"

using namespace planish;

namespace {

constexpr uint32_t cube_count = 14;  // The floor, one in the middle, and a ring of twelve.

struct Vertex {
    std::array<float, 3> position, normal;
    std::array<float, 2> uv;
};

std::vector<Vertex> cube_triangles() {
    constexpr std::array<float, 2> corners[] = {{0, 0}, {1, 0}, {0, 1}, {0, 1}, {1, 0}, {1, 1}};
    std::vector<Vertex> vertices;
    for (int face = 0; face < 6; ++face) {
        const int axis = face / 2;
        for (const auto& uv : corners) {
            Vertex& vertex = vertices.emplace_back(Vertex{.uv = uv});
            vertex.position[axis] = vertex.normal[axis] = face % 2 ? 1 : -1;
            vertex.position[(axis + 1) % 3] = uv[0] * 2 - 1;
            vertex.position[(axis + 2) % 3] = uv[1] * 2 - 1;
        }
    }
    return vertices;
}

Texture create_checkers(const Device& device) {
    constexpr uint32_t size = 256;
    std::vector<uint32_t> texels(size * size);
    for (uint32_t i = 0; i < texels.size(); ++i) texels[i] = (i ^ i / size) & 64 ? 0xFFFFFFFF : 0xFF909090;
    const Texture texture = must(device.create_texture({.format = Format::rgba8_srgb,
                                                        .width = size,
                                                        .height = size,
                                                        .mips = all_mips,
                                                        .target = true,
                                                        .data = texels}));
    device.context().generate_mips(texture);
    return texture;
}

/// The textures that have the window's size.
struct Screen {
    WindowSize size;
    Texture samples, depth, light, picture;

    void resize(const Device& device, WindowSize to) {
        size = to;
        const auto replace = [&](Texture& texture, TextureDesc desc) {
            desc.width = size.width;
            desc.height = size.height;
            desc.target = true;
            device.destroy(texture);  // Safe even while the GPU is using it.
            texture = must(device.create_texture(desc));
        };
        // The samples are needed only within one pass, so on a tile-based GPU they take no memory.
        replace(samples, {.format = Format::rgba16_float, .samples = 4, .transient = true});
        replace(depth, {.format = Format::d32_float, .samples = 4, .transient = true});
        replace(light, {.format = Format::rgba16_float, .mips = all_mips});
        replace(picture, {.format = Format::rgba8_srgb});
    }
};

}  // namespace

int main(int argc, char** argv) {
    Desktop desktop("Planish: scene", argc, argv);
    const Device device = must(Device::create(desktop.device_desc()));
    Window window = must(Window::create(device, desktop.window_desc()));
    Context& gpu = device.context();

    // The driver starts on each shader now, on other threads.
    const ShaderSource source = must(ShaderSource::load(EXAMPLES_DIR "/scene.hlsl"));
    const auto shader = [&](const char* name) { return must(device.create_shader(must(source.compile(name)))); };
    const Shader place_cube = shader("place_cube"), shade_cube = shader("shade_cube");
    const Shader cover_screen = shader("cover_screen"), add_glow = shader("add_glow");

    const std::vector<Vertex> vertices = cube_triangles();
    const VertexAttribute attributes[] = {
        {"POSITION", 0, Format::rgb32_float}, {"NORMAL", 0, Format::rgb32_float}, {"TEXCOORD", 0, Format::rg32_float}};
    gpu.set_input_layout(must(device.create_input_layout(attributes)));
    gpu.set_vertex_buffer(0, must(device.create_buffer({.data = vertices})), sizeof(Vertex));
    gpu.set_sampler(Stage::pixel, 0, must(device.create_sampler({.u = Address::wrap, .v = Address::wrap})));
    const Texture checkers = create_checkers(device);

    Screen screen;
    for (uint32_t frame = 0; desktop.next_frame(); ++frame) {
        if (const WindowSize size = desktop.size(); size != screen.size && !size.empty()) screen.resize(device, size);

        gpu.clear(screen.samples, {0.01, 0.014, 0.03, 1});
        gpu.clear_depth_stencil(screen.depth, 1.0F);
        gpu.set_target(screen.samples, screen.depth);
        gpu.set_depth_stencil({.depth = Compare::less});
        gpu.set_shaders(place_cube, shade_cube);
        gpu.set_uniform(place_cube, "time", float(frame) / 60);
        gpu.set_uniform(place_cube, "aspect", float(screen.size.width) / float(screen.size.height));
        gpu.set_texture(Stage::pixel, 0, checkers);
        gpu.draw_instanced(vertices.size(), cube_count);

        // The smaller mips of the scene are its blurred copies.
        gpu.resolve(screen.light, screen.samples);
        gpu.generate_mips(screen.light);
        gpu.discard(screen.picture);  // The next draw covers it, so it need not be loaded.
        gpu.set_target(screen.picture);
        gpu.set_depth_stencil({});
        gpu.set_shaders(cover_screen, add_glow);
        gpu.set_texture(Stage::pixel, 0, screen.light);
        gpu.draw(3);

        window.present(screen.picture);
        gpu.end_frame();
    }
    Desktop::finish(window);
}
