#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

namespace planish::compiler {

/// FNV-1a. Identifiers are too short for a wider hash to pay. `hash` is that of what comes before `text`.
constexpr uint32_t hash_name(std::string_view text, uint32_t hash = 2166136261U) {
    for (const char c : text) hash = (hash ^ static_cast<uint8_t>(c)) * 16777619U;
    return hash;
}

/// Finds the rows of a constant table by their `text`. It is built by the compiler, so it costs no start-up time.
template <typename Row, size_t count>
class NameIndex {
public:
    constexpr explicit NameIndex(const Row (&rows)[count]) : rows_(rows) {
        for (size_t row = 0; row < count; ++row) {
            size_t slot = hash_name(rows[row].text) % size;
            while (slots_[slot]) slot = (slot + 1) % size;
            slots_[slot] = static_cast<uint16_t>(row + 1);
        }
    }

    /// The first row with that text, or null.
    const Row* find(std::string_view text) const { return find(text, hash_name(text)); }
    const Row* find(std::string_view text, uint32_t hash) const {
        for (size_t slot = hash % size; slots_[slot]; slot = (slot + 1) % size) {
            if (rows_[slots_[slot] - 1].text == text) return &rows_[slots_[slot] - 1];
        }
        return nullptr;
    }

private:
    static constexpr size_t size = std::bit_ceil(count * 3);
    const Row* rows_;
    std::array<uint16_t, size> slots_{};
};

}  // namespace planish::compiler
