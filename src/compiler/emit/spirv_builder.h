#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <string_view>
#include <vector>

namespace planish::compiler {

using Id = uint32_t;

/// The operands of an instruction, from a list in braces or from any array. It does not own them.
struct Words : std::span<const uint32_t> {
    using span::span;
    Words(std::span<const uint32_t> words) : span(words) {}
    Words(std::initializer_list<uint32_t> words) : span(words.begin(), words.size()) {}
};

/// Writes a SPIR-V 1.3 module. It knows the layout of a module, and nothing of HLSL.
class SpirvBuilder {
public:
    /// A function while it is written. Several may be under way, since a callee is written at its first call.
    struct Body {
        std::vector<uint32_t> head;  ///< Up to the last OpVariable.
        std::vector<uint32_t> code;
        bool reachable = true;  ///< The current block has not ended.
    };

    SpirvBuilder();

    Id new_id() { return next_id_++; }
    void require(spv::Capability capability, std::string_view extension = {});

    /// Equal types and equal constants have one id.
    Id type(spv::Op op, Words operands = {}) { return intern(op, 0, operands); }
    Id constant(spv::Op op, Id type, Words operands = {}) { return intern(op, type, operands); }
    Id pointer(spv::StorageClass storage, Id type) { return intern(spv::OpTypePointer, 0, {storage, type}); }

    /// A type, constant or variable with an id of its own, which may be named or decorated. A type has no `type`.
    Id declare(spv::Op op, Id type, Words operands);
    Id global(spv::StorageClass storage, Id type, Id initializer = 0);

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

    Id op(spv::Op op, Id type, Words operands, Words more = {});
    Id glsl(uint32_t instruction, Id type, Words operands) {
        return op(spv::OpExtInst, type, {glsl_, instruction}, operands);
    }
    /// An instruction with no result.
    void act(spv::Op op, Words operands = {}) { append(body_->code, op, operands); }

    bool reachable() const { return body_->reachable; }
    void label(Id id);
    /// Ends the current block, unless it has ended.
    void terminate(spv::Op op, Words operands = {});

    void entry_point(spv::ExecutionModel model, Id function, std::string_view name, Words interface);
    void execution_mode(Id function, spv::ExecutionMode mode, Words operands = {});
    std::vector<uint32_t> finish() const;

private:
    void append(std::vector<uint32_t>& section, spv::Op op, Words first, Words second = {}, Words third = {});
    void append_text(std::vector<uint32_t>& section, spv::Op op, Words before, std::string_view text, Words after = {});
    Id intern(spv::Op op, Id type, Words operands);

    struct Interned {
        uint32_t hash = 0;
        uint32_t position = 0;  ///< In `globals_`.
        Id id = 0;
    };

    Id next_id_ = 1;
    Id glsl_ = new_id();
    size_t words_ = 0;
    size_t global_count_ = 0;
    std::vector<spv::Capability> required_;
    std::vector<uint32_t> capabilities_, extensions_, preamble_, modes_, names_, decorations_, globals_;
    std::vector<std::vector<uint32_t>> functions_;  ///< In pieces, so that a long module is not copied as it grows.
    std::vector<Interned> interned_;
    size_t interned_count_ = 0;
    Body* body_ = nullptr;
};

}  // namespace planish::compiler
