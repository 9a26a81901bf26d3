/// A ShaderCode as bytes, for the cache and for bundles.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "planish/msl.h"

namespace planish::serial {

/// The same code always gives the same bytes. They have no version or checksum; what holds them adds those.
std::vector<std::byte> encode(const ShaderCode& code);

/// Takes any bytes. The code is not fit for use until `validate` has passed it.
Result<ShaderCode> decode(std::span<const std::byte> bytes);

/// Checks code from a file for all that the context and the back ends take on trust: the SPIR-V is valid, the
/// reflection describes it, and both are within the limits. The error is `invalid_shader`.
Result<void> validate(const ShaderCode& code);

/// Whether a stored translation with MslDesc::emulate has a binding for each resource, within Metal's tables.
bool is_sound(const Reflection& reflection, const Msl& msl);

}  // namespace planish::serial
