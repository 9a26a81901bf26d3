/// A draw call, with all the state that it reads, as plain data.
#pragma once

#include <optional>

#include "metal_simulator/gpu/output.h"
#include "metal_simulator/msl/library.h"

namespace planish::simulator {

// Metal's enumerations and structs, with its values.
enum class Primitive : uint8_t { point, line, line_strip, triangle, triangle_strip };
enum class Step : uint8_t { constant, per_vertex, per_instance };
enum class Cull : uint8_t { none, front, back };

struct Viewport {
    double x, y, width, height, near, far;
};

struct Scissor {
    uint64_t x, y, width, height;
};

struct Attribute {
    const Format* format;
    uint64_t offset, buffer;
    Step step;
    uint64_t step_rate;
    std::optional<uint64_t> stride;  ///< Otherwise it comes with the buffer.
};

struct RenderProgram {
    air::Program vertex;  ///< Or the mesh or tile function.
    std::optional<air::Program> object;
    std::optional<air::Program> fragment;
    std::vector<Attribute> attributes;  ///< For each input of the vertex function.
    std::vector<size_t> links;          ///< For each input of the fragment function, the vertex function's output.
    std::array<const Format*, 8> formats{};
    std::array<Blend, 8> blends{};
    bool alpha_to_coverage = false, alpha_to_one = false;
};

struct Target {
    const Image* image = nullptr;
    Place first;

    Place layer(uint32_t index) const {
        Place place = first;
        (image->type == TextureType::d3 ? place.z : place.slice) += index;
        return place;
    }
};

struct Framebuffer {
    std::array<Target, 8> colors;
    Target depth, stencil;
    uint32_t width = 0, height = 0, layers = 1, samples = 1;
};

struct RasterState {
    std::vector<Viewport> viewports;
    std::vector<Scissor> scissors;
    Cull cull = Cull::none;
    bool front_is_counterclockwise = false, depth_clamp = false, wireframe = false;
    float depth_bias = 0, slope_scale = 0, bias_clamp = 0;
    DepthStencilTests tests;
    std::array<uint32_t, 2> stencil_references{};  ///< By whether the face is a front one.
    Float4 blend_color{};
    std::array<uint8_t, 8> physical_index{0, 1, 2, 3, 4, 5, 6, 7};
};

struct DrawCounts {
    uint32_t count = 0, instances = 0, first = 0;
    int32_t base_vertex = 0;
    uint32_t base_instance = 0;
};

struct Draw {
    const RenderProgram* program;
    Framebuffer framebuffer;
    RasterState state;
    air::Bindings vertex_bindings, fragment_bindings, object_bindings;
    std::array<uint64_t, 31> strides{};
    Primitive primitive = Primitive::triangle;
    std::span<const std::byte> indices;
    uint32_t index_bytes = 0;  ///< Zero without indices.
};

/// Gives the number of samples that passed the depth and stencil tests.
uint64_t run(const Draw& draw, const DrawCounts& counts);

/// `groups` are the object function's, or without one the mesh function's.
uint64_t run_meshes(const Draw& draw, const std::array<uint32_t, 3>& groups,
                    const std::array<uint32_t, 3>& object_threads, const std::array<uint32_t, 3>& mesh_threads);

void run_tiles(const Draw& draw, const std::array<uint32_t, 3>& threads);

/// Calls `run` with each position of the grid.
template <typename Run>
void each_group(air::Threadgroup group, const Run& run) {
    auto& [x, y, z] = group.position;
    for (z = 0; z < group.grid[2]; ++z) {
        for (y = 0; y < group.grid[1]; ++y) {
            for (x = 0; x < group.grid[0]; ++x) run(group);
        }
    }
}

/// Whether a function's list of built-in inputs or outputs has this one.
bool has_builtin(const std::vector<std::string>& builtins, std::string_view name);

}  // namespace planish::simulator
