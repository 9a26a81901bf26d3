#pragma once

#include "support/device.h"

namespace planish::test {

/// A device on one version of Metal.
class MetalTest : public DeviceTest, public ::testing::WithParamInterface<Backend> {
protected:
    MetalTest() { desc_.backend = GetParam(); }
};

#ifdef PLANISH_METAL_SIMULATOR
inline constexpr Backend metal_versions[] = {Backend::metal3, Backend::metal4};
#else
inline constexpr Backend metal_versions[] = {Backend::metal3, Backend::automatic};
#endif

#define PLANISH_ON_EACH_METAL(Suite)                                       \
    INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::ValuesIn(metal_versions), \
                             [](auto each) { return each.param == Backend::metal3 ? "Metal3" : "Newest"; })

}  // namespace planish::test
