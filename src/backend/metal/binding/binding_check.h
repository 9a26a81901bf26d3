/// Compares rows of the binding with the Objective-C runtime.
#pragma once

#include <span>

#include "backend/metal/binding/binding.h"
#include "planish/metal.h"

namespace planish::mtl {

struct MethodRow {
    std::string_view owners;
    bool in_protocol = false;
    int metal = 3;
    bool is_static = false;
    const char* selector = nullptr;
    std::string shape;  ///< As shape_of_encoding gives it.
};

/// What a calling convention sees in an Objective-C type encoding: `p` for any pointer, the byte count for an integer,
/// `f`, `d` and `v` as they are, and braces round a struct's members.
std::string shape_of_encoding(std::string_view encoding);

MetalBindingCheck check_rows(std::span<const MethodRow> rows);

}  // namespace planish::mtl
