/// Reading a draw's indices and arrays on the CPU, to stream them or to keep them in a display list.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "draw/draw.h"
#include "draw/primitives.h"

namespace planish::gl {

/// Consecutive elements of an array.
struct Elements {
    uint32_t first = 0;
    uint64_t count = 0;
};

/// Those of a draw that has no index buffer.
inline std::span<const std::byte> client_indices(const Draw& call) {
    const size_t size = call.indices ? size_t{call.count} << index_shift(call.index_type) : 0;
    return {static_cast<const std::byte*>(call.indices), size};
}

/// The indices of a draw, wherever they are. Those past the end of their buffer are left out.
class IndexReader {
public:
    IndexReader(Context& gl, const VertexArray& arrays, const Draw& call);

    std::span<const std::byte> bytes() const { return bytes_; }
    size_t size() const { return bytes_.size() >> shift_; }
    uint32_t operator[](size_t position) const;

private:
    OpenRange opened_;
    std::span<const std::byte> bytes_;
    const uint32_t shift_;
};

/// The vertices that a draw's indices name, with the base vertex added. None if any would be negative.
Elements vertices_named(std::span<const std::byte> indices, const Draw& call);

/// One attribute's array, with its binding applied.
struct VertexSource {
    VertexSource() = default;
    VertexSource(const VertexArray& arrays, Attribute attribute);

    /// The elements that a draw of these vertices reads. An instanced array is read from its start.
    Elements elements_for(const Draw& call, Elements vertices) const {
        if (divisor == 0) return vertices;
        return {0, uint64_t{call.first_instance} + (call.instances - 1) / divisor + 1};
    }
    /// The stride of a packed copy.
    uint32_t packed_stride() const { return ((format.type == GL_DOUBLE ? format.bytes / 2 : format.bytes) + 3) & ~3U; }
    /// Copies elements to that stride, in `format.fetched`. Those that lie in no memory become zero.
    void pack(Context& gl, Elements elements, std::byte* to) const;

    BufferObject* buffer = nullptr;
    uintptr_t offset = 0;  ///< Into that, or an address.
    uint32_t stride = 0;
    uint32_t divisor = 0;
    VertexFormat format;
    bool in_client = false;
};

inline VertexSource::VertexSource(const VertexArray& arrays, Attribute attribute)
    : buffer(arrays.binding_of(attribute).buffer.get()),
      offset(arrays.binding_of(attribute).offset + arrays.arrays[attribute].relative_offset),
      stride(arrays.binding_of(attribute).stride),
      divisor(arrays.binding_of(attribute).divisor),
      format(arrays.arrays[attribute].format),
      in_client(arrays.binding_of(attribute).in_client) {}

}  // namespace planish::gl
