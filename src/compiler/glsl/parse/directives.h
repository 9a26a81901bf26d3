#pragma once

#include <span>
#include <string_view>

#include "compiler/glsl/unit.h"
#include "compiler/syntax/preprocessor.h"

namespace planish::compiler::glsl {

/// Obeys #version, #extension and #pragma for one source, and holds its other directives to GLSL's rules.
class Directives final : public GlslDirectives {
public:
    /// Sets the unit's version from the first #version in `file`, and defines the macros that come with it.
    Directives(Unit& unit, const SourceFile& file);

    /// Defines a macro as the caller's own are, so that the source may define it again.
    void define(std::string_view name, std::string_view number);

    void check(const Token& name, std::span<const Token> line, bool follows_code) override;
    bool condition(std::span<const Token> tokens, Location directive) override;
    void check_redefinition(const Token& name, const Macro& earlier) override;
    uint32_t line_directive(std::span<const Token> tokens, Location directive) override;

private:
    void read_version(const SourceFile& file);
    void check_context() const;
    void extension(const Token& directive, std::span<const Token> line, bool follows_code);
    void pragma(std::span<const Token> line);

    Unit& unit_;
    Dialect& dialect_;
    Macro* one_ = nullptr;
    Location leading_version_ = 0;  ///< Of a #version that nothing precedes.
    std::vector<const Extension*> enabled_;
};

}  // namespace planish::compiler::glsl
