/// Converts rows of pixels from one layout to another, by the quickest way that gives the right values.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "formats/pixel_layout.h"

namespace planish::gl {

struct PixelOperations;

/// What happens to pixels between their decoding and their encoding.
struct ConversionRules {
    const PixelOperations* operations = nullptr;
    bool clamp_color = false;    ///< To the range from 0 to 1.
    bool sum_luminance = false;  ///< Luminance is red, green and blue together, as glReadPixels has it.
};

/// Common pixels take at most two tight loops: one puts their elements in order, and one changes their type. The rest
/// go through Texels.
class RowConverter {
public:
    RowConverter(const PixelLayout& to, const PixelLayout& from, const ConversionRules& rules = {});

    /// The bytes are right as they are.
    bool is_copy() const { return !through_texels_ && !shuffles_ && !retype_; }
    /// It only moves unsigned, normalised bytes into pixels of four, whose components are then `written`.
    bool reorders_four_bytes() const {
        return shuffles_ && !retype_ && to_.count == 4 && to_.type->name == GL_UNSIGNED_BYTE && !to_.integer;
    }
    const PixelLayout& read() const { return from_; }
    const std::array<Component, 4>& written() const { return to_.components; }

    /// It writes in order and never reads `to`, which may therefore be memory that the GPU reads.
    void convert(std::byte* to, const std::byte* from, size_t count) const;
    /// The first half of `convert`: the values that it would encode.
    void decode(const std::byte* from, std::span<Texel> texels) const;

    /// Changes the type of so many elements.
    using Retype = void (*)(std::byte* to, const std::byte* from, size_t elements);

private:
    bool needs_texels() const;
    void plan_shuffle();
    void shuffle(std::byte* to, const std::byte* from, size_t count) const;

    PixelLayout to_, from_;
    ConversionRules rules_;
    Retype retype_ = nullptr;
    bool through_texels_ = false;
    bool shuffles_ = false;
    std::array<uint8_t, 4> picks_{};  ///< For each element written: which one it is of those read, or zero or one.
    uint32_t one_ = 0;                ///< The bits of one in the type that is read.
};

}  // namespace planish::gl
