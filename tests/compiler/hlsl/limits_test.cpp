#include <fmt/core.h>

#include "compiler/hlsl/source.h"

namespace planish::test {
namespace {

/// `count` lines, each of which knows its number {0} and the one before, {1}.
std::string chain(const char* pattern, int count) {
    std::string text;
    for (int i = 1; i <= count; ++i) text += fmt::format(fmt::runtime(pattern), i, i - 1) + "\n";
    return text;
}

TEST(Limits, InputPastOneIsRefused) {
    const size_t many = 100'000;
    const std::string rows[] = {
        std::string(17 << 20, ' '),
        std::string(2000, 'a'),
        pixel_shader("return " + repeat("(", many) + "1;"),
        pixel_shader("return " + repeat("-~!", many) + "1;"),
        pixel_shader("return " + repeat("(int)", many) + "1;"),
        pixel_shader("return p" + repeat(".xyzw", many) + ";"),
        pixel_shader("return " + repeat("p ? p : ", many) + "p;"),
        pixel_shader(repeat("{", many)),
        pixel_shader(repeat("if (1) ", many) + ";"),
        pixel_shader("float a = " + repeat("{", many)),
        pixel_shader("float a" + repeat("[1]", many) + ";"),
        pixel_shader("float4x4 a[65536][65536];"),
        pixel_shader(repeat("a = (float4[65536])p.x;", 1000) + "return 0;", "static float4 a[65536];"),
        repeat("namespace n {", many),
        repeat("struct {", many),
        "struct S0 { float x; };\n" + chain("struct S{0} {{ S{1} a; }};", 300),
        "struct S0 { float x; };\n" + chain("struct S{0} {{ S{1} a, b; }};", 40),
        pixel_shader("return f2000();",
                     "float f0() { return 0; }\n" + chain("float f{0}() {{ return f{1}(); }}", 2000)),
        "#if " + repeat("(", many),
        "#define M0 x\n" + chain("#define M{0} M{1} M{1}", 60) + "M60",
        "#define M0\n" + chain("#define M{0} M{1} M{1}", 60) + "M60",
        "#define F(x) x x\n" + repeat("F(", 60) + "a" + repeat(")", 60),
        "#define F(x) x\n" + repeat("F(", many) + repeat(")", many),
        "#define G(x) x##x\n#define F(x) G(x)\n" + repeat("F(", 60) + "a" + repeat(")", 60),
        "#include \"a.hlsl\"",
    };
    const SourceDesc desc{.read_include = [](const std::string&) { return "#include \"a.hlsl\""; }};
    for (const std::string& text : rows)
        EXPECT_THAT(complaint(text, desc).substr(0, 400), ::testing::HasSubstr("past the limit"))
            << text.substr(0, 120);
}

TEST(Limits, LongButFlatInputCompiles) {
    EXPECT_EQ(complaint(pixel_shader("return p" + repeat(" + p * 2", 20'000) + ";")), "compiles");
    EXPECT_EQ(complaint(pixel_shader(chain("if (p.x < {0}) return {1}; else", 200) + "return 0;")), "compiles");
    EXPECT_EQ(complaint(pixel_shader("float a[65536]; a[p.x] = 1; return a[p.y];")), "compiles");
}

}  // namespace
}  // namespace planish::test
