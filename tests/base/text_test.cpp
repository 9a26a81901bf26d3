#include "base/text.h"

#include <gtest/gtest.h>

namespace planish {

TEST(NearestName, PrefersTheSmallestEditAndIgnoresDistantNames) {
    NearestName nearest("raduis");
    nearest.consider("colour");
    EXPECT_EQ(nearest.suggestion(), "");
    nearest.consider("radians");
    nearest.consider("Radius");
    EXPECT_EQ(nearest.suggestion(), "did you mean 'Radius'?");
}

}  // namespace planish
