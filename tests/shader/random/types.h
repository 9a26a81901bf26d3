/// Random types, their spelling in GLSL and HLSL, and their layouts as the specifications give them.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

namespace planish::test {

/// The standard's distributions differ between libraries, and its engines do not. The order in which a call's arguments
/// are evaluated differs between compilers, so no call has two throws among them.
class Dice {
public:
    explicit Dice(uint32_t seed) : engine_(seed) {}

    uint32_t below(size_t limit) { return static_cast<uint32_t>(engine_() % limit); }
    uint32_t between(uint32_t least, uint32_t most) { return least + below(most - least + 1); }
    bool one_in(uint32_t count) { return below(count) == 0; }
    std::string pick(std::initializer_list<const char*> words) { return words.begin()[below(words.size())]; }

private:
    std::mt19937 engine_;
};

enum class RandomScalar : uint8_t { real, integer, natural, boolean };

struct RandomType {
    enum class Kind : uint8_t { scalar, vector, matrix, array, structure };

    Kind kind = Kind::scalar;
    RandomScalar scalar = RandomScalar::real;
    /// The components, the vectors that subscripts give, the elements or the members.
    std::vector<RandomType> parts;
    uint32_t number = 0;  ///< In a struct's name.

    bool is_aggregate() const { return kind >= Kind::array; }
    /// What selects a part: `[1]` or `.m1`.
    std::string selector(size_t part) const;
    bool is_all_real() const;
    uint32_t locations() const;
};

enum class Packing : uint8_t { std140, std430, scalar, constant_buffer };

struct BufferLayout {
    Packing packing = Packing::scalar;
    bool transposed = false;  ///< GLSL's row_major, and HLSL's column_major.
};

/// One scalar of a value.
struct Leaf {
    std::string path;
    RandomScalar scalar = RandomScalar::real;
    uint32_t offset = 0;  ///< In bytes.
};

/// In the order of declaration. The value follows `offset` bytes of other members.
std::vector<Leaf> leaves_of(const RandomType& type, BufferLayout layout = {}, uint32_t offset = 0);

struct TypeChoices {
    uint32_t depth = 3;
    bool structs = true;
    bool booleans = true;
};

/// Makes types and writes code about them, in one language.
class TypeWriter {
public:
    TypeWriter(Dice& dice, bool is_hlsl) : dice_(dice), is_hlsl_(is_hlsl) {}

    RandomType make(TypeChoices choices);
    /// Of the structs made so far.
    const std::string& definitions() const { return definitions_; }

    std::string declare(const RandomType& type, const std::string& name) const;
    /// Statements that copy a value, whole or by parts. Some subscripts add the `int` variable `zero`.
    std::string copy(const RandomType& type, const std::string& to, const std::string& from);

private:
    std::string name_of(const RandomType& type) const;

    Dice& dice_;
    bool is_hlsl_;
    std::string definitions_;
    uint32_t structs_ = 0;
};

}  // namespace planish::test
