#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "compiler/glsl/check/builder.h"
#include "compiler/glsl/unit.h"

namespace planish::compiler::glsl {

/// An array whose length is not known yet. Every array of length zero is one while a source is parsed. It gets its
/// length in place, so that the expressions that have it as their type follow.
struct OpenArray : Type {
    uint32_t extent = 0;  ///< One more than the highest constant index so far.
    uint32_t limit = limits::array_elements;
    bool in_buffer = false;  ///< It ends a storage block, and stays open.
};

inline OpenArray& open_array(const Type* type) {
    return const_cast<OpenArray&>(static_cast<const OpenArray&>(*type));
}

/// The globals of one stage. Where that has several sources, it finds what an earlier one declared by the same name.
class Globals {
public:
    Globals(Unit& unit, Builder& builder) : unit_(unit), build_(builder) {}

    OpenArray* new_open_array(const Type* element);
    /// Gives an open array its length.
    void close(const Type* array, uint32_t length, std::string_view name, Location location);
    const Type* counter_type();
    /// An earlier source's struct of the same name and members, or else this one.
    const Type* share_struct(const Type* structure);

    /// The global itself, or the same one of an earlier source.
    Global& add(const Global& global);
    /// Declares the built-in at its first use. Null if this stage and dialect have none of the name.
    Global* builtin(const Name* name, Location location);
    /// Null if there is none of the name.
    const Type* builtin_struct(std::string_view name);
    /// The storage block that holds the atomic counters of a binding.
    Global& counter_buffer(uint32_t binding, Location location);
    /// The uniform that says where in that block they start.
    Global& counter_start(uint32_t binding, Location location);

    void next_source() { ++source_; }
    /// Sizes the arrays that are still open, and lays out the blocks.
    void finish();

private:
    struct Shared {
        Global* global;
        uint32_t source;
    };

    Global& append(const Global& global);
    const Type* builtin_type(const BuiltinVariable& row);
    const Expr* builtin_value(const BuiltinVariable& row, const Type* type, Location location);
    void unify(const Type* earlier, const Type* later, const Global& global);
    void merge(Global& earlier, const Global& later);
    void close_by_use(const Type* type, Location location);
    void finish_block(Global& block);

    Unit& unit_;
    Builder& build_;
    uint32_t source_ = 0;
    /// A block's name is unique among those of its Interface, and a variable's among all.
    std::map<std::pair<const Name*, Interface>, Shared> shared_;
    std::unordered_map<const Name*, Global*> builtins_;
    std::multimap<const Name*, std::pair<const Type*, uint32_t>> structs_;
    std::map<std::string_view, const Type*> builtin_structs_;
    std::map<uint32_t, Global*> counter_buffers_, counter_starts_;
    const Type* counter_type_ = nullptr;
};

}  // namespace planish::compiler::glsl
