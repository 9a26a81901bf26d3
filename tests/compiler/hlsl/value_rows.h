/// HLSL, with the values that Microsoft's reference and the Direct3D 11 functional specification give it.
#pragma once

#include <cmath>
#include <vector>

namespace planish::test {

struct ValueRow {
    /// Statements if any, then a list of expressions. K(x) is x, either as a constant or hidden from the compiler.
    const char* code;
    std::vector<double> expected;
};

inline constexpr const char* value_globals = R"(
    struct Base { float2 a; float twice() { return 2 * a.x; } void flip() { a = a.yx; } };
    struct Derived : Base { int b[2]; static const int bias = 10; void bump(int n) { b[1] += n + bias + later(); }
                            int later() { return twice(); } static int three(); };
    int Derived::three() { return 3; }
    namespace outer { static const int n = 1; namespace inner { static const int n = 2; int sum() { return n + outer::n; } } }
    typedef int Pair[2];
    static int counter = K(5);
    static const float table[3][2] = {1, 2, 3, 4, 5, 6};
    groupshared uint cell;
    int next() { static int calls; return ++calls; }
    int first(int x) { static const int kept = x; return kept; }
    void swap(inout float a, inout float b) { float t = a; a = b; b = t; }
    void fill(out Pair p, int x = 7) { p[0] = x; p[1] = -x; }
    int spoil(Pair p) { p[0] = 0; return p[1]; }
    int which(int x) { return 1; } int which(float x) { return 2; } int which(float3 x) { return 3; }
    int find(int x) { for (int i = 0;; ++i) { switch (i) { case 0: continue; default: if (i * i > x) return i; break; } } }
    void doubled(inout Base base) { base.a *= 2; }
    static const int shadowed = 1;
    struct Parent { static const int shadowed = 2; struct Nested { int n; }; int x; };
    struct Child;
    struct Child : Parent { int x <int note = 1;>; int sum() const { return 100 * shadowed + 10 * Parent::x + Child::x; } };
    int two(int x)[2] <int note = 1;> { int pair[2] = {x, x + 1}; return pair; }
    Derived made(float x) { return (Derived)x; }
)";

inline const std::vector<ValueRow>& value_rows() {
    const double pi = std::acos(-1.0);
    // clang-format off
    static const std::vector<ValueRow> rows = {
        // Members, and declarations that only a lenient reading accepts
        {"Derived d = made(K(3)); doubled(d); d.a, d.b", {6, 6, 3, 3}},
        {"Child c = {K(3), 4}; Parent::Nested n = {5}; c.sum(), c.shadowed, Child::shadowed, shadowed, n.n", {234, 2, 2, 1, 5}},
        {"int static const n = 2; two(K(n))", {2, 3}},
        {"int n = 0; switch (K(1)) { case 1: ; case 2: {} case 3: n = 7; break; default: n = 8; break; } n", {7}},
        {"results.Store(uint2(60000, 4), K(9)); results.Load(60000)", {9}},

        // Operators and conversions
        {"K(7) / 2, K(-7) / 2, K(-7) % 3, K(7) % K(-3), K(-7) / K(-2), K(7u) / K(2u), K(7.) / 2", {3, -3, -1, 1, 3, 3, 3.5}},
        {"K(-5.) % 3, fmod(K(5.5), -2), K(1) << K(33), K(-8) >> 1, K(0x80000000) >> 31, ~K(5), K(6) & 3 | 8 ^ 1", {-2, 1.5, 2, -4, 1, -6, 11}},
        {"K(-1) < 1u, K(2147483647) + 1, (int)K(-2.9), (uint)K(-2.9), (int)K(3e9), (uint)K(5e9), (bool)K(0.1)", {0, -2147483648., -2, 0, 2147483647, 4294967295., 1}},
        {"float nan = asfloat(K(0x7fc00000)); (int)nan, nan != nan, min(nan, 1), saturate(nan), isnan(nan), isfinite(nan)", {0, 1, 1, 0, 1, 0}},
        {"int x = K(1), y = 0; bool b = x || ++y; int z = x ? y++ : y++; y, z", {3, 1}},
        {"float3 v = K(1); v.zx += float2(1, 2); v.y--; v *= 2; int i = 7; i /= 2.5; v, i", {6, 0, 4, 2}},
        {"K(float3(1, 0, 2)) ? 5 : int3(1, 2, 3), K(float4(1, 2, 3, 4)) + float2(10, 20), 1.5.xx, (true + true)", {5, 2, 5, 11, 22, 1.5, 1.5, 2}},
        {"float2 a = K(float2(1, 2)); int b = 3; float4 c = 0; float4(b, c.z, a) = float4(a.y + 0.5, a.x, b, 7); a, b, c", {3, 7, 2, 0, 0, 1, 0}},
        // Matrices
        {"float2x3 m = K(float2x3(1, 2, 3, 4, 5, 6)); m[1], m._m02_m10, m._22, (float2x2)m, transpose(m)", {4, 5, 6, 3, 4, 5, 1, 2, 4, 5, 1, 4, 2, 5, 3, 6}},
        {"mul(K(float2x3(1, 2, 3, 4, 5, 6)), float3(1, 0, 2)), mul(float2(1, 2), K(float2x3(1, 2, 3, 4, 5, 6)))", {7, 16, 9, 12, 15}},
        {"mul(K(float2x3(1, 2, 3, 4, 5, 6)), float3x2(1, 0, 0, 1, 1, 1)), mul(K(int2x2(1, 2, 3, 4)), int2x2(0, 1, 1, 0))", {4, 5, 10, 11, 2, 1, 4, 3}},
        {"mul(K(float2x1(1, 2)), float1x2(3, 4)), mul(K(float3(1, 2, 3)), float2x2(1, 0, 0, 1)), mul(K(int2(1, 2)), int2(3, 4)), mul(2, K(int2(1, 2)))", {3, 4, 6, 8, 1, 2, 11, 2, 4}},
        {"K(float2x2(1, 2, 3, 4)) * float2x2(2, 2, 3, 3), determinant(K(float3x3(2, 0, 1, 1, 3, 2, 1, 1, 4))), any(K(int2x2(0, 0, 0, 1))), all(K(int2x2(1, 1, 0, 1)))", {2, 4, 9, 12, 18, 1, 0}},
        {"int3x2 m = 0; m[K(1)][K(1)] = 5; m._11_32 = int2(1, 2); m[2].x = 3; m", {1, 0, 0, 5, 3, 2}},
        // Aggregates, scopes and calls
        {"Derived d = {K(1), 2.5, 3, 4}; d.bump(1); Base b = d; d.b, b.a, Derived::three(), made(K(2)).twice()", {3, 17, 1, 2.5, 3, 4}},
        {"outer::inner::sum(), outer::n, counter++, counter, next(), next(), table[K(2)][K(0)], table[1]", {3, 1, 5, 6, 1, 2, 5, 3, 4}},
        {"float4 v = K(float4(1, 2, 3, 4)); swap(v.x, v[K(3)]); v.zy[K(0)] = 9; Pair p; fill(p); v, spoil(p), p", {4, 2, 9, 1, -7, 7, -7}},
        {"Derived d = {K(1), 2, 3, 4}; d.flip(); d", {2, 1, 3, 4}},
        {"first(K(4)), first(5)", {4, 4}},
        {"which(K(1)), which(K(1.)), which(K(half3(1, 1, 1))), find(K(10))", {1, 2, 3, 4}},
        {"int s = 0; for (int i = 0; i < K(9); ++i) { if (i == 2) continue; if (i == 5) break; s += i; } do s *= 2; while (s < 20); s, i", {32, 5}},
        {"int n = 0; [unroll(3)] for (int i = 0; i < K(9); ++i) ++n; float x = 2; { float x = x * 2; n += x; } n", {7}},
        {"uint a, b; cell = K(5); InterlockedAdd(cell, 2, a); InterlockedCompareExchange(cell, 7, 1, b); InterlockedMax(cell, 3); a, b, cell", {5, 7, 3}},
        {"Base b = NULL; int a[2] = {NULL, K(4)}; b.a, a[NULL], a[1], !NULL, max(NULL, K(-1)), K(1) ? NULL : 2, NULL ? 1 : 2", {0, 0, 0, 4, 1, 0, 0, 2}},
        {"const int n = 1; int a[n] = {K(3)}, x = a[0]; if (n > 1) x = a[1] / (n - 1); x", {3}},
        // Intrinsics
        {"abs(K(-3)), abs(K(-1.5)), sign(K(-0.2)), sign(K(3u)), ceil(K(-1.5)), floor(K(-1.5)), trunc(K(-1.5)), frac(K(-1.25)), round(K(float2(0.5, 1.5)))", {3, 1.5, -1, 1, -1, -2, -1, 0.75, 0, 2}},
        {"sin(K(1.)), cos(K(1.)), tan(K(1.)), sinh(K(1.)), cosh(K(1.)), tanh(K(1.))", {std::sin(1), std::cos(1), std::tan(1), std::sinh(1), std::cosh(1), std::tanh(1)}},
        {"asin(K(0.5)), acos(K(-0.5)), atan(K(1.)), atan2(K(-1.), K(-1.)), atan2(K(0.), K(0.)), degrees(K(1.)), radians(K(90))", {pi / 6, 2 * pi / 3, pi / 4, -3 * pi / 4, 0, 180 / pi, pi / 2}},
        {"exp(K(1)), exp2(K(3)), log(K(2)), log2(K(8)), log10(K(1000)), sqrt(K(9)), rsqrt(K(4)), rcp(K(4)), ldexp(K(3), 2)", {std::exp(1), 8, std::log(2), 3, 3, 3, 0.5, 0.25, 12}},
        {"pow(K(2.), K(0.5)), pow(K(-2.), 3), pow(K(-2.), -2), pow(K(0.), 0), pow(K(0.), K(2.))", {std::sqrt(2), -8, 0.25, 1, 0}},
        {"float w, e, s, c; float f = modf(K(-2.25), w), m = frexp(K(-12.), e); sincos(K(0), s, c); f, w, m, e, s, c", {-0.25, -2, 0.75, 4, 0, 1}},
        {"clamp(K(5), 0, 3), clamp(K(1.), 3, 2), lerp(K(2), 4, 1.5), step(K(1), float2(1, 0)), smoothstep(K(1.), 0, 0.25), mad(K(2), 3, 4), max(K(-1), 1u)", {3, 2, 5, 1, 0, 0.84375, 10, 4294967295.}},
        {"length(K(float2(3, 4))), distance(K(1), 4), normalize(K(float2(3, 4))), normalize(K(-2.)), cross(K(float3(1, 0, 0)), float4(0, 1, 0, 9)), dot(K(2), float3(1, 2, 3))", {5, 3, 0.6, 0.8, -1, 0, 0, 1, 12}},
        {"reflect(K(float2(1, -1)), float2(0, 1)), refract(K(float2(0.6, -0.8)), float2(0, 1), 0.5), refract(K(float2(0.8, -0.6)), float2(0, 1), 2), faceforward(K(float2(1, 2)), 1, 1)", {1, 1, 0.3, -std::sqrt(0.91), 0, 0, -1, -2}},
        {"lit(K(0.5), 0.5, 2), lit(K(-1), 1, 1), dst(K(float4(9, 2, 3, 9)), float4(9, 5, 9, 7)), D3DCOLORtoUBYTE4(K(float4(1, 0.5, 0, 1)))", {1, 0.5, 0.25, 1, 1, 0, 0, 1, 1, 10, 3, 7, 0, 127, 255, 255}},
        {"countbits(K(0xf1u)), firstbitlow(K(12u)), firstbithigh(K(12u)), firstbithigh(K(-12)), (int)firstbitlow(K(0u)), reversebits(K(0x40000000u))", {5, 2, 3, 3, -1, 2}},
        {"asuint(K(1.)) >> 23, asint(K(0xffffffffu)), f32tof16(K(1.0009)), f32tof16(K(-1e9)), f32tof16(K(1e-7)), f16tof32(K(0xabcd3e00u))", {127, -1, 0x3c00, 0xfbff, 1, 1.5}},
        {"msad4(K(0x00030201u), uint2(0x04030201, 0x00070605), uint4(100, 0, 0, 0))", {100, 3, 6, 9}},
    };
    // clang-format on
    return rows;
}

}  // namespace planish::test
