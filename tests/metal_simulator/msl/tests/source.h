#pragma once

#include <gmock/gmock.h>

#include "metal_simulator/msl/library.h"

namespace planish::air {

/// The body starts on line 3.
inline std::string with_header(std::string_view body) {
    return "#include <metal_stdlib>\nusing namespace metal;\n" + std::string(body);
}

/// The function named `f`.
inline Program program_of(std::string_view body, const ConstantValues& constants = {}) {
    return Library::compile(with_header(body), {310}).value().specialize("f", constants).value();
}

template <typename Range>
Bindings with_buffer(Range& values) {
    return {.buffers = {std::as_writable_bytes(std::span(values))}};
}

}  // namespace planish::air
