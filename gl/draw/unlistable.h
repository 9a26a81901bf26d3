/// Calls that are an error while a display list is being compiled.
#pragma once

#include "api/entry_point.h"

namespace planish::gl {

template <auto function>
struct Unlistable;

template <typename... Arguments, void (*function)(Context&, Arguments...)>
struct Unlistable<function> {
    static Command refuse(Context&, Arguments...) {
        fail(GL_INVALID_OPERATION, "a display list cannot hold instanced or indirect work; call it outside the list");
    }
};

}  // namespace planish::gl

#define GL_UNLISTABLE(name, function) GL_ENTRY(name, function, kind::listed, Unlistable<function>::refuse)
