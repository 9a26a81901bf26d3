/// Gives each resource the register that fxc would, so that a program's existing bind calls still fit.
#pragma once

#include <span>
#include <vector>

#include "compiler/tree/program.h"

namespace planish::compiler {

/// What is being compiled for.
struct Target {
    Stage stage;
    uint32_t model;  ///< As in Program.
};

/// The reservation of that kind which holds for the target, or null.
const Register* find_register(std::span<const Register> registers, char kind, Target target);

/// 's', 't' or 'u'; zero for an object that takes no register.
char register_kind(const ObjectClass& object);

/// One resource that a shader uses: a constant buffer, or an object in a variable.
struct ResourceUse {
    const ConstantBuffer* buffer = nullptr;
    const Variable* variable = nullptr;
    uint32_t object = 0;    ///< Among the variable's objects.
    bool combined = false;  ///< The texture that goes with that sampler, or the sampler of a texture that has one.
    uint32_t slot = 0;      ///< The result.
};

struct SlotRequest {
    std::span<const Variable* const> variables;      ///< Every uniform, used or not, in order of declaration.
    std::span<const ConstantBuffer* const> buffers;  ///< Likewise.
    Target target;
    uint32_t render_targets;  ///< A pixel shader's u registers follow these.
};

void assign_slots(const SlotRequest& request, std::span<ResourceUse> uses);

/// The type and the spelt-out name of one of a variable's objects.
const Type* object_type(const Type* type, uint32_t object, std::string* name = nullptr);

}  // namespace planish::compiler
