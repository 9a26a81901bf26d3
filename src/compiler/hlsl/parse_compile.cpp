// The shaders of an effect: `compile`, CompileShader, ConstructGSWithSO and the variables that hold them.
#include "base/text.h"
#include "compiler/emit/profile.h"
#include "compiler/hlsl/parser.h"
#include "compiler/hlsl/stream_declarations.h"
#include "compiler/syntax/macro_expander.h"

namespace planish::compiler::hlsl {

/// The call in `shader` or `shaders[i]`. A uniform as the index counts as its default.
uint32_t Parser::parse_shader_name(const Token* end) {
    const Location location = next_->location;
    const Restore defaults(check_.reads_defaults, Checker::Defaults::all_or_zero);
    const Expr* expr = try_expression(end);
    if (!expr) return 0;
    const Expr* index = expr->kind == ExprKind::index ? expr->operands[1] : nullptr;
    const Expr* base = index ? expr->operands[0] : expr;
    if (base->kind != ExprKind::variable || !base->variable->initializer) return 0;
    if (index && !index->values) {
        program_.calls.push_back(
            {.failure = Failure{location, "the index of this shader must be known when the effect is loaded",
                                "give each shader a technique of its own", ErrorCode::unsupported_feature}});
        return static_cast<uint32_t>(program_.calls.size());
    }
    const double element = index ? index->values[0] : 0;
    const Exprs shaders = base->variable->initializer->operands;
    const Expr* chosen =
        element >= 0 && element < static_cast<double>(shaders.size()) ? shaders[static_cast<size_t>(element)] : nullptr;
    return chosen && chosen->kind == ExprKind::opaque ? chosen->index : 0;
}

bool Parser::at_compile() const {
    return at(Keyword::compile) || at(Keyword::compile_shader) || at(Keyword::construct_stream_output) ||
           (at(Tok::name) && peek(1).kind == Tok::open_brace &&
            (equal_ignoring_case(next_->text(), "asm") || equal_ignoring_case(next_->text(), "decl")));
}

const Expr* Parser::parse_compile() {
    const Nested nested(depth_, next_->location);
    const Token& keyword = take();
    if (function_) fail(keyword.location, "a shader cannot be compiled inside a function");
    if (!keyword.name->word) {
        skip_braces();
        // Direct3D 8's vertex declaration stands before the code.
        if (equal_ignoring_case(keyword.text(), "decl") && at_compile()) return parse_compile();
        program_.calls.push_back({.failure = unsupported(keyword.location, Feature::assembly)});
        return check_.opaque("VertexShader", keyword.location, static_cast<uint32_t>(program_.calls.size()));
    }
    if (keyword.name->word->keyword == Keyword::construct_stream_output)
        return check_.opaque("GeometryShader", keyword.location, parse_stream_output(keyword.location));
    const bool bracketed = keyword.name->word->keyword == Keyword::compile_shader;
    if (bracketed) expect(Tok::open_paren);
    const Token& target = expect_name("a shader profile");
    const std::optional<Profile> profile = parse_profile(target.text());
    if (!profile) fail(target.location, "'{}' is not a shader profile", target.text());
    if (bracketed) expect(Tok::comma);
    const uint32_t call = parse_shader_call(*profile, false);
    if (bracketed) expect(Tok::close_paren);
    return check_.opaque("VertexShader", keyword.location, call);
}

/// The arguments of ConstructGSWithSO. fxc does not look at their types, so a fault in them waits for a pass to use it.
uint32_t Parser::parse_stream_output(Location location) {
    uint32_t shader = 0, unwanted = 0;
    expect(Tok::open_paren);
    parse_state_value(shader);
    std::vector<Value> arguments;
    while (accept(Tok::comma)) arguments.push_back(parse_state_value(unwanted));
    expect(Tok::close_paren);
    if (arguments.size() != 1 && arguments.size() != max_vertex_streams + 1)
        fail(location, "'ConstructGSWithSO' takes 2 or 6 arguments");

    ShaderCall call;
    try {
        if (shader) call = program_.calls[shader - 1];
        if (!call.function && !call.failure) fail(location, "'ConstructGSWithSO' takes a compiled shader first");
        call.stream_output = read_stream_declarations(arguments, location);
        call.stream_output_location = location;
    } catch (const Failure& failure) {
        call = {.failure = failure};
    }
    program_.calls.push_back(std::move(call));
    return static_cast<uint32_t>(program_.calls.size());
}

/// `function(arguments)`. Microsoft's dialect gives only the uniform parameters; libobs's gives them all, and names
/// the inputs as the function does.
uint32_t Parser::parse_shader_call(const Profile& profile, bool obs) {
    const Token* const first = next_;
    const Scope* scope = parse_qualifier();
    const Token& name = expect_name("the name of a function");
    const Symbol* symbol = symbols_.find(name.name, scope, true);
    if (!symbol) throw undeclared(name, Wanted::function, program_.names);

    std::vector<const Token*> starts;
    expect(Tok::open_paren);
    for (bool more = !at(Tok::close_paren); more; more = accept(Tok::comma)) {
        starts.push_back(next_);
        next_ = end_of_value(next_);
    }
    expect(Tok::close_paren);
    const auto [known, fresh] = call_numbers_.try_emplace(
        fmt::format("{} {} {} {} {}", symbol->location, profile.model < 40, to_string(profile.stage),
                    profile.foreign.has_value(), join({first, next_})));
    if (known->second) return known->second;

    const auto is_given = [&](const Variable* parameter) { return obs || (parameter->modifiers & modifier::uniform); };
    ShaderCall call{.stage = profile.stage, .model = profile.model};
    for (const Function* function : SymbolTable::overloads(*symbol)) {
        size_t least = 0, most = 0;
        for (const Variable* parameter : function->parameters) {
            most += is_given(parameter);
            least += is_given(parameter) && !parameter->initializer;
        }
        if (starts.size() >= least && starts.size() <= most && !function->owner) call.function = function;
    }
    if (!call.function)
        fail(name.location, "'{}' does not take {} {}argument(s)", name.text(), starts.size(), obs ? "" : "uniform ");
    if (profile.foreign) call.failure = unsupported(name.location, *profile.foreign);

    const Restore position(next_, next_);
    const size_t mark = check_.mark_uses();
    size_t given = 0;
    for (const Variable* parameter : call.function->parameters) {
        const Expr*& argument = call.arguments.emplace_back();
        if (!is_given(parameter)) continue;
        if (given == starts.size()) {
            argument = parameter->initializer;
            continue;
        }
        next_ = starts[given++];
        const Token* const end = end_of_value(next_);
        const bool lone_name = at(Tok::name) && end == next_ + 1 && !next_->name->word;
        if (obs && lone_name && (next_->name == parameter->name || !symbols_.find(next_->name))) continue;
        try {
            argument = check_.convert(parse_assignment(), parameter->type);
            if (next_ != end) unexpected("',' or ')'");
        } catch (const Failure& failure) {
            // fxc looks at the arguments in a state only when it builds the effect.
            if (failure.fatal || !in_state_ || program_.strictness != Strictness::shader) throw;
            pending_type_.reset();
            call.failure = failure;
        }
    }
    call.uses = check_.take_uses(mark);
    program_.calls.push_back(std::move(call));
    return known->second = static_cast<uint32_t>(program_.calls.size());
}

}  // namespace planish::compiler::hlsl
