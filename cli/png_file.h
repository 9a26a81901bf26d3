#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "planish/result.h"

namespace planish::cli {

struct PngChunk {
    std::string name;
    std::vector<uint8_t> data;
};

/// RGBA with the file's own values: alpha is straight, and no gamma or profile has been applied.
struct Picture {
    uint32_t width = 0;
    uint32_t height = 0;
    uint32_t channel_bytes = 1;  ///< 1, or 2 in the machine's byte order.
    std::vector<std::byte> texels;
    std::vector<PngChunk> color_space;  ///< The chunks that say what the values mean.
};

/// Takes every colour type and depth.
Result<Picture> read_png(const std::string& path);

Result<std::string> encode_png(const Picture& picture);

}  // namespace planish::cli
