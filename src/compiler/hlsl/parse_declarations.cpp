// What stands at the top of a file, and the parts that declarations share.
#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "compiler/emit/profile.h"
#include "compiler/hlsl/builtin_types.h"
#include "compiler/hlsl/parser.h"

namespace planish::compiler::hlsl {
namespace {

/// The number at the start of `text`, which loses it.
std::optional<uint32_t> take_number(std::string_view& text) {
    uint32_t number = 0;
    const auto [after, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    text.remove_prefix(after - text.data());
    return error == std::errc() ? std::optional(number) : std::nullopt;
}

}  // namespace

void Parser::parse_globals(Tok until) {
    while (!at(until) && !at(Tok::end)) recovering([&] { parse_global(); });
}

void Parser::parse_global() {
    const Nested nested(depth_, next_->location);
    if (accept(Tok::semicolon)) return;
    if (at(Keyword::typedef_)) return parse_typedef();
    if (at(Keyword::namespace_)) return parse_namespace();
    if (at(Keyword::fxgroup)) return parse_group();
    if (at_technique()) return parse_technique("");
    // HLSL has no pointers, so declaring a struct ahead changes nothing.
    if (at(Keyword::struct_) && peek(1).kind == Tok::name && peek(2).kind == Tok::semicolon && !program_.strict()) {
        next_ += 3;
        return;
    }

    const Attributes attributes = parse_attributes();
    const Token* const start = next_;
    parse_modifiers();
    if (at(Keyword::cbuffer) || at(Keyword::tbuffer)) return parse_buffer();
    next_ = start;

    const Specifier specifier = parse_specifier();
    if (at_function()) return parse_function(specifier, attributes);
    parse_variables(specifier, attributes, Context::global, nullptr);
}

void Parser::parse_namespace() {
    take();
    const Token& name = parse_new_name("the name of a namespace");
    const Symbol* symbol = symbols_.find(name.name, symbols_.current());
    if (!symbol || symbol->kind != Symbol::Kind::namespace_) {
        symbol = symbols_.declare({.kind = Symbol::Kind::namespace_,
                                   .name = name.name,
                                   .location = name.location,
                                   .members = symbols_.new_scope(true)});
    }
    expect(Tok::open_brace);
    const InScope scope(symbols_, symbol->members);
    parse_globals(Tok::close_brace);
    expect(Tok::close_brace);
}

void Parser::parse_buffer() {
    const bool is_tbuffer = take().text() == "tbuffer";
    Declarator declarator{.name = expect_name("the name of the buffer")};
    parse_bindings(declarator);
    parse_annotations();
    expect(Tok::open_brace);

    ConstantBuffer& buffer = program_.buffers.emplace_back(ConstantBuffer{
        declarator.name.text(), declarator.name.location, is_tbuffer, program_.arena.copy(declarator.registers)});
    const size_t first = program_.globals.size();
    ConstantBuffer* const outer = std::exchange(buffer_, &buffer);
    parse_globals(Tok::close_brace);
    buffer_ = outer;
    expect(Tok::close_brace);

    // To fxc, a resource's register counts as placing it by hand.
    const Variable* by_hand = nullptr;
    const Variable* by_rule = nullptr;
    for (const Variable* variable : std::span(program_.globals).subspan(first)) {
        if (variable->storage != Storage::uniform ||
            (variable->buffer != &buffer && (variable->buffer || !program_.strict())))
            continue;
        const bool reserved =
            program_.strict() &&
            std::any_of(variable->registers.begin(), variable->registers.end(),
                        [](const Register& r) { return r.kind == 's' || r.kind == 't' || r.kind == 'u'; });
        (variable->packoffset || reserved ? by_hand : by_rule) = variable;
    }
    if (by_hand && by_rule) {
        fail(by_rule->location, "'{}' needs a packoffset, since '{}' is placed by hand", by_rule->name->text,
             by_hand->name->text);
    }
}

const Token& Parser::parse_new_name(const char* what) {
    if (!at(Tok::name)) unexpected(what);
    const Name& name = *next_->name;
    // The built-in types are declared in the global scope, so only there do they keep their names to themselves.
    const bool global = !symbols_.current()->parent;
    const bool object = program_.strict() && (is_reserved_class(name.text) ||
                                              (global && (name.text == "vertexshader" || name.text == "pixelshader")));
    const bool keyword = name.word && !name.word->soft &&
                         (program_.strict() || name.word->keyword != Keyword::reserved || name.text == "this");
    if (keyword || object || (global && find_numeric_type(name.text)) ||
        (program_.strict() && equal_ignoring_case(name.text, "technique"))) {
        fail(next_->location, "'{}' is reserved, and cannot be {}", name.text, what);
    }
    return take();
}

Parser::Declarator Parser::parse_declarator(const Specifier& specifier, bool may_be_unsized) {
    Declarator declarator{.name = parse_new_name("the name of a variable")};
    if (specifier.type->is(Type::Kind::void_))
        fail(declarator.name.location, "'{}' cannot be void", declarator.name.text());
    declarator.type = parse_extents(specifier.type, may_be_unsized ? &declarator.unsized : nullptr);
    parse_bindings(declarator);
    return declarator;
}

void Parser::parse_bindings(Declarator& declarator) {
    while (accept(Tok::colon)) {
        if (accept(Keyword::register_)) {
            parse_register(declarator);
        } else if (accept(Keyword::packoffset)) {
            declarator.packoffset = parse_packoffset();
        } else {
            const Token& name = expect_name("a semantic");
            declarator.semantic = {name.text(), name.location};
        }
    }
}

/// `(t1)`, `(t0[1])` or `(ps, t1)`.
void Parser::parse_register(Declarator& declarator) {
    const auto parse_offset = [&]() -> uint32_t {
        if (!accept(Tok::open_bracket)) return 0;
        const Expr* offset = check_.convert(parse_expression(), scalar_type(Scalar::int32));
        if (!offset->values) fail(offset->location, "the offset of a register must be a constant");
        expect(Tok::close_bracket);
        return static_cast<uint32_t>(static_cast<int32_t>(offset->values[0]));
    };
    const auto at_space = [&] { return at(Tok::name) && next_->text().starts_with("space"); };
    const auto parse_space = [&] {
        if (!at_space()) unexpected("a register space");
        if (take().text() != "space0" || program_.strict()) throw unsupported(next_[-1].location, Feature::model_5_1);
    };
    expect(Tok::open_paren);
    if (at_space()) {
        parse_space();
        expect(Tok::close_paren);
        return;
    }
    Register reservation;
    bool ignored = false;  // As by fxc, when the profile has a subscript.
    Token name = expect_name("a register");
    uint32_t offset = parse_offset();
    if (at(Tok::comma) && !peek(1).text().starts_with("space")) {
        if (!parse_profile(name.text(), true)) fail(name.location, "'{}' is not a shader profile", name.text());
        reservation.profile = name.text();
        ignored = next_[-1].kind == Tok::close_bracket;
        take();
        name = expect_name("a register");
        offset = parse_offset();
    }
    if (accept(Tok::comma)) parse_space();
    expect(Tok::close_paren);

    // Direct3D 10's first samples spell a constant buffer's register as its assembly does.
    const std::string_view text = name.text().substr(name.text().starts_with("cb") && !program_.strict());
    std::string_view rest = text.substr(1);
    const std::optional<uint32_t> index = take_number(rest);
    reservation.kind = static_cast<char>(text[0] | 32);
    reservation.index = index.value_or(0) + offset;
    reservation.location = name.location;
    // fxc ignores letters after the number, and anything in a `b` that it does not need.
    if (!rest.empty() && reservation.kind == 'b') {
        reservation.index = UINT32_MAX;
    } else if ((!rest.empty() && !index) ||
               std::string_view("bcistuv").find(reservation.kind) == std::string_view::npos) {
        fail(name.location, "'{}' is not a register", name.text());
    }
    for (const Register& earlier : declarator.registers) {
        if (earlier.kind != reservation.kind || earlier.profile != reservation.profile) continue;
        if (earlier.index != reservation.index) fail(name.location, "this contradicts an earlier register()");
        return;
    }
    if (!ignored) declarator.registers.push_back(reservation);
}

uint32_t Parser::parse_packoffset() {
    expect(Tok::open_paren);
    const Token& name = expect_name("a register such as c0");
    std::string_view rest = name.text().substr(1);
    const std::optional<uint32_t> index = take_number(rest);
    if ((name.text()[0] | 32) != 'c' || !rest.empty() || index.value_or(0) >= 4096) {
        fail(name.location, "packoffset takes a register from c0 to c4095");
    }
    size_t component = 0;
    if (accept(Tok::dot)) {
        const Token& letter = expect_name("x, y, z or w");
        component = std::string_view("xyzwrgba").find(letter.text());
        const bool fits = letter.length == 1 || (!program_.strict() && component % 4 + letter.length <= 4);
        if (component == std::string_view::npos || !fits) fail(letter.location, "expected x, y, z or w");
    }
    expect(Tok::close_paren);
    return index.value_or(0) * 16 + component % 4 * 4;
}

void Parser::allow_only(const Specifier& specifier, Modifiers allowed, const char* what) const {
    const Modifiers refused = specifier.modifiers & ~allowed;
    if (refused) fail(specifier.location, "{} cannot be '{}'", what, modifier_name(refused));
}

}  // namespace planish::compiler::hlsl
