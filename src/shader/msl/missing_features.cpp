#include "shader/msl/missing_features.h"

#include <fmt/core.h>

#include <unordered_map>
#include <unordered_set>

namespace planish::msl {
namespace {

using spirv::Id;
using spirv::Index;
using spirv::Instruction;
using spirv::Module;

// From Apple's Metal feature set tables, for every Metal 3 GPU.
constexpr uint32_t metal_clip_distances = 8;
constexpr uint32_t metal_varying_components = 124;
constexpr uint64_t metal_threadgroup_bytes = 32768;

/// Extensions number their instructions and built-in values from here.
constexpr uint32_t first_extension_number = 4096;

constexpr spv::Op extension_instructions[] = {
    spv::OpTerminateInvocation,         spv::OpDemoteToHelperInvocation,  spv::OpIsHelperInvocationEXT,
    spv::OpBeginInvocationInterlockEXT, spv::OpEndInvocationInterlockEXT,
};
constexpr spv::BuiltIn extension_built_ins[] = {
    spv::BuiltInSubgroupEqMask, spv::BuiltInSubgroupGeMask,    spv::BuiltInSubgroupGtMask, spv::BuiltInSubgroupLeMask,
    spv::BuiltInSubgroupLtMask, spv::BuiltInBaseVertex,        spv::BuiltInBaseInstance,   spv::BuiltInDeviceIndex,
    spv::BuiltInViewIndex,      spv::BuiltInFragStencilRefEXT,
};
/// Those that are not to blame when a shader is refused.
constexpr std::string_view harmless_extensions =
    "SPV_KHR_storage_buffer_storage_class SPV_KHR_16bit_storage SPV_KHR_8bit_storage SPV_KHR_non_semantic_info "
    "SPV_KHR_terminate_invocation SPV_KHR_multiview SPV_KHR_device_group SPV_KHR_variable_pointers "
    "SPV_EXT_demote_to_helper_invocation SPV_EXT_shader_stencil_export SPV_EXT_shader_viewport_index_layer "
    "SPV_EXT_descriptor_indexing SPV_EXT_fragment_shader_interlock SPV_GOOGLE_hlsl_functionality1 SPV_GOOGLE_user_type";

template <typename T, size_t N>
bool is_listed(const T (&list)[N], uint32_t number) {
    return std::any_of(list, list + N, [&](T one) { return static_cast<uint32_t>(one) == number; });
}

std::string lacks_extension(const Module& module, const char* what, uint32_t number) {
    std::string names;
    for (const Instruction one : module.extensions) {
        const std::string_view name = one.operands.text();
        if (harmless_extensions.find(name) == std::string_view::npos)
            names.append(names.empty() ? "" : " or ").append(name);
    }
    const bool has_successor = names.find("ballot") != std::string::npos || names.find("vote") != std::string::npos;
    return fmt::format("Metal has nothing for SPIR-V's {} {}{}{}{}", what, number, names.empty() ? "" : ", of ", names,
                       has_successor ? "; use GL_KHR_shader_subgroup" : "");
}

std::string lacks_instruction(const Module& module, const Index& index, const Instruction& one) {
    if (one.op == spv::OpExtInst) {
        const std::string_view set = index[one[0]].operands.text();
        const bool is_known =
            set == "GLSL.std.450" || set == "SPV_AMD_shader_trinary_minmax" || set.starts_with("NonSemantic.");
        return is_known ? "" : fmt::format("Metal has nothing for the functions of {}", set);
    }
    if (one.op == spv::OpImageWrite && index[index[one[0]].type][4])
        return "Metal cannot write to a multisampled texture";
    const bool is_extension =
        one.op >= first_extension_number || spirv::is_among(one.op, spv::OpGroupAll, spv::OpGroupSMax);
    return is_extension && !is_listed(extension_instructions, one.op) ? lacks_extension(module, "instruction", one.op)
                                                                      : "";
}

/// A type's size in threadgroup memory, but for the padding between members.
uint64_t least_bytes(const Index& index, Id id, std::unordered_map<Id, uint64_t>& known) {
    if (const auto found = known.find(id); found != known.end()) return found->second;
    const Instruction type = index[id];
    uint64_t bytes = 1;
    if (type.op == spv::OpTypeInt || type.op == spv::OpTypeFloat) bytes = type[0] / 8;
    if (type.op == spv::OpTypeVector) bytes = least_bytes(index, type[0], known) * (type[1] == 3 ? 4 : type[1]);
    if (type.op == spv::OpTypeMatrix) bytes = least_bytes(index, type[0], known) * type[1];
    if (type.op == spv::OpTypeArray) bytes = least_bytes(index, type[0], known) * index.length(id);
    if (type.op == spv::OpTypeStruct) {
        bytes = 0;
        for (const Id member : type.operands) bytes += least_bytes(index, member, known);
    }
    return known[id] = std::min<uint64_t>(bytes, UINT32_MAX);
}

std::string lacks_variable(const Module& module, const Index& index, Id id) {
    const Instruction type = index[index.pointee(id)];
    if (const uint32_t* built_in = index.decoration(id, spv::DecorationBuiltIn)) {
        if (*built_in == spv::BuiltInDrawIndex) return "Metal has no gl_DrawID; pass the number in a uniform";
        if (*built_in >= first_extension_number && !is_listed(extension_built_ins, *built_in))
            return lacks_extension(module, "built-in value", *built_in);
        if (*built_in != spv::BuiltInClipDistance || index.length(type.result) <= metal_clip_distances) return {};
        return fmt::format("it has {} clip and cull distances and Metal allows {}", index.length(type.result),
                           metal_clip_distances);
    }
    const Instruction scalar = type.op == spv::OpTypeVector ? index[type[0]] : type;
    if (index.decoration(id, spv::DecorationLocation) && scalar.op == spv::OpTypeInt && scalar[0] == 64)
        return "Metal has no inputs or outputs of 64 bits; pass two words";
    return {};
}

std::string lacks_global(const Module& module, const Index& index) {
    std::unordered_map<Id, uint64_t> sizes;
    std::unordered_set<Id> from_composites;
    uint64_t shared_bytes = 0, input_components = 0;
    for (const Instruction one : module.globals) {
        if (one.op == spv::OpSpecConstantComposite) from_composites.insert(one.result);
        if (one.op == spv::OpSpecConstantOp) {
            one.for_each_id([&](Id id) {
                if (from_composites.contains(id)) from_composites.insert(one.result);
            });
        }
        if (one.op == spv::OpTypeArray && from_composites.contains(one[1]))
            return "Metal cannot take an array's length from a vector of options, such as the size of the group";
        if (one.op != spv::OpVariable || !index.is_used(one.result)) continue;
        if (std::string missing = lacks_variable(module, index, one.result); !missing.empty()) return missing;
        const Instruction type = index[index.pointee(one.result)];
        if (one[0] == spv::StorageClassWorkgroup) shared_bytes += least_bytes(index, type.result, sizes);
        if (one[0] == spv::StorageClassInput && index.decoration(one.result, spv::DecorationLocation))
            input_components += type.op == spv::OpTypeVector ? type[1] : 1;
    }
    if (shared_bytes > metal_threadgroup_bytes)
        return fmt::format("it needs {} bytes of shared memory and Metal allows {}", shared_bytes,
                           metal_threadgroup_bytes);
    if (input_components > metal_varying_components)
        return fmt::format("its inputs have {} components and Metal allows {}", input_components,
                           metal_varying_components);
    return {};
}

bool has_variable_pointers(const Module& module, const Index& index) {
    if (!module.has(spv::CapabilityVariablePointers) && !module.has(spv::CapabilityVariablePointersStorageBuffer))
        return false;
    return std::any_of(module.code.begin(), module.code.end(), [&](const Instruction& one) {
        if (!one.type || index[one.type].op != spv::OpTypePointer || spirv::is_access_chain(one.op)) return false;
        if (one.op == spv::OpFunctionParameter) return index[one.type][0] == spv::StorageClassStorageBuffer;
        return one.op != spv::OpVariable && one.op != spv::OpCopyObject && one.op != spv::OpImageTexelPointer;
    });
}

}  // namespace

std::string what_metal_lacks(const Module& module, const Index& index) {
    if (has_variable_pointers(module, index)) return "it chooses or passes pointers into memory; use indices instead";
    for (const Instruction one : module.code) {
        if (one.op != spv::OpExtInst && one.op < spv::OpImageWrite) continue;
        if (std::string missing = lacks_instruction(module, index, one); !missing.empty()) return missing;
    }
    return lacks_global(module, index);
}

}  // namespace planish::msl
