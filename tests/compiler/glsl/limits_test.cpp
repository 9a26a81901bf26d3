// At and past each limit on depth, a link ends in a program or an error, on the stack that a Mac gives a thread.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <pthread.h>

#include <functional>

#include "planish/glsl.h"

namespace planish::test {
namespace {

#ifdef NDEBUG
constexpr size_t stack_bytes = 512 << 10;
#else
constexpr size_t stack_bytes = 16 << 20;  // Frames are several times as large without the optimiser.
#endif

/// The error's message, or nothing.
std::string link_on_small_stack(std::string text) {
    const auto work = [](void* given) -> void* {
        std::string& text = *static_cast<std::string*>(given);
        const Result<GlslProgram> program = GlslProgram::link({{text, Stage::pixel}});
        if (program) program_resources(program->reflection);
        text = program ? "" : program.error().message;
        return nullptr;
    };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    pthread_t thread{};
    if (pthread_create(&thread, &attributes, work, &text) == 0) pthread_join(thread, nullptr);
    pthread_attr_destroy(&attributes);
    return text;
}

/// In `piece`, {0} is its number and {1} the next.
std::string repeated(int count, std::string_view piece) {
    std::string text;
    for (int i = 0; i < count; ++i) text += fmt::format(fmt::runtime(piece), i, i + 1);
    return text;
}

std::string shader_of(const std::string& globals, const std::string& body) {
    return "#version 450\nuniform float x; uniform int k[2]; uniform sampler2D s; out vec4 c;\n" + globals +
           "\nvoid main() {" + body + "}";
}

std::string nested_in(int depth, std::string_view before, const std::string& middle, std::string_view after) {
    return repeated(depth, before) + middle + repeated(depth, after);
}

TEST(GlslLimits, EveryKindOfNestingStopsAtItsLimit) {
    const auto expression = [](const char* before, const char* after) {
        return [=](int depth) {
            return shader_of("float f(float a) { return a; }", "c.x = " + nested_in(depth, before, "x", after) + ";");
        };
    };
    const auto statement = [](const char* before, const char* after) {
        return [=](int depth) { return shader_of("", nested_in(depth, before, "c.x += x;", after)); };
    };
    const auto calls = [](const char* function) {
        return [=](int depth) {
            return shader_of("float f0(float a) { return a; }" + repeated(depth, function),
                             fmt::format("c.x = f{}(x);", depth));
        };
    };
    const std::function<std::string(int)> kinds[] = {
        expression("(", ")"),
        expression("- ", ""),
        expression("sin(", ")"),
        expression("f(", ")"),
        expression("float(", ")"),
        expression("x * (", ")"),
        expression("x > 0 ? x : ", ""),
        expression("c.y = ", ""),
        expression("k[int(", ")]"),
        expression("smoothstep(0, x, ", ")"),
        expression("", ".x"),
        expression("texture(s, vec2(", ")).x"),
        expression("x > 0 && f(", ") > 0 ? 1 : 0"),
        statement("{{", "}}"),
        statement("if (x > {0}) ", ""),
        statement("if (x > {0}) c.y = 1; else {{", "}}"),
        statement("for (int i = 0; i < k[0]; ++i) ", ""),
        statement("do ", " while (x > 0);"),
        statement("switch (k[0]) {{ case 1: ", "}}"),
        calls("float f{1}(float a) {{ return f{0}(a); }}"),
        calls("float f{1}(float a) {{ while (a > 0) if (a > 1) a = f{0}(a); return a; }}"),
        [](int depth) {
            return shader_of("struct S0 { float a; };" + repeated(depth, "struct S{1} {{ S{0} a; }};") +
                                 fmt::format("uniform S{} u, v;", depth),
                             "c.x = float((x > 0 ? u : v) == v);");
        },
        [](int depth) {
            return shader_of("", "float a" + repeated(depth, "[1]") + " = " + nested_in(depth, "{{", "x", "}}") +
                                     "; c.x = float(a == a);");
        },
        [](int depth) { return shader_of("#define M(a) a\n", "c.x = " + nested_in(depth, "M(", "x", ")") + ";"); },
    };
    for (const auto& kind : kinds) {
        EXPECT_EQ(link_on_small_stack(kind(30)), "") << kind(2);
        // The search ends on the deepest that is taken, and the one after it.
        int taken = 30, refused = 400;
        EXPECT_THAT(link_on_small_stack(kind(refused)), ::testing::HasSubstr("is past the limit")) << kind(2);
        while (taken + 1 < refused) {
            const int depth = (taken + refused) / 2;
            (link_on_small_stack(kind(depth)).empty() ? taken : refused) = depth;
        }
    }
}

TEST(GlslLimits, LengthTakesNoStack) {
    const std::string table = "const float t[] = float[](0.0" + repeated(4000, ", {0}.5") + ");";
    for (const std::string& text :
         {shader_of("", "c.x = x" + repeated(5000, " + sin(x * {0}.5)") + ";"),
          shader_of("", "c.x = float(x > 0" + repeated(5000, " && x != {0}") + ");"),
          shader_of("", repeated(3000, "if (k[0] == {0}) c.x = {1}; else ") + ";"),
          shader_of(table, repeated(400, "c.x += t[k[0] + {0}];")),
          shader_of(table + "float f(float a[4001]) { return a[k[0]]; }", repeated(6000, "c.x += f(t);")),
          shader_of("uniform B {" + repeated(500, "float m{0};") + "} b;", repeated(500, "c.x += b.m{0};")),
          shader_of("uniform float a[2000], b[2000];", "c.x = float(a == b);")})
        EXPECT_EQ(link_on_small_stack(text), "");
}

}  // namespace
}  // namespace planish::test
