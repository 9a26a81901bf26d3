// Statements.
#include "compiler/glsl/parse/parser.h"
#include "compiler/tree/fold.h"

namespace planish::compiler::glsl {

const Stmt* Parser::parse_compound() {
    std::vector<const Stmt*> statements;
    statements.reserve(8);
    const Location location = read_braces([&] { recovering([&] { statements.push_back(parse_statement()); }); });
    return check_.make_statement({.location = location}, statements);
}

const Stmt* Parser::parse_substatement() {
    const InScope scope(symbols_);
    return at(Tok::open_brace) ? parse_compound() : parse_statement();
}

/// `[[unroll]]` and its kin, from GL_EXT_control_flow_attributes.
Hint Parser::parse_attributes() {
    Hint hint = Hint::none;
    if (!at(Tok::open_bracket) || peek(1).kind != Tok::open_bracket) return hint;
    for (next_ += 2; !at(Tok::close_bracket) && !at(Tok::end); take()) {
        const std::string_view word = next_->text();
        if (word == "unroll" || word == "flatten") hint = Hint::expand;
        if (word == "dont_unroll" || word == "loop" || word == "dont_flatten" || word == "branch") hint = Hint::keep;
    }
    expect(Tok::close_bracket);
    expect(Tok::close_bracket);
    return hint;
}

const Stmt* Parser::parse_statement() {
    const Nested nested(depth_, next_->location);
    const Hint hint = parse_attributes();
    if (at(Tok::open_brace)) return parse_substatement();
    switch (key()) {
    case Key::if_: return parse_if(hint);
    case Key::for_:
    case Key::while_:
    case Key::do_: return parse_loop(hint);
    case Key::switch_: return parse_switch();
    case Key::break_:
    case Key::continue_:
    case Key::return_:
    case Key::discard: return parse_jump();
    case Key::demote: return parse_demote();
    case Key::case_:
    case Key::default_: fail(next_->location, "'{}' must stand directly in a switch", next_->text());
    default: return parse_simple_statement();
    }
}

/// A declaration, an expression or nothing, with its semicolon.
const Stmt* Parser::parse_simple_statement() {
    const Location location = next_->location;
    if (accept(Tok::semicolon)) return check_.make_statement({.location = location});
    if (at_declaration()) {
        std::vector<const Stmt*> statements;
        parse_declaration(&statements);
        return statements.size() == 1 ? statements[0] : check_.make_statement({.location = location}, statements);
    }
    const Expr* expr = parse_expression();
    expect(Tok::semicolon);
    // It may be a block or an open array, which have no value to compute.
    if (!expr->acts) return check_.make_statement({.location = location});
    return check_.make_statement(
        {.kind = StmtKind::expression, .location = location, .expr = check_.sequence({&expr, 1})});
}

const Expr* Parser::parse_bracketed_condition() {
    expect(Tok::open_paren);
    const Expr* condition = check_.condition(parse_expression());
    expect(Tok::close_paren);
    return condition;
}

/// Nests the arms of an `if` and its `else if`s. A long chain is cut into runs, which a flag leads through, so that its
/// depth stays small.
const Stmt* Parser::join_arms(std::span<Stmt> arms, const Stmt* otherwise) {
    constexpr size_t run = 32;
    const auto nest = [&](std::span<Stmt> some, const Stmt* last) {
        for (auto arm = some.rbegin(); arm != some.rend(); ++arm) {
            const Stmt* const sides[] = {arm->children[0], last};
            last = check_.make_statement(*arm, std::span(sides, last ? 2 : 1));
        }
        return last;
    };
    if (arms.size() <= run) return nest(arms, otherwise);

    const Location location = arms[0].location;
    Variable* flag = check_.new_variable(Variable{.type = scalar_type(Scalar::boolean)});
    const auto set_flag = [&](bool value) {
        return initialize(*flag, check_.number(value, Scalar::boolean, location));
    };
    std::vector<const Stmt*> runs{
        check_.make_statement({.kind = StmtKind::declare, .location = location, .variable = flag}), set_flag(true)};
    for (size_t first = 0; first < arms.size(); first += run) {
        const bool is_last = first + run >= arms.size();
        const Stmt* chain =
            nest(arms.subspan(first, is_last ? arms.size() - first : run), is_last ? otherwise : set_flag(true));
        const Stmt* body = check_.make_statement({.location = location}, {{set_flag(false), chain}});
        runs.push_back(check_.make_statement(
            {.kind = StmtKind::if_, .location = location, .expr = check_.name(flag, location)}, {&body, 1}));
    }
    return check_.make_statement({.location = location}, runs);
}

const Stmt* Parser::parse_if(Hint hint) {
    std::vector<Stmt> arms;
    const Stmt* otherwise = nullptr;
    do {
        Stmt arm{.kind = StmtKind::if_, .hint = hint, .location = take().location};
        arm.expr = parse_bracketed_condition();
        arm.children = {program_.arena.make(parse_substatement()), 1};
        arms.push_back(arm);
        if (!accept(Key::else_)) break;
        if (key() != Key::if_) otherwise = parse_substatement();
    } while (!otherwise);
    return join_arms(arms, otherwise);
}

/// A condition that declares a variable becomes the start of the loop's body, which is returned.
const Stmt* Parser::parse_loop_condition(Stmt& loop) {
    if (!at_declaration()) {
        loop.expr = check_.condition(parse_expression());
        return nullptr;
    }
    const Qualifiers qualifiers = parse_qualifiers();
    const Type* type = parse_type();
    const Declarator declarator = parse_declarator(expect_identifier("a name"), type);
    if (!declarator.initializer) unexpected("'='");
    check_.condition(declarator.initializer);
    const Stmt* declaration = declare_local(qualifiers, declarator);
    const Location location = declaration->location;
    const Expr* holds = check_.reference(const_cast<Variable*>(declaration->variable), location);
    const Stmt* leave = check_.make_statement({.kind = StmtKind::break_, .location = location});
    const Stmt* test = check_.make_statement(
        {.kind = StmtKind::if_, .location = location, .expr = check_.unary(Tok::bang, holds, location)}, {&leave, 1});
    return check_.make_statement({.location = location}, {{declaration, test}});
}

const Stmt* Parser::parse_loop(Hint hint) {
    const Key kind = key();
    Stmt loop{.kind = StmtKind::loop, .hint = hint, .tests_last = kind == Key::do_, .location = take().location};
    const InScope scope(symbols_);
    const Stmt *start = nullptr, *test = nullptr;
    if (kind != Key::do_) {
        expect(Tok::open_paren);
        if (kind == Key::for_) start = parse_simple_statement();
        if (kind == Key::while_ || !at(Tok::semicolon)) test = parse_loop_condition(loop);
        if (kind == Key::for_) expect(Tok::semicolon);
        if (kind == Key::for_ && !at(Tok::close_paren)) loop.step = check_.sequence({{parse_expression()}});
        expect(Tok::close_paren);
    }
    const Restore count(loops_, loops_ + 1);
    // The body shares the scope of the loop's own variables.
    const bool shares_scope =
        kind != Key::do_ && dialect_.checks() && (dialect_.since(130, 100) || !at(Tok::open_brace));
    const Stmt* body = !shares_scope         ? parse_substatement()
                       : at(Tok::open_brace) ? parse_compound()
                                             : parse_statement();
    if (kind == Key::do_) {
        if (!accept(Key::while_)) unexpected("'while'");
        loop.expr = parse_bracketed_condition();
        expect(Tok::semicolon);
    }
    if (test) body = check_.make_statement({.location = loop.location}, {{test, body}});
    const Stmt* made = check_.make_statement(loop, {&body, 1});
    return start ? check_.make_statement({.location = loop.location}, {{start, made}}) : made;
}

const Stmt* Parser::parse_case(const Type* type, std::set<std::optional<uint32_t>>& seen) {
    Stmt label{.kind = StmtKind::case_, .location = next_->location};
    std::optional<uint32_t> bits;
    if (take().text() == "case") {
        const Expr* given = parse_expression();
        bits = static_cast<uint32_t>(check_.integer_constant(given, "the value of a case"));
        if (given->type != type)
            dialect_.require(Need::uint_conversions, given->location, "case of another type than its switch");
        label.expr = check_.number(*bits, Scalar::uint32, given->location);
    }
    expect(Tok::colon);
    if (!seen.insert(bits).second) fail(label.location, "this case is given twice");
    if (seen.size() > limits::cases) fail_limit(label.location, "the number of cases", limits::cases);
    return check_.make_statement(label);
}

const Stmt* Parser::parse_switch() {
    const Location location = take().location;
    expect(Tok::open_paren);
    const Expr* selector = parse_expression();
    const Type* type = selector->type;
    if (type != scalar_type(Scalar::int32) && type != scalar_type(Scalar::uint32))
        fail(selector->location, "a switch needs an integer, not '{}'", spell(type));
    expect(Tok::close_paren);
    expect(Tok::open_brace);

    const InScope scope(symbols_);
    OpenSwitch open{symbols_.current()};
    const Restore current(switch_, &open);
    const size_t recoveries = recoveries_;
    std::vector<const Stmt*> statements;
    std::set<std::optional<uint32_t>> seen;
    while (!at(Tok::close_brace) && !at(Tok::end)) {
        if (key() == Key::case_ || key() == Key::default_) {
            statements.push_back(parse_case(type, seen));
        } else {
            if (statements.empty()) unexpected("'case'");
            recovering([&] { statements.push_back(parse_statement()); });
        }
    }
    if (!statements.empty() && statements.back()->kind == StmtKind::case_ && recoveries == recoveries_)
        dialect_.forbid(statements.back()->location, "the last case of a switch needs a statement");
    expect(Tok::close_brace);
    open.declarations.push_back(
        check_.make_statement({.kind = StmtKind::switch_, .location = location, .expr = selector}, statements));
    return check_.make_statement({.location = location}, open.declarations);
}

const Stmt* Parser::parse_jump() {
    const Key kind = key();
    Stmt statement{.kind = StmtKind::return_, .location = take().location};
    const Location location = statement.location;
    if (kind == Key::break_) {
        if (!loops_ && !switch_) fail(location, "'break' is outside any loop or switch");
        statement.kind = StmtKind::break_;
    } else if (kind == Key::continue_) {
        if (!loops_) fail(location, "'continue' is outside any loop");
        statement.kind = StmtKind::continue_;
    } else if (kind == Key::discard) {
        if (dialect_.stage != Stage::pixel) fail(location, "only a fragment shader can discard");
        statement.kind = StmtKind::kill;
    } else {
        function_->has_return = true;
        const Type* result = function_->result;
        if (at(Tok::semicolon) != result->is(Type::Kind::void_))
            fail(location, "'{}' returns '{}'", function_->name->text, spell(result));
        if (!at(Tok::semicolon)) {
            const Expr* value = parse_expression();
            statement.expr = check_.coerce(value, result);
            if (statement.expr != value && !dialect_.es)
                dialect_.require(Need::pack420, value->location, "conversion of a returned value");
        }
    }
    expect(Tok::semicolon);
    return check_.make_statement(statement);
}

/// HLSL's `discard`, after which the shader's own copy of gl_HelperInvocation is true.
const Stmt* Parser::parse_demote() {
    const Location location = take().location;
    if (dialect_.stage != Stage::pixel) fail(location, "only a fragment shader can demote");
    expect(Tok::semicolon);
    Global* is_helper = check_.globals.builtin(program_.names.intern("gl_HelperInvocation"), location);
    check_.reference(is_helper, location);
    const Stmt* note = initialize(*is_helper, check_.number(true, Scalar::boolean, location));
    const Stmt* demotion = check_.make_statement({.kind = StmtKind::discard, .location = location});
    return check_.make_statement({.location = location}, {{note, demotion}});
}

}  // namespace planish::compiler::glsl
