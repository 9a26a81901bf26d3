#include <gmock/gmock.h>

#include <functional>

#include "compiler/hlsl/source.h"
#include "planish/glsl.h"
#include "shader/serial/fields.h"
#include "shader/serial/shader_code.h"

namespace planish::serial {
namespace {

struct Earlier {
    uint16_t number = 0;
    std::string text;
};

struct Later {
    uint16_t number = 0;
    std::string text;
    std::optional<float> added = 7.0F;
};

}  // namespace

template <>
inline constexpr auto fields<Earlier> = std::tuple(&Earlier::number, &Earlier::text);
template <>
inline constexpr auto fields<Later> = std::tuple(&Later::number, &Later::text, &Later::added);

namespace {

using ::testing::HasSubstr;

std::vector<std::byte> bytes_of(std::initializer_list<int> values) {
    std::vector<std::byte> bytes;
    for (const int value : values) bytes.push_back(static_cast<std::byte>(value));
    return bytes;
}

/// The values are numbered from zero in this order, and there are no others.
template <typename T>
void expect_numbering(std::initializer_list<T> values) {
    int number = 0;
    for (const T value : values) EXPECT_EQ(from_bytes<T>(bytes_of({number++})), value);
    EXPECT_EQ(from_bytes<T>(bytes_of({number})), std::nullopt);
}

ShaderCode rich_shader() {
    ShaderCode code = test::compile_hlsl(R"(
        struct Light { float3 place; float3x3 turn; };
        cbuffer Scene : register(b2) { Light lights[3]; float4 tint = float4(1, 2, 3, 4); };
        Texture2D<float> shadow : register(t3);
        SamplerComparisonState compare : register(s1);
        AppendStructuredBuffer<float4> seen : register(u1);
        static const bool fog = false;
        float4 main(float2 uv : TEXCOORD1, nointerpolation int i : INDEX) : SV_Target {
            seen.Append(tint);
            return fog ? tint : lights[i].turn._m00 * shadow.SampleCmp(compare, uv, 0.5);
        })",
                                         {.options = {{"fog", ScalarType::boolean, 1}}})
                          .value();
    const MslDesc desc{.emulate = true};
    code.prebuilt = std::make_shared<PrebuiltMsl>(
        PrebuiltMsl{{{{msl_key(code, desc)}, to_msl(code, desc).value(), bytes_of({9})}}});
    return code;
}

Resource& resource_named(ShaderCode& code, std::string_view name) {
    std::vector<Resource>& all = code.reflection.resources;
    return *std::find_if(all.begin(), all.end(), [&](const Resource& one) { return one.name == name; });
}

TEST(Serial, EncodingIsAsDocumented) {
    EXPECT_EQ(to_bytes(Later{0x0102, "hi", 1.0F}),
              bytes_of({13, 0, 0, 0, 2, 1, 2, 0, 0, 0, 'h', 'i', 1, 0, 0, 0x80, 0x3F}));
    EXPECT_EQ(
        to_bytes(Varying{"A", 1, 2, ScalarType::uint32, 3, "b", "c", 1}),
        bytes_of({26, 0, 0, 0, 1, 0, 0, 0, 'A', 1, 0, 0, 0, 2, 0, 0, 0, 2, 3, 1, 0, 0, 0, 'b', 1, 0, 0, 0, 'c', 1}));
}

TEST(Serial, EnumsKeepTheirStoredNumbers) {
    expect_numbering({Stage::vertex, Stage::pixel, Stage::compute, Stage::geometry});
    expect_numbering({ScalarType::float32, ScalarType::int32, ScalarType::uint32, ScalarType::boolean});
    using Kind = ResourceKind;
    expect_numbering({Kind::constant_buffer, Kind::sampler, Kind::texture, Kind::typed_buffer, Kind::buffer,
                      Kind::rw_texture, Kind::rw_typed_buffer, Kind::rw_buffer});
    using Shape = TextureShape;
    expect_numbering({Shape::none, Shape::texture_1d, Shape::texture_1d_array, Shape::texture_2d,
                      Shape::texture_2d_array, Shape::texture_2d_multisample, Shape::texture_2d_multisample_array,
                      Shape::texture_3d, Shape::cube, Shape::cube_array});
    expect_numbering(
        {MetalStage::vertex, MetalStage::fragment, MetalStage::kernel, MetalStage::mesh, MetalStage::tile});
    expect_numbering({false, true});
}

TEST(Serial, AStructMayGainFields) {
    const auto later = from_bytes<std::vector<Later>>(to_bytes(std::vector<Earlier>{{1, "a"}, {2, "b"}})).value();
    EXPECT_EQ(later.at(1).text, "b");
    EXPECT_EQ(later.at(1).added, 7.0F);
    const auto earlier = from_bytes<std::vector<Earlier>>(to_bytes(later)).value();
    EXPECT_EQ(earlier.at(1).number, 2);
}

TEST(Serial, AShaderComesBackWhole) {
    const ShaderCode code = rich_shader();
    ShaderCode back = decode(encode(code)).value();
    EXPECT_EQ(back.spirv, code.spirv);
    EXPECT_EQ(encode(back), encode(code));
    EXPECT_EQ(resource_named(back, "Scene").uniforms.at(0).members.at(1).offset, 16U);
    EXPECT_EQ(resource_named(back, "shadow").slot, 3U);
    EXPECT_EQ(back.reflection.options.at(0).value, 1);
    EXPECT_EQ(find_prebuilt(back, {.emulate = true})->metallib, bytes_of({9}));
    EXPECT_EQ(find_prebuilt(back, {.sample_mask = 1, .emulate = true}), nullptr);
    validate(back).value();
}

TEST(Serial, ANativeShaderComesBackWhole) {
    const char* text = "kernel void fill(device uint* to) { *to = 1; }";
    const MetalFunction function{MetalLibrary::parse(text).value(), "fill", {4, 2, 1}};
    ShaderCode back = decode(encode(metal_shader({MetalStage::kernel, function}).value())).value();
    EXPECT_EQ(back.native->function.library.contents(), text);
    EXPECT_FALSE(back.native->object.library);
    validate(back).value();
    back.reflection.threads[0] = 0;
    EXPECT_FALSE(validate(back));
}

TEST(Serial, ShortHugeAndDeepDataIsRefused) {
    const std::vector<std::byte> bytes = encode(rich_shader());
    for (size_t size = 0; size < bytes.size(); ++size) EXPECT_FALSE(decode(std::span(bytes).first(size)));
    EXPECT_FALSE(from_bytes<std::vector<Resource>>(bytes_of({255, 255, 255, 255, 0, 0, 0, 0})));
    EXPECT_FALSE(from_bytes<std::vector<uint32_t>>(bytes_of({255, 255, 255, 255, 0, 0, 0, 0})));
    Uniform root;
    Uniform* innermost = &root;
    for (int depth = 0; depth < 1000; ++depth) innermost = &innermost->members.emplace_back();
    EXPECT_FALSE(from_bytes<Uniform>(to_bytes(root)));
}

TEST(Serial, LinkedGlslIsSound) {
    const GlslSource vertex{
        "attribute mat3 m; varying vec3 v[2]; uniform mat3 k[2]; uniform sampler2D unused;"
        "void main() { v[1] = (m * k[1])[0]; gl_Position = ftransform(); }",
        Stage::vertex};
    const GlslSource fragment{
        "varying vec3 v[2]; uniform sampler2DShadow maps[2];"
        "void main() { gl_FragColor = shadow2D(maps[1], v[1]); }",
        Stage::pixel};
    const GlslProgram program = GlslProgram::link({vertex, fragment}).value();
    for (const ShaderCode& code : program.shaders) {
        const Result<> sound = validate(code);
        EXPECT_TRUE(sound) << sound.error().message;
    }
}

TEST(Serial, MslWithForgedBindingsIsNotUsed) {
    for (const auto field : {&Msl::sampler_count, &Msl::sizes_index, &Msl::buffer_count, &Msl::language_version}) {
        ShaderCode code = rich_shader();
        PrebuiltMsl changed = *code.prebuilt;
        changed.builds[0].msl.*field = 40;
        code.prebuilt = std::make_shared<PrebuiltMsl>(changed);
        EXPECT_EQ(find_prebuilt(code, {.emulate = true}), nullptr);
    }
}

TEST(Serial, ForgedCodeIsRefused) {
    using C = ShaderCode&;
    const std::pair<const char*, std::function<void(C)>> rows[] = {
        {"is not SPIR-V", [](C c) { c.spirv.clear(); }},
        {"invalid SPIR-V", [](C c) { c.spirv.pop_back(); }},
        {"one entry point", [](C c) { c.reflection.stage = Stage::vertex; }},
        {"one entry point", [](C c) { c.reflection.entry_point = "other"; }},
        {"group size", [](C c) { c.reflection.threads[0] = 9; }},
        {"inputs or outputs", [](C c) { c.reflection.inputs.pop_back(); }},
        {"inputs or outputs", [](C c) { c.reflection.outputs[0].components = 2; }},
        {"fit a location", [](C c) { c.reflection.outputs[0].location = 8; }},
        {"not in the reflection", [](C c) { c.reflection.options.clear(); }},
        {"not in the reflection", [](C c) { c.reflection.resources.pop_back(); }},
        {"not in the reflection", [](C c) { resource_named(c, "shadow").shape = TextureShape::cube; }},
        {"not in the reflection", [](C c) { resource_named(c, "shadow").comparison = false; }},
        {"not in the reflection", [](C c) { resource_named(c, "seen").counter_binding = no_binding; }},
        {"not in the reflection", [](C c) { resource_named(c, "seen").written = false; }},
        {"wrong shape", [](C c) { resource_named(c, "shadow").shape = TextureShape::none; }},
        {"beyond the registers", [](C c) { resource_named(c, "compare").slot = 16; }},
        {"shares a register", [](C c) { c.reflection.resources.push_back(resource_named(c, "shadow")); }},
        {"64 KiB", [](C c) { resource_named(c, "Scene").size = 1 << 20; }},
        {"outside its buffer", [](C c) { resource_named(c, "Scene").uniforms[1].offset = ~0U - 3; }},
        {"outside its buffer", [](C c) { resource_named(c, "Scene").uniforms[0].elements = 4; }},
        {"outside its buffer", [](C c) { resource_named(c, "Scene").uniforms[0].members[1].offset = 32; }},
        {"overlap", [](C c) { resource_named(c, "Scene").uniforms[0].stride = 0; }},
        {"smaller than its components", [](C c) { resource_named(c, "Scene").uniforms[1].rows = 4; }},
    };
    const ShaderCode sound = rich_shader();
    for (const auto& [fault, forge] : rows) {
        ShaderCode code = sound;
        forge(code);
        EXPECT_THAT(validate(code).error().message, HasSubstr(fault));
    }
}

}  // namespace
}  // namespace planish::serial
