#pragma once

#include "spirv/module.h"

namespace planish::spirv {

/// An execution model or capability that Planish lacks, and the usual way round it on Metal.
struct MissingFeature {
    spv::Op op;
    uint32_t first;
    uint32_t last;
    const char* feature;
    const char* advice;
};

/// The first that a module needs, or null.
const MissingFeature* find_missing_feature(const Module& module);

}  // namespace planish::spirv
