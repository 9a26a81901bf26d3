// Conway's Game of Life in compute shaders, with a count of the living read back at the end.
#include <cstring>
#include <iostream>
#include <utility>
#include <vector>

#include "desktop.h"

using namespace planish;

namespace {

constexpr uint32_t columns = 240, rows = 136;
constexpr uint32_t cell_pixels = 4;  // As in life.hlsl.
constexpr uint32_t group_size = 8;   // Likewise.

/// The acorn: seven cells that take thousands of generations to settle.
std::vector<float> first_generation() {
    constexpr std::pair<uint32_t, uint32_t> acorn[] = {{1, 0}, {3, 1}, {0, 2}, {1, 2}, {4, 2}, {5, 2}, {6, 2}};
    std::vector<float> cells(columns * rows);
    for (const auto& [x, y] : acorn) cells[(rows / 2 + y) * columns + columns / 2 + x] = 1;
    return cells;
}

}  // namespace

int main(int argc, char** argv) {
    Desktop desktop("Planish: life", argc, argv);
    const Device device = must(Device::create(desktop.device_desc()));
    Window window = must(Window::create(device, desktop.window_desc()));
    Context& gpu = device.context();

    const ShaderSource source = must(ShaderSource::load(EXAMPLES_DIR "/life.hlsl"));
    const Shader evolve = must(device.create_shader(must(source.compile("evolve"))));
    const Shader paint = must(device.create_shader(must(source.compile("paint"))));

    const std::vector<float> seed = first_generation();
    const TextureDesc grid{
        .format = Format::r32_float, .width = columns, .height = rows, .storage = true, .data = seed};
    Texture cells = must(device.create_texture(grid)), next = must(device.create_texture(grid));
    const Texture picture =
        must(device.create_texture({.width = columns * cell_pixels, .height = rows * cell_pixels, .storage = true}));
    const Buffer census = must(device.create_buffer({.size = sizeof(uint32_t)}));
    gpu.set_rw_texture(Stage::compute, 1, picture);
    gpu.set_rw_buffer(Stage::compute, 2, census);

    // Each call sees what the calls before it wrote. There are no barriers to write.
    while (desktop.next_frame()) {
        gpu.fill(census, 0);
        gpu.set_shader(Stage::compute, evolve);
        gpu.set_texture(Stage::compute, 0, cells);
        gpu.set_rw_texture(Stage::compute, 0, next);
        gpu.dispatch(columns / group_size, rows / group_size);
        std::swap(cells, next);

        gpu.set_shader(Stage::compute, paint);
        gpu.set_texture(Stage::compute, 0, cells);
        gpu.dispatch(columns * cell_pixels / group_size, rows * cell_pixels / group_size);

        window.present(picture);
        gpu.end_frame();
    }
    Desktop::finish(window);

    uint32_t living = 0;
    std::memcpy(&living, must(gpu.read(census)).data(), sizeof(living));
    std::cout << living << " cells are alive\n";
}
