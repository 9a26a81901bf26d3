#pragma once

#include <utility>

#include "planish/reflection.h"
#include "spirv/input_conversion.h"
#include "spirv/module.h"

namespace planish::spirv {

/// What one pipeline asks of a shader. The default asks nothing.
struct Variant {
    /// For each of Reflection::inputs, the location of the vertex shader's output. Empty where all agree already.
    std::span<const uint32_t> input_locations;
    /// The outputs, by location, whose bits go unconverted to a target of another type.
    std::span<const std::pair<uint32_t, ScalarType>> output_types;
    bool dual_source = false;  ///< Output 1 is the second source of target 0.
    std::span<const InputConversion> input_conversions;
    bool flip_y = false, restore_depth = false;  ///< As adjust_clip_space takes them.
    bool per_sample = false;
};

/// Moves, retypes and adjusts inputs and outputs. Nothing if an output that needs another type is not only ever stored
/// whole, or if the module is malformed.
std::optional<Module> apply_variant(Module module, const Reflection& reflection, const Variant& variant);

}  // namespace planish::spirv
