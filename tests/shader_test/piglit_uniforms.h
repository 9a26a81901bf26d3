#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "planish/program.h"

namespace planish::shader_test {

/// The values of a file's `uniform` commands. They are kept, since a change of state may link anew.
class PiglitUniforms {
public:
    /// Reads `TYPE NAME VALUE...`.
    void read(std::string_view command);

    /// Sets those that are in no block.
    void set_loose(Program& program) const;
    /// The contents of each uniform block, by its name, laid out as program_resources says.
    std::map<std::string, std::vector<std::byte>> fill_blocks(const ProgramReflection& reflection) const;
    /// The value of an `int`, which for a sampler is its unit.
    std::map<std::string, uint32_t> units() const;

private:
    struct Value {
        std::string name;
        bool is_integer;
        size_t rows;  ///< Of a matrix. Zero for anything else.
        std::vector<int32_t> integers;
        std::vector<float> reals;
    };

    std::vector<Value> values_;
};

}  // namespace planish::shader_test
