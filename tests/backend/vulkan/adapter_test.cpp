#include "backend/altered_vulkan.h"

namespace planish::test {
namespace {

using backend::vulkan::is_preferred;

constexpr auto discrete_gpu = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
constexpr auto integrated_gpu = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;

TEST(VulkanAdapters, TheSystemsFirstIsTakenUnlessTheProgramPrefersAnother) {
    const GpuPreference by_default = DeviceDesc().gpu_preference;
    EXPECT_FALSE(is_preferred(discrete_gpu, integrated_gpu, by_default));
    EXPECT_FALSE(is_preferred(integrated_gpu, discrete_gpu, by_default));
    EXPECT_TRUE(is_preferred(discrete_gpu, integrated_gpu, GpuPreference::high_performance));
    EXPECT_FALSE(is_preferred(discrete_gpu, discrete_gpu, GpuPreference::high_performance));
    EXPECT_TRUE(is_preferred(integrated_gpu, discrete_gpu, GpuPreference::low_power));
}

TEST(VulkanAdapters, ASoftwareRasteriserComesLast) {
    for (const auto preference : {GpuPreference::system, GpuPreference::high_performance, GpuPreference::low_power}) {
        for (const auto gpu : {discrete_gpu, integrated_gpu, VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU}) {
            EXPECT_TRUE(is_preferred(gpu, VK_PHYSICAL_DEVICE_TYPE_CPU, preference));
            EXPECT_FALSE(is_preferred(VK_PHYSICAL_DEVICE_TYPE_CPU, gpu, preference));
        }
    }
}

}  // namespace
}  // namespace planish::test
