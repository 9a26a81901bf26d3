#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands.h"
#include "planish/spirv.h"

namespace planish::cli {

/// A file of HLSL or of SPIR-V.
class ShaderFile {
public:
    static Result<ShaderFile> load(const std::string& path, const SourceDesc& desc);

    /// Null for SPIR-V.
    const ShaderSource* source() const { return source_ ? &*source_ : nullptr; }

    /// Empty for SPIR-V.
    const Declarations& declarations() const;

    /// Each shader that is selected, or why it does not compile. A shader that several passes name comes once.
    std::vector<Result<ShaderCode>> compile(const Selection& selection) const;

private:
    std::optional<ShaderSource> source_;
    std::optional<SpirvModule> module_;
};

}  // namespace planish::cli
