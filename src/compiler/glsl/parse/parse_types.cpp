// Types: their names, array dimensions, structs and lists of members.
#include <algorithm>

#include "compiler/glsl/parse/parser.h"

namespace planish::compiler::glsl {

/// The struct that a name stands for, or null.
const Type* Parser::named_type(const Token& token) {
    if (token.kind != Tok::name) return nullptr;
    if (const Symbol* symbol = symbols_.find(token.name)) return symbol->type;
    const Type* builtin = token.text().starts_with("gl_") ? check_.globals.builtin_struct(token.text()) : nullptr;
    if (builtin && token.text() != "gl_DepthRangeParameters")
        dialect_.require(Need::compatibility, token.location, "structs of fixed-function state");
    return builtin;
}

bool Parser::at_type() {
    const Key found = key();
    if (found == Key::none) return named_type(*next_);
    return (found >= Key::numeric_type && found <= Key::void_) || found == Key::struct_ || found == Key::unsigned_;
}

const Type* Parser::parse_type() {
    const Word* word = keyword(*next_);
    const Type* type = nullptr;
    switch (word ? word->key : Key::none) {
    case Key::struct_: return parse_dimensions(parse_struct());
    case Key::numeric_type: type = numeric_type(*word); break;
    case Key::opaque_type:
        type = program_.types.object(word->object, word->object.has_texels() ? vector_type(word->scalar, 4) : nullptr);
        break;
    case Key::counter_type: type = check_.globals.counter_type(); break;
    case Key::double_type: throw unsupported(next_->location, Feature::doubles);
    case Key::void_: type = void_type(); break;
    case Key::unsigned_:
        take();
        if (next_->text() != "int") unexpected("'int'");
        type = scalar_type(Scalar::uint32);
        break;
    case Key::none:
        type = named_type(*next_);
        if (!type && at(Tok::name)) throw undeclared(*next_, "type");
        [[fallthrough]];
    default:
        if (!type) unexpected("a type");
    }
    take();
    if (at(Tok::open_bracket)) dialect_.require(Need::essl100, next_->location, "array dimensions on a type");
    return parse_dimensions(type);
}

const Type* Parser::parse_dimensions(const Type* element) {
    // In `float[] a, b` each name has an open array of its own.
    if (is_unsized(element)) element = check_.globals.new_open_array(element->element);
    if (!at(Tok::open_bracket)) return element;
    const Location location = next_->location;
    std::vector<uint32_t> lengths;
    while (accept(Tok::open_bracket)) {
        int64_t length = 0;
        if (!at(Tok::close_bracket)) {
            const Expr* given = parse_conditional();
            length = check_.integer_constant(given, "the length of an array");
            if (given->op == Tok::comma && !dialect_.es)
                dialect_.forbid(given->location, "the length of an array cannot be a sequence");
            if (length <= 0) fail(given->location, "the length of an array must be above zero");
        }
        lengths.push_back(static_cast<uint32_t>(length));
        expect(Tok::close_bracket);
    }
    if (element->is(Type::Kind::void_)) fail(location, "an array cannot hold void");
    if (lengths.size() > 1 || element->is(Type::Kind::array))
        dialect_.require(Need::arrays_of_arrays, location, "arrays of arrays");
    for (auto length = lengths.rbegin(); length != lengths.rend(); ++length)
        element = *length ? program_.types.array(element, *length, location) : check_.globals.new_open_array(element);
    return element;
}

const Type* Parser::parse_struct() {
    const Location location = take().location;
    const Nested nested(depth_, location);
    if (in_members_ && dialect_.version != 110) dialect_.forbid(location, "a struct cannot be defined among members");
    Name* name = at(Tok::open_brace) ? nullptr : expect_identifier("the name of a struct").name;
    Members members = parse_members(nullptr);
    const Type* type = check_.globals.share_struct(program_.types.structure(name, members.fields, location));
    if (name) declare({.kind = Symbol::Kind::type, .name = name, .location = location, .type = type});
    return type;
}

/// From `{` to `}`. `block` is null for a struct.
Parser::Members Parser::parse_members(const Qualifiers* block) {
    const Restore in_members(in_members_, true);
    expect(Tok::open_brace);
    Members members;
    do {
        const Qualifiers qualifiers = parse_qualifiers();
        if (!block) allow_only(qualifiers, qualifier::precision | qualifier::precise, 0, "a member of a struct");
        const Type* element = parse_type();
        do {
            const Token& name = expect_identifier("the name of a member");
            const Type* type = parse_dimensions(element);
            if (type->is(Type::Kind::void_)) fail(name.location, "a member cannot be void");
            if (has_unsized_dimension(block && type->is(Type::Kind::array) ? type->element : type))
                fail(name.location, "'{}' needs a length", name.text());
            if (block && innermost(type)->objects) fail(name.location, "a block cannot hold a '{}'", spell(type));
            if (is_counter(innermost(type))) fail(name.location, "a struct cannot hold an atomic counter");
            if (!block) refuse_reserved(name.name, name.location);
            members.fields.push_back({.name = name.name,
                                      .type = type,
                                      .modifiers = qualifiers.bits | precision_of(qualifiers, type),
                                      .location = name.location});
            if (block) members.qualifiers.push_back(qualifiers);
            if (members.fields.size() > limits::members)
                fail_limit(name.location, "the number of members", limits::members);
        } while (accept(Tok::comma));
        expect(Tok::semicolon);
    } while (!accept(Tok::close_brace));

    std::vector<std::pair<const Name*, Location>> names;
    names.reserve(members.fields.size());
    for (const Field& field : members.fields) names.emplace_back(field.name, field.location);
    std::sort(names.begin(), names.end());
    for (size_t i = 1; i < names.size(); ++i) {
        if (names[i].first == names[i - 1].first)
            fail(names[i].second, "there is already a member '{}'", names[i].first->text);
    }
    return members;
}

}  // namespace planish::compiler::glsl
