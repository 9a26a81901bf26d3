/// The edits that give a foreign module the shape of Planish's own. All but the first need a valid module.
#pragma once

#include <cstdint>
#include <map>

#include "spirv/module.h"

namespace planish::spirv {

/// Drops source text, line numbers and non-semantic instructions, but keeps names. Newer compilers put things there,
/// such as Slang's number as a source language, that an older validator or driver refuses.
void strip_source_information(Module& module);

/// Drops every entry point but the one with this index, and every function that it does not call.
void keep_entry_point(Module& module, size_t index);

void make_push_constants_uniform(Module& module);

/// Replaces each combined image sampler with an image, which keeps its id, and a sampler with the same name and
/// decorations.
void split_combined_samplers(Module& module);

/// Puts every variable of `bindings` in `set` at its new binding, and drops the decorations that only reflection
/// reads, which a driver accepts only with an extension.
void rebind(Module& module, uint32_t set, const std::map<uint32_t, uint32_t>& bindings);

}  // namespace planish::spirv
