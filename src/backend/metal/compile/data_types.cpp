#include "backend/metal/compile/data_types.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <cstring>

namespace planish::backend::metal {
namespace {

/// A scalar. Its vectors of 2, 3 and 4 are the next three enumerators.
struct ScalarRow {
    MTLDataType first;
    const char* name;
    uint32_t bytes;
    ScalarType wide;
};

constexpr ScalarRow scalar_rows[] = {
    {MTLDataTypeFloat, "float", 4, ScalarType::float32}, {MTLDataTypeHalf, "half", 2, ScalarType::float32},
    {MTLDataTypeInt, "int", 4, ScalarType::int32},       {MTLDataTypeUInt, "uint", 4, ScalarType::uint32},
    {MTLDataTypeShort, "short", 2, ScalarType::int32},   {MTLDataTypeUShort, "ushort", 2, ScalarType::uint32},
    {MTLDataTypeChar, "char", 1, ScalarType::int32},     {MTLDataTypeUChar, "uchar", 1, ScalarType::uint32},
    {MTLDataTypeBool, "bool", 1, ScalarType::boolean},
};

const ScalarRow* row_of(MTLDataType type) {
    for (const ScalarRow& row : scalar_rows) {
        if (type >= row.first && type < row.first + 4) return &row;
    }
    return nullptr;
}

/// IEEE 754's binary16, rounded to the nearest.
uint32_t half_bits(double value) {
    const uint32_t sign = std::signbit(value) << 15;
    if (std::isnan(value)) return 0x7E00;
    if (std::abs(value) >= 65520) return sign | 0x7C00;
    const int exponent = std::ilogb(std::fmax(std::abs(value), 0x1p-14));
    // The leading one adds itself to the exponent's field, as does a carry from rounding.
    return sign | (((exponent + 14) << 10) + std::lrint(std::ldexp(std::abs(value), 10 - exponent)));
}

std::optional<uint32_t> bits_in(const ScalarRow& row, double value) {
    if (row.wide == ScalarType::boolean) return value != 0;
    if (row.first == MTLDataTypeHalf) return half_bits(value);
    if (row.first == MTLDataTypeFloat) return std::bit_cast<uint32_t>(static_cast<float>(value));
    const double range = std::ldexp(1, 8 * static_cast<int>(row.bytes));
    const double least = row.wide == ScalarType::int32 ? -range / 2 : 0;
    if (value != std::trunc(value) || value < least || value >= least + range) return {};
    return static_cast<uint32_t>(static_cast<int64_t>(value));
}

}  // namespace

std::string name_of(MTLDataType type) {
    const ScalarRow* row = row_of(type);
    if (!row) return fmt::format("of MTLDataType {}", NSUInteger{type});
    return type == row->first ? row->name : fmt::format("{}{}", row->name, type - row->first + 1);
}

ScalarType scalar_of_texel(MTLDataType type) {
    const ScalarRow* row = row_of(type);
    return row ? row->wide : ScalarType::uint32;
}

bool pack(std::span<const double> values, MTLDataType type, std::span<std::byte, 16> bytes) {
    const ScalarRow* row = row_of(type);
    if (!row || values.size() != type - row->first + 1) return false;
    for (size_t i = 0; i < values.size(); ++i) {
        const std::optional<uint32_t> bits = bits_in(*row, values[i]);
        if (!bits) return false;
        std::memcpy(&bytes[i * row->bytes], &*bits, row->bytes);
    }
    return true;
}

}  // namespace planish::backend::metal
