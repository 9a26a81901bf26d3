#include <random>

#include "backend/vulkan/allocator.h"
#include "support/device.h"

namespace planish::test {
namespace {

using testing::HasSubstr;

TEST(Backends, AMissingDeviceOrBackEndIsNamed) {
    const Error unmatched = Device::create({.adapter = "no such GPU"}).error();
    EXPECT_EQ(unmatched.code, ErrorCode::no_device);
    EXPECT_THAT(unmatched.message, HasSubstr("does not match 'no such GPU'"));
    EXPECT_EQ(Device::create({.backend = Backend::metal4}).error().code, ErrorCode::unsupported_feature);
}

class Vulkan : public DeviceTest {
protected:
    Vulkan() { desc_.backend = Backend::vulkan; }
};

TEST_F(Vulkan, RefusesCodeThatItCannotRun) {
    ShaderCode code = compile(tint_hlsl, Stage::pixel);
    code.spirv.insert(code.spirv.begin() + 5, {2U << 16 | 17, 5347});  // OpCapability PhysicalStorageBufferAddresses
    EXPECT_THAT(device().create_shader(code).error().message, HasSubstr("needs bufferDeviceAddress"));
    code.spirv.push_back(9U << 16);
    EXPECT_EQ(device().create_shader(code).error().code, ErrorCode::invalid_shader);
}

// Every other test relies on this: that a hazard would have reached the callback.
TEST_F(Vulkan, SynchronizationValidationIsListening) {
    const Texture first = texture({.data = 1});
    const Texture alias = device().wrap_texture(device().native(first), {}).value();
    gpu().update(alias, {2});
    gpu().finish();
    const std::vector<Error> errors = take_errors();
    ASSERT_FALSE(errors.empty());
    EXPECT_EQ(errors[0].code, ErrorCode::driver_validation);
    EXPECT_THAT(errors[0].message, HasSubstr("SYNC-HAZARD"));
}

TEST_F(Vulkan, MoreDescriptorSetsThanTheCacheHoldsStayRight) {
    constexpr uint32_t count = 20000, step = 256;
    std::vector<uint32_t> values(count * step / 4);
    for (uint32_t i = 0; i < count; ++i) values[i * step / 4] = i;
    const Buffer source = buffer({.memory = Memory::dynamic, .data = values});
    const Texture out = target(1, 1, Format::r32_float);
    gpu().set_target(out);
    gpu().set_blend({.targets = {{{.color = {BlendFactor::one, BlendFactor::one}}}}});
    use_pixel_shader("ByteAddressBuffer word; float4 main() : SV_Target { return word.Load(0) % 7; }");
    float sum = 0;
    for (uint32_t i = 0; i < count; ++i) {
        gpu().set_buffer(Stage::pixel, 0, {source, i * step, 4});
        gpu().draw(i % 100 ? 1 : 3);
        if (i % 100 == 0) sum += static_cast<float>(i % 7);
        if (i % 1000 == 0) gpu().end_frame();
    }
    EXPECT_EQ(read<float>(out)[0], sum);
}

TEST(VulkanAllocator, RangesAreAlignedApartAndJoinedWhenFreed) {
    backend::vulkan::Gpu gpu;
    gpu.open({}).value();
    backend::vulkan::Allocator allocator(gpu);
    std::vector<backend::vulkan::Allocator::Allocation> live;
    const auto allocate = [&](VkDeviceSize size, VkDeviceSize alignment) {
        return allocator.allocate({size, alignment, ~0U}, backend::Storage::upload, false).value();
    };
    std::mt19937 random(1);
    for (int step = 0; step < 2000; ++step) {
        if (live.size() > 50) {
            std::swap(live[random() % live.size()], live.back());
            allocator.free(live.back());
            live.pop_back();
        }
        const VkDeviceSize size = 1 + random() % 100000, alignment = 1U << random() % 16;
        const auto added = allocate(size, alignment);
        ASSERT_EQ(added.offset % alignment, 0);
        ASSERT_GE(added.size, size);
        for (const auto& other : live) {
            ASSERT_FALSE(other.memory == added.memory && other.offset < added.offset + added.size &&
                         added.offset < other.offset + other.size);
        }
        live.push_back(added);
    }
    for (const auto& each : live) allocator.free(each);
    const auto large = allocate(8 << 20, 1);
    EXPECT_EQ(large.memory, live[0].memory);
    EXPECT_EQ(large.offset, 0);
    EXPECT_EQ(allocator.allocate({1ULL << 60, 1, ~0U}, backend::Storage::device, true).error().code,
              ErrorCode::out_of_memory);
}

}  // namespace
}  // namespace planish::test
