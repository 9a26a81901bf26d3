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

    NearestName suffixed("material_cloor");
    for (const char* name : {"material_", "material_normal", "material_color", "material_colors"})
        suffixed.consider(name);
    EXPECT_EQ(suffixed.best(), "material_color");
}

}  // namespace planish
