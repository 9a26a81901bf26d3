/// Which types convert to which, and how good a match a conversion is.
#pragma once

#include <cstdint>

#include "compiler/tree/type.h"

namespace planish::compiler {

/// Whether one component, a scalar or an object, can initialise another.
bool leaf_converts(const Type* from, const Type* to);

bool converts_implicitly(const Type* from, const Type* to);
bool converts_explicitly(const Type* from, const Type* to);

/// The shape in which an operator works on two numeric types, with the scalar of `a`; null if there is none.
const Type* common_shape(const Type* a, const Type* b);

/// Lower is better. The costs of a call's arguments are summed, and one conversion of a worse kind outweighs any
/// number of a better kind.
uint64_t conversion_cost(const Type* from, const Type* to);

/// The cost of losing components, the worst kind.
inline constexpr uint64_t truncation_cost = uint64_t{1} << 50;

}  // namespace planish::compiler
