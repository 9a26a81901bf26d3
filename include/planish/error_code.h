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
    X(no_device)             /* No GPU or driver can run the back end. */                                    \
    X(device_lost)           /* The GPU was reset or removed. */                                             \
    X(out_of_memory)         /* The GPU's or the host's memory ran out. */                                   \
    X(driver_validation)     /* The driver's validation layer objects. */                                    \
    X(invalid_argument)      /* A descriptor or argument makes no sense. */                                  \
    X(stale_handle)          /* The object was destroyed, or never existed. */                               \
    X(out_of_bounds)         /* A range, slot or subresource lies outside its limit. */                      \
    X(misaligned)            /* An offset or box is not on the boundary it needs. */                         \
    X(wrong_usage)           /* The resource was not created for this use. */                                \
    X(format_mismatch)       /* Two formats that must agree do not. */                                       \
    X(missing_shader)        /* A draw or dispatch has no shader. */                                         \
    X(missing_target)        /* A draw has nothing to draw to. */                                            \
    X(missing_index_buffer)  /* An indexed draw has no index buffer. */                                      \
    X(stage_mismatch)        /* Shaders do not fit their stage or each other. */                             \
    X(input_layout_mismatch) /* The input layout does not feed the vertex shader. */                         \
    X(binding_mismatch)      /* A slot holds another kind of thing than the shader declares. */              \
    X(target_mismatch)       /* The targets do not fit each other or the pixel shader. */                    \
    X(input_is_target)       /* One call both reads and writes a subresource. */                             \
    X(short_constant_buffer) /* A constant buffer is smaller than the shader's. */                           \
    X(resource_mapped)       /* The resource is still mapped. */                                             \
    X(query_misuse)          /* A query is begun, ended or read out of turn. */                              \
    X(unbalanced_label)      /* A label is popped that was never pushed. */                                  \
    X(window_closed)         /* The native window is gone. */                                                \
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
