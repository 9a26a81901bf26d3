#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/syntax/source_map.h"
#include "compiler/syntax/token.h"
#include "planish/shader.h"

namespace planish::compiler {

struct Macro;

/// What GLSL adds to the directives, and takes from them. Each line runs from after the directive's name to a Tok::end.
class GlslDirectives {
public:
    /// Sees each directive that is read, before it is obeyed. `follows_code` is set once the text has had a token.
    virtual void check(const Token& name, std::span<const Token> line, bool follows_code) = 0;
    /// The value of a condition whose macros are expanded.
    virtual bool condition(std::span<const Token> tokens, Location directive) = 0;
    virtual void check_redefinition(const Token& name, const Macro& earlier) = 0;
    /// Obeys a #line whose macros are expanded and that has no path, and returns the number of the next line.
    virtual uint32_t line_directive(std::span<const Token> tokens, Location directive) = 0;

protected:
    ~GlslDirectives() = default;
};

/// The tokens of a file of `sources` and its includes, with directives obeyed and macros expanded. The last is
/// Tok::end. The first fault is thrown, since what follows a missing file or a broken conditional means little.
std::vector<Token> preprocess(SourceFile& file, const SourceDesc& desc, SourceMap& sources, Arena& arena,
                              NameTable& names, GlslDirectives* glsl = nullptr);

inline std::vector<Token> preprocess(std::string_view text, const std::string& path, const SourceDesc& desc,
                                     SourceMap& sources, Arena& arena, NameTable& names) {
    return preprocess(sources.add(path, text, 0), desc, sources, arena, names);
}

}  // namespace planish::compiler
