/// Makes a bind-to-edit call and its direct-state twin out of one function on the object.
#pragma once

#include "context.h"

namespace planish::gl {
namespace detail {

template <auto find, auto function>
struct OnObject;

template <auto find, typename R, typename T, typename... Arguments, R (*function)(Context&, T&, Arguments...)>
struct OnObject<find, function> {
    static R by_argument(Context& gl, GLuint which, Arguments... arguments) {
        return function(gl, find(gl, which), arguments...);
    }
    static R implied(Context& gl, Arguments... arguments) { return function(gl, find(gl), arguments...); }
};

}  // namespace detail

/// A call whose first argument is a name or a target, which `find` turns into the object.
template <auto find, auto function>
inline constexpr auto on_object = &detail::OnObject<find, function>::by_argument;

/// A call whose object `find` takes from the context.
template <auto find, auto function>
inline constexpr auto on_bound = &detail::OnObject<find, function>::implied;

}  // namespace planish::gl
