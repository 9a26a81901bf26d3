#include "formats/row_converter.h"

#include <algorithm>
#include <cstring>

#include "formats/pixel_operations.h"

namespace planish::gl {
namespace {

using Picks = std::array<uint8_t, 4>;
constexpr uint8_t pick_zero = 4, pick_one = 5;

/// Four packed bytes are four bytes in some order, and the order of one byte does not matter.
PixelLayout simplified(PixelLayout layout) {
    if (layout.type->name == GL_UNSIGNED_INT_8_8_8_8 || layout.type->name == GL_UNSIGNED_INT_8_8_8_8_REV) {
        if (layout.type->reversed == layout.swap_bytes) std::reverse(layout.components.begin(), layout.components.end());
        layout.type = find_pixel_type(GL_UNSIGNED_BYTE);
    }
    if (layout.type->name == GL_HALF_FLOAT_OES) layout.type = find_pixel_type(GL_HALF_FLOAT);
    if (layout.type->bytes == 1) layout.swap_bytes = false;
    return layout;
}

uint8_t pick_for(Component wanted, const PixelLayout& from) {
    if (wanted == Component::luminance) wanted = Component::red;
    if (wanted == Component::unused) return pick_one;
    for (uint8_t i = 0; i < from.count; ++i) {
        const Component given = from.components[i];
        if (given == wanted || (given == Component::luminance && wanted <= Component::blue)) return i;
    }
    return wanted == Component::alpha ? pick_one : pick_zero;
}

template <typename Element>
void shuffle_elements(std::byte* to, size_t to_count, const std::byte* from, size_t from_count, size_t pixels,
                      const Picks& picks, const std::byte* one) {
    const Element zero = 0;
    for (size_t i = 0; i < to_count; ++i) {
        const bool is_constant = picks[i] >= pick_zero;
        const std::byte* constant = picks[i] == pick_one ? one : reinterpret_cast<const std::byte*>(&zero);
        const std::byte* source = is_constant ? constant : from + picks[i] * sizeof(Element);
        const size_t stride = is_constant ? 0 : from_count * sizeof(Element);
        for (size_t pixel = 0; pixel < pixels; ++pixel)
            std::memcpy(to + (pixel * to_count + i) * sizeof(Element), source + pixel * stride, sizeof(Element));
    }
}

/// From three or four bytes to four, a word at a time, which compilers turn into vector shuffles.
template <size_t FromBytes, bool SwapsRedAndBlue>
void shuffle_words(std::byte* to, const std::byte* from, size_t pixels, uint32_t forced_bits) {
    for (size_t pixel = 0; pixel < pixels; ++pixel) {
        uint32_t word = 0;
        std::memcpy(&word, from + pixel * FromBytes, sizeof word);
        if (FromBytes == 3) word &= 0xFF'FFFF;
        if (SwapsRedAndBlue) word = (word & 0xFF00'FF00) | (word >> 16 & 0xFF) | (word & 0xFF) << 16;
        word |= forced_bits;
        std::memcpy(to + pixel * sizeof word, &word, sizeof word);
    }
}

}  // namespace

RowConverter::RowConverter(const PixelLayout& to, const PixelLayout& from, const ConversionRules& rules)
    : to_(simplified(to)), from_(simplified(from)), rules_(rules) {
    if (rules_.operations && !rules_.operations->affect(from_)) rules_.operations = nullptr;
    rules_.clamp_color &= from_.is_color() && !from_.integer;
    rules_.sum_luminance &= to_.has(Component::luminance);
    method_ = choose_method();
}

RowConverter::Method RowConverter::choose_method() {
    const Encoding encoding = from_.type->encoding;
    const bool is_unsigned = encoding == Encoding::unsigned_integer || encoding == Encoding::packed;
    const bool may_clamp = !is_unsigned && (rules_.clamp_color || from_.has(Component::depth));
    if (rules_.operations || rules_.sum_luminance || may_clamp || to_.type != from_.type ||
        to_.swap_bytes != from_.swap_bytes)
        return Method::through_texels;
    bool same = to_.count == from_.count;
    for (uint8_t i = 0; i < to_.count; ++i) {
        picks_[i] = pick_for(to_.components[i], from_);
        same &= picks_[i] == i || to_.components[i] == Component::unused;
    }
    return same ? Method::copy : to_.type->is_packed() ? Method::through_texels : Method::shuffle;
}

void RowConverter::shuffle(std::byte* to, const std::byte* from, size_t count) const {
    std::array<std::byte, 16> ones{};
    const Texel white{1, 1, 1, 1};
    encode_pixels(to_, ones.data(), {&white, 1});

    const bool has_colors = from_.count >= 3 && picks_[1] == 1 && picks_[0] + picks_[2] == 2;
    const bool opaque = picks_[3] == pick_one;
    const bool plain_alpha = !opaque ? picks_[3] == 3 : from_.count == 3 || ones[3] == std::byte{0xFF};
    if (to_.bytes() == 4 && to_.count == 4 && has_colors && plain_alpha && count > 1) {
        const bool swaps = picks_[0] == 2;
        const auto loop = from_.count == 3 ? (swaps ? shuffle_words<3, true> : shuffle_words<3, false>)
                                           : (swaps ? shuffle_words<4, true> : shuffle_words<4, false>);
        // A word would reach past the last pixel of three bytes.
        const size_t words = count - 1;
        loop(to, from, words, opaque ? static_cast<uint32_t>(ones[3]) << 24 : 0);
        to += words * 4;
        from += words * from_.count;
        count = 1;
    }
    const auto loop = to_.type->bytes == 1   ? shuffle_elements<uint8_t>
                      : to_.type->bytes == 2 ? shuffle_elements<uint16_t>
                                             : shuffle_elements<uint32_t>;
    loop(to, to_.count, from, from_.count, count, picks_, ones.data());
}

void RowConverter::decode(const std::byte* from, std::span<Texel> texels) const {
    decode_pixels(from_, from, texels);
    if (rules_.operations) rules_.operations->apply(from_, texels);
    if (from_.has(Component::depth)) {
        for (Texel& texel : texels) texel[0] = saturate(texel[0]);
    }
    if (!rules_.sum_luminance && !rules_.clamp_color) return;
    for (Texel& texel : texels) {
        if (rules_.sum_luminance) texel[0] += texel[1] + texel[2];
        if (!rules_.clamp_color) continue;
        for (double& value : texel) value = saturate(value);
    }
}

void RowConverter::convert(std::byte* to, const std::byte* from, size_t count) const {
    if (method_ == Method::copy) {
        std::memcpy(to, from, count * to_.bytes());
        return;
    }
    if (method_ == Method::shuffle) return shuffle(to, from, count);
    std::array<Texel, 128> texels;
    for (size_t done = 0; done < count; done += texels.size()) {
        const std::span run(texels.data(), std::min(texels.size(), count - done));
        decode(from + done * from_.bytes(), run);
        encode_pixels(to_, to + done * to_.bytes(), run);
    }
}

}  // namespace planish::gl
