/// The attributes that name built-in values, and where the host keeps each value.
#pragma once

#include <cstddef>

#include "metal_simulator/msl/library.h"

namespace planish::air {

/// For a kernel, what Vertex and Fragment are for the other functions.
struct KernelThread {
    Threadgroup group;
    std::array<uint32_t, 3> in_grid{};
    std::array<uint32_t, 3> in_group{};
    std::array<uint32_t, 3> grid_threads{};
    uint32_t index = 0;
    uint32_t threads = 1;  ///< In its group.
    uint32_t simd_lane = 0, simd_width = 1;
};

struct Builtin {
    std::string_view attribute;
    FunctionKind kind;
    bool is_output;
    std::string_view types;  ///< That a shader may declare it with.
    std::string_view stored_as;
    size_t offset;
};

inline constexpr std::string_view index_types = "uint ushort";
inline constexpr std::string_view grid_types = "uint uint2 uint3 ushort ushort2 ushort3";

// From tables 5.2 to 5.8 of the Metal Shading Language Specification.
// clang-format off
inline constexpr Builtin builtins[] = {
    {"vertex_id",                      FunctionKind::vertex,   false, index_types,    "uint",  offsetof(Vertex, vertex_id)},
    {"instance_id",                    FunctionKind::vertex,   false, index_types,    "uint",  offsetof(Vertex, instance_id)},
    {"base_vertex",                    FunctionKind::vertex,   false, index_types,    "uint",  offsetof(Vertex, base_vertex)},
    {"base_instance",                  FunctionKind::vertex,   false, index_types,    "uint",  offsetof(Vertex, base_instance)},
    {"position",                       FunctionKind::vertex,   true,  "float4",       "float", offsetof(Vertex, position)},
    {"point_size",                     FunctionKind::vertex,   true,  "float",        "float", offsetof(Vertex, point_size)},
    {"clip_distance",                  FunctionKind::vertex,   true,  "float",        "float", offsetof(Vertex, clip_distances)},
    {"render_target_array_index",      FunctionKind::vertex,   true,  "uint ushort uchar", "uint", offsetof(Vertex, layer)},
    {"viewport_array_index",           FunctionKind::vertex,   true,  "uint ushort uchar", "uint", offsetof(Vertex, viewport)},
    {"position",                       FunctionKind::fragment, false, "float4",       "float", offsetof(Fragment, position)},
    {"front_facing",                   FunctionKind::fragment, false, "bool",         "bool",  offsetof(Fragment, front_facing)},
    {"point_coord",                    FunctionKind::fragment, false, "float2",       "float", offsetof(Fragment, point_coord)},
    {"sample_id",                      FunctionKind::fragment, false, "uint",         "uint",  offsetof(Fragment, sample_id)},
    {"sample_mask",                    FunctionKind::fragment, false, "uint",         "uint",  offsetof(Fragment, sample_mask)},
    {"primitive_id",                   FunctionKind::fragment, false, "uint",         "uint",  offsetof(Fragment, primitive_id)},
    {"render_target_array_index",      FunctionKind::fragment, false, "uint ushort uchar", "uint", offsetof(Fragment, layer)},
    {"viewport_array_index",           FunctionKind::fragment, false, "uint ushort uchar", "uint", offsetof(Fragment, viewport)},
    {"depth",                          FunctionKind::fragment, true,  "float",        "float", offsetof(Fragment, depth)},
    {"stencil",                        FunctionKind::fragment, true,  "uint",         "uint",  offsetof(Fragment, stencil)},
    {"sample_mask",                    FunctionKind::fragment, true,  "uint",         "uint",  offsetof(Fragment, sample_mask)},
    {"thread_position_in_grid",        FunctionKind::kernel,   false, grid_types,     "uint",  offsetof(KernelThread, in_grid)},
    {"thread_position_in_threadgroup", FunctionKind::kernel,   false, grid_types,     "uint",  offsetof(KernelThread, in_group)},
    {"threadgroup_position_in_grid",   FunctionKind::kernel,   false, grid_types,     "uint",  offsetof(KernelThread, group.position)},
    {"threads_per_threadgroup",        FunctionKind::kernel,   false, grid_types,     "uint",  offsetof(KernelThread, group.threads)},
    {"threadgroups_per_grid",          FunctionKind::kernel,   false, grid_types,     "uint",  offsetof(KernelThread, group.grid)},
    {"threads_per_grid",               FunctionKind::kernel,   false, grid_types,     "uint",  offsetof(KernelThread, grid_threads)},
    {"thread_index_in_threadgroup",    FunctionKind::kernel,   false, index_types,    "uint",  offsetof(KernelThread, index)},
    {"simdgroup_index_in_threadgroup", FunctionKind::kernel,   false, index_types,    "uint",  offsetof(KernelThread, index)},
    {"simdgroups_per_threadgroup",     FunctionKind::kernel,   false, index_types,    "uint",  offsetof(KernelThread, threads)},
    {"thread_index_in_simdgroup",      FunctionKind::kernel,   false, index_types,    "uint",  offsetof(KernelThread, simd_lane)},
    {"threads_per_simdgroup",          FunctionKind::kernel,   false, index_types,    "uint",  offsetof(KernelThread, simd_width)},
    {"thread_execution_width",         FunctionKind::kernel,   false, index_types,    "uint",  offsetof(KernelThread, simd_width)},
    {"thread_index_in_simdgroup",      FunctionKind::fragment, false, index_types,    "uint",  offsetof(Fragment, simd_lane)},
    {"threads_per_simdgroup",          FunctionKind::fragment, false, index_types,    "uint",  offsetof(Fragment, simd_width)},
};
// clang-format on

}  // namespace planish::air
