#include "compiler/syntax/preprocessor.h"

#include <algorithm>
#include <set>

#include "base/huge_pages.h"
#include "base/text.h"
#include "compiler/syntax/condition.h"
#include "compiler/syntax/include_search.h"
#include "compiler/syntax/lexer.h"
#include "compiler/syntax/macro_expander.h"

namespace planish::compiler {
namespace {

std::string_view trim(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    return text.substr(0, text.find_last_not_of(" \t") + 1);
}

/// Reads files and obeys their directives. What is left goes through the MacroExpander.
class Preprocessor final : MacroExpander::Input {
public:
    Preprocessor(const SourceDesc& desc, SourceMap& sources, Arena& arena, NameTable& names, GlslDirectives* glsl)
        : desc_(desc),
          glsl_(glsl),
          sources_(sources),
          arena_(arena),
          names_(names),
          expander_(*this, arena, names, sources) {
        expander_.expands_pasted = !glsl;
    }

    std::vector<Token> run(SourceFile& file) {
        open(file);
        predefine();
        std::vector<Token> tokens;
        // GLSL's tokens are kept after the compile, so they get less room to spare.
        tokens.reserve(std::min(file.text.size() / (glsl_ ? 5 : 2) + 1024, limits::tokens));
        prefer_huge_pages(tokens.data(), tokens.capacity() * sizeof(Token));
        do {
            tokens.push_back(expander_.next());
            tokens.back().majority = majority_;
            if (tokens.size() > limits::tokens)
                fail_limit(tokens.back().location, "the number of tokens", limits::tokens);
        } while (tokens.back().kind != Tok::end);
        return tokens;
    }

private:
    struct OpenFile {
        SourceFile* file;
        Lexer lexer;
        size_t outer_conditionals;
    };
    struct Conditional {
        Location location;
        bool active;  ///< The current branch is being read.
        bool taken;   ///< No later branch may be.
        bool after_else = false;
    };

    Lexer& lexer() { return files_.back().lexer; }
    bool skipping() const { return !conditionals_.empty() && !conditionals_.back().active; }
    void open(SourceFile& file) {
        files_.push_back({&file, Lexer(file.text, file.start, names_), conditionals_.size()});
    }

    void predefine() {
        if (!glsl_) names_.intern("__FILE__")->macro = arena_.make(Macro{.kind = Macro::Kind::file});
        names_.intern("__LINE__")->macro = arena_.make(Macro{.kind = Macro::Kind::line});
        const auto define = [&](const std::string& text) {
            const SourceFile& file = sources_.add("<define>", text, 0);
            const std::vector<Token> line = Lexer(file.text, file.start, names_).rest();
            expander_.define(line);
            line[0].name->macro->given = true;
        };
        define("__PLANISH__ 1");
        for (const Define& given : desc_.defines) define(given.name + ' ' + given.value);
    }

    Token read() override {
        for (;;) {
            if (skipping()) lexer().skip_to_directive();
            const Token token = lexer().next();
            if (token.kind == Tok::hash && token.starts_line) {
                directive();
            } else if (token.kind != Tok::end) {
                follows_code_ = true;
                return token;
            } else if (conditionals_.size() > files_.back().outer_conditionals) {
                fail(conditionals_.back().location, "this conditional has no #endif");
            } else if (files_.size() > 1) {
                files_.pop_back();
            } else {
                return token;
            }
        }
    }

    /// The rest of the directive, and a Tok::end.
    std::span<const Token> read_line() {
        line_.clear();
        do {
            line_.push_back(lexer().next_on_line());
            if (line_.size() > limits::tokens) fail_limit(line_[0].location, "the number of tokens", limits::tokens);
        } while (line_.back().kind != Tok::end);
        return line_;
    }

    /// The same, once GLSL's rules have seen it.
    std::span<const Token> read_checked_line() {
        read_line();
        if (glsl_) glsl_->check(directive_, line_, follows_code_);
        return line_;
    }

    std::vector<Token> expand_line(bool condition = false) {
        const std::span<const Token> line = read_checked_line();
        return expander_.expand(line.first(line.size() - 1), condition);
    }

    Name& read_macro_name() {
        const Token& token = read_checked_line()[0];
        if (token.kind != Tok::name) fail(token.location, "expected the name of a macro");
        return *token.name;
    }

    void directive() {
        const Token token = directive_ = lexer().next_on_line();
        const std::string_view name = token.text();
        if (token.kind == Tok::end || conditional(token)) return;
        if (skipping()) return;
        if (name == "define") {
            define();
        } else if (name == "undef") {
            read_macro_name().macro = nullptr;
        } else if (name == "include") {
            include(token.location);
        } else if (name == "pragma") {
            pragma();
        } else if (name == "line" || token.kind == Tok::number) {
            line_directive(token);
        } else if (name == "error") {
            fail(token.location, "#error {}", trim(lexer().rest_of_line()).substr(0, 1000));
        } else if (name == "version" || name == "extension") {
            if (!glsl_) fail(token.location, "#{} is GLSL, and this file is being read as HLSL", name);
            read_checked_line();
        } else {
            NearestName nearest(name);
            for (const char* known : {"define", "undef", "include", "pragma", "line", "error", "ifdef", "ifndef",
                                      "elif", "else", "endif"}) {
                nearest.consider(known);
            }
            throw Failure{token.location, fmt::format("unknown directive '#{}'", name), nearest.suggestion()};
        }
    }

    void define() {
        const Token& name = read_checked_line()[0];
        const Macro* earlier = name.kind == Tok::name ? name.name->macro : nullptr;
        expander_.define(line_);
        if (glsl_ && earlier) glsl_->check_redefinition(name, *earlier);
    }

    /// Obeys #if and its kin. Returns false for any other directive.
    bool conditional(const Token& token) {
        const std::string_view name = token.text();
        const auto test = [&] {
            if (name.ends_with("def")) return (read_macro_name().macro != nullptr) == (name == "ifdef");
            const std::vector<Token> tokens = expand_line(true);
            if (glsl_) return glsl_->condition(tokens, token.location);
            return evaluate_condition(tokens, token.location, UndefinedNames::zero_unless_true);
        };
        if (name == "if" || name == "ifdef" || name == "ifndef") {
            const bool skipped = skipping();
            const bool active = !skipped && test();
            conditionals_.push_back({token.location, active, active || skipped});
            return true;
        }
        if (name != "elif" && name != "else" && name != "endif") return false;
        if (conditionals_.size() == files_.back().outer_conditionals) fail(token.location, "#{} without #if", name);
        Conditional& open = conditionals_.back();
        if (name == "endif") {
            conditionals_.pop_back();
        } else {
            if (open.after_else) fail(token.location, "#{} after #else", name);
            open.after_else = name == "else";
            open.active = !open.taken && (open.after_else || test());
            open.taken |= open.active;
        }
        if (name != "elif") read_checked_line();
        return true;
    }

    void include(Location location) {
        // A path is no string literal: its backslashes are its own. Only a line that starts otherwise holds macros.
        std::string text(trim(Lexer(lexer()).rest_of_line()));
        if (text.starts_with('"') || text.starts_with('<')) {
            read_line();
        } else {
            text = join(expand_line());
        }
        const size_t close = text.find(text.starts_with('<') ? '>' : '"', 1);
        if (close == text.npos || close == 1 || (text[0] != '"' && text[0] != '<')) {
            fail(location, "expected \"file\" or <file> after #include");
        }
        if (files_.size() > limits::include_depth) fail_limit(location, "the depth of includes", limits::include_depth);
        if (++includes_ > limits::includes) fail_limit(location, "the number of includes", limits::includes);

        std::vector<std::string_view> includers;
        for (auto file = files_.rbegin(); file != files_.rend(); ++file) includers.push_back(file->file->path);
        IncludedFile found = find_include(text.substr(1, close - 1), includers, desc_, location);
        if (once_.contains(found.path)) {
            arena_.charge(found.text.size());
        } else {
            open(sources_.add(std::move(found.path), found.text, location));
        }
    }

    /// Pragmas other than these two steer fxc's warnings and register use, and change no value.
    void pragma() {
        const std::span<const Token> line = read_checked_line();
        if (line[0].text() == "once") {
            once_.insert(files_.back().file->path);
        } else if (line[0].text() == "pack_matrix" && line.size() > 3) {
            if (line[2].text() == "row_major") majority_ = Majority::row;
            if (line[2].text() == "column_major") majority_ = Majority::column;
        }
    }

    static uint32_t line_number(const Token& token, const Token& directive) {
        const auto number = token.kind == Tok::number ? parse_number(token.text()) : std::nullopt;
        if (!number || number->is_float) fail(directive.location, "expected a line number after #line");
        return static_cast<uint32_t>(number->value);
    }

    void line_directive(const Token& first) {
        std::vector<Token> line = expand_line();
        if (first.kind == Tok::number) line.insert(line.begin(), first);
        const bool named = line.size() > 1 && line[1].kind == Tok::string;
        SourceFile& file = *files_.back().file;
        std::string path = named ? unescape(line[1].text()) : *sources_.position(first.location).path;
        arena_.charge(path.size());
        const std::span<const Token> numbers = std::span(line).first(named ? 1 : line.size());
        if (numbers.empty()) fail(first.location, "expected a line number after #line");
        const uint32_t next = glsl_ ? glsl_->line_directive(numbers, first.location) : line_number(line[0], first);
        file.directives.push_back({lexer().location() - file.start + 1, next, std::move(path)});
    }

    const SourceDesc& desc_;
    GlslDirectives* glsl_;
    SourceMap& sources_;
    Arena& arena_;
    NameTable& names_;
    MacroExpander expander_;
    std::vector<OpenFile> files_;
    std::vector<Conditional> conditionals_;
    std::vector<Token> line_;
    std::set<std::string> once_;
    Token directive_;  ///< The name of the one being read.
    bool follows_code_ = false;
    size_t includes_ = 0;
    Majority majority_ = Majority::unset;
};

}  // namespace

std::vector<Token> preprocess(SourceFile& file, const SourceDesc& desc, SourceMap& sources, Arena& arena,
                              NameTable& names, GlslDirectives* glsl) {
    return Preprocessor(desc, sources, arena, names, glsl).run(file);
}

}  // namespace planish::compiler
