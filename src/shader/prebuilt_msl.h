/// MSL that was translated ahead of time, and travels with its ShaderCode.
///
/// A translation is found by a digest of all that it was made from. So code that has been changed since, or a pipeline
/// that needs another variant, finds nothing and is translated as usual.
#pragma once

#include <cstddef>
#include <vector>

#include "base/digest.h"
#include "planish/msl.h"

namespace planish {

struct MslBuild {
    std::vector<Digest> keys;  ///< The `msl_key` of each request that gave this text.
    Msl msl;
    std::vector<std::byte> metallib;  ///< The text as Apple's compiler built it, if that was at hand.
};

struct PrebuiltMsl {
    std::vector<MslBuild> builds;
};

Digest msl_key(const ShaderCode& code, const MslDesc& desc);

/// What `to_msl(code, desc)` gave when the code's bundle was made, or null. Its bindings fit the code, even from a
/// forged file. It lives as long as `code.prebuilt`.
const MslBuild* find_prebuilt(const ShaderCode& code, const MslDesc& desc);

}  // namespace planish
