#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace planish::spirv {

/// What reflection needs of a module. Parsing the functions would take most of its time.
struct GlobalDeclarations {
    std::vector<uint32_t> words;  ///< The module without its functions, or the annotations of what is in them.
    std::vector<bool> used;       ///< By id: whether a function takes that global variable.
    bool compares = false;        ///< It has a depth image or comparison, and only the functions tell whose.
};

/// Takes a valid module whose entry point reaches every function.
GlobalDeclarations global_declarations(std::span<const uint32_t> words);

}  // namespace planish::spirv
