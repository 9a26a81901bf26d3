/// The sizes past which a source is refused. docs/shaders.md lists them for users.
#pragma once

#include <cstddef>
#include <cstdint>

namespace planish::compiler::limits {

inline constexpr size_t source_bytes = 16 << 20;  ///< All files together, counted each time they are included.
inline constexpr size_t includes = 4096;
inline constexpr size_t include_depth = 64;
inline constexpr size_t tokens = 2'000'000;           ///< After preprocessing.
inline constexpr size_t expanded_tokens = 8'000'000;  ///< Copied while macros are expanded.
inline constexpr size_t token_bytes = 65535;
inline constexpr size_t name_bytes = 1024;
inline constexpr uint32_t nesting = 256;      ///< Of statements, expressions, types, calls and macro arguments.
inline constexpr uint32_t operators = 65536;  ///< In one statement of GLSL, apart from those on constants.
inline constexpr uint32_t array_elements = 65536;
inline constexpr uint32_t components = 1 << 20;         ///< Scalars in one variable.
inline constexpr uint32_t buffer_components = 1 << 26;  ///< Scalars in a storage block.
inline constexpr size_t members = 4096;                 ///< Of a struct, a constant buffer or a list of annotations.
inline constexpr size_t parameters = 255;               ///< SPIR-V's own limit; also of a macro.
inline constexpr size_t overloads = 256;
inline constexpr size_t cases = 16383;            ///< SPIR-V's own limit.
inline constexpr size_t tree_bytes = 160 << 20;   ///< The checked program, its constants included.
inline constexpr size_t spirv_words = 8'000'000;  ///< Of one shader.
inline constexpr size_t flow_steps = 8'000'000;   ///< Past this check_flow stops, and accepts the shader.
inline constexpr size_t errors = 20;
inline constexpr size_t warnings = 50;

/// In a very large effect, a constant buffer with more variables reflects only those that the shader names.
inline constexpr size_t listed_uniforms = 256;

}  // namespace planish::compiler::limits
