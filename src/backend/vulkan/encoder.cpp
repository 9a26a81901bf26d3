#include "backend/vulkan/encoder.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "backend/float_depth_bias.h"
#include "backend/texels.h"
#include "backend/vulkan/draw_run.h"
#include "backend/vulkan/enums.h"
#include "backend/vulkan/pipeline.h"
#include "backend/vulkan/transfers.h"

namespace planish::backend::vulkan {
namespace {

bool has_storage(const SetLayout& layout) {
    return std::any_of(layout.descriptors.begin(), layout.descriptors.end(), [](const Descriptor& each) {
        return each.type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER || each.type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
    });
}

/// Finds the views that commands sample, whose layouts cannot change inside a pass.
struct SampledViews {
    void operator()(const SetPipeline& set) { pipeline = static_cast<const Pipeline*>(set.pipeline); }

    void operator()(const Bind& bind) const {
        const auto bindings = CommandList::after<Binding>(bind, bind.count);
        for (const Descriptor& descriptor : pipeline->sets[side_of(bind.stage)]->descriptors) {
            const uint32_t at = descriptor.source - bind.first;
            if (descriptor.type == VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE && at < bind.count)
                changes.need_sampled(bindings[at].object);
        }
    }

    template <typename Other>
    void operator()(const Other&) const {}

    LayoutChanges& changes;
    const Pipeline* pipeline = nullptr;
};

/// Vulkan's state lasts from one pass to the next, so this drops the settings that a pass repeats.
class Encoder : public TransferEncoder {
public:
    Encoder(const Gpu& gpu, DescriptorCache& descriptors, WideDepth& wide_depth, LayoutChanges& layouts,
            const Batch& batch, const CommandBuffer& buffer)
        : TransferEncoder(gpu, buffer.handle, layouts),
          descriptors_(descriptors),
          wide_depth_(wide_depth),
          batch_(batch),
          buffer_(buffer) {}

    Result<> run() {
        batch_.commands.visit(0, batch_.commands.size(), *this);
        // Lavapipe 22.3 leaves out a batch's last barrier, and then copies buffers that its draws have yet to write.
        if (binds_buffers_to_draws_) (*this)(Barrier{render_work});
        memory_barrier(VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                       VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_2_HOST_BIT);
        return result_ ? checked(descriptors_.result(), "binding resources") : result_;
    }

    using TransferEncoder::operator();

    void operator()(const CopyToTexture& copy) { copy_texels(copy, copy.to); }
    void operator()(const CopyFromTexture& copy) { copy_texels(copy, copy.from); }

    void operator()(const RenderPass& pass) {
        const Format depth_format = pass.formats.depth;
        const auto attachments =
            CommandList::after<Attachment>(pass, pass.color_count + (depth_format != Format::none));
        if (gpu_.tracks_layouts) {
            SampledViews finder{layouts_};
            batch_.draws.visit(pass.begin, pass.end, finder);
        }
        VkRenderingAttachmentInfo colors[max_targets], depth, stencil;
        for (uint32_t i = 0; i < pass.color_count; ++i) {
            const Attachment& color = attachments[i];
            colors[i] = describe(color, pass.formats.colors[i], color.load, color.store, false);
        }
        VkRenderingInfo rendering{.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                                  .renderArea = {{}, {pass.width, pass.height}},
                                  .layerCount = pass.layers,
                                  .colorAttachmentCount = pass.color_count,
                                  .pColorAttachments = colors};
        if (depth_format != Format::none) {
            const Attachment& both = attachments.back();
            depth = describe(both, depth_format, both.load, both.store, pass.read_only_depth);
            stencil = describe(both, depth_format, both.stencil_load, both.stencil_store, pass.read_only_depth);
            rendering.pDepthAttachment = &depth;
            if (has_stencil(depth_format)) rendering.pStencilAttachment = &stencil;
        }
        const bool is_widened = gpu_.widens_depth && depth_format == Format::d24_unorm_s8_uint;
        if (std::exchange(depth_is_widened_, is_widened) != is_widened) fixed_ = nullptr;
        layouts_.record(gpu_, commands_);
        gpu_.vkCmdBeginRendering(commands_, &rendering);
        auto in_pass = [&]<typename Command>(const Command& command) {
            if (!std::is_same_v<Command, Draw> && !std::is_same_v<Command, DrawIndexed>) run_.end();
            (*this)(command);
        };
        batch_.draws.visit(pass.begin, pass.end, in_pass);
        run_.end();
        (*this)(CountSamples{no_slot});
        gpu_.vkCmdEndRendering(commands_);
    }

    void operator()(const SetPipeline& set) {
        const auto* pipeline = static_cast<const Pipeline*>(set.pipeline);
        if (pipeline == pipeline_) return;
        const LooseState* before = pipeline_ && pipeline_->loose ? &*pipeline_->loose : nullptr;
        const std::optional<LooseState>& loose = pipeline->loose;
        if (!pipeline_ || pipeline_->compiled != pipeline->compiled)
            gpu_.vkCmdBindPipeline(commands_, pipeline->bind_point, pipeline->compiled->handle);
        if (loose) loose->record_changes(gpu_, commands_, before);
        if (loose && (!before || loose->inputs != before->inputs)) inputs_changed_ = true;
        if (!pipeline_ || pipeline_->layout != pipeline->layout) unbound_sets_ = ~0U;
        // Binding a pipeline makes undefined the dynamic state that it does not declare.
        if (!pipeline->dynamic_strides) known_streams_ = 0;
        pipeline_ = pipeline;
    }

    void operator()(const Bind& bind) {
        if (bind.stage == Stage::compute && gpu_.tracks_layouts) {
            SampledViews{layouts_, pipeline_}(bind);
            layouts_.record(gpu_, commands_);
        }
        const SetLayout& layout = *pipeline_->sets[side_of(bind.stage)];
        if (layout.vertex_constants) choose_set(*layout.vertex_constants, vertex_constants_set, bind);
        if (!layout.descriptors.empty()) choose_set(layout, layout.index, bind);
    }

    void operator()(const SetVertexBuffer& set) {
        if (known_streams_ >> set.slot & 1 && vertex_buffers_[set.slot] == set) return;
        known_streams_ |= 1U << set.slot;
        unbound_streams_ |= 1U << set.slot;
        inputs_changed_ |= gpu_.features.has_loose_state() && vertex_buffers_[set.slot].stride != set.stride;
        vertex_buffers_[set.slot] = set;
    }

    void operator()(const SetIndexBuffer& set) {
        const SetIndexBuffer before = std::exchange(indices_, set);
        if (set.buffer == before.buffer && set.offset == before.offset && set.type == before.type) return;
        gpu_.vkCmdBindIndexBuffer(commands_, handle_of<Buffer>(set.buffer), set.offset,
                                  set.type == IndexType::uint16 ? VK_INDEX_TYPE_UINT16 : VK_INDEX_TYPE_UINT32);
    }

    void operator()(const SetViewports& set) {
        const auto windows = CommandList::after<ScissoredViewport>(set, set.count);
        const auto before = std::exchange(windows_, windows);
        const auto changes = [&](auto part) { return !std::ranges::equal(windows, before, {}, part, part); };
        if (set.count == 0) return;
        VkViewport viewports[max_viewports];
        VkRect2D scissors[max_viewports];
        for (uint32_t i = 0; i < set.count; ++i) {
            // Clip space is Direct3D's, with y up, so the viewport is turned over.
            const Viewport& view = windows[i].viewport;
            const Rect& scissor = windows[i].scissor;
            viewports[i] = {view.x, view.y + view.height, view.width, -view.height, view.min_depth, view.max_depth};
            scissors[i] = {{scissor.x, scissor.y}, {scissor.width, scissor.height}};
        }
        if (changes(&ScissoredViewport::viewport)) gpu_.vkCmdSetViewportWithCount(commands_, set.count, viewports);
        if (changes(&ScissoredViewport::scissor)) gpu_.vkCmdSetScissorWithCount(commands_, set.count, scissors);
    }

    void operator()(const SetFixedState& set) {
        set_raster(set.raster, fixed_ ? &fixed_->raster : nullptr);
        set_depth_stencil(set.depth_stencil, fixed_ ? &fixed_->depth_stencil : nullptr);
        if (!fixed_ || fixed_->stencil_reference != set.stencil_reference ||
            fixed_->back_stencil_reference != set.back_stencil_reference) {
            set_for_faces(gpu_.vkCmdSetStencilReference, set.stencil_reference,
                          set.back_stencil_reference.value_or(set.stencil_reference));
        }
        if (!fixed_ || fixed_->blend_constant != set.blend_constant)
            gpu_.vkCmdSetBlendConstants(commands_, set.blend_constant.data());
        fixed_ = &set;
    }

    void operator()(const Draw& draw) {
        if (prepare_draw()) run_.add(draw, pipeline_->joins_draws);
    }

    void operator()(const DrawIndexed& draw) {
        if (prepare_draw()) run_.add(draw, pipeline_->joins_draws);
    }

    void operator()(const DrawIndirect& draw) {
        const auto call = draw.indexed ? gpu_.vkCmdDrawIndexedIndirect : gpu_.vkCmdDrawIndirect;
        if (prepare_draw()) call(commands_, handle_of<Buffer>(draw.arguments), draw.offset, 1, 0);
    }

    void operator()(const Dispatch& dispatch) {
        if (bind_sets()) gpu_.vkCmdDispatch(commands_, dispatch.x, dispatch.y, dispatch.z);
    }

    void operator()(const DispatchIndirect& dispatch) {
        if (bind_sets()) gpu_.vkCmdDispatchIndirect(commands_, handle_of<Buffer>(dispatch.arguments), dispatch.offset);
    }

    void operator()(const CountSamples& count) {
        VkQueryPool pool = pool_of(QueryType::occlusion);
        if (counting_ != no_slot) gpu_.vkCmdEndQuery(commands_, pool, counting_);
        counting_ = count.slot;
        if (counting_ == no_slot) return;
        gpu_.vkCmdBeginQuery(commands_, pool, counting_,
                             gpu_.features.core.features.occlusionQueryPrecise ? VK_QUERY_CONTROL_PRECISE_BIT : 0);
    }

    void operator()(const Timestamp& timestamp) {
        gpu_.vkCmdWriteTimestamp2(commands_, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, pool_of(QueryType::timestamp),
                                  timestamp.slot);
    }

    void operator()(const PushLabel& push) {
        const VkDebugUtilsLabelEXT label{VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr,
                                         CommandList::after<char>(push, push.length).data()};
        if (gpu_.vkCmdBeginDebugUtilsLabelEXT) gpu_.vkCmdBeginDebugUtilsLabelEXT(commands_, &label);
    }

    void operator()(const PopLabel&) {
        if (gpu_.vkCmdEndDebugUtilsLabelEXT) gpu_.vkCmdEndDebugUtilsLabelEXT(commands_);
    }

private:
    VkQueryPool pool_of(QueryType type) const { return buffer_.counters[static_cast<size_t>(type)].pool; }

    VkRenderingAttachmentInfo describe(const Attachment& attachment, Format format, Load load, Store store,
                                       bool read_only) {
        VkRenderingAttachmentInfo described{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                            .imageView = handle_of<View>(attachment.view),
                                            .imageLayout = layouts_.need_target(attachment.view, read_only)};
        if (load == Load::discard) described.loadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE;
        if (load == Load::clear) {
            described.loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR;
            described.clearValue = to_clear_value(format, attachment.clear);
        }
        if (store == Store::discard) described.storeOp = VK_ATTACHMENT_STORE_OP_DONT_CARE;
        if (read_only) described.storeOp = VK_ATTACHMENT_STORE_OP_NONE;
        if (attachment.resolve) {
            described.resolveMode = VK_RESOLVE_MODE_AVERAGE_BIT;
            described.resolveImageView = handle_of<View>(attachment.resolve);
            described.resolveImageLayout = layouts_.need_target(attachment.resolve, false);
        }
        return described;
    }

    template <typename Copy>
    void copy_texels(const Copy& copy, const TextureRegion& texels) {
        const Format format = static_cast<const Texture*>(texels.texture)->desc.format;
        if (!gpu_.widens_depth || format != Format::d24_unorm_s8_uint || wide_depth_.has_converted(copy))
            return TransferEncoder::operator()(copy);
        CommandList steps;
        if (result_) result_ = wide_depth_.expand(copy, steps);
        if (result_) steps.visit(0, steps.size(), *this);
    }

    [[gnu::always_inline]] void choose_set(const SetLayout& layout, uint32_t index, const Bind& bind) {
        if (contents_[index].update(layout, bind)) {
            VkDescriptorSet set = descriptors_.find(contents_[index]);
            if (std::exchange(sets_[index], set) != set) unbound_sets_ |= 1U << index;
            if (gpu_.info.software && bind.stage != Stage::compute && !bind.partial)
                binds_buffers_to_draws_ |= has_storage(layout);
        }
        // The first set's offsets end where the second's begin, so that one call can bind both. The third has none.
        const Binding* bindings = CommandList::after<Binding>(bind, bind.count).data();
        uint32_t* offset = &offsets_[max_dynamic_offsets] - (index == 0 ? layout.dynamic.size() : 0);
        offset_counts_[index] = layout.dynamic.size();
        for (const uint32_t source : layout.dynamic) {
            const uint32_t at = source - bind.first;
            if (at < bind.count && std::exchange(*offset, bindings[at].offset) != bindings[at].offset)
                unbound_sets_ |= 1U << index;
            ++offset;
        }
    }

    bool prepare_draw() {
        if (unbound_streams_ && pipeline_->dynamic_strides) bind_streams();
        if (std::exchange(inputs_changed_, false)) set_vertex_input(*pipeline_->loose);
        return bind_sets();
    }

    /// Binds the vertex buffers that changed, neighbours in one call. A null one has no size, so it goes by itself.
    void bind_streams() {
        std::array<VkBuffer, max_vertex_buffers> buffers;
        std::array<VkDeviceSize, max_vertex_buffers> offsets, sizes, strides;
        while (unbound_streams_) {
            const uint32_t first = std::countr_zero(unbound_streams_);
            uint32_t count = 0;
            do {
                const SetVertexBuffer& set = vertex_buffers_[first + count];
                buffers[count] = handle_of<Buffer>(set.buffer);
                offsets[count] = set.offset;
                sizes[count] = set.size;
                strides[count] = set.stride;
                unbound_streams_ &= unbound_streams_ - 1;
                ++count;
            } while (buffers[0] && unbound_streams_ >> (first + count) & 1 && vertex_buffers_[first + count].buffer);
            gpu_.vkCmdBindVertexBuffers2(commands_, first, count, buffers.data(), offsets.data(),
                                         buffers[0] ? sizes.data() : nullptr,
                                         gpu_.features.has_loose_state() ? nullptr : strides.data());
        }
    }

    void set_vertex_input(const LooseState& state) {
        std::array<VkVertexInputBindingDescription2EXT, max_vertex_attributes> room;
        const std::span streams(room.begin(), std::ranges::copy(state.streams, room.begin()).out);
        for (VkVertexInputBindingDescription2EXT& stream : streams)
            stream.stride = vertex_buffers_[stream.binding].stride;
        gpu_.vkCmdSetVertexInputEXT(commands_, streams.size(), streams.data(), state.attributes.size(),
                                    state.attributes.data());
    }

    /// Binds the sets that changed, neighbours in one call. False once a set could not be made.
    bool bind_sets() {
        if (descriptors_.result() < 0) return false;
        // Most draws change the constants of both stages.
        if ((unbound_sets_ & pipeline_->used_sets) == 3) {
            unbound_sets_ &= ~3U;
            gpu_.vkCmdBindDescriptorSets(commands_, pipeline_->bind_point, pipeline_->layout, 0, 2, sets_.data(),
                                         offset_counts_[0] + offset_counts_[1],
                                         &offsets_[max_dynamic_offsets - offset_counts_[0]]);
            return true;
        }
        while (const uint32_t which = unbound_sets_ & pipeline_->used_sets) {
            const uint32_t first = std::countr_zero(which), count = std::countr_one(which >> first);
            const uint32_t run = ((1U << count) - 1) << first;
            const uint32_t before = run & 1 ? offset_counts_[0] : 0, after = run & 2 ? offset_counts_[1] : 0;
            gpu_.vkCmdBindDescriptorSets(commands_, pipeline_->bind_point, pipeline_->layout, first, count,
                                         &sets_[first], before + after, &offsets_[max_dynamic_offsets - before]);
            unbound_sets_ &= ~run;
        }
        return true;
    }

    void set_raster(const RasterState& raster, const RasterState* before) {
        const auto changes = [&](auto... parts) { return !before || ((before->*parts != raster.*parts) || ...); };
        if (changes(&RasterState::cull)) {
            gpu_.vkCmdSetCullMode(commands_, raster.cull == Cull::front  ? VK_CULL_MODE_FRONT_BIT
                                             : raster.cull == Cull::back ? VK_CULL_MODE_BACK_BIT
                                                                         : VK_CULL_MODE_NONE);
        }
        if (changes(&RasterState::front_counter_clockwise)) {
            gpu_.vkCmdSetFrontFace(
                commands_, raster.front_counter_clockwise ? VK_FRONT_FACE_COUNTER_CLOCKWISE : VK_FRONT_FACE_CLOCKWISE);
        }
        if (!changes(&RasterState::depth_bias, &RasterState::slope_scaled_depth_bias, &RasterState::depth_bias_clamp))
            return;
        gpu_.vkCmdSetDepthBiasEnable(commands_, raster.depth_bias != 0 || raster.slope_scaled_depth_bias != 0);
        const FloatDepthBias bias =
            depth_is_widened_ ? bias_of_24_bits(raster) : FloatDepthBias{raster.depth_bias, raster.depth_bias_clamp};
        gpu_.vkCmdSetDepthBias(commands_, bias.constant, bias.clamp, raster.slope_scaled_depth_bias);
    }

    void set_depth_stencil(const DepthStencilState& state, const DepthStencilState* before) {
        using State = DepthStencilState;
        const auto changes = [&](auto... parts) { return !before || ((before->*parts != state.*parts) || ...); };
        if (changes(&State::depth)) {
            gpu_.vkCmdSetDepthTestEnable(commands_, state.depth != Compare::none);
            gpu_.vkCmdSetDepthCompareOp(commands_, to_vulkan(state.depth));
        }
        if (changes(&State::depth_write)) gpu_.vkCmdSetDepthWriteEnable(commands_, state.depth_write);
        if (changes(&State::front, &State::back)) set_stencil_faces(state.front, state.back);
        if (changes(&State::stencil_read_mask, &State::back_read_mask))
            set_for_faces(gpu_.vkCmdSetStencilCompareMask, state.stencil_read_mask, state.back_read_mask);
        if (changes(&State::stencil_write_mask, &State::back_write_mask))
            set_for_faces(gpu_.vkCmdSetStencilWriteMask, state.stencil_write_mask, state.back_write_mask);
    }

    void set_stencil_faces(const StencilFace& front, const StencilFace& back) {
        gpu_.vkCmdSetStencilTestEnable(commands_, front.compare != Compare::none || back.compare != Compare::none);
        const auto set_face = [&](VkStencilFaceFlags which, const StencilFace& given) {
            const StencilFace face = given.compare == Compare::none ? StencilFace{} : given;
            gpu_.vkCmdSetStencilOp(commands_, which, to_vulkan(face.fail), to_vulkan(face.pass),
                                   to_vulkan(face.depth_fail), to_vulkan(face.compare));
        };
        set_face(VK_STENCIL_FACE_FRONT_AND_BACK, front);
        if (back != front) set_face(VK_STENCIL_FACE_BACK_BIT, back);
    }

    void set_for_faces(PFN_vkCmdSetStencilReference set, uint8_t front, uint8_t back) {
        set(commands_, VK_STENCIL_FACE_FRONT_AND_BACK, front);
        if (back != front) set(commands_, VK_STENCIL_FACE_BACK_BIT, back);
    }

    DescriptorCache& descriptors_;
    WideDepth& wide_depth_;
    const Batch& batch_;
    const CommandBuffer& buffer_;

    Result<> result_;
    DrawRun run_{gpu_, commands_};
    const Pipeline* pipeline_ = nullptr;
    std::array<SetContents, render_sets>& contents_ = descriptors_.latest;
    std::array<VkDescriptorSet, render_sets> sets_{};
    std::array<uint32_t, render_sets> offset_counts_{};
    std::array<uint32_t, 2 * max_dynamic_offsets> offsets_{};
    uint32_t unbound_sets_ = 0;  ///< As bits.
    std::array<SetVertexBuffer, max_vertex_buffers> vertex_buffers_{};
    uint32_t known_streams_ = 0;    ///< As bits: those of the above that the driver still has, or is about to get.
    uint32_t unbound_streams_ = 0;  ///< Those that it gets at the next draw that has any.
    bool inputs_changed_ = false;   ///< Those of the LooseState, or their strides.
    SetIndexBuffer indices_{};
    std::span<const ScissoredViewport> windows_;
    const SetFixedState* fixed_ = nullptr;
    bool depth_is_widened_ = false;        ///< The pass has a D24S8 target that is held as floats.
    bool binds_buffers_to_draws_ = false;  ///< Such as they may write. Kept only for a software device.
    uint32_t counting_ = no_slot;
};

VkResult reset_counters(const Gpu& gpu, CommandBuffer& buffer, const Batch& batch) {
    for (const QueryType type : {QueryType::occlusion, QueryType::timestamp}) {
        CommandBuffer::Counters& counters = buffer.counters[static_cast<size_t>(type)];
        const uint32_t needed = batch.counters[static_cast<size_t>(type)];
        if (needed > counters.capacity) {
            gpu.vkDestroyQueryPool(gpu.device, counters.pool, nullptr);
            counters = {};
            const VkQueryPoolCreateInfo create{
                .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                .queryType = type == QueryType::occlusion ? VK_QUERY_TYPE_OCCLUSION : VK_QUERY_TYPE_TIMESTAMP,
                .queryCount = std::bit_ceil(std::max(needed, 64U))};
            if (const VkResult result = gpu.make(gpu.vkCreateQueryPool, create, counters.pool); result < 0)
                return result;
            counters.capacity = create.queryCount;
        }
        if (needed) gpu.vkCmdResetQueryPool(buffer.handle, counters.pool, 0, needed);
    }
    return VK_SUCCESS;
}

}  // namespace

CommandBuffer::~CommandBuffer() {
    gpu.vkDestroyCommandPool(gpu.device, pool, nullptr);
    for (const Counters& each : counters) gpu.vkDestroyQueryPool(gpu.device, each.pool, nullptr);
}

Created<backend::CommandBuffer> create_command_buffer(const Gpu& gpu) {
    auto buffer = std::make_unique<CommandBuffer>(gpu);
    const VkCommandPoolCreateInfo create{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, gpu.queue_family};
    VkResult result = gpu.make(gpu.vkCreateCommandPool, create, buffer->pool);
    const VkCommandBufferAllocateInfo request{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, buffer->pool,
                                              VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    if (result >= 0) result = gpu.vkAllocateCommandBuffers(gpu.device, &request, &buffer->handle);
    if (result < 0) return failure(result, "creating a command buffer");
    return {std::move(buffer)};
}

Result<> encode(const Gpu& gpu, DescriptorCache& descriptors, WideDepth& wide_depth, LayoutChanges& layouts,
                const Batch& batch) {
    auto& buffer = static_cast<CommandBuffer&>(*batch.command_buffer);
    descriptors.begin_batch(batch.fence);
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                         VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    VkResult result = gpu.vkResetCommandPool(gpu.device, buffer.pool, 0);
    if (result >= 0) result = gpu.vkBeginCommandBuffer(buffer.handle, &begin);
    if (result >= 0) result = reset_counters(gpu, buffer, batch);
    if (result < 0) return failure(result, "encoding commands");
    if (auto encoded = Encoder(gpu, descriptors, wide_depth, layouts, batch, buffer).run(); !encoded) return encoded;
    return checked(gpu.vkEndCommandBuffer(buffer.handle), "encoding commands");
}

}  // namespace planish::backend::vulkan
