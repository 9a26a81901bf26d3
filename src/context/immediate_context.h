#pragma once

#include "context/index_lists.h"
#include "context/pipelines.h"

namespace planish::context {

class GeometryStage;

using OpenBackend = std::function<backend::Created<backend::Device>(const DeviceDesc&)>;

/// Device::create, on any implementation of the back-end interface.
Result<Device> open_device(const DeviceDesc& desc, const OpenBackend& open);

/// The inside of Context: its parts, and the order in which a draw calls them. A part uses only those above it. Each of
/// Context's functions is defined beside the part that does its work.
class ImmediateContext final : public Context {
public:
    ImmediateContext(Device::State& owner, uint64_t budget) : state{owner}, batches(state, check, budget) {
        reset_state();
    }
    static ImmediateContext& of(Context& context) { return static_cast<ImmediateContext&>(context); }

    /// Begins a call that records work. It may submit, so no Slice may be held across it. Only here does the context
    /// learn that a record was destroyed, so one that a call has found lasts for the rest of that call.
    [[gnu::always_inline]] ImmediateContext& enter(const char* name) {
        state.call = name;
        if (is_behind()) [[unlikely]]
            catch_up();
        return *this;
    }
    [[gnu::always_inline]] bool is_behind() const { return state.device.inbox.waiting() || batches.has_many_uploads(); }

    ContextState state;
    Validator check{state};
    Batches batches;
    Passes passes{state, check, batches};
    Uploads uploads{state, check, batches, passes};
    Queries queries{state, check, batches, passes};
    Bindings bindings{state, check, batches, passes, uploads};
    VertexInput vertex_input{state, check, batches, uploads, bindings};
    Pipelines pipelines{state, check, batches, passes, uploads, queries, bindings, vertex_input};
    OwnShaders own_shaders{state, check};
    IndexLists index_lists{state, check, batches, passes, uploads, own_shaders};

    /// Geometry shaders, stream output and the counting of primitives. It is made when first needed.
    GeometryStage& geometry();
    /// As Context::prepare, for a draw that needs none of that.
    bool prepare_ordinary(DrawSetup setup);

    bool last_vertex_provokes(const ShaderRecord* pixel, Topology topology) const;
    /// Brings BoundState::has_rare_state up to date.
    void note_rare_state();

    /// Records a mesh draw or a tile dispatch, which are a Dispatch inside a pass.
    void dispatch_in_pass(MetalStage stage, const backend::Dispatch& groups);

private:
    friend class planish::Context;
    friend class SavedState;

    void catch_up();

    // held.cpp
    /// Lets go of each destroyed object that nothing is bound to.
    void release_unbound();
    void release(std::unique_ptr<Record> record);

    // detours.cpp
    /// Follows a failure of prepare_draw. If that asked for a Detour, takes it and tries again.
    [[gnu::cold]] bool redo_draw(const backend::DrawIndexed& draw, DrawCall::Kind kind, bool indexed);
    bool take_snapshot(Texture handle);

    // draws.cpp
    /// Brings the recorded state up to date.
    bool prepare_draw(const backend::DrawIndexed& draw, DrawCall::Kind kind, bool indexed);
    bool prepare_draw_again(const backend::DrawIndexed& draw, DrawCall::Kind kind, bool indexed);  ///< Out of line.
    bool prepare_pass();
    bool find_shaders();
    void tell_target_height();
    /// Whether a draw may need what no back end does.
    bool may_be_unusual(bool indexed);
    void draw_indirectly(Buffer arguments, uint32_t offset, bool indexed);
    BufferRecord* use_arguments(Buffer handle, uint32_t offset, uint32_t words);
    void begin_dispatch();
    template <typename Command>
    void record_dispatch(const Command& command);

    // unusual_draws.cpp
    /// False if it is a usual one after all, and has not been made.
    bool draw_unusually(DrawRequest request);

    // buffer_texels.cpp
    Mapping map_texels(const Subresource& part, const Box& box);
    /// Between a compressed format and one whose texels are as large as its blocks.
    void copy_blocks(const Subresource& to, const Origin& at, const Subresource& from, const Box& box);

    // maps.cpp
    Mapping map_persistently(BufferRecord& buffer);
    Mapping map_buffer(Buffer handle, Map mode);
    Mapping open_map(BufferRecord* storage, Map mode);
    Mapping hand_out(BufferRecord& storage, Map mode, std::byte* data);

    /// The index buffer that the program has bound, while an unusual draw is being made.
    std::optional<Buffer> indices_set_aside_;
    std::shared_ptr<GeometryStage> geometry_;
    std::array<const BlendState*, 4> recent_blends_{};  ///< Interned. A frame mostly goes to and fro between a few.
    Buffer box_readback_;                               ///< What map_box last gave out.
    std::vector<BoundState> pushed_states_;
    std::vector<std::unique_ptr<Record>> departures_;
    std::vector<HandleKey> bound_keys_;
};

}  // namespace planish::context
