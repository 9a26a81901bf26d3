// No display here has HDR, so the presenter's shaders are drawn to a float texture and read back.
#include "present/color_conversion.h"

#include <gmock/gmock.h>

#include <cstring>

#include "support/device.h"

namespace planish::present {
namespace {

using Light = std::array<float, 3>;

class ColorConversion : public test::DeviceTest {
protected:
    Light convert(const Conversion& conversion, const Light& value) {
        const backend::ShowShaders shaders = compile_conversion(conversion).value();
        const Texture target = device().create_texture({.format = Format::rgba32_float, .target = true}).value();
        gpu().set_target(target);
        gpu().set_shaders(device().create_shader(shaders.vertex).value(),
                          device().create_shader(shaders.pixel).value());
        gpu().set_texture(Stage::pixel, 0,
                          device()
                              .create_texture({.format = Format::rgba32_float,
                                               .data = std::array{value[0], value[1], value[2], 0.0F}})
                              .value());
        gpu().draw(3);
        Light result;
        std::memcpy(result.data(), gpu().read(target).value().data(), sizeof(result));
        return result;
    }
};

auto about(const Light& light, float tolerance = 1e-3F) {
    return testing::Pointwise(testing::FloatNear(tolerance), light);
}

// The PQ curve has 0.5081 at 100 nits, 0.5807 at 203 and 0.7518 at 1,000. BT.709's red at 100 nits is 62.74, 6.91 and
// 1.64 nits of BT.2020's primaries.
constexpr Light pq_red{0.4621F, 0.2713F, 0.1766F};

TEST_F(ColorConversion, ScrgbToHdr10) {
    const Conversion conversion{Encoding::linear_scrgb, Encoding::pq};
    EXPECT_THAT(convert(conversion, {12.5F, 12.5F, 12.5F}), about({0.7518F, 0.7518F, 0.7518F}));
    EXPECT_THAT(convert(conversion, {1.25F, 0, 0}), about(pq_red));
    EXPECT_THAT(convert(conversion, {-1, -1, -1}), about({0, 0, 0}));
}

TEST_F(ColorConversion, Hdr10ToScrgb) {
    const Conversion conversion{Encoding::pq, Encoding::linear_scrgb};
    EXPECT_THAT(convert(conversion, {0.7518F, 0.7518F, 0.7518F}), about({12.5F, 12.5F, 12.5F}, 0.01F));
    EXPECT_THAT(convert(conversion, pq_red), about({1.25F, 0, 0}, 0.005F));
}

TEST_F(ColorConversion, SrgbWhiteIsWhitePaperOnAnHdrDisplay) {
    EXPECT_THAT(convert({Encoding::srgb, Encoding::pq, 203}, {1, 1, 1}), about({0.5807F, 0.5807F, 0.5807F}));
    EXPECT_THAT(convert({Encoding::srgb, Encoding::linear_scrgb, 240}, {1, 0.7354F, 0}), about({3, 1.5F, 0}));
}

TEST(ColorSpaceChoice, PrefersTheSpaceAskedForThenTheOtherHdrSpace) {
    EXPECT_EQ(choose_color_space(ColorSpace::srgb, 0b111), ColorSpace::srgb);
    EXPECT_EQ(choose_color_space(ColorSpace::hdr10, 0b111), ColorSpace::hdr10);
    EXPECT_EQ(choose_color_space(ColorSpace::hdr10, 0b011), ColorSpace::scrgb);
    EXPECT_EQ(choose_color_space(ColorSpace::scrgb, 0b101), ColorSpace::hdr10);
    EXPECT_EQ(choose_color_space(ColorSpace::scrgb, 0b001), ColorSpace::srgb);
}

}  // namespace
}  // namespace planish::present
