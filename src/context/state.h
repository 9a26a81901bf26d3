/// The plain data that the parts of the context share.
#pragma once

#include "device/state.h"
#include "pipeline/planner/decision.h"

namespace planish::context {

using namespace device;
using pipeline::DrawCall;

/// The parts of one stage's bindings that are checked apart, as bits.
enum StageDirty : uint32_t {
    dirty_constant_data = 1 << 0,  ///< The same constant buffers, with their contents somewhere else.
    dirty_constant_buffers = 1 << 1,
    dirty_views = 1 << 2,
    dirty_samplers = 1 << 3,
    dirty_slots = 1 << 4,  ///< Only those in ContextState::changed_slots.
    dirty_stage = 0x1F,
};
inline constexpr uint32_t bits_of_stage = 5;

/// The registers of one stage that have been set since its last Bind. Slots that are 32 apart share a bit.
struct ChangedSlots {
    static constexpr uint32_t bit(uint32_t slot) { return 1U << slot % 32; }

    uint32_t constants = 0, views = 0, samplers = 0;
};

/// What the next draw must check and record again.
enum Dirty : uint32_t {
    dirty_stages = (1 << bits_of_stage * graphics_stages.size()) - 1,  ///< The StageDirty bits of each.
    dirty_vertex_data = dirty_stages + 1,         ///< The same vertex buffers, with their contents somewhere else.
    dirty_vertex_slots = dirty_vertex_data << 1,  ///< Only those in ContextState::changed_vertex_slots.
    dirty_vertex_buffers = dirty_vertex_data << 2,
    dirty_vertex_input = dirty_vertex_data | dirty_vertex_slots | dirty_vertex_buffers,
    dirty_bindings = dirty_stages | dirty_vertex_buffers,
    dirty_index_buffer = dirty_vertex_data << 3,
    dirty_pipeline = dirty_vertex_data << 4,  ///< This and those above it are rarer, and take the slower path.
    dirty_viewports = dirty_pipeline << 1,
    dirty_fixed_state = dirty_pipeline << 2,
    dirty_queries = dirty_pipeline << 3,
    dirty_targets = dirty_pipeline << 4,
    dirty_everything = 2 * dirty_targets - 1,
    dirty_appended = dirty_targets << 1,  ///< ContextState::appended is still mapped, which a draw must look into.
};

/// Nothing for the compute and geometry stages, which are bound afresh each time.
constexpr uint32_t dirty_in(Stage stage, uint32_t parts) {
    return parts << bits_of_stage * static_cast<uint32_t>(stage) & dirty_stages;
}

/// A t or u register holds a texture or a buffer.
struct ViewSlot {
    TextureView texture;
    BufferView buffer;

    bool operator==(const ViewSlot&) const = default;
};

struct StageState {
    Shader shader;
    std::array<BufferView, max_constant_buffers> constants;
    std::array<Sampler, max_samplers> samplers;
    std::array<ViewSlot, max_shader_inputs> inputs;
    std::array<ViewSlot, max_shader_outputs> outputs;
};

struct VertexBufferState {
    Buffer buffer;
    uint32_t stride = 0, offset = 0;

    bool operator==(const VertexBufferState&) const = default;
};

struct IndexBufferState {
    Buffer buffer;
    IndexType type = IndexType::uint16;
    uint32_t offset = 0;

    bool operator==(const IndexBufferState&) const = default;
};

/// How indices become primitives, besides the topology.
struct Assembly {
    Restart restart = Restart::strips;
    ProvokingVertex provoking = ProvokingVertex::by_conventions;
    std::optional<uint32_t> restart_index;

    bool operator==(const Assembly&) const = default;
};

/// As a vertex shader fetches it, whichever type it declares.
struct ConstantAttribute {
    std::array<float, 4> real{0, 0, 0, 1};
    std::array<uint32_t, 4> integer{0, 0, 0, 1};

    bool operator==(const ConstantAttribute&) const = default;
};

/// What the caller has set, as it was given. It is checked by the draws that use it, so leftovers are harmless.
struct BoundState {
    std::array<StageState, graphics_stages.size() + 2> stages;  ///< By Stage.
    InputLayout layout;
    std::array<VertexBufferState, max_vertex_buffers> vertex_buffers;
    uint16_t zero_strides = 0xFFFF;  ///< A bit for each of those whose stride is zero, or that is not bound.
    IndexBufferState index_buffer;
    Topology topology = Topology::triangles;
    Assembly assembly;
    bool has_rare_state = false;     ///< Its assembly, line width or logic operation is not the default, or the next.
    bool has_geometry_work = false;  ///< It has a geometry shader, stream output or rasteriser discard.
    std::array<StreamTarget, max_stream_buffers> stream_targets;
    Targets targets;
    std::array<Viewport, max_viewports> viewports;
    std::array<Rect, max_viewports> scissors;
    uint32_t viewport_count = 0, scissor_count = 0;
    bool write_overlap = false;
    const BlendState* blend = nullptr;
    backend::SetFixedState fixed{.blend_constant = {1, 1, 1, 1}};
    std::array<ConstantAttribute, max_vertex_attributes> constant_attributes;

    StageState& of(Stage stage) { return stages[static_cast<size_t>(stage)]; }
};

/// What a draw has found that it needs, and cannot do in the middle of recording. It is made again afterwards.
struct Detour {
    bool wanted = false;
    bool taken = false;              ///< The draw in hand is being made again.
    std::vector<Texture> snapshots;  ///< Targets that it reads.
    Buffer to_read;                  ///< A buffer whose contents the CPU needs.
};

struct ContextState {
    Device::State& device;
    uint32_t dirty = dirty_everything;
    std::array<ChangedSlots, graphics_stages.size() + 2> changed_slots{};  ///< By Stage.
    uint32_t changed_vertex_slots = 0;  ///< As bits, with backend::constant_slot for the constant attributes.
    const char* call = "";              ///< The public call in progress, for messages.
    Statistics totals;
    /// A buffer of vertices or indices, while it is mapped with Map::no_overwrite. It stays where it is, so the draw
    /// that follows the unmap binds nothing anew.
    const BufferRecord* appended = nullptr;

    // The draw that is being recorded. The first two are true while dirty_pipeline is clear.
    PerStage<ShaderRecord*> shaders{};
    bool writes = false;                           ///< Any of them writes to a u register.
    MetalStage vertex_stage = MetalStage::vertex;  ///< What it needs as its vertex shader.
    DrawCall draw{};                               ///< Kept only by a draw that takes the slower path.

    BoundState bound;
    Detour detour;
    bool draws_for_itself = false;     ///< The context is making a clear or a blit, which no query counts.
    bool has_set_clip_planes = false;  ///< On any shader, ever. Until then no draw looks for them.
    bool counts_primitives = false;    ///< A query of primitives is active.
    /// Objects that were destroyed while bound. As in Direct3D, they last until they are not.
    std::vector<std::unique_ptr<Record>> held;
};

}  // namespace planish::context
