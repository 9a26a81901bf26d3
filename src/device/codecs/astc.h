/// ASTC's low dynamic range profile, through Arm's astcenc.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace planish::device {

/// Whether this build found astcenc.
bool can_decode_astc();

struct AstcKind {
    uint32_t block_width = 0, block_height = 0;
    bool srgb = false;

    bool operator==(const AstcKind&) const = default;
};

/// From tightly packed blocks to four bytes for each texel. An invalid block gives magenta. False if memory ran out.
bool decode_astc(const AstcKind& kind, std::span<const std::byte> blocks, uint32_t width, uint32_t height,
                 std::byte* texels);

}  // namespace planish::device
