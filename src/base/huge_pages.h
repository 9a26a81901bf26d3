#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>

namespace planish {

inline constexpr size_t huge_page = 2 << 20;

/// Asks for huge pages under memory that is about to be filled. A very long source would otherwise spend a third of its
/// time in page faults. A range that holds no whole huge page costs nothing.
inline void prefer_huge_pages(void* memory, size_t size) {
    if (!std::align(huge_page, huge_page, memory, size)) return;
#ifdef MADV_HUGEPAGE
    madvise(memory, size / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

}  // namespace planish
