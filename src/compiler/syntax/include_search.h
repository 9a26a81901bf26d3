#pragma once

#include <span>
#include <string>
#include <string_view>

#include "compiler/syntax/failure.h"
#include "planish/shader.h"

namespace planish::compiler {

struct IncludedFile {
    std::string path;
    std::string text;
};

/// Finds an included file as fxc does on Windows: beside each of `includers` in turn, then on the include paths, with
/// either kind of slash and, where no file has the exact name, in any letter case.
IncludedFile find_include(std::string_view name, std::span<const std::string_view> includers, const SourceDesc& desc,
                          Location location);

}  // namespace planish::compiler
