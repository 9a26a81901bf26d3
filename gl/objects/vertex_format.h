/// How one attribute of a vertex lies in memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "api/khronos.h"
#include "planish/format.h"
#include "state/current_attributes.h"

namespace planish::gl {

/// What a shader gets for an integer.
enum class Conversion : uint8_t { to_float, normalized, none };

struct VertexFormat {
    VertexFormat() = default;
    /// The arguments of glVertexAttribPointer, which must be valid. `size` may be GL_BGRA.
    VertexFormat(GLint size, GLenum component_type, Conversion converted = Conversion::to_float);

    GLint size() const { return bgra ? GL_BGRA : components; }
    /// Reads one element, and fills it out from (0, 0, 0, 1).
    AttributeValue decode(const std::byte* element) const;
    bool operator==(const VertexFormat&) const = default;

    uint16_t type = GL_FLOAT;
    uint8_t components = 4;
    uint8_t bytes = 16;
    bool bgra = false;
    Conversion conversion = Conversion::to_float;
    Format fetched = Format::rgba32_float;  ///< For doubles, which no GPU fetches: the floats that they become.
};

}  // namespace planish::gl
