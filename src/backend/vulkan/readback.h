#pragma once

#include <deque>
#include <mutex>
#include <unordered_map>

#include "backend/commands.h"
#include "backend/vulkan/gpu.h"

namespace planish::backend::vulkan {

struct Buffer;

/// Keeps the CPU's caches in step with readback memory that is not coherent, so that the core need not know of it.
/// Intel's GPUs that share no cache with the CPU offer only that, or uncached memory, which is tens of times slower to
/// read.
///
/// The CPU writes a readback buffer only before its first batch, and the GPU uses it only in transfers.
class IncoherentReadback {
public:
    explicit IncoherentReadback(const Gpu& gpu) : gpu_(gpu) {}

    void add(const Buffer& buffer);
    void remove(const Buffer& buffer);

    /// Flushes the buffers that no earlier batch has used, and notes what this one writes.
    Result<> before_submit(const Batch& batch);
    /// Invalidates what the batches up to `fence` have written. Call it before anyone is told that they have ended.
    Result<> after_completion(uint64_t fence);

private:
    struct Write {
        uint64_t fence;
        const backend::Buffer* buffer;
        VkMappedMemoryRange range;
    };
    struct Scan;

    const Gpu& gpu_;
    std::mutex mutex_;
    std::unordered_map<const backend::Buffer*, bool> is_flushed_;  ///< Has each buffer that was added.
    std::deque<Write> writes_;                                     ///< In the timeline's order.
};

}  // namespace planish::backend::vulkan
