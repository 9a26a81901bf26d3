/// How a pixel shader's inputs meet a vertex shader's outputs. A device and a bundle must agree on it.
#pragma once

#include <utility>

#include "planish/reflection.h"
#include "planish/result.h"
#include "spirv/input_conversion.h"

namespace planish {

/// Booleans cross between stages, and lie in resources, as unsigned integers.
constexpr ScalarType carried(ScalarType scalar) {
    return scalar == ScalarType::boolean ? ScalarType::uint32 : scalar;
}

constexpr std::string_view name_of(ScalarType scalar) {
    return scalar == ScalarType::float32 ? "float" : scalar == ScalarType::int32 ? "int" : "uint";
}

/// The varying or the attribute with the semantic and the index of `wanted`, or null.
template <typename List>
const typename List::value_type* find_semantic(const List& all, const auto& wanted) {
    for (const auto& each : all) {
        if (each.index == wanted.index && each.semantic == wanted.semantic) return &each;
    }
    return nullptr;
}

/// Puts it at the location after the others, which it returns.
uint32_t add_varying(std::vector<Varying>& varyings, Varying added);

struct VaryingBridge {
    /// For each input, the location of the output with its semantic, or no_location. Empty where all agree already.
    std::vector<uint32_t> locations;
    /// The inputs that get fewer components than they declare, or none. Direct3D leaves the rest undefined.
    std::vector<InputConversion> conversions;
    std::optional<Error> mismatch;  ///< Of the first of those.
};

VaryingBridge bridge_varyings(const Reflection& vertex, const Reflection& pixel, std::string_view vertex_label = {},
                              std::string_view pixel_label = {});

/// The bridge's locations, if it has no mismatch.
Result<std::vector<uint32_t>> match_varyings(const Reflection& vertex, const Reflection& pixel);

/// MslDesc::input_components, for a pixel shader whose inputs are at the `locations` that match_varyings gave.
std::vector<std::pair<uint32_t, uint32_t>> wider_outputs(const Reflection& vertex, const Reflection& pixel,
                                                         const std::vector<uint32_t>& locations);

/// Direct3D passes an int to a uint as it is. Vulkan and Metal want one type, so these outputs of the vertex shader, by
/// location, take the pixel shader's.
std::vector<std::pair<uint32_t, ScalarType>> retyped_outputs(const Reflection& vertex, const Reflection& pixel);

}  // namespace planish
