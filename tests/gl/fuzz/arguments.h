/// Random arguments for any command of OpenGL. They may be wrong in every way but one: no pointer is bad.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "gl/registry/registry.h"

namespace planish::test {

union Argument {
    int64_t integer;
    float real;
    double wide;
    const void* pointer;
};

class ArgumentSource {
public:
    ArgumentSource(const GlRegistry& registry, uint32_t seed, bool es);

    /// A number or enumerant.
    Argument value(const std::string& command, const GlParameter& parameter, bool takes_pointers);
    /// An address with enough memory behind it for any values, or an offset where a bound buffer makes it one.
    Argument pointer(const std::string& command, const GlParameter& parameter);

    /// An indirect call takes as long as its buffer says, so this puts small numbers there. False if it cannot.
    bool fill_indirect_buffer(const std::string& command);

    size_t below(size_t limit) { return random_() % limit; }

private:
    template <typename Range>
    auto one_of(const Range& choices) {
        return std::data(choices)[below(std::size(choices))];
    }
    int64_t integer(const std::string& command, const GlParameter& parameter, bool takes_pointers);
    double real();

    const GlRegistry& registry_;
    std::mt19937 random_;
    bool es_;
    std::vector<uint32_t> enumerants_;
    std::vector<std::string> texts_;
    std::vector<const void*> pointers_;
    std::vector<uint32_t> listed_;
};

}  // namespace planish::test
