// Variables, which are cells of the state, and the buffers that a shader reads and writes.
#include <algorithm>
#include <numeric>

#include "interpreter/lower/lowering.h"

namespace planish::interpreter {
namespace {

constexpr uint32_t row_bytes = 16;

/// With more elements than this, an array that does not vary is indexed as a table, and not by selects.
constexpr size_t most_selected = 2;

}  // namespace

uint32_t Lowering::add_cells(uint32_t count) {
    const auto first = static_cast<uint32_t>(state_.cells.size());
    if (first + count > limits::variable_scalars)
        refuse("its variables hold more than {} scalars", limits::variable_scalars);
    charge(count / 32);
    state_.cells.resize(first + count, fixed::undefined);
    return first;
}

void Lowering::declare(const Instruction& variable) {
    const Id id = variable.result;
    Pointer place{.type = analysis_[variable.type][1]};
    const uint32_t storage = variable[0];
    if (storage == spv::StorageClassFunction) {
        require_valid(frame_);
        place.offset = frame_->first_cell + analysis_[id].cell;
    } else if (storage == spv::StorageClassPrivate || storage == spv::StorageClassInput ||
               storage == spv::StorageClassOutput) {
        require_valid(!frame_);
        place.offset = add_cells(analysis_[place.type].scalars);
    } else {
        const std::vector<Resource>& resources = analysis_.reflection.resources;
        const Decorations bound = analysis_.decorations(id);
        const auto found = std::find_if(resources.begin(), resources.end(), [&](const Resource& resource) {
            return resource.set == bound.set && resource.binding == bound.binding;
        });
        // One that the reflection lacks is never used.
        if (found == resources.end()) return;
        place.resource.resource = static_cast<uint32_t>(found - resources.begin());
        const spv::Op kind = analysis_[place.type].op;
        place.in_array = kind == spv::OpTypeArray || kind == spv::OpTypeRuntimeArray;
        if (found->kind == ResourceKind::constant_buffer && found->count > 1)
            refuse("it has an array of constant buffers");
    }
    define(id, place);
    if (variable.operands.size() > 1) store(place, variable[1]);
    if (storage == spv::StorageClassInput) read_input(id);
    if (storage == spv::StorageClassOutput) outputs_.push_back(id);
}

const Lowering::Pointer& Lowering::pointer(Id id) const {
    if (slot(id).pointer == none) refuse("it uses memory that is neither a variable nor a bound resource");
    return pointers_[slot(id).pointer];
}

void Lowering::define(Id id, const Pointer& pointer) {
    require_valid(id < slots_.size());
    slots_[id] = {.pointer = static_cast<uint32_t>(pointers_.size())};
    pointers_.push_back(pointer);
}

Lowering::Pointer Lowering::step_into(Pointer pointer, Value index) {
    const Id whole = pointer.type;
    const Definition& type = analysis_[whole];
    const std::optional<uint32_t> known = graph_.known(index);
    const bool in_buffer = pointer.resource.resource != none;
    if (std::exchange(pointer.in_array, false)) {
        const uint32_t count = analysis_.reflection.resources[pointer.resource.resource].count;
        for (uint32_t element = 0; element < count; ++element) {
            const std::optional<bool> chosen =
                graph_.decide(graph_.scalar(Op::int_equal, index, graph_.constant(element)));
            if (!chosen) refuse("its choice from an array of resources varies within a draw");
            if (*chosen) pointer.resource.element = element;
        }
        pointer.type = type[0];
        return pointer;
    }
    if (type.op == spv::OpTypeStruct) {
        require_valid(known && *known < type.length);
        const uint32_t member = known.value_or(0);
        charge(in_buffer ? 0 : member / 8);
        pointer.type = analysis_.part_type(whole, member);
        if (!in_buffer) {
            pointer.offset += analysis_.part_offset(whole, member);
            return pointer;
        }
        const Decorations layout = analysis_.decorations(whole, member);
        pointer.offset += layout.offset;
        pointer.column_stride = layout.row_major ? 4 : layout.stride;
        pointer.component_stride = layout.row_major ? layout.stride : 4;
        return pointer;
    }

    pointer.type = analysis_.part_type(whole, 0);
    const uint32_t stride = !in_buffer                     ? analysis_[pointer.type].scalars
                            : type.op == spv::OpTypeVector ? pointer.component_stride
                            : type.op == spv::OpTypeMatrix ? pointer.column_stride
                                                           : analysis_.decorations(whole).stride;
    require_valid(stride && type.length);
    // A lane that is masked may hold any index.
    if (known) {
        pointer.offset += (in_buffer ? *known : std::min(*known, type.length - 1)) * stride;
        return pointer;
    }
    const uint32_t step = std::gcd(pointer.step, stride);
    pointer.choices = ((pointer.choices - 1) * pointer.step + (type.length - 1) * stride) / step + 1;
    const Vector before = graph_.apply(Op::int_multiply, pointer.index, graph_.constant(pointer.step / step));
    pointer.index =
        graph_.apply(Op::int_add, before, graph_.apply(Op::int_multiply, index, graph_.constant(stride / step)))[0];
    pointer.step = step;
    return pointer;
}

void Lowering::load(Id id, Pointer from) {
    const uint32_t count = analysis_[from.type].scalars;
    require_valid(analysis_[analysis_[id].type].scalars == count);
    if (from.resource.resource != none) {
        if (!count) return define(id, from);
        if (from.in_array) refuse("it copies an array of resources");
        const std::span<Value> result = define(id);
        std::vector<Value> loaded;
        loaded.reserve(count);
        visit_words(from, [&](const Pointer& part, uint32_t offset) { loaded.push_back(buffer_word(part, offset)); });
        require_valid(loaded.size() == count);
        std::copy(loaded.begin(), loaded.end(), result.begin());
        return;
    }
    if (!from.step) return define_from_cells(id, from.offset);

    require_valid(from.offset + uint64_t{from.choices - 1} * from.step + count <= state_.cells.size());
    charge(size_t{from.choices} * count / 4);
    std::vector<Vector> pieces;
    for (uint32_t first = 0; first < count; first += 4) {
        std::vector<Vector> choices(from.choices);
        for (uint32_t i = 0; i < from.choices; ++i) {
            choices[i].size = std::min(count - first, 4U);
            std::copy_n(&state_.cells[from.offset + i * from.step + first], choices[i].size, choices[i].lanes.begin());
        }
        pieces.push_back(choose(std::move(choices), from.index));
    }
    define(id, pieces);
}

/// An index past the end gives any of the choices, or zero.
Vector Lowering::choose(std::vector<Vector> choices, Value index) {
    require_valid(!choices.empty());
    const bool any_on_gpu = std::any_of(choices.begin(), choices.end(), [&](const Vector& choice) {
        return std::any_of(choice.lanes.begin(), choice.lanes.end(), [&](Value value) { return graph_.varies(value); });
    });
    if (graph_.varies(index) && !any_on_gpu && choices.size() > most_selected) {
        Table table{.rows = static_cast<uint32_t>(choices.size())};
        for (const Vector& choice : choices)
            table.values.insert(table.values.end(), choice.lanes.begin(), choice.lanes.end());
        Vector row = graph_.look_up(table, index);
        row.size = choices[0].size;
        return row;
    }
    // Each bit of the index halves the choices.
    for (uint32_t bit = 1; choices.size() > 1; bit *= 2) {
        const Value clear = graph_.apply(Op::int_equal, graph_.apply(Op::bit_and, index, graph_.constant(bit)))[0];
        for (size_t i = 0; i < choices.size(); i += 2)
            choices[i / 2] = graph_.apply(Op::select, clear, choices[i], choices[std::min(i + 1, choices.size() - 1)]);
        choices.resize((choices.size() + 1) / 2);
    }
    return choices[0];
}

void Lowering::visit_words(const Pointer& whole, const std::function<void(const Pointer&, uint32_t offset)>& visit) {
    const Definition& type = analysis_[whole.type];
    if (type.length && type.op != spv::OpTypeVector) {
        if (++depth_ > limits::call_depth) refuse("its types nest too deeply");
        charge(type.length);
        for (uint32_t i = 0; i < type.length; ++i) visit_words(step_into(whole, graph_.constant(i)), visit);
        --depth_;
        return;
    }
    graph_.begin_group();
    for (uint32_t i = 0; i < type.scalars; ++i) visit(whole, whole.offset + i * whole.component_stride);
}

/// A constant that was added to the index moves into the instruction, so that neighbouring words load together.
std::pair<Value, uint32_t> Lowering::word_index(const Pointer& place, uint32_t offset) {
    Value index = place.index;
    uint32_t word = offset / 4;
    if (const Node sum = graph_[index]; sum.op == Op::int_add && graph_.known(sum.operands[1])) {
        index = sum.operands[0];
        word += graph_[sum.operands[1]].bits * (place.step / 4);
    }
    return {graph_.scalar(Op::int_multiply, index, graph_.constant(place.step / 4)), word};
}

uint32_t Lowering::buffer_use(ResourceElement buffer) {
    const bool written = analysis_.reflection.resources[buffer.resource].written;
    const uint32_t limit = written ? limits::written_buffers : limits::buffers;
    const uint32_t use = index_in(written ? dataflow_.written_buffers : dataflow_.buffers, buffer);
    if (use >= limit) refuse(written ? "it writes to more than {} buffers" : "it reads more than {} buffers", limit);
    return written ? limits::buffers + use : use;
}

Value Lowering::buffer_word(const Pointer& from, uint32_t offset) {
    const Resource& resource = analysis_.reflection.resources[from.resource.resource];
    if (resource.kind != ResourceKind::constant_buffer) {
        if (resource.written && !dataflow_.stores.empty()) refuse("it may read what it has written to a buffer");
        const auto [index, word] = word_index(from, offset);
        return graph_.scalar(Op::load, index, graph_.constant(word), fixed::zero, buffer_use(from.resource));
    }
    if (!graph_.varies(from.index)) {
        const Value bytes =
            from.step ? graph_.scalar(Op::int_multiply, from.index, graph_.constant(from.step)) : fixed::zero;
        return graph_.uniform(from.resource.resource, offset, bytes);
    }
    const Table whole{.resource = from.resource.resource,
                      .rows = std::max((resource.size + row_bytes - 1) / row_bytes, 1U)};
    if (from.step % row_bytes == 0)
        return graph_.look_up(whole, from.index, from.step / row_bytes, offset / row_bytes)[offset / 4 % 4];
    const Vector word =
        graph_.apply(Op::int_add, graph_.apply(Op::int_multiply, from.index, graph_.constant(from.step / 4)),
                     graph_.constant(offset / 4));
    const Vector row = graph_.look_up(whole, graph_.apply(Op::shift_right, word, graph_.constant(2))[0]);
    return choose({row.lanes.begin(), row.lanes.end()}, word[0])[0];
}

void Lowering::store_in_buffer(const Pointer& to, Id id) {
    require_valid(!to.in_array && analysis_.reflection.resources[to.resource.resource].written);
    const uint32_t use = buffer_use(to.resource);
    const Value here = graph_.both(condition_of(state_.path, 0), graph_.invert(dataflow_.discard));
    uint32_t next = 0;
    visit_words(to, [&](const Pointer& part, uint32_t offset) {
        require_valid(next < slot(id).count);
        charge(1);
        const auto [index, word] = word_index(part, offset);
        dataflow_.stores.push_back({use, word, index, scalars(id)[next++], here});
    });
}

void Lowering::store(const Pointer& to, Id id) {
    if (slot(id).pointer != none) refuse("it keeps a pointer or a texture in a variable");
    if (to.resource.resource != none) return store_in_buffer(to, id);
    if (!to.step) return copy_to_cells(id, state_.cells, to.offset);
    const std::span<const Value> given = scalars(id);
    require_valid(to.offset + uint64_t{to.choices - 1} * to.step + given.size() <= state_.cells.size());
    charge(to.choices * (1 + given.size() / 4));
    for (uint32_t first = 0; first < to.choices; first += 4) {
        Vector numbers;
        numbers.size = std::min(to.choices - first, 4U);
        for (uint32_t i = 0; i < numbers.size; ++i) numbers.lanes[i] = graph_.constant(first + i);
        const Vector chosen = graph_.apply(Op::int_equal, to.index, numbers);
        for (uint32_t i = 0; i < numbers.size; ++i) {
            graph_.begin_group();
            Value* cell = state_.cells.data() + to.offset + (first + i) * to.step;
            for (size_t at = 0; at < given.size(); ++at)
                cell[at] = graph_.scalar(Op::select, chosen[i], given[at], cell[at]);
        }
    }
}

Value Lowering::array_length(const Instruction& instruction) {
    const Pointer array = step_into(pointer(instruction[0]), graph_.constant(instruction[1]));
    require_valid(array.resource.resource != none);
    const Vector words = graph_.apply(Op::buffer_words, {}, {}, {}, buffer_use(array.resource));
    const Value before = graph_.constant(array.offset / 4);
    const Vector within =
        array.offset ? graph_.apply(Op::int_subtract, graph_.apply(Op::uint_max, words, before), before) : words;
    return graph_.apply(Op::uint_divide, within, graph_.constant(analysis_.decorations(array.type).stride / 4))[0];
}

}  // namespace planish::interpreter
