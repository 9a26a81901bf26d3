#pragma once

#include <compare>

#include "spirv/module.h"

namespace planish::spirv {

/// Where a resource is bound.
struct Place {
    uint32_t set = 0, binding = 0;

    auto operator<=>(const Place&) const = default;  // NOLINT(modernize-use-nullptr): it misreads the comparison.
};

/// Finds what a module says about an id. It is good until one of the module's sections grows or shrinks. An id that the
/// module lacks, or one of the wrong kind, throws Malformed.
class Index {
public:
    explicit Index(const Module& module);

    Instruction operator[](Id id) const {
        return facts(id).first ? Instruction::at(ids_[id].first) : throw Malformed();
    }
    std::string_view name(Id id) const;
    /// Whether an instruction of a function has it for an operand.
    bool is_used(Id id) const { return facts(id).used; }

    /// The last operand of an id's decoration, or null.
    const uint32_t* decoration(Id id, spv::Decoration decoration) const;
    /// A struct's first OpMemberDecorate of that kind, and with that value if one is given.
    std::optional<Instruction> member_decoration(Id type, spv::Decoration decoration,
                                                 std::optional<uint32_t> value = {}) const;

    std::optional<Place> place(Id variable) const;

    /// The global variables of a storage class, in the order of their ids.
    std::vector<Id> variables(spv::StorageClass storage) const;
    /// The first of those that has a decoration of that value, itself or on a member. Zero if there is none.
    Id find_variable(spv::StorageClass storage, spv::Decoration decoration, uint32_t value) const;

    /// The type that a variable or another pointer points to.
    Id pointee(Id pointer) const { return (*this)[(*this)[pointer].type][1]; }
    /// A type without its array dimensions.
    Id element(Id type) const;
    /// The length of an array type. One that an expression of specialization constants gives counts as one.
    uint32_t length(Id array) const;

private:
    struct Facts {
        const uint32_t* first = nullptr;  ///< Of its definition.
        uint32_t notes = 0;               ///< Its last name or decoration in `notes_`.
        bool used = false;
    };
    struct Note {
        Instruction instruction;
        uint32_t previous = 0;
    };

    const Facts& facts(Id id) const { return id < ids_.size() ? ids_[id] : throw Malformed(); }
    const Instruction* find_note(Id id, spv::Op op, auto matches) const;

    std::vector<Facts> ids_;
    std::vector<Note> notes_{1};
    std::vector<Id> variables_;
};

}  // namespace planish::spirv
