#include "formats/row_converter.h"

#include <algorithm>
#include <cstring>

#include "formats/pixel_operations.h"
#include "formats/small_floats.h"

namespace planish::gl {
namespace {

using Picks = std::array<uint8_t, 4>;
constexpr uint8_t pick_zero = 4, pick_one = 5;

/// Four packed bytes are four bytes in some order, and the order of one byte does not matter.
PixelLayout simplified(PixelLayout layout) {
    if (layout.type->name == GL_UNSIGNED_INT_8_8_8_8 || layout.type->name == GL_UNSIGNED_INT_8_8_8_8_REV) {
        if (layout.type->reversed == layout.swap_bytes)
            std::reverse(layout.components.begin(), layout.components.end());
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

template <typename Element, size_t ToCount>
void shuffle_elements(std::byte* to, const std::byte* from, size_t from_count, size_t pixels, Picks picks,
                      uint32_t one) {
    // A constant is read from one place for every pixel.
    const Element constants[] = {0, static_cast<Element>(one)};
    const std::byte* sources[ToCount];
    size_t strides[ToCount];
    for (size_t i = 0; i < ToCount; ++i) {
        const bool is_constant = picks[i] >= pick_zero;
        sources[i] = is_constant ? reinterpret_cast<const std::byte*>(&constants[picks[i] - pick_zero])
                                 : from + picks[i] * sizeof(Element);
        strides[i] = is_constant ? 0 : from_count * sizeof(Element);
    }
    for (size_t pixel = 0; pixel < pixels; ++pixel) {
        Element elements[ToCount];
        for (size_t i = 0; i < ToCount; ++i)
            std::memcpy(&elements[i], sources[i] + pixel * strides[i], sizeof(Element));
        std::memcpy(to + pixel * sizeof elements, elements, sizeof elements);
    }
}

/// By the count of elements written, from one.
template <typename Element>
constexpr std::array element_shuffles{shuffle_elements<Element, 1>, shuffle_elements<Element, 2>,
                                      shuffle_elements<Element, 3>, shuffle_elements<Element, 4>};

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

template <typename To, typename From, To (*function)(From)>
void map_elements(std::byte* to, const std::byte* from, size_t elements) {
    for (size_t i = 0; i < elements; ++i) {
        From given;
        std::memcpy(&given, from + i * sizeof given, sizeof given);
        const To made = function(given);
        std::memcpy(to + i * sizeof made, &made, sizeof made);
    }
}

float byte_to_float(uint8_t value) {
    return static_cast<float>(value) / 255;
}

uint8_t float_to_byte(float value) {
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): exact, since a double holds the product and it is not negative.
    return static_cast<uint8_t>((value > 0 ? (value < 1 ? value : 1) : 0) * 255.0 + 0.5);
}

uint16_t byte_to_half(uint8_t value) {
    return encode_half(byte_to_float(value));
}

uint16_t byte_to_short(uint8_t value) {
    return value * 257;
}

uint8_t short_to_byte(uint16_t value) {
    return static_cast<uint8_t>((value + 128) / 257);
}

/// The first byte of each pixel gets the highest bits.
template <int... Bits>
void pack_bytes(std::byte* to, const std::byte* from, size_t elements) {
    for (size_t pixel = 0; pixel < elements / sizeof...(Bits); ++pixel) {
        uint16_t word = 0;
        ((word = word << Bits | (static_cast<int>(*from++) * ((1 << Bits) - 1) + 127) / 255), ...);
        std::memcpy(to + pixel * sizeof word, &word, sizeof word);
    }
}

constexpr struct {
    GLenum to, from;
    RowConverter::Retype loop;
} retypes[] = {
    {GL_FLOAT, GL_UNSIGNED_BYTE, map_elements<float, uint8_t, byte_to_float>},
    {GL_FLOAT, GL_HALF_FLOAT, map_elements<float, uint16_t, decode_half>},
    {GL_HALF_FLOAT, GL_FLOAT, map_elements<uint16_t, float, encode_half>},
    {GL_HALF_FLOAT, GL_UNSIGNED_BYTE, map_elements<uint16_t, uint8_t, byte_to_half>},
    {GL_UNSIGNED_BYTE, GL_FLOAT, map_elements<uint8_t, float, float_to_byte>},
    {GL_UNSIGNED_BYTE, GL_UNSIGNED_SHORT, map_elements<uint8_t, uint16_t, short_to_byte>},
    {GL_UNSIGNED_SHORT, GL_UNSIGNED_BYTE, map_elements<uint16_t, uint8_t, byte_to_short>},
    {GL_UNSIGNED_SHORT_5_6_5, GL_UNSIGNED_BYTE, pack_bytes<5, 6, 5>},
    {GL_UNSIGNED_SHORT_4_4_4_4, GL_UNSIGNED_BYTE, pack_bytes<4, 4, 4, 4>},
    {GL_UNSIGNED_SHORT_5_5_5_1, GL_UNSIGNED_BYTE, pack_bytes<5, 5, 5, 1>},
};

RowConverter::Retype find_retype(const PixelLayout& to, const PixelLayout& from) {
    if (to.integer || !to.is_color() || to.swap_bytes || from.swap_bytes) return nullptr;
    for (const auto& row : retypes) {
        if (row.to == to.type->name && row.from == from.type->name) return row.loop;
    }
    return nullptr;
}

}  // namespace

RowConverter::RowConverter(const PixelLayout& to, const PixelLayout& from, const ConversionRules& rules)
    : to_(simplified(to)), from_(simplified(from)), rules_(rules) {
    if (rules_.operations && !rules_.operations->affect(from_)) rules_.operations = nullptr;
    rules_.clamp_color &= from_.is_color() && !from_.integer;
    rules_.sum_luminance &= to_.has(Component::luminance);
    retype_ = find_retype(to_, from_);
    plan_shuffle();
    through_texels_ = needs_texels();
    if (through_texels_) shuffles_ = false;
}

void RowConverter::plan_shuffle() {
    shuffles_ = to_.count != from_.count;
    for (uint8_t i = 0; i < to_.count; ++i) {
        picks_[i] = pick_for(to_.components[i], from_);
        shuffles_ |= picks_[i] != i && to_.components[i] != Component::unused;
    }
    if (!shuffles_ || from_.type->is_packed()) return;
    const Texel white{1, 1, 1, 1};
    const PixelLayout element{from_.type, {Component::red}, 1, from_.integer, from_.swap_bytes};
    encode_pixels(element, reinterpret_cast<std::byte*>(&one_), {&white, 1});
}

bool RowConverter::needs_texels() const {
    const Encoding encoding = from_.type->encoding;
    const bool is_unsigned = encoding == Encoding::unsigned_integer || encoding == Encoding::packed;
    const bool may_clamp = !is_unsigned && (rules_.clamp_color || from_.has(Component::depth));
    const bool has_same_type = to_.type == from_.type && to_.swap_bytes == from_.swap_bytes;
    return rules_.operations || rules_.sum_luminance || may_clamp || (!has_same_type && !retype_) ||
           (shuffles_ && from_.type->is_packed());
}

void RowConverter::shuffle(std::byte* to, const std::byte* from, size_t count) const {
    const size_t element_bytes = from_.type->bytes;
    const bool has_colors = from_.count >= 3 && picks_[1] == 1 && picks_[0] + picks_[2] == 2;
    const bool opaque = picks_[3] == pick_one;
    const bool plain_alpha = !opaque ? picks_[3] == 3 : from_.count == 3 || one_ == 0xFF;
    if (element_bytes == 1 && to_.count == 4 && has_colors && plain_alpha && count > 1) {
        const bool swaps = picks_[0] == 2;
        const auto loop = from_.count == 3 ? (swaps ? shuffle_words<3, true> : shuffle_words<3, false>)
                                           : (swaps ? shuffle_words<4, true> : shuffle_words<4, false>);
        // A word would reach past the last pixel of three bytes.
        const size_t words = from_.count == 3 ? count - 1 : count;
        loop(to, from, words, opaque ? one_ << 24 : 0);
        to += words * 4;
        from += words * from_.count;
        count -= words;
    }
    const auto& loops = element_bytes == 1   ? element_shuffles<uint8_t>
                        : element_bytes == 2 ? element_shuffles<uint16_t>
                                             : element_shuffles<uint32_t>;
    loops[to_.count - 1](to, from, from_.count, count, picks_, one_);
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
    if (is_copy()) {
        std::memcpy(to, from, count * to_.bytes());
        return;
    }
    if (shuffles_ && !retype_) return shuffle(to, from, count);
    if (!shuffles_ && !through_texels_) return retype_(to, from, count * to_.count);

    constexpr size_t most_at_once = 128, widest_pixel = 16;
    std::array<Texel, most_at_once> texels;
    std::array<std::byte, most_at_once * widest_pixel> between;
    for (size_t done = 0; done < count; done += most_at_once) {
        const size_t run = std::min(most_at_once, count - done);
        const std::byte* source = from + done * from_.bytes();
        std::byte* target = to + done * to_.bytes();
        if (through_texels_) {
            decode(source, {texels.data(), run});
            encode_pixels(to_, between.data(), {texels.data(), run});
            std::memcpy(target, between.data(), run * to_.bytes());
        } else {
            shuffle(between.data(), source, run);
            retype_(target, between.data(), run * to_.count);
        }
    }
}

}  // namespace planish::gl
