/// One form for all the ways of writing a shader, so that they share one compile. See src/compiler/README.md.
#pragma once

#include "planish/reflection.h"
#include "spirv/module.h"

namespace planish::spirv {

inline constexpr std::string_view canonical_entry_point = "main";

/// Where the parts of a shader's interface have gone.
struct Renumbering {
    /// For each resource and each option of the canonical form, its index in the reflection that was given.
    std::vector<uint32_t> resources, options;
    /// With Reflection::uniforms_by_name, the new offset of each loose uniform, or nothing if they stay where they are.
    /// Those that are never read lie beyond the canonical size of their buffer.
    std::vector<uint32_t> loose_offsets;
};

struct CanonicalForm : Renumbering {
    Module module;
    /// It lists only the resources, options and inputs that live code uses, in canonical order and with canonical
    /// bindings, ids and locations. Each keeps its author's name, slot and semantic, but no constant buffer lists its
    /// uniforms.
    Reflection reflection;
};

/// Takes time in proportion to the code, and gives its own result back unchanged.
CanonicalForm make_canonical(const Module& module, const Reflection& reflection);

/// The last step of that alone: what the entry point reaches, with ids in order of first use.
Module renumber_ids(const Module& module);

}  // namespace planish::spirv
