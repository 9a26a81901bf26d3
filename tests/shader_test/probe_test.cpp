#include "shader_test/probe.h"

#include <gmock/gmock.h>

namespace planish::shader_test {
namespace {

Readback rows_of(const std::vector<uint32_t>& words, size_t words_in_row) {
    const Bytes bytes(words);
    return {{bytes.begin(), bytes.end()}, words_in_row * 4};
}

bool agrees(NumberType type, uint32_t expected, uint32_t actual, uint64_t tolerance) {
    return find_mismatch({.type = type, .expected = {expected}, .tolerance = tolerance}, rows_of({actual}, 1)).empty();
}

TEST(Probe, MeasuresFloatsInUlpsAcrossZero) {
    EXPECT_TRUE(agrees(NumberType::f32, 0x3F800000, 0x3F7FFFFE, 2));
    EXPECT_FALSE(agrees(NumberType::f32, 0x3F800000, 0x3F7FFFFE, 1));
    EXPECT_TRUE(agrees(NumberType::f32, 0, 0x80000000, 0));
    EXPECT_TRUE(agrees(NumberType::f32, 1, 0x80000001, 2));
    EXPECT_FALSE(agrees(NumberType::f32, 1, 0x80000001, 1));
}

TEST(Probe, MatchesNanWithNanAlone) {
    EXPECT_TRUE(agrees(NumberType::f32, 0x7FC00000, 0xFFC00001, 0));
    EXPECT_FALSE(agrees(NumberType::f32, 0x7F800000, 0x7F800001, 16));
}

TEST(Probe, OrdersIntegersByTheirSign) {
    EXPECT_TRUE(agrees(NumberType::i32, 0, ~0U, 1));
    EXPECT_FALSE(agrees(NumberType::u32, 0, ~0U, 1));
}

TEST(Probe, FindsTheFirstWrongTexelOfARectangle) {
    const Readback readback = rows_of({9, 7, 7, 9, 7, 8}, 3);
    Probe probe{.left = 1, .right = 3, .type = NumberType::u32, .expected = {7}};
    EXPECT_EQ(find_mismatch(probe, readback), "");
    probe.bottom = 2;
    EXPECT_EQ(find_mismatch(probe, readback), "at (2, 1): expected (7), got (8)");
    probe.bottom = 3;
    EXPECT_THAT(find_mismatch(probe, readback), testing::HasSubstr("outside"));
}

}  // namespace
}  // namespace planish::shader_test
