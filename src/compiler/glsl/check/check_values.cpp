// Variables, their parts, conversions and constructors.
#include <algorithm>
#include <array>

#include "base/text.h"
#include "compiler/glsl/check/checker.h"
#include "compiler/tree/fold.h"

namespace planish::compiler::glsl {
namespace {

bool is_integer_scalar(const Type* type) {
    return type->is(Type::Kind::scalar) && (type->scalar == Scalar::int32 || type->scalar == Scalar::uint32);
}

bool is_output_array(const Expr* array) {
    const Global* global = array->kind == ExprKind::variable ? as_global(array->variable) : nullptr;
    return global && global->interface == Interface::output && !global->builtin && global->type->is(Type::Kind::array);
}

}  // namespace

Variable* root_of(const Expr* expr) {
    while (expr->is_part()) expr = expr->operands[0];
    return expr->kind == ExprKind::variable ? expr->variable : nullptr;
}

std::span<const Use> Checker::take_uses() {
    const std::span<const Use> taken = arena_.copy(uses_);
    uses_.clear();
    Location first = 0;
    for (const Expr* read : std::exchange(writeonly_reads_, {}))
        first = first ? std::min(first, read->location) : read->location;
    if (first) fail(first, "this member is writeonly");
    return taken;
}

void Checker::excuse_writeonly(const Expr* use) {
    for (; !writeonly_reads_.empty() && use->is_part(); use = use->operands[0]) writeonly_reads_.erase(use);
}

const Expr* Checker::reference(Variable* variable, Location location) {
    Expr expr{.kind = ExprKind::variable, .location = location, .type = variable->type};
    expr.variable = variable;
    variable->named = true;
    const Expr* initializer = variable->initializer;
    if (initializer && (variable->modifiers & qualifier::const_) && variable->storage != Storage::option)
        expr.values = initializer->values;
    expr.settles = expr.values || (variable->storage == Storage::local && initializer && initializer->settles);
    if (const Global* global = as_global(variable); global && !expr.values) {
        uses_.push_back({.variable = variable});
        ++static_cast<Global*>(variable)->unindexed_uses;
        if (global->alias) return rvalue(global->alias);
    }
    return arena_.make(expr);
}

void Checker::require_value(const Expr* value) const {
    if (value->type->is(Type::Kind::void_)) fail(value->location, "this has no value");
    if (is_unsized(value->type)) fail(value->location, "an array of unknown length can only be indexed");
    if (value->type->components > limits::components)
        fail_limit(value->location, "the number of components in this value", limits::components);
    const Variable* root = value->type->is(Type::Kind::structure) ? root_of(value) : nullptr;
    const Global* global = root ? as_global(root) : nullptr;
    if (global && (global->is_block || global->name->text == "gl_in") && members_of(*global) == value->type)
        fail(value->location, "a block is no value; name one of its members");
}

const Expr* Checker::swizzle(const Expr* value, std::string_view letters, Location location) {
    const Type* type = value->type;
    if (type->is(Type::Kind::scalar)) dialect_.require(Need::pack420, location, "swizzles of a scalar");
    const char first = letters[0];
    const std::string_view set = first >= 'w' ? "xyzw" : first >= 'p' && first != 'r' ? "stpq" : "rgba";
    std::array<uint32_t, 4> picks{};
    for (size_t i = 0; i < letters.size(); ++i) {
        const size_t pick = std::find(set.begin(), set.end(), letters[i]) - set.begin();
        if (i == picks.size() || pick >= type->columns)
            fail(location, "'{}' is not a swizzle of '{}'", letters, spell(type));
        picks[i] = static_cast<uint32_t>(pick);
    }
    return select(value, scalar_or_vector(type->scalar, letters.size()), {picks.data(), letters.size()}, location);
}

const Expr* Checker::field(const Expr* object, uint32_t index, Location location) {
    if (is_block(object->type)) {
        object = make({.kind = ExprKind::element, .location = location, .type = object->type->element},
                      {object, number(0, Scalar::uint32, location)});
    }
    const Field& field = object->type->fields[index];
    if (dialect_.stage == Stage::geometry && field.name->text.starts_with("gl_"))
        unit_.per_vertex_reads.insert(field.name->text);
    const Expr* part =
        make({.kind = ExprKind::member, .location = location, .index = index, .type = field.type}, {object});
    if (field.modifiers & qualifier::writeonly) writeonly_reads_.insert(part);
    return part;
}

std::optional<uint32_t> Checker::find_field(const Type* structure, const Name* name) {
    const std::span<const Field> fields = structure->fields;
    const auto searched = static_cast<uint32_t>(std::min<size_t>(fields.size(), 64));
    for (uint32_t i = 0; i < searched; ++i) {
        if (fields[i].name == name) return i;
    }
    const auto [rest, is_new] = field_indices_.try_emplace(structure);
    for (uint32_t i = searched; is_new && i < fields.size(); ++i) rest->second[fields[i].name] = i;
    const auto found = rest->second.find(name);
    return found == rest->second.end() ? std::nullopt : std::optional(found->second);
}

const Expr* Checker::member(const Expr* object, const Name* name, Location location) {
    const Type* type = is_block(object->type) ? object->type->element : object->type;
    if (type->numeric() && type->rows == 1) return swizzle(object, name->text, location);
    NearestName nearest(name->text);
    if (is_struct(type)) {
        if (const std::optional<uint32_t> index = find_field(type, name)) return field(object, *index, location);
        for (const Field& one : type->fields) nearest.consider(one.name->text);
    }
    throw Failure{location, fmt::format("'{}' has no member '{}'", spell(type), name->text), nearest.suggestion()};
}

void Checker::check_dynamic_index(const Expr* array, const Expr* index) {
    const Type* element = innermost(array->type);
    if (is_unsized(array->type) && !open_array(array->type).in_buffer) {
        OpenArray& open = open_array(array->type);
        const Variable* root = root_of(array);
        // A built-in array has a greatest length, which will do.
        if (dialect_.checks() || open.limit == limits::array_elements) {
            throw Failure{index->location, "an array of unknown length takes only a constant index",
                          root ? fmt::format("declare '{}' with a length", root->name->text) : ""};
        }
        open.extent = open.limit;
    }
    if (is_block(element)) {
        const bool is_storage = element->is(ObjectKind::structured_buffer);
        dialect_.require(is_storage && dialect_.es ? Need::never : Need::gpu_shader5, index->location,
                         "index into an array of blocks that is not a constant");
    } else if (is_image(element) && dialect_.es) {
        dialect_.require(Need::never, index->location, "index into an array of images that is not a constant");
    } else if (dialect_.since(0, 300) && dialect_.stage == Stage::pixel && is_output_array(array)) {
        dialect_.require(Need::never, index->location, "index into an array of outputs that is not a constant");
    } else if (element->object && !is_image(element) && dialect_.has(Need::glsl130)) {
        dialect_.require(Need::gpu_shader5, index->location, "index into an array of samplers that is not a constant");
    }
}

const Expr* Checker::index(const Expr* object, const Expr* index, Location location) {
    const Type* type = object->type;
    if (!type->is(Type::Kind::array) && !type->is(Type::Kind::vector) && !type->is(Type::Kind::matrix))
        fail(location, "'{}' cannot be indexed", spell(type));
    if (!is_integer_scalar(index->type))
        fail(index->location, "an index must be an integer, not '{}'", spell(index->type));
    if (!index->values) {
        check_dynamic_index(object, index);
    } else {
        const double position = index->values[0];
        const uint32_t bound = !is_unsized(type)            ? type->children()
                               : open_array(type).in_buffer ? UINT32_MAX
                                                            : open_array(type).limit;
        if (position < 0 || position >= bound)
            fail(index->location, "index {} is out of bounds for '{}'", position, spell(type));
        if (is_unsized(type))
            open_array(type).extent = std::max(open_array(type).extent, static_cast<uint32_t>(position) + 1);
        if (object->kind == ExprKind::variable && !object->values && as_global(object->variable)) {
            Global& global = static_cast<Global&>(*object->variable);
            --global.unindexed_uses;
            global.indexed_length = std::max(global.indexed_length, static_cast<uint32_t>(position) + 1);
            global.indexed |= position < 32 ? 1U << static_cast<uint32_t>(position) : 0;
        }
        // An array of atomic counters is spelt out wherever it is named.
        if (is_counter(innermost(type)) && object->kind == ExprKind::comma && !object->acts &&
            object->operands.back()->kind == ExprKind::construct)
            return rvalue(object->operands.back()->operands[static_cast<size_t>(position)]);
    }
    return make({.kind = ExprKind::index, .location = location, .type = type->child(0)}, {object, index});
}

const Expr* Checker::length(const Expr* object, Location location) {
    const Type* type = object->type;
    dialect_.require(Need::glsl120, location, "length()");
    excuse_writeonly(object);
    if (type->is(Type::Kind::vector) || type->is(Type::Kind::matrix)) {
        dialect_.require(Need::vector_length, location, "length() of a vector or matrix");
    } else if (!type->is(Type::Kind::array)) {
        fail(location, "'{}' has no length()", spell(type));
    } else if (!type->length) {
        if (!open_array(type).in_buffer)
            dialect_.require(Need::storage, location, "length() of an array whose length is not known yet");
        return instruction(intrinsic_named("array_length"), scalar_type(Scalar::int32), {&object, 1}, location);
    }
    const Expr* count = number(type->children(), Scalar::int32, location);
    return object->acts ? comma(object, count) : count;
}

Checker::Cost Checker::conversion_cost(const Type* from, const Type* to) const {
    if (same(from, to)) return 0;
    if (!from->numeric() || !to->numeric() || from->rows != to->rows || from->columns != to->columns) return no_match;
    if (from->scalar == Scalar::boolean || from->scalar > to->scalar) return no_match;
    // Fewer conversions are better. Between equally many, those that every version has win.
    if (to->scalar == Scalar::float32) return dialect_.allows(Need::conversions) ? 1024 : no_match;
    return dialect_.allows(Need::uint_conversions) ? 1025 : no_match;
}

const Expr* Checker::coerce(const Expr* value, const Type* type) {
    require_value(value);
    if (conversion_cost(value->type, type) != no_match) return convert(value, type);
    Failure failure{value->location, fmt::format("cannot convert '{}' to '{}'", spell(value->type), spell(type))};
    if (value->type->numeric() && type->numeric() &&
        (value->type->components == 1 || value->type->components >= type->components))
        failure.note = fmt::format("{} converts this only with a constructor: {}(x)", dialect_.name(), spell(type));
    throw failure;
}

const Expr* Checker::condition(const Expr* value) {
    if (same(value->type, scalar_type(Scalar::boolean))) return value;
    const bool is_vector = value->type->is(Type::Kind::vector) && value->type->scalar == Scalar::boolean;
    throw Failure{value->location, fmt::format("a condition must be a 'bool', not '{}'", spell(value->type)),
                  is_vector ? "any() or all() makes it one" : ""};
}

/// A specialization constant that sizes an array keeps its default, and is no longer an option.
const double* Checker::with_default_options(const Expr* value, uint32_t depth) {
    if (value->values || value->acts || depth > 16) return value->values;
    if (value->kind == ExprKind::variable) {
        Variable& variable = *value->variable;
        if (!(variable.modifiers & qualifier::const_) || !variable.initializer) return nullptr;
        if (variable.storage == Storage::option && !std::exchange(variable.assigned, true)) {
            unit_.program.warn(value->location,
                               fmt::format("'{}' must be a constant here, so it keeps its default "
                                           "and cannot be set as an option",
                                           variable.name->text),
                               "give another default in SourceDesc::options, or with --option");
        }
        return with_default_options(variable.initializer, depth + 1);
    }
    arena_.charge(256);
    std::vector<const double*> operands;
    for (const Expr* operand : value->operands) {
        if (!operand || !operands.emplace_back(with_default_options(operand, depth + 1))) return nullptr;
    }
    return operands.empty() ? nullptr : fold(*value, operands, arena_);
}

int64_t Checker::integer_constant(const Expr* value, std::string_view what) {
    if (!is_integer_scalar(value->type))
        fail(value->location, "{} must be an integer, not '{}'", what, spell(value->type));
    const double* values = dialect_.strict ? value->values : with_default_options(value, 0);
    if (!values) fail(value->location, "{} must be a constant", what);
    return static_cast<int64_t>(*values);
}

const Type* Checker::sized_like(const Type* declared, const Type* given, Location location) {
    if (!declared->is(Type::Kind::array) || !given->is(Type::Kind::array) || !given->length) return declared;
    const Type* element = sized_like(declared->element, given->element, location);
    return unit_.program.types.array(element, declared->length ? declared->length : given->length, location);
}

/// From a scalar, the diagonal. From a matrix, the common part, in the identity.
const Expr* Checker::matrix_from(const Type* type, const Expr* source, Location location) {
    const Type* from = source->type;
    const bool diagonal = from->is(Type::Kind::scalar);
    std::vector<Binding> bindings;
    source = share(convert(source, from->with(Scalar::float32)), bindings);
    const Expr* const numbers[] = {number(0, Scalar::float32, location), number(1, Scalar::float32, location)};
    std::vector<const Expr*> parts;
    for (uint32_t column = 0; column < type->rows; ++column) {
        const uint32_t copied = diagonal || column >= from->rows ? 0 : std::min(from->columns, type->columns);
        if (copied) parts.push_back(slice(child(source, column), 0, copied));
        for (uint32_t row = copied; row < type->columns; ++row)
            parts.push_back(row == column && diagonal ? source : numbers[row == column]);
    }
    return bind(bindings, construct(type, parts, location));
}

const Expr* Checker::numeric_constructor(const Type* type, Exprs arguments, Location location) {
    uint32_t given = 0;
    for (const Expr* argument : arguments) {
        if (!argument->type->numeric())
            fail(argument->location, "'{}' cannot be made of '{}'", spell(type), spell(argument->type));
        if (given >= type->components) fail(argument->location, "'{}' is complete without this argument", spell(type));
        given += argument->type->components;
        if (type->is(Type::Kind::matrix) && argument->type->is(Type::Kind::matrix)) {
            dialect_.require(Need::essl100, location, "matrices that are made of matrices");
            if (arguments.size() > 1)
                fail(argument->location, "a matrix that makes a matrix must be the only argument");
            return same(argument->type, type) ? rvalue(argument) : matrix_from(type, argument, location);
        }
    }
    if (given == 1 && type->is(Type::Kind::matrix)) return matrix_from(type, arguments[0], location);
    if (given != 1 && given < type->components)
        fail(location, "'{}' has {} components, and {} are given", spell(type), type->components, given);
    return construct(type, arguments, location);
}

/// Vulkan's `sampler2D(texture, sampler)`, which the texture functions take apart again.
const Expr* Checker::combine(const Type* type, Exprs arguments, Location location) {
    const ObjectClass* texture = arguments.size() == 2 ? arguments[0]->type->object : nullptr;
    const ObjectClass* sampler = texture ? arguments[1]->type->object : nullptr;
    if (!sampler || !sampler->is_sampler() || !type->object->has_sampler || !texture->has_texels() ||
        texture->has_sampler || texture->access != Access::read || texture->shape != type->object->shape ||
        arguments[0]->type->element != type->element) {
        fail(location, "'{}' can be made only of a texture of its shape and a sampler", spell(type));
    }
    return construct(type, arguments, location);
}

const Expr* Checker::constructor(const Type* type, Exprs arguments, Location location) {
    for (const Expr* argument : arguments) require_value(argument);
    if (type->numeric()) return numeric_constructor(type, arguments, location);
    if (type->object) return combine(type, arguments, location);
    if (type->is(Type::Kind::void_) || innermost(type)->objects) fail(location, "'{}' has no constructor", spell(type));
    if (arguments.empty()) fail(location, "the constructor of '{}' needs arguments", spell(type));
    if (type->is(Type::Kind::array)) {
        dialect_.require(Need::glsl120, location, "array constructors");
        const auto length = static_cast<uint32_t>(type->length ? type->length : arguments.size());
        type = unit_.program.types.array(sized_like(type->element, arguments[0]->type, location), length, location);
    }
    if (arguments.size() != type->children())
        fail(location, "'{}' takes {} arguments, not {}", spell(type), type->children(), arguments.size());
    std::vector<const Expr*> parts(arguments.size());
    for (uint32_t i = 0; i < parts.size(); ++i) parts[i] = coerce(arguments[i], type->child(i));
    return construct(type, parts, location);
}

}  // namespace planish::compiler::glsl
