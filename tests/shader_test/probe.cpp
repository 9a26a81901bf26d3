#include "shader_test/probe.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <span>

namespace planish::shader_test {
namespace {

bool is_float(NumberType type) {
    return type == NumberType::f32 || type == NumberType::f64;
}

double float_value(uint64_t bits, NumberType type) {
    return type == NumberType::f64 ? std::bit_cast<double>(bits) : std::bit_cast<float>(static_cast<uint32_t>(bits));
}

/// Numbers the values of a type in order, so that neighbours differ by one. Both zeros have the same rank.
uint64_t rank_of(uint64_t bits, NumberType type) {
    const uint64_t sign = uint64_t{1} << (size_of(type) * 8 - 1);
    if (is_float(type)) return bits & sign ? sign - (bits ^ sign) : sign + bits;
    return type == NumberType::i32 || type == NumberType::i64 ? bits ^ sign : bits;
}

bool matches(uint64_t expected, uint64_t actual, const Probe& probe) {
    if (expected == actual) return true;
    if (is_float(probe.type)) {
        const bool expected_nan = std::isnan(float_value(expected, probe.type));
        const bool actual_nan = std::isnan(float_value(actual, probe.type));
        if (expected_nan || actual_nan) return expected_nan && actual_nan;
    }
    const uint64_t a = rank_of(expected, probe.type);
    const uint64_t b = rank_of(actual, probe.type);
    return (a > b ? a - b : b - a) <= probe.tolerance;
}

std::string spell(uint64_t bits, NumberType type) {
    switch (type) {
    case NumberType::f32: return fmt::format("{}", static_cast<float>(float_value(bits, type)));
    case NumberType::f64: return fmt::format("{}", float_value(bits, type));
    case NumberType::i32: return fmt::format("{}", static_cast<int32_t>(bits));
    case NumberType::i64: return fmt::format("{}", static_cast<int64_t>(bits));
    default: return bits < 256 ? fmt::format("{}", bits) : fmt::format("{:#x}", bits);
    }
}

std::string spell(std::span<const uint64_t> components, NumberType type) {
    std::string text;
    for (const uint64_t bits : components) text += (text.empty() ? "(" : ", ") + spell(bits, type);
    return text + ")";
}

}  // namespace

std::string find_mismatch(const Probe& probe, const Readback& readback) {
    const size_t components = probe.expected.size();
    const size_t component_size = size_of(probe.type);
    const size_t column_size = components * component_size;
    const size_t columns = readback.row_size / column_size;
    const size_t rows = columns == 0 ? 0 : readback.bytes.size() / readback.row_size;
    const size_t right = probe.whole ? columns : probe.right;
    const size_t bottom = probe.whole ? rows : probe.bottom;
    if (rows == 0 || right > columns || bottom > rows) {
        return fmt::format("the probe reaches outside the resource, which holds {} by {} such values", columns, rows);
    }
    for (size_t y = probe.top; y < bottom; ++y) {
        const std::byte* row = readback.bytes.data() + y * readback.row_size;
        for (size_t x = probe.left; x < right; ++x) {
            const std::byte* value = row + x * column_size;
            if (x > probe.left && std::memcmp(value, value - column_size, column_size) == 0) continue;
            uint64_t actual[4] = {};
            bool holds = true;
            for (size_t i = 0; i < components; ++i) {
                std::memcpy(&actual[i], value + i * component_size, component_size);
                holds &= matches(probe.expected[i], actual[i], probe);
            }
            if (holds) continue;
            return fmt::format("at ({}, {}): expected {}{}, got {}", x, y, spell(probe.expected, probe.type),
                               probe.tolerance ? fmt::format(" within {} ulp", probe.tolerance) : "",
                               spell({actual, components}, probe.type));
        }
    }
    return {};
}

}  // namespace planish::shader_test
