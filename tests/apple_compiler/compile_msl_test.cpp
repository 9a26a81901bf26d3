#include <gmock/gmock.h>

#include <filesystem>

#include "support/scratch.h"

namespace planish::test {
namespace {

using ::testing::HasSubstr;

/// A stand-in for Apple's compiler that refuses every pixel shader shows which ones it is given.
TEST(CompileMsl, NamesEachShaderThatTheCompilerRefuses) {
    const Scratch scratch;
    scratch.write("tools/xcrun", R"(#!/bin/sh
test "$4" = --version && exit
grep -q '^fragment ' shader.metal && echo "planted fault" && exit 1
echo library > shader.metallib
)");
    std::filesystem::permissions(scratch.path("tools/xcrun"), std::filesystem::perms::owner_all);
    scratch.write("cases/hlsl.shader_test", "[pixel shader]\nfloat4 main() : SV_Target { return 1; }\n");
    scratch.write("cases/glsl.shader_test",
                  "[require]\nGLSL >= 1.10\n[vertex shader]\nvoid main() { gl_Position = gl_Vertex; }\n"
                  "[fragment shader]\nvoid main() { gl_FragColor = vec4(0.5); }\n[test]\n");

    const Outcome outcome = scratch.run("PATH=\"$PWD/tools:$PATH\" '" COMPILE_MSL "' cases");
    EXPECT_EQ(outcome.status, 1) << outcome.err;
    for (const char* place : {"the interpreter", "the back end", "cases/hlsl.shader_test:1", "cases/glsl.shader_test"})
        EXPECT_THAT(outcome.out, HasSubstr(place + std::string(": xcrun metal failed:\nplanted fault")));
    EXPECT_THAT(outcome.out,
                ::testing::ContainsRegex("\n[1-9][0-9]* texts compiled, [0-9]+ refused; 0 shaders have no"));
}

}  // namespace
}  // namespace planish::test
