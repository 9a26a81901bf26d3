#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "planish/result.h"

namespace planish::cli {

inline constexpr uint32_t max_picture_edge = 16384;  // Direct3D 11's and Metal's largest texture.
inline constexpr const char* picture_too_large = "it is over 16384 pixels wide or high";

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

/// Takes a PNG of any colour type and depth, or what netpbm_file.h does.
Result<Picture> read_picture(const std::string& path);

Result<std::string> encode_png(const Picture& picture);

}  // namespace planish::cli
