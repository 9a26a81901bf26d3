/// Compresses texels for a program that gives uncompressed data to a compressed format.
#pragma once

#include <array>
#include <cstddef>

#include "formats/pixel_layout.h"
#include "planish/format.h"

namespace planish::gl {

/// S3TC, RGTC and BPTC. OpenGL asks for no other.
bool can_encode_blocks(Format format);

/// Encodes four rows of four texels. In BC1, a texel whose alpha is under a half becomes transparent.
void encode_block(Format format, const std::array<Texel, 16>& texels, std::byte* block);

}  // namespace planish::gl
