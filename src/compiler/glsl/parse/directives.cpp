#include "compiler/glsl/parse/directives.h"

#include <algorithm>

#include "compiler/syntax/condition.h"
#include "compiler/syntax/lexer.h"
#include "compiler/syntax/macro_expander.h"

namespace planish::compiler::glsl {

Directives::Directives(Unit& unit, const SourceFile& file) : unit_(unit), dialect_(unit.dialect) {
    read_version(file);
    check_context();
    // Its specification has this one on from the start.
    if (!dialect_.es) dialect_.enable(*enabled_.emplace_back(find_extension("GL_ARB_texture_rectangle")));
    define("__VERSION__", unit.program.arena.text(std::to_string(dialect_.version)));
    define("__FILE__", "0");
    if (dialect_.es) define("GL_ES", "1");
    if (dialect_.has(Need::precision)) define("GL_FRAGMENT_PRECISION_HIGH", "1");
    if (dialect_.since(150, 0))
        define(dialect_.compatibility_profile ? "GL_compatibility_profile" : "GL_core_profile", "1");
    for (const Extension& extension : extensions()) {
        if (dialect_.offers(extension)) define(extension.text, "1");
    }
}

void Directives::define(std::string_view name, std::string_view number) {
    Program& program = unit_.program;
    Macro* macro = number == "1" ? one_ : nullptr;
    if (!macro) {
        Token token{.kind = Tok::number, .length = static_cast<uint16_t>(number.size())};
        token.bytes = number.data();
        macro = program.arena.make(Macro{.given = true, .body = {program.arena.make(token), 1}});
    }
    if (number == "1") one_ = macro;
    program.names.intern(name)->macro = macro;
}

void Directives::read_version(const SourceFile& file) {
    const bool only_es = dialect_.context() && !dialect_.context()->desktop_version;
    dialect_.set_version(only_es ? 100 : 110, only_es, false);
    if (file.text.find("version") == file.text.npos) return;
    Lexer lexer(file.text, file.start, unit_.program.names);
    const Location start = Lexer(lexer).next().location;
    for (;;) {
        lexer.skip_to_directive();
        const Token hash = lexer.next();
        if (hash.kind == Tok::end) return;
        const Token directive = lexer.next_on_line();
        if (directive.text() != "version") continue;
        if (hash.location == start) leading_version_ = directive.location;
        break;
    }
    const Token number = lexer.next_on_line();
    const std::optional<Number> value = number.kind == Tok::number ? parse_number(number.text()) : std::nullopt;
    const auto version = static_cast<uint32_t>(value && !value->is_float && value->value < 1000 ? value->value : 0);
    const Token profile = lexer.next_on_line();
    if (!dialect_.set_version(version, profile.text() == "es" || version == 100, profile.text() == "compatibility")) {
        throw Failure{number.location, "there is no such version of GLSL",
                      "the versions run from 110 to 460, and 100, 300 es, 310 es and 320 es"};
    }
    const bool is_known =
        dialect_.es ? profile.text() == "es" : profile.text() == "core" || dialect_.compatibility_profile;
    if (profile.kind != Tok::end && (!is_known || version < 150 || lexer.next_on_line().kind != Tok::end))
        dialect_.forbid(profile.location, "{} has no profile '{}'", dialect_.name(), profile.text());
}

void Directives::check_context() const {
    const GlslContext* context = dialect_.context();
    if (!context) return;
    const uint32_t latest = dialect_.es ? context->es_version : context->desktop_version;
    if (dialect_.version > latest) {
        throw Failure{leading_version_, fmt::format("this context does not take {}", dialect_.name()),
                      latest ? fmt::format("its latest is #version {}", latest)
                             : fmt::format("it takes only {}", dialect_.es ? "desktop GLSL" : "GLSL ES")};
    }
    if (dialect_.compatibility_profile && !context->compatibility)
        fail(leading_version_, "the compatibility profile needs a compatibility context");
}

void Directives::extension(const Token& directive, std::span<const Token> line, bool follows_code) {
    if (line.size() != 4 || line[0].kind != Tok::name || line[1].kind != Tok::colon || line[2].kind != Tok::name)
        fail(directive.location, "expected '#extension name : behaviour'");
    const std::string_view name = line[0].text(), behaviour = line[2].text();
    const bool disables = behaviour == "disable", requires_ = behaviour == "require";
    if (!disables && !requires_ && behaviour != "enable" && behaviour != "warn")
        fail(line[2].location, "an extension's behaviour is 'require', 'enable', 'warn' or 'disable'");
    // Desktop drivers take it anywhere, and shipped shaders rely on that.
    if (follows_code && dialect_.es) dialect_.forbid(directive.location, "#extension must come before any declaration");
    const bool is_all = name == "all";
    if (is_all && !disables && behaviour != "warn") fail(line[2].location, "'all' takes only 'warn' or 'disable'");
    const Extension* extension = find_extension(name);
    if (!is_all && (!extension || ((dialect_.strict || dialect_.context()) && !dialect_.offers(*extension)))) {
        std::string message = fmt::format("the extension '{}' is not supported", name);
        std::string note(extension ? fmt::format("it is no extension of {}{}", dialect_.name(),
                                                 dialect_.context() ? " in this context" : "")
                                   : way_round(name));
        if (requires_) throw Failure{line[0].location, message, note, ErrorCode::unsupported_feature};
        if (!disables) unit_.program.warn(line[0].location, std::move(message), std::move(note));
        return;
    }
    // The parser reads the whole source in one dialect, so what any part of it enables stays on.
    if (disables && follows_code) return;
    std::erase_if(enabled_, [&](const Extension* one) { return is_all || one == extension; });
    for (const Extension& one : extensions()) {
        if (!disables && (is_all ? dialect_.offers(one) : &one == extension)) enabled_.push_back(&one);
    }
    dialect_.disable_extensions();
    for (const Extension* one : enabled_) dialect_.enable(*one);
}

void Directives::pragma(std::span<const Token> line) {
    if (line[0].text() == "optimize" || line[0].text() == "debug") unit_.outer_pragmas.insert(line[0].location);
    if (line.size() != 6 || line[0].text() != "STDGL" || line[1].text() != "invariant" || line[3].text() != "all")
        return;
    if (dialect_.stage == Stage::pixel && dialect_.since(0, 300))
        dialect_.forbid(line[1].location, "a fragment shader cannot make all its outputs invariant");
    unit_.all_invariant = true;
}

void Directives::check(const Token& name, std::span<const Token> line, bool follows_code) {
    const std::string_view text = name.text();
    if (text == "extension") return extension(name, line, follows_code);
    if (text == "pragma") return pragma(line);
    if (!dialect_.strict) return;
    if (text == "version" && name.location != leading_version_)
        fail(name.location, "#version must come first, and only once");
    if (name.kind == Tok::number) fail(name.location, "expected the name of a directive");
    const bool takes_name = text == "ifdef" || text == "ifndef" || text == "undef";
    if ((takes_name || text == "else" || text == "endif") && line.size() > 1U + takes_name)
        fail(line[takes_name].location, "unexpected '{}' after #{}", line[takes_name].text().substr(0, 80), text);
    if (text != "define" && text != "undef") return;
    const std::string_view macro = line[0].text();
    const bool is_own = macro == "__LINE__" || macro == "__FILE__" || macro == "__VERSION__" || macro == "defined";
    if (is_own || (macro.starts_with("GL_") && (text == "define" || dialect_.es)))
        fail(line[0].location, "the macro name '{}' is reserved", macro);
    for (const Token& token : line) {
        if (token.kind == Tok::hash || ((token.kind == Tok::paste || token.kind == Tok::ellipsis) && dialect_.es))
            fail(token.location, "{} has no operator '{}'", dialect_.name(), token.text());
    }
}

bool Directives::condition(std::span<const Token> tokens, Location directive) {
    for (const Token& token : tokens) {
        if (token.kind == Tok::character || token.kind == Tok::question)
            dialect_.forbid(token.location, "unexpected '{}' in the condition", token.text());
    }
    const bool refuses = dialect_.es && dialect_.checks();
    return evaluate_condition(tokens, directive, refuses ? UndefinedNames::refused : UndefinedNames::zero);
}

void Directives::check_redefinition(const Token& name, const Macro& earlier) {
    const Macro& later = *name.name->macro;
    // Desktop drivers overlook where the blanks are, and shipped shaders rely on that.
    const auto same_text = [&](const Token& a, const Token& b) {
        return a.text() == b.text() && (!dialect_.es || &a == earlier.body.data() || a.after_space == b.after_space);
    };
    if (earlier.given || !dialect_.strict) return;
    if (earlier.kind != later.kind ||
        !std::equal(earlier.parameters.begin(), earlier.parameters.end(), later.parameters.begin(),
                    later.parameters.end()) ||
        !std::equal(earlier.body.begin(), earlier.body.end(), later.body.begin(), later.body.end(), same_text))
        fail(name.location, "the macro '{}' already has another definition", name.text());
}

uint32_t Directives::line_directive(std::span<const Token> tokens, Location directive) {
    const uint32_t line = take_integer(tokens, directive);
    if (!tokens.empty() && (dialect_.strict || tokens[0].kind != Tok::name))
        define("__FILE__", unit_.program.arena.text(std::to_string(take_integer(tokens, directive))));
    if (!tokens.empty()) dialect_.forbid(tokens[0].location, "#line takes a line and the number of a source");
    // Before 3.30 the number is that of the directive's own line.
    return dialect_.since(330, 100) ? line : line + 1;
}

}  // namespace planish::compiler::glsl
