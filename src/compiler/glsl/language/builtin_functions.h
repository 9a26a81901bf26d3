/// The built-in functions of chapter 8 of the GLSL specification, apart from those on textures and images, whose names
/// and parameters follow a grammar.
#pragma once

#include <span>
#include <string_view>

#include "compiler/glsl/language/dialect.h"
#include "compiler/tree/intrinsics.h"

namespace planish::compiler::glsl {

struct BuiltinFunction {
    std::string_view text;
    /// The result, a colon, and the parameters, of which `>` marks an output and `&` one that is used in place.
    ///
    /// - `f`, `i`, `u` and `b` are float, int, uint and bool, or vectors of them if a digit follows.
    /// - `F`, `I`, `U` and `B` are the same with the call's length N, from 1 to 4.
    /// - `t` and `T` are like them, of one of `scalars`. `V` is `T` where N is not 1.
    /// - `M` is the call's matrix, `S` likewise but square, and `c` a counter. `v` is void, and `-` whatever comes out.
    std::string_view signature;
    /// An intrinsic's name, or a formula as in Intrinsic::formula. One that starts with `@` is a rule of the checker's.
    const char* meaning;
    Need need = Need::nothing;
    std::string_view scalars = "f";
    Stages stages = stages::all;
};

/// The overloads of a name, best first. Empty if there are none.
std::span<const BuiltinFunction> find_builtin_functions(std::string_view name);
std::span<const BuiltinFunction> builtin_functions();

/// One of the intrinsics that only GLSL has, or else one of those that it shares with HLSL.
const Intrinsic& intrinsic_named(std::string_view name);

}  // namespace planish::compiler::glsl
