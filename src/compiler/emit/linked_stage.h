/// A shader whose interface a linker has decided, as GLSL's is. HLSL's follows from its entry point's semantics.
#pragma once

#include <array>
#include <spirv/unified1/spirv.hpp>
#include <vector>

#include "compiler/emit/buffer_layout.h"

namespace planish::compiler {

struct LinkedStage {
    /// A variable that is itself an input or output of the stage. Unless it is built in, it is a scalar or vector,
    /// or a geometry shader's array of one for each vertex.
    struct Port {
        const Variable* variable;
        bool output;
        spv::BuiltIn builtin = spv::BuiltInMax;
        uint32_t location = 0;
        Modifiers modifiers = 0;
        uint32_t stream = 0;
    };
    /// An input that the entry point puts together from ports.
    struct Copy {
        const Variable* variable;
        const Expr* value;
    };

    Stage stage = Stage::vertex;
    /// The linker's functions have no parameters, and the numbers that follow those of the program's.
    static constexpr uint32_t own_functions = 2;
    const Function* entry_point = nullptr;
    const Expr* before_vertex = nullptr;  ///< What a geometry shader does each time that it emits one, if anything.
    uint32_t variable_count = 0;          ///< The program's variables, and then the linker's.
    std::vector<Port> ports;
    std::vector<Copy> copies;
    BufferLayout loose_uniforms;
    bool keeps_loose_uniforms = false;      ///< Their buffer is reflected even if the code reads none.
    std::vector<spv::ExecutionMode> modes;  ///< Those that take no operand.
    std::array<uint32_t, 3> threads{};
    GeometryLayout geometry;
    bool has_streams = false;  ///< It uses one besides stream 0.
    bool precise = false;      ///< As if each function were.
};

struct LinkedCode {
    /// The linker has yet to give it its inputs, outputs and slots. The resources are in order of declaration.
    ShaderCode code;
    std::vector<ResourceUse> uses;  ///< For each resource.
};

/// Notes in `resource` what another use of it does.
inline void add_access(Resource& resource, const Resource& other) {
    resource.written |= other.written;
    resource.atomic |= other.atomic;
    resource.comparison |= other.comparison;
}

LinkedCode emit_shader(const Program& program, const LinkedStage& stage);

}  // namespace planish::compiler
