#include "shader/import/missing_features.h"

namespace planish::spirv {
namespace {

constexpr const char* ray_advice = "Planish has no acceleration structures; trace in a compute shader over buffers";
constexpr const char* mesh_advice = "generate the vertices in a compute shader and draw them indirectly";
constexpr MissingFeature missing_features[] = {
    {spv::OpEntryPoint, spv::ExecutionModelTessellationControl, spv::ExecutionModelTessellationEvaluation,
     "tessellation shaders",
     "Metal has no hull stage; compute the factors or the vertices in a compute shader, or tessellate beforehand"},
    {spv::OpEntryPoint, spv::ExecutionModelTaskNV, spv::ExecutionModelMeshNV, "mesh shaders", mesh_advice},
    {spv::OpEntryPoint, spv::ExecutionModelTaskEXT, spv::ExecutionModelMeshEXT, "mesh shaders", mesh_advice},
    {spv::OpEntryPoint, spv::ExecutionModelRayGenerationKHR, spv::ExecutionModelCallableKHR, "ray-tracing shaders",
     ray_advice},
    {spv::OpCapability, spv::CapabilityRayQueryKHR, spv::CapabilityRayQueryKHR, "ray queries", ray_advice},
    {spv::OpCapability, spv::CapabilityFloat64, spv::CapabilityFloat64, "doubles",
     "Metal has no double; use float, or a pair of floats where the precision matters"},
    {spv::OpCapability, spv::CapabilityPhysicalStorageBufferAddresses, spv::CapabilityPhysicalStorageBufferAddresses,
     "buffer addresses", "bind the buffer to a register"},
};

}  // namespace

const MissingFeature* find_missing_feature(const Module& module) {
    for (const MissingFeature& row : missing_features) {
        for (const Instruction one : row.op == spv::OpEntryPoint ? module.entry_points : module.capabilities) {
            if (one[0] >= row.first && one[0] <= row.last) return &row;
        }
    }
    return nullptr;
}

}  // namespace planish::spirv
