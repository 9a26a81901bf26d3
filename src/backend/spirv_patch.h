/// The edits that fit a module to a back end and to one pipeline.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "backend/backend.h"

namespace planish::backend {

/// Whether the words are a SPIR-V header followed by whole instructions. The other functions assume it.
bool is_well_formed(std::span<const uint32_t> spirv);

std::vector<uint32_t> capabilities_of(std::span<const uint32_t> spirv);

/// From a descriptor set and binding to a new binding.
using BindingMap = std::map<std::pair<uint32_t, uint32_t>, uint32_t>;

/// Moves the mapped resources into one set.
void move_bindings(std::span<uint32_t> spirv, const BindingMap& bindings, uint32_t set);

/// Gives the storage image at a binding a format, if it has none and SPIR-V can name this one. An image in an array, or
/// one that is passed to a function, is left alone.
void set_image_format(std::vector<uint32_t>& spirv, uint32_t binding, Format format);

/// Direct3D's points are one pixel wide; in Vulkan their size is undefined unless the vertex shader writes it.
void write_point_size(std::vector<uint32_t>& spirv);

/// Moves and retypes a pixel shader's inputs and outputs. False if an output cannot be retyped.
bool apply_variant(std::vector<uint32_t>& spirv, const Reflection& reflection, const Variant& variant);

}  // namespace planish::backend
