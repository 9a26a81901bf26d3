#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "planish/reflection.h"
#include "planish/result.h"

namespace planish::spirv {

struct Module;

struct Interface {
    Reflection reflection;
    uint32_t set = 0;
    std::map<uint32_t, uint32_t> bindings;  ///< The binding that `reflection` gives each variable, by id.
};

/// Describes a valid module that has one entry point, which reaches every function, and neither push constants nor
/// combined image samplers. `from_hlsl` says that each SPIR-V column is a row of the author's matrix, as DXC, Slang and
/// glslang write HLSL.
Result<Interface> reflect(const Module& module, Stage stage, bool from_hlsl);

/// Gives each resource the `slot` that it has on entry or, if that is taken or too high, the lowest free one. Throws
/// std::runtime_error if there is none.
void assign_slots(std::vector<Resource>& resources);

}  // namespace planish::spirv
