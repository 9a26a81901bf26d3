/// The Encoder's render passes and draws.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "backend/metal/encode/encoder.h"
#include "backend/metal/encode/indirect_draws.h"
#include "backend/metal/enums.h"
#include "backend/texels.h"

namespace planish::backend::metal {
namespace {

/// Well below the 64 KiB that every GPU can reach (ANGLE's limit_max_visibility_query_offset), because all are zeroed:
/// Apple's GPUs write nothing for a query with no draws (Dawn's MetalFillEmptyOcclusionQueriesWithZero).
constexpr uint32_t visibility_cells = max_unbroken_slots;

/// Beyond this an Apple GPU shrinks its tiles, which costs more than another encoder.
constexpr uint32_t shared_tile_bytes = 16;

/// From Apple's Metal feature set tables. Zero is no limit.
NSUInteger max_object_groups(const Gpu& gpu) {
    return gpu.apple_silicon ? 0 : 1024;
}

uint32_t tile_bytes(const RenderPass& pass) {
    uint32_t bytes = 0;
    for (const Format format : pass.formats.colors) {
        if (format != Format::none) bytes += round_up<uint32_t>(info(format).block_bytes, 4) * pass.formats.samples;
    }
    return bytes;
}

bool discards_any(const RenderPass& pass) {
    const auto colors = CommandList::after<Attachment>(pass, pass.color_count);
    return std::any_of(colors.begin(), colors.end(), [](const Attachment& each) { return each.store != Store::keep; });
}

Ref<MTLStencilDescriptor> describe_stencil(const StencilFace& face, uint8_t read_mask, uint8_t write_mask) {
    if (face.compare == Compare::none) return {};
    auto described = make<MTLStencilDescriptor>();
    described->setCompareFunction(to_metal(face.compare));
    described->setStencilFailureOperation(to_metal(face.fail));
    described->setDepthFailureOperation(to_metal(face.depth_fail));
    described->setPassOperation(to_metal(face.pass));
    described->setReadMask(read_mask);
    described->setWriteMask(write_mask);
    return described;
}

}  // namespace

// Passes with no barrier between them do not depend on each other. With Metal 4's mapping of colour attachments they
// can share an encoder, each with attachments of its own. A tile function cannot be mapped.
bool Encoder::joins_passes(const RenderPass& next) const {
    if (!recorder_.gpu.is_metal4()) return false;
    const auto shape = [](const RenderPass& pass) {
        return std::tuple(pass.width, pass.height, pass.layers, pass.formats.samples, pass.formats.depth);
    };
    uint32_t attachments = next.color_count, bytes = tile_bytes(next), slots = next.occlusion_slots;
    bool breakable = next.breakable, discards = discards_any(next);
    for (const RenderPass* pass : passes_) {
        if (shape(*pass) != shape(next) || pass->color_count == 0 || pass->tile_work || next.tile_work) return false;
        attachments += pass->color_count;
        bytes += tile_bytes(*pass);
        slots += pass->occlusion_slots;
        breakable |= pass->breakable;
        discards |= discards_any(*pass);
    }
    if (discards && (breakable || slots > visibility_cells)) return false;
    return next.formats.depth == Format::none && next.color_count > 0 && attachments <= max_targets &&
           bytes <= shared_tile_bytes;
}

void Encoder::operator()(const RenderPass& pass) {
    if (!passes_.empty() && !joins_passes(pass)) run_passes();
    passes_.push_back(&pass);
}

void Encoder::run_passes() {
    indexed_arguments_ = clamp_indexed_indirect_draws(recorder_, shaders_, batch_->draws, passes_);
    next_indexed_arguments_ = 0;
    prepare_targets();
    open_passes();
    uint32_t first_attachment = 0;
    for (const RenderPass* pass : passes_) {
        state_ = {pass, first_attachment};
        pipeline_ = nullptr;
        recorder_.queue.map_targets(first_attachment);
        batch_->draws.visit(pass->begin, pass->end, *this);
        if (state_.counting != no_slot) (*this)(CountSamples{no_slot});
        first_attachment += pass->color_count;
    }
    target_workarounds_.after_pass();
    passes_.clear();
    render_ = nullptr;
}

void Encoder::prepare_targets() {
    targets_.clear();
    uint32_t first_attachment = 0;
    for (const RenderPass* pass : passes_) {
        const bool depth = pass->formats.depth != Format::none;
        const auto attachments = CommandList::after<Attachment>(*pass, pass->color_count + depth);
        for (uint32_t i = 0; i < attachments.size(); ++i) {
            if (!attachments[i].view) continue;
            Target target{static_cast<const View*>(attachments[i].view)->plane,
                          i < pass->color_count ? pass->formats.colors[i] : pass->formats.depth, attachments[i]};
            // Other passes may be reading it, and only in tile memory does a discard leave it alone.
            if (i == pass->color_count && pass->read_only_depth && !recorder_.gpu.apple_silicon)
                target.loads.store = target.loads.stencil_store = Store::keep;
            targets_.emplace_back(first_attachment + i,
                                  target_workarounds_.before_pass(target, pass->layers, pass->formats.samples));
        }
        first_attachment += pass->color_count;
    }
}

void Encoder::open_passes() {
    const auto described = recorder_.queue.new_pass();
    const RenderPass& first = *passes_.front();
    set_area(described, first.width, first.height, first.layers, first.formats.samples);
    for (auto& [index, target] : targets_) {
        attach(described, index, target);
        target.loads.load = target.loads.stencil_load = Load::keep;  // A pass that is resumed keeps what it has drawn.
    }
    if (batch_->counters[static_cast<size_t>(QueryType::occlusion)]) {
        uint32_t slots = 0;
        for (const RenderPass* pass : passes_) slots += pass->occlusion_slots;
        if (!visibility_ || visibility_used_ + std::clamp(slots, 1U, visibility_cells) > visibility_cells) {
            visibility_ = &recorder_.take_page();
            std::memset(visibility_->mapped, 0, visibility_cells * sizeof(uint64_t));
            visibility_used_ = 0;
        }
        described->setVisibilityResultBuffer(visibility_->object);
    }
    render_ = recorder_.render(described);
}

void Encoder::resume_pass() {
    recorder_.barrier();
    open_passes();
    state_.applied = nullptr;
    recorder_.queue.map_targets(state_.first_attachment);
    if (state_.windows) (*this)(*state_.windows);
    if (state_.fixed) (*this)(*state_.fixed);
    if (state_.counting != no_slot) count_samples();
    if (!pipeline_) return;
    (*this)(SetPipeline{pipeline_});
    for (const Bind* bind : state_.binds) {
        if (bind) (*this)(*bind);
    }
}

void Encoder::operator()(const CountSamples& count) {
    state_.counting = count.slot;
    if (count.slot == no_slot) return render_->setVisibilityResultMode(MTLVisibilityResultModeDisabled, 0);
    if (visibility_used_ == visibility_cells) return resume_pass();
    count_samples();
}

void Encoder::count_samples() {
    const size_t offset = visibility_used_++ * sizeof(uint64_t);
    recorder_.memory().sample_counts.emplace_back(state_.counting,
                                                  reinterpret_cast<const uint64_t*>(visibility_->mapped + offset));
    render_->setVisibilityResultMode(MTLVisibilityResultModeCounting, offset);
}

void Encoder::operator()(const SetViewports& set) {
    state_.windows = &set;
    std::array<MTLViewport, max_viewports> viewports;
    std::array<MTLScissorRect, max_viewports> scissors;
    size_t count = 0;
    for (const auto& [view, scissor] : CommandList::after<ScissoredViewport>(set, set.count)) {
        viewports[count] = {view.x,
                            view.y,
                            view.width,
                            view.height,
                            lifted(view.min_depth, state_.applied_lift),
                            lifted(view.max_depth, state_.applied_lift)};
        scissors[count++] = {NSUInteger(scissor.x), NSUInteger(scissor.y), scissor.width, scissor.height};
    }
    render_->setViewports(viewports.data(), count);
    render_->setScissorRects(scissors.data(), count);
}

MTLDepthStencilState* Encoder::depth_stencil_state(DepthStencilState state) {
    // Metal refuses a test that the pass has no attachment for.
    const RenderPass& pass = *state_.pass;
    if (pass.formats.depth == Format::none) state.depth = Compare::none;
    if (!has_stencil(pass.formats.depth)) state.front = state.back = {};
    if (state.depth == Compare::none || pass.read_only_depth) state.depth_write = false;
    if (pass.read_only_depth) state.stencil_write_mask = state.back_write_mask = 0;
    // Apple's GPUs take a sample that is masked by a shader that writes depth for one that failed the depth test
    // (MoltenVK's MVKMTLStencilDescriptorData::simplify).
    if (state.depth == Compare::none || state.depth == Compare::always) {
        state.front.depth_fail = StencilOp::keep;
        state.back.depth_fail = StencilOp::keep;
    }

    auto& made = depth_stencil_states_[std::bit_cast<std::array<uint8_t, sizeof state>>(state)];
    if (made) return made;
    const auto described = make<MTLDepthStencilDescriptor>();
    described->setDepthCompareFunction(to_metal(state.depth));
    described->setDepthWriteEnabled(state.depth_write);
    described->setFrontFaceStencil(describe_stencil(state.front, state.stencil_read_mask, state.stencil_write_mask));
    described->setBackFaceStencil(describe_stencil(state.back, state.back_read_mask, state.back_write_mask));
    made = or_throw(recorder_.gpu.device->newDepthStencilState(described), "a depth-stencil state");
    return made;
}

void Encoder::operator()(const SetFixedState& set) {
    state_.fixed = &set;
    const RasterState& raster = set.raster;
    render_->setDepthStencilState(depth_stencil_state(set.depth_stencil));
    render_->setStencilReferences(set.stencil_reference, set.back_stencil_reference.value_or(set.stencil_reference));
    render_->setCullMode(to_metal(raster.cull));
    render_->setFrontFacingWinding(raster.front_counter_clockwise ? MTLWindingCounterClockwise : MTLWindingClockwise);
    render_->setTriangleFillMode(raster.wireframe ? MTLTriangleFillModeLines : MTLTriangleFillModeFill);
    render_->setDepthClipMode(raster.depth_clamp ? MTLDepthClipModeClamp : MTLDepthClipModeClip);
    state_.bias = state_.pass->formats.depth == Format::d24_unorm_s8_uint
                      ? bias_of_24_bits(raster)
                      : FloatDepthBias{raster.depth_bias, raster.depth_bias_clamp};
    render_->setDepthBias(state_.bias.constant, raster.slope_scaled_depth_bias, state_.bias.clamp);
    const auto [red, green, blue, alpha] = set.blend_constant;
    render_->setBlendColor(red, green, blue, alpha);
}

void Encoder::operator()(const SetVertexBuffer& set) {
    state_.streams[set.slot] = &set;
    state_.changed = true;
}

void Encoder::operator()(const SetIndexBuffer& set) {
    state_.indices = &set;
}

void Encoder::bind_vertex_limits() {
    const Layout* layout = pipeline_->layouts[static_cast<size_t>(Stage::vertex)];
    if (!layout || layout->indices.vertex_limits_index == no_binding) return;
    std::array<MslVertexLimit, max_vertex_attributes> limits{};
    size_t count = 1;
    for (const VertexInput& input : pipeline_->program.desc.inputs) {
        const SetVertexBuffer& stream = *state_.streams[input.slot];
        const FormatInfo& format = info(input.format);
        const uint32_t elements = elements_within(stream.size, input.offset + format.block_bytes, stream.stride);
        limits[input.location] = {elements, input.instance_step, format.channels < 4};
        count = std::max<size_t>(count, input.location + 1);
    }
    recorder_.bind(Stage::vertex, layout->indices.vertex_limits_index,
                   recorder_.upload(std::span(limits).first(count)));
}

void Encoder::lift_depth_range() {
    const bool draws_triangles =
        pipeline_->primitive == MTLPrimitiveTypeTriangle || pipeline_->primitive == MTLPrimitiveTypeTriangleStrip;
    const float lift = draws_triangles ? state_.bias.lift : 0;
    if (std::exchange(state_.applied_lift, lift) != lift && state_.windows) (*this)(*state_.windows);
}

// A stream's index depends on the pipeline, so it is bound at the draw.
bool Encoder::prepare_draw() {
    if (is_refused(Stage::vertex) || is_refused(Stage::pixel)) return false;
    lift_depth_range();
    if (!state_.changed) return true;
    for (size_t i = 0; i < pipeline_->stream_slots.size(); ++i) {
        const SetVertexBuffer& stream = *state_.streams[pipeline_->stream_slots[i]];
        const BufferAt at{&downcast(stream.buffer), stream.offset};
        if (stream.stride) {
            recorder_.bind_stream(stream_index(i), at, stream.stride);
        } else {
            recorder_.bind(Stage::vertex, stream_index(i), at);
        }
    }
    bind_vertex_limits();
    const bool is_plain = state_.emulates == decltype(state_.emulates){} && pipeline_->has_plain_state;
    auto* wanted = (is_plain ? pipeline_->plain_state : pipeline_->state)->as<MTLRenderPipelineState>();
    if (std::exchange(state_.applied, wanted) != wanted) render_->setRenderPipelineState(wanted);
    state_.changed = false;
    return true;
}

void Encoder::operator()(const Draw& draw) {
    if (!prepare_draw()) return;
    render_->draw(pipeline_->primitive, draw.first_vertex, draw.vertices, draw.instances, draw.first_instance);
}

void Encoder::dispatch_in_pass(const Dispatch& dispatch) {
    if (!prepare_draw()) return;
    const Program& program = pipeline_->program;
    if (program.kind == ProgramKind::mesh) {
        const NSUInteger groups = count_of({dispatch.x, dispatch.y, dispatch.z});
        const NSUInteger limit = program.object.function
                                     ? max_object_groups(recorder_.gpu)
                                     : pipeline_->state->as<MTLRenderPipelineState>()->maxMeshGroups();
        if (limit && groups > limit) {
            return recorder_.gpu.report_unsupported(
                fmt::format("mesh shader '{}' is drawn with {} groups, and this GPU allows {}; split the draw",
                            program.label, groups, limit));
        }
        return render_->drawMesh(MTLSize{dispatch.x, dispatch.y, dispatch.z},
                                 program.object.function ? program.object.threads : MTLSize{1, 1, 1},
                                 program.first.threads);
    }
    const MTLSize tile{render_->tileWidth(), render_->tileHeight(), 1};
    const MTLSize threads = count_of(program.first.threads) ? program.first.threads : tile;
    if (threads.width <= tile.width && threads.height <= tile.height && threads.depth == 1)
        return render_->dispatchTiles(threads);
    recorder_.gpu.report_unsupported(fmt::format("tile shader '{}' has more threads than this pass's tiles of {} by {}",
                                                 program.label, tile.width, tile.height));
}

void Encoder::operator()(const DrawIndexed& draw) {
    if (!prepare_draw()) return;
    const auto [buffer, offset, type] = *state_.indices;
    const size_t first = size_t{draw.first_index} * (type == IndexType::uint16 ? 2 : 4);
    recorder_.queue.draw_indexed(pipeline_->primitive, to_metal(type), {&downcast(buffer), offset + first}, draw);
}

void Encoder::operator()(const DrawIndirect& draw) {
    const BufferAt arguments =
        draw.indexed ? indexed_arguments_[next_indexed_arguments_++] : BufferAt{&downcast(draw.arguments), draw.offset};
    if (!prepare_draw()) return;
    if (!draw.indexed) return recorder_.queue.draw_indirect(pipeline_->primitive, arguments);
    const auto [buffer, offset, type] = *state_.indices;
    recorder_.queue.draw_indexed_indirect(pipeline_->primitive, to_metal(type), {&downcast(buffer), offset}, arguments);
}

}  // namespace planish::backend::metal
