// Effect syntax: annotations, states and their values.
#include <algorithm>

#include "base/text.h"
#include "compiler/emit/profile.h"
#include "compiler/hlsl/builtin_types.h"
#include "compiler/hlsl/parser.h"
#include "compiler/hlsl/state_rules.h"
#include "compiler/syntax/lexer.h"
#include "compiler/syntax/macro_expander.h"
#include "compiler/tree/intrinsics.h"

namespace planish::compiler::hlsl {
namespace {

struct StateFunction {
    std::string_view name;
    size_t least, most;
};

constexpr StateFunction state_functions[] = {
    {"SetBlendState", 3, 3},   {"SetDepthStencilState", 2, 2}, {"SetRasterizerState", 1, 1}, {"SetVertexShader", 1, 1},
    {"SetPixelShader", 1, 1},  {"SetComputeShader", 1, 1},     {"SetGeometryShader", 1, 1},  {"SetHullShader", 1, 1},
    {"SetDomainShader", 1, 1}, {"OMSetRenderTargets", 2, 9},
};

const StateFunction* find_state_function(std::string_view name) {
    for (const StateFunction& row : state_functions) {
        if (row.name == name) return &row;
    }
    return nullptr;
}

}  // namespace

const Token* Parser::end_of_value(const Token* token) {
    for (size_t depth = 0;; ++token) {
        const Tok kind = token->kind;
        const bool closes = kind == Tok::close_paren || kind == Tok::close_bracket || kind == Tok::close_brace;
        if (kind == Tok::end ||
            (depth == 0 && (closes || kind == Tok::comma || kind == Tok::semicolon || kind == Tok::assign)))
            return token;
        depth += (kind == Tok::open_paren || kind == Tok::open_bracket || kind == Tok::open_brace) - closes;
    }
}

Value Parser::value_of(const Expr* expr) {
    if (expr && expr->kind == ExprKind::construct && expr->type->is(ObjectKind::string)) expr = expr->operands[0];
    if (expr && expr->kind == ExprKind::opaque && expr->text) return {.text = std::string(*expr->text)};
    if (!expr || !expr->values) return {};
    program_.arena.charge(sizeof(double) * expr->type->components);
    return {.numbers = {expr->values, expr->values + expr->type->components}};
}

std::vector<Annotation> Parser::parse_annotations() {
    std::vector<Annotation> annotations;
    if (!accept(Tok::less)) return annotations;
    const InScope scope(symbols_);
    // The last bracket may be joined to the sign of an initialiser.
    while (!accept(Tok::greater) && !accept(Tok::greater_equal)) {
        const Specifier specifier = parse_specifier();
        allow_only(specifier, modifier::of_type, "an annotation");
        do {
            // No expression names an annotation, so in libobs even a keyword will do.
            const bool keyword = program_.declarations.obs_dialect && at(Tok::name) && next_->name->word;
            Declarator declarator = keyword ? Declarator{take(), specifier.type} : parse_declarator(specifier, true);
            const Token& name = declarator.name;
            expect(Tok::assign);
            const Restore defaults(check_.reads_defaults,
                                   program_.strict() ? Checker::Defaults::none : Checker::Defaults::all);
            const Expr* value = parse_initializer(declarator, true);
            const Type* leaf = innermost(declarator.type);
            if (!leaf->numeric() && !leaf->is(ObjectKind::string))
                fail(name.location, "an annotation is a number or a string");
            if (program_.strict())
                symbols_.declare({.kind = Symbol::Kind::technique, .name = name.name, .location = name.location});
            annotations.push_back({std::string(name.text()), to_string(declarator.type), value_of(value)});
        } while (accept(Tok::comma));
        expect(Tok::semicolon);
    }
    return annotations;
}

std::vector<State> Parser::parse_state_block(const Type* type) {
    std::vector<State> states;
    expect(Tok::open_brace);
    while (!accept(Tok::close_brace)) {
        const Token* const name = next_;
        states.push_back(parse_state());
        if (program_.strictness != Strictness::effect) continue;
        check_state(states.back(), name[1].kind == Tok::open_bracket, type, program_.model, name->location);
    }
    return states;
}

/// `sampler_state { ... }` as one value of an initialiser.
const Expr* Parser::parse_sampler_state() {
    const Location location = take().location;
    if (function_) fail(location, "a sampler_state cannot stand inside a function");
    std::vector<State> states = parse_state_block(program_.types.object(*find_object_class("sampler")));
    sampler_states_.push_back(std::move(states));
    return check_.opaque("sampler", location, static_cast<uint32_t>(sampler_states_.size()));
}

/// `{ ... }`, `sampler_state { ... }`, or a list of blocks for an array.
std::vector<std::vector<State>> Parser::parse_state_blocks(const Type* type) {
    const Location location = next_->location;
    const auto parse_one = [&] {
        if (at(Keyword::sampler_state) && function_ && program_.strict())
            fail(location, "a sampler_state cannot stand inside a function");
        if (accept(Keyword::sampler_state) &&
            !(type->objects && type->leaf(0)->object && type->leaf(0)->object->is_sampler()))
            fail(location, "'{}' is no sampler, so it takes no sampler_state", to_string(type));
        return parse_state_block(type);
    };
    const bool listed = at(Tok::open_brace) && (peek(1).kind == Tok::open_brace || peek(1).text() == "sampler_state");
    if (listed) take();
    std::vector<std::vector<State>> blocks;
    do blocks.push_back(parse_one());
    while (listed && accept(Tok::comma) && !at(Tok::close_brace));
    if (listed) expect(Tok::close_brace);
    if (blocks.size() != type->components && program_.strict())
        fail(location, "expected {} state block(s), not {}", type->components, blocks.size());
    return blocks;
}

/// `shader` receives the number of the call that the first value names, if it names one.
State Parser::parse_state(uint32_t* shader) {
    const Restore in_state(in_state_, true);
    const Token& name = expect_name("the name of a state");
    State state{.name = std::string(name.text())};
    uint32_t unwanted = 0;
    if (!shader) shader = &unwanted;
    if (accept(Tok::open_paren)) {
        const StateFunction* row = find_state_function(state.name);
        if (!row) {
            NearestName nearest(state.name);
            for (const StateFunction& function : state_functions) nearest.consider(function.name);
            throw Failure{name.location, fmt::format("'{}' is not a state that can be called", state.name),
                          nearest.suggestion()};
        }
        for (bool more = !at(Tok::close_paren); more; more = accept(Tok::comma))
            state.values.push_back(parse_state_value(*shader));
        require_arguments(state.name, state.values.size(), row->least, row->most, name.location);
        expect(Tok::close_paren);
    } else {
        if (accept(Tok::open_bracket)) {
            const std::optional<Number> index = at(Tok::number) ? parse_number(next_->text()) : std::nullopt;
            if (!index || index->is_float) unexpected("an integer");
            state.index = static_cast<uint32_t>(index->value);
            take();
            expect(Tok::close_bracket);
        }
        expect(Tok::assign);
        if (const auto profile = stage_set_by(state.name);
            profile && state.name.ends_with("_shader") && peek(1).kind == Tok::open_paren) {
            *shader = parse_shader_call(*profile, true);
        } else {
            state.values.push_back(parse_state_value(*shader));
        }
    }
    expect(Tok::semicolon);
    return state;
}

/// A state's value may use names that only the effect's runtime knows, such as LINEAR, so it is kept as text, and is
/// computed only when every name in it is declared.
Value Parser::parse_state_value(uint32_t& shader) {
    const Token* const after = end_of_value(next_);
    const bool bracketed = at(Tok::open_paren) && end_of_value(next_ + 1) == after - 1 && accept(Tok::open_paren);
    if (at_compile()) {
        shader = parse_compile()->index;
        if (bracketed) expect(Tok::close_paren);
        return {};
    }
    next_ -= bracketed;
    if (after == next_ || find_state_function(next_->text())) unexpected("a value");
    const Token* end = after;
    const bool angled = at(Tok::less) && end[-1].kind == Tok::greater;
    if (angled || (at(Tok::open_paren) && end_of_value(next_ + 1) == end - 1)) {
        ++next_;
        --end;
    }

    const Token* const first = next_;
    for (const Token* token = first; token != end && program_.strict(); ++token) {
        const auto is_operand = [](const Token& t) { return t.kind == Tok::name || t.kind == Tok::number; };
        const bool last = token + 1 == end;
        const bool calls = token->kind == Tok::name && token[1].kind == Tok::open_paren && token[-1].kind != Tok::dot &&
                           !token->name->word;
        if (calls && !symbols_.find(token->name) && !find_intrinsic(token->text()) && !find_numeric_type(token->text()))
            throw undeclared(*token, Wanted::function, program_.names);
        if (last ? binary_precedence(token->kind) > 0 : is_operand(*token) && is_operand(token[1])) {
            next_ = token + 1;
            unexpected(last ? "an expression" : "';'");
        }
    }
    const Expr* expr = try_expression(end);
    Value value = value_of(expr);
    if (!expr || !expr->type->is(ObjectKind::string)) value.text = join({first, end});
    if (expr && expr->type->is(ObjectKind::shader)) {
        next_ = first;
        shader = parse_shader_name(end);
    }
    next_ = after;
    return value;
}

/// The expression up to `end`, or null if there is none. In an effect that is held to fxc's rules, one whose names are
/// all declared must be valid.
const Expr* Parser::try_expression(const Token* end) {
    const Token* const first = next_;
    for (const Token* token = first; token != end; ++token) {
        if (token->kind == Tok::number && !parse_number(token->text())) return nullptr;
        if (token->kind != Tok::name || (token != first && token[-1].kind == Tok::dot) ||
            token[1].kind == Tok::open_paren)
            continue;
        const Symbol* symbol = symbols_.find(token->name);
        if (!symbol && token->text() != "true" && token->text() != "false" && !find_numeric_type(token->text()))
            return nullptr;
        if (symbol && symbol->function) return nullptr;
    }
    try {
        if (!at(Tok::open_brace)) {
            // The bracket that closes <value> is no comparison.
            const Expr* expr =
                end->kind == Tok::greater ? parse_binary(binary_precedence(Tok::shift_left)) : parse_assignment();
            return next_ == end ? expr : nullptr;
        }
        std::vector<const Expr*> values;
        parse_list(values);
        uint32_t components = 0;
        for (const Expr* value : values) components += value->type->components;
        return check_.construct(
            program_.types.array(scalar_type(Scalar::float64), std::max(components, 1U), first->location), values,
            first->location);
    } catch (const Failure& failure) {
        if (failure.fatal || program_.strictness == Strictness::effect) throw;
        program_.arena.charge(4096);
        pending_type_.reset();
        return nullptr;
    }
}

}  // namespace planish::compiler::hlsl
