/// Several modules as one.
#pragma once

#include "spirv/module.h"

namespace planish::spirv {

struct Guest {
    Module module;
    uint32_t first_spec_id = 0;  ///< It is added to those of its specialization constants.
};

/// Each guest's entry point replaces the host's function of the same name. Each function and global variable that a
/// guest names, and each built-in variable that the host has too, is replaced by the host's. The result has the host's
/// entry point and modes. Bindings stay as they are.
Module link(const Module& host, std::span<const Guest> guests);

}  // namespace planish::spirv
