// Handles that share one compile must each keep their own registers, uniforms, semantics and options.
#include "support/device.h"

namespace planish::test {
namespace {

using ::testing::ElementsAre;

class Sharing : public DeviceTest {
protected:
    Shader create(std::string_view hlsl, const SourceDesc& source = {}, std::span<const OptionValue> options = {}) {
        return device().create_shader(compile(hlsl, Stage::pixel, source), {.options = options}).value();
    }

    Float4 shade(Shader pixel) {
        const Texture result = target(1, 1, Format::rgba32_float);
        gpu().set_target(result);
        gpu().set_shaders(cover(), pixel);
        gpu().draw(3);
        return read<Float4>(result)[0];
    }

    uint64_t compiles() {
        device().wait_for_compiles();
        const Statistics totals = gpu().statistics();
        return totals.compiled_shaders + totals.compiled_pipelines + totals.linked_pipelines;
    }
};

TEST_F(Sharing, EachHandleReadsItsOwnRegisters) {
    const Shader first = create(R"(
        Texture2D a : register(t0), b : register(t1);
        float4 main() : SV_Target { return a[uint2(0, 0)] - b[uint2(0, 0)]; })");
    const Shader second = create(R"(
        Texture2D late : register(t1), early : register(t5), dead : register(t0);
        cbuffer Unread : register(b0) { float4 junk; };
        float4 main() : SV_Target { float4 unused = dead[uint2(0, 0)]; unused *= junk;
                                    return early[uint2(0, 0)] - late[uint2(0, 0)]; })");
    for (const uint32_t slot : {0, 1, 5}) {
        const Float4 texel{float(slot * slot)};
        gpu().set_texture(Stage::pixel, slot, texture({.format = Format::rgba32_float, .data = texel}));
    }
    gpu().set_uniform(second, "junk", 7.0F);
    EXPECT_EQ(shade(first)[0], -1);
    const uint64_t before = compiles();
    EXPECT_EQ(shade(second)[0], 24);
    EXPECT_EQ(compiles(), before);
}

TEST_F(Sharing, LooseUniformsKeepTheirValuesWhereverTheyAreDeclared) {
    const std::string body = "float4 main() : SV_Target { return float4(gain, shift.y, weights[1], lights[1].power); }";
    const std::string light = "struct Light { float3 place; float power; };";
    const Shader first = create(light + "float gain = 2; float2 shift; float weights[2]; Light lights[2];" + body,
                                {.uniforms_by_name = true});
    const Shader second =
        create(light + "float4x4 unused; Light lights[2]; float weights[2], gain = 3, spare; float2 shift;" + body,
               {.uniforms_by_name = true});
    gpu().set_constant_buffer(Stage::pixel, 0, buffer({.size = 256}));
    EXPECT_THAT(shade(first), ElementsAre(2, 0, 0, 0));
    const uint64_t before = compiles();
    gpu().set_uniform(second, "shift", std::array{4.0F, 5.0F});
    gpu().set_uniform(second, "weights[1]", 6.0F);
    gpu().set_uniform(second, "lights[1].power", 7.0F);
    gpu().set_uniform(second, "unused", std::vector<float>(16, 9));
    gpu().set_uniform(second, "spare", 9.0F);
    EXPECT_THAT(shade(second), ElementsAre(3, 5, 6, 7));
    EXPECT_THAT(shade(first), ElementsAre(2, 0, 0, 0));
    EXPECT_EQ(compiles(), before);
}

TEST_F(Sharing, TheGenericVariantReadsEachHandlesOptions) {
    const SourceDesc source{.options = {{"dead", ScalarType::int32},
                                        {"e", ScalarType::uint32, 8},
                                        {"d", ScalarType::int32},
                                        {"c", ScalarType::float32},
                                        {"b", ScalarType::boolean},
                                        {"a", ScalarType::boolean, 1}}};
    const OptionValue values[] = {{"dead", 1}, {"b", 1}, {"c", 0.25}, {"d", -3}};
    const char* hlsl = R"(
        bool a, b; float c; int d, dead; uint e; float4 tint;
        float4 main() : SV_Target { int unused = dead; unused++; return float4(a + 2 * b, c, d, e) + tint; })";
    desc_.force = Force::generic;
    const Shader chosen = create(hlsl, source, values), plain = create(hlsl, source);
    gpu().set_uniform(chosen, "tint", 10.0F);
    EXPECT_THAT(shade(chosen), ElementsAre(13, 0.25, -3, 8));
    EXPECT_THAT(shade(plain), ElementsAre(1, 0, 0, 8));
    EXPECT_EQ(gpu().statistics().generic_draws, 2);
}

}  // namespace
}  // namespace planish::test
