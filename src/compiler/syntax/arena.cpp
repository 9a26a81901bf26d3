#include "compiler/syntax/arena.h"

#include <array>
#include <atomic>
#include <cstdlib>

#include "base/huge_pages.h"

namespace planish::compiler {

namespace {

constexpr size_t small_block = 32 << 10;

/// Small blocks are kept for the next compile. Otherwise the allocator returns them to the system, and taking their
/// pages again costs a fifth of its time. A debug build keeps none, so that sanitizers see each block die.
#ifdef NDEBUG
std::array<std::atomic<void*>, 32> spare_blocks;
#else
std::array<std::atomic<void*>, 0> spare_blocks;
#endif

void* take_spare_block() {
    for (std::atomic<void*>& slot : spare_blocks) {
        if (void* block = slot.load(std::memory_order_relaxed) ? slot.exchange(nullptr) : nullptr) return block;
    }
    return nullptr;
}

void keep_spare_block(void* block) {
    for (std::atomic<void*>& slot : spare_blocks) {
        void* none = nullptr;
        if (!slot.load(std::memory_order_relaxed) && slot.compare_exchange_strong(none, block)) return;
    }
    std::free(block);
}

}  // namespace

void Arena::grow(size_t bytes) {
    const size_t alignment = total_ >= 2 * huge_page ? huge_page : alignof(std::max_align_t);
    const size_t usual = total_ < 16 * small_block ? small_block : std::min<size_t>(total_ / 4, huge_page);
    const size_t size = (std::max(bytes, usual) + alignment - 1) / alignment * alignment;
    charge(size);
    void* block = size == small_block ? take_spare_block() : nullptr;
    if (!block) block = std::aligned_alloc(alignment, size);
    if (!block) throw Failure{.message = "there is not enough memory", .fatal = true};
    prefer_huge_pages(block, size);
    next_ = blocks_.emplace_back(static_cast<std::byte*>(block), size == small_block ? &keep_spare_block : &std::free)
                .get();
    left_ = size;
}

}  // namespace planish::compiler
