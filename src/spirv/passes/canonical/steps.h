/// The steps from any module to its canonical form, in order. Each may throw Malformed.
#pragma once

#include "spirv/passes/canonical.h"
#include "spirv/passes/canonical/graph.h"

namespace planish::spirv::canonical {

/// Takes the branches whose conditions are constant, drops what is then never reached, and joins blocks that always
/// follow one another. True if it changed anything.
bool simplify_flow(Graph& graph);

/// Drops the values, stores, variables, calls, parameters, functions, branches and loops that no output depends on. It
/// needs the structure that simplify_flow() finds. True if another round of the two may find more.
bool drop_dead_code(Graph& graph);

/// Drops the members that nothing reads from the structs of variables and values, with the stores to them. True if it
/// did, which leaves dead code.
bool drop_unread_members(Graph& graph);

/// Puts functions, variables and independent instructions in an order that follows from what depends on what.
void schedule(Graph& graph);

/// Numbers resources, options and vertex inputs by first use, and trims or packs constant buffers. Fills in all of the
/// result but its module.
void renumber_interface(Graph& graph, const Reflection& given, CanonicalForm& result);

/// Lists what the entry point reaches, with ids in order of first use.
Module flatten(const Graph& graph);

}  // namespace planish::spirv::canonical
