// Constant, structured and raw buffers.
#include <algorithm>

#include "compiler/emit/emitter.h"

namespace planish::compiler {
namespace {

bool only_floats(const Type* type) {
    if (type->is(Type::Kind::array)) return only_floats(type->element);
    if (type->numeric()) return is_float(type->scalar);
    return !type->has_data() || std::all_of(type->fields.begin(), type->fields.end(),
                                            [](const Field& field) { return only_floats(field.type); });
}

}  // namespace

/// `struct { uint words[]; }`, or `struct { uint count; }` for a counter.
Id Emitter::declare_words(std::string_view name, bool counter) {
    Id& type = words_types_[counter];
    if (!type) {
        Id member = type_of(scalar_type(Scalar::uint32));
        if (!counter)
            spirv_.decorate(member = spirv_.declare(spv::OpTypeRuntimeArray, 0, {member}), spv::DecorationArrayStride,
                            {4});
        type = spirv_.declare(spv::OpTypeStruct, 0, {member});
        spirv_.name(type, counter ? "BufferCounter" : "BufferWords");
        spirv_.name(type, 0, counter ? "count" : "words");
        spirv_.decorate(type, spv::DecorationBlock);
        spirv_.decorate(type, 0, spv::DecorationOffset, {0});
    }
    const Id variable = spirv_.global(spv::StorageClassStorageBuffer, type);
    spirv_.name(variable, name);
    return variable;
}

/// Gives every variable of the buffer its home.
void Emitter::declare_block(const ConstantBuffer& buffer) {
    BufferLayout layout = program_.uniforms_by_name && buffer.name == loose_uniforms_buffer
                              ? lay_out_apart(buffer)
                              : lay_out(buffer, {call_.stage, program_.model},
                                        !program_.strict() && !program_.declarations.techniques.empty());
    // Listing every uniform of a large effect for each of its shaders would take the square of its size.
    if (layout.items.size() > limits::listed_uniforms && !program_.declarations.techniques.empty())
        std::erase_if(layout.items, [&](const BufferLayout::Item& item) {
            return item.variable->storage == Storage::uniform && !reached_[item.variable->number];
        });
    Binding& binding = add_binding({.buffer = &buffer},
                                   {.name = std::string(buffer.name),
                                    .kind = buffer.is_tbuffer ? ResourceKind::buffer : ResourceKind::constant_buffer});
    reflect(layout, binding.resource, arena_);
    Block& block = blocks_.emplace_back();
    std::vector<std::string_view> names;
    for (const auto& [variable, offset] : layout.items) {
        const Type* type = variable->type;
        Block::Member* last = block.members.empty() ? nullptr : &block.members.back();
        if (!type->numeric()) arena_.charge(type->components);
        if (last && offset < last->offset + last->registers * 16) {
            if (!only_floats(type)) last->type = vector_type(Scalar::uint32, 4), last->is_matrix = false;
        } else if (type->numeric() && offset % 16 + type->size(Packing::registers) <= 16) {
            block.members.push_back(
                {offset, 0,
                 scalar_or_vector(type->scalar == Scalar::boolean ? Scalar::uint32 : type->scalar, type->components)});
            names.push_back(variable->name->text);
        } else {
            const uint32_t registers = (type->size(Packing::registers) + 15) / 16;
            const bool full = type->numeric() && !type->has_double && type->components == registers * 4;
            block.members.push_back({offset, registers,
                                     vector_type(only_floats(type) ? Scalar::float32 : Scalar::uint32, 4), 0,
                                     full && only_floats(type)});
            names.push_back(variable->name->text);
        }
        homes_[variable->number].place =
            arena_.make(Place{.kind = buffer.is_tbuffer ? Place::Kind::words : Place::Kind::constants,
                              .type = type,
                              .objects = own_objects(*variable),
                              .block = &block,
                              .member = static_cast<uint32_t>(block.members.size() - 1),
                              .offset = offset,
                              .packing = Packing::registers});
    }
    const std::string_view name = buffer.name == "$Globals"  ? "globals"
                                  : buffer.name == "$Params" ? "params"
                                                             : buffer.name;
    if (buffer.is_tbuffer) {
        block.variable = binding.variable = declare_words(name, false);
        return;
    }

    std::vector<Id> types;
    for (Block::Member& member : block.members) {
        member.whole = type_of(member.is_matrix ? matrix_type(Scalar::float32, member.registers, 4) : member.type);
        if (member.registers && !member.is_matrix) {
            member.whole = spirv_.declare(spv::OpTypeArray, 0, {member.whole, uint_constant(member.registers)});
            spirv_.decorate(member.whole, spv::DecorationArrayStride, {16});
        }
        types.push_back(member.whole);
    }
    const Id type = spirv_.declare(spv::OpTypeStruct, 0, types);
    spirv_.name(type, buffer.name[0] == '$' ? std::string(buffer.name.substr(1)) : std::string(name) + "_layout");
    spirv_.decorate(type, spv::DecorationBlock);
    for (uint32_t i = 0; i < types.size(); ++i) {
        spirv_.name(type, i, names[i]);
        spirv_.decorate(type, i, spv::DecorationOffset, {block.members[i].offset});
        if (!block.members[i].is_matrix) continue;
        spirv_.decorate(type, i, spv::DecorationColMajor);
        spirv_.decorate(type, i, spv::DecorationMatrixStride, {16});
    }
    block.variable = binding.variable = spirv_.global(spv::StorageClassUniform, type);
    spirv_.name(block.variable, name);
}

Emitter::Place Emitter::memory_child(Place parent, uint32_t index) {
    const Type* from = std::exchange(parent.type, parent.type->child(index));
    if (from->is(Type::Kind::structure)) {
        parent.offset += from->fields[index].offsets[static_cast<size_t>(parent.packing)];
    } else if (from->is(Type::Kind::vector)) {
        parent.offset += index * parent.step;
    } else if (from->column_major()) {
        parent.offset += index * 4;
        parent.step = stride_of(from, parent.packing);
    } else {
        parent.offset += index * stride_of(from, parent.packing);
    }
    return parent;
}

Emitter::Value Emitter::from_words(const Value& words, const Type* type) {
    if (type->scalar == Scalar::boolean) return convert(words, type);
    if (machine_type(words.type->scalar) == machine_type(type->scalar)) return {type, words.id};
    return {type, spirv_.op(spv::OpBitcast, type_of(type), {words.id})};
}

Emitter::Value Emitter::to_words(const Value& value) {
    const Type* type = value.type->with(Scalar::uint32);
    return value.type->scalar == Scalar::boolean ? convert(value, type) : from_words(value, type);
}

/// A scalar or vector of a constant buffer, which never straddles two registers.
Emitter::Value Emitter::read_register(const Place& place, uint32_t offset, const Type* type) {
    const Block::Member& member = place.block->members[place.member];
    const uint32_t within = offset - member.offset;
    Id chain[] = {place.block->variable, uint_constant(place.member), 0};
    if (member.registers) {
        chain[2] = !place.id     ? uint_constant(within / 16)
                   : within < 16 ? place.id
                                 : uint_op(spv::OpIAdd, place.id, uint_constant(within / 16));
    }
    const Id pointer = spirv_.op(spv::OpAccessChain, spirv_.pointer(spv::StorageClassUniform, type_of(member.type)),
                                 Words(chain, member.registers ? 3 : 2));
    Value words{member.type, spirv_.op(spv::OpLoad, type_of(member.type), {pointer})};
    static constexpr uint32_t lanes[] = {0, 1, 2, 3};
    if (type->components < member.type->components)
        words = pick(words, type->with(member.type->scalar), lanes + within % 16 / 4);
    return from_words(words, type);
}

Id Emitter::word_pointer(const Place& place, uint32_t offset) {
    const Id variable = place.block ? place.block->variable : binding_of(place.resource).variable;
    const Id index = !place.id ? uint_constant(offset / 4)
                     : offset  ? uint_op(spv::OpIAdd, place.id, uint_constant(offset / 4))
                               : place.id;
    return spirv_.op(spv::OpAccessChain,
                     spirv_.pointer(spv::StorageClassStorageBuffer, type_of(scalar_type(Scalar::uint32))),
                     {variable, uint_constant(0), index});
}

Emitter::Value Emitter::load_memory(const Place& place) {
    const Type* type = place.type;
    if (type->has_double && type->numeric()) throw unsupported(location_, Feature::doubles);
    if (place.kind == Place::Kind::constants && type->numeric()) {
        if (!type->is(Type::Kind::matrix)) return read_register(place, place.offset, type);
        const Type* stored = type->column_major() ? matrix_type(type->scalar, type->columns, type->rows) : type;
        const Block::Member& member = place.block->members[place.member];
        Value matrix{stored};
        if (member.is_matrix) {
            const Id pointer = spirv_.op(spv::OpAccessChain, spirv_.pointer(spv::StorageClassUniform, member.whole),
                                         {place.block->variable, uint_constant(place.member)});
            matrix.id = spirv_.op(spv::OpLoad, member.whole, {pointer});
        } else {
            Value registers[4];
            for (uint32_t i = 0; i < stored->rows; ++i)
                registers[i] = read_register(place, place.offset + i * 16, stored->child(0));
            matrix = compose(stored, {registers, stored->rows});
        }
        return type->column_major() ? transpose(matrix) : matrix;
    }
    if (type->is(Type::Kind::scalar)) {
        const Type* word = scalar_type(Scalar::uint32);
        return from_words({word, spirv_.op(spv::OpLoad, type_of(word), {word_pointer(place, place.offset)})}, type);
    }
    std::vector<Value> children;
    for (uint32_t i = 0; i < type->children(); ++i) {
        children.push_back(type->child(i)->has_data() ? load_memory(memory_child(place, i)) : zero(type->child(i)));
    }
    return compose(type, children);
}

void Emitter::store_words(const Place& place, const Value& value) {
    if (place.type->has_double) throw unsupported(location_, Feature::doubles);
    if (place.type->is(Type::Kind::scalar))
        return spirv_.act(spv::OpStore, {word_pointer(place, place.offset), to_words(value).id});
    for (uint32_t i = 0; i < place.type->children(); ++i) {
        if (place.type->child(i)->has_data()) store_words(memory_child(place, i), part(value, i));
    }
}

Emitter::Value Emitter::buffer_access(const Expr& expr, const Object& buffer) {
    Binding& binding = binding_of(buffer);
    const Id uint = type_of(expr.type);
    if (expr.access == ResourceAccess::dimensions) {
        const Id bytes =
            uint_op(spv::OpIMul, spirv_.op(spv::OpArrayLength, uint, {binding.variable, 0}), uint_constant(4));
        return {expr.type,
                binding.resource.stride ? uint_op(spv::OpUDiv, bytes, uint_constant(binding.resource.stride)) : bytes};
    }
    if (std::exchange(binding.counts, expr.access) != expr.access && binding.counter) {
        fail(location_, "one shader cannot both increment and decrement the counter of '{}'", binding.resource.name);
    }
    if (!binding.counter) binding.counter = declare_words(binding.resource.name + "_counter", true);
    binding.resource.written = true;
    const Id pointer = spirv_.op(spv::OpAccessChain, spirv_.pointer(spv::StorageClassStorageBuffer, uint),
                                 {binding.counter, uint_constant(0)});
    const bool increments = expr.access == ResourceAccess::increment;
    const Id one = uint_constant(1);
    const Id before = spirv_.op(increments ? spv::OpAtomicIAdd : spv::OpAtomicISub, uint,
                                {pointer, uint_constant(spv::ScopeDevice), uint_constant(0), one});
    // An increment gives the count before it, and a decrement the count after.
    return {expr.type, increments ? before : uint_op(spv::OpISub, before, one)};
}

}  // namespace planish::compiler
