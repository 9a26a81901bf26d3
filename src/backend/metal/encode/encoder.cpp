/// Batches, bindings, dispatches and labels. passes.cpp has the rest of the Encoder.
#include "backend/metal/encode/encoder.h"

#include <fmt/core.h>

#include <cstring>
#include <utility>

#include "backend/metal/enums.h"

namespace planish::backend::metal {
namespace {

/// Of a structured buffer, in Direct3D 11.
constexpr size_t largest_element = 2048;

/// A tile function takes a vertex shader's bindings, and reaches the attachments.
MTLStages stages_of(uint8_t work, MTLStages of_transfers) {
    MTLStages stages{};
    if (work & transfer_work) stages = stages | of_transfers;
    if (work & compute_work) stages = stages | MTLStageDispatch;
    if (work & vertex_work) stages = stages | geometry_stages | MTLStageTile;
    if (work & fragment_work) stages = stages | MTLStageFragment | MTLStageTile;
    return stages;
}

}  // namespace

Result<> Encoder::submit(const Batch& batch) {
    if (progress_.failed()) return progress_.drain();
    try {
        encode(batch);
        return {};
    } catch (const EncodingFailure& failure) {
        progress_.fail(failure.error);
        recorder_.abandon();
        return progress_.drain();
    }
}

void Encoder::encode(const Batch& batch) {
    auto& memory = static_cast<CommandBuffer&>(*batch.command_buffer);
    recorder_.begin_batch(memory);
    memory.timestamps.resize(batch.counters[static_cast<size_t>(QueryType::timestamp)]);
    batch_ = &batch;
    pipeline_ = nullptr;  // That of an earlier batch may have been destroyed.
    visibility_ = nullptr;
    transferred_in_ = MTLStageBlit;
    refused_ = {};
    auto in_order = [&]<typename Command>(const Command& command) {
        if (!std::is_same_v<Command, RenderPass> && !passes_.empty()) run_passes();
        (*this)(command);
    };
    batch.commands.visit(0, batch.commands.size(), in_order);
    if (!passes_.empty()) run_passes();
    recorder_.commit({.fence = batch.fence});
}

void Encoder::operator()(const Barrier& barrier) {
    recorder_.barrier(stages_of(barrier.after, transferred_in_), stages_of(barrier.before, transfer_stages));
}

BufferAt Encoder::zeros() {
    if (!defaults_) {
        constexpr size_t size = largest_element + max_samplers * sizeof(MslSamplerSettings);
        defaults_ = or_throw(create_buffer(recorder_.gpu, size, Storage::upload, "defaults"));
        std::memset(defaults_->mapped, 0, largest_element);
        std::uninitialized_value_construct_n(reinterpret_cast<MslSamplerSettings*>(defaults_->mapped + largest_element),
                                             max_samplers);
    }
    return {defaults_.get()};
}

BufferAt Encoder::plain_sampler_settings() {
    return {zeros().buffer, largest_element};
}

const Argument<MTLTexture>& Encoder::typed_buffer(const Binding& binding) {
    auto& texture = recorder_.memory().typed_buffers[{binding.object, binding.offset, binding.size, binding.format}];
    if (!texture.object) texture = Argument(or_throw(view_as_texture(binding), "a typed buffer"));
    return texture;
}

void Encoder::operator()(const SetPipeline& set) {
    const Pipeline* before = std::exchange(pipeline_, static_cast<const Pipeline*>(set.pipeline));
    // A pass may be resumed before the new shader's Bind, and one with no resources gets none.
    for (size_t stage = 0; before && stage < state_.binds.size(); ++stage) {
        if (before->layouts[stage] != pipeline_->layouts[stage]) {
            state_.binds[stage] = nullptr;
            state_.emulates[stage] = false;
        }
    }
    if (pipeline_->program.kind == ProgramKind::compute) {
        recorder_.compute()->setComputePipelineState(pipeline_->state->as<MTLComputePipelineState>());
    } else {
        recorder_.set_pipeline_kind(pipeline_->program.kind);
        state_.changed = true;
    }
    for (const FunctionTable& table : pipeline_->tables) recorder_.bind(table.stage, table.index, table.argument);
}

void Encoder::operator()(const Bind& bind) {
    const Stage stage = bind.stage;
    if (stage != Stage::compute) state_.binds[static_cast<size_t>(stage)] = &bind;
    const Layout& layout = *pipeline_->layouts[static_cast<size_t>(stage)];
    const Msl& indices = layout.indices;
    std::array<uint32_t, 31> sizes{};
    std::array<const Sampler*, max_samplers> samplers{};
    bool has_settings = false, emulates = false;

    const Layout*& refused = refused_[static_cast<size_t>(stage)];
    refused = nullptr;
    const auto check_read_write = [&](Format format) {
        if (can_read_and_write(recorder_.gpu, format)) return;
        refused = &layout;
        recorder_.gpu.report_unsupported(
            fmt::format("shader '{}' both reads and writes {}, which Metal cannot do on this GPU; read a copy, or use "
                        "a format such as r32_float",
                        layout.label, info(format).name));
    };

    const Slot* slot = layout.slots.data();
    for (const Binding& binding : CommandList::after<Binding>(bind, bind.count)) {
        const auto [kind, index, read_write] = *slot++;
        const bool is_typed = kind == ResourceKind::typed_buffer || kind == ResourceKind::rw_typed_buffer;
        if (!binding.object && (is_typed || kind == ResourceKind::texture || kind == ResourceKind::rw_texture)) {
            recorder_.bind(stage, index, Argument<MTLTexture>());
            emulates |= kind == ResourceKind::texture;
            continue;
        }
        if (read_write) {
            check_read_write(kind == ResourceKind::rw_texture ? static_cast<const View*>(binding.object)->format
                                                              : binding.format);
        }
        switch (kind) {
        case ResourceKind::constant_buffer:
        case ResourceKind::buffer:
        case ResourceKind::rw_buffer:
            sizes[index] = binding.size;
            if (binding.object) {
                recorder_.bind(stage, index, BufferAt{static_cast<const Buffer*>(binding.object), binding.offset});
            } else {
                // It is never touched, but Metal wants room for an element, and would order the zeros' "writes".
                recorder_.bind(stage, index,
                               kind == ResourceKind::rw_buffer ? recorder_.scratch(largest_element) : zeros());
            }
            break;
        case ResourceKind::texture:
        case ResourceKind::rw_texture:
            recorder_.bind(stage, index, static_cast<const View*>(binding.object)->texture);
            break;
        case ResourceKind::typed_buffer:
        case ResourceKind::rw_typed_buffer: recorder_.bind(stage, index, typed_buffer(binding)); break;
        case ResourceKind::sampler: {
            const Sampler& sampler = *static_cast<const Sampler*>(binding.object);
            samplers[index] = &sampler;
            has_settings |= sampler.needs_settings();
            emulates |= sampler.is_emulated();
            recorder_.bind(stage, index, sampler.plain);
            if (layout.is_native) {
                if (!sampler.is_emulated()) break;
                recorder_.gpu.report_unsupported(
                    "Metal's samplers have no LOD bias and only black or white borders, so "
                    "native shader '" +
                    layout.label + "' must apply its own");
            } else if (const uint32_t twin = indices.white_sampler_index(index); twin != no_binding) {
                recorder_.bind(stage, twin, sampler.white);
            } else if (sampler.settings.has_border != 0) {
                recorder_.gpu.report_unsupported(
                    "on Metal a border colour other than black or white takes a second sampler slot, and shader '" +
                    layout.label + "' has none left; let its textures share samplers");
            }
            break;
        }
        }
    }

    if (stage != Stage::compute)
        state_.changed |= std::exchange(state_.emulates[static_cast<size_t>(stage)], emulates) != emulates;
    if (indices.sizes_index != no_binding) recorder_.bind(stage, indices.sizes_index, recorder_.upload(sizes));
    if (indices.sampler_settings_index == no_binding) return;
    if (!has_settings) return recorder_.bind(stage, indices.sampler_settings_index, plain_sampler_settings());
    const BufferAt settings = recorder_.scratch(indices.sampler_count * sizeof(MslSamplerSettings));
    for (uint32_t index = 0; index < indices.sampler_count; ++index)
        new (settings.data() + index * sizeof(MslSamplerSettings)) MslSamplerSettings(samplers[index]->settings);
    recorder_.bind(stage, indices.sampler_settings_index, settings);
}

bool Encoder::is_refused(Stage stage) const {
    const Layout* refused = refused_[static_cast<size_t>(stage)];
    return refused && refused == pipeline_->layouts[static_cast<size_t>(stage)];
}

void Encoder::operator()(const Dispatch& dispatch) {
    if (render_) return dispatch_in_pass(dispatch);
    if (is_refused(Stage::compute)) return;
    recorder_.compute()->dispatch(MTLSize{dispatch.x, dispatch.y, dispatch.z}, pipeline_->program.first.threads);
}

void Encoder::operator()(const DispatchIndirect& dispatch) {
    if (is_refused(Stage::compute)) return;
    recorder_.queue.dispatch_indirect({&downcast(dispatch.arguments), dispatch.offset},
                                      pipeline_->program.first.threads);
}

// Apple's GPUs cannot take the time inside a pass, but every GPU tells when a command buffer ended.
void Encoder::operator()(const Timestamp& timestamp) {
    recorder_.commit({.timestamp = &recorder_.memory().timestamps[timestamp.slot]});
    if (render_) resume_pass();
}

void Encoder::operator()(const PushLabel& push) {
    recorder_.push_label({CommandList::after<char>(push, push.length).data(), push.length});
}

void Encoder::operator()(const PopLabel&) {
    recorder_.pop_label();
}

}  // namespace planish::backend::metal
