#include "compiler/tree/conversions.h"

#include <algorithm>

namespace planish::compiler {
namespace {

bool is_grid(const Type* type) {
    return type->rows > 1 && type->columns > 1;
}

bool contains(const Type* larger, const Type* smaller) {
    return larger->rows >= smaller->rows && larger->columns >= smaller->columns;
}

/// Whether the components of `from`, in reading order, may be cut down to those of `to`.
bool truncates(const Type* from, const Type* to) {
    if (from->components == to->components) return true;
    return from->components > to->components && !is_grid(from) && to->rows == 1;
}

template <typename Test>
bool all_leaves(const Type* from, const Type* to, const Test& test) {
    for (uint32_t i = 0; i < to->components; ++i) {
        if (!test(from->leaf(i), to->leaf(i))) return false;
    }
    return true;
}

uint64_t scalar_cost(Scalar from, Scalar to) {
    constexpr uint64_t widening = 1 << 10, sign = 1 << 20, narrowing = 1 << 30, other_class = uint64_t{1} << 40;
    if (from == to) return 0;
    if (is_float(from) != is_float(to) || from == Scalar::boolean || to == Scalar::boolean) return other_class;
    if (is_float(from)) return to > from ? widening : narrowing;
    const auto width = [](Scalar s) { return s == Scalar::min12int ? 12 : s < Scalar::int32 ? 16 : 32; };
    return (machine_type(from) != machine_type(to) ? sign : 0) + (width(to) > width(from) ? widening : 0) +
           (width(to) < width(from) ? narrowing : 0);
}

}  // namespace

bool leaf_converts(const Type* from, const Type* to) {
    if (from->numeric() || to->numeric()) return from->numeric() == to->numeric();
    if (from->is(ObjectKind::sampler) && to->is(ObjectKind::sampler)) {
        return from == to || from->object->shape == TextureShape::none || to->object->shape == TextureShape::none;
    }
    if (from->is(ObjectKind::texture) && to->is(ObjectKind::texture) && !to->object->has_texels()) return true;
    return (from->object == to->object && from->element == to->element) || from->is(ObjectKind::null);
}

bool converts_implicitly(const Type* from, const Type* to) {
    if (from->is(Type::Kind::void_) || to->is(Type::Kind::void_)) return false;
    if (same(from, to)) return true;
    if (from->numeric() && to->numeric()) {
        if (from->components == 1 || to->components == 1) return true;
        return from->is(Type::Kind::matrix) && to->is(Type::Kind::matrix) ? contains(from, to) : truncates(from, to);
    }
    if (from->is(ObjectKind::null)) return !to->objects || to->object;
    if (from->numeric() || to->numeric()) return false;
    if (derives_from(from, to)) return true;
    return from->components == to->components && all_leaves(from, to, [](const Type* a, const Type* b) {
               return a->numeric() ? a == b : leaf_converts(a, b);
           });
}

bool converts_explicitly(const Type* from, const Type* to) {
    if (from->is(Type::Kind::void_) || to->is(Type::Kind::void_)) return false;
    if (converts_implicitly(from, to)) return true;
    if (from->is_single()) return !to->objects;
    if (from->is(Type::Kind::matrix) && to->is(Type::Kind::matrix)) return from->components == to->components;
    return truncates(from, to) && (!(from->objects || to->objects) || all_leaves(from, to, leaf_converts));
}

const Type* common_shape(const Type* a, const Type* b) {
    if (b->components == 1 && !(a->is(Type::Kind::scalar))) return a->canonical;
    if (a->components == 1) return b->with(a->scalar);
    if (a->is(Type::Kind::matrix) && b->is(Type::Kind::matrix)) {
        return contains(b, a) ? a->canonical : contains(a, b) ? b->with(a->scalar) : nullptr;
    }
    if (a->components != b->components && (is_grid(a) || is_grid(b))) return nullptr;
    return a->components <= b->components ? a->canonical : b->with(a->scalar);
}

uint64_t conversion_cost(const Type* from, const Type* to) {
    const uint64_t shape = to->components < from->components ? truncation_cost : to->components > from->components;
    if (from->numeric() && to->numeric()) return shape + scalar_cost(from->scalar, to->scalar);
    return shape + !same(from, to);
}

}  // namespace planish::compiler
