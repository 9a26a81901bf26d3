// Variables and their parts: finding, loading and storing them.
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>

#include "compiler/emit/emitter.h"
#include "compiler/tree/fold.h"

namespace planish::compiler {

Emitter::Place& Emitter::declare(const Variable& variable, spv::StorageClass storage, Id initializer) {
    const Type* type = variable.type;
    Place& home = *(homes_[variable.number].place =
                        arena_.make(Place{.kind = Place::Kind::pointer, .type = type, .storage = storage}));
    if (type->objects) home.objects = arena_.array<Object>(type->objects).data();
    if (storage == spv::StorageClassFunction) home.region = frame_->region;
    if (!type->has_data()) return home;
    home.id = storage == spv::StorageClassFunction ? spirv_.local(type_of(type))
                                                   : spirv_.global(storage, type_of(type), initializer);
    if (variable.name) spirv_.name(home.id, variable.name->text);
    return home;
}

/// Globals and constants are declared when they are first named.
Emitter::Place& Emitter::home_of(const Variable& variable) {
    Home& home = homes_[variable.number];
    if (home.place) return *home.place;
    const Type* type = variable.type;
    const Expr* initializer = variable.initializer;
    if (variable.storage == Storage::option) {
        // In GLSL, one that sizes an array counts as assigned its default.
        const Id id = variable.assigned ? constant(type, initializer->values)
                                        : option(variable.name->text, type, *initializer->values, variable.option_id);
        return *(home.place = arena_.make(value_place({type, id})));
    }
    if (variable.storage == Storage::groupshared) {
        require_stage(Stage::compute, "a groupshared variable");
        constexpr uint32_t most = 32 << 10;  // In Direct3D 11, and on Apple's GPUs.
        if ((shared_bytes_ += type->size(Packing::tight)) > most)
            fail(variable.location, "groupshared variables may take {} bytes in all", most);
        return declare(variable, spv::StorageClassWorkgroup);
    }
    if (variable.storage != Storage::uniform && variable.storage != Storage::parameter) {
        const double* values = initializer ? initializer->values : nullptr;
        return declare(variable, spv::StorageClassPrivate,
                       !type->has_data() ? 0
                       : values          ? constant(type, values)
                                         : zero(type).id);
    }
    if (type->has_data() && linked_) {
        declare_buffer(linked_->loose_uniforms, nullptr);
    } else if (type->has_data()) {
        declare_block(variable.buffer ? *variable.buffer : parameters_);
    } else {
        home.place = arena_.make(Place{.type = type, .objects = own_objects(variable)});
    }
    return *home.place;
}

Emitter::Place Emitter::value_place(const Value& value) {
    // A value is never stored to, so its objects stay as they are.
    return {.type = value.type, .id = value.id, .objects = const_cast<Object*>(value.objects)};
}

bool Emitter::is_trusted(const Variable& variable) const {
    return variable.storage == Storage::static_ && variable.name &&
           variable.name->text == call_.shortcuts.trusted_array;
}

void Emitter::check_constant_operand(const Expr& expr, const double* values) const {
    if (!values || linked_ || (!program_.strict() && !expr.operands[1]->values)) return;
    // fxc decides more conditions than this emitter does: those that inlining or unrolling makes constant.
    const bool may_be_dead = frame_->region > frame_->loop_region && (frame_->instance || frame_->loop_region);
    if (!may_be_dead) check_second_operand(expr, values);
}

Emitter::Place Emitter::place(const Expr& expr) {
    if (expr.kind == ExprKind::variable) return home_of(*expr.variable);
    if (expr.values || !expr.is_part()) return value_place(value(expr));
    const Descent descent(*this, expr.location);
    const Expr& base = *expr.operands[0];
    switch (expr.kind) {
    case ExprKind::member: return child(place(base), expr.index);
    case ExprKind::index: {
        const double* index = known(*expr.operands[1]);
        check_constant_operand(expr, index);
        const bool inside = index && *index >= 0 && *index < base.type->children();
        if (inside) return child(place(base), static_cast<uint32_t>(*index));
        if (linked_) {
            const Place array = place(base);
            return dynamic_child(array, value(*expr.operands[1]));
        }
        const Value computed = value(*expr.operands[1]);  // Before the array, as in fxc.
        return dynamic_child(place(base), computed, base.kind == ExprKind::variable && is_trusted(*base.variable));
    }
    case ExprKind::element: {
        const Object resource = *value(base).objects;
        if (linked_ && (base.type->is(ObjectKind::constant_buffer) || base.type->is(ObjectKind::structured_buffer))) {
            const Type* members = base.type->element;
            const bool is_uniform = base.type->is(ObjectKind::constant_buffer);
            return {.kind = is_uniform ? Place::Kind::constants : Place::Kind::words,
                    .type = members,
                    .resource = resource,
                    .block = is_uniform ? &block_of(members) : nullptr,
                    .packing = Packing::registers};
        }
        Id index = value(*expr.operands[1]).id;
        if (base.type->object->has_texels())
            return {.kind = Place::Kind::texel, .type = expr.type, .id = index, .resource = resource};
        const bool raw = base.type->is(ObjectKind::raw_buffer);
        index = uint_op(raw ? spv::OpShiftRightLogical : spv::OpIMul, index,
                        uint_constant(raw ? 2 : expr.type->size(Packing::tight) / 4));
        return {.kind = Place::Kind::words, .type = expr.type, .id = index, .resource = resource};
    }
    default: {
        const Place whole = place(base);
        if (expr.type->is(Type::Kind::scalar) && whole.kind != Place::Kind::pointer)
            return component_place(whole, expr.picks[0]);
        // The only selection that holds objects is a struct's base, whose objects come first.
        Place view = whole;
        view.kind = Place::Kind::view;
        view.type = expr.type;
        view.whole = arena_.make(whole);
        view.picks = expr.picks;
        return view;
    }
    }
}

Emitter::Place Emitter::child(Place parent, uint32_t index) {
    const Type* from = parent.type;
    const Type* type = from->child(index);
    if (parent.objects) parent.objects += from->first_object_of(index);
    switch (parent.kind) {
    case Place::Kind::value: parent.id = part({from, parent.id}, index).id; break;
    case Place::Kind::pointer:
        if (!type->has_data()) {
            parent.id = 0;
        } else if (!from->stands_for_child()) {
            const Id step = uint_constant(from->is(Type::Kind::structure) ? from->fields[index].data_index : index);
            parent.id = spirv_.op(spv::OpAccessChain, spirv_.pointer(parent.storage, type_of(type)), {parent.id, step});
        }
        break;
    case Place::Kind::constants:
        if (from->numeric()) return child(value_place(load(parent)), index);
        [[fallthrough]];
    case Place::Kind::words: return memory_child(parent, index);
    case Place::Kind::texel:
        if (type->components < from->components) return child(value_place(load(parent)), index);
        break;
    case Place::Kind::view:
        parent.picks +=
            from->is(Type::Kind::structure) ? from->fields[index].first_component : index * type->components;
    }
    parent.type = type;
    return parent;
}

Emitter::Place Emitter::component_place(Place parent, uint32_t index) {
    while (parent.kind == Place::Kind::view) {
        index = parent.picks[index];
        parent = *parent.whole;
    }
    while (parent.type->children()) parent = child(parent, parent.type->child_holding(index));
    return parent;
}

Emitter::Place Emitter::dynamic_child(Place parent, const Value& index, bool in_bounds) {
    const Type* from = parent.type;
    const Type* type = from->child(0);
    const Type* uint = scalar_type(Scalar::uint32);
    const uint32_t last = from->children() - 1;
    if (!last) return child(parent, 0);
    Id step = convert(index, uint).id;
    const auto add_scaled = [&](Id& sum, uint32_t scale) {
        const Id term = scale == 1 ? step : uint_op(spv::OpIMul, step, uint_constant(scale));
        sum = sum ? uint_op(spv::OpIAdd, sum, term) : term;
    };
    if (parent.kind == Place::Kind::view && from->is(Type::Kind::vector) &&
        parent.whole->type->is(Type::Kind::vector)) {
        double picks[4];
        std::copy_n(parent.picks, from->columns, picks);
        const Type* table = from->with(Scalar::uint32);
        return dynamic_child(*parent.whole, load(dynamic_child(value_place({table, constant(table, picks)}), index)));
    }
    if (parent.kind == Place::Kind::view || parent.kind == Place::Kind::texel ||
        (parent.kind == Place::Kind::constants && from->numeric())) {
        parent = value_place(load(parent));
    }
    // The GPU bounds what is read from a buffer. Nothing bounds a variable, and Metal would write past its end.
    const bool in_buffer = parent.kind == Place::Kind::constants || parent.kind == Place::Kind::words;
    if ((!in_buffer && !in_bounds) || type->objects)
        step = spirv_.glsl(GLSLstd450UMin, type_of(uint), {step, uint_constant(last)});
    if (type->objects) {
        add_scaled(parent.object_selector, type->objects);
        parent.object_reach += last * type->objects;
    }
    if (!type->has_data()) return child(parent, 0);
    if (in_buffer) {
        const uint32_t bytes = memory_child(parent, 1).offset - parent.offset;
        add_scaled(parent.id, bytes / (parent.kind == Place::Kind::constants && !parent.block->packed ? 16 : 4));
        return memory_child(parent, 0);
    }
    parent.type = type;
    if (parent.kind == Place::Kind::value) {
        if (from->is(Type::Kind::vector))
            return value_place({type, spirv_.op(spv::OpVectorExtractDynamic, type_of(type), {parent.id, step})});
        const Id copy = spirv_.local(type_of(from));
        spirv_.act(spv::OpStore, {copy, parent.id});
        const Id pointer =
            spirv_.op(spv::OpAccessChain, spirv_.pointer(spv::StorageClassFunction, type_of(type)), {copy, step});
        parent.id = spirv_.op(spv::OpLoad, type_of(type), {pointer});
    } else {
        parent.id = spirv_.op(spv::OpAccessChain, spirv_.pointer(parent.storage, type_of(type)), {parent.id, step});
    }
    return parent;
}

Emitter::Value Emitter::load(const Place& place) {
    const Type* type = place.type;
    Value result{type, 0, type->objects ? load_objects(place) : nullptr};
    if (!type->has_data()) return result;
    switch (place.kind) {
    case Place::Kind::value: result.id = place.id; break;
    case Place::Kind::pointer: result.id = spirv_.op(spv::OpLoad, type_of(type), {place.id}); break;
    case Place::Kind::view:
        return type->is(Type::Kind::scalar) ? load(component_place(place, 0))
                                            : pick(load(*place.whole), type, place.picks);
    default:
        if (place.kind == Place::Kind::constants && !place.resource.selector) {
            result.id = load_memory(place).id;
            break;
        }
        result.id = with_resource(place.resource, type, [&](const Object& resource) {
                        if (place.kind == Place::Kind::texel) return load_texel(resource, type, place.id);
                        Place chosen = place;
                        chosen.resource = resource;
                        return load_memory(chosen);
                    }).id;
    }
    return result;
}

void Emitter::store(const Place& place, const Value& value) {
    const Type* type = place.type;
    switch (place.kind) {
    case Place::Kind::pointer:
        if (type->objects) store_objects(place, value.objects);
        if (type->has_data()) spirv_.act(spv::OpStore, {place.id, value.id});
        return;
    case Place::Kind::view:
        if (place.whole->kind == Place::Kind::texel && place.whole->type->components == type->components) {
            uint32_t inverse[4];
            for (uint32_t i = 0; i < type->components; ++i) inverse[place.picks[i]] = i;
            return store(*place.whole, pick(value, place.whole->type, inverse));
        }
        // One component at a time, since other threads may be writing the rest.
        for (uint32_t i = 0; i < type->components; ++i) store(component_place(place, i), component(value, i));
        return;
    case Place::Kind::words:
    case Place::Kind::texel:
        with_resource(place.resource, void_type(), [&](const Object& resource) {
            binding_of(resource).resource.written = true;
            if (place.kind == Place::Kind::texel) {
                store_texel(resource, place.id, value);
            } else {
                Place chosen = place;
                chosen.resource = resource;
                store_words(chosen, value);
            }
            return Value{void_type()};
        });
        return;
    default: fail(location_, "this part of a swizzle or texel cannot be written on its own");
    }
}

}  // namespace planish::compiler
