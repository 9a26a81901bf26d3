/// Pixel transfers. Each expected value is worked out from the specification's formulas or bit layouts.
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "gl_test.h"

namespace planish::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::FloatNear;
using testing::Pointwise;

using Formats = CompatibilityTest;
using EsFormats = EsTest;
using Octets = std::vector<uint8_t>;

template <typename T>
void define_row(GLenum internal, GLsizei width, GLenum format, GLenum type, const std::vector<T>& pixels) {
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    glTexImage2D(GL_TEXTURE_2D, 0, static_cast<GLint>(internal), width, 1, 0, format, type, pixels.data());
}

template <typename T>
std::vector<T> stored_as(GLenum format, GLenum type, size_t elements) {
    std::vector<T> pixels(elements);
    glPixelStorei(GL_PACK_ALIGNMENT, 1);
    glGetTexImage(GL_TEXTURE_2D, 0, format, type, pixels.data());
    return pixels;
}

Octets stored_rgba(size_t texels) {
    return stored_as<uint8_t>(GL_RGBA, GL_UNSIGNED_BYTE, 4 * texels);
}

TEST_F(Formats, BytesGoToTheChannelsThatTheirFormatNames) {
    const struct {
        GLenum internal, format;
        Octets given, expected;
    } cases[] = {
        {GL_RGBA8, GL_BGRA, {1, 2, 3, 4, 5, 6, 7, 8}, {3, 2, 1, 4, 7, 6, 5, 8}},
        {GL_RGBA8, GL_ABGR_EXT, {1, 2, 3, 4, 5, 6, 7, 8}, {4, 3, 2, 1, 8, 7, 6, 5}},
        {GL_RGBA8, GL_RGB, {1, 2, 3, 4, 5, 6}, {1, 2, 3, 255, 4, 5, 6, 255}},
        {GL_RGBA8, GL_BGR, {1, 2, 3, 4, 5, 6}, {3, 2, 1, 255, 6, 5, 4, 255}},
        {GL_RGBA8, GL_GREEN, {1, 2}, {0, 1, 0, 255, 0, 2, 0, 255}},
        {GL_RGBA8, GL_LUMINANCE_ALPHA, {1, 2, 3, 4}, {1, 1, 1, 2, 3, 3, 3, 4}},
        {GL_RGB8, GL_RGBA, {1, 2, 3, 4, 5, 6, 7, 8}, {1, 2, 3, 255, 5, 6, 7, 255}},
        {GL_RG8, GL_BGRA, {1, 2, 3, 4, 5, 6, 7, 8}, {3, 2, 0, 255, 7, 6, 0, 255}},
        {GL_ALPHA, GL_RGBA, {1, 2, 3, 4, 5, 6, 7, 8}, {0, 0, 0, 4, 0, 0, 0, 8}},
        {GL_ALPHA8, GL_ALPHA, {1, 2}, {0, 0, 0, 1, 0, 0, 0, 2}},
        {GL_LUMINANCE, GL_RGB, {1, 2, 3, 4, 5, 6}, {1, 0, 0, 255, 4, 0, 0, 255}},
        {GL_INTENSITY, GL_LUMINANCE, {1, 2}, {1, 0, 0, 255, 2, 0, 0, 255}},
        {GL_SLUMINANCE8_ALPHA8, GL_LUMINANCE_ALPHA, {1, 2, 3, 4}, {1, 0, 0, 2, 3, 0, 0, 4}},
    };
    for (const auto& each : cases) {
        define_row(each.internal, 2, each.format, GL_UNSIGNED_BYTE, each.given);
        EXPECT_EQ(stored_rgba(2), each.expected) << std::hex << each.internal << " from " << each.format;
    }
}

TEST_F(Formats, PackedTypesHaveTheirBitsInOrder) {
    const struct {
        GLenum format, type;
        uint32_t given;
        Octets expected;
    } cases[] = {
        {GL_RGB, GL_UNSIGNED_BYTE_3_3_2, 0b111'000'01, {255, 0, 85, 255}},
        {GL_RGB, GL_UNSIGNED_BYTE_2_3_3_REV, 0b01'000'111, {255, 0, 85, 255}},
        {GL_RGB, GL_UNSIGNED_SHORT_5_6_5, 0b11111'010101'00000, {255, 85, 0, 255}},
        {GL_RGBA, GL_UNSIGNED_SHORT_4_4_4_4, 0x1234, {0x11, 0x22, 0x33, 0x44}},
        {GL_BGRA, GL_UNSIGNED_SHORT_1_5_5_5_REV, 0b0'11111'00000'00000, {255, 0, 0, 0}},
        {GL_RGBA, GL_UNSIGNED_INT_8_8_8_8, 0x01020304, {1, 2, 3, 4}},
        {GL_BGRA, GL_UNSIGNED_INT_8_8_8_8_REV, 0x01020304, {2, 3, 4, 1}},
        {GL_RGBA, GL_UNSIGNED_INT_2_10_10_10_REV, 2U << 30 | 341 << 10 | 1023, {255, 85, 0, 170}},
    };
    for (const auto& each : cases) {
        define_row(GL_RGBA8, 1, each.format, each.type, std::vector{each.given});
        EXPECT_EQ(stored_rgba(1), each.expected) << std::hex << each.type;
    }
}

TEST_F(Formats, BytesRoundToSixteenBitPixels) {
    define_row(GL_RGBA4, 1, GL_BGRA, GL_UNSIGNED_BYTE, Octets{8, 9, 255, 128});
    EXPECT_THAT(stored_as<uint16_t>(GL_RGBA, GL_UNSIGNED_SHORT_4_4_4_4, 1), ElementsAre(0xF108));
    define_row(GL_RGB5_A1, 1, GL_RGB, GL_UNSIGNED_BYTE, Octets{255, 0, 132});
    EXPECT_THAT(stored_as<uint16_t>(GL_RGBA, GL_UNSIGNED_SHORT_5_5_5_1, 1), ElementsAre(0b11111'00000'10000'1));
    define_row(GL_RGB565, 1, GL_RGBA, GL_UNSIGNED_BYTE, Octets{0, 85, 255, 7});
    EXPECT_THAT(stored_as<uint16_t>(GL_RGB, GL_UNSIGNED_SHORT_5_6_5, 1), ElementsAre(0b00000'010101'11111));
}

TEST_F(Formats, FloatsAreClampedAndRoundedToNormalizedFormats) {
    const std::vector<float> given{-2, -0.25F, 0.2F, 0.75F, 3, std::nanf("")};
    define_row(GL_R8, 6, GL_RED, GL_FLOAT, given);
    EXPECT_THAT(stored_as<uint8_t>(GL_RED, GL_UNSIGNED_BYTE, 6), ElementsAre(0, 0, 51, 191, 255, 0));
    define_row(GL_R8_SNORM, 6, GL_RED, GL_FLOAT, given);
    EXPECT_THAT(stored_as<int8_t>(GL_RED, GL_BYTE, 6), ElementsAre(-127, -32, 25, 95, 127, 0));
}

TEST_F(Formats, HalvesRoundToEvenAndKeepTheirDenormals) {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    define_row(GL_R16F, 8, GL_RED, GL_FLOAT,
               std::vector<float>{1, -2.5F, 1 + 0x1p-11F, 1 + 0x3p-11F, 0x3p-24F, 0x1p-14F, 65504, -infinity});
    EXPECT_THAT(stored_as<uint16_t>(GL_RED, GL_HALF_FLOAT, 8),
                ElementsAre(0x3C00, 0xC100, 0x3C00, 0x3C02, 0x0003, 0x0400, 0x7BFF, 0xFC00));
    EXPECT_THAT(stored_as<float>(GL_RED, GL_FLOAT, 8),
                ElementsAre(1, -2.5F, 1, 1 + 0x1p-9F, 0x3p-24F, 0x1p-14F, 65504, -infinity));
}

TEST_F(Formats, SmallAndSharedExponentsAreEncodedAsSpecified) {
    define_row(GL_R11F_G11F_B10F, 1, GL_RGB, GL_FLOAT, std::vector<float>{1.5F, -1, 1e9F});
    EXPECT_THAT(stored_as<uint32_t>(GL_RGB, GL_UNSIGNED_INT_10F_11F_11F_REV, 1),
                ElementsAre((15 << 6 | 32) | (30U << 5 | 31) << 22));
    EXPECT_THAT(stored_as<float>(GL_RGB, GL_FLOAT, 3), ElementsAre(1.5F, 0, 64512));
    define_row(GL_RGB9_E5, 1, GL_RGB, GL_FLOAT, std::vector<float>{1, 0.5F, 0.25F});
    EXPECT_THAT(stored_as<uint32_t>(GL_RGB, GL_UNSIGNED_INT_5_9_9_9_REV, 1),
                ElementsAre(256 | 128 << 9 | 64 << 18 | 16U << 27));
}

TEST_F(Formats, IntegersAreClampedAndNotScaled) {
    define_row(GL_RGB8I, 1, GL_RGB_INTEGER, GL_INT, std::vector<int32_t>{-300, 5, 300});
    EXPECT_THAT(stored_as<int32_t>(GL_RGBA_INTEGER, GL_INT, 4), ElementsAre(-128, 5, 127, 1));
    EXPECT_THAT(stored_as<uint16_t>(GL_RGB_INTEGER, GL_UNSIGNED_SHORT, 3), ElementsAre(0, 5, 127));
}

TEST_F(Formats, DepthAndStencilTravelTogether) {
    const std::vector<uint32_t> given{0x000000'01, 0x800000'80, 0xFFFFFF'FE};
    define_row(GL_DEPTH24_STENCIL8, 3, GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8, given);
    EXPECT_THAT(stored_as<float>(GL_DEPTH_COMPONENT, GL_FLOAT, 3), Pointwise(FloatNear(1e-6F), {0.0F, 0.5F, 1.0F}));
    EXPECT_THAT(stored_as<uint8_t>(GL_STENCIL_INDEX, GL_UNSIGNED_BYTE, 3), ElementsAre(0x01, 0x80, 0xFE));
}

TEST_F(Formats, PixelStoreFindsTheRowsAndLeavesTheGaps) {
    Octets given(24);
    std::iota(given.begin(), given.end(), 0);
    glPixelStorei(GL_UNPACK_ROW_LENGTH, 5);
    glPixelStorei(GL_UNPACK_SKIP_ROWS, 1);
    glPixelStorei(GL_UNPACK_SKIP_PIXELS, 2);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_R8, 2, 2, 0, GL_RED, GL_UNSIGNED_BYTE, given.data());
    Octets read(8, 99);
    glPixelStorei(GL_PACK_SKIP_PIXELS, 1);
    glGetTexImage(GL_TEXTURE_2D, 0, GL_RED, GL_UNSIGNED_BYTE, read.data());
    EXPECT_THAT(read, ElementsAre(99, 10, 11, 99, 99, 18, 19, 99));
}

TEST_F(Formats, SwappedBytesAndPixelTransferApplyToUploads) {
    glPixelStorei(GL_UNPACK_SWAP_BYTES, GL_TRUE);
    glPixelTransferf(GL_RED_SCALE, 0.5F);
    define_row(GL_R16, 1, GL_RED, GL_UNSIGNED_SHORT, std::vector<uint16_t>{0x0280});
    EXPECT_THAT(stored_as<uint16_t>(GL_RED, GL_UNSIGNED_SHORT, 1), ElementsAre(0x4001));
}

TEST_F(Formats, LargeBgraFramesPassThroughPixelBuffers) {
    constexpr size_t side = 128;
    Octets bgra(4 * side * side), rgba(bgra.size());
    for (size_t i = 0; i < bgra.size(); ++i) bgra[i] = rgba[i % 2 ? i : i ^ 2] = static_cast<uint8_t>(i % 251);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 1);
    glBufferData(GL_PIXEL_UNPACK_BUFFER, std::ssize(bgra), bgra.data(), GL_STREAM_DRAW);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, side, side, 0, GL_BGRA, GL_UNSIGNED_INT_8_8_8_8_REV, nullptr);
    EXPECT_TRUE(stored_rgba(side * side) == rgba);

    Octets read(bgra.size());
    glBindBuffer(GL_PIXEL_PACK_BUFFER, 2);
    glBufferData(GL_PIXEL_PACK_BUFFER, std::ssize(read), nullptr, GL_STREAM_READ);
    glGetTexImage(GL_TEXTURE_2D, 0, GL_BGRA, GL_UNSIGNED_BYTE, nullptr);
    glGetBufferSubData(GL_PIXEL_PACK_BUFFER, 0, std::ssize(read), read.data());
    EXPECT_TRUE(read == bgra);
}

TEST_F(Formats, TransfersThatLeaveTheirMemoryAreRefused) {
    define_row(GL_RGBA8, 2, GL_RGBA, GL_UNSIGNED_BYTE, Octets(8, 1));
    Octets read(8, 99);
    glGetnTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE, 7, read.data());
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    EXPECT_THAT(read, Each(99));
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 1);
    glBufferData(GL_PIXEL_UNPACK_BUFFER, 7, nullptr, GL_STREAM_DRAW);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 2, 1, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    EXPECT_THAT(stored_rgba(2), Each(1));
}

TEST_F(Formats, AnS3tcBlockIsDecodedAndKept) {
    // Its ends are blue and red, in the order that has three colours and a hole. A row has the codes 0, 1, 3, 0.
    const Octets block{0x1F, 0x00, 0x00, 0xF8, 0b00'11'01'00, 0, 0, 0};
    glCompressedTexImage2D(GL_TEXTURE_2D, 0, GL_COMPRESSED_RGBA_S3TC_DXT1_EXT, 3, 1, 0, 8, block.data());
    EXPECT_THAT(stored_rgba(3), ElementsAre(0, 0, 255, 255, 255, 0, 0, 255, 0, 0, 0, 0));
    glCompressedTexImage2D(GL_TEXTURE_2D, 0, GL_COMPRESSED_RGB_S3TC_DXT1_EXT, 3, 1, 0, 8, block.data());
    EXPECT_THAT(stored_rgba(3), ElementsAre(0, 0, 255, 255, 255, 0, 0, 255, 0, 0, 0, 255));
    Octets read(8);
    glGetCompressedTexImage(GL_TEXTURE_2D, 0, read.data());
    EXPECT_EQ(read, block);
}

TEST_F(Formats, AnEtcBlockIsDecoded) {
    // Individual mode with a base of 0x88, 0x44, 0x22, and every modifier +2.
    const Octets block{0x88, 0x44, 0x22, 0, 0, 0, 0, 0};
    glCompressedTexImage2D(GL_TEXTURE_2D, 0, GL_COMPRESSED_RGB8_ETC2, 1, 1, 0, 8, block.data());
    EXPECT_THAT(stored_rgba(1), ElementsAre(0x8A, 0x46, 0x24, 255));
}

TEST_F(Formats, WhatPlanishCompressesDecodesToNearlyTheSame) {
    const std::vector<float> ramp{0.4F, 0.7F, 0.5F, 1, 0.5F, 0.6F, 0.5F, 1, 0.6F, 0.5F, 0.5F, 1, 0.7F, 0.4F, 0.5F, 1};
    for (const GLenum format :
         {GL_COMPRESSED_RGB_S3TC_DXT1_EXT, GL_COMPRESSED_RGBA_S3TC_DXT3_EXT, GL_COMPRESSED_RGBA_S3TC_DXT5_EXT,
          GL_COMPRESSED_RGBA_BPTC_UNORM, GL_COMPRESSED_RGB_BPTC_UNSIGNED_FLOAT, GL_COMPRESSED_RGB_BPTC_SIGNED_FLOAT}) {
        define_row(format, 4, GL_RGBA, GL_FLOAT, ramp);
        EXPECT_THAT(stored_as<float>(GL_RGBA, GL_FLOAT, 16), Pointwise(FloatNear(0.04F), ramp)) << std::hex << format;
    }
    const std::vector<float> pairs{-0.7F, 1, 0, 1, 0.7F, -1, 0, -1};
    define_row(GL_COMPRESSED_SIGNED_RG_RGTC2, 4, GL_RG, GL_FLOAT, pairs);
    EXPECT_THAT(stored_as<float>(GL_RG, GL_FLOAT, 8), Pointwise(FloatNear(0.11F), pairs));
}

TEST_F(EsFormats, TakeOnlyTheCombinationsOfTheSpecification) {
    const struct {
        GLint internal;
        GLenum format, type, error;
    } cases[] = {
        {GL_RGBA, GL_RGBA, GL_UNSIGNED_SHORT_4_4_4_4, GL_NO_ERROR},
        {GL_ALPHA, GL_ALPHA, GL_UNSIGNED_BYTE, GL_NO_ERROR},
        {GL_BGRA, GL_BGRA, GL_UNSIGNED_BYTE, GL_NO_ERROR},
        {GL_RGB565, GL_RGB, GL_UNSIGNED_BYTE, GL_NO_ERROR},
        {GL_RGB9_E5, GL_RGB, GL_HALF_FLOAT, GL_NO_ERROR},
        {GL_RGB16UI, GL_RGB_INTEGER, GL_UNSIGNED_SHORT, GL_NO_ERROR},
        {GL_DEPTH_COMPONENT32F, GL_DEPTH_COMPONENT, GL_FLOAT, GL_NO_ERROR},
        {GL_RGB, GL_RGBA, GL_UNSIGNED_BYTE, GL_INVALID_OPERATION},
        {GL_RGBA8, GL_RGBA, GL_FLOAT, GL_INVALID_OPERATION},
        {GL_RGBA32F, GL_RGBA, GL_HALF_FLOAT, GL_INVALID_OPERATION},
        {GL_R8I, GL_RED_INTEGER, GL_UNSIGNED_BYTE, GL_INVALID_OPERATION},
        {GL_COMPRESSED_RGB8_ETC2, GL_RGB, GL_UNSIGNED_BYTE, GL_INVALID_OPERATION},
        {GL_RGB8, GL_BGR, GL_UNSIGNED_BYTE, GL_INVALID_ENUM},
        {GL_INTENSITY, GL_RGBA, GL_UNSIGNED_BYTE, GL_INVALID_VALUE},
    };
    for (const auto& each : cases) {
        glTexImage2D(GL_TEXTURE_2D, 0, each.internal, 4, 4, 0, each.format, each.type, nullptr);
        EXPECT_GL_ERROR(each.error) << std::hex << each.internal << " from " << each.format << ", " << each.type;
    }
}

}  // namespace
}  // namespace planish::test
