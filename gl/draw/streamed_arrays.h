#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "draw/array_copies.h"
#include "draw/stream_buffer.h"

namespace planish::gl {

/// Copies, for each draw, the arrays and indices that the GPU cannot fetch where they are.
///
/// The arrays go into a block with room for the vertices of later draws. Those that lay their arrays out alike then
/// bind nothing, and differ only in their first vertex, so the driver gets them as one multi-draw.
class StreamedArrays {
public:
    /// How a draw must change to read the copies.
    struct Shift {
        uint32_t lowered = 0;  ///< To take from its vertices' numbers. It may wrap round.
        uint32_t first_index = 0;
    };

    /// `slots` has a bit for each source to copy, and the sources must stay until the next call. With `keeps_numbers`,
    /// no draw is lowered.
    void choose(std::span<const VertexSource> sources, uint32_t slots, bool keeps_numbers);
    /// Says that the Gpu may have been given other vertex buffers.
    void forget_bindings() { is_bound_ = false; }
    /// Copies these vertices and any indices, and binds the copies.
    Shift stream(Context& gl, const Draw& call, Elements vertices, std::span<const std::byte> indices);

private:
    /// One copy: of client memory as it lies, which serves every array that is interleaved there, or of one array
    /// packed.
    struct Run {
        bool take_in(const VertexSource& other);
        void copy(Context& gl, Elements elements, std::byte* to) const;

        const VertexSource* source;
        uintptr_t begin, end;  ///< Enclose element zero of each array.
        uint32_t stride;
        bool as_is;
    };

    /// Where a slot finds its array in a block.
    struct Place {
        uint32_t run = 0, offset = 0, stride = 0;

        bool operator==(const Place&) const = default;
    };

    std::span<const Run> runs() const { return {runs_.data(), run_count_}; }
    uint32_t add_to_run(const VertexSource& source);
    uint64_t capacity_for(Elements vertices) const;
    void start_block(Context& gl, const Draw& call, Elements vertices, uint64_t index_bytes);
    void bind_block(Context& gl);

    uint32_t slots_ = 0;
    uint32_t run_count_ = 0;
    std::array<Run, max_vertex_buffers> runs_;
    std::array<Place, max_vertex_buffers> places_;  ///< By slot.
    bool keeps_numbers_ = true;
    bool shares_blocks_ = false;  ///< Every array is copied, and a vertex may have any number.

    // The block.
    std::array<uint32_t, max_vertex_buffers> origins_{};  ///< By run: where its element zero would be.
    uint32_t next_vertex_ = 0;
    uint64_t capacity_ = 0;  ///< In vertices. Zero if no other draw can use it.
    bool is_bound_ = false;

    StreamBuffer stream_;
};

}  // namespace planish::gl
