/// Runs a SPIR-V module on symbols instead of numbers, which leaves a graph of what it computes.
#pragma once

#include <functional>

#include "interpreter/bytecode/encode.h"
#include "interpreter/lower/analysis.h"

namespace planish::interpreter {

class Lowering {
public:
    Lowering(const Analysis& analysis, Dataflow& dataflow);

    /// Throws a Refusal or spirv::Malformed.
    void run();

private:
    /// The scalars of an id, in `scalars_`. A pointer, texture or sampler is one of `pointers_` instead.
    struct Slot {
        uint32_t first = 0, count = 0;
        uint32_t pointer = none;
    };

    /// The place `offset + index * step`, in cells, in a buffer's bytes, or in an array of textures or samplers.
    struct Pointer {
        Id type = 0;
        ResourceElement resource;  ///< None for cells.
        uint32_t offset = 0;
        Value index = fixed::zero;
        uint32_t step = 0, choices = 1;
        bool in_array = false;  ///< It is still to be given its `resource.element`.
        /// In a buffer, the bytes between a matrix's columns and between a vector's components.
        uint32_t column_stride = 0, component_stride = 4;
        ResourceElement sampler;  ///< Of a sampled image.
    };

    /// The lanes that took a branch, among those of its parent.
    struct Path {
        uint32_t parent = 0, depth = 0;
        Value condition = fixed::truth;
        /// The ancestor that condition_of() was last asked about, and its answer.
        uint32_t since = 0;
        Value whole_condition = fixed::truth;
    };

    /// Some lanes, and what their variables hold.
    struct State {
        uint32_t path = 0;
        std::vector<Value> cells;
    };

    /// Lanes that wait at a block, or with no block at the function's end.
    struct Arrival {
        const Block* block;
        State state;
    };

    /// One running loop.
    struct Loop {
        const Block* header;
        uint32_t open_rounds = 0;    ///< Those that only some lanes left.
        bool counted = false;        ///< In this round a constant said whether to go on.
        Rate exit = Rate::constant;  ///< Of the conditions on which lanes left in this round.
    };

    struct Frame {
        uint32_t first_cell = 0;
        std::vector<Arrival> arrivals;
        std::vector<Loop> loops;
    };

    // lower_flow.cpp

    /// False if no lane returns. The result is left in the last cells.
    bool run_function(const Function& function);
    void run_block(const Block& block);
    bool call(const Instruction& instruction);
    void finish_block(const Block& block, const Instruction& terminator);
    /// Sends the lanes for which `condition` holds to `target`. False if none stays.
    bool fork(const Block& from, Value condition, Id target);
    void jump(const Block& from, Id target, State state);
    bool repeat(const Block& header);
    /// Merges the arrivals at a block, and takes them off the list.
    State gather_arrivals(const Block* block);
    void merge(State& into, const State& other);
    uint32_t narrow(uint32_t path, Value condition);
    Value condition_of(uint32_t path, uint32_t ancestor);
    void discard();
    void charge(size_t steps);

    // lower_values.cpp

    void execute(const Instruction& instruction);
    bool execute_composite(const Instruction& instruction);
    Slot slot(Id id) const { return id < slots_.size() ? slots_[id] : throw spirv::Malformed(); }
    std::span<const Value> scalars(Id id) const { return std::span(scalars_).subspan(slot(id).first, slot(id).count); }
    Vector vector(Id id) const;
    Value scalar(Id id) const { return vector(id)[0]; }
    /// Makes room for an id's scalars. The span lasts until the next is made.
    std::span<Value> define(Id id);
    void define(Id id, const Vector& value);
    void define(Id id, std::span<const Vector> columns);
    void define_from_cells(Id id, uint32_t first);
    void copy_to_cells(Id id, std::vector<Value>& cells, uint32_t first);

    // lower_memory.cpp

    void declare(const Instruction& variable);
    uint32_t add_cells(uint32_t count);
    const Pointer& pointer(Id id) const;
    void define(Id id, const Pointer& pointer);
    Pointer step_into(Pointer pointer, Value index);
    void load(Id id, Pointer from);
    /// Calls `visit` with the place of each scalar of something in a buffer, and its offset in bytes.
    void visit_words(const Pointer& whole, const std::function<void(const Pointer&, uint32_t offset)>& visit);
    Value buffer_word(const Pointer& from, uint32_t offset);
    /// A word of a structured or raw buffer, as a value and a number to add to it.
    std::pair<Value, uint32_t> word_index(const Pointer& place, uint32_t offset);
    uint32_t buffer_use(ResourceElement buffer);
    void store_in_buffer(const Pointer& to, Id id);
    Vector choose(std::vector<Vector> choices, Value index);
    void store(const Pointer& to, Id id);
    Value array_length(const Instruction& instruction);

    // lower_interface.cpp

    using PortVisitor = std::function<void(const Port& port, uint32_t component, uint32_t cell)>;
    void visit_ports(Id variable, const PortVisitor& visit);
    void visit_ports(Id type, Decorations& place, uint32_t cell, const PortVisitor& visit);
    void read_input(Id variable);
    void write_outputs();

    // lower_arithmetic.cpp

    bool execute_arithmetic(const Instruction& instruction);
    std::optional<Vector> compute(spv::Op op, spirv::Words operands);
    Vector divide_signed(const Vector& a, const Vector& b);

    // lower_glsl.cpp

    void execute_glsl(const Instruction& instruction);

    // lower_textures.cpp

    bool execute_texture(const Instruction& instruction);
    Vector sample(const Instruction& instruction);
    Vector access(TextureOp op, Id image, const Vector& coordinate, const Vector& a = {},
                  const std::optional<Vector>& b = {}, uint32_t offset_fields = 0);

    const Analysis& analysis_;
    Dataflow& dataflow_;
    Graph& graph_;
    std::vector<Slot> slots_;
    std::vector<Value> scalars_;
    std::vector<Pointer> pointers_;
    std::vector<Path> paths_{1};
    std::vector<Id> outputs_;
    State state_;
    Frame* frame_ = nullptr;
    uint32_t depth_ = 0;
    size_t steps_ = 0;
};

}  // namespace planish::interpreter
