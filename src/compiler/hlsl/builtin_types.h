/// The names of the types that HLSL declares itself.
#pragma once

#include <span>
#include <string_view>

#include "compiler/tree/type.h"

namespace planish::compiler::hlsl {

/// `float`, `uint3`, `half2x4`, `dword` or `void`; otherwise null.
const Type* find_numeric_type(std::string_view name);

/// `Texture2D` and the like, by any of its spellings; otherwise null.
const ObjectClass* find_object_class(std::string_view name);

/// Whether fxc keeps the name for an object type. It keeps `texture`, but not `Texture`.
bool is_reserved_class(std::string_view name);

/// The usual spelling of the few type names that fxc takes in any letter case; otherwise empty.
std::string_view usual_spelling(std::string_view name);

std::span<const ObjectClass> object_classes();

}  // namespace planish::compiler::hlsl
