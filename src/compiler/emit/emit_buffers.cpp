// Constant, structured and raw buffers.
#include <spirv/unified1/GLSL.std.450.h>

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

bool straddles_registers(const Type* vector, uint32_t offset) {
    return offset % 16 + 4 * vector->components > 16;
}

/// Whether each vector in a value lies in one register, and each array, matrix, struct and element of one starts one.
bool keeps_to_registers(const Type* type, uint32_t offset) {
    if (!type->has_data()) return true;
    if (type->numeric() && type->rows == 1) return !straddles_registers(type, offset);
    if (offset % 16 || type->stride % 16) return false;
    if (type->element) return keeps_to_registers(type->element, 0);
    return std::all_of(type->fields.begin(), type->fields.end(), [](const Field& field) {
        return keeps_to_registers(field.type, field.offset(Packing::registers));
    });
}

/// Its items must also be in order.
bool keeps_to_registers(const BufferLayout& layout) {
    using Item = BufferLayout::Item;
    const auto fits = [](const Item& item) { return keeps_to_registers(item.type, item.offset); };
    return std::all_of(layout.items.begin(), layout.items.end(), fits) &&
           std::is_sorted(layout.items.begin(), layout.items.end(),
                          [](const Item& a, const Item& b) { return a.offset < b.offset; });
}

}  // namespace

/// `struct { uint words[]; }`, or `struct { uint count; }` for a counter.
Id Emitter::declare_words(std::string_view name, bool counter) {
    Id& type = words_types_[counter];
    if (!type) {
        Id member = type_of(scalar_type(Scalar::uint32));
        if (!counter) {
            member = spirv_.declare(spv::OpTypeRuntimeArray, 0, {member});
            spirv_.decorate(member, spv::DecorationArrayStride, {4});
        }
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
    // Listing every uniform of a large effect for each of its shaders would take the square of its size.
    constexpr size_t most_listed = 1 << 17;
    const size_t count = buffer.variables.size();
    const bool lists_all = count <= limits::listed_uniforms || count * program_.calls.size() <= most_listed;
    const auto is_listed = [&](const Variable* variable) {
        return lists_all || variable->storage != Storage::uniform || reached_[variable->number];
    };
    const bool by_name = program_.uniforms_by_name && buffer.name == loose_uniforms_buffer;
    ConstantBuffer listed{.name = buffer.name};
    if (by_name)
        std::copy_if(buffer.variables.begin(), buffer.variables.end(), std::back_inserter(listed.variables), is_listed);
    BufferLayout layout = by_name ? lay_out_apart(listed)
                                  : lay_out(buffer, {call_.stage, program_.model},
                                            !program_.strict() && !program_.declarations.techniques.empty());
    std::erase_if(layout.items, [&](const BufferLayout::Item& item) { return !is_listed(item.variable); });
    declare_buffer(layout, &buffer);
}

/// `buffer` is null for the loose uniforms of a LinkedStage.
void Emitter::declare_buffer(const BufferLayout& layout, const ConstantBuffer* buffer) {
    const std::string_view given = buffer ? buffer->name : loose_uniforms_buffer;
    const bool is_tbuffer = buffer && buffer->is_tbuffer;
    Binding& binding = add_binding(
        {.buffer = buffer},
        {.name = std::string(given), .kind = is_tbuffer ? ResourceKind::buffer : ResourceKind::constant_buffer});
    reflect(layout, binding.resource, arena_);
    const std::string_view name = given == "$Globals" ? "globals" : given == "$Params" ? "params" : given;
    Block& block =
        new_block(layout, given[0] == '$' ? std::string(given.substr(1)) : std::string(name) + "_layout", is_tbuffer);
    for (const BufferLayout::Item& item : layout.items) {
        homes_[item.variable->number].place =
            arena_.make(Place{.kind = is_tbuffer ? Place::Kind::words : Place::Kind::constants,
                              .type = item.type,
                              .objects = own_objects(*item.variable),
                              .block = &block,
                              .offset = item.offset,
                              .packing = Packing::registers});
    }
    if (is_tbuffer) {
        block.variable = binding.variable = declare_words(name, false);
        return;
    }
    block.variable = binding.variable = spirv_.global(spv::StorageClassUniform, block.type);
    spirv_.name(block.variable, name);
}

Emitter::Block& Emitter::new_block(const BufferLayout& layout, std::string_view type_name, bool is_tbuffer) {
    Block& block = blocks_.emplace_back();
    std::vector<std::string_view> names;
    block.packed = linked_ && !keeps_to_registers(layout);
    if (block.packed) {
        block.members.push_back({0, layout.size / 16, vector_type(Scalar::uint32, 4)});
        names.emplace_back("registers");
    }
    for (const auto& [variable, offset, name, type, initial] : layout.items) {
        Block::Member* last = block.members.empty() ? nullptr : &block.members.back();
        if (!type->numeric()) arena_.charge(type->components);
        if (last && offset < last->offset + last->registers * 16) {
            if (only_floats(type)) continue;
            last->type = vector_type(Scalar::uint32, 4);
            last->is_matrix = false;
        } else if (type->numeric() && offset % 16 + type->size(Packing::registers) <= 16) {
            block.members.push_back(
                {offset, 0,
                 scalar_or_vector(type->scalar == Scalar::boolean ? Scalar::uint32 : type->scalar, type->components)});
            names.push_back(name->text);
        } else {
            const uint32_t registers = (type->size(Packing::registers) + 15) / 16;
            const bool full = type->numeric() && !type->has_double && type->components == registers * 4;
            block.members.push_back({offset, registers,
                                     vector_type(only_floats(type) ? Scalar::float32 : Scalar::uint32, 4), 0,
                                     full && only_floats(type)});
            names.push_back(name->text);
        }
    }
    if (is_tbuffer) return block;

    std::vector<Id> types;
    for (Block::Member& member : block.members) {
        member.whole = type_of(member.is_matrix ? matrix_type(Scalar::float32, member.registers, 4) : member.type);
        if (member.registers && !member.is_matrix) {
            member.whole = spirv_.declare(spv::OpTypeArray, 0, {member.whole, uint_constant(member.registers)});
            spirv_.decorate(member.whole, spv::DecorationArrayStride, {16});
        }
        types.push_back(member.whole);
    }
    const Id type = block.type = spirv_.declare(spv::OpTypeStruct, 0, types);
    spirv_.name(type, type_name);
    spirv_.decorate(type, spv::DecorationBlock);
    for (uint32_t i = 0; i < types.size(); ++i) {
        spirv_.name(type, i, names[i]);
        spirv_.decorate(type, i, spv::DecorationOffset, {block.members[i].offset});
        if (!block.members[i].is_matrix) continue;
        spirv_.decorate(type, i, spv::DecorationColMajor);
        spirv_.decorate(type, i, spv::DecorationMatrixStride, {16});
    }
    return block;
}

const Emitter::Block& Emitter::block_of(const Type* members) {
    const Block*& block = block_types_[members];
    if (!block) block = &new_block(layout_of(members), std::string(members->name->text) + "_layout");
    return *block;
}

uint32_t Emitter::Block::member_at(uint32_t offset) const {
    const auto after = std::upper_bound(members.begin(), members.end(), offset,
                                        [](uint32_t wanted, const Member& member) { return wanted < member.offset; });
    return static_cast<uint32_t>(after - members.begin() - 1);
}

Id Emitter::block_variable(const Place& place) {
    return place.block && place.block->variable ? place.block->variable : binding_of(place.resource).variable;
}

Emitter::Place Emitter::memory_child(Place parent, uint32_t index) {
    const Type* from = std::exchange(parent.type, parent.type->child(index));
    if (from->is(Type::Kind::structure)) {
        parent.offset += from->fields[index].offset(parent.packing);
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

/// A scalar or vector of a constant buffer, which straddles two registers only in a packed block.
Emitter::Value Emitter::read_register(const Place& place, uint32_t offset, const Type* type) {
    const uint32_t number = place.block->member_at(offset);
    const Block::Member& member = place.block->members[number];
    const uint32_t within = offset - member.offset;
    Id chain[] = {block_variable(place), uint_constant(number), 0};
    if (place.block->packed && (place.id || straddles_registers(type, offset))) {
        const Type* word = scalar_type(Scalar::uint32);
        Value words[4];
        for (uint32_t i = 0; i < type->components; ++i) {
            const Id fixed = uint_constant(offset / 4 + i);
            const Id index = place.id ? uint_op(spv::OpIAdd, place.id, fixed) : fixed;
            const Id pointer =
                spirv_.op(spv::OpAccessChain, spirv_.pointer(spv::StorageClassUniform, type_of(word)),
                          {chain[0], chain[1], uint_op(spv::OpShiftRightLogical, index, uint_constant(2)),
                           uint_op(spv::OpBitwiseAnd, index, uint_constant(3))});
            words[i] = {word, spirv_.op(spv::OpLoad, type_of(word), {pointer})};
        }
        return from_words(compose(type->with(Scalar::uint32), {words, type->components}), type);
    }
    if (member.registers) {
        chain[2] = !place.id     ? uint_constant(within / 16)
                   : within < 16 ? place.id
                                 : uint_op(spv::OpIAdd, place.id, uint_constant(within / 16));
    }
    const Id pointer = spirv_.op(spv::OpAccessChain, spirv_.pointer(spv::StorageClassUniform, type_of(member.type)),
                                 Words(chain, member.registers ? 3 : 2));
    Value words{member.type, spirv_.op(spv::OpLoad, type_of(member.type), {pointer})};
    if (type->components < member.type->components)
        words = pick(words, type->with(member.type->scalar), lanes + within % 16 / 4);
    return from_words(words, type);
}

Id Emitter::word_pointer(const Place& place, uint32_t offset) {
    const Id variable = block_variable(place);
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
        const Type* stored = type->column_major() ? transposed(type) : type;
        const uint32_t number = place.block->member_at(place.offset);
        const Block::Member& member = place.block->members[number];
        Value matrix{stored};
        if (member.is_matrix) {
            const Id pointer = spirv_.op(spv::OpAccessChain, spirv_.pointer(spv::StorageClassUniform, member.whole),
                                         {block_variable(place), uint_constant(number)});
            matrix.id = spirv_.op(spv::OpLoad, member.whole, {pointer});
        } else {
            Value registers[4];
            for (uint32_t i = 0; i < stored->rows; ++i)
                registers[i] =
                    read_register(place, place.offset + i * stride_of(type, place.packing), stored->child(0));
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

Emitter::Value Emitter::array_length(const Expr& array) {
    const Place elements = place(array);
    const Type* integer = scalar_type(Scalar::int32);
    // Outside a buffer's end, it has got its length from its uses by now.
    if (array.type->length) return {integer, splat(integer, array.type->length)};
    const Type* uint = scalar_type(Scalar::uint32);
    const Value count = with_resource(elements.resource, uint, [&](const Object& buffer) -> Value {
        const Id words = spirv_.op(spv::OpArrayLength, type_of(uint), {binding_of(buffer).variable, 0});
        const Id first = uint_constant(elements.offset / 4);
        const Id room = uint_op(spv::OpISub, spirv_.glsl(GLSLstd450UMax, type_of(uint), {words, first}), first);
        return {uint, uint_op(spv::OpUDiv, room, uint_constant(elements.type->stride / 4))};
    });
    return convert(count, integer);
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
