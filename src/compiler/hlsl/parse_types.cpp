// Modifiers, type names, structs and typedefs.
#include <algorithm>

#include "compiler/hlsl/builtin_types.h"
#include "compiler/hlsl/parser.h"

namespace planish::compiler::hlsl {
namespace {

const Name& with_builtins(Name& name) {
    if (!std::exchange(name.builtins_known, true)) {
        const std::string_view usual = usual_spelling(name.text);
        name.numeric_type = usual == "vector"   ? vector_type(Scalar::float32, 4)
                            : usual == "matrix" ? matrix_type(Scalar::float32, 4, 4)
                                                : find_numeric_type(usual.empty() ? name.text : usual);
        if (!name.numeric_type && !name.word) name.object_class = find_object_class(usual.empty() ? name.text : usual);
    }
    return name;
}

void check_texel_type(const Type* type, const ObjectClass& object, Location location) {
    bool fits =
        !type->objects && !type->is(Type::Kind::array) && type->components > 0 && type->size(Packing::tight) <= 16;
    for (uint32_t i = 1; fits && i < type->components; ++i) fits = type->leaf(i) == type->leaf(0);
    if (!fits) fail(location, "a {} holds at most four numbers of one type, not '{}'", object.text, to_string(type));
}

}  // namespace

/// Reads `A::B::`, and returns the scope that it names; null if there is none.
Scope* Parser::parse_qualifier() {
    Scope* scope = nullptr;
    if (accept(Tok::scope)) {
        for (scope = symbols_.current(); scope->parent;) scope = scope->parent;
    }
    while (at(Tok::name) && peek(1).kind == Tok::scope) {
        const Symbol* symbol = symbols_.find(next_->name, scope);
        if (!symbol || !symbol->members) fail(next_->location, "'{}' is not a namespace or a struct", next_->text());
        scope = symbol->members;
        next_ += 2;
    }
    return scope;
}

bool Parser::at_modifier() const {
    if (!at(Keyword::modifier)) return false;
    const Symbol* symbol = symbols_.find(next_->name);
    return !next_->name->word->soft || (peek(1).kind == Tok::name && !(symbol && symbol->type));
}

bool Parser::at_type() {
    if (!at(Tok::name) && !at(Tok::scope)) return false;
    if (at(Keyword::sampler_state) && peek(1).kind == Tok::open_brace) return false;
    if (at_modifier() || at(Keyword::struct_) || at(Keyword::interface) || at(Keyword::unsigned_) ||
        at(Keyword::sampler_state))
        return true;
    if (formula_) return false;
    const Token* const start = next_;
    const Scope* scope = parse_qualifier();
    const Token& token = *std::exchange(next_, start);
    if (token.kind != Tok::name) return false;
    if (const Symbol* symbol = symbols_.find(token.name, scope)) return symbol->type;
    const Name& name = with_builtins(*token.name);
    // No object has a constructor, and GLSL's texture() deserves its own message.
    return name.numeric_type || (name.object_class && peek(1).kind != Tok::open_paren);
}

Modifiers Parser::parse_modifiers() {
    Modifiers modifiers = 0;
    while (at_modifier()) {
        const Token& token = take();
        if ((modifiers & token.name->word->modifiers) && program_.strict())
            fail(token.location, "'{}' is given twice", token.text());
        modifiers |= token.name->word->modifiers;
    }
    return modifiers;
}

Parser::Specifier Parser::parse_specifier(bool in_typedef) {
    Specifier specifier{.location = next_->location};
    const Majority pragma = next_->majority;
    specifier.modifiers = parse_modifiers();
    const Type* type = parse_type(specifier);
    if (at(Keyword::modifier) && next_->name->word->modifiers == modifier::const_)
        specifier.modifiers |= take().name->word->modifiers;
    if (!program_.strict()) specifier.modifiers |= parse_modifiers();

    const Modifiers modifiers = specifier.modifiers;
    const Type* inner = innermost(type);
    Majority majority = inner->majority;
    if (modifiers & modifier::majority) {
        const Majority wanted = modifiers & modifier::row_major ? Majority::row : Majority::column;
        if ((modifiers & modifier::majority) == modifier::majority ||
            (majority != Majority::unset && majority != wanted)) {
            fail(specifier.location, "a matrix cannot be both row_major and column_major");
        }
        if (!inner->is(Type::Kind::matrix) && program_.strict())
            fail(specifier.location, "only a matrix has a majority");
        majority = wanted;
    }
    // A default does not reach into an array that a typedef has made.
    if (majority == Majority::unset && inner == type) majority = pragma;
    if (majority == Majority::unset && desc_.row_major && !in_typedef) majority = Majority::row;
    if ((modifiers & (modifier::unorm | modifier::snorm)) && !(inner->numeric() && is_float(inner->scalar))) {
        fail(specifier.location, "only a float can be unorm or snorm");
    }
    if ((modifiers & modifier::nointerpolation) && (modifiers & modifier::interpolation & ~modifier::nointerpolation)) {
        fail(specifier.location, "nointerpolation excludes the other interpolation modes");
    }
    specifier.type = program_.types.with_majority(type, majority);
    return specifier;
}

const Type* Parser::parse_type(Specifier& specifier) {
    const Nested nested(depth_, next_->location);
    if (at(Keyword::struct_) || at(Keyword::interface)) return parse_struct(specifier);
    if (at(Keyword::vector) || at(Keyword::matrix)) return parse_vector_or_matrix(take().text() == "matrix");
    if (accept(Keyword::sampler_state)) return program_.types.object(*find_object_class("SamplerState"));
    if (accept(Keyword::unsigned_)) {
        if (!at_type()) return scalar_type(Scalar::uint32);
        const Type* type = parse_type(specifier);
        if (!type->numeric() || type->scalar != Scalar::int32) fail(specifier.location, "only int can be unsigned");
        return type->with(Scalar::uint32);
    }
    const Scope* scope = parse_qualifier();
    if (at(Keyword::reserved) && next_->text() == "template") throw unsupported(next_->location, Feature::model_6);
    const Token& token = expect_name("a type");
    if (const Symbol* symbol = symbols_.find(token.name, scope)) {
        if (!symbol->type) fail(token.location, "'{}' is not a type", token.text());
        specifier.modifiers |= symbol->modifiers;
        return symbol->type;
    }
    const Name& name = with_builtins(*token.name);
    if (name.numeric_type) return name.numeric_type;
    if (name.object_class) return parse_object(*name.object_class, specifier);
    throw undeclared(token, Wanted::type, program_.names);
}

uint32_t Parser::parse_count(const char* what, uint32_t most, bool in_template) {
    const Expr* count =
        check_.null_as_zero(in_template ? parse_binary(binary_precedence(Tok::plus)) : parse_expression());
    if (!count->values || !count->type->is_single()) fail(count->location, "{} must be a constant scalar", what);
    if (!(count->values[0] >= 1 && count->values[0] < most + 1.0))
        fail(count->location, "{} must be from 1 to {}", what, most);
    return static_cast<uint32_t>(count->values[0]);
}

void Parser::close_template() {
    if (!at(Tok::shift_right)) {
        expect(Tok::greater);
    } else if (!(inside_shift_ = !inside_shift_)) {
        take();
    }
}

const Type* Parser::parse_vector_or_matrix(bool matrix) {
    if (!accept(Tok::less)) return matrix ? matrix_type(Scalar::float32, 4, 4) : vector_type(Scalar::float32, 4);
    const Specifier element = parse_specifier();
    if (!element.type->is(Type::Kind::scalar)) fail(element.location, "expected a scalar type");
    uint32_t extents[2]{};
    for (int i = 0; i <= matrix; ++i) {
        expect(Tok::comma);
        extents[i] = parse_count("an extent", 4, true);
    }
    close_template();
    return matrix ? matrix_type(element.type->scalar, extents[0], extents[1])
                  : vector_type(element.type->scalar, extents[0]);
}

const Type* Parser::parse_object(const ObjectClass& object, Specifier& specifier) {
    const Location location = next_[-1].location;
    const bool generic = object.is_structured() || object.kind == ObjectKind::constant_buffer ||
                         object.kind == ObjectKind::patch || object.kind == ObjectKind::stream;
    const bool optional = object.has_texels() && (object.access == Access::read || !program_.strict());
    if (!generic && !object.has_texels()) return program_.types.object(object);
    if (optional && !program_.strict() && at(Tok::less) && peek(1).kind == Tok::greater) next_ += 2;
    if (optional && !at(Tok::less)) return program_.types.object(object, vector_type(Scalar::float32, 4));

    expect(Tok::less);
    const Type* element = parse_specifier().type;
    uint32_t length = 0;
    if (object.kind == ObjectKind::patch) {
        expect(Tok::comma);
        length = parse_count("the number of control points", limits::array_elements, true);
    } else if (facts_of(object.shape).multisample && accept(Tok::comma)) {
        // The texture that is bound says how many samples there are. Only a count of one changes the kind of image.
        const Expr* samples = parse_binary(binary_precedence(Tok::plus));
        if (!samples->values) fail(location, "the sample count must be a constant");
        length = samples->values[0] == 1;
    }
    close_template();
    if (object.has_texels()) check_texel_type(element, object, location);
    if (element->objects || !element->components)
        fail(location, "a {} cannot hold '{}'", object.text, to_string(element));
    if (object.kind != ObjectKind::patch) return program_.types.object(object, element, length);
    specifier.patch = object.text;
    specifier.modifiers |= modifier::const_;
    return program_.types.array(element, length, location);
}

const Type* Parser::parse_struct(Specifier& specifier) {
    const bool is_interface = take().text() == "interface";
    const Token* name = at(Tok::name) ? next_ : nullptr;
    if (name && peek(1).kind != Tok::open_brace && peek(1).kind != Tok::colon) {
        const Symbol* symbol = symbols_.find(take().name);
        if (!symbol || !symbol->type || !symbol->members)
            fail(name->location, "no struct '{}' is declared", name->text());
        return symbol->type;
    }
    if (name) parse_new_name("the name of a struct");

    Type& structure = *program_.arena.make(
        Type{.kind = Type::Kind::structure, .is_interface = is_interface, .name = name ? name->name : nullptr});
    structure.canonical = &structure;
    std::vector<Field> fields;
    std::vector<const Type*> interfaces;
    for (bool more = accept(Tok::colon); more; more = accept(Tok::comma)) {
        const Specifier base = parse_specifier();
        if (is_interface && program_.strict()) fail(base.location, "an interface cannot inherit");
        if (base.type->is_interface) {
            interfaces.push_back(base.type);
            continue;
        }
        if (!base.type->is(Type::Kind::structure) || structure.base)
            fail(base.location, "a struct has at most one base, which is a struct");
        structure.base = base.type;
        structure.depth = base.type->depth + 1;
        fields.assign(base.type->fields.begin(), base.type->fields.end());
    }

    // As in C, a struct that is defined inside another belongs to the scope around both. As in C++, `A::B` names it
    // too.
    Scope* outer = symbols_.current();
    while (outer->structure) outer = outer->parent;
    Scope* members = symbols_.new_scope(outer->lasting);
    members->structure = &structure;
    struct_scopes_[&structure] = members;
    if (name) {
        const Symbol symbol{.kind = Symbol::Kind::type,
                            .name = name->name,
                            .location = name->location,
                            .type = &structure,
                            .members = members};
        symbols_.declare(symbol, outer);
        if (outer != symbols_.current()) symbols_.declare(symbol);
    }

    const size_t first_body = deferred_.size();
    const InScope scope(symbols_, members);
    parse_members(structure, fields);
    if (structure.depth > limits::nesting) fail_limit(specifier.location, "the depth of nesting", limits::nesting);
    program_.types.complete(structure, fields, specifier.location);
    std::vector<Function*> methods;
    for (const Symbol* symbol = members->newest; symbol; symbol = symbol->next_in_scope) {
        if (symbol->function) methods.push_back(symbol->function);
    }
    structure.methods = program_.arena.copy(methods);
    if (is_interface && !fields.empty() && program_.strict()) fail(fields[0].location, "an interface cannot hold data");
    for (const Type* interface : interfaces) require_implemented(structure, *interface, specifier.location);
    if (!members->parent->structure && !program_.declarations.obs_dialect) parse_deferred_bodies(first_body);
    specifier.defines_struct = true;
    return &structure;
}

const Symbol* Parser::find_in_struct(const Type* structure, const Name* name, bool functions_only) const {
    for (; structure; structure = structure->base) {
        const auto scope = struct_scopes_.find(structure);
        if (scope == struct_scopes_.end()) break;
        if (const Symbol* symbol = symbols_.find(name, scope->second, functions_only)) return symbol;
    }
    return nullptr;
}

void Parser::require_implemented(const Type& structure, const Type& interface, Location location) const {
    if (!program_.strict()) return;
    for (const Function* wanted : interface.methods) {
        bool found = false;
        for (const Type* type = &structure; type; type = type->base) {
            found |= std::any_of(type->methods.begin(), type->methods.end(),
                                 [&](const Function* method) { return method->name == wanted->name; });
        }
        if (!found) fail(location, "'{}' does not implement '{}'", to_string(&structure), wanted->name->text);
    }
}

void Parser::parse_members(Type& structure, std::vector<Field>& fields) {
    const size_t inherited = fields.size();
    const auto parse_member = [&] {
        if (accept(Tok::semicolon)) return;
        if (at(Keyword::typedef_)) return parse_typedef();
        const Attributes attributes = parse_attributes();
        const Specifier specifier = parse_specifier();
        if (specifier.defines_struct && accept(Tok::semicolon)) return;
        if (at_function()) return parse_function(specifier, attributes);
        for (const Scope* scope = symbols_.current(); scope->structure; scope = scope->parent) {
            if (innermost(specifier.type) == scope->structure)
                fail(specifier.location, "a struct cannot contain itself");
        }
        if ((specifier.modifiers & modifier::static_) && !function_)
            return parse_variables(specifier, attributes, Context::global, nullptr);
        allow_only(specifier, modifier::of_type | modifier::interpolation | modifier::globallycoherent, "a member");
        do {
            const Declarator field = parse_declarator(specifier, false);
            if (std::any_of(fields.begin() + inherited, fields.end(),
                            [&](const Field& f) { return f.name == field.name.name; })) {
                fail(field.name.location, "'{}' already has a member '{}'", to_string(&structure), field.name.text());
            }
            if (field.packoffset) fail(field.name.location, "packoffset belongs on the variables of a cbuffer");
            if (!program_.strict()) parse_annotations();
            if (fields.size() == limits::members)
                fail_limit(field.name.location, "the number of members", limits::members);
            fields.push_back({field.name.name, field.type, field.semantic, specifier.modifiers, field.name.location});
        } while (accept(Tok::comma));
        expect(Tok::semicolon);
    };
    expect(Tok::open_brace);
    while (!at(Tok::close_brace) && !at(Tok::end)) recovering(parse_member);
    expect(Tok::close_brace);
}

const Type* Parser::parse_extents(const Type* element, bool* unsized) {
    const Location location = next_->location;
    if (at(Tok::open_bracket) && peek(1).kind == Tok::close_bracket) {
        if (!unsized) fail(location, "this array needs a length");
        *unsized = true;
        next_ += 2;
    }
    if (!accept(Tok::open_bracket)) return element;
    const Nested nested(depth_, location);
    const uint32_t length = parse_count("the length of an array", limits::array_elements, false);
    expect(Tok::close_bracket);
    return program_.types.array(parse_extents(element), length, location);
}

void Parser::parse_typedef() {
    take();
    const Specifier specifier = parse_specifier(true);
    allow_only(specifier, modifier::of_type, "a typedef");
    do {
        const Token& name = parse_new_name("the name of a type");
        const Type* type = parse_extents(specifier.type);
        const Symbol* earlier = symbols_.find(name.name, symbols_.current());
        if (earlier && earlier->type == type && (earlier->members || !program_.strict())) continue;
        symbols_.declare({.kind = Symbol::Kind::type,
                          .name = name.name,
                          .location = name.location,
                          .type = type,
                          .modifiers = specifier.modifiers & ~modifier::majority});
    } while (accept(Tok::comma));
    expect(Tok::semicolon);
}

}  // namespace planish::compiler::hlsl
