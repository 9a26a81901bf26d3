/// Compiling a snippet in a test.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "planish/shader.h"
#include "planish/spirv.h"

namespace planish::test {

/// Compiles `main`, and fails the test if the SPIR-V is not valid.
inline Result<ShaderCode> compile_hlsl(const std::string& text, const SourceDesc& desc = {},
                                       std::optional<Stage> stage = {}) {
    const Result<ShaderSource> source = ShaderSource::parse(text, "a.hlsl", desc);
    if (!source) return source.error();
    Result<ShaderCode> code = source->compile("main", stage);
    if (code) {
        const Result<> valid = validate_spirv(code->spirv);
        EXPECT_TRUE(valid) << valid.error().message;
    }
    return code;
}

/// The error's message, or "compiles".
inline std::string complaint(const std::string& text, const SourceDesc& desc = {}) {
    const Result<ShaderCode> code = compile_hlsl(text, desc);
    return code ? "compiles" : code.error().message;
}

inline std::string pixel_shader(const std::string& body, const std::string& globals = "") {
    return globals + "\nfloat4 main(float4 p : SV_Position) : SV_Target {\n" + body + "\n}";
}

inline std::string repeat(const std::string& text, size_t count) {
    std::string result;
    for (size_t i = 0; i < count; ++i) result += text;
    return result;
}

}  // namespace planish::test
