/// The calls that are the same for every kind of object. `names_in` gives a context's Names of that kind.
#pragma once

#include "context.h"

namespace planish::gl {

/// glGen*.
template <auto names_in>
void generate_names(Context& gl, GLsizei count, GLuint* names) {
    names_in(gl).generate(count, names);
}

/// glCreate*, for an object that is made from nothing.
template <auto names_in>
void create_objects(Context& gl, GLsizei count, GLuint* names) {
    names_in(gl).generate_objects(count, names);
}

/// For a LabelledKind.
template <auto names_in>
Object* find_object(Context& gl, GLuint name) {
    return names_in(gl).find(name);
}

/// glIs*.
template <auto names_in>
GLboolean is_object(Context& gl, GLuint name) {
    return find_object<names_in>(gl, name) != nullptr;
}

}  // namespace planish::gl
