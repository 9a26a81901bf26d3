/// Modules for the tests of src/spirv. Khronos's tools make them, and judge what becomes of them.
#pragma once

#include <gmock/gmock.h>

#include <cstring>

#include "shader/foreign.h"
#include "spirv/module.h"

namespace planish::test {

inline std::vector<uint32_t> words_in(const std::string& bytes) {
    std::vector<uint32_t> words(bytes.size() / 4);
    std::memcpy(words.data(), bytes.data(), words.size() * 4);
    return words;
}

inline spirv::Module glsl_module(const std::string& stage, const std::string& body) {
    return spirv::read(words_in(glslang(stage, body))).value();
}

/// Checks that the module is valid, and disassembles it.
inline std::string checked_text(const spirv::Module& module) {
    const std::vector<uint32_t> words = spirv::write(module);
    const Result<void> valid = validate_spirv(words);
    EXPECT_TRUE(valid) << valid.error().message;
    return disassemble({.spirv = words});
}

inline size_t occurrences(const std::string& text, std::string_view part) {
    size_t count = 0;
    for (size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++count;
    return count;
}

}  // namespace planish::test
