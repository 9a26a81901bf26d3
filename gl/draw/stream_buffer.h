#pragma once

#include <cstdint>

#include "context.h"
#include "planish/context.h"

namespace planish::gl {

/// Memory for what one draw reads. Pieces are cut one after another, and at its end the buffer is renamed.
class StreamBuffer {
public:
    struct Piece {
        Mapping mapping;  ///< It must go before the draw.
        Buffer buffer;
        uint32_t offset = 0;  ///< A multiple of 16.
    };

    StreamBuffer() = default;
    StreamBuffer(const StreamBuffer&) = delete;
    ~StreamBuffer();

    Piece allocate(Context& gl, uint64_t size);

private:
    void start_again(Context& gl, uint64_t size);

    Buffer buffer_;
    uint32_t capacity_ = 0, used_ = 0;
    uint64_t largest_ = 0;  ///< Of the pieces since it last started again.
};

}  // namespace planish::gl
