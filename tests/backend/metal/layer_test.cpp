// What a CAMetalLayer is told. tests/present has the rest.
#include "backend/metal/metal_test.h"
#include "metal_simulator/simulator.h"
#include "planish/window.h"

namespace planish::test {
namespace {

using MetalLayer = MetalTest;
PLANISH_ON_EACH_METAL(MetalLayer);

TEST_P(MetalLayer, TakesEachColourSpaceAsItIs) {
    const struct {
        ColorSpace space;
        Format frame;
        Color color;
        const char* format;
        const char* name;
    } cases[] = {
        {ColorSpace::scrgb, Format::rgba16_float, {4, -0.5, 0.25, 1}, "RGBA16Float", "kCGColorSpaceExtendedLinearSRGB"},
        {ColorSpace::hdr10, Format::rgb10a2_unorm, {1, 0, 1 / 3.0, 1}, "RGB10A2Unorm", "kCGColorSpaceITUR_2100_PQ"},
        {ColorSpace::srgb, Format::rgba8_unorm, {1, 0, 0.2, 1}, "BGRA8Unorm", "kCGColorSpaceSRGB"},
    };
    const simulator::Layer layer;
    Window window = Window::create(device(), {.native = MetalWindow{layer.get()}}).value();
    for (const auto& each : cases) {
        SCOPED_TRACE(each.name);
        ASSERT_TRUE(window.supports(each.space));
        const Texture frame = target(2, 1, each.frame);
        const uint64_t presents = layer.screen().presents;
        gpu().clear(frame, each.color);
        window.set_color_space(each.space);
        window.present(frame);
        ASSERT_TRUE(window.wait_until_shown(std::chrono::minutes(1)));
        const simulator::Screen screen = layer.screen();
        EXPECT_EQ(screen.presents, presents + 1);
        EXPECT_EQ(screen.format, each.format);
        EXPECT_EQ(screen.color_space, each.name);
        EXPECT_EQ(screen.extended_range, each.space != ColorSpace::srgb);
        EXPECT_EQ(screen.has_edr_metadata, each.space != ColorSpace::srgb);
        EXPECT_TRUE(screen.opaque);
        EXPECT_THAT(screen.pixels.at(1), ::testing::Pointwise(::testing::DoubleNear(1e-3), each.color));
    }
}

TEST_P(MetalLayer, IsTheOnlyKindOfWindow) {
    EXPECT_EQ(Window::create(device(), {.native = MetalWindow{}}).error().code, ErrorCode::invalid_argument);
    EXPECT_THAT(Window::create(device(), {.native = XlibWindow{this, 1}}).error().message,
                ::testing::HasSubstr("give a MetalWindow"));
}

}  // namespace
}  // namespace planish::test
