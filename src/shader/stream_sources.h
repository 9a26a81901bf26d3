#pragma once

#include <spirv/unified1/spirv.hpp>

namespace planish {

/// What each StreamSource is in SPIR-V. BuiltInMax stands for an output at a location.
inline constexpr spv::BuiltIn stream_built_ins[] = {
    spv::BuiltInMax,          spv::BuiltInPosition, spv::BuiltInPointSize,     spv::BuiltInClipDistance,
    spv::BuiltInCullDistance, spv::BuiltInLayer,    spv::BuiltInViewportIndex, spv::BuiltInPrimitiveId,
};

}  // namespace planish
