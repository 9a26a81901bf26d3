// Statements.
#include <algorithm>
#include <set>

#include "compiler/hlsl/parser.h"

namespace planish::compiler::hlsl {
namespace {

/// Whether control never reaches the end of the statement.
bool leaves(const Stmt& statement) {
    const auto child_leaves = [](const Stmt* child) { return leaves(*child); };
    switch (statement.kind) {
    case StmtKind::block: return std::any_of(statement.children.begin(), statement.children.end(), child_leaves);
    case StmtKind::if_:
        if (statement.expr->values && *statement.expr->values != 0) return leaves(*statement.children[0]);
        return statement.children.size() == 2 &&
               std::all_of(statement.children.begin(), statement.children.end(), child_leaves);
    default: return statement.kind >= StmtKind::break_ && statement.kind <= StmtKind::return_;
    }
}

}  // namespace

const Stmt* Parser::make(Stmt statement, std::span<const Stmt* const> children) {
    return check_.make_statement(statement, children);
}

const Stmt* Parser::parse_block() {
    std::vector<const Stmt*> statements;
    statements.reserve(8);
    const Location location = read_braces([&] { recovering([&] { statements.push_back(parse_statement()); }); });
    return make({.location = location}, statements);
}

const Stmt* Parser::parse_substatement() {
    const Restore conditional(check_.in_branch, true);
    const InScope scope(symbols_);
    return at(Tok::open_brace) ? parse_block() : parse_statement();
}

const Stmt* Parser::parse_statement() {
    const Nested nested(depth_, next_->location);
    Stmt statement{.location = next_->location};
    apply_attributes(statement, parse_attributes());
    if (at(Tok::open_brace)) return parse_substatement();
    switch (at(Tok::name) && next_->name->word ? next_->name->word->keyword : Keyword::none) {
    case Keyword::if_: return parse_if(statement);
    case Keyword::for_:
    case Keyword::while_:
    case Keyword::do_: return parse_loop(statement);
    case Keyword::switch_: return parse_switch(statement);
    case Keyword::break_:
    case Keyword::continue_:
    case Keyword::return_:
    case Keyword::discard: return parse_jump(statement);
    case Keyword::typedef_: parse_typedef(); return make(statement);
    default: return parse_simple_statement(Context::local);
    }
}

/// A declaration, an expression or nothing, with its semicolon.
const Stmt* Parser::parse_simple_statement(Context context) {
    const Location location = next_->location;
    if (accept(Tok::semicolon)) return make({.location = location});
    const bool unknown_type =
        at(Tok::name) && !next_->name->word && !symbols_.find(next_->name) && peek(1).kind == Tok::name;
    if (unknown_type || at_type()) {
        const Specifier specifier = parse_specifier();
        if (!at(Tok::open_paren)) {
            std::vector<const Stmt*> statements;
            parse_variables(specifier, {}, context, &statements);
            return statements.size() == 1 ? statements[0] : make({.location = location}, statements);
        }
        pending_type_ = specifier;
    }
    const Expr* expr = parse_expression();
    expect(Tok::semicolon);
    return make({.kind = StmtKind::expression, .location = location, .expr = expr});
}

/// An expression, or `type name = value`. That becomes a declaration and an assignment, so a loop can repeat it.
const Expr* Parser::parse_condition(std::vector<const Stmt*>& declarations) {
    if (!at_type()) return parse_expression();
    const Specifier specifier = parse_specifier();
    if (at(Tok::open_paren)) {
        pending_type_ = specifier;
        return parse_expression();
    }
    allow_only(specifier, modifier::of_type, "a variable in a condition");
    const Token& name = parse_new_name("the name of a variable");
    const Location location = expect(Tok::assign).location;
    const Expr* value = parse_assignment();
    Variable* variable = check_.new_variable({.name = name.name, .type = specifier.type, .location = name.location});
    symbols_.declare({.name = name.name, .location = name.location, .variable = variable, .replaceable = true});
    declarations.push_back(make({.kind = StmtKind::declare, .location = name.location, .variable = variable}));
    const Expr* assignment = check_.assign(Tok::assign, check_.reference(variable, name.location), value, location);
    variable->modifiers = specifier.modifiers;
    return assignment;
}

const Stmt* Parser::after(std::vector<const Stmt*> declarations, const Stmt* statement) {
    if (declarations.empty()) return statement;
    declarations.push_back(statement);
    return make({.location = statement->location}, declarations);
}

const Stmt* Parser::parse_if(Stmt statement) {
    take();
    statement.kind = StmtKind::if_;
    const InScope scope(symbols_);
    std::vector<const Stmt*> declarations;
    expect(Tok::open_paren);
    statement.expr = check_.condition(parse_condition(declarations));
    expect(Tok::close_paren);
    const Stmt* yes = parse_substatement();
    if (!accept(Keyword::else_)) return after(declarations, make(statement, {&yes, 1}));
    return after(declarations, make(statement, {{yes, parse_substatement()}}));
}

const Stmt* Parser::parse_loop(Stmt statement) {
    statement.kind = StmtKind::loop;
    function_->has_loop = true;
    std::vector<const Stmt*> declarations;
    statement.tests_last = accept(Keyword::do_);
    if (!statement.tests_last && accept(Keyword::while_)) {
        expect(Tok::open_paren);
        statement.expr = check_.condition(parse_condition(declarations));
        expect(Tok::close_paren);
    } else if (!statement.tests_last) {
        take();
        expect(Tok::open_paren);
        declarations.push_back(parse_simple_statement(Context::loop_start));
        if (!at(Tok::semicolon)) statement.expr = check_.condition(parse_condition(declarations));
        expect(Tok::semicolon);
        if (!at(Tok::close_paren)) statement.step = parse_expression();
        expect(Tok::close_paren);
    }
    const Restore count(loops_, loops_ + 1);
    const Restore innermost(breakable_, StmtKind::loop);
    const Stmt* body = parse_substatement();
    if (statement.tests_last) {
        if (!accept(Keyword::while_)) unexpected("'while'");
        expect(Tok::open_paren);
        statement.expr = check_.condition(parse_expression());
        expect(Tok::close_paren);
        expect(Tok::semicolon);
    }
    return after(declarations, make(statement, {&body, 1}));
}

const Stmt* Parser::parse_switch(Stmt statement) {
    take();
    statement.kind = StmtKind::switch_;
    expect(Tok::open_paren);
    std::vector<const Stmt*> declarations;
    const Expr* selector = check_.null_as_zero(parse_condition(declarations));
    const Type* type = scalar_type(selector->type->scalar == Scalar::uint32 ? Scalar::uint32 : Scalar::int32);
    if (!selector->type->is_single())
        fail(selector->location, "a switch needs a scalar, not '{}'", to_string(selector->type));
    statement.expr = check_.convert(selector, type);
    expect(Tok::close_paren);
    expect(Tok::open_brace);

    const InScope scope(symbols_);
    const Restore innermost(breakable_, StmtKind::switch_);
    const Restore conditional(check_.in_branch, true);
    const size_t recoveries = recoveries_;
    std::vector<const Stmt*> statements;
    std::set<std::optional<double>> seen;
    const Stmt* open_case = nullptr;  // The last label, while control can still run on from it.
    const auto require_closed = [&] {
        if (open_case && recoveries_ == recoveries)
            fail(open_case->location, "this case must end with break or return");
    };
    while (!at(Tok::close_brace) && !at(Tok::end)) {
        if (!at(Keyword::case_) && !at(Keyword::default_)) {
            if (statements.empty()) unexpected("'case'");
            recovering([&] { statements.push_back(parse_statement()); });
            const Stmt& last = *statements.back();
            if (leaves(last)) open_case = nullptr;
            // A case whose statements do nothing is one more label of the next.
            if (last.kind == StmtKind::block && last.children.empty() && !program_.strict()) statements.pop_back();
            continue;
        }
        if (open_case != (statements.empty() ? nullptr : statements.back())) require_closed();
        Stmt label{.kind = StmtKind::case_, .location = next_->location};
        if (take().text() == "case") {
            label.expr = check_.convert(parse_assignment(), type);
            if (!label.expr->values) fail(label.expr->location, "the value of a case must be a constant");
        }
        expect(Tok::colon);
        if (!seen.insert(label.expr ? std::optional(label.expr->values[0]) : std::nullopt).second)
            fail(label.location, "this case is given twice");
        if (seen.size() > limits::cases) fail_limit(label.location, "the number of cases", limits::cases);
        statements.push_back(open_case = make(label));
    }
    if (program_.strict()) require_closed();
    expect(Tok::close_brace);
    return after(declarations, make(statement, statements));
}

const Stmt* Parser::parse_jump(Stmt statement) {
    const Token& keyword = take();
    switch (keyword.name->word->keyword) {
    case Keyword::break_:
        if (breakable_ == StmtKind::block) fail(keyword.location, "'break' is outside any loop or switch");
        statement.kind = StmtKind::break_;
        break;
    case Keyword::continue_:
        if (!loops_) fail(keyword.location, "'continue' is outside any loop");
        if (breakable_ == StmtKind::switch_ && program_.strict())
            fail(keyword.location, "fxc does not allow 'continue' in a switch");
        statement.kind = StmtKind::continue_;
        break;
    case Keyword::discard: statement.kind = StmtKind::discard; break;
    default:
        statement.kind = StmtKind::return_;
        function_->has_return = true;
        if (!at(Tok::semicolon) && function_->result->is(Type::Kind::void_) && !program_.strict()) {
            const Stmt effect{.kind = StmtKind::expression, .location = keyword.location, .expr = parse_expression()};
            if (!effect.expr->type->is(Type::Kind::void_))
                fail(keyword.location, "'{}' returns 'void'", function_->name->text);
            expect(Tok::semicolon);
            return after({make(effect)}, make(statement));
        }
        if (at(Tok::semicolon) != function_->result->is(Type::Kind::void_)) {
            fail(keyword.location, "'{}' returns '{}'", function_->name->text, to_string(function_->result));
        }
        if (!at(Tok::semicolon)) statement.expr = check_.convert(parse_expression(), function_->result);
    }
    expect(Tok::semicolon);
    return make(statement);
}

}  // namespace planish::compiler::hlsl
