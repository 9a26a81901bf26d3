#include "draw/stream_buffer.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "api/errors.h"
#include "device.h"

namespace planish::gl {
namespace {

constexpr uint32_t smallest_stream = 1 << 20, largest_stream = 1 << 30;

}  // namespace

StreamBuffer::~StreamBuffer() {
    the_device().destroy(buffer_);
}

void StreamBuffer::start_again(Context& gl, uint64_t size) {
    require(size <= largest_stream, GL_OUT_OF_MEMORY, "the draw would copy {} bytes of its arrays; use buffers", size);
    const uint64_t largest = std::max(std::exchange(largest_, 0), size);
    const auto wanted = static_cast<uint32_t>(std::max<uint64_t>(std::bit_ceil(largest), smallest_stream));
    if (capacity_ < wanted || capacity_ / 8 >= wanted) {
        const Buffer fresh = created(gl.device.create_buffer({.size = wanted, .memory = Memory::dynamic}));
        gl.device.destroy(std::exchange(buffer_, fresh));
        capacity_ = wanted;
    }
    used_ = 0;
}

StreamBuffer::Piece StreamBuffer::allocate(Context& gl, uint64_t size) {
    size = std::max<uint64_t>((size + 15) & ~uint64_t{15}, 16);
    if (size > capacity_ - used_) start_again(gl, size);
    largest_ = std::max(largest_, size);
    Piece piece{gl.gpu.map(buffer_, used_ == 0 ? Map::discard : Map::no_overwrite), buffer_, used_};
    require(static_cast<bool>(piece.mapping), GL_OUT_OF_MEMORY, "no memory is left for a copy of the arrays");
    used_ += size;
    return piece;
}

}  // namespace planish::gl
