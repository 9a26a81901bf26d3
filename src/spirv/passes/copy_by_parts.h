#pragma once

#include "spirv/index.h"

namespace planish::spirv {

/// Keeps layouts out of values. A struct or an array is copied to or from a buffer or shared memory a scalar, vector or
/// matrix at a time, by a function whose size does not depend on any array's length. Only buffers have types with
/// offsets and strides, and a matrix that is stored by rows is written a scalar at a time.
///
/// In MSL a layout is a type of its own, with packed and padded members, which no assignment converts.
///
/// The module has no variable pointers. Gives nothing if there is nothing to change.
std::optional<Module> copy_by_parts(const Module& source, const Index& index);

}  // namespace planish::spirv
