// What expressions give, against the Metal Shading Language Specification's definitions worked by hand.
#include <fmt/core.h>

#include "metal_simulator/msl/tests/source.h"

namespace planish::air {
namespace {

struct ValueRow {
    const char* expression;  ///< Of the arguments of a float4.
    Float4 expected;
};

constexpr const char* operands = R"(
    float4 v = float4(1, 2, 3, 4);
    int4 n = int4(-7, 0, 5, INT_MIN);
    int zero = 0;
    float nan = NAN;
    float2x3 m = float2x3(float3(1, 2, 3), float3(4, 5, 6));
    packed_float3 p = v.xyz;
    bool4 b = v > 2.5;
)";

constexpr ValueRow value_rows[] = {
    {"v.zyx, 9", {3, 2, 1, 9}},
    {"v.w, v.xy, n.x", {4, 1, 2, -7}},
    {"v.zw, v.xy", {3, 4, 1, 2}},
    {"int4(v * -1.4)", {-1, -2, -4, -5}},
    {"int4(int(nan), int2(float2(nan, 2.9)), 1)", {0, 0, 2, 1}},
    {"v < v.wzyx", {1, 1, 0, 0}},
    {"v<v.wzyx", {1, 1, 0, 0}},
    {"!b.wxyz", {0, 1, 1, 0}},
    {"(b.wx = bool2(false, true), b)", {1, 0, 1, 0}},
    {"b || v == 1.0", {1, 0, 1, 1}},
    {"bool4(b.zx, true, b.y)", {1, 0, 1, 0}},
    {"all(b), any(b), all(b.zw), 1 + 2 < 4 == true", {0, 1, 1, 1}},
    {"select(v, -v, b)", {1, 2, -3, -4}},
    {"zero ? v : zero == 0 ? v.yyxx : v.zzzz", {2, 2, 1, 1}},
    {"int4(n.xz / 2, n.xz % 3)", {-3, 2, -1, 2}},
    {"12 / n.z * 2 / v.y, (5 / zero, 1), (n / n.yyzz, n.w / (zero - 1), 2), (n.y %= zero, 3)", {2, 1, 2, 3}},
    {"n.z >> 1, n.z << (zero + 33), uint(n.x) >> 28, (n.z >>= 0)", {2, 10, 15, 5}},
    {"fmod(-0.75, 1.0), fract(-0.25), rint(2.5), round(2.5)", {-0.75, 0.75, 2, 3}},
    {"min(nan, 2.0), max(3.0, nan), saturate(nan), sign(nan)", {2, 3, 0, 0}},
    {"step(2.0, v.xy), smoothstep(0.0, 4.0, v.x), mix(v.x, v.z, 0.25)", {0, 1, 0.15625, 1.5}},
    {"cross(v.xyz, v.wxy), length(v.zw)", {1, 10, -7, 5}},
    {"reflect(v.xy, float2(0, 1)), refract(float2(1, 0), float2(0, 1), 2.0)", {1, -2, 0, 0}},
    {"modf(-2.25, nan), nan, frexp(12.0, zero), zero", {-0.25, -2, 0.75, 4}},
    {"clz(1u), ctz(0u), popcount(n.x), reverse_bits(1u << 30)", {31, 32, 30, 2}},
    {"extract_bits(-16, 4, 4), extract_bits(0xf0u, 4, 4), insert_bits(0xffu, 2u, 4, 2), mulhi(n.x, 2)",
     {-1, 15, 0xef, -1}},
    {"as_type<uint>(half2(1, 0)), half(2049.0), as_type<float>(0x40000000), 16777216.0 + 1.0 - 16777216.0",
     {0x3c00, 2048, 2, 0}},
    {"unpack_snorm4x8_to_float(0x807f0081)", {-1, 0, 1, -1}},
    {"m * v.xy, (m * 2.0)[1].z", {9, 12, 15, 12}},
    {"v.xyz * m, transpose(m)[2]", {14, 32, 3, 6}},
    {"(transpose(m) * m)[1], float2x2(1, 2, 3, 4)[1]", {32, 77, 3, 4}},
    {"determinant(float2x2(v.xy, v.zw)), determinant(float3x3(2)), float3x2(5)[1]", {-2, 8, 0, 5}},
    {"determinant(float4x4(v, float4(0, 1, 0, 0), float4(0, 0, 2, 0), float4(1, 0, 0, 1)))", {-6, -6, -6, -6}},
    {"p * 2.0, p[1]", {2, 4, 6, 2}},
    {"sizeof(float3), alignof(float3), sizeof(packed_float3), alignof(packed_float3)", {16, 16, 12, 4}},
    {"sizeof(float3x3), alignof(float4x2), sizeof(half3), sizeof(bool3)", {48, 8, 8, 4}},
};

TEST(MslValues, FollowTheSpecification) {
    std::string source = "kernel void f(device float4* results [[buffer(0)]]) {\n";
    for (const ValueRow& row : value_rows)
        source += fmt::format("{{ {} *results++ = float4({}); }}\n", operands, row.expression);
    std::vector<Float4> results(std::size(value_rows));
    program_of(source + "}").run(with_buffer(results), Threadgroup());
    for (size_t i = 0; i < results.size(); ++i)
        EXPECT_EQ(results[i], value_rows[i].expected) << value_rows[i].expression;
}

}  // namespace
}  // namespace planish::air
