/// The kinds of OpenGL that a context can be.
#pragma once

#include <cstdint>

namespace planish::gl {

/// A context has exactly one of the first three. A row of a table names the set that has it.
enum class Api : uint8_t {
    compatibility = 1,
    core = 2,
    es = 4,
    desktop = compatibility | core,
    not_core = compatibility | es,
    any = desktop | es,
};

constexpr bool includes(Api set, Api api) {
    return (static_cast<uint8_t>(set) & static_cast<uint8_t>(api)) != 0;
}

}  // namespace planish::gl
