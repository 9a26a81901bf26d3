#pragma once

#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "shader/import/instructions.h"

namespace planish::spirv {

/// Finds what a valid module says about an id. It is good until instructions are added or dropped.
class ModuleIndex {
public:
    explicit ModuleIndex(const ListedModule& module);

    const ListedInstruction& definition(uint32_t id) const { return *ids_.at(id).definition; }
    std::string name(uint32_t id) const { return ids_.at(id).name ? ids_[id].name->string_at(1) : ""; }

    /// The decoration's first operand, or zero if it has none. Nothing if the id is not so decorated.
    std::optional<uint32_t> decoration(uint32_t id, spv::Decoration decoration) const;
    bool has_member_decoration(uint32_t type, spv::Decoration decoration) const;

    /// The global variables of a storage class, in the order of their ids.
    std::vector<uint32_t> variables(spv::StorageClass storage) const;
    /// Whether a function reaches the variable.
    bool is_used(uint32_t variable) const { return ids_.at(variable).used; }

    /// The type that a variable holds.
    uint32_t pointee(uint32_t variable) const { return definition(definition(variable).operands[0]).operands[2]; }
    /// A type without its array dimensions.
    uint32_t element(uint32_t type) const;
    /// The length of an array type. One that an expression of specialization constants gives counts as one.
    uint32_t length(uint32_t array) const;

private:
    struct Facts {
        const ListedInstruction* definition = nullptr;
        const ListedInstruction* name = nullptr;
        std::vector<const ListedInstruction*> decorations;
        bool used = false;
    };

    std::vector<Facts> ids_;
};

/// Inserts decorations where a module keeps them.
void annotate(ListedModule& module, const std::vector<ListedInstruction>& decorations);

/// Drops variables that nothing reads, with their stores and their places in the entry point's interface.
void drop_variables(ListedModule& module, const std::unordered_set<uint32_t>& variables);

}  // namespace planish::spirv
