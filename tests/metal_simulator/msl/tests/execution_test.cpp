#include "metal_simulator/msl/tests/source.h"

namespace planish::air {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(MslExecution, RunsAVertex) {
    const Program program = program_of(R"(
        struct In { half2 at [[attribute(3)]]; short id [[attribute(0)]]; };
        struct Out { int2 ids [[user(locn0)]]; float4 at [[position]]; float clip [[clip_distance]] [2]; };
        struct Transform { char pad; float2x2 matrix; };
        vertex Out f(In in [[stage_in]], constant Transform& t [[buffer(0)]], ushort instance [[instance_id]]) {
            return {int2(in.id, instance), float4(t.matrix * float2(in.at), 0, 1), {5, 6}};
        })");
    float transform[] = {0, 0, 1, 2, 3, 4};
    Vertex vertex{.instance_id = 9, .inputs = {value_of({10, 100}), Value{static_cast<uint32_t>(-3)}}};
    program.run(with_buffer(transform), vertex);
    EXPECT_THAT(vertex.position, ElementsAre(310, 420, 0, 1));
    EXPECT_THAT(vertex.outputs[0], ElementsAre(static_cast<uint32_t>(-3), 9, 0, 0));
    EXPECT_THAT(vertex.clip_distances, ElementsAre(5, 6, 0, 0, 0, 0, 0, 0));
    EXPECT_EQ(program.function().clip_distances, 2);
    EXPECT_EQ(program.function().inputs[0].index, 3);
    EXPECT_EQ(program.function().outputs[0].name, "locn0");
    EXPECT_EQ(program.function().outputs[0].interpolation, Interpolation::flat);
}

TEST(MslExecution, TakesDerivativesThroughHelpersDiscardsAndBranches) {
    Quad quad = quad_at(2, 10);
    quad[1].is_helper = true;
    std::array<uint32_t, 2> counts{};
    program_of(R"(
        fragment float4 f(float4 at [[position]], device uint* counts [[buffer(0)]]) {
            float unused = 0;
            ++counts[0];
            if (at.y > 10.5 && at.x < 2.5) discard_fragment();
            if (at.x > 2.5) unused = dfdy(at.y);
            atomic_fetch_add_explicit((device atomic_uint*)&counts[1], 1, memory_order_relaxed);
            return float4(dfdx(at.x * at.y), dfdy(at.x * at.y), fwidth(at.x - at.y), unused);
        })")
        .run(with_buffer(counts), quad);
    EXPECT_THAT(floats_of(quad[0].outputs[0]), ElementsAre(10, 2, 2, 0));
    EXPECT_THAT(floats_of(quad[3].outputs[0]), ElementsAre(11, 3, 2, 1));
    EXPECT_TRUE(quad[2].is_helper);
    EXPECT_FALSE(quad[3].is_helper);
    EXPECT_THAT(counts, ElementsAre(3, 2));
}

TEST(MslExecution, InterpolatesAnInputElsewhereWithPerspective) {
    // A ramp from 0 at w = 1 to 8 at w = 1/3 is at three quarters of its length half way across the screen.
    Quad quad = quad_at(0, 0);
    for (const int i : {1, 3}) quad[i].position[3] = 3, quad[i].inputs[0] = value_of({8});
    program_of(R"(
        struct In { interpolant<float, interpolation::perspective> ramp [[user(locn0)]]; };
        fragment float f(In in [[stage_in]]) { return in.ramp.interpolate_at_offset(float2(1, 0.5)); })")
        .run({}, quad);
    EXPECT_EQ(floats_of(quad[0].outputs[0])[0], 6);
}

TEST(MslExecution, HandsSamplingToTheTexture) {
    SpyTexture texture;
    texture.texel = value_of({1, 2, 3, 4});
    const Sampler bound{.max_anisotropy = 8};
    Quad quad = quad_at(0, 0);
    program_of(R"(
        fragment float4 f(float4 at [[position]], texture2d_array<half> t [[texture(0)]], depthcube<float> d [[texture(1)]],
                          sampler s [[sampler(1)]]) {
            constexpr sampler fixed(filter::linear, t_address::repeat);
            half4 texel = t.sample(s, at.xy * float2(3, 5), 2, bias(0.5), int2(-1, 1));
            d.sample_compare(fixed, at.xyz, 0.25, level(2));
            return float4(texel.w, t.gather(s, at.xy, 0, int2(0), component::z).x, t.get_height(1), d.get_num_mip_levels());
        })")
        .run({.textures = {&texture, &texture}, .samplers = {nullptr, &bound}}, quad);
    EXPECT_THAT(floats_of(quad[3].outputs[0]), ElementsAre(4, 2, 16, 7));
    const Lookup& implicit = texture.lookups.at(0);
    EXPECT_THAT(implicit.dx, ElementsAre(3, 0, 0));
    EXPECT_THAT(implicit.dy, ElementsAre(0, 5, 0));
    EXPECT_THAT(implicit.offset, ElementsAre(-1, 1, 0));
    EXPECT_EQ(std::tuple(implicit.layer, implicit.bias, implicit.level), std::tuple(2U, 0.5F, std::nullopt));
    EXPECT_EQ(texture.samplers[0].max_anisotropy, 8);
    EXPECT_EQ(texture.lookups.at(1).level, 2);
    EXPECT_EQ(texture.lookups[1].reference, 0.25);
    EXPECT_EQ(texture.samplers[1].mag_filter, Sampler::Filter::linear);
    EXPECT_EQ(texture.samplers[1].address[1], Sampler::Address::repeat);
}

TEST(MslExecution, AddressesTexels) {
    SpyTexture texture;
    program_of(R"(
        kernel void f(texturecube_array<int> cubes [[texture(0)]], texture2d_ms<int> samples [[texture(1)]],
                      texture3d<int, access::read_write> volume [[texture(2)]]) {
            volume.write(cubes.read(uint2(1, 2), 4, 3, 5) + samples.read(uint2(0), 3) - 2, uint3(7, 8, 9));
            volume.atomic_fetch_min(uint3(0), int4(1));
            volume.atomic_fetch_add(uint3(0), int4(7));
        })")
        .run({.textures = {&texture, &texture, &texture}}, Threadgroup());
    EXPECT_EQ(texture.addresses.at(0).layer, 22);
    EXPECT_EQ(texture.addresses[0].level, 5);
    EXPECT_EQ(texture.addresses.at(1).sample, 3);
    EXPECT_THAT(texture.addresses.at(2).at, ElementsAre(7, 8, 9));
    EXPECT_EQ(texture.texel[0], 5);
}

TEST(MslExecution, HoldsAThreadgroupAtItsBarriers) {
    const Program program = program_of(R"(
        kernel void f(device uint* sums [[buffer(0)]], uint index [[thread_index_in_threadgroup]],
                      uint3 in_grid [[thread_position_in_grid]], uint3 group [[threadgroup_position_in_grid]]) {
            threadgroup uint partial[1024];
            partial[index] = in_grid.y * 32 + in_grid.x;
            for (uint reach = 512; reach > 0; reach /= 2) {
                threadgroup_barrier(mem_flags::mem_threadgroup);
                if (index < reach) partial[index] += partial[index + reach];
            }
            if (index == 0) sums[group.y] = partial[0];
        })");
    EXPECT_EQ(program.function().threadgroup_bytes, 4096);
    std::array<uint32_t, 2> sums{};
    for (const uint32_t y : {0, 1}) program.run(with_buffer(sums), Threadgroup{{0, y, 0}, {32, 32, 1}, {1, 2, 1}});
    EXPECT_THAT(sums, ElementsAre(1023 * 512, 1023 * 512 + 1024 * 1024));
}

TEST(MslExecution, KeepsEachSpecializationsConstants) {
    const Library library = Library::compile(with_header(R"(
        constant float scale [[function_constant(0)]];
        constant int given [[function_constant(7)]];
        constant int count = is_function_constant_defined(given) ? given : 3;
        vertex float4 f() { return scale * count; })"))
                                .value();
    const Program first = library.specialize("f", {{0, value_of({2})}}).value();
    const Program second = library.specialize("f", {{0, value_of({5})}, {7, {10}}}).value();
    Vertex vertex;
    first.run({}, vertex);
    EXPECT_EQ(vertex.position[0], 6);
    second.run({}, vertex);
    EXPECT_EQ(vertex.position[0], 50);
    EXPECT_THAT(library.specialize("f").error().message, HasSubstr("'scale' has no value"));
    EXPECT_THAT(library.specialize("g").error().message, HasSubstr("no function 'g'"));
}

TEST(MslExecution, ReflectsArguments) {
    const Function function = program_of(R"(
        struct Block { packed_float3 a; float b; float3 c; };
        struct In { float2 uv [[user(uv), sample_no_perspective]]; };
        struct Out { uint4 first [[color(0)]]; half second [[color(0), index(1)]]; float z [[depth(less)]]; };
        fragment Out f(In in [[stage_in]], constant Block& block [[buffer(4)]], device short* out [[buffer(30)]],
                       array<depth2d_ms<float>, 2> depths [[texture(5)]], texture_buffer<uint, access::write> b [[texture(0)]]) {
            return {};
        })")
                                  .function();
    const auto buffer = [&](size_t i) {
        const Argument& one = function.buffers.at(i);
        return std::tuple(one.index, one.size, one.alignment, one.access, one.is_constant);
    };
    EXPECT_EQ(buffer(0), std::tuple(4U, 32U, 16U, Access::read, true));
    EXPECT_EQ(buffer(1), std::tuple(30U, 2U, 2U, Access::read_write, false));
    const auto texture = [&](size_t i) {
        const Argument& one = function.textures.at(i);
        return std::tuple(one.index, one.texture_type, one.texel, one.access, one.is_depth);
    };
    EXPECT_EQ(texture(1), std::tuple(6U, TextureType::d2_ms, Scalar::f32, Access::read, true));
    EXPECT_EQ(texture(2), std::tuple(0U, TextureType::buffer, Scalar::u32, Access::write, false));
    EXPECT_EQ(function.inputs.at(0).interpolation, Interpolation::no_perspective);
    EXPECT_TRUE(function.per_sample);
    EXPECT_EQ(function.outputs.at(1).blend_source, 1);
    EXPECT_THAT(function.builtin_outputs, ElementsAre("depth"));
}

}  // namespace
}  // namespace planish::air
