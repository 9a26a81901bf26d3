/// The semantics that mean something to the GPU.
#pragma once

#include <spirv/unified1/spirv.hpp>
#include <string_view>

#include "compiler/emit/signature.h"
#include "compiler/tree/program.h"

namespace planish::compiler {

struct SystemValue {
    std::string_view semantic;
    Stage stage;
    bool output;
    spv::BuiltIn builtin;
    Scalar scalar;
    uint8_t components = 1;  ///< Zero for a built-in that is an array.
    spv::Capability capability = spv::CapabilityShader;
    std::string_view extension;
    spv::ExecutionMode mode = spv::ExecutionModeMax;
};

/// Null for an ordinary attribute, varying or render target. Throws at a semantic that the stage cannot have.
const SystemValue* find_system_value(const SignatureElement& element, Stage stage, bool output);

/// Null for a built-in that no semantic stands for.
const SystemValue* find_system_value(spv::BuiltIn builtin, Stage stage, bool output);

/// Turns the names of Direct3D 9 and libobs into those of Direct3D 11, where that is what they mean.
void modernise(Signature& inputs, Signature& outputs, Stage stage, const Program& program);

}  // namespace planish::compiler
