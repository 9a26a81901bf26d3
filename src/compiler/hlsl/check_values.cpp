// Constants, variables, their parts, and conversions.
#include <algorithm>
#include <array>
#include <filesystem>
#include <numeric>

#include "base/text.h"
#include "compiler/emit/unrolling.h"
#include "compiler/hlsl/builtin_types.h"
#include "compiler/hlsl/checker.h"
#include "compiler/tree/conversions.h"
#include "compiler/tree/fold.h"

namespace planish::compiler::hlsl {
namespace {

bool is_utf8(std::string_view text) {
    if (std::none_of(text.begin(), text.end(), [](char c) { return c & 0x80; })) return true;
    try {
        return !std::filesystem::path(std::u8string(text.begin(), text.end())).u32string().empty();
    } catch (const std::exception&) {
        return false;
    }
}

}  // namespace

std::span<const Use> Checker::take_uses(size_t mark) {
    const std::span<const Use> taken = program_.arena.copy(std::span(uses_).subspan(mark));
    uses_.resize(mark);
    return taken;
}

void Checker::inspect(const Expr& expr, bool faulty) {
    if (faulty && program_.strict() && !in_branch) check_second_operand(expr, expr.operands[1]->values);
    program_.needs_unrolling |= needs_constants(expr);
}

const Expr* Checker::zero(const Type* type, Location location) {
    return reshape(number(0, Scalar::int32, location), type, location, false);
}

const Expr* Checker::null_as_zero(const Expr* value) {
    return value->type->is(ObjectKind::null) ? number(0, Scalar::int32, value->location, true) : value;
}

const Expr* Checker::opaque(std::string_view type, Location location, uint32_t call) {
    return program_.arena.make(Expr{.kind = ExprKind::opaque,
                                    .location = location,
                                    .index = call,
                                    .type = program_.types.object(*find_object_class(type))});
}

const Expr* Checker::string(std::string_view text, Location location) {
    // The bytes do not tell Latin-1 from another code page, so they are kept as they are.
    if (!is_utf8(text))
        program_.warn(location,
                      "this string is not UTF-8, so its letters beyond ASCII will be misread; save the file as UTF-8");
    Expr expr = *opaque("string", location);
    expr.text = program_.arena.make(program_.arena.text(text));
    return program_.arena.make(expr);
}

const Expr* Checker::reference(Variable* variable, Location location) {
    Expr expr{.kind = ExprKind::variable, .location = location, .type = variable->type};
    expr.variable = variable;
    variable->named = true;
    const Expr* initializer = variable->initializer;
    if (variable->storage == Storage::local || variable->storage == Storage::static_) {
        if (initializer && (variable->modifiers & modifier::const_)) expr.values = initializer->values;
        const bool partly_constant =
            initializer && initializer->kind == ExprKind::construct && initializer->operands.size() > 1;
        expr.dynamic = initializer && initializer->dynamic && !partly_constant && !variable->assigned;
        expr.settles = initializer ? initializer->settles : variable->storage == Storage::static_;
    } else {
        expr.dynamic =
            variable->storage == Storage::uniform ? !variable->type->objects : !variable->semantic.text.empty();
    }
    const bool reads_default = reads_defaults >= Defaults::all
                                   ? variable->storage != Storage::option
                                   : reads_defaults == Defaults::statics && variable->storage == Storage::static_;
    if (reads_default && initializer) expr.values = initializer->values;
    if (reads_defaults == Defaults::all_or_zero && reads_default && !initializer && !variable->type->objects)
        return zero(variable->type, location);
    local_uses_ += variable->storage <= Storage::parameter && !expr.values;
    if (variable->storage >= Storage::static_ && !expr.values) uses_.push_back({.variable = variable});
    return program_.arena.make(expr);
}

const Expr* Checker::swizzle(const Expr* value, std::string_view letters, Location location) {
    const Type* type = value->type;
    std::array<uint32_t, 4> picks{};
    uint32_t count = 0;
    const auto add = [&](size_t row, size_t column) {
        if (count == 4 || row >= type->rows || column >= type->columns) {
            fail(location, "'{}' is not a swizzle of '{}'", letters, to_string(type));
        }
        picks[count++] = row * type->columns + column;
    };
    if (type->is(Type::Kind::matrix)) {
        // _m00 counts from zero and _11 from one.
        const std::string_view prefix = letters.starts_with("_m") ? "_m" : "_";
        const char first = prefix == "_m" ? '0' : '1';
        for (std::string_view rest = letters; !rest.empty(); rest.remove_prefix(prefix.size() + 2)) {
            const bool formed = rest.size() >= prefix.size() + 2 && rest.starts_with(prefix);
            add(formed ? rest[prefix.size()] - first : 4, formed ? rest[prefix.size() + 1] - first : 4);
        }
    } else {
        const std::string_view set = letters[0] >= 'w' ? "xyzw" : "rgba";
        if (letters.find_first_not_of("stpq") == letters.npos) {
            throw Failure{location, fmt::format("'{}' is not a swizzle in HLSL", letters),
                          "stpq are GLSL's letters; HLSL has xyzw and rgba"};
        }
        for (const char letter : letters) add(0, set.find(letter));
    }
    if (count == 1 && type->is(Type::Kind::scalar) && value->kind == ExprKind::element) return value;
    return select(value, scalar_or_vector(type->scalar, count), {picks.data(), count}, location);
}

void Checker::require_static_choice(const Expr* index) const {
    if (!program_.strict() || !index->dynamic) return;
    fail(index->location, "before shader model 5.1 the index into an array of objects must be a constant");
}

const Expr* Checker::member(const Expr* object, const Name* name, Location location) {
    const Type* type = object->type;
    if (type->numeric()) return swizzle(object, name->text, location);
    // A field hides one of the same name in a base.
    for (auto i = static_cast<uint32_t>(type->fields.size()); i-- > 0;) {
        if (type->fields[i].name != name) continue;
        if (!type->fields[i].type->has_data() && object->kind == ExprKind::index)
            require_static_choice(object->operands[1]);
        return make({.kind = ExprKind::member, .location = location, .index = i, .type = type->fields[i].type},
                    {object});
    }
    if (type->is(Type::Kind::array) && name->text == "Length") return number(type->length, Scalar::uint32, location);
    if (const Expr* length = type->object && name->text == "Length" ? resource_length(object, location) : nullptr)
        return length;
    NearestName nearest(name->text);
    for (const Field& field : type->fields) nearest.consider(field.name->text);
    throw Failure{location, fmt::format("'{}' has no member '{}'", to_string(type), name->text), nearest.suggestion()};
}

const Expr* Checker::index(const Expr* object, const Expr* index, Location location) {
    const Type* type = object->type;
    if (type->object && (type->object->has_texels() || type->is(ObjectKind::structured_buffer))) {
        return element(object, index, type->element, location);
    }
    if (!type->is(Type::Kind::array) && !type->is(Type::Kind::vector) && !type->is(Type::Kind::matrix)) {
        fail(location, "'{}' cannot be indexed", to_string(type));
    }
    index = null_as_zero(index);
    if (!index->type->is_single()) fail(index->location, "an index must be a scalar, not '{}'", to_string(index->type));
    if (!type->has_data()) require_static_choice(index);
    index = convert(index, scalar_type(index->type->scalar == Scalar::uint32 ? Scalar::uint32 : Scalar::int32));
    return make({.kind = ExprKind::index, .location = location, .type = type->child(0)}, {object, index});
}

const Expr* Checker::reshape(const Expr* value, const Type* type, Location location, bool cast) {
    const Type* from = value->type;
    if (from->is(ObjectKind::null) && !type->objects) return zero(type, location);
    if (!from->numeric() || !type->numeric()) program_.arena.charge(size_t{8} * (from->components + type->components));
    if (type->components < from->components && type->components > 0) {
        // A truncation alone is a selection, which can be assigned to.
        std::vector<uint32_t> picks(type->components);
        std::iota(picks.begin(), picks.end(), 0);
        if (from->is(Type::Kind::matrix) && type->is(Type::Kind::matrix)) {
            for (uint32_t& pick : picks) pick = pick / type->columns * from->columns + pick % type->columns;
        }
        const bool alike =
            std::all_of(picks.begin(), picks.end(), [&](uint32_t i) { return from->leaf(i) == type->leaf(0); });
        if (derives_from(from, type)) return select(value, type, picks, location, cast);
        if (alike && (type->numeric() || (type->is(Type::Kind::array) &&
                                          type->leaf(0) == type->leaf(type->components - 1) && !type->objects))) {
            return select(value, type, picks, location, cast);
        }
        if (from->numeric() && type->numeric()) value = select(value, type->with(from->scalar), picks, location, cast);
    }
    return make({.kind = ExprKind::construct, .cast = cast, .location = location, .type = type}, {value});
}

const Expr* Checker::convert(const Expr* value, const Type* type) {
    if (same(value->type, type) && !type->is(Type::Kind::void_)) {
        if (!value->literal) return value;
    } else if (!converts_implicitly(value->type, type)) {
        fail(value->location, "cannot convert '{}' to '{}'", to_string(value->type), to_string(type));
    } else if (type->numeric() && type->components < value->type->components) {
        program_.warn(value->location,
                      fmt::format("'{}' is truncated to '{}'", to_string(value->type), to_string(type)));
    }
    return reshape(value, type, value->location, false);
}

const Expr* Checker::cast(const Expr* value, const Type* type, Location location) {
    if (type->is(Type::Kind::void_)) return nothing(value);
    if (same(value->type, type) && !value->literal) return value;
    if (!converts_explicitly(value->type, type)) {
        fail(location, "cannot cast '{}' to '{}'", to_string(value->type), to_string(type));
    }
    return reshape(value, type, location, true);
}

const Expr* Checker::construct(const Type* type, Exprs values, Location location) {
    uint64_t given = 0;
    for (const Expr* value : values) {
        if (value->type->is(Type::Kind::void_)) fail(value->location, "this has no value");
        given += value->type->components;
    }
    if (given != type->components) {
        Failure failure{location, fmt::format("'{}' has {} components, and {} are given", to_string(type),
                                              type->components, given)};
        if (given == 1 && type->numeric())
            failure.note = fmt::format("to fill it with one value, cast: ({})x", to_string(type));
        throw failure;
    }
    if (!type->numeric()) program_.arena.charge(size_t{8} * given);
    uint32_t next = 0;
    for (const Expr* value : values) {
        for (uint32_t i = 0; i < value->type->components && (type->objects || value->type->objects); ++i) {
            const Type* from = value->type->leaf(i);
            const Type* to = type->leaf(next + i);
            if (!leaf_converts(from, to) && !from->is(ObjectKind::null)) {
                fail(value->location, "cannot convert '{}' to '{}'", to_string(from), to_string(to));
            }
        }
        next += value->type->components;
    }
    if (!type->objects && std::any_of(values.begin(), values.end(), [](const Expr* v) { return v->type->objects; })) {
        std::vector<const Expr*> numbers;
        for (const Expr* value : values) numbers.push_back(null_as_zero(value));
        return make({.kind = ExprKind::construct, .location = location, .type = type}, numbers);
    }
    return make({.kind = ExprKind::construct, .location = location, .type = type}, values);
}

const Expr* Checker::condition(const Expr* value) {
    value = null_as_zero(value);
    if (!value->type->is_single()) {
        throw Failure{value->location, fmt::format("a condition must be a scalar, not '{}'", to_string(value->type)),
                      value->type->numeric() ? "any() or all() makes it one" : ""};
    }
    return convert(value, scalar_type(Scalar::boolean));
}

}  // namespace planish::compiler::hlsl
