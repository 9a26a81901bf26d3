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
    /// Finds which array feeds each input, and sets the input layout.
    void bind_formats(Context& gl, const VertexArray& arrays);
    /// Finds where those arrays are, and sets the buffers that need no copy.
    void bind_buffers(Context& gl, const VertexArray& arrays);
    void bind_constants(Context& gl) const;

    /// Whether some array is in client memory, or in a form that no GPU fetches.
    bool copies() const { return copied_slots_ != 0; }
    /// Whether some buffer must be told what each draw reads.
    bool is_watched() const { return watched_; }
    /// The fewest vertices that any buffer holds.
    uint64_t vertices_held() const;

    /// Copies what the GPU cannot fetch of these vertices, and any indices, and binds the copies.
    StreamedArrays::Shift stream(Context& gl, const Draw& call, Elements vertices, std::span<const std::byte> indices) {
        const StreamedArrays::Shift shift = streamed_.stream(gl, call, vertices, indices);
        if (copies() && copied_slots_ + 1 != 1U << source_count_) skip_in_buffers(gl, shift.lowered);
        return shift;
    }
    void note_reads(const Draw& call, Elements vertices) const;

private:
    std::span<const VertexSource> sources() const { return {sources_.data(), source_count_}; }
    void bind_buffer(Context& gl, uint32_t slot, uint32_t skipped_vertices) const;
    void skip_in_buffers(Context& gl, uint32_t vertices) const;

    std::array<Attribute, max_vertex_buffers> attributes_;  ///< By slot.
    std::array<VertexSource, max_vertex_buffers> sources_;  ///< Likewise.
    uint32_t source_count_ = 0;
    uint32_t copied_slots_ = 0;
    bool watched_ = false;
    ShaderInputs constants_;  ///< The inputs that have no array.
    InputLayouts layouts_;
    StreamedArrays streamed_;
};

}  // namespace planish::gl
