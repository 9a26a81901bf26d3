/// The steps from any module to its canonical form, in order. Each may throw Unreadable.
#pragma once

#include "shader/canonical/canonical.h"
#include "shader/canonical/module.h"

namespace planish::canonical {

/// Takes the branches whose conditions are constant, drops what is then never reached, and joins blocks that always
/// follow one another. True if it changed anything.
bool simplify_flow(Module& module);

/// Drops the values, stores, variables, calls, parameters, functions, branches and loops that no output depends on. It
/// needs the structure that simplify_flow() finds. True if another round of the two may find more.
bool drop_dead_code(Module& module);

/// Drops the members that nothing reads from the structs of variables and values, with the stores to them. True if it
/// did, which leaves dead code.
bool drop_unread_members(Module& module);

/// Puts functions, variables and independent instructions in an order that follows from what depends on what.
void schedule(Module& module);

/// Numbers resources, options and vertex inputs by first use, and trims or packs constant buffers. Fills in all of the
/// result but its SPIR-V and digest.
void renumber_interface(Module& module, const Reflection& given, Canonical& result);

/// Writes what the entry point reaches, with ids in order of first use, under the name `entry_point_name`.
std::vector<uint32_t> write_module(const Module& module);

inline constexpr std::string_view entry_point_name = "main";

}  // namespace planish::canonical
