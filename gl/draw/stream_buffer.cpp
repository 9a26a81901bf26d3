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
    has_contents_ = false;
}

void StreamBuffer::make_room(Context& gl, uint64_t size) {
    if (!buffer_ || !has_room(size)) start_again(gl, size);
    largest_ = std::max(largest_, size);
}

}  // namespace planish::gl
