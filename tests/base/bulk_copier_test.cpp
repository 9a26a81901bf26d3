#include "base/bulk_copier.h"

#include <gtest/gtest.h>

#include <cstring>
#include <numeric>

namespace planish {

TEST(BulkCopier, CopiesEveryByteAndNoMore) {
    std::vector<uint32_t> from(3 << 20);
    std::iota(from.begin(), from.end(), 1);
    BulkCopier copier(2);
    for (const size_t words : {size_t{5}, from.size() - 3, size_t{2 << 20}}) {
        std::vector<uint32_t> to(from.size());
        copier.copy(reinterpret_cast<std::byte*>(to.data()), reinterpret_cast<const std::byte*>(from.data()),
                    words * 4);
        EXPECT_EQ(std::memcmp(to.data(), from.data(), words * 4), 0);
        EXPECT_EQ(to[words], 0U);
    }
}

}  // namespace planish
