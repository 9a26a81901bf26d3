#pragma once

#include <string>
#include <vector>

namespace planish {

/// The words of one language, for token_mutator.cpp.
struct Vocabulary {
    std::vector<std::vector<std::string>> kinds;  ///< A word is swapped for another of its kind.
    std::vector<std::string> prefixes;
};

/// Each fuzzer links that of its language.
const Vocabulary& vocabulary();

}  // namespace planish
