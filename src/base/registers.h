#pragma once

#include <span>

#include "planish/reflection.h"
#include "planish/state.h"

namespace planish {

inline constexpr uint32_t max_constant_buffer_bytes = 65536;

/// One of Direct3D's four files of registers.
struct RegisterClass {
    char letter;
    uint32_t slots;
};

constexpr RegisterClass register_class(ResourceKind kind) {
    switch (kind) {
    case ResourceKind::constant_buffer: return {'b', max_constant_buffers};
    case ResourceKind::sampler: return {'s', max_samplers};
    case ResourceKind::texture:
    case ResourceKind::typed_buffer:
    case ResourceKind::buffer: return {'t', max_shader_inputs};
    default: return {'u', max_shader_outputs};
    }
}

constexpr bool fits_registers(const Resource& resource) {
    return uint64_t{resource.slot} + resource.count <= register_class(resource.kind).slots;
}

/// One past the highest SPIR-V binding of any, in whichever set.
uint32_t next_binding(std::span<const Resource> resources);

/// Leaves each resource in its slot if no earlier one has that, and moves the others to the lowest that are free.
/// Returns the first that finds no room, or null.
const Resource* settle_slots(std::span<Resource> resources);

}  // namespace planish
