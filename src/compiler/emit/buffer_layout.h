/// Where the variables of a constant buffer lie.
#pragma once

#include <vector>

#include "compiler/emit/slots.h"
#include "compiler/tree/program.h"

namespace planish::compiler {

struct BufferLayout {
    struct Item {
        const Variable* variable;  ///< Null for a member of a GLSL block.
        uint32_t offset;
        const Name* name = variable->name;
        const Type* type = variable->type;
        const double* initial = variable->initializer ? variable->initializer->values : nullptr;

        uint32_t end() const { return offset + type->size(Packing::registers); }
    };

    std::vector<Item> items;  ///< By offset.
    uint32_t size = 0;        ///< A multiple of 16.
};

/// It depends on the stage, since `register(vs, c0)` does. Direct3D 9 lets reservations overlap where the shader reads
/// only one of them; if the uniforms are set `by_name`, as an effect's are, such reservations are dropped.
BufferLayout lay_out(const ConstantBuffer& buffer, Target target, bool by_name);

/// For SourceDesc::uniforms_by_name: nothing shares the last register of an array, a matrix or a struct, so the code
/// that reads a variable does not depend on its neighbours.
BufferLayout lay_out_apart(const ConstantBuffer& buffer);

/// The fields of a struct from BlockLayout.
BufferLayout layout_of(const Type* structure);

/// Sets the size, uniforms and defaults of `resource`.
void reflect(const BufferLayout& layout, Resource& resource, Arena& budget);

}  // namespace planish::compiler
