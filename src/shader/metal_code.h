#pragma once

#include "base/digest.h"
#include "planish/metal_shader.h"

namespace planish {

struct MetalLibraryData {
    std::string contents;
    Digest digest;  ///< Of the contents.

    /// The library is not empty.
    static const MetalLibraryData& of(const MetalLibrary& library) { return *library.data_; }
};

/// Equal for code that gives the same pipelines. `code` comes from metal_shader().
Digest digest_of(const MetalCode& code);

}  // namespace planish
