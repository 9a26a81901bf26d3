#include "backend/vulkan/shader.h"

#include <fmt/core.h>

#include <algorithm>

#include "backend/vulkan/enums.h"
#include "shader/parsed.h"
#include "spirv/passes/image_format.h"
#include "spirv/passes/point_size.h"
#include "spirv/passes/variant.h"
#include "spirv/ports.h"

namespace planish::backend::vulkan {
namespace {

struct Requirement {
    spv::Capability capability;
    const char* feature;
    uint32_t met;
};

/// From the table "List of SPIR-V Capabilities and corresponding Vulkan features" in the Vulkan specification. What is
/// not here needs an extension that is not enabled, or has no place in Vulkan.
std::vector<Requirement> requirements_on(const Gpu& gpu, Stage stage) {
    const VkPhysicalDeviceFeatures& core = gpu.features.core.features;
    const auto& v11 = gpu.features.v11;
    const auto& v12 = gpu.features.v12;
    const auto& interlock = gpu.features.interlock;
    const auto& v13 = gpu.features.v13;
    const auto& floats = gpu.limits.v12;
    const auto& subgroups = gpu.limits.v11;
    uint32_t operations =
        subgroups.subgroupSupportedStages & to_vulkan(stage) ? subgroups.subgroupSupportedOperations : 0;
    if (stage == Stage::vertex && !subgroups.subgroupQuadOperationsInAllStages)
        operations &= ~VK_SUBGROUP_FEATURE_QUAD_BIT;
#define PLANISH_ALWAYS(capability) \
    { spv::Capability##capability, "", true }
#define PLANISH_FEATURE(capability, group, feature) \
    { spv::Capability##capability, #feature, (group).feature }
#define PLANISH_EXTENSION(capability, name) \
    { spv::Capability##capability, name, gpu.has(name) }
#define PLANISH_SUBGROUP(capability, bit) \
    { spv::Capability##capability, #bit " in this stage", operations&(bit) }
    return {
        PLANISH_ALWAYS(Matrix),
        PLANISH_ALWAYS(Shader),
        PLANISH_ALWAYS(Sampled1D),
        PLANISH_ALWAYS(Image1D),
        PLANISH_ALWAYS(SampledBuffer),
        PLANISH_ALWAYS(ImageBuffer),
        PLANISH_ALWAYS(ImageQuery),
        PLANISH_ALWAYS(DerivativeControl),
        PLANISH_ALWAYS(StorageImageExtendedFormats),
        PLANISH_ALWAYS(StorageImageReadWithoutFormat),
        PLANISH_ALWAYS(DeviceGroup),
        PLANISH_FEATURE(Geometry, core, geometryShader),
        PLANISH_FEATURE(Tessellation, core, tessellationShader),
        PLANISH_FEATURE(Float64, core, shaderFloat64),
        PLANISH_FEATURE(Int64, core, shaderInt64),
        PLANISH_FEATURE(Int16, core, shaderInt16),
        PLANISH_FEATURE(ImageGatherExtended, core, shaderImageGatherExtended),
        PLANISH_FEATURE(StorageImageMultisample, core, shaderStorageImageMultisample),
        PLANISH_FEATURE(ImageMSArray, core, shaderStorageImageMultisample),
        PLANISH_FEATURE(SampledImageArrayDynamicIndexing, core, shaderSampledImageArrayDynamicIndexing),
        PLANISH_FEATURE(StorageImageArrayDynamicIndexing, core, shaderStorageImageArrayDynamicIndexing),
        PLANISH_FEATURE(UniformBufferArrayDynamicIndexing, core, shaderUniformBufferArrayDynamicIndexing),
        PLANISH_FEATURE(StorageBufferArrayDynamicIndexing, core, shaderStorageBufferArrayDynamicIndexing),
        PLANISH_FEATURE(ClipDistance, core, shaderClipDistance),
        PLANISH_FEATURE(CullDistance, core, shaderCullDistance),
        PLANISH_FEATURE(ImageCubeArray, core, imageCubeArray),
        PLANISH_FEATURE(SampledCubeArray, core, imageCubeArray),
        PLANISH_FEATURE(SampleRateShading, core, sampleRateShading),
        {spv::CapabilityInterpolationFunction, "shaderSampleRateInterpolationFunctions",
         gpu.features.subset ? gpu.features.portability.shaderSampleRateInterpolationFunctions
                             : core.sampleRateShading},
        PLANISH_FEATURE(SparseResidency, core, shaderResourceResidency),
        PLANISH_FEATURE(MinLod, core, shaderResourceMinLod),
        PLANISH_FEATURE(StorageImageWriteWithoutFormat, core, shaderStorageImageWriteWithoutFormat),
        PLANISH_FEATURE(MultiViewport, core, multiViewport),
        PLANISH_FEATURE(DrawParameters, v11, shaderDrawParameters),
        PLANISH_FEATURE(StorageBuffer16BitAccess, v11, storageBuffer16BitAccess),
        PLANISH_FEATURE(StorageInputOutput16, v11, storageInputOutput16),
        PLANISH_FEATURE(UniformAndStorageBuffer16BitAccess, v11, uniformAndStorageBuffer16BitAccess),
        PLANISH_FEATURE(MultiView, v11, multiview),
        PLANISH_FEATURE(VariablePointersStorageBuffer, v11, variablePointersStorageBuffer),
        PLANISH_FEATURE(VariablePointers, v11, variablePointers),
        PLANISH_FEATURE(StorageBuffer8BitAccess, v12, storageBuffer8BitAccess),
        PLANISH_FEATURE(UniformAndStorageBuffer8BitAccess, v12, uniformAndStorageBuffer8BitAccess),
        PLANISH_FEATURE(VulkanMemoryModel, v12, vulkanMemoryModel),
        PLANISH_FEATURE(VulkanMemoryModelDeviceScope, v12, vulkanMemoryModelDeviceScope),
        PLANISH_FEATURE(Float16, v12, shaderFloat16),
        PLANISH_FEATURE(Int8, v12, shaderInt8),
        PLANISH_FEATURE(Int64Atomics, v12, shaderBufferInt64Atomics),
        PLANISH_FEATURE(ShaderLayer, v12, shaderOutputLayer),
        PLANISH_FEATURE(ShaderViewportIndex, v12, shaderOutputViewportIndex),
        PLANISH_FEATURE(ShaderNonUniform, v12, shaderSampledImageArrayNonUniformIndexing),
        PLANISH_FEATURE(UniformBufferArrayNonUniformIndexing, v12, shaderUniformBufferArrayNonUniformIndexing),
        PLANISH_FEATURE(SampledImageArrayNonUniformIndexing, v12, shaderSampledImageArrayNonUniformIndexing),
        PLANISH_FEATURE(StorageBufferArrayNonUniformIndexing, v12, shaderStorageBufferArrayNonUniformIndexing),
        PLANISH_FEATURE(StorageImageArrayNonUniformIndexing, v12, shaderStorageImageArrayNonUniformIndexing),
        PLANISH_FEATURE(UniformTexelBufferArrayNonUniformIndexing, v12,
                        shaderUniformTexelBufferArrayNonUniformIndexing),
        PLANISH_FEATURE(StorageTexelBufferArrayNonUniformIndexing, v12,
                        shaderStorageTexelBufferArrayNonUniformIndexing),
        PLANISH_FEATURE(UniformTexelBufferArrayDynamicIndexing, v12, shaderUniformTexelBufferArrayDynamicIndexing),
        PLANISH_FEATURE(StorageTexelBufferArrayDynamicIndexing, v12, shaderStorageTexelBufferArrayDynamicIndexing),
        PLANISH_FEATURE(RuntimeDescriptorArray, v12, runtimeDescriptorArray),
        PLANISH_FEATURE(PhysicalStorageBufferAddresses, v12, bufferDeviceAddress),
        PLANISH_FEATURE(DemoteToHelperInvocation, v13, shaderDemoteToHelperInvocation),
        PLANISH_FEATURE(DotProduct, v13, shaderIntegerDotProduct),
        PLANISH_FEATURE(DotProductInputAll, v13, shaderIntegerDotProduct),
        PLANISH_FEATURE(DotProductInput4x8Bit, v13, shaderIntegerDotProduct),
        PLANISH_FEATURE(DotProductInput4x8BitPacked, v13, shaderIntegerDotProduct),
        PLANISH_FEATURE(SignedZeroInfNanPreserve, floats, shaderSignedZeroInfNanPreserveFloat32),
        PLANISH_FEATURE(DenormPreserve, floats, shaderDenormPreserveFloat32),
        PLANISH_FEATURE(DenormFlushToZero, floats, shaderDenormFlushToZeroFloat32),
        PLANISH_FEATURE(RoundingModeRTE, floats, shaderRoundingModeRTEFloat32),
        PLANISH_FEATURE(RoundingModeRTZ, floats, shaderRoundingModeRTZFloat32),
        PLANISH_FEATURE(FragmentShaderPixelInterlockEXT, interlock, fragmentShaderPixelInterlock),
        PLANISH_FEATURE(FragmentShaderSampleInterlockEXT, interlock, fragmentShaderSampleInterlock),
        PLANISH_EXTENSION(StencilExportEXT, VK_EXT_SHADER_STENCIL_EXPORT_EXTENSION_NAME),
        PLANISH_EXTENSION(ShaderViewportIndexLayerEXT, VK_EXT_SHADER_VIEWPORT_INDEX_LAYER_EXTENSION_NAME),
        PLANISH_SUBGROUP(GroupNonUniform, VK_SUBGROUP_FEATURE_BASIC_BIT),
        PLANISH_SUBGROUP(GroupNonUniformVote, VK_SUBGROUP_FEATURE_VOTE_BIT),
        PLANISH_SUBGROUP(GroupNonUniformArithmetic, VK_SUBGROUP_FEATURE_ARITHMETIC_BIT),
        PLANISH_SUBGROUP(GroupNonUniformBallot, VK_SUBGROUP_FEATURE_BALLOT_BIT),
        PLANISH_SUBGROUP(GroupNonUniformShuffle, VK_SUBGROUP_FEATURE_SHUFFLE_BIT),
        PLANISH_SUBGROUP(GroupNonUniformShuffleRelative, VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT),
        PLANISH_SUBGROUP(GroupNonUniformClustered, VK_SUBGROUP_FEATURE_CLUSTERED_BIT),
        PLANISH_SUBGROUP(GroupNonUniformQuad, VK_SUBGROUP_FEATURE_QUAD_BIT),
    };
#undef PLANISH_ALWAYS
#undef PLANISH_FEATURE
#undef PLANISH_EXTENSION
#undef PLANISH_SUBGROUP
}

Result<> check_capabilities(const Gpu& gpu, const Reflection& reflection, const spirv::Module& module) {
    const std::vector<Requirement> requirements = requirements_on(gpu, reflection.stage);
    for (const spirv::Instruction one : module.capabilities) {
        const uint32_t capability = one[0];
        const auto row = std::find_if(requirements.begin(), requirements.end(),
                                      [&](const Requirement& each) { return each.capability == capability; });
        if (row != requirements.end() && row->met) continue;
        const std::string need =
            row == requirements.end()
                ? fmt::format("SPIR-V capability {}, which Planish does not enable on Vulkan", capability)
                : fmt::format("{}, which '{}' lacks", row->feature, gpu.info.name);
        return Error{ErrorCode::unsupported_feature, fmt::format("shader '{}' needs {}", reflection.entry_point, need)};
    }
    return {};
}

Result<> check_limits(const VkPhysicalDeviceLimits& limits, const Reflection& reflection,
                      std::span<const Descriptor> descriptors) {
    const auto count = [&](VkDescriptorType type, VkDescriptorType other) -> uint64_t {
        return std::count_if(descriptors.begin(), descriptors.end(),
                             [&](const Descriptor& each) { return each.type == type || each.type == other; });
    };
    const auto locations = [](const std::vector<Varying>& varyings) {
        uint64_t end = 0;
        for (const Varying& each : varyings) end = std::max(end, uint64_t{each.location} + 1);
        return end;
    };
    const uint64_t samplers = count(VK_DESCRIPTOR_TYPE_SAMPLER, VK_DESCRIPTOR_TYPE_SAMPLER);
    uint64_t largest_constants = 0;
    for (const Resource& each : reflection.resources) {
        if (each.kind == ResourceKind::constant_buffer)
            largest_constants = std::max<uint64_t>(largest_constants, each.size);
    }
    const auto& threads = reflection.threads;
    const bool vertex = reflection.stage == Stage::vertex;
    const struct {
        const char* what;
        uint64_t used, limit;
    } rows[] = {
        {"structured and raw buffers", count(VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER),
         limits.maxPerStageDescriptorStorageBuffers},
        {"textures and typed buffers", count(VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER),
         limits.maxPerStageDescriptorSampledImages},
        {"writable textures and typed buffers",
         count(VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER),
         limits.maxPerStageDescriptorStorageImages},
        {"constant buffers", count(VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC),
         limits.maxPerStageDescriptorUniformBuffers},
        {"bytes in a constant buffer", largest_constants, limits.maxUniformBufferRange},
        {"samplers", samplers, limits.maxPerStageDescriptorSamplers},
        {"buffers and textures", descriptors.size() - samplers, limits.maxPerStageResources},
        {"inputs", locations(reflection.inputs),
         vertex ? limits.maxVertexInputAttributes : limits.maxFragmentInputComponents / 4},
        {"outputs", locations(reflection.outputs),
         vertex ? limits.maxVertexOutputComponents / 4 : limits.maxColorAttachments},
        {"threads in a group", uint64_t{threads[0]} * threads[1] * threads[2], limits.maxComputeWorkGroupInvocations},
        {"threads along x", threads[0], limits.maxComputeWorkGroupSize[0]},
        {"threads along y", threads[1], limits.maxComputeWorkGroupSize[1]},
        {"threads along z", threads[2], limits.maxComputeWorkGroupSize[2]},
    };
    for (const auto& row : rows) {
        if (row.used <= row.limit) continue;
        return Error{ErrorCode::unsupported_feature,
                     fmt::format("shader '{}' has {} {}, and this device allows {}", reflection.entry_point, row.used,
                                 row.what, row.limit)};
    }
    return {};
}

Error not_spirv(const Reflection& reflection) {
    return {ErrorCode::invalid_shader, fmt::format("the code of shader '{}' is not SPIR-V", reflection.entry_point)};
}

/// Lavapipe 22.3 goes on counting primitives from one draw of a multi-draw to the next.
bool numbers_draws_or_primitives(const spirv::Instruction& one) {
    if (spirv::decoration_of(one) != spv::DecorationBuiltIn) return false;
    const uint32_t built_in = one[one.operands.size() - 1];
    return built_in == spv::BuiltInDrawIndex || built_in == spv::BuiltInPrimitiveId;
}

Result<> check_module(const Gpu& gpu, const Reflection& reflection, const spirv::Module* module) {
    if (!module) return not_spirv(reflection);
    if (auto met = check_capabilities(gpu, reflection, *module); !met) return met;
    spirv::BindingMap moved;
    return check_limits(gpu.properties.limits, reflection, assign_descriptors(reflection, moved));
}

}  // namespace

Result<> check_shader(const Gpu& gpu, const ShaderCode& code) {
    return check_module(gpu, code.reflection, module_of(code).get());
}

Created<backend::Shader> create_shader(const Gpu& gpu, Layouts& layouts, const ShaderCode& code,
                                       std::span<const Constant> constants) try {
    const Reflection& reflection = code.reflection;
    const std::shared_ptr<const spirv::Module> module = module_of(code);
    if (auto fits = check_module(gpu, reflection, module.get()); !fits) return fits.error();
    spirv::BindingMap moved;
    const std::vector<Descriptor> descriptors = assign_descriptors(reflection, moved);
    const auto set = layouts.set_layout(reflection.stage, descriptors);
    if (!set) return set.error();

    auto shader = std::make_unique<Shader>();
    shader->reflection = &reflection;
    shader->module =
        spirv::move_bindings(reflection.stage == Stage::vertex ? spirv::write_point_size(*module) : *module, moved);
    shader->constants.assign(constants.begin(), constants.end());
    shader->set = *set;
    shader->tells_draws_apart = module->annotations.any(numbers_draws_or_primitives);
    // A fragment library that shades samples must be told the sample count, which only the draw knows.
    shader->linkable = gpu.info.fast_linking && !module->has(spv::CapabilitySampleRateShading);
    shader->needs_storage_formats = module->has(spv::CapabilityStorageImageReadWithoutFormat) &&
                                    !gpu.features.core.features.shaderStorageImageReadWithoutFormat;
    return {std::move(shader)};
} catch (const spirv::Malformed&) {
    return not_spirv(code.reflection);
}

void Shader::fix_storage_formats(std::span<const Format> formats) {
    spirv::BindingMap moved;
    assign_descriptors(*reflection, moved);
    for (size_t i = 0; i < formats.size(); ++i) {
        const Resource& resource = reflection->resources[i];
        if (formats[i] != Format::none)
            module = spirv::set_image_format(module, moved[{resource.set, resource.binding}], formats[i]);
    }
    needs_storage_formats = false;
}

std::vector<uint32_t> Shader::words_for(const Variant& variant) const {
    const std::optional<spirv::Module> fitted =
        spirv::apply_variant(module, *reflection,
                             {variant.input_locations, variant.output_types, variant.dual_source,
                              variant.input_conversions, variant.flip_y, variant.depth_from_zero, variant.per_sample});
    return fitted ? spirv::write(*fitted) : std::vector<uint32_t>();
}

}  // namespace planish::backend::vulkan
