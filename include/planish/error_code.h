/// The name of everything that can go wrong.
#pragma once

#include <cstdint>
#include <string_view>

namespace planish {

// clang-format off
#define PLANISH_ERROR_CODES(X)                                                                               \
    X(file_unreadable)       /* A file is missing or cannot be read. */                                      \
    X(file_unwritable)       /* A file cannot be written. */                                                 \
    X(invalid_shader)        /* A shader's source or SPIR-V is at fault. */                                  \
    X(unsupported_feature)   /* The request is valid, but Planish or this device lacks the feature. */       \
    X(unknown_entry_point)   /* No function has that name, or its stage cannot be told. */                   \
    X(unknown_technique)     /* The effect has no such technique or pass. */                                 \
    X(unknown_uniform)       /* The shader has no uniform, resource or option of that name. */
// clang-format on

enum class ErrorCode : uint8_t {
#define PLANISH_ENUMERATOR(name) name,
    PLANISH_ERROR_CODES(PLANISH_ENUMERATOR)
#undef PLANISH_ENUMERATOR
};

/// The code as messages spell it, such as "invalid-shader".
std::string_view to_string(ErrorCode code);

}  // namespace planish
