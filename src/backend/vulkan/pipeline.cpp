#include "backend/vulkan/pipeline.h"

#include <algorithm>
#include <bit>
#include <list>

#include "backend/texels.h"
#include "backend/vulkan/enums.h"
#include "backend/vulkan/pipeline_cache.h"

namespace planish::backend::vulkan {
namespace {

/// That every device allows.
constexpr uint32_t longest_stride = 2048;

/// By LogicOp.
constexpr VkLogicOp logic_ops[] = {
    VK_LOGIC_OP_COPY,        VK_LOGIC_OP_CLEAR,        VK_LOGIC_OP_SET,        VK_LOGIC_OP_COPY_INVERTED,
    VK_LOGIC_OP_NO_OP,       VK_LOGIC_OP_INVERT,       VK_LOGIC_OP_AND,        VK_LOGIC_OP_NAND,
    VK_LOGIC_OP_OR,          VK_LOGIC_OP_NOR,          VK_LOGIC_OP_XOR,        VK_LOGIC_OP_EQUIVALENT,
    VK_LOGIC_OP_AND_REVERSE, VK_LOGIC_OP_AND_INVERTED, VK_LOGIC_OP_OR_REVERSE, VK_LOGIC_OP_OR_INVERTED};

/// One stage's module, which lives until its pipeline has been created.
class StageModule {
public:
    StageModule(const Gpu& gpu, const Shader& shader, const Variant& variant) : gpu_(gpu), values_(shader.constants) {
        const std::vector<uint32_t> spirv = shader.words_for(variant);
        const VkShaderModuleCreateInfo create{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                              spirv.size() * sizeof(uint32_t), spirv.data()};
        result =
            !spirv.empty() ? gpu.make(gpu.vkCreateShaderModule, create, stage.module) : VK_ERROR_FORMAT_NOT_SUPPORTED;

        if (variant.sample_count) values_.push_back(*variant.sample_count);
        for (const Constant& constant : values_) {
            const auto offset = static_cast<uint32_t>(entries_.size() * sizeof(Constant) + offsetof(Constant, bits));
            entries_.push_back({constant.id, offset, sizeof constant.bits});
        }
        constants_ = {static_cast<uint32_t>(entries_.size()), entries_.data(), entries_.size() * sizeof(Constant),
                      values_.data()};
        stage.stage = to_vulkan(shader.reflection->stage);
        stage.pName = shader.reflection->entry_point.c_str();
        if (!entries_.empty()) stage.pSpecializationInfo = &constants_;
    }
    StageModule(const StageModule&) = delete;
    ~StageModule() { gpu_.vkDestroyShaderModule(gpu_.device, stage.module, nullptr); }

    std::vector<Constant> take_constants() { return std::move(values_); }

    VkResult result;
    VkPipelineShaderStageCreateInfo stage{VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO};

private:
    const Gpu& gpu_;
    std::vector<Constant> values_;
    std::vector<VkSpecializationMapEntry> entries_;
    VkSpecializationInfo constants_{};
};

/// Gathers any of a graphics pipeline's four groups of state. One group makes a library, and all four a whole pipeline.
class GraphicsState {
public:
    explicit GraphicsState(const Gpu& gpu, VkPipelineCache cache = VK_NULL_HANDLE) : gpu_(gpu), cache_(cache) {
        extend(create_, rendering_);
    }
    GraphicsState(const GraphicsState&) = delete;

    GraphicsState& vertex_input(const PipelineDesc& desc) {
        groups_.flags |= VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT;
        for (const VertexInput& input : desc.inputs) {
            attributes_.push_back({input.location, input.slot, to_vulkan(input.format), input.offset});
            const auto same_slot = [&](const auto& binding) { return binding.binding == input.slot; };
            // The draw gives the stride. Even so, a portability driver refuses one here that is zero or too short, and
            // the validation layer takes a longer one for reads of the memory beyond the buffer.
            const uint32_t stride =
                std::min(round_up(input.offset + info(input.format).block_bytes, 4U), longest_stride);
            if (const auto known = std::find_if(bindings_.begin(), bindings_.end(), same_slot);
                known != bindings_.end()) {
                known->stride = std::max(known->stride, stride);
                continue;
            }
            bindings_.push_back({input.slot, stride,
                                 input.instance_step ? VK_VERTEX_INPUT_RATE_INSTANCE : VK_VERTEX_INPUT_RATE_VERTEX});
            if (input.instance_step > 1) divisors_.push_back({input.slot, input.instance_step});
        }
        input_.vertexBindingDescriptionCount = bindings_.size();
        input_.pVertexBindingDescriptions = bindings_.data();
        input_.vertexAttributeDescriptionCount = attributes_.size();
        input_.pVertexAttributeDescriptions = attributes_.data();
        if (!divisors_.empty()) {
            divisor_.vertexBindingDivisorCount = divisors_.size();
            divisor_.pVertexBindingDivisors = divisors_.data();
            extend(input_, divisor_);
        }
        assembly_.topology = to_vulkan(desc.topology);
        assembly_.primitiveRestartEnable =
            desc.topology == Topology::triangle_strip || desc.topology == Topology::line_strip;
        create_.pVertexInputState = &input_;
        create_.pInputAssemblyState = &assembly_;
        if (gpu_.features.has_loose_state()) {
            dynamic_.push_back(VK_DYNAMIC_STATE_VERTEX_INPUT_EXT);
        } else if (!bindings_.empty()) {
            dynamic_.push_back(VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE);
        }
        return *this;
    }

    GraphicsState& vertex_stage(const Shader& shader, const Variant& variant) {
        groups_.flags |= VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT;
        add_module(shader, variant);
        raster_.polygonMode = variant.wireframe       ? VK_POLYGON_MODE_LINE
                              : variant.corner_points ? VK_POLYGON_MODE_POINT
                                                      : VK_POLYGON_MODE_FILL;
        raster_.lineWidth = 1;
        raster_.depthClampEnable = variant.depth_clamp;
        // Direct3D clamps depth to the viewport whether it clips or not.
        if (gpu_.features.depth_clip.depthClipEnable) {
            raster_.depthClampEnable = VK_TRUE;
            clip_.depthClipEnable = !variant.depth_clamp;
            extend(raster_, clip_);
        }
        if (gpu_.features.has_loose_state()) dynamic_.push_back(VK_DYNAMIC_STATE_DEPTH_CLIP_ENABLE_EXT);
        if (gpu_.features.lines.bresenhamLines && !variant.rectangular_lines) {
            lines_.lineRasterizationMode = VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT;
            extend(raster_, lines_);
        }
        create_.pViewportState = &viewports_;
        create_.pRasterizationState = &raster_;
        dynamic_.insert(dynamic_.end(), {VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT, VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT,
                                         VK_DYNAMIC_STATE_CULL_MODE, VK_DYNAMIC_STATE_FRONT_FACE,
                                         VK_DYNAMIC_STATE_DEPTH_BIAS_ENABLE, VK_DYNAMIC_STATE_DEPTH_BIAS});
        return *this;
    }

    GraphicsState& pixel_stage(const Shader* shader, const Variant& variant) {
        groups_.flags |= VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT;
        if (shader) add_module(*shader, variant);
        create_.pDepthStencilState = &depth_stencil_;
        dynamic_.insert(dynamic_.end(), {VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE, VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE,
                                         VK_DYNAMIC_STATE_DEPTH_COMPARE_OP, VK_DYNAMIC_STATE_STENCIL_TEST_ENABLE,
                                         VK_DYNAMIC_STATE_STENCIL_OP, VK_DYNAMIC_STATE_STENCIL_COMPARE_MASK,
                                         VK_DYNAMIC_STATE_STENCIL_WRITE_MASK, VK_DYNAMIC_STATE_STENCIL_REFERENCE});
        return *this;
    }

    GraphicsState& output(const PipelineDesc& desc) {
        groups_.flags |= VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT;
        for (uint32_t target = 0; target < max_targets; ++target) {
            const Format format = desc.targets.colors[target];
            formats_[target] = format == Format::none ? VK_FORMAT_UNDEFINED : gpu_.target_format_of(format);
            attachments_[target] = to_vulkan(desc.blend.targets[target]);
            if (formats_[target]) rendering_.colorAttachmentCount = blend_.attachmentCount = target + 1;
        }
        rendering_.pColorAttachmentFormats = formats_.data();
        rendering_.depthAttachmentFormat = gpu_.format_of(desc.targets.depth);
        if (has_stencil(desc.targets.depth)) rendering_.stencilAttachmentFormat = rendering_.depthAttachmentFormat;
        blend_.logicOpEnable = desc.blend.targets[0].logic != LogicOp::copy;
        blend_.logicOp = logic_ops[static_cast<size_t>(desc.blend.targets[0].logic)];
        blend_.pAttachments = attachments_.data();
        sample_mask_ = desc.blend.sample_mask;
        multisample_.rasterizationSamples = static_cast<VkSampleCountFlagBits>(desc.targets.samples);
        multisample_.pSampleMask = &sample_mask_;
        multisample_.alphaToCoverageEnable = desc.blend.alpha_to_coverage;
        multisample_.alphaToOneEnable = desc.blend.alpha_to_one && gpu_.features.core.features.alphaToOne;
        create_.pColorBlendState = &blend_;
        create_.pMultisampleState = &multisample_;
        dynamic_.push_back(VK_DYNAMIC_STATE_BLEND_CONSTANTS);
        if (gpu_.features.has_loose_state()) {
            dynamic_.insert(dynamic_.end(),
                            {VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT, VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT,
                             VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT});
        }
        return *this;
    }

    VkResult create_whole(VkPipelineLayout layout, VkPipeline& pipeline) {
        if (result_ < 0) return result_;
        const VkPipelineDynamicStateCreateInfo dynamic{VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO, nullptr, 0,
                                                       static_cast<uint32_t>(dynamic_.size()), dynamic_.data()};
        create_.pDynamicState = &dynamic;
        create_.stageCount = stages_.size();
        create_.pStages = stages_.data();
        create_.layout = layout;
        return gpu_.vkCreateGraphicsPipelines(gpu_.device, cache_, 1, &create_, nullptr, &pipeline);
    }

    VkResult create_library(VkPipelineLayout layout, Part& part) {
        create_.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
        extend(create_, groups_);
        const VkResult result = create_whole(layout, part.handle);
        if (!modules_.empty()) part.constants = modules_.front().take_constants();
        return result;
    }

private:
    void add_module(const Shader& shader, const Variant& variant) {
        const StageModule& module = modules_.emplace_back(gpu_, shader, variant);
        result_ = std::min(result_, module.result);
        stages_.push_back(module.stage);
    }

    const Gpu& gpu_;
    VkPipelineCache cache_;
    VkResult result_ = VK_SUCCESS;
    VkGraphicsPipelineCreateInfo create_{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO};
    VkGraphicsPipelineLibraryCreateInfoEXT groups_{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT};
    VkPipelineRenderingCreateInfo rendering_{VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO};
    std::vector<VkDynamicState> dynamic_;
    std::list<StageModule> modules_;
    std::vector<VkPipelineShaderStageCreateInfo> stages_;

    std::vector<VkVertexInputBindingDescription> bindings_;
    std::vector<VkVertexInputAttributeDescription> attributes_;
    std::vector<VkVertexInputBindingDivisorDescriptionEXT> divisors_;
    VkPipelineVertexInputStateCreateInfo input_{VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    VkPipelineVertexInputDivisorStateCreateInfoEXT divisor_{
        VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO_EXT};
    VkPipelineInputAssemblyStateCreateInfo assembly_{VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO};

    VkPipelineViewportStateCreateInfo viewports_{VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO};
    VkPipelineRasterizationStateCreateInfo raster_{VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO};
    VkPipelineRasterizationDepthClipStateCreateInfoEXT clip_{
        VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT};
    VkPipelineRasterizationLineStateCreateInfoEXT lines_{
        VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_EXT};
    VkPipelineDepthStencilStateCreateInfo depth_stencil_{VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO};

    std::array<VkFormat, max_targets> formats_{};
    std::array<VkPipelineColorBlendAttachmentState, max_targets> attachments_{};
    VkSampleMask sample_mask_ = 0;
    VkPipelineColorBlendStateCreateInfo blend_{VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO};
    VkPipelineMultisampleStateCreateInfo multisample_{VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO};
};

const Shader* shader_of(const backend::Shader* shader) {
    return static_cast<const Shader*>(shader);
}

/// The limits that a shader alone cannot show.
Result<> check_pairing(const Gpu& gpu, const PipelineDesc& desc) {
    const uint32_t longest_step = std::max(gpu.limits.divisor.maxVertexAttribDivisor, 1U);
    for (const VertexInput& input : desc.inputs) {
        if (input.instance_step > longest_step)
            return gpu.beyond("instances in an attribute's step", input.instance_step, longest_step);
    }
    if (desc.pixel_variant.per_sample && !gpu.features.core.features.sampleRateShading)
        return gpu.lacks("sample shading");
    const uint32_t pixel_inputs = gpu.properties.limits.maxFragmentInputComponents / 4;
    for (const uint32_t location : desc.pixel_variant.input_locations) {
        if (location >= pixel_inputs && location != no_location)
            return gpu.beyond("registers between the stages", location + 1, pixel_inputs);
    }
    return {};
}

/// A pipeline with its layout and no handle yet.
Created<Pipeline> start_pipeline(const Gpu& gpu, Layouts& layouts, const Shader& first, const Shader* pixel) {
    auto pipeline = std::make_unique<Pipeline>();
    const bool compute = first.reflection->stage == Stage::compute;
    pipeline->sets[0] = first.set;
    if (compute) {
        pipeline->bind_point = VK_PIPELINE_BIND_POINT_COMPUTE;
    } else {
        const auto set = pixel ? pixel->set : layouts.set_layout(Stage::pixel, {});
        if (!set) return set.error();
        pipeline->sets[1] = *set;
    }
    const auto layout = layouts.pipeline_layout(pipeline->sets, compute);
    if (!layout) return layout.error();
    pipeline->layout = *layout;
    pipeline->joins_draws =
        gpu.features.multi_draw.multiDraw && !first.tells_draws_apart && !(pixel && pixel->tells_draws_apart);
    for (const SetLayout* set : {first.set->vertex_constants, pipeline->sets[0], pipeline->sets[1]}) {
        if (set && !set->descriptors.empty()) pipeline->used_sets |= 1U << set->index;
    }
    return pipeline;
}

/// `create` is called unless a pipeline in use differs only in its loose state.
template <typename Create>
Created<backend::Pipeline> share_pipeline(const Gpu& gpu, Layouts& layouts, SharedLibraries& shared,
                                          const PipelineDesc& desc, bool linked, Create create) {
    if (auto fits = check_pairing(gpu, desc); !fits) return fits.error();
    auto started = start_pipeline(gpu, layouts, *shader_of(desc.vertex), shader_of(desc.pixel));
    if (!started) return started.error();
    Pipeline& pipeline = **started;
    pipeline.dynamic_strides = !desc.inputs.empty() || gpu.features.has_loose_state();
    if (gpu.features.has_loose_state()) pipeline.loose.emplace(desc);

    // A linked pipeline must not outlive its parts, so only those of the very same shaders share one.
    const PipelineDesc firm = without_loose_state(gpu, desc);
    const auto vertex = std::bit_cast<uint64_t>(desc.vertex), pixel = std::bit_cast<uint64_t>(desc.pixel);
    const Digest key = Hasher().add(digest_of(firm), vertex, pixel, linked).finish();
    const auto compiled = shared.pipelines.get(key, [&]() -> Created<Part> {
        auto made = std::make_unique<Part>(gpu);
        if (const Result<> created = create(firm, pipeline.layout, *made); !created) return created.error();
        return made;
    });
    if (!compiled) return compiled.error();
    pipeline.compiled = *compiled;
    return {std::move(*started)};
}

Result<> link_libraries(const Gpu& gpu, SharedLibraries& shared, const PipelineDesc& desc, VkPipelineLayout layout,
                        const Part& vertex, const Part* pixel, Part& made) {
    const Result<VkPipeline> found[] = {
        shared.find(
            gpu, Hasher().add(digest_of_inputs(desc), desc.topology, 'i').finish(),
            [&](Part& part) { return GraphicsState(gpu).vertex_input(desc).create_library(VK_NULL_HANDLE, part); }),
        vertex.handle,
        pixel ? pixel->handle
              : shared.find(gpu, Hasher().add(std::bit_cast<uint64_t>(layout), 'p').finish(),
                            [&](Part& part) {
                                return GraphicsState(gpu).pixel_stage(nullptr, {}).create_library(layout, part);
                            }),
        shared.find(gpu, Hasher().add(desc.targets, desc.blend, 'o').finish(),
                    [&](Part& part) { return GraphicsState(gpu).output(desc).create_library(VK_NULL_HANDLE, part); }),
    };
    std::vector<VkPipeline> libraries;
    for (const Result<VkPipeline>& library : found) {
        if (!library) return library.error();
        libraries.push_back(*library);
    }
    const VkPipelineLibraryCreateInfoKHR parts{VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, nullptr, 4,
                                               libraries.data()};
    const VkGraphicsPipelineCreateInfo create{
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, .pNext = &parts, .layout = layout};
    return checked(gpu.vkCreateGraphicsPipelines(gpu.device, VK_NULL_HANDLE, 1, &create, nullptr, &made.handle),
                   "creating a pipeline");
}

}  // namespace

Created<backend::Part> compile_part(const Gpu& gpu, Layouts& layouts, const Shader& shader, const Variant& variant,
                                    VkPipelineCache cache) {
    if (auto fits = check_pairing(gpu, {.pixel_variant = variant}); !fits) return fits.error();
    StageSets sets{};
    sets[side_of(shader.reflection->stage)] = shader.set;
    const auto layout = layouts.pipeline_layout(sets, false);
    if (!layout) return layout.error();

    GraphicsState state(gpu, cache);
    if (shader.reflection->stage == Stage::vertex) {
        state.vertex_stage(shader, variant);
    } else {
        state.pixel_stage(&shader, variant);
    }
    auto part = std::make_unique<Part>(gpu);
    if (const VkResult result = state.create_library(*layout, *part); result < 0)
        return failure(result, "compiling a shader");
    layouts.pair_ahead(shader.reflection->stage, *shader.set, shader.pairs_with_any);
    return {std::move(part)};
}

Created<backend::Pipeline> compile_whole(const Gpu& gpu, Layouts& layouts, SharedLibraries& shared,
                                         const PipelineDesc& desc, DriverCache* kept) {
    const auto compile = [&](const PipelineDesc& firm, VkPipelineLayout layout, Part& made) {
        const PipelineCache cache(gpu, kept, digest_of(firm));
        GraphicsState state(gpu, cache.handle());
        state.vertex_input(firm).vertex_stage(*shader_of(firm.vertex), firm.vertex_variant);
        state.pixel_stage(shader_of(firm.pixel), firm.pixel_variant).output(firm);
        const VkResult result = state.create_whole(layout, made.handle);
        if (result >= 0) cache.save();
        return checked(result, "creating a pipeline");
    };
    return share_pipeline(gpu, layouts, shared, desc, false, compile);
}

Created<backend::Pipeline> compile_compute(const Gpu& gpu, Layouts& layouts, const Shader& shader,
                                           VkPipelineCache cache) {
    auto started = start_pipeline(gpu, layouts, shader, nullptr);
    if (!started) return started.error();
    Pipeline& pipeline = **started;
    const StageModule module(gpu, shader, {});
    const VkComputePipelineCreateInfo create{
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .stage = module.stage, .layout = pipeline.layout};
    pipeline.compiled = std::make_shared<Part>(gpu);
    VkResult result = module.result;
    if (result >= 0)
        result = gpu.vkCreateComputePipelines(gpu.device, cache, 1, &create, nullptr, &pipeline.compiled->handle);
    if (result < 0) return failure(result, "creating a pipeline");
    return {std::move(*started)};
}

Result<VkPipeline> SharedLibraries::find(const Gpu& gpu, const Digest& key,
                                         const std::function<VkResult(Part&)>& create) {
    std::unique_lock lock(mutex_);
    if (const auto known = libraries_.find(key); known != libraries_.end()) return known->second->handle;
    lock.unlock();
    auto library = std::make_unique<Part>(gpu);
    if (const VkResult result = create(*library); result < 0) return failure(result, "creating a pipeline");
    lock.lock();
    return libraries_.try_emplace(key, std::move(library)).first->second->handle;
}

void prepare_link(const Gpu& gpu, Layouts& layouts, const PipelineDesc& desc) {
    (void)start_pipeline(gpu, layouts, *shader_of(desc.vertex), shader_of(desc.pixel));
}

Created<backend::Pipeline> link(const Gpu& gpu, Layouts& layouts, SharedLibraries& shared, const PipelineDesc& desc,
                                const Part& vertex, const Part* pixel) {
    const auto create = [&](const PipelineDesc& firm, VkPipelineLayout layout, Part& made) {
        return link_libraries(gpu, shared, firm, layout, vertex, pixel, made);
    };
    return share_pipeline(gpu, layouts, shared, desc, true, create);
}

}  // namespace planish::backend::vulkan
