#pragma once

#include "spirv/module.h"

namespace planish::spirv {

class Index;

/// Makes a module, from nothing or from another. A pass goes through the code of its source, and copies or replaces
/// each instruction. The source does not change, so an Index of it stays good:
///
///     Builder builder(source);
///     for (const Instruction one : source.code) {
///         if (one.op == spv::OpReturn) builder.act(spv::OpStore, {size, builder.real(1)});
///         builder.add(one);
///     }
///     return builder.take();
class Builder {
public:
    /// A function while it is written. Several may be under way, since a callee is written at its first call.
    struct Body {
        Section head;  ///< Up to the last OpVariable.
        Section code;
        bool reachable = true;  ///< The current block has not ended.
    };
    /// Throws. It is told what has passed a limit.
    using Refusal = void (*)(const char* what, size_t limit);

    /// Starts a SPIR-V 1.3 module for Vulkan.
    Builder(size_t max_words, Refusal refuse);
    /// Starts with all of `source` but its code. Past a limit of SPIR-V's it throws Malformed.
    explicit Builder(const Module& source);
    Builder(const Builder&) = delete;

    Id new_id() { return module_.bound++; }
    void require(spv::Capability capability, std::string_view extension = {});
    /// The id of GLSL.std.450.
    Id glsl_set();

    /// Equal types and equal constants have one id.
    Id type(spv::Op op, Words operands = {}) { return intern(op, 0, operands); }
    Id constant(spv::Op op, Id type, Words operands = {}) { return intern(op, type, operands); }
    Id pointer(spv::StorageClass storage, Id type) { return intern(spv::OpTypePointer, 0, {storage, type}); }
    Id real(float value);
    Id integer(uint32_t value, bool is_signed = false);

    /// A type, constant or variable with an id of its own, which may be named or decorated. A type has no `type`.
    Id declare(spv::Op op, Id type, Words operands);
    Id global(spv::StorageClass storage, Id type, Id initializer = 0);
    /// Declares a global variable of the source anew, with no initialiser, to hold a `type`.
    void redeclare(Id variable, spv::StorageClass storage, Id type);

    void name(Id target, std::string_view text);
    void name(Id structure, uint32_t member, std::string_view text);
    void decorate(Id target, spv::Decoration decoration, Words operands = {});
    void decorate(Id structure, uint32_t member, spv::Decoration decoration, Words operands = {});

    /// Starts a function in `body`, and makes that current. `parameters` comes with types and leaves with ids.
    Id begin_function(Body& body, Id result, std::span<Id> parameters);
    /// Ends the current function, and goes on with `outer`.
    void end_function(Body* outer);
    Body* body() const { return body_; }
    Id local(Id type);

    /// Appends an instruction to the code as it is.
    void add(const Instruction& one, Words more = {}) { append(body_->code, one, more); }
    Id op(spv::Op op, Id type, Words operands, Words more = {});
    Id glsl(uint32_t instruction, Id type, Words operands) {
        return op(spv::OpExtInst, type, {glsl_set(), instruction}, operands);
    }
    /// An instruction with no result.
    void act(spv::Op op, Words operands = {}) { add({.op = op, .operands = operands}); }
    /// Copies the code of the source, but for each instruction that `replaces` has written something for and says so.
    /// It calls `before_return` wherever the entry point is about to return.
    void copy_code(const Module& source, const std::function<void()>& before_return,
                   const std::function<bool(const Instruction&)>& replaces = {});
    /// A pointer to a built-in output of the source. `variable` is that output, or the block that holds it.
    Id built_in_output(const Index& source, Id variable, spv::BuiltIn built_in);
    /// Gives the value of the last `op` or `glsl` the id of the instruction that it replaces.
    void rename_last(Id id) { body_->code.set(body_->code.words()[last_result_], id); }

    bool reachable() const { return body_->reachable; }
    void label(Id id);
    /// Ends the current block, unless it has ended.
    void terminate(spv::Op op, Words operands = {});

    void entry_point(spv::ExecutionModel model, Id function, std::string_view name, Words interface);
    /// Lists one more variable in the interface of the entry point.
    void add_to_interface(Id variable);
    void execution_mode(Id function, spv::ExecutionMode mode, Words operands = {});

    /// Either ends the builder's use.
    Module take();
    std::vector<uint32_t> finish() { return write(take()); }

private:
    struct Interned {
        uint32_t hash = 0;
        uint32_t position = 0;  ///< In the globals.
        Id id = 0;
    };

    void append(Section& section, const Instruction& one, Words more = {});
    void append_text(Section& section, const Instruction& one, std::string_view text);
    Id intern(spv::Op op, Id type, Words operands);
    Interned& find_slot(spv::Op op, Id type, Words operands);
    void intern_globals();

    Module module_;
    size_t words_ = 0, max_words_ = SIZE_MAX, global_count_ = 0, last_result_ = 0;
    Refusal refuse_ = [](const char*, size_t) { throw Malformed(); };
    Id glsl_ = 0;
    std::vector<Interned> interned_;  ///< A hash table. Empty until a pass needs it.
    size_t interned_count_ = 0;
    Body outermost_;  ///< The code that a pass writes.
    Body* body_ = &outermost_;
};

}  // namespace planish::spirv
