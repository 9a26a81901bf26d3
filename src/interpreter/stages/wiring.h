/// Connects a program to a build of the interpreter, for one draw.
///
/// Each part of an interface (varyings, targets, texture units, buffers) is the standard one if the program fits that,
/// and otherwise just what the program needs. So nearly all draws use the one pair of shaders that is built ahead.
#pragma once

#include <array>

#include "interpreter/stages/interface.h"

namespace planish::interpreter {

inline constexpr uint32_t max_connectors = 48, max_textures = 16,
                          max_buffers = limits::buffers + limits::written_buffers;

struct alignas(16) TextureWire {
    std::array<uint32_t, 4> size{};  ///< What TextureOp::size gives for the first level.
    std::array<float, 3> texel{};    ///< One over the size, on each axis that has mips. Zero on the rest.
    uint32_t unit = none;
    uint32_t layer_mask = ~0U;  ///< Zero for a 2D texture, which is bound as an array of one layer.
};

struct alignas(16) AttributeWire {
    uint32_t registers = 0, buffer = 0, offset = 0, stride = 0;
    uint32_t instance_step = 0;
    Encoding encoding = Encoding::float32;
    uint32_t first_bits = 0, widths = 0;  ///< A byte for each channel.
    uint32_t bytes = 0, elements = 0;     ///< Its size, and how many of it lie wholly in the buffer.
    float scale = 1;                      ///< Of a scaled integer.
};

/// The constant buffer of that name in stages.hlsl.
struct Wiring {
    std::array<uint32_t, max_connectors> input_registers{}, output_registers{};
    std::array<uint32_t, max_buffers> buffer_sizes{};  ///< In words.
    std::array<uint32_t, 4> group_size{}, groups{};    ///< Of a dispatch, each with its product last.
    std::array<TextureWire, max_textures> textures{};  ///< By Program::textures.
    uint32_t id_registers = 0;                         ///< VertexIndex, InstanceIndex, BaseVertex and BaseInstance.
    uint32_t base_vertex = 0, base_instance = 0, attribute_count = 0;
    std::array<AttributeWire, max_vertex_attributes> attributes{};
};

/// One stage of a draw.
struct WiredStage {
    const Reflection* reflection = nullptr;  ///< Null if there is no shader.
    const Program* program = nullptr;        ///< Null if the stage is not interpreted.

    Interface interface;
    /// All but what depends on the resources that are bound: sizes, strides and the offsets of vertex buffers.
    Wiring wiring;
    std::vector<uint32_t> streams;  ///< The vertex-buffer slots whose buffers follow Program::buffers.
};

/// The interface that is built when a device is created.
Interface standard_interface(Stage stage);

/// Fills in each stage that has a program. `desc` is the pipeline that they stand in for. Returns why the interpreter
/// cannot, as a clause, or nothing.
std::string wire(const backend::PipelineDesc& desc, WiredStage& vertex, WiredStage& pixel);
/// The same for a compute shader.
std::string wire_kernel(WiredStage& kernel);

}  // namespace planish::interpreter
