// What only the simulator can stage or see.
#include "backend/metal/encode/queue.h"
#include "backend/metal/metal_test.h"
#include "backend/metal/staged.h"
#include "planish/metal.h"
#include "planish/window.h"

namespace planish::test {
namespace {

using simulator::counts;
using simulator::settings;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class MetalDevice : public MetalTest {
protected:
    void TearDown() override {
        MetalTest::TearDown();
        EXPECT_THAT(simulator::live_objects(), ElementsAre());
    }

    bool is_metal4() const { return GetParam() == Backend::metal4; }
};
PLANISH_ON_EACH_METAL(MetalDevice);

TEST(MetalGpus, AreChosenByNameAndVersion) {
    const std::string name = Device::create({.backend = Backend::metal4}).value().info().name;
    EXPECT_EQ(Device::create({.backend = Backend::metal3, .adapter = name.substr(1)}).value().info().name, name);
    EXPECT_THAT(Device::create({.backend = Backend::metal3, .adapter = "abacus"}).error().message,
                HasSubstr("does not match 'abacus'"));
    const Staged older(settings().gpu, simulator::Gpu::metal3);
    EXPECT_THAT(Device::create({.backend = Backend::metal4}).error().message, HasSubstr("lacks Metal 4"));
    EXPECT_EQ(Device::create({.backend = Backend::metal3}).value().info().backend, Backend::metal3);
}

TEST(MetalGpus, OneWithItsOwnMemoryLacksApplesFormatsAndStillSharesSurfaces) {
    const Staged intel(settings().gpu, simulator::Gpu::mac2);
    const simulator::Surface surface(1, 1);
    const Device device = Device::create({.backend = Backend::metal3}).value();
    EXPECT_FALSE(device.support(Format::b5g6r5_unorm).target);
    EXPECT_TRUE(device.wrap_texture({.io_surface = surface.get()}, {}));
}

class MetalStrides : public DeviceTest {
protected:
    MetalStrides() { desc_.backend = Backend::metal3; }

    /// What a point puts in a black target, from the second vertex of a buffer of 16-bit values.
    uint32_t second_vertex(uint32_t stride, uint32_t offset = 0) {
        const uint16_t values[] = {10, 20, 30, 40};
        const Texture out = target(1, 1, Format::r32_uint);
        gpu().set_target(out);
        gpu().set_shaders(shader(Stage::vertex, R"(
            void main(inout uint value : VALUE, out float4 position : SV_Position) { position = float4(0, 0, 0, 1); })"),
                          shader(Stage::pixel, "uint main(uint value : VALUE) : SV_Target { return value; }"));
        gpu().set_input_layout(layout({{.semantic = "VALUE", .format = Format::r16_uint}}));
        gpu().set_vertex_buffer(0, buffer({.data = values}), stride, offset);
        gpu().set_topology(Topology::points);
        gpu().draw(1, 1);
        return read<uint32_t>(out)[0];
    }
};

TEST_F(MetalStrides, AppleSiliconTakesAny) {
    const Staged apple(settings().gpu, simulator::Gpu::metal3);
    EXPECT_EQ(second_vertex(2), 20U);
}

TEST_F(MetalStrides, OtherGpusReadACopyWithWholeWords) {
    const Staged intel(settings().gpu, simulator::Gpu::mac2);
    EXPECT_EQ(second_vertex(4), 30U);
    EXPECT_EQ(second_vertex(2), 20U);
    expect_warning(ErrorCode::misaligned, "a stride of 2");
}

TEST_F(MetalStrides, OtherGpusReadACopyThatStartsAtAWholeWord) {
    const Staged amd(settings().gpu, simulator::Gpu::mac2);
    EXPECT_EQ(second_vertex(4, 2), 40U);
    expect_warning(ErrorCode::misaligned, "an offset of 2");
}

TEST_P(MetalDevice, ATextureSharesAnIOSurfacesMemory) {
    const simulator::Surface surface(2, 1);
    const Rgba stored[] = {{1, 2, 3, 4}, {5, 6, 7, 8}};
    std::memcpy(surface.bytes().data(), stored, sizeof stored);
    const NativeTexture native{.io_surface = surface.get()};
    const Texture shared =
        device().wrap_texture(native, {.format = Format::bgra8_unorm, .width = 2, .target = true}).value();
    EXPECT_THAT(read<Rgba>(shared), ElementsAre(stored[0], stored[1]));
    gpu().set_target(shared);
    draw_tint({1, 0, 0.2F, 1});
    gpu().finish();
    EXPECT_EQ(std::memcmp(surface.bytes().data(), Rgba{51, 0, 255, 255}.data(), 4), 0);

    EXPECT_EQ(device().wrap_texture(native, {.width = 2, .mips = 2}).error().code, ErrorCode::invalid_argument);
    for (const TextureDesc& misfit : {TextureDesc{.width = 3}, {.height = 2}, {.format = Format::rgba16_float}})
        EXPECT_THAT(device().wrap_texture(native, misfit).error().message, HasSubstr("the IOSurface's plane is not"));
    EXPECT_FALSE(device().wrap_texture({.io_surface = surface.get(), .plane = 1}, {}));
    EXPECT_THAT(device().wrap_texture(device().native(shared), {.width = 2}).error().message,
                HasSubstr("is not 2x1 rgba8_unorm"));
}

TEST_P(MetalDevice, SomeFormatsCanBeWrittenButNotAlsoRead) {
    const auto run = [&](Texture image, const std::string& assignment) {
        gpu().set_shader(Stage::compute, shader(Stage::compute,
                                                "RWTexture2D<float2> image : register(u0); [numthreads(1, 1, 1)] "
                                                "void main(uint2 at : SV_DispatchThreadID) { image[at] " +
                                                    assignment + "; }"));
        gpu().set_rw_texture(Stage::compute, 0, image);
        gpu().dispatch(1, 1, 1);
        return read<float>(image);
    };
    const Texture pair = texture({.format = Format::rg32_float, .storage = true});
    EXPECT_THAT(run(pair, "= float2(1, 2)"), ElementsAre(1, 2));
    EXPECT_THAT(run(pair, "+= 3"), ElementsAre(1, 2));
    const std::vector<Error> errors = take_errors();
    ASSERT_EQ(errors.size(), 1U);
    EXPECT_THAT(errors[0].message, HasSubstr("both reads and writes rg32_float"));
    EXPECT_THAT(run(texture({.format = Format::r32_float, .storage = true}), "+= 3"), ElementsAre(3));
}

TEST_P(MetalDevice, ANewBlendStateOrFormatCompilesNoLibrary) {
    desc_.linking = Linking::fast;
    desc_.interpreter = Interpreter::never;
    const Texture first = target(), second = target(1, 1, Format::rgba32_float);
    gpu().set_target(first);
    draw_tint({1, 0, 0, 1});
    gpu().finish();
    device().wait_for_compiles();
    const uint64_t libraries = counts().libraries, pipelines = counts().pipelines,
                   specialized = counts().specializations;
    gpu().set_blend({.targets = {{{.color = {BlendFactor::one, BlendFactor::one}}}}});
    draw_tint({0, 1, 0, 1});
    gpu().set_target(second);
    draw_tint({2, 3, 4, 5});
    EXPECT_THAT(read<Rgba>(first), ElementsAre(Rgba{255, 255, 0, 255}));
    EXPECT_THAT(read<Float4>(second), ElementsAre(Float4{2, 3, 4, 5}));
    EXPECT_EQ(counts().libraries - libraries, 0U);
    EXPECT_EQ(counts().pipelines - pipelines, is_metal4() ? 0U : 2U);
    EXPECT_EQ(counts().specializations - specialized, is_metal4() ? 2U : 0U);
}

TEST_P(MetalDevice, IndependentPassesShareAnEncoderOnMetal4) {
    const Texture targets[] = {target(), target(1, 1, Format::r32_float), target(), target(2, 1)};
    gpu().set_target(target());
    draw_tint({});
    gpu().finish();
    const uint64_t passes = counts().render_passes;
    gpu().clear(targets[2], {0, 0, 1, 0});
    for (const Texture each : targets) {
        gpu().set_target(each);
        gpu().set_blend({.targets = {{{.write_mask = 1}}}});
        draw_tint({each == targets[1] ? 7.0F : 1.0F, 1, 1, 1});
    }
    gpu().finish();
    EXPECT_EQ(counts().render_passes - passes, is_metal4() ? 2U : 4U);
    EXPECT_THAT(read<Rgba>(targets[0]), ElementsAre(Rgba{255, 0, 0, 0}));
    EXPECT_THAT(read<float>(targets[1]), ElementsAre(7));
    EXPECT_THAT(read<Rgba>(targets[2]), ElementsAre(Rgba{255, 0, 255, 0}));
}

TEST_P(MetalDevice, TheCompilersOwnWordsReachTheCaller) {
    namespace metal = backend::metal;
    mtl::load().value();
    const mtl::Pool pool;
    const auto opened = metal::open_gpu(desc_).value();
    const metal::Driver driver = (is_metal4() ? metal::open_metal4 : metal::open_metal3)(*opened).value();
    const Error error =
        driver.compiler->library({.text = "kernel void lost() { nowhere(); }", .label = "lost"}).error();
    EXPECT_THAT(error.message, ::testing::AllOf(HasSubstr("Metal cannot compile 'lost'"), HasSubstr("nowhere")));
}

TEST_P(MetalDevice, ACaptureStartsAndStops) {
    const uint64_t started = counts().captures_started, stopped = counts().captures_stopped;
    ASSERT_TRUE(begin_metal_capture(device(), "frame.gputrace"));
    EXPECT_EQ(counts().captures_started - started, 1U);
    EXPECT_THAT(begin_metal_capture(device()).error().message, HasSubstr("cannot start a capture"));
    end_metal_capture(device());
    EXPECT_EQ(counts().captures_stopped - stopped, 1U);
}

TEST_P(MetalDevice, RunningOutOfMemoryDropsOnlyThatCall) {
    const Buffer kept = buffer({.data = 7});
    {
        const Staged full(settings().out_of_memory, true);
        EXPECT_EQ(device().create_buffer({.size = 4}).error().code, ErrorCode::out_of_memory);
        EXPECT_EQ(device().create_texture({}).error().code, ErrorCode::out_of_memory);
    }
    EXPECT_THAT(read<int>(kept), ElementsAre(7));
}

TEST_P(MetalDevice, ABatchThatCannotBeEncodedLosesTheDevice) {
    const Texture from = texture({}), to = texture({.format = Format::r32_float});
    gpu().finish();
    gpu().clear(target());
    gpu().copy(to, from);
    const Staged full(settings().out_of_memory, true);
    gpu().finish();
    EXPECT_TRUE(device().lost());
    EXPECT_THAT(take_errors(), ElementsAre(::testing::Field(&Error::message, HasSubstr("ran out of memory")),
                                           ::testing::Field(&Error::code, ErrorCode::device_lost)));
}

TEST_P(MetalDevice, AFaultOnTheGpuLosesTheDeviceOnce) {
    const Texture color = target();
    gpu().finish();
    const Staged fault(settings().device_lost, true);
    for (int frame = 0; frame < 3; ++frame) {
        gpu().clear(color, {1});
        gpu().flush();
    }
    EXPECT_EQ(gpu().read(color).error().code, ErrorCode::device_lost);
    EXPECT_THAT(take_errors(), ElementsAre(::testing::Field(&Error::code, ErrorCode::device_lost)));
}

}  // namespace
}  // namespace planish::test
