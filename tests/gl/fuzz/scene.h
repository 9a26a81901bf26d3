/// Something to break: objects of every kind, bound so that a draw succeeds.
#pragma once

#include <span>

namespace planish::test {

/// The names of each kind of object are from 1 up to this.
inline constexpr unsigned scene_names = 6;

/// Makes the programs, textures, buffers and other objects that contexts share.
void make_shared_objects(bool es);
/// Makes the current context's own objects, and binds everything.
void set_scene();
/// Undoes the calls that most often stop a draw, and tries to use a program.
void mend_scene(unsigned program);

/// Whole shaders of every stage, and the names that they declare.
std::span<const char* const> scene_sources(bool es);
std::span<const char* const> scene_identifiers();

}  // namespace planish::test
