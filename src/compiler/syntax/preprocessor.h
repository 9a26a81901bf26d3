#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/syntax/source_map.h"
#include "compiler/syntax/token.h"
#include "planish/shader.h"

namespace planish::compiler {

/// Takes each #version and #extension, from the directive's name to a Tok::end. Without one they are errors.
using GlslDirectives = std::function<void(std::span<const Token> line)>;

/// The tokens of a file and its includes, with directives obeyed and macros expanded. The last is Tok::end.
/// The first fault is thrown, since what follows a missing file or a broken conditional means little.
std::vector<Token> preprocess(std::string_view text, const std::string& path, const SourceDesc& desc,
                              SourceMap& sources, Arena& arena, NameTable& names, const GlslDirectives& glsl = {});

}  // namespace planish::compiler
