// The token stream, and recovery after an error.
#include "compiler/hlsl/parser.h"

#include <algorithm>

namespace planish::compiler::hlsl {
namespace {

/// libobs's passes assign to `vertex_shader` and `pixel_shader`. Its include files have no pass, but they do declare
/// samplers and textures in its own way.
bool is_obs_dialect(const std::vector<Token>& tokens, NameTable& names) {
    const Name* vertex = names.intern("vertex_shader");
    const Name* pixel = names.intern("pixel_shader");
    const Name* texture = names.intern("texture2d");
    for (size_t i = 1; i + 1 < tokens.size(); ++i) {
        if (tokens[i].kind != Tok::name) continue;
        const Name* name = tokens[i].name;
        if (name == texture && tokens[i - 1].text() == "uniform") return true;
        if ((name == vertex || name == pixel) && tokens[i - 1].kind == Tok::open_brace &&
            tokens[i + 1].kind == Tok::assign)
            return true;
    }
    return false;
}

}  // namespace

Parser::Parser(Program& program, const SourceDesc& desc, const std::vector<Token>& tokens)
    : program_(program), desc_(desc), check_(program, *this), symbols_(program.arena), next_(tokens.data()) {
    program.buffers.push_back({.name = loose_uniforms_buffer});
    program.target_model = desc.model;
    program.uniforms_by_name = desc.uniforms_by_name;
    program.declarations.obs_dialect = !program.strict() && (desc.obs_dialect || is_obs_dialect(tokens, program.names));
}

std::vector<Failure> Parser::run() {
    try {
        declare_options();
        if (program_.declarations.obs_dialect) declare_obs_names();
        parse_globals(Tok::end);
        // libobs writes out each function after all that it needs, so the order in the file does not matter.
        for (size_t i = 0; i < deferred_.size() && failures_.empty(); ++i) {
            const DeferredBody body = deferred_[i];
            const size_t before = failures_.size();
            const InScope scope(symbols_, body.scope);
            next_ = body.start;
            recovering([&] { parse_body(*body.function); });
            // These errors may never be shown, so they cannot explain those of another function.
            for (Name* name : std::exchange(excused_, {})) name->excused = false;
            if (failures_.size() == before) continue;
            program_.latent_failures[body.function].assign(failures_.begin() + before, failures_.end());
            failures_.resize(before);
        }
    } catch (const Failure& failure) {
        failures_.push_back(failure);
    }
    return std::move(failures_);
}

const Token& Parser::peek(size_t ahead) const {
    const Token* token = next_;
    for (; ahead && token->kind != Tok::end; --ahead) ++token;
    return *token;
}

const Token& Parser::expect(Tok kind) {
    if (at(kind)) return take();
    // A missing semicolon is best shown where it belongs.
    if (kind == Tok::semicolon && next_->starts_line && next_[-1].location < next_->location && !at(Tok::stray)) {
        fail(next_[-1].location, "expected ';' after '{}'", next_[-1].text());
    }
    unexpected(fmt::format("'{}'", spelling(kind)));
}

const Token& Parser::expect_name(const char* what) {
    if (!at(Tok::name)) unexpected(what);
    return take();
}

void Parser::unexpected(std::string_view wanted) const {
    const Location location = next_->location;
    const std::string_view text = next_->text();
    if (at(Tok::end)) fail(location, "expected {} before the end of the file", wanted);
    if (!at(Tok::stray)) fail(location, "expected {}, not '{}'", wanted, text.substr(0, 80));
    if (text[0] == '"' || text[0] == '\'') fail(location, "this quote is not closed on its line");
    const auto byte = static_cast<uint8_t>(text[0]);
    if (byte < 0x80) fail(location, "stray character 0x{:02X} in the program", byte);
    throw Failure{location,
                  fmt::format("a character that is not ASCII (first byte 0x{:02X}) stands outside a comment", byte),
                  "a no-break space or a curly quote often comes with text pasted from a web page"};
}

void Parser::skip_braces() {
    const Location open = expect(Tok::open_brace).location;
    for (size_t depth = 1; depth; ++next_) {
        if (at(Tok::end)) fail(open, "this '{{' is never closed");
        depth += at(Tok::open_brace) - at(Tok::close_brace);
    }
}

void Parser::recover(const Failure& failure, const Token* start) {
    if (failure.fatal) throw failure;
    const bool repeated =
        !failures_.empty() && (failure.message.empty() || failures_.back().location == failure.location);
    if (!repeated) failures_.push_back(failure);
    if (failures_.size() >= limits::errors || ++recoveries_ > limits::errors * 50) {
        throw Failure{.message = "too many errors; the rest of the file was not read", .fatal = true};
    }
    pending_type_.reset();
    inside_shift_ = false;

    const Token* const failed_at = next_;
    next_ = start;
    const bool ends_at_brace = !at(Keyword::struct_) && !at(Keyword::typedef_);
    const bool loop = at(Keyword::for_) || at(Tok::open_bracket);
    size_t braces = 0, brackets = 0;
    while (!at(Tok::end) && !(at(Tok::close_brace) && braces == 0 && next_ != start)) {
        const Token& token = take();
        if (token.kind == Tok::name && braces == 0 && !std::exchange(token.name->excused, true))
            excused_.push_back(token.name);
        braces += (token.kind == Tok::open_brace) - (token.kind == Tok::close_brace && braces);
        brackets += (token.kind == Tok::open_paren) - (token.kind == Tok::close_paren && brackets);
        const bool ends =
            token.kind == Tok::semicolon ? !(loop && brackets) : token.kind == Tok::close_brace && ends_at_brace;
        if (ends && braces == 0 && next_ >= failed_at && !at(Keyword::else_) && !at(Tok::comma)) break;
    }
}

}  // namespace planish::compiler::hlsl
