#include <fmt/core.h>

#include "compiler/hlsl/source.h"

namespace planish::test {
namespace {

constexpr const char* flow_globals = R"(
    float u; int n; float weights[8]; Texture2D t; SamplerState s; RWBuffer<float> results : register(u1);
    struct Pair { float a, b; };
    static float never_set;
    void fill(out float2 v) { v = 1; }
    void fill_half(out float2 v) { v.x = 1; }
    void fill_if(bool wanted, out float v) { if (wanted) v = 1; }
    float first(Pair pair) { return pair.a; }
    float count_to(int last) { float sum = 0; [unroll] for (int i = 0; i < last; ++i) sum += u; return sum; })";

std::string strict_complaint(const std::string& body) {
    const std::string text = pixel_shader(body, flow_globals);
    EXPECT_EQ(complaint(text), "compiles") << body;
    return complaint(text, {.strictness = Strictness::shader});
}

TEST(FlowRules, RefuseAResultFromWhatNoPathAssigns) {
    for (const char* body : {
             "float x; return x + 1;",
             "float x; for (int i = 0; i < n; ++i) x += u; return x;",
             "float2 x; x.x = 1; return length(x);",
             "float2 x; x.x = 1; float2 y = x * 2; return y.y;",
             "float x[2]; x[0] = 1; return x[1] * u;",
             "Pair x; x.b = 1; return first(x) * u;",
             "float x; if (x > 0) return 1; return 0;",
             "float x; if (u) x = 1; else return -x; return 0;",
             "float x, y = 0; if (u) y = x * 2; return y;",
             "float x; clip(x); return 0;",
             "float2 x; return t.Sample(s, x);",
             "int x; return weights[x];",
             "float x; results[0] = x * u; return 0;",
             "float x; switch (n) { case 0: x = 1; break; case 1: return x * u; } return 0;",
         }) {
        EXPECT_THAT(strict_complaint(body), testing::HasSubstr("error: 'x' is used before it has a value")) << body;
    }
    EXPECT_THAT(strict_complaint("float2 x; fill_half(x); return x.x;"),
                testing::HasSubstr("'fill_half' must assign to all of this out parameter"));
}

TEST(FlowRules, AcceptWhatSomePathAssignsOrNoResultNeeds) {
    for (const char* body : {
             "float x; if (u) x = 1; return x * u;",
             "float x; float unused = x * 2; return 0;",
             "float4 x; x.rgb = 1; x *= u; return x.rgbb;",
             "float4 x; x.rgb = 1; return x;",
             "Pair x; x.a = 1; Pair y = x; return first(y) * u;",
             "float2 x; fill(x); return length(x);",
             "float x; fill_if(false, x); return 0;",
             "float x[4]; for (int i = 0; i < 4; ++i) x[i] = u; return x[3] * u;",
             "float x[4]; int i = 0; x[i++] = 1; x[i++] = 2; return x[1] * u;",
             "float x, y = 0; for (int i = 0; i < n; ++i) { if (p.x > i) y += x; x = u; } return y;",
             "float x; switch (n) { case 0: x = 1; break; default: break; } return x * u;",
             "float x; for (int i = 0; i < n; ++i) { if (p.x > i) return x * 2; x = u; } return 0;",
             "float x, y; sincos(u, x, y); return x * y;",
             "uint w, h; t.GetDimensions(w, h); return w * h;",
             "float x; return true ? u : x * 2;",
             "return never_set * u;",
         }) {
        EXPECT_EQ(strict_complaint(body), "compiles") << body;
    }
}

TEST(FlowRules, RefuseToUnrollALoopWithoutABound) {
    for (const std::string loop : {
             "for (int i = 0; i < n; ++i) x += u;",
             "for (int i = 0; i < 2 * n + 1; ++i) x += u;",
             "for (int i = 0; i < 2000; ++i) x += u;",
             "while (x < p.x) x += 1;",
             "do x += t.SampleLevel(s, x, 0).x; while (x < 1);",
             "for (;;) { x += 1; if (x > u) break; }",
         }) {
        EXPECT_THAT(strict_complaint("float x = 0; [unroll] " + loop + " return x;"),
                    testing::HasSubstr("not sure to end in 1024 rounds"))
            << loop;
        EXPECT_EQ(strict_complaint("float x = 0; [unroll(4)] " + loop + " return x;"), "compiles") << loop;
    }
    EXPECT_THAT(strict_complaint("return count_to(n);"), testing::HasSubstr("[unroll(n)]"));
}

TEST(FlowRules, UnrollALoopThatAnythingBounds) {
    for (const std::string loop : {
             "for (int i = 0; i < 1024; ++i) x += u;",
             "for (float f = 1; f > 0.01; f *= 0.5) x += f;",
             "for (int i = 0; i < n && i < 8; ++i) x += u;",
             "for (int i = 0; i < n; ++i) { if (i == 8) break; x += u; }",
             "for (int i = 0; i < min(n, 8); ++i) x += u;",
             "for (int i = 0; i < (n & 7); ++i) x += u;",
             "for (int i = 0; i < n; ++i) x += weights[i];",
             "for (int i = n; i < n + 4; ++i) x += i;",
             "for (int i = 0; i < 4; ++i) x += count_to(i);",
         }) {
        EXPECT_EQ(strict_complaint("float x = 0; [unroll] " + loop + " return x;"), "compiles") << loop;
    }
}

TEST(FlowRules, AcceptAShaderWhoseInliningHasNoEnd) {
    std::string functions = "float f0(float x) { return x; }";
    for (int i = 1; i <= 40; ++i)
        functions += fmt::format("float f{0}(float x) {{ float big[4096]; return f{1}(x) + f{1}(-x); }}", i, i - 1);
    EXPECT_EQ(complaint(pixel_shader("return f40(p.x);", functions), {.strictness = Strictness::shader}), "compiles");
}

}  // namespace
}  // namespace planish::test
