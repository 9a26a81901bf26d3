/// A function as a shader: its inputs and outputs register by register, and the stage that they imply.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/tree/program.h"

namespace planish::compiler {

struct SignatureElement {
    std::string semantic;  ///< Upper case, without the index. Empty if the author gave none.
    uint32_t index = 0;
    const Type* type = nullptr;  ///< A scalar or vector.
    Modifiers modifiers = 0;
    Location location = 0;
};

using Signature = std::vector<SignatureElement>;

/// "texcoord3" is TEXCOORD and 3.
SignatureElement split_semantic(std::string_view text);

/// Appends a value's registers in reading order, but a column-major matrix's column by column.
void append_registers(Signature& signature, const Type* type, const Semantic& semantic, Modifiers modifiers,
                      Location location);

/// Whether it is an input primitive or an output stream.
bool is_for_geometry(const Variable& parameter);

/// The stage for which `function` is written, if its attributes or semantics tell.
std::optional<Stage> implied_stage(const Function& function);

/// Fills `declarations.entry_points`.
void find_entry_points(Program& program);

}  // namespace planish::compiler
