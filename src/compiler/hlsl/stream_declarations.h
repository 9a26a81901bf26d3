/// The strings in which an effect says what stream output writes.
#pragma once

#include <span>

#include "compiler/syntax/failure.h"
#include "planish/shader.h"

namespace planish::compiler::hlsl {

/// Takes the arguments of ConstructGSWithSO after the shader: one declaration, or one for each stream and then the
/// stream to rasterise. A declaration is NULL or a list such as "POSITION.xyz; $SKIP.x; 1:TEXCOORD2.zw", in which a
/// number before a colon is the buffer.
StreamOutputDesc read_stream_declarations(std::span<const Value> arguments, Location location);

}  // namespace planish::compiler::hlsl
