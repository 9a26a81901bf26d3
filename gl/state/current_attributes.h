/// What a vertex shader reads for an attribute that has no array: the last value of glColor, glVertexAttrib and their
/// kin.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "api/attributes.h"
#include "planish/reflection.h"

namespace planish::gl {

struct AttributeValue {
    std::array<float, 4> words{0, 0, 0, 1};  ///< They hold the bits of integers where `type` says so.
    ScalarType type = ScalarType::float32;

    std::array<double, 4> numbers() const {
        std::array<double, 4> all{};
        for (size_t i = 0; i < all.size(); ++i) {
            all[i] = words[i];
            if (type == ScalarType::int32) all[i] = std::bit_cast<int32_t>(words[i]);
            if (type == ScalarType::uint32) all[i] = std::bit_cast<uint32_t>(words[i]);
        }
        return all;
    }
};

struct CurrentAttributes {
    CurrentAttributes() {
        values[attribute_normal].words = {0, 0, 1, 1};
        values[attribute_color].words = {1, 1, 1, 1};
        values[attribute_color_index].words[0] = 1;
        values[attribute_edge_flag].words[0] = 1;
    }

    /// A change sets dirty::current_attributes.
    std::array<AttributeValue, attribute_count> values;
};

}  // namespace planish::gl
