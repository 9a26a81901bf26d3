/// What a geometry shader gives the rasteriser, given by a vertex shader instead.
#pragma once

#include "spirv/ports.h"

namespace planish::spirv {

/// A guest for link() that has only the outputs of a geometry shader. Its entry point takes the name, and fills them
/// from the words of `NAME_inputs`, in the order of Subroutine::outputs.
///
/// A vertex shader has no primitive id. With a location, one more word goes there in its place, as an unsigned integer.
Module keep_vertex_outputs(const Module& geometry, const std::string& name,
                           std::optional<uint32_t> primitive_id_location);

}  // namespace planish::spirv
