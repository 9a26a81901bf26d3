#include "hlsl/arena.h"

#include <sys/mman.h>

#include <cstdlib>

namespace planish::hlsl {

void Arena::grow(size_t bytes) {
    // A very long source would spend a third of its time in page faults, so its blocks are huge pages.
    constexpr size_t huge_page = 2 << 20;
    const bool huge = total_ >= 2 * huge_page;
    const size_t alignment = huge ? huge_page : alignof(std::max_align_t);
    const size_t size =
        (std::max(bytes, std::clamp<size_t>(total_ / 4, 32 << 10, huge_page)) + alignment - 1) / alignment * alignment;
    charge(size);
    void* block = std::aligned_alloc(alignment, size);
    if (!block) throw Failure{.message = "there is not enough memory", .fatal = true};
#ifdef MADV_HUGEPAGE
    if (huge) madvise(block, size, MADV_HUGEPAGE);
#endif
    next_ = blocks_.emplace_back(static_cast<std::byte*>(block), &std::free).get();
    left_ = size;
}

}  // namespace planish::hlsl
