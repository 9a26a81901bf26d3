// Prototypes and definitions of functions.
#include <algorithm>

#include "compiler/glsl/parse/parser.h"

namespace planish::compiler::glsl {

Variable* Parser::parse_parameter() {
    const Qualifiers qualifiers = parse_qualifiers(true);
    if (key() == Key::struct_ && dialect_.es) dialect_.forbid(next_->location, "a parameter cannot define a struct");
    const Type* type = parse_type();
    const Token* name = at(Tok::name) ? &expect_identifier("the name of a parameter") : nullptr;
    if (name) type = parse_dimensions(type);
    const Location location = name ? name->location : qualifiers.location;
    constexpr Modifiers bits =
        qualifier::const_ | qualifier::in | qualifier::out | qualifier::precision | qualifier::precise;
    const bool image = is_image(innermost(type));
    allow_only(qualifiers, bits | (image ? qualifier::memory : 0),
               image && !dialect_.checks() ? layouts(LayoutId::format) : 0, "a parameter");
    if (type->is(Type::Kind::void_)) fail(location, "a parameter cannot be void");
    if (has_unsized_dimension(type)) fail(location, "a parameter that is an array needs its length");
    if (qualifiers.has(qualifier::out) && (qualifiers.has(qualifier::const_) || type->objects))
        fail(location, "this parameter cannot be an output");
    if (qualifiers.has(qualifier::out) && type->is(Type::Kind::array))
        dialect_.require(Need::essl100, location, "arrays as outputs of a function");
    const Modifiers direction = qualifiers.has(qualifier::out) ? 0 : qualifier::in;
    return check_.new_variable(Variable{.name = name ? name->name : nullptr,
                                        .type = type,
                                        .storage = Storage::parameter,
                                        .modifiers = qualifiers.bits | direction | precision_of(qualifiers, type),
                                        .location = location});
}

Function* Parser::declare_function(const Function& function, const Token& name, bool defines) {
    const Location location = name.location;
    refuse_reserved(name.name, location);
    refuse_block_name(name.name, location);
    const Symbol* other = symbols_.find(name.name);
    if (other && !other->function && other->scope->parent == source_.functions &&
        (dialect_.version != 110 || other->type))
        fail(location, "'{}' is already declared", name.text());
    if (dialect_.checks() && dialect_.es &&
        check_.is_builtin_function(name.text(),
                                   dialect_.version == 100 ? std::optional(function.parameters) : std::nullopt))
        fail(location, "{} does not let a shader define the built-in function '{}'", dialect_.name(), name.text());

    Function* known = nullptr;
    size_t overloads = 0;
    for (const Symbol* symbol = name.name->symbols; symbol && !known; symbol = symbol->next) {
        if (symbol->function && same_parameter_types(*symbol->function, function)) known = symbol->function;
        if (symbol->function && ++overloads >= limits::overloads)
            fail_limit(location, "the number of overloads", limits::overloads);
    }
    const bool is_visible = known;
    for (auto [earlier, end] = earlier_functions_.equal_range(name.name); earlier != end && !known; ++earlier) {
        if (same_parameter_types(*earlier->second, function)) known = earlier->second;
    }
    if (!known) {
        known = program_.arena.make(function);
        known->number = static_cast<uint32_t>(program_.functions.size());
        program_.functions.push_back(known);
        if (dialect_.passed) earlier_functions_.emplace(name.name, known);
    }
    if (!is_visible)
        symbols_.declare({.kind = Symbol::Kind::function, .name = name.name, .location = location, .function = known},
                         source_.functions);

    if (!same(known->result, function.result))
        fail(location, "'{}' is already declared with the result '{}'", name.text(), spell(known->result));
    Modifiers compared = qualifier::in | qualifier::out;
    if (dialect_.checks()) compared |= qualifier::const_ | qualifier::memory | (dialect_.es ? qualifier::precision : 0);
    if ((known->modifiers ^ function.modifiers) & compared)
        fail(location, "'{}' is already declared with another precision", name.text());
    for (size_t i = 0; i < function.parameters.size(); ++i) {
        if ((known->parameters[i]->modifiers ^ function.parameters[i]->modifiers) & compared)
            fail(function.parameters[i]->location, "this parameter has other qualifiers in an earlier declaration");
    }
    if (defines && known->end) fail(location, "'{}' is already defined", name.text());
    if (!defines && dialect_.version == 100 && !source_.prototypes.insert(known).second)
        dialect_.forbid(location, "'{}' already has a prototype", name.text());
    if (defines) {
        known->parameters = function.parameters;
        known->location = known->end = location;
    }
    return known;
}

void Parser::parse_body(Function& function) {
    const Restore current(function_, &function);
    const InScope scope(symbols_);
    for (Variable* parameter : function.parameters) {
        function.precise |= (parameter->modifiers & qualifier::precise) != 0;
        if (!parameter->name && !dialect_.es)
            dialect_.forbid(parameter->location, "in a definition, each parameter needs a name");
        if (parameter->name)
            declare(
                {.name = const_cast<Name*>(parameter->name), .location = parameter->location, .variable = parameter});
    }
    check_.take_uses();
    const size_t recoveries = recoveries_;
    // Only in ES 1.00 may the body hide a parameter, but that has one clear meaning anywhere.
    const bool has_own_scope = dialect_.version == 100 || !dialect_.strict;
    function.body = has_own_scope ? parse_substatement() : parse_compound();
    function.end = next_[-1].location;
    function.uses = check_.take_uses();
    for (const Variable* local : std::exchange(open_locals_, {})) {
        if (is_unsized(local->type))
            check_.globals.close(local->type, std::max(open_array(local->type).extent, 1U), local->name->text,
                                 local->location);
    }
    if (const auto pragma = unit_.outer_pragmas.lower_bound(function.body->location);
        pragma != unit_.outer_pragmas.end() && *pragma < function.end)
        dialect_.forbid(*pragma, "this #pragma must be outside any function");
    if (function.result->components && !function.has_return && recoveries == recoveries_)
        dialect_.forbid(function.location, "'{}' never returns a value", function.name->text);
}

void Parser::parse_function(const Qualifiers& qualifiers, const Type* result, const Token& name, bool local) {
    allow_only(qualifiers, qualifier::precision | qualifier::precise | (dialect_.checks() ? 0 : qualifier::const_), 0,
               "a function's result");
    if (innermost(result)->objects || has_unsized_dimension(result))
        fail(name.location, "a function cannot return a '{}'", spell(result));
    if (result->is(Type::Kind::array)) dialect_.require(Need::glsl120, name.location, "functions that return arrays");
    if (local && dialect_.version != 110) dialect_.forbid(name.location, "a prototype must be outside any function");
    expect(Tok::open_paren);
    std::vector<Variable*> parameters;
    if (key() == Key::void_ && peek(1).kind == Tok::close_paren) take();
    while (!accept(Tok::close_paren)) {
        if (!parameters.empty() && !accept(Tok::comma)) unexpected("',' or ')'");
        if (parameters.size() == limits::parameters)
            fail_limit(next_->location, "the number of parameters", limits::parameters);
        parameters.push_back(parse_parameter());
    }
    const bool is_main = name.text() == "main";
    if (is_main && (!parameters.empty() || !result->is(Type::Kind::void_)))
        fail(name.location, "'main' must be 'void main()'");
    const bool defines = at(Tok::open_brace) && !local;
    Function* function = declare_function({.name = name.name,
                                           .result = result,
                                           .parameters = program_.arena.copy(parameters),
                                           .modifiers = precision_of(qualifiers, result),
                                           .location = name.location},
                                          name, defines);
    if (!defines) {
        expect(Tok::semicolon);
        return;
    }
    function->precise = qualifiers.has(qualifier::precise);
    parse_body(*function);
    if (is_main) unit_.main = function;
}

}  // namespace planish::compiler::glsl
