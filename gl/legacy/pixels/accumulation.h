/// The accumulation buffer. In a compatibility context the default framebuffer has one, made at its first use.
#pragma once

#include "context.h"

namespace planish::gl {

/// Of each channel, as configurations and queries report it.
inline constexpr GLint accumulation_bits = 16;

/// For glClear, once the draw framebuffer is bound. A framebuffer object has none, and is left alone.
void clear_accumulation(Context& gl);

}  // namespace planish::gl
