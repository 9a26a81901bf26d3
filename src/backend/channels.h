/// The bits of uncompressed colour formats, for whatever decodes one that the GPU does not.
#pragma once

#include "planish/format.h"
#include "spirv/input_conversion.h"

namespace planish {

Channels channels_of(Format format);

/// Its channels are not all as wide and in order.
bool is_packed(Format format);

/// The format of so many unsigned integers, of 8, 16 or 32 bits.
Format unsigned_format(uint32_t channels, uint32_t width);

/// From integers that a shader reads as they are to those that it reads as floats, and back. Any other format, and one
/// with no such twin, stays as it is.
Format to_scaled(Format format);
Format to_unscaled(Format format);

}  // namespace planish
