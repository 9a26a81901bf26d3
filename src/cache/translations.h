/// Linked GLSL programs as entries. HLSL is not kept: half of its translation is the parse, which a lookup would need
/// too, and the rest is microseconds.
#pragma once

#include <optional>

#include "cache/entry.h"
#include "planish/glsl.h"

namespace planish::cache {

/// This release, and a digest of the sources and the libraries that it was built from.
extern const std::string_view build_identity;

/// Covers all that GlslProgram::link depends on. It runs the preprocessor to learn what is included, and gives nothing
/// if that fails.
std::optional<Digest> key_of_glsl(const std::vector<GlslSource>& sources, const GlslDesc& desc);

Bytes encode(const GlslProgram& program);
std::optional<GlslProgram> decode_glsl(const Bytes& bytes);

}  // namespace planish::cache
