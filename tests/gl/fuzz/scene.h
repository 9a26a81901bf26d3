/// Something to break: objects of every kind, bound so that a draw succeeds.
#pragma once

#include <span>

namespace planish::test {

/// The names of each kind of object are from 1 up to this.
inline constexpr unsigned scene_names = 6;

/// Makes them in the current context.
void set_scene(bool es);

/// Whole shaders of every stage, and the names that they declare.
std::span<const char* const> scene_sources(bool es);
std::span<const char* const> scene_identifiers();

}  // namespace planish::test
