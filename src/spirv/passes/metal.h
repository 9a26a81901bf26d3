/// The passes that only Metal needs, in the order that shader/msl/lowering.cpp runs them. Each is given an index of its
/// source, and gives nothing if there is nothing to change.
#pragma once

#include "spirv/index.h"

namespace planish::spirv {

/// Gives each member of a block of built-in values that is used, and the position, a variable of its own, and drops the
/// block. A block that is loaded or stored whole stays.
std::optional<Module> split_built_in_blocks(const Module& source, const Index& index);

/// The location of the first cull distance, which is beyond any that a shader may use.
inline constexpr uint32_t cull_distance_location = 64;

/// Gives a stage the inputs and outputs that Metal has: a scalar or a vector at each location. Any other variable
/// becomes private, and a new entry point copies it in or out around the old one.
///
/// Metal has no cull distances, so each becomes a further clip distance, and a varying for the pixel shader to read.
std::optional<Module> flatten_interface(const Module& source, const Index& index);

/// Keeps layouts out of values. A struct or an array is copied to or from a buffer or shared memory a scalar, vector or
/// matrix at a time, by a function whose size does not depend on any array's length. Only buffers have types with
/// offsets and strides, and a matrix that is stored by rows is written a scalar at a time.
///
/// In MSL a layout is a type of its own, with packed and padded members, which no assignment converts.
///
/// The module has no variable pointers.
std::optional<Module> copy_by_parts(const Module& source, const Index& index);

/// Has each atomic operation on a whole variable go through an access chain with no subscripts. SPIRV-Cross 1.3.239
/// passes a function the globals that it loads, stores or chains, and no others.
std::optional<Module> chain_atomic_pointers(const Module& source, const Index& index);

/// Of specialization constants with one id, all but the first become expressions of that one. Metal wants each function
/// constant to have an index of its own. Throws unless they are all integers or all booleans.
std::optional<Module> merge_spec_ids(const Module& source, const Index& index);

/// Metal wants a point size from a vertex shader that draws points, and refuses one from any other. This makes the
/// shader's own size private. With `spec_id`, the shader gives that size, or else one pixel, where a new boolean
/// specialization constant of that id is true. Without it the shader gives none.
///
/// The size must be no member of a block.
std::optional<Module> make_point_size_optional(const Module& source, const Index& index,
                                               std::optional<uint32_t> spec_id);

}  // namespace planish::spirv
