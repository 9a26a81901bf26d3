// Declarations, and the variables that are no input, output or block.
#include <algorithm>

#include "compiler/glsl/parse/parser.h"
#include "compiler/tree/fold.h"

namespace planish::compiler::glsl {

bool Parser::at_declaration() {
    if (!at(Tok::name)) return false;
    const Key found = key();
    if (found == Key::qualifier)
        return next_->name->glsl_word->qualifiers != qualifier::nonuniform || peek(1).kind != Tok::open_paren;
    if (found == Key::precision || found == Key::struct_ || found == Key::subroutine) return true;
    if (!at_type()) return found == Key::none && peek(1).kind == Tok::name && !symbols_.find(next_->name);
    const Token* after = &peek(found == Key::unsigned_ ? 2 : 1);
    for (size_t depth = 0; after->kind != Tok::end && (depth || after->kind == Tok::open_bracket); ++after)
        depth += (after->kind == Tok::open_bracket) - (after->kind == Tok::close_bracket);
    return after->kind != Tok::open_paren;
}

void Parser::parse_declaration(std::vector<const Stmt*>* statements) {
    if (key() == Key::precision) return parse_default_precision();
    const Qualifiers qualifiers = parse_qualifiers();
    if (qualifiers.bits && (at(Tok::semicolon) || (key() == Key::none && peek(1).kind == Tok::open_brace))) {
        if (statements) fail(qualifiers.location, "this declaration must be outside any function");
        if (!accept(Tok::semicolon)) return parse_block(qualifiers);
        return declare_defaults(qualifiers);
    }
    if (qualifiers.bits && !(qualifiers.bits & ~(qualifier::invariant | qualifier::precise)) && !at_type())
        return parse_requalification(qualifiers);

    const bool defines_struct = key() == Key::struct_;
    const Type* type = parse_type();
    if (accept(Tok::semicolon)) {
        if (is_counter(type) && qualifiers.has(LayoutId::offset))
            source_.counter_offsets[qualifiers.get(LayoutId::binding, 0)] = qualifiers.get(LayoutId::offset);
        if (qualifiers.has(qualifier::precision)) precision_of(qualifiers, type);
        if (is_unsized(type) && dialect_.es) dialect_.forbid(qualifiers.location, "this array needs a length");
        return;
    }
    const Token* name = &expect_identifier("a name");
    if (at(Tok::open_paren)) {
        if (defines_struct && dialect_.es)
            dialect_.forbid(name->location, "a function's result cannot define a struct");
        return parse_function(qualifiers, type, *name, statements);
    }
    for (;; name = &expect_identifier("a name")) {
        const Declarator declarator = parse_declarator(*name, type);
        if (!statements) {
            declare_global(qualifiers, declarator);
        } else if (const Stmt* statement = declare_local(qualifiers, declarator)) {
            statements->push_back(statement);
        }
        if (!accept(Tok::comma)) break;
    }
    expect(Tok::semicolon);
}

const Expr* Parser::parse_initializer(const Type* type) {
    const Location location = next_->location;
    if (!accept(Tok::open_brace)) {
        const Expr* value = parse_assignment();
        return check_.coerce(value, check_.sized_like(type, value->type, location));
    }
    const Nested nested(depth_, location);
    dialect_.require(Need::pack420, location, "initialiser lists");
    if (at(Tok::close_brace)) fail(location, "only a whole initialiser can be empty");
    if (type->objects || (!type->children() && !is_unsized(type)))
        fail(location, "a '{}' takes no initialiser list", spell(type));
    std::vector<const Expr*> parts;
    do {
        if (!parts.empty() && at(Tok::close_brace)) break;
        if (parts.size() == type->children() && !is_unsized(type))
            fail(next_->location, "'{}' is complete without this", spell(type));
        parts.push_back(parse_initializer(type->child(static_cast<uint32_t>(parts.size()))));
    } while (accept(Tok::comma));
    expect(Tok::close_brace);
    if (parts.size() < type->children())
        fail(location, "'{}' takes {} values, not {}", spell(type), type->children(), parts.size());
    if (type->is(Type::Kind::array))
        type = program_.types.array(parts[0]->type, static_cast<uint32_t>(parts.size()), location);
    for (uint32_t i = 0; i < parts.size(); ++i) parts[i] = check_.coerce(parts[i], type->child(i));
    return check_.construct(type, parts, location);
}

Parser::Declarator Parser::parse_declarator(const Token& name, const Type* element) {
    Declarator declarator{&name, parse_dimensions(element)};
    if (declarator.type->is(Type::Kind::void_)) fail(name.location, "a variable cannot be void");
    if (at(Tok::assign)) {
        const Location location = take().location;
        if (innermost(declarator.type)->objects) fail(location, "a '{}' takes no initialiser", spell(declarator.type));
        if (declarator.type->is(Type::Kind::array))
            dialect_.require(Need::glsl120, location, "initialisers for arrays");
        const bool is_null = dialect_.has(Need::null_initializer) && at(Tok::open_brace) &&
                             peek(1).kind == Tok::close_brace && declarator.type->components;
        if (is_null) next_ += 2;
        declarator.initializer = is_null ? check_.zero(declarator.type, location) : parse_initializer(declarator.type);
        declarator.type = declarator.initializer->type->canonical;
    }
    if (declarator.type->is(Type::Kind::array) && has_unsized_dimension(declarator.type->element))
        fail(name.location, "only the first dimension of '{}' can lack its length", name.text());
    return declarator;
}

/// An open array may be declared again, with a length. Returns it, if that is what this is.
Variable* Parser::resize_earlier(const Declarator& declarator, Interface interface) {
    const Type* type = declarator.type;
    const Symbol* symbol =
        type->is(Type::Kind::array) ? symbols_.find(declarator.name->name, symbols_.current()) : nullptr;
    Variable* earlier = symbol && !symbol->field ? symbol->variable : nullptr;
    if (!earlier || !earlier->type->is(Type::Kind::array) || !same(earlier->type->element, type->element))
        return nullptr;
    const Global* global = as_global(earlier);
    if (global && (global->interface != interface || global->is_block)) return nullptr;
    // Another source may have given it the length already.
    if (!is_unsized(earlier->type))
        return dialect_.passed && (!type->length || same(earlier->type, type)) ? earlier : nullptr;
    if (type->length) check_.globals.close(earlier->type, type->length, earlier->name->text, declarator.name->location);
    return earlier;
}

const Stmt* Parser::initialize(Variable& variable, const Expr* value) {
    variable.named = variable.assigned = true;
    const Expr* stored = check_.store(check_.name(&variable, value->location), value);
    return check_.make_statement({.kind = StmtKind::expression, .location = value->location, .expr = stored});
}

void Parser::check_constant(const Qualifiers& qualifiers, const Declarator& declarator, bool local) const {
    const Expr* initializer = declarator.initializer;
    if (!qualifiers.has(qualifier::const_)) return;
    if (!initializer) fail(declarator.name->location, "the constant '{}' needs a value", declarator.name->text());
    if (!initializer->values)
        dialect_.require(local ? Need::pack420 : Need::never, initializer->location,
                         "'const' whose value is no constant expression");
}

const Stmt* Parser::declare_local(const Qualifiers& qualifiers, const Declarator& declarator) {
    const Token& name = *declarator.name;
    const Type* type = declarator.type;
    allow_only(qualifiers, qualifier::const_ | qualifier::precision | qualifier::precise, 0, "a local variable");
    if (innermost(type)->objects) fail(name.location, "a '{}' must be a uniform or a parameter", spell(type));
    check_constant(qualifiers, declarator, true);
    if (Variable* earlier = resize_earlier(declarator, Interface::none))
        return declarator.initializer ? initialize(*earlier, declarator.initializer) : nullptr;
    Variable* variable = check_.new_variable(Variable{.name = name.name,
                                                      .type = type,
                                                      .modifiers = qualifiers.bits | precision_of(qualifiers, type),
                                                      .location = name.location,
                                                      .initializer = declarator.initializer});
    if (is_unsized(type)) {
        dialect_.require(Need::desktop, name.location, "arrays without a length");
        open_locals_.push_back(variable);
    }
    function_->precise |= qualifiers.has(qualifier::precise);
    declare({.name = name.name, .location = name.location, .variable = variable});
    const Stmt* declaration =
        check_.make_statement({.kind = StmtKind::declare, .location = name.location, .variable = variable});
    const Expr* initializer = declarator.initializer;
    const bool is_constant = qualifiers.has(qualifier::const_) && initializer->values;
    if (!switch_ || switch_->scope != symbols_.current() || is_constant) return declaration;
    variable->initializer = nullptr;
    switch_->declarations.push_back(declaration);
    return initializer ? initialize(*variable, initializer) : nullptr;
}

Interface Parser::interface_of(const Qualifiers& qualifiers) const {
    const Stage stage = dialect_.stage;
    const auto refuse = [&] {
        fail(qualifiers.location, "a global of a {} shader cannot be '{}'", name_of(stage),
             qualifier_name(qualifiers.bits & qualifier::storage));
    };
    switch (qualifiers.bits & qualifier::storage) {
    case 0: return Interface::none;
    case qualifier::const_: return Interface::constant;
    case qualifier::uniform: return Interface::uniform;
    case qualifier::buffer: return Interface::buffer;
    case qualifier::shared:
        if (stage != Stage::compute) refuse();
        return Interface::shared;
    case qualifier::attribute:
        if (stage != Stage::vertex) refuse();
        return Interface::input;
    case qualifier::varying:
        if (stage == Stage::compute) refuse();
        return stage == Stage::pixel ? Interface::input : Interface::output;
    case qualifier::varying | qualifier::out:
        if (stage != Stage::pixel) refuse();
        return Interface::output;
    case qualifier::in:
    case qualifier::out:
        if (stage == Stage::compute) refuse();
        dialect_.require(Need::in_and_out, qualifiers.location, "globals that are 'in' or 'out'");
        return qualifiers.has(qualifier::in) ? Interface::input : Interface::output;
    default: fail(qualifiers.location, "a global cannot be 'inout'");
    }
}

const Expr* Parser::counters_at(const Type* type, uint32_t binding, uint32_t& offset, Location location) {
    std::vector<const Expr*> parts;
    if (is_counter(type)) {
        const Expr* place = check_.number(std::exchange(offset, offset + 4), Scalar::uint32, location);
        if (dialect_.context()) {
            const Expr* start = check_.name(&check_.globals.counter_start(binding, location), location);
            place = check_.operate(Tok::plus, start, place, location);
        }
        parts = {check_.name(&check_.globals.counter_buffer(binding, location), location), place};
    }
    for (uint32_t i = 0; i < type->length; ++i) parts.push_back(counters_at(type->element, binding, offset, location));
    return check_.construct(type, parts, location);
}

void Parser::place_counter(Global& global) {
    Qualifiers& qualifiers = global.qualifiers;
    allow_only(qualifiers, qualifier::uniform | qualifier::precision, layouts(LayoutId::binding, LayoutId::offset),
               "an atomic counter");
    if (!qualifiers.has(LayoutId::binding)) dialect_.forbid(global.location, "an atomic counter needs a binding");
    if (is_unsized(global.type)) fail(global.location, "'{}' needs a length", global.name->text);
    const int32_t binding = qualifiers.get(LayoutId::binding, 0);
    const uint32_t bindings = dialect_.limit("gl_MaxAtomicCounterBindings", most::counter_buffers);
    if (static_cast<uint32_t>(binding) >= bindings)
        dialect_.forbid(global.location, "there are {} bindings for atomic counters", bindings);
    uint32_t& next = source_.counter_offsets[binding];
    const auto start = static_cast<uint32_t>(qualifiers.get(LayoutId::offset, static_cast<int32_t>(next)));
    if (start % 4) fail(global.location, "the offset of an atomic counter must be a multiple of 4");
    const uint32_t bytes = dialect_.limit("gl_MaxAtomicCounterBufferSize", most::counter_bytes);
    if (start + uint64_t{4} * global.type->objects > bytes)
        fail_limit(global.location, "the size of a buffer of atomic counters, in bytes,", bytes);
    qualifiers.set(LayoutId::binding, binding);
    qualifiers.set(LayoutId::offset, static_cast<int32_t>(start));
    next = start;
    global.alias = counters_at(global.type, binding, next, global.location);
}

void Parser::reserve_counter(const Global& global) {
    const auto start = static_cast<uint32_t>(global.qualifiers.get(LayoutId::offset));
    const uint32_t end = start + 4 * global.type->objects;
    auto& ranges = counter_ranges_[global.qualifiers.get(LayoutId::binding)];
    const auto after = ranges.lower_bound(end);
    if (after != ranges.begin() && std::prev(after)->second > start)
        fail(global.location, "'{}' overlaps another counter", global.name->text);
    ranges[start] = end;
}

void Parser::make_option(Global& global) {
    const Scalar scalar = global.type->scalar;
    if (!global.type->is(Type::Kind::scalar) || !global.initializer->values)
        fail(global.location, "a specialization constant is one constant scalar");
    global.storage = Storage::option;
    global.option_id = global.qualifiers.get(LayoutId::constant_id);
    if (global.option_id > last_option_id) fail_limit(global.location, "constant_id", last_option_id);
    for (const Option& given : unit_.options) {
        if (given.name == global.name->text)
            global.initializer =
                check_.number(convert_scalar(given.value, Scalar::float64, scalar), scalar, global.location);
    }
}

void Parser::check_uniform(Global& global) {
    const Qualifiers& qualifiers = global.qualifiers;
    const Type* element = innermost(global.type);
    if (global.initializer) {
        dialect_.require(Need::desktop120, global.location, "initialisers for uniforms");
        if (!global.initializer->values)
            fail(global.initializer->location, "the initialiser of a uniform must be a constant");
    }
    if (is_counter(element)) return place_counter(global);
    if (qualifiers.has(LayoutId::location))
        dialect_.require(Need::uniform_location, global.location, "locations for uniforms");
    Modifiers bits = qualifier::uniform | qualifier::precision | qualifier::precise;
    uint32_t ids = layouts(LayoutId::location, LayoutId::set);
    if (element->object) ids |= layouts(LayoutId::binding);
    // Drivers ignore these outside a block.
    if (!dialect_.checks()) ids |= layouts(LayoutId::binding, LayoutId::majority, LayoutId::packing);
    if (is_image(element)) {
        bits |= qualifier::memory;
        ids |= layouts(LayoutId::format);
        const int32_t format = qualifiers.get(LayoutId::format);
        if (format < 0 &&
            (dialect_.es || !(qualifiers.has(qualifier::writeonly) || dialect_.has(Need::formatless_loads))))
            dialect_.forbid(global.location, "the image '{}' needs a format", global.name->text);
        if (format >= 0 && static_cast<Scalar>(format & 0xFF) != element->element->scalar)
            fail(global.location, "this format does not hold the texels of a '{}'", spell(element));
        const auto is = [&](std::string_view name) { return format == find_layout_word(name)->value; };
        if (dialect_.es && !qualifiers.has(qualifier::readonly | qualifier::writeonly) && !is("r32f") && !is("r32i") &&
            !is("r32ui"))
            dialect_.forbid(global.location, "an image of this format must be readonly or writeonly");
    }
    allow_only(qualifiers, bits, ids, "this uniform");
    check_binding(qualifiers, global.type,
                  is_image(element) ? dialect_.limit("gl_MaxImageUnits", most::image_units)
                                    : dialect_.limit("gl_MaxCombinedTextureImageUnits", most::texture_units));
}

/// Whether a declaration only says again what an earlier one did, as where two included files need one uniform.
bool Parser::repeats_uniform(const Global& global) {
    const Symbol* symbol = global.interface == Interface::uniform ? symbols_.find(global.name) : nullptr;
    const Global* earlier = symbol && symbol->variable ? as_global(symbol->variable) : nullptr;
    return earlier && earlier->interface == Interface::uniform && !global.initializer &&
           same(earlier->type, global.type) && earlier->qualifiers.given == global.qualifiers.given &&
           earlier->qualifiers.values == global.qualifiers.values;
}

void Parser::declare_global(const Qualifiers& qualifiers, const Declarator& declarator) {
    const Token& name = *declarator.name;
    const Type* type = declarator.type;
    const Expr* initializer = declarator.initializer;
    const std::span<const Use> uses = check_.take_uses();
    if (find_builtin_variable(name.text(), dialect_.stage)) return redeclare_builtin(qualifiers, declarator);
    Global global{{.name = name.name,
                   .type = type,
                   .storage = Storage::static_,
                   .modifiers = (qualifiers.bits & ~(qualifier::in | qualifier::out)) | precision_of(qualifiers, type),
                   .location = name.location,
                   .initializer = initializer},
                  interface_of(qualifiers),
                  qualifiers};
    const Interface interface = global.interface;
    const bool is_plain = interface == Interface::none || interface == Interface::constant;
    if (innermost(type)->objects && interface != Interface::uniform)
        fail(name.location, "a '{}' must be a uniform or a parameter", spell(type));
    if (initializer && !is_plain && interface != Interface::uniform)
        fail(name.location, "'{}' cannot have an initialiser", name.text());
    if (interface == Interface::buffer) fail(name.location, "a 'buffer' variable must be in a block");
    if (qualifiers.has(qualifier::invariant)) check_invariant(interface, name.location);
    check_constant(qualifiers, declarator, false);
    const bool is_vertex_array = interface == Interface::input && dialect_.stage == Stage::geometry;
    if (is_vertex_array) size_vertex_array(type, name.text(), name.location);
    if (is_unsized(type) && !is_vertex_array) dialect_.require(Need::desktop, name.location, "arrays without a length");

    if (interface == Interface::uniform) {
        global.storage = Storage::uniform;
        check_uniform(global);
    } else if (interface == Interface::input || interface == Interface::output) {
        check_port(qualifiers, is_vertex_array ? type->element : type, interface, name.location);
        if (interface == Interface::output) global.qualifiers = with_output_defaults(qualifiers);
    } else {
        const uint32_t ids = interface == Interface::constant ? layouts(LayoutId::constant_id) : 0;
        allow_only(qualifiers, qualifier::storage | qualifier::precision | qualifier::precise | qualifier::invariant,
                   ids, "this variable");
        if (interface == Interface::shared) global.storage = Storage::groupshared;
        if (initializer && !initializer->values)
            dialect_.require(Need::computed_globals, initializer->location, "globals that start as no constant");
    }
    if (qualifiers.has(LayoutId::constant_id)) make_option(global);
    if (!dialect_.strict && repeats_uniform(global)) return;
    const size_t known = unit_.globals.size();
    Variable* declared = resize_earlier(declarator, interface);
    if (!declared) {
        declared = &check_.globals.add(global);
        declare({.name = name.name, .location = name.location, .variable = declared});
    } else if (initializer) {
        declared->initializer = initializer;
    }
    if (global.alias && unit_.globals.size() > known) reserve_counter(global);
    if (!initializer || initializer->values) return;
    unit_.initializers.push_back(initialize(*declared, initializer));
    unit_.initializer_uses.insert(unit_.initializer_uses.end(), uses.begin(), uses.end());
}

}  // namespace planish::compiler::glsl
