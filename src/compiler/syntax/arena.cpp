#include "compiler/syntax/arena.h"

#include <cstdlib>

#include "base/huge_pages.h"

namespace planish::compiler {

void Arena::grow(size_t bytes) {
    const size_t alignment = total_ >= 2 * huge_page ? huge_page : alignof(std::max_align_t);
    const size_t size =
        (std::max(bytes, std::clamp<size_t>(total_ / 4, 32 << 10, huge_page)) + alignment - 1) / alignment * alignment;
    charge(size);
    void* block = std::aligned_alloc(alignment, size);
    if (!block) throw Failure{.message = "there is not enough memory", .fatal = true};
    prefer_huge_pages(block, size);
    next_ = blocks_.emplace_back(static_cast<std::byte*>(block), &std::free).get();
    left_ = size;
}

}  // namespace planish::compiler
