/// The part of the glue that depends on the shaders: which word goes where.
#pragma once

#include <string>

#include "shader/geometry/link_stages.h"
#include "spirv/passes/subroutine.h"

namespace planish::geometry {

struct Wiring {
    const LinkDesc& desc;
    const spirv::Subroutine* vertex = nullptr;
    const spirv::Subroutine* geometry = nullptr;
    /// For each of the geometry shader's Reflection::inputs, as in VaryingBridge.
    std::vector<uint32_t> input_locations;

    /// Of what the last stage gives for one vertex: a multiple of four.
    uint32_t vertex_words() const;
};

/// Whether the words of an attribute are the shader's inputs as they are. Otherwise spirv::convert_input decodes them.
bool is_plain(const Fetch& fetch);
/// How many words the glue gives an input for that.
uint32_t given_words(const Fetch& fetch);

/// The whole source of the glue. Throws spirv::Malformed if a stage reads a built-in value that it cannot be given.
std::string glue_source(const Wiring& wiring);

}  // namespace planish::geometry
