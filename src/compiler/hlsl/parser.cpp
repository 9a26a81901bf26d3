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
    : TokenReader(tokens.data()), program_(program), desc_(desc), check_(program, *this), symbols_(program.arena) {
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

void Parser::skip_braces() {
    const Location open = expect(Tok::open_brace).location;
    for (size_t depth = 1; depth; ++next_) {
        if (at(Tok::end)) fail(open, "this '{{' is never closed");
        depth += at(Tok::open_brace) - at(Tok::close_brace);
    }
}

void Parser::recover(const Failure& failure, const Token* start) {
    pending_type_.reset();
    inside_shift_ = false;
    TokenReader::recover(failure, start);
}

}  // namespace planish::compiler::hlsl
