/// Copies between buffers and boxes of textures, and the calls that are made of them.
#include <numeric>

#include "support/device.h"

namespace planish::test {
namespace {

std::vector<uint8_t> counting_bytes(size_t count) {
    std::vector<uint8_t> bytes(count);
    std::iota(bytes.begin(), bytes.end(), 1);
    return bytes;
}

using BufferTexelsTest = DeviceTest;

// abgr4_unorm is converted on some devices.
TEST_F(BufferTexelsTest, ABoxGoesToAndFromAnyOffsetAndPitch) {
    const std::vector<uint8_t> bytes = counting_bytes(100);
    const Box box{1, 1, 0, 3, 2, 1};
    for (const Format format : {Format::r16_uint, Format::abgr4_unorm, Format::d16_unorm}) {
        for (const auto& [offset, pitch] : {std::pair(0U, 6U), std::pair(8U, 12U), std::pair(3U, 7U)}) {
            SCOPED_TRACE(testing::Message() << info(format).name << " at " << offset);
            std::vector<uint8_t> texels(4 * 4 * 2), box_alone, back(bytes.size());
            for (uint32_t i = 0; i < 12; ++i) {
                const uint32_t at = offset + i / 6 * pitch + i % 6;
                texels[(1 + i / 6) * 8 + 2 + i % 6] = back[at] = bytes[at];
                box_alone.push_back(bytes[at]);
            }
            for (const Memory memory : {Memory::gpu, Memory::dynamic}) {
                const Texture image = texture({.format = format, .width = 8, .height = 8, .layers = 2, .mips = 2});
                const Subresource part{image, 1, 1};
                gpu().copy_to_texture(part, {buffer({.memory = memory, .data = bytes}), offset, pitch}, box);
                EXPECT_EQ(read<uint8_t>(part), texels);

                const Buffer to = buffer({.size = 100, .memory = memory == Memory::gpu ? memory : Memory::readback});
                gpu().copy_to_buffer({to, offset, pitch}, part, box);
                EXPECT_EQ(read<uint8_t>(to), back);

                const Mapping mapping = gpu().map_box(part, box);
                ASSERT_EQ(mapping.size(), 12);
                EXPECT_EQ(mapping.row_pitch(), 6);
                EXPECT_EQ(std::memcmp(mapping.data(), box_alone.data(), 12), 0);
            }
        }
    }
}

TEST_F(BufferTexelsTest, SlicesHaveTheirOwnPitch) {
    const Texture volume =
        texture({.type = TextureType::texture_3d, .format = Format::r8_uint, .width = 2, .height = 2, .depth = 2});
    const Buffer from = buffer({.data = counting_bytes(32)});
    gpu().copy_to_texture(volume, {from, 0, 4, 12});
    EXPECT_THAT(read<uint8_t>(volume), testing::ElementsAre(1, 2, 5, 6, 13, 14, 17, 18));
    gpu().copy_to_texture(volume, {from, 0, 4, 7});
    EXPECT_THAT(read<uint8_t>(volume), testing::ElementsAre(1, 2, 5, 6, 8, 9, 12, 13));
}

TEST_F(BufferTexelsTest, AMappedBoxKeepsItsTexelsWhileTheTextureIsDrawnTo) {
    const Texture picture = target(4, 4);
    gpu().set_target(picture);
    draw_tint({1, 0, 0, 0});
    const Mapping before = gpu().map_box(picture, {1, 1, 0, 1, 1, 1});
    draw_tint({0, 0, 0, 0});
    const Mapping after = gpu().map_box(picture, {1, 1, 0, 1, 1, 1});
    EXPECT_EQ(*before.data(), std::byte{255});
    EXPECT_EQ(*after.data(), std::byte{0});
}

TEST_F(BufferTexelsTest, TexelsMustLieInTheirBuffer) {
    const Texture image = texture({.width = 2, .height = 2});
    const Buffer small = buffer({.size = 16});
    gpu().copy_to_texture(image, {small, 4});
    gpu().copy_to_buffer({small, 0, 12}, image);
    gpu().copy_to_buffer({small, 400}, image);
    EXPECT_FALSE(gpu().map_box(image, {.x = 2}));
    const std::vector<Error> errors = take_errors();
    EXPECT_EQ(errors.size(), 4);
    EXPECT_THAT(errors, testing::Each(testing::Field(&Error::code, ErrorCode::out_of_bounds)));
}

TEST_F(BufferTexelsTest, ABlockIsCopiedAsOneTexel) {
    const std::vector<uint8_t> bytes = counting_bytes(16);
    for (const Format format : {Format::bc1_unorm, Format::etc2_rgb8_unorm}) {
        const Texture texels = texture({.format = Format::rg32_uint, .width = 2, .data = bytes});
        const Texture blocks = texture({.format = format, .width = 12, .height = 4});
        const Texture back = texture({.format = Format::rgba16_uint, .width = 2});
        gpu().copy_region(blocks, {4, 0, 0}, texels);
        gpu().copy_region(back, {}, blocks, {.x = 4});
        EXPECT_EQ(read<uint8_t>(back), bytes);
        const std::vector<uint8_t> stored = read<uint8_t>(blocks);
        EXPECT_EQ(std::vector(stored.begin() + 8, stored.end()), bytes);
    }
}

TEST_F(BufferTexelsTest, MipsAreMadeOnlyInTheView) {
    const Texture image = texture({.format = Format::r8_unorm, .width = 8, .height = 8, .layers = 2, .mips = 4});
    const std::vector<uint8_t> grey(16, 100);
    for (const uint32_t layer : {0, 1}) gpu().update({image, 1, layer}, {grey});
    gpu().generate_mips(TextureView(image).mip(1, 2).layer(1));
    EXPECT_THAT(read<uint8_t>(Subresource(image, 2, 1)), testing::Each(100));
    EXPECT_THAT(read<uint8_t>(Subresource(image, 3, 1)), testing::Each(0));
    EXPECT_THAT(read<uint8_t>(Subresource(image, 2, 0)), testing::Each(0));
}

}  // namespace
}  // namespace planish::test
