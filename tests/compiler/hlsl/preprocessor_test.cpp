#include "compiler/hlsl/preprocessed.h"
#include "compiler/hlsl/source.h"
#include "support/scratch.h"

namespace planish::test {
namespace {

/// The tokens with a space between each two, or the error.
std::string preprocessed(const std::string& text, const SourceDesc& desc = {}, const std::string& path = "a.hlsl") {
    const Result<std::string> result = preprocess_to_text(text, desc, path);
    return result ? *result : result.error().message;
}

// The expansions follow C99 6.10.3.
TEST(Preprocessor, Expands) {
    const std::pair<const char*, const char*> rows[] = {
        {"#define A (1)\n#define F(x) x*A\nF(2) F (A) F", "2 * ( 1 ) ( 1 ) * ( 1 ) F"},
        {"#define A A B\n#define B A\nA", "A A"},
        {"#define F(x) x G\n#define G(x) F(x)\nF(1)(2)", "1 2 G"},
        {"#define F(x) x\nF(F(F(3))) F((a, b)) F()", "3 ( a , b )"},
        {"#define CAT(a, b) a ## b\n#define X(a, b) CAT(a, b)\n#define N 2\nCAT(f, N) X(f, N) CAT(, y) CAT(x, ) CAT(+, "
         "=)",
         "f2 f2 y x +="},
        {"#define C(a, b, c) a##b##c\nC(1,,3) C(,,) C(x y, z, w v)", "13 x yzw v"},
        {"#define S(x) #x\nS(a  +  \"b\\n\") S()", "\"a + \\\"b\\\\n\\\"\" \"\""},
        {"#define V(a, ...) a[__VA_ARGS__]\nV(x, 1, 2) V(y)", "x [ 1 , 2 ] y [ ]"},
        {"#define G F\n#define F(x) <x>\nG(\n1\n)", "< 1 >"},
        {"#define A 1\n#undef A\nA", "A"},
        {"#define LO\\\nNG 1 + \\\n 2\nLONG // no \\\n code\n__LINE__", "1 + 2 6"},
        {"#line 40 \"b.fx\"\n__LINE__ __FILE__", "40 \"b.fx\""},
        {"/* a\n*/ # /* b */ define A /* c\n */ 7\nA", "7"},
        {"1.xxx 1.5.y 1.e3 0x1e+2 .5f", "1 . xxx 1.5 . y 1.e3 0x1e + 2 .5f"},
    };
    for (const auto& [text, expected] : rows) EXPECT_EQ(preprocessed(text), expected) << text;
}

TEST(Preprocessor, EvaluatesConditions) {
    for (const char* truth :
         {"1 + 2 * 3 == 7", "defined A && !defined(B)", "A > 2 ? 1 : 0", "-1 < 0", "-1 > 0u", "!UNKNOWN", "1 || 1 / 0",
          "(7 % 4 << 2 | 1) == 13", "~0 == -1", "'a' == 97", "010 == 8", "__PLANISH__"}) {
        EXPECT_EQ(preprocessed(std::string("#if ") + truth + "\nyes\n#else\nno\n#endif", {.defines = {{"A", "3"}}}),
                  "yes")
            << truth;
    }
    EXPECT_EQ(preprocessed("#if 0\n#if 1/0\n#bogus it's\n#else\na\n#endif\n#elif 1\nb\n#elif 1/0\nc\n#else\nd\n#endif"),
              "b");
}

TEST(Preprocessor, NamesEachFault) {
    const std::pair<const char*, const char*> rows[] = {
        {"#if 1\nx", "1:2: error: this conditional has no #endif"},
        {"#endif", "#endif without #if"},
        {"#if 1\n#else\n#else\n#endif", "3:2: error: #else after #else"},
        {"#if 1 +\n#endif", "expected an integer"},
        {"#define F(a, b) a\nF(1)", "macro 'F' takes 2 argument(s), not 1"},
        {"#define F(a) a\nF(1", "never closed"},
        {"#define F(a, a) a", "already has a parameter 'a'"},
        {"#error it's wrong", "#error it's wrong"},
        {"#inclde \"a\"", "did you mean 'include'?"},
        {"#version 330", "is GLSL"},
        {"x /* y", "1:3: error: this comment is never closed"},
        {"#include \"missing.h\"", "cannot find the included file 'missing.h'"},
        {"#include \"caf\xE9.h\"", "must be saved as Unicode"},
        {"\xFF\xFEx", "UTF-16"},
    };
    for (const auto& [text, expected] : rows) EXPECT_THAT(preprocessed(text), ::testing::HasSubstr(expected));
}

TEST(Preprocessor, NamesWhatIsNotSource) {
    using namespace std::string_literals;
    EXPECT_THAT(preprocessed("DXBC\x12\x34\1\0\0\0\x20"s), ::testing::HasSubstr("is Direct3D bytecode"));
    EXPECT_THAT(preprocessed("\x89PNG\r\n\x1A\n\0\0\0\rIHDR"s), ::testing::HasSubstr("is not text"));
    EXPECT_THAT(preprocessed("DXBC x;\0"s), ::testing::Not(::testing::HasSubstr("bytecode")));
}

TEST(Preprocessor, ReadsFilesAsPeopleSaveThem) {
    for (const char* text : {"\xEF\xBB\xBF#define A 1 \\\r\n + 2\r\nA __LINE__\r\n", "#define A 1 \\\r + 2\rA __LINE__",
                             "#define A 1 \\\r\r\n + 2\r\r\nA __LINE__", "#define A 1 \\ \t\n + 2\nA __LINE__",
                             "// joined\n\xEF\xBB\xBF#define A 1 + 2\nA __LINE__",
                             "// Shift JIS \x95\\\n#define A 1 + 2 // \xE3\x95\\\r\nA __LINE__",
                             "// \xC3\xA9\\\n continued\n1 + 2 __LINE__",
                             "#define A 1 + 2 // caf\xE9\n/* \xE6\xBC\xA2 */\nA __LINE__\n\x1A"}) {
        EXPECT_EQ(preprocessed(text), "1 + 2 3") << text;
    }
}

TEST(Preprocessor, FindsIncludesAsWindowsDoes) {
    const Scratch scratch;
    scratch.write("Común/new.fxh", "#pragma once\nfirst\n#include \"beside.fxh\"\n#include \"top.fxh\"");
    scratch.write("Común/beside.fxh", "beside");
    scratch.write("top.fxh", "top");
    scratch.write("lib/system.h", "system");
    EXPECT_EQ(
        preprocessed("#include \"común\\NEW.fxh\"\n#include \"./Común/new.fxh\"\n#define H <system.h>\n#include H // x",
                     {.include_paths = {scratch.path("lib")}}, scratch.path("main.fx")),
        "first beside top system");
}

}  // namespace
}  // namespace planish::test
