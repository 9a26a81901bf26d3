#include "shader/random/types.h"

#include <fmt/core.h>

#include <algorithm>

namespace planish::test {
namespace {

using Kind = RandomType::Kind;

RandomType repeated(Kind kind, const RandomType& part, size_t count) {
    return {kind, part.scalar, std::vector(count, part)};
}

uint32_t rounded_up(uint32_t value, uint32_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

/// A matrix is laid out as an array of its columns, or of its rows.
RandomType as_stored(const RandomType& type, BufferLayout layout) {
    if (type.kind != Kind::matrix || !layout.transposed) return type;
    const RandomType row = repeated(Kind::vector, {}, type.parts.size());
    return repeated(Kind::array, row, type.parts[0].parts.size());
}

uint32_t alignment_of(const RandomType& type, BufferLayout layout) {
    if (type.kind == Kind::scalar || layout.packing == Packing::scalar) return 4;
    if (type.kind == Kind::vector) {
        if (layout.packing == Packing::constant_buffer) return 4;
        return type.parts.size() == 2 ? 8 : 16;
    }
    uint32_t alignment = layout.packing == Packing::std430 ? 4 : 16;
    const RandomType stored = as_stored(type, layout);
    for (const RandomType& part : stored.parts) alignment = std::max(alignment, alignment_of(part, layout));
    return alignment;
}

/// Puts a value at the first offset from `end` that suits it, and returns where the next may start.
uint32_t place(const RandomType& type, BufferLayout layout, const std::string& path, uint32_t end,
               std::vector<Leaf>& leaves) {
    const uint32_t alignment = alignment_of(type, layout);
    end = rounded_up(end, alignment);
    if (type.kind == Kind::scalar) {
        leaves.push_back({path, type.scalar, end});
        return end + 4;
    }
    const bool in_registers = layout.packing == Packing::constant_buffer;
    if (in_registers && type.kind == Kind::vector && end % 16 + 4 * type.parts.size() > 16) end = rounded_up(end, 16);

    const RandomType stored = as_stored(type, layout);
    std::vector<Leaf> own;
    for (size_t i = 0; i < stored.parts.size(); ++i) {
        if (type.kind == Kind::array || type.kind == Kind::matrix) end = rounded_up(end, alignment);
        end = place(stored.parts[i], layout, path + stored.selector(i), end, own);
    }
    if (stored.kind == type.kind) {
        leaves.insert(leaves.end(), own.begin(), own.end());
    } else {
        const size_t columns = type.parts.size(), rows = stored.parts.size();
        for (size_t i = 0; i < own.size(); ++i) {
            const size_t column = i / rows, row = i % rows;
            leaves.push_back(
                {fmt::format("{}[{}][{}]", path, column, row), type.scalar, own[row * columns + column].offset});
        }
    }
    return in_registers || type.kind == Kind::vector ? end : rounded_up(end, alignment);
}

}  // namespace

std::string RandomType::selector(size_t part) const {
    return kind == Kind::structure ? fmt::format(".m{}", part) : fmt::format("[{}]", part);
}

bool RandomType::is_all_real() const {
    if (kind == Kind::scalar) return scalar == RandomScalar::real;
    return std::all_of(parts.begin(), parts.end(), [](const RandomType& part) { return part.is_all_real(); });
}

uint32_t RandomType::locations() const {
    if (kind <= Kind::vector) return 1;
    uint32_t sum = 0;
    for (const RandomType& part : parts) sum += part.locations();
    return sum;
}

std::vector<Leaf> leaves_of(const RandomType& type, BufferLayout layout, uint32_t offset) {
    std::vector<Leaf> leaves;
    place(type, layout, "", offset, leaves);
    return leaves;
}

RandomType TypeWriter::make(TypeChoices choices) {
    if (choices.depth == 0 || dice_.one_in(4)) {
        if (dice_.one_in(3)) {
            const RandomType column = repeated(Kind::vector, {}, dice_.between(2, 4));
            return repeated(Kind::matrix, column, dice_.between(2, 4));
        }
        RandomType scalar;
        if (dice_.one_in(2)) scalar.scalar = static_cast<RandomScalar>(dice_.between(1, choices.booleans ? 3 : 2));
        const uint32_t components = dice_.between(1, 4);
        return components == 1 ? scalar : repeated(Kind::vector, scalar, components);
    }
    --choices.depth;
    if (!choices.structs || dice_.one_in(2)) {
        const RandomType element = make(choices);
        return repeated(Kind::array, element, dice_.between(1, 3));
    }
    RandomType structure{Kind::structure};
    std::string members;
    for (uint32_t i = 0, count = dice_.between(1, 3); i < count; ++i) {
        structure.parts.push_back(make(choices));
        members += fmt::format(" {};", declare(structure.parts.back(), fmt::format("m{}", i)));
    }
    structure.number = structs_++;
    definitions_ += fmt::format("struct {} {{{} }};\n", name_of(structure), members);
    return structure;
}

std::string TypeWriter::name_of(const RandomType& type) const {
    constexpr const char* scalars[] = {"float", "int", "uint", "bool"};
    constexpr const char* vectors[] = {"vec", "ivec", "uvec", "bvec"};
    const auto scalar = static_cast<size_t>(type.scalar);
    switch (type.kind) {
    case Kind::scalar: return scalars[scalar];
    case Kind::vector: return fmt::format("{}{}", (is_hlsl_ ? scalars : vectors)[scalar], type.parts.size());
    case Kind::matrix:
        return fmt::format("{}{}x{}", is_hlsl_ ? "float" : "mat", type.parts.size(), type.parts[0].parts.size());
    default: return fmt::format("S{}", type.number);
    }
}

std::string TypeWriter::declare(const RandomType& type, const std::string& name) const {
    if (type.kind == Kind::array) return declare(type.parts[0], fmt::format("{}[{}]", name, type.parts.size()));
    return fmt::format("{} {}", name_of(type), name);
}

std::string TypeWriter::copy(const RandomType& type, const std::string& to, const std::string& from) {
    if (type.kind == Kind::scalar || !dice_.one_in(3)) return fmt::format("    {} = {};\n", to, from);
    if (type.kind == Kind::vector && dice_.one_in(2)) {
        const std::string rest = std::string("wzy").substr(4 - type.parts.size());
        return fmt::format("    {0}.{2} = {1}.{2};\n    {0}.x = {1}.x;\n", to, from, rest);
    }
    std::string text;
    for (size_t i = 0; i < type.parts.size(); ++i) {
        // Direct3D cannot store to a component that is chosen at run time.
        const bool may_vary = type.kind == Kind::array || (!is_hlsl_ && type.kind != Kind::structure);
        const std::string part = may_vary && dice_.one_in(2) ? fmt::format("[zero + {}]", i) : type.selector(i);
        text += copy(type.parts[i], to + part, from + part);
    }
    return text;
}

}  // namespace planish::test
