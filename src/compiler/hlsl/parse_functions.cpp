// Functions: their parameters and bodies.
#include "compiler/hlsl/parser.h"

namespace planish::compiler::hlsl {

bool Parser::at_function() const {
    const Token* token = next_;
    while (token->kind == Tok::name && token[1].kind == Tok::scope) token += 2;
    return token->kind == Tok::name && token[1].kind == Tok::open_paren;
}

void Parser::parse_function(const Specifier& specifier, const Attributes& attributes) {
    using namespace modifier;
    if (function_) fail(next_->location, "a function cannot be declared inside another");
    allow_only(specifier, of_type | interpolation | static_ | inline_ | export_ | extern_ | shared, "a function");
    const bool inside_struct = symbols_.current()->structure;
    Scope* const qualifier = parse_qualifier();
    const InScope scope(symbols_, qualifier ? qualifier : symbols_.current());
    const Token& name = parse_new_name("the name of a function");

    Function function{
        .name = name.name, .result = specifier.type, .modifiers = specifier.modifiers, .location = name.location};
    const Symbol* namesake = qualifier ? symbols_.find(name.name, qualifier, true) : nullptr;
    if (namesake ? namesake->function->owner != nullptr : !(specifier.modifiers & static_))
        function.owner = symbols_.current()->structure;
    function.parameters = program_.arena.copy(parse_parameters(function));
    if (!program_.strict()) {
        function.result = parse_extents(function.result);
        if (function.owner && at(Keyword::modifier) && next_->text() == "const") take();
    }
    Declarator trailer;
    parse_bindings(trailer);
    if (!program_.strict()) parse_annotations();
    if (trailer.packoffset) fail(name.location, "packoffset belongs on the variables of a cbuffer");
    function.semantic = trailer.semantic;
    if (function.result->is(Type::Kind::void_) && !function.semantic.text.empty() && program_.strict()) {
        fail(function.semantic.location, "a void function cannot have a semantic");
    }

    const size_t known_functions = program_.functions.size();
    Function* const found = declare_function(function, name, !at(Tok::semicolon));
    if (!found) return skip_braces();
    Function& declared = *found;
    // fxc reads the attributes of the first declaration alone.
    if (program_.functions.size() > known_functions || !program_.strict()) apply_attributes(declared, attributes);
    if (accept(Tok::semicolon)) return;
    if (!inside_struct && !program_.declarations.obs_dialect) return parse_body(declared);
    deferred_.push_back({&declared, next_, symbols_.current()});
    skip_braces();
}

std::vector<Variable*> Parser::parse_parameters(Function& function) {
    using namespace modifier;
    std::vector<Variable*> parameters;
    if (function.owner) {
        parameters.push_back(check_.new_variable({.name = program_.names.intern("this"),
                                                  .type = function.owner,
                                                  .storage = Storage::parameter,
                                                  .modifiers = in | out,
                                                  .location = function.location}));
    }
    expect(Tok::open_paren);
    if (next_->text() == "void" && peek(1).kind == Tok::close_paren) take();
    const InScope scope(symbols_);
    for (bool more = !at(Tok::close_paren); more; more = accept(Tok::comma)) {
        parse_attributes();
        const Specifier specifier = parse_specifier();
        allow_only(specifier, of_type | interpolation | in | out | uniform | primitive | globallycoherent,
                   "a parameter");
        if (specifier.modifiers & out)
            allow_only(specifier, specifier.modifiers & in ? ~uniform : ~(uniform | const_), "an out parameter");
        const bool unnamed = at(Tok::comma) || at(Tok::close_paren);
        Declarator declarator =
            unnamed ? Declarator{.name = *next_, .type = specifier.type} : parse_declarator(specifier, false);
        const Location location = declarator.name.location;
        const Type* type = declarator.type;
        if (type->is(Type::Kind::void_)) fail(location, "a parameter cannot be void");
        if (declarator.packoffset) fail(location, "packoffset belongs on the variables of a cbuffer");
        if (!specifier.patch.empty()) function.foreign_stage = Feature::tessellation;
        const Modifiers modifiers = specifier.modifiers | (specifier.patch == "InputPatch" ? input_patch : Modifiers{});
        function.precise |= (specifier.modifiers & precise) != 0;

        const Expr* initializer = accept(Tok::assign) ? parse_initializer(declarator, false) : nullptr;
        if (initializer && (specifier.modifiers & out)) fail(location, "an out parameter cannot have a default");
        if (initializer && !initializer->values)
            fail(initializer->location, "the default of a parameter must be a constant");
        if (!initializer && !parameters.empty() && parameters.back()->initializer) {
            fail(location, "this parameter needs a default, since the one before it has one");
        }
        if (parameters.size() == limits::parameters)
            fail_limit(location, "the number of parameters", limits::parameters);
        parameters.push_back(check_.new_variable({.name = unnamed ? nullptr : declarator.name.name,
                                                  .type = type,
                                                  .storage = Storage::parameter,
                                                  .modifiers = modifiers,
                                                  .location = location,
                                                  .initializer = initializer,
                                                  .semantic = declarator.semantic,
                                                  .registers = program_.arena.copy(declarator.registers)}));
        if (!unnamed)
            symbols_.declare({.name = declarator.name.name, .location = location, .variable = parameters.back()});
    }
    expect(Tok::close_paren);
    return parameters;
}

/// Returns the Function that stands for it: that of an earlier prototype, if there is one. Null for a definition
/// that is to be passed over.
Function* Parser::declare_function(Function& function, const Token& name, bool defines) {
    const Symbol* symbol = symbols_.find(name.name, symbols_.current(), true);
    for (Function* earlier : symbol ? SymbolTable::overloads(*symbol) : std::vector<Function*>()) {
        if (!same_parameter_types(function, *earlier)) continue;
        // Plugins repeat helpers from their includes, and libobs writes out only the first.
        if (defines && earlier->end && program_.declarations.obs_dialect) {
            program_.warn(name.location,
                          fmt::format("'{}' is already defined, and libobs uses the first", name.text()));
            return nullptr;
        }
        if (!same(function.result, earlier->result))
            fail(name.location, "'{}' was declared to return '{}'", name.text(), to_string(earlier->result));
        if (defines && earlier->end) fail(name.location, "'{}' is already defined", name.text());
        for (size_t i = 0; i < function.parameters.size(); ++i) {
            Variable& parameter = *function.parameters[i];
            const Variable& before = *earlier->parameters[i];
            if (parameter.is_output() != before.is_output() || parameter.is_input() != before.is_input()) {
                fail(parameter.location, "this parameter was declared with another direction");
            }
            if (parameter.initializer && before.initializer && program_.strict())
                fail(parameter.location, "only the first declaration may give this parameter a default");
            if (!parameter.initializer) parameter.initializer = before.initializer;
            if (!before.semantic.text.empty()) parameter.semantic = before.semantic;
        }
        if (!defines) return earlier;
        earlier->parameters = function.parameters;
        earlier->result = function.result;
        earlier->modifiers = function.modifiers;
        earlier->precise = function.precise;
        earlier->location = earlier->end = name.location;
        if (earlier->semantic.text.empty()) earlier->semantic = function.semantic;
        return earlier;
    }
    function.number = static_cast<uint32_t>(program_.functions.size());
    if (defines) function.end = name.location;
    Function* made = program_.arena.make(function);
    symbols_.declare({.kind = Symbol::Kind::function, .name = name.name, .location = name.location, .function = made});
    program_.functions.push_back(made);
    return made;
}

void Parser::parse_body(Function& function) {
    const InScope scope(symbols_);
    for (Variable* parameter : function.parameters) {
        if (!parameter->name) continue;
        symbols_.declare({.name = program_.names.intern(parameter->name->text),
                          .location = parameter->location,
                          .variable = parameter});
    }
    const size_t mark = check_.mark_uses();
    for (const Expr* plane : function.clip_planes) {
        while (plane->kind != ExprKind::variable && !plane->operands.empty()) plane = plane->operands[0];
        if (plane->kind == ExprKind::variable) check_.reference(plane->variable, plane->location);
    }
    const Restore restore(function_, &function);
    const size_t failures = failures_.size(), recoveries = recoveries_;
    const std::byte* const first_node = program_.arena.mark();
    function.body = parse_block();
    function.nodes = program_.arena.since(first_node);
    function.end = next_[-1].location;
    function.uses = check_.take_uses(mark);
    function.precise |= (function.modifiers & modifier::precise) != 0;
    const bool clean = failures_.size() == failures && recoveries_ == recoveries;
    if (clean && !function.has_return && !function.result->is(Type::Kind::void_)) {
        failures_.push_back({function.location, fmt::format("'{}' must return a value", function.name->text)});
    }
}

/// Member functions see the whole of their struct, so their bodies wait for its end.
void Parser::parse_deferred_bodies(size_t first) {
    const Restore restore(next_, next_);
    const std::vector<DeferredBody> bodies(deferred_.begin() + first, deferred_.end());
    deferred_.resize(first);
    for (const DeferredBody& body : bodies) {
        const InScope scope(symbols_, body.scope);
        next_ = body.start;
        parse_body(*body.function);
    }
}

}  // namespace planish::compiler::hlsl
