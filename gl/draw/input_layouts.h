#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <unordered_map>

#include "context.h"
#include "planish/state.h"

namespace planish::gl {

/// Each array is a stream of its own, at offset zero. So a layout, and with it a pipeline, depends only on the formats
/// and not on how the program has interleaved them.
class InputLayouts {
public:
    /// It is one word, so that it is stored, compared and hashed as one.
    struct Input {
        Input() = default;
        Input(uint8_t location, Format format, uint32_t divisor)
            : word(uint64_t{divisor} << 32 | static_cast<uint64_t>(format) << 8 | location) {}

        uint8_t location() const { return static_cast<uint8_t>(word); }
        Format format() const { return static_cast<Format>(static_cast<uint32_t>(word) >> 8); }
        uint32_t divisor() const { return word >> 32; }
        bool operator==(const Input&) const = default;

        uint64_t word = 0;
    };

    struct Key {
        std::span<const Input> used() const { return {inputs.data(), count}; }
        bool operator==(const Key& other) const { return std::ranges::equal(used(), other.used()); }

        uint32_t count = 0;
        std::array<Input, max_vertex_buffers> inputs;  ///< By slot.
    };

    InputLayouts() = default;
    InputLayouts(const InputLayouts&) = delete;
    ~InputLayouts() { clear(); }

    InputLayout find(const Key& key) {
        const Layouts::value_type*& recent = recent_[Hash()(key) >> (64 - recent_bits)];
        if (!recent || recent->first != key) recent = &look_up(key);
        return recent->second;
    }

private:
    static constexpr uint32_t recent_bits = 7;

    struct Hash {
        size_t operator()(const Key& key) const noexcept {
            uint64_t hash = 0;
            for (const Input& input : key.used()) hash = std::rotl(hash, 19) + input.word;
            return (hash ^ hash >> 32) * 0x9E3779B97F4A7C15;
        }
    };
    using Layouts = std::unordered_map<Key, InputLayout, Hash>;

    const Layouts::value_type& look_up(const Key& key);
    void clear();

    Layouts layouts_;
    std::array<const Layouts::value_type*, size_t{1} << recent_bits> recent_{};  ///< By the top bits of the hash.
};

}  // namespace planish::gl
