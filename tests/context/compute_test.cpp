#include "support/device.h"

namespace planish::test {
namespace {

using testing::ElementsAre;

using Compute = DeviceTest;

TEST_F(Compute, ReadsAndWritesEveryKindOfBuffer) {
    gpu().set_shader(Stage::compute, shader(Stage::compute, R"(
        Buffer<float4> typed : register(t0); ByteAddressBuffer raw : register(t1); StructuredBuffer<uint2> pairs : register(t2);
        StructuredBuffer<uint> unbound : register(t3); Buffer<uint> unbound_typed : register(t4);
        RWStructuredBuffer<uint> sums : register(u0); RWBuffer<uint> words : register(u1); RWByteAddressBuffer lost : register(u2);
        [numthreads(2, 1, 1)] void main(uint id : SV_DispatchThreadID) {
            sums[id] = round(typed[id].g * 255) + raw.Load(4 * id) + pairs[id].y + unbound[id] + unbound_typed[id];
            words[id] = id + 1;
            lost.Store(0, 1);
        })"));
    const Buffer sums = buffer({.size = 12}), words = buffer({.size = 8}), raw = buffer({.size = 264});
    gpu().update(raw, std::array{10, 20}, 256);
    gpu().set_buffer(Stage::compute, 0,
                     {buffer({.memory = Memory::dynamic, .data = std::array<Rgba, 2>{{{0, 1}, {0, 2}}}}), 0, to_end,
                      Format::rgba8_unorm});
    gpu().set_buffer(Stage::compute, 1, {raw, 256});
    gpu().set_buffer(Stage::compute, 2, buffer({.data = std::array{0, 100, 0, 200}}));
    gpu().set_rw_buffer(Stage::compute, 0, sums);
    gpu().set_rw_buffer(Stage::compute, 1, {words, 0, to_end, Format::r32_sint});
    gpu().dispatch(2);
    EXPECT_THAT(read<uint32_t>(sums), ElementsAre(111, 222, 0));
    EXPECT_THAT(read<uint32_t>(words), ElementsAre(1, 2));
}

// The sanitizers' builds would see a back end touch the first pipeline again.
TEST_F(Compute, AShaderFollowsOneThatWasDestroyed) {
    const Buffer out = buffer({.size = 4});
    gpu().set_rw_buffer(Stage::compute, 0, out);
    for (const uint32_t value : {1U, 2U}) {
        const Shader writer = shader(
            Stage::compute, "RWStructuredBuffer<uint> o : register(u0); [numthreads(1, 1, 1)] void main() { o[0] = " +
                                std::to_string(value) + "; }");
        gpu().set_shader(Stage::compute, writer);
        gpu().dispatch(1);
        EXPECT_THAT(read<uint32_t>(out), ElementsAre(value));
        device().destroy(writer);
        gpu().finish();
    }
}

TEST_F(Compute, ReadsATypedBufferInAFormatThatCannotBeWritten) {
    gpu().set_shader(Stage::compute, shader(Stage::compute, R"(
        Buffer<float3> points : register(t0); RWStructuredBuffer<float> sum : register(u0);
        [numthreads(1, 1, 1)] void main() { sum[0] = points[0].x + points[1].z; })"));
    const Buffer sum = buffer({.size = 4});
    gpu().set_buffer(Stage::compute, 0,
                     {buffer({.data = std::array<float, 6>{1, 2, 3, 4, 5, 6}}), 0, to_end, Format::rgb32_float});
    gpu().set_rw_buffer(Stage::compute, 0, sum);
    gpu().dispatch(1);
    if (device().support(Format::rgb32_float).typed_buffer) {
        EXPECT_THAT(read<float>(sum), ElementsAre(7));
    } else {
        EXPECT_EQ(take_errors().at(0).code, ErrorCode::unsupported_feature);
    }
}

TEST_F(Compute, ACounterFeedsAnIndirectDispatch) {
    gpu().set_shader(Stage::compute, shader(Stage::compute, R"(
        AppendStructuredBuffer<uint> list : register(u0);
        [numthreads(1, 1, 1)] void main() { list.Append(7); })"));
    const Buffer list = buffer({.size = 32}), arguments = buffer({.data = std::array{0, 1, 1}});
    gpu().set_rw_buffer(Stage::compute, 0, list);
    gpu().dispatch(2);
    gpu().copy_counter(arguments, 0, list);
    gpu().set_counter(list, 5);
    gpu().dispatch_indirect(arguments);
    EXPECT_THAT(read<uint32_t>(list), ElementsAre(7, 7, 0, 0, 0, 7, 7, 0));
}

TEST_F(Compute, PixelShadersWriteInOrderWithNoTarget) {
    const Texture image = texture({.format = Format::r32_sint, .width = 2, .storage = true});
    gpu().clear(image, {1});
    use_pixel_shader(R"(
        RWTexture2D<uint> image : register(u1);
        void main(float4 at : SV_Position) {
            image[at.xy] = image[at.xy] * 3 + uint(at.x);
        })");
    gpu().set_rw_texture(Stage::pixel, 1, image);
    gpu().set_viewport({0, 0, 2, 1});
    gpu().draw(3);
    gpu().draw(3);
    EXPECT_THAT(read<uint32_t>(image), ElementsAre(9, 13));
}

}  // namespace
}  // namespace planish::test
