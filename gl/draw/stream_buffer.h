#pragma once

#include <cstdint>
#include <utility>

#include "api/errors.h"
#include "context.h"
#include "planish/context.h"

namespace planish::gl {

/// Memory for what draws read once. Pieces are cut one after another, and at its end the buffer is renamed.
class StreamBuffer {
public:
    /// Of every piece's offset and size.
    static constexpr uint32_t alignment = 4;

    StreamBuffer() = default;
    StreamBuffer(const StreamBuffer&) = delete;
    ~StreamBuffer();

    Buffer buffer() const { return buffer_; }
    bool has_room(uint64_t size) const { return size <= capacity_ - used_; }
    /// If there is none, all earlier pieces are given up.
    void make_room(Context& gl, uint64_t size);
    /// There must be room. Returns the piece's offset.
    uint32_t cut(uint64_t size) { return std::exchange(used_, used_ + size); }

    /// All of it. The mapping must go before the draw.
    Mapping map(Context& gl) {
        Mapping mapping = gl.gpu.map(buffer_, has_contents_ ? Map::no_overwrite : Map::discard);
        require(static_cast<bool>(mapping), GL_OUT_OF_MEMORY, "no memory is left for a copy of the arrays");
        has_contents_ = true;
        return mapping;
    }

private:
    void start_again(Context& gl, uint64_t size);

    Buffer buffer_;
    uint32_t capacity_ = 0, used_ = 0;
    bool has_contents_ = false;
    uint64_t largest_ = 0;  ///< Of the pieces since it last started again.
};

}  // namespace planish::gl
