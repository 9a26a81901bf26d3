#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "draw/array_copies.h"
#include "draw/input_layouts.h"
#include "draw/streamed_arrays.h"
#include "programs/binding.h"

namespace planish::gl {

/// Feeds the vertex shader's inputs: from buffers where the GPU can fetch them, and otherwise from copies.
class VertexFetch {
public:
    /// Sets the input layout and the buffers that need no copy, as far as the dirty bits ask.
    void bind(Context& gl, const VertexArray& arrays);
    void bind_constants(Context& gl) const;

    /// Whether some array is in client memory, or in a form that no GPU fetches.
    bool copies() const { return copied_slots_ != 0; }
    /// Whether some buffer must be told what each draw reads.
    bool is_watched() const { return watched_slots_ != 0; }
    /// The fewest vertices that any buffer holds.
    uint64_t vertices_held() const;

    /// Copies what the GPU cannot fetch of these vertices, and any indices, and binds the copies.
    StreamedArrays::Shift stream(Context& gl, const Draw& call, Elements vertices, std::span<const std::byte> indices) {
        const StreamedArrays::Shift shift = streamed_.stream(gl, call, vertices, indices);
        if (mixes_copies_with_buffers()) skip_in_buffers(gl, shift.lowered);
        return shift;
    }
    void note_reads(const Draw& call, Elements vertices) const;

private:
    struct Feed {
        Attribute attribute;
        uint8_t location;
    };

    std::span<const VertexSource> sources() const { return {sources_.data(), layout_.count}; }
    bool mixes_copies_with_buffers() const { return copies() && copied_slots_ + 1 != 1U << layout_.count; }
    void assign_slots(Context& gl, const VertexArray& arrays);
    /// True if the layout changes.
    bool find_source(Context& gl, const VertexArray& arrays, uint32_t slot);
    void bind_buffer(Context& gl, uint32_t slot, uint32_t skipped_vertices) const;
    void skip_in_buffers(Context& gl, uint32_t vertices) const;

    std::array<Feed, max_vertex_buffers> feeds_;            ///< By slot.
    std::array<VertexSource, max_vertex_buffers> sources_;  ///< Likewise.
    InputLayouts::Key layout_;
    uint32_t copied_slots_ = 0;
    uint32_t watched_slots_ = 0;
    ShaderInputs constants_;  ///< The inputs that have no array.
    InputLayouts layouts_;
    StreamedArrays streamed_;
};

}  // namespace planish::gl
