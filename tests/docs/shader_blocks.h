#pragma once

#include <string>
#include <vector>

namespace manual {

struct ShaderBlock {
    std::string place;  ///< The page and the line.
    std::string language;
    std::string text;
};

/// extract.awk writes them.
extern const std::vector<ShaderBlock> shader_blocks;

}  // namespace manual
