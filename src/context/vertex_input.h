#pragma once

#include "context/bindings.h"

namespace planish::context {

/// Vertex and index buffers, and the draw commands that must stay within them.
class VertexInput {
public:
    VertexInput(ContextState& state, Validator& check, Batches& batches, Uploads& uploads, Bindings& bindings)
        : state_(state), check_(check), batches_(batches), uploads_(uploads), bindings_(bindings) {}

    /// What the next draws read.
    void set_streams(const pipeline::Pipeline& pipeline) {
        if (!(state_.dirty & dirty_vertex_buffers) && wanted_ != &pipeline.streams) note_changes(pipeline.streams);
        wanted_ = &pipeline.streams;
    }
    bool check_vertex_buffers() { return check_streams(UINT32_MAX); }
    bool record_vertex_buffers();
    bool record_index_buffer();
    /// Binds, for one draw, a copy of the indices that starts at the start of a buffer.
    bool rebase_indices();
    bool record_draw(const backend::Draw& draw) {
        const uint64_t end = uint64_t{draw.first_vertex} + draw.vertices;
        return !draw.vertices || (check_vertices(end) && record_instances(draw, end));
    }
    bool record_draw(const backend::DrawIndexed& draw) {
        if (const uint64_t end = uint64_t{draw.first_index} + draw.indices; end > indices_ && draw.indices) [[unlikely]]
            return record_copied_indices(draw);
        return !draw.indices || (check_vertices(listed_vertices) && record_instances(draw, listed_vertices));
    }
    /// Whether a call that is not indirect stays within what check_vertex_buffers() found.
    bool check_call(const DrawCall& call);
    /// Records such a call, and its indices.
    bool record_call(const DrawCall& call);
    /// Tells what check_vertex_buffers() found.
    void describe(pipeline::DrawInputs& inputs) const;

    /// While a draw without indices is made from a list of them, how many vertices it reads. Otherwise zero.
    uint64_t listed_vertices = 0;

private:
    /// A vertex buffer that has passed its checks.
    struct CheckedStream {
        BufferRecord* buffer = nullptr;
        uint32_t offset = 0, stride = 0;
    };

    bool check_vertices(uint64_t end) {
        return end <= vertices_ ||
               tolerate_overrun("it reads {} vertices, but the vertex buffers hold {}", end, vertices_);
    }
    /// What lies past the end of a vertex buffer reads zero.
    template <typename... Arguments>
    bool tolerate_overrun(fmt::string_view text, const Arguments&... arguments) {
        overran_ = true;
        return check_.tolerate_in(*state_.shaders[Stage::vertex], Habit::vertex_overrun, ErrorCode::out_of_bounds, text,
                                  arguments...);
    }
    void note_changes(const std::vector<pipeline::VertexStream>& streams);
    /// Looks again at the streams whose source has a bit, and adds them to `checked_slots_`.
    bool check_streams(uint32_t sources);
    void bind_in_place(uint32_t slot, BufferRecord& buffer, uint32_t offset, uint32_t stride) {
        streams_[slot] = {&buffer, offset, stride};
        direct_slots_ |= 1U << slot;
    }
    bool check_stream(const pipeline::VertexStream& stream);
    bool bind_zeros(const pipeline::VertexStream& stream, uint32_t stride);
    template <typename Command>
    bool record_instances(const Command& draw, uint64_t vertices = 0) {
        if (instance_slots_ && !check_instances(draw.first_instance, draw.instances)) return false;
        if (overran_) [[unlikely]]
            pad_streams(vertices, draw.first_instance, draw.instances);
        batches_.draws().push(draw);
        return true;
    }
    bool check_instances(uint32_t first_instance, uint32_t instances);

    // vertex_copies.cpp
    void bind_copy(uint32_t slot, const Slice& slice, uint32_t size, uint32_t offset, uint32_t stride);
    void record_copies(uint32_t slots);
    bool bind_constants(const pipeline::VertexStream& stream);
    bool bind_realigned(const pipeline::VertexStream& stream, BufferRecord& buffer, const VertexBufferState& state);
    /// The elements of a stream that the draw in hand may read.
    std::pair<uint64_t, uint64_t> elements_drawn(const pipeline::VertexStream& stream) const;
    /// Binds, for one draw, copies with zeros at their ends in place of the streams that it overruns.
    [[gnu::cold]] void pad_streams(uint64_t vertices, uint32_t first_instance, uint32_t instances);
    /// For indices that are misaligned, or that reach past the end of their buffer.
    [[gnu::cold]] bool record_copied_indices(backend::DrawIndexed draw);

    ContextState& state_;
    Validator& check_;
    Batches& batches_;
    Uploads& uploads_;
    Bindings& bindings_;
    // Each of these is true while its Dirty bit is clear.
    const std::vector<pipeline::VertexStream>* wanted_ = nullptr;
    uint64_t vertices_ = 0, indices_ = 0;  ///< How many the bound buffers hold.
    bool overran_ = false;                 ///< The draw in hand reads past the end of a stream.
    // These have a bit, or an element, for each slot of the pipeline.
    uint32_t instance_slots_ = 0;
    uint32_t checked_slots_ = 0;  ///< Since they were last recorded.
    uint32_t direct_slots_ = 0;
    uint32_t copied_slots_ = 0;  ///< Those that are read from the context's own memory, or none.
    std::array<uint64_t, max_vertex_buffers> vertex_counts_{};
    std::array<CheckedStream, max_vertex_buffers> streams_;
    std::array<pipeline::DrawInputs::Stream, max_vertex_buffers> copies_;
};

}  // namespace planish::context
