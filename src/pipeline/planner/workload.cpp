/// How much work a draw would be for the interpreter.
#include <cmath>
#include <cstring>

#include "pipeline/planner/interpreter_planner.h"

namespace planish::pipeline {
namespace {

using interpreter::WiredStage;
using interpreter::Workload;

/// What an invocation costs besides its instructions, in steps.
constexpr double entry_steps = 3, attribute_steps = 4;

/// How many times one instance of a mesh is taken to cover its viewport, at most.
constexpr double mesh_layers = 8;

/// Of running a draw's vertices on the CPU: some tens of microseconds.
constexpr double most_cpu_steps = 2048;

using ClipPosition = std::array<float, 4>;

double primitives_in(Topology topology, uint32_t vertices) {
    switch (topology) {
    case Topology::triangles: return vertices / 3.0;
    case Topology::triangle_strip: return std::max(vertices - 2.0, 0.0);
    case Topology::lines: return vertices / 2.0;
    default: return vertices;
    }
}

/// At least the pixels of a triangle that lie in the viewport.
double pixels_of(const std::array<ClipPosition, 3>& corners, const Viewport& view) {
    std::array<double, 3> x{}, y{};
    for (size_t i = 0; i < 3; ++i) {
        x[i] = corners[i][0] / corners[i][3];
        y[i] = corners[i][1] / corners[i][3];
        if (!(corners[i][3] > 0) || !std::isfinite(x[i] + y[i])) return double{view.width} * view.height;
    }
    const auto extent = [](const std::array<double, 3>& at, double size) {
        const auto [low, high] = std::minmax({at[0], at[1], at[2]});
        return (std::clamp(high, -1.0, 1.0) - std::clamp(low, -1.0, 1.0)) * size / 2;
    };
    const double width = extent(x, view.width), height = extent(y, view.height);
    const double whole = std::abs((x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])) / 8;
    return std::min(whole * view.width * view.height, width * height) + 2 * (width + height);
}

template <typename T>
std::optional<uint32_t> read_at(std::span<const std::byte> bytes, uint64_t offset) {
    T value;
    if (offset + sizeof value > bytes.size()) return {};
    std::memcpy(&value, bytes.data() + offset, sizeof value);
    return value;
}

/// A surface that hides what is behind it, or whose triangles share their corners. Particles are neither.
bool is_mesh(const DrawDesc& desc) {
    const DepthStencilState& state = desc.inputs->fixed.depth_stencil;
    if (desc.key.setup.targets.depth == Format::none || state.depth == Compare::none || state.depth == Compare::always)
        return false;
    const double triangles = primitives_in(desc.key.setup.topology, desc.call.draw.indices);
    return state.depth_write || static_cast<double>(desc.inputs->vertices) < triangles;
}

/// What SV_VertexID is for one of the draw's vertices. Nothing for a strip's restart.
std::optional<uint32_t> read_index(const DrawDesc& desc, uint32_t number) {
    if (desc.call.kind == DrawCall::plain) return number;
    const uint64_t at = uint64_t{desc.call.draw.first_index} + number;
    const bool narrow = desc.inputs->index_type == IndexType::uint16;
    const auto index =
        narrow ? read_at<uint16_t>(desc.inputs->indices, 2 * at) : read_at<uint32_t>(desc.inputs->indices, 4 * at);
    return index == (narrow ? UINT16_MAX : UINT32_MAX) ? std::nullopt : index;
}

/// Only attributes of 32-bit floats are read. Positions are nearly always those.
std::optional<ClipPosition> find_position(const DrawDesc& desc, std::span<const uint32_t> block,
                                          const WiredStage& stage, uint32_t vertex, uint32_t instance) {
    const interpreter::Wiring& wiring = stage.wiring;
    interpreter::KnownRegisters registers;
    const auto byte = [](uint32_t word, uint32_t index) { return word >> 8 * index & 0xFF; };
    const uint32_t ids[] = {wiring.base_vertex + vertex, wiring.base_instance + instance, wiring.base_vertex,
                            wiring.base_instance};
    for (uint32_t id = 0; id < 4; ++id) registers[byte(wiring.id_registers, id)] = ids[id];
    for (const auto& attribute : std::span(wiring.attributes.data(), wiring.attribute_count)) {
        const uint32_t slot = stage.streams[attribute.buffer - stage.program->buffers.size()];
        if (attribute.encoding != Encoding::float32) continue;
        const uint64_t element = attribute.instance_step ? ids[3] + instance / attribute.instance_step : ids[0];
        for (uint32_t channel = 0; channel < 4 && element < attribute.elements; ++channel) {
            const uint64_t offset = attribute.offset + element * attribute.stride + 4 * channel;
            registers[byte(attribute.registers, channel)] =
                byte(attribute.widths, channel) ? read_at<uint32_t>(desc.inputs->streams[slot].bytes, offset)
                                                : std::bit_cast<uint32_t>(channel == 3 ? 1.0F : 0.0F);
        }
    }
    interpreter::execute_on_cpu(block, registers);

    ClipPosition position{};
    for (uint32_t axis = 0; axis < 4; ++axis) {
        // The position is the first output. Its depth does not matter.
        const std::optional<uint32_t> bits = axis == 2 ? 0 : registers[byte(wiring.output_registers[0], axis)];
        if (!bits) return {};
        position[axis] = std::bit_cast<float>(*bits);
    }
    return position;
}

}  // namespace

Workload workload_of(const DrawDesc& desc, const WiredStages& stages) {
    const backend::DrawIndexed& draw = desc.call.draw;
    const Setup& setup = desc.key.setup;
    const double primitives = primitives_in(setup.topology, draw.indices);
    Workload work{.primitives = primitives * draw.instances, .counted = desc.call.pixels};
    if (const auto& stage = stages[Stage::vertex]; stage.program) {
        // A GPU remembers the vertices that it has just shaded, so it shades each about twice at most.
        const double vertices =
            std::clamp<double>(2.0 * static_cast<double>(desc.inputs->vertices), primitives, draw.indices);
        work.vertex_steps = (stage.program->cost + entry_steps + attribute_steps * stage.wiring.attribute_count) *
                            vertices * draw.instances;
    }
    if (const auto& stage = stages[Stage::pixel]; stage.program) {
        const auto& inputs = stage.interface.inputs;
        const bool per_sample = std::any_of(inputs.begin(), inputs.end(), [](const auto& input) {
            return input.sample || input.semantic == "SV_SampleIndex";
        });
        work.pixel_steps = (stage.program->cost + entry_steps) * (per_sample ? setup.targets.samples : 1);
    }

    double side = 0, largest = 0;
    for (const auto& [view, scissor] : desc.inputs->viewports) {
        const double width = std::min<double>(view.width, scissor.width);
        const double height = std::min<double>(view.height, scissor.height);
        work.area = std::max(work.area, width * height);
        side = std::max({side, width, height});
        largest = std::max(largest, (width + 4) * (height + 4));
    }
    if (setup.topology == Topology::lines || setup.topology == Topology::line_strip) {
        work.most_pixels = work.primitives * 8 * (side + 2);
    } else if (setup.topology == Topology::points) {
        // A compiled vertex shader may make them any size.
        work.most_pixels = work.primitives * (stages[Stage::vertex].program ? 16 : largest);
    } else {
        const double layers = is_mesh(desc) && !work.counted ? std::min(primitives, mesh_layers) : primitives;
        work.most_pixels = draw.instances * layers * largest;
        work.most_is_assumed = layers < primitives;
    }
    for (const Format format : setup.targets.colors) work.target_bytes += info(format).block_bytes;
    work.target_bytes += info(setup.targets.depth).block_bytes;
    work.target_bytes *= static_cast<double>(desc.inputs->width) * desc.inputs->height * setup.targets.samples;
    work.may_be_rejected = desc.key.setup.targets.depth != Format::none || desc.inputs->fixed.raster.cull != Cull::none;
    return work;
}

std::optional<double> find_pixels(const DrawDesc& desc, const WiredStage& vertex, interpreter::Uniforms uniforms,
                                  const Workload& work) {
    const backend::DrawIndexed& draw = desc.call.draw;
    const Topology topology = desc.key.setup.topology;
    if (!vertex.program || work.pixel_steps == 0 || topology > Topology::triangle_strip ||
        desc.inputs->viewports.size() > 1 ||
        (vertex.program->instructions + entry_steps) * draw.indices * draw.instances > most_cpu_steps) {
        return {};
    }
    std::vector<uint32_t> block(vertex.program->size() / sizeof(uint32_t));
    vertex.program->write(uniforms, reinterpret_cast<std::byte*>(block.data()));
    const Viewport view = desc.inputs->viewports[0].viewport;
    double pixels = 0;
    for (uint32_t instance = 0; instance < draw.instances && draw.indices; ++instance) {
        std::array<ClipPosition, 3> corners{};
        // By an index's low bits, so that a quad's shared corners are placed once.
        std::array<std::pair<std::optional<uint32_t>, std::optional<ClipPosition>>, 4> recent;
        for (uint32_t number = 0; number < draw.indices; ++number) {
            const std::optional<uint32_t> index = read_index(desc, number);
            if (!index) return {};
            auto& [found_for, position] = recent[*index % recent.size()];
            if (std::exchange(found_for, index) != index)
                position = find_position(desc, block, vertex, *index, instance);
            if (!position) return {};
            corners[number % 3] = *position;
            if (topology == Topology::triangles ? number % 3 == 2 : number >= 2)
                pixels += std::min(pixels_of(corners, view), work.area);
        }
    }
    return pixels;
}

}  // namespace planish::pipeline
