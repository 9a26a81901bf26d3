/// Render passes, and the clears that become their load actions.
#include <bit>
#include <cmath>
#include <tuple>

#include "context/immediate_context.h"
#include "context/polygon_modes.h"

namespace planish {
namespace context {
namespace {

using backend::Load;

/// More than a frame keeps waiting at once, and few enough to search.
constexpr size_t max_pending_clears = 32;

auto last_clear_of(auto& clears, const TextureRecord* texture) {
    return std::find_if(clears.rbegin(), clears.rend(),
                        [&](const auto& clear) { return clear.surface.texture == texture; });
}

/// Whether a clear leaves the same bytes through either view. Zero and one are the same in sRGB.
bool clears_alike(const Surface& cleared, const Color& color, const Surface& drawn) {
    if (cleared.view == drawn.view) return true;
    const bool same_texels = cleared.usages.first == drawn.usages.first && cleared.layers == drawn.layers &&
                             drawn.texture->desc.type != TextureType::texture_3d;
    const bool is_exact =
        std::all_of(color.begin(), color.begin() + 3, [](double each) { return each <= 0 || each >= 1; });
    return same_texels &&
           (cleared.format == drawn.format || (is_exact && to_linear(cleared.format) == to_linear(drawn.format)));
}

/// With this many bytes of commands, a batch is submitted at the next boundary between passes. One with a memoryless
/// texture waits far longer for the end of the frame, which spares that texture its store.
constexpr size_t worthwhile_batch = 256 << 10;

/// Up to this size, copying the rest of a buffer to rename it is cheaper than splitting a pass.
constexpr uint32_t largest_partial_rename = 64 << 10;

bool has_own_area(const Targets& targets) {
    return targets.width && targets.height;
}

bool check_own_area(Validator& check, const DeviceInfo& limits, const Targets& targets) {
    if (std::max(targets.width, targets.height) > limits.max_texture_size || targets.layers == 0 ||
        targets.layers > limits.max_texture_layers) {
        return check.fail(ErrorCode::out_of_bounds, "an area of {}x{} with {} layers is more than a target can have",
                          targets.width, targets.height, targets.layers);
    }
    return (std::has_single_bit(targets.samples) && targets.samples & limits.sample_counts_without_targets) ||
           check.fail(ErrorCode::unsupported_feature, "this device cannot draw with {} samples and no target",
                      targets.samples);
}

/// Leaves what a back end reads: one fill, one bias and one winding, and masks for each face.
void resolve_faces(backend::SetFixedState& state, Conventions conventions) {
    RasterState& raster = state.raster;
    // The picture is stored upside down, which reverses every winding.
    if (conventions == Conventions::opengl) raster.front_counter_clockwise = raster.front_clockwise;
    raster.front_counter_clockwise ^= raster.flip_y;
    raster.wireframe = visible_fill(raster) == Fill::lines;
    if (!is_visibly_biased(raster)) raster.depth_bias = raster.slope_scaled_depth_bias = 0;
    // Triangles have been hidden by the scissor.
    if (raster.cull == Cull::both) raster.cull = Cull::none;
    if (DepthStencilState& tests = state.depth_stencil; !std::exchange(tests.separate_back_masks, true)) {
        tests.back_read_mask = tests.stencil_read_mask;
        tests.back_write_mask = tests.stencil_write_mask;
    }
}

}  // namespace

Rect clipped(const Rect& rect, uint32_t width, uint32_t height) {
    const auto x = [&](int64_t at) { return static_cast<int32_t>(std::clamp<int64_t>(at, 0, width)); };
    const auto y = [&](int64_t at) { return static_cast<int32_t>(std::clamp<int64_t>(at, 0, height)); };
    return {x(rect.x), y(rect.y), static_cast<uint32_t>(x(int64_t{rect.x} + rect.width) - x(rect.x)),
            static_cast<uint32_t>(y(int64_t{rect.y} + rect.height) - y(rect.y))};
}

bool Passes::can_join(bool counted) const {
    if (!open_ || sealed_ || targets_ != state_.bound.targets) return false;
    if (pass_.count == 0 && !has_own_area(targets_)) {
        const bool has_effect = state_.bound.viewport_count && (state_.writes || counted);
        if (!has_effect || viewport_extent() != std::pair(pass_.command.width, pass_.command.height)) return false;
    }
    return !draw_races();
}

bool Passes::prepare(bool counted) {
    if (!can_join(counted)) {
        end();
        submit_if_due();
        if (!begin(counted)) {
            batches_.hazards.abandon_scope();
            return false;
        }
    }
    if (state_.writes) note_writes();
    const bool checks_each_draw = has_writes_ || pass_.count == 0;
    state_.dirty = checks_each_draw ? state_.dirty | dirty_targets : state_.dirty & ~dirty_targets;
    return true;
}

std::pair<uint32_t, uint32_t> Passes::viewport_extent() const {
    const Viewport& view = state_.bound.viewports[0];
    const auto limit = static_cast<float>(state_.device.backend->info().max_texture_size);
    const auto extent = [&](float end) { return static_cast<uint32_t>(std::clamp(std::ceil(end), 1.0F, limit)); };
    return {extent(view.x + view.width), extent(view.y + view.height)};
}

uint64_t Passes::marks() const {
    return marks_ + batches_.counters(QueryType::occlusion);
}

std::optional<Surface> Passes::find_surface(const TextureView& view, bool depth) {
    TextureRecord* texture = check_.find(view.texture);
    const ViewRecord* found =
        texture ? check_.find_view(*texture, view, backend::ViewUse::target, TextureShape::none) : nullptr;
    if (!found) return {};
    if (has_depth(found->desc.format) != depth)
        return check_.fail(ErrorCode::format_mismatch, "{} is used for {}, but does not have such a format",
                           name_of(*texture), depth ? "depth" : "colour");
    const Box box = mip_box(texture->desc, found->desc.first_mip);
    return Surface{texture,   found->view.get(), found->usages,     found->desc.format,
                   box.width, box.height,        found->desc.layers};
}

bool Passes::add_target(const TextureView& view, uint32_t index) {
    const bool depth = index == max_targets;
    const std::optional<Surface> found = find_surface(view, depth);
    if (!found) return false;
    const Surface& surface = *found;
    if (pass_.command.width == 0) {
        pass_.command.width = surface.width;
        pass_.command.height = surface.height;
        pass_.command.layers = surface.layers;
        pass_.command.formats.samples = surface.texture->desc.samples;
    }
    // OpenGL draws to the area that all its targets have.
    const bool intersects = state_.device.conventions == Conventions::opengl;
    if (intersects) {
        pass_.command.width = std::min(pass_.command.width, surface.width);
        pass_.command.height = std::min(pass_.command.height, surface.height);
    }
    const bool fits = depth || intersects
                          ? surface.width >= pass_.command.width && surface.height >= pass_.command.height
                          : surface.width == pass_.command.width && surface.height == pass_.command.height;
    if (!fits || surface.texture->desc.samples != pass_.command.formats.samples) {
        return check_.fail(ErrorCode::target_mismatch,
                           "{} is {}x{} with {} samples, but the first target is {}x{} with {}; make them agree",
                           name_of(*surface.texture), surface.width, surface.height, surface.texture->desc.samples,
                           pass_.command.width, pass_.command.height, pass_.command.formats.samples);
    }
    if (depth && surface.texture->desc.present_only && !expendable_) {
        return check_.fail(ErrorCode::target_mismatch, "{} is present_only, so the colour targets must be too",
                           name_of(*surface.texture));
    }
    expendable_ &= surface.texture->desc.present_only;
    const bool volume = surface.texture->desc.type == TextureType::texture_3d;
    if (!volume && batches_.hazards.conflicts_with_scope(surface.usages, Access::write)) {
        return check_.fail(ErrorCode::target_mismatch, "{} is bound as two targets; unbind one",
                           name_of(*surface.texture));
    }
    batches_.hazards.use(surface.usages, depth && pass_.command.read_only_depth ? Access::read : Access::write,
                         backend::fragment_work);
    pass_.command.layers = std::min(pass_.command.layers, surface.layers);
    (depth ? pass_.command.formats.depth : pass_.command.formats.colors[index]) = surface.format;
    if (!depth) {
        while (pass_.count < index) pass_.surfaces[pass_.count++] = {};
        pass_.command.color_count = index + 1;
    }
    pass_.surfaces[pass_.count++] = surface;
    return true;
}

bool Passes::begin(bool counted) {
    const Targets& targets = state_.bound.targets;
    pass_.command = {.read_only_depth = targets.read_only_depth, .layers = 1, .begin = batches_.draws().size()};
    pass_.count = 0;
    expendable_ = true;

    // Every target is checked before any clear is taken.
#pragma GCC unroll 8
    for (uint32_t index = 0; index < max_targets; ++index) {
        if (!targets.colors[index].empty() && !add_target(targets.colors[index], index)) return false;
    }
    if (!targets.depth.empty() && !add_target(targets.depth, max_targets)) return false;

    if (pass_.command.width == 0 && has_own_area(targets)) {
        if (!check_own_area(check_, state_.device.backend->info(), targets)) return false;
        pass_.command.width = targets.width;
        pass_.command.height = targets.height;
        pass_.command.layers = targets.layers;
        pass_.command.formats.samples = static_cast<uint8_t>(targets.samples);
    } else if (pass_.command.width == 0) {
        if (state_.bound.viewport_count == 0 || (!state_.writes && !counted)) {
            return check_.fail(ErrorCode::missing_target,
                               "no target is set; call set_target or, to write u registers alone, set_viewport");
        }
        std::tie(pass_.command.width, pass_.command.height) = viewport_extent();
    }

    for (uint32_t index = 0; index < pass_.count; ++index) attach(pass_.surfaces[index], pass_.attachments[index]);
    pass_.marks = marks();
    first_occlusion_slot_ = batches_.counters(QueryType::occlusion);
    first_timestamp_slot_ = batches_.counters(QueryType::timestamp);
    sealed_ = false;
    targets_ = targets;
    open_ = true;
    return true;
}

void Passes::attach(const Surface& surface, backend::Attachment& attachment) {
    attachment = {surface.view};
    if (!surface.texture) return;
    if (surface.texture->pending_clears) take_clear(surface, attachment);
    if (!(pass_.command.read_only_depth && has_depth(surface.format))) log_.skip_loads(surface, attachment);
}

void Passes::take_clear(const Surface& surface, backend::Attachment& attachment) {
    // A load action clears the pass's area, so it can stand in only for a clear of just that.
    const auto last = last_clear_of(clears_, surface.texture);
    if (clears_alike(last->surface, last->attachment.clear, surface) &&
        !(pass_.command.read_only_depth && has_depth(surface.format)) && surface.width == pass_.command.width &&
        surface.height == pass_.command.height && surface.layers == pass_.command.layers) {
        attachment = last->attachment;
        attachment.view = surface.view;
        clears_.erase(std::next(last).base());
        --surface.texture->pending_clears;
        ++state_.totals.folded_clears;
    }
    if (surface.texture->pending_clears) run_clears(surface.texture);
}

void Passes::end() {
    if (!open_) return;
    stop_timer();
    open_ = false;
    pass_.command.occlusion_slots = batches_.counters(QueryType::occlusion) - first_occlusion_slot_;
    pass_.command.breakable = pass_.command.occlusion_slots > backend::max_unbroken_slots ||
                              batches_.counters(QueryType::timestamp) != first_timestamp_slot_;
    pass_.movable = !std::exchange(has_writes_, false);
    log_.close(pass_);
    state_.dirty = dirty_everything;
    for (BufferRecord* buffer : renamed_) {
        const Slice from = std::exchange(buffer->at, Slice::of(*buffer->home));
        batches_.transfer(backend::CopyBuffer{buffer->at.buffer, from.buffer, 0, from.offset, buffer->desc.size}, {},
                          UsageRange::of(buffer->usage));
    }
    renamed_.clear();
}

void Passes::defer_clear(const Surface& surface, Load load, Load stencil_load, const Color& color) {
    if (batches_.hazards.conflicts_with_scope(surface.usages, Access::write)) end();
    const uint8_t aspects =
        (load == Load::clear ? color_or_depth_aspect : 0) | (stencil_load == Load::clear ? stencil_aspect : 0);
    log_.discard(*surface.texture, surface.usages, aspects);
    submit_if_due();
    const auto last = last_clear_of(clears_, surface.texture);
    if (last == clears_.rend() || last->surface.view != surface.view) {
        if (clears_.size() == max_pending_clears) run_clears(nullptr);
        clears_.push_back({surface, {surface.view, load, stencil_load, color}});
        ++surface.texture->pending_clears;
        return;
    }
    backend::Attachment& merged = last->attachment;
    const double stencil = stencil_load == Load::clear ? color[1] : merged.clear[1];
    if (load == Load::clear) merged.clear = color;
    if (has_depth(surface.format)) merged.clear[1] = stencil;
    merged.load = std::max(merged.load, load);
    merged.stencil_load = std::max(merged.stencil_load, stencil_load);
}

void Passes::run_clears(const TextureRecord* texture) {
    std::erase_if(clears_, [&](const PendingClear& clear) {
        const Surface& surface = clear.surface;
        if (texture && surface.texture != texture) return false;
        Pass pass{.count = 1, .attachments = {clear.attachment}, .surfaces = {surface}};
        backend::RenderPass& command = pass.command;
        command = {.width = surface.width, .height = surface.height, .layers = surface.layers};
        command.color_count = has_depth(surface.format) ? 0 : 1;
        (command.color_count ? command.formats.colors[0] : command.formats.depth) = surface.format;
        command.formats.samples = surface.texture->desc.samples;
        log_.skip_loads(surface, pass.attachments[0]);
        batches_.hazards.order(backend::fragment_work, {}, surface.usages, batches_.commands());
        log_.add(pass);
        --surface.texture->pending_clears;
        return true;
    });
}

backend::ScissoredViewport Passes::viewport(uint32_t index) const {
    const uint32_t width = pass_.command.width, height = pass_.command.height;
    backend::ScissoredViewport placed{{0, 0, static_cast<float>(width), static_cast<float>(height)},
                                      {0, 0, width, height}};
    const BoundState& bound = state_.bound;
    if (bound.viewport_count) placed.viewport = bound.viewports[index];
    if (bound.scissor_count && bound.fixed.raster.scissor)
        placed.scissor = index < bound.scissor_count ? clipped(bound.scissors[index], width, height) : Rect{};
    if (placed.viewport.width == 0 || placed.viewport.height == 0) return {{0, 0, 1, 1}, {}};
    return placed;
}

void Passes::record_viewports() {
    const uint32_t count = std::max(state_.bound.viewport_count, 1U);
    auto* viewports = batches_.draws().push<backend::ScissoredViewport>(backend::SetViewports{count}, count);
    for (uint32_t i = 0; i < count; ++i) viewports[i] = viewport(i);
}

void Passes::record_fixed_state(const backend::SetFixedState& given) {
    // It is changed where it lies, since a copy of what has just been stored in parts would stall.
    const size_t position = batches_.draws().size();
    batches_.draws().push(given);
    auto& state = batches_.draws().at<backend::SetFixedState>(position);
    resolve_faces(state, state_.device.conventions);
    if (RasterState& raster = state.raster; raster.absolute_depth_bias) {
        // Steps vary with the depth and the driver, so where the clamp is free it cuts too many down to the exact bias.
        if (raster.slope_scaled_depth_bias == 0 && raster.depth_bias_clamp == 0) {
            raster.depth_bias_clamp = raster.depth_bias;
            raster.depth_bias *= 0x1p16F;
        }
        // A float has as many steps from 0.5 up as 24 bits have.
        raster.depth_bias *= pass_.command.formats.depth == Format::d16_unorm ? 0x1p16F : 0x1p24F;
    }
    if (pass_.command.read_only_depth) {
        state.depth_stencil.depth_write = false;
        state.depth_stencil.stencil_write_mask = state.depth_stencil.back_write_mask = 0;
    }
}

void Passes::start_timer(QueryRecord& start, QueryRecord& stop) {
    start.type = stop.type = QueryType::timestamp;
    batches_.record_timestamp(start, in_order());
    timer_stop_ = &stop;
}

void Passes::stop_timer() {
    if (timer_stop_) batches_.record_timestamp(*std::exchange(timer_stop_, nullptr), in_order());
}

UsageRange Passes::settle(BufferRecord& buffer, Access access) {
    buffer.last_use = batches_.fence();
    if (buffer.desc.memory == Memory::dynamic) return {};
    if (access == Access::write) buffer.shadow_is_current = false;
    const UsageRange range = UsageRange::of(buffer.usage);
    const bool read_back = buffer.desc.memory == Memory::readback && access == Access::write;
    if (read_back || buffer.at.page || batches_.hazards.conflicts_with_scope(range, access)) end();
    if (read_back) {
        buffer.last_write = batches_.fence();
        batches_.note_readback();
    }
    return range;
}

UsageRange Passes::settle(TextureRecord& texture, const UsageRange& range, Access access) {
    if (batches_.hazards.conflicts_with_scope(range, access)) end();
    if (texture.pending_clears) run_clears(&texture);
    return range;
}

bool Passes::can_rename(const BufferRecord& buffer, uint32_t size) const {
    return buffer.usage.scope_read == batches_.hazards.scope() && !buffer.desc.persistent &&
           (size == buffer.desc.size || buffer.desc.size <= largest_partial_rename);
}

void Passes::rename(BufferRecord& buffer, const Slice& slice, uint32_t offset, uint32_t size) {
    if (size < buffer.desc.size) {
        batches_.hazards.order(backend::transfer_work, {}, batches_.ring_write(), batches_.commands());
        batches_.hazards.order(backend::transfer_work, {}, UsageRange::of(buffer.usage), batches_.commands());
        for (const auto& [begin, end] : {std::pair(0U, offset), std::pair(offset + size, buffer.desc.size)}) {
            if (begin == end) continue;
            batches_.commands().push(backend::CopyBuffer{slice.buffer, buffer.at.buffer, slice.offset + begin,
                                                         buffer.at.offset + begin, end - begin});
        }
    }
    if (!buffer.at.page) renamed_.push_back(&buffer);
    buffer.at = slice;
    buffer.shadow_is_current = false;
    state_.dirty |= buffer.bound_as;
}

uint64_t Passes::submit(Then then) {
    end();
    run_clears(nullptr);
    log_.end_batch();
    return batches_.send(then);
}

void Passes::submit_if_due() {
    const size_t enough = log_.has_memoryless() ? worthwhile_batch * 32 : worthwhile_batch;
    if (batches_.has_readback() || (!open_ && batches_.commands().size() + batches_.draws().size() > enough)) submit();
}

}  // namespace context

void Context::clear(const TextureView& view, const Color& color) {
    auto& self = context::ImmediateContext::of(*this).enter("clear");
    context::TextureRecord* texture = self.check.find(view.texture);
    if (!texture || view.empty()) return;
    if (texture->desc.target || !texture->desc.storage) {
        if (const auto surface = self.passes.find_surface(view, false))
            self.passes.defer_clear(*surface, backend::Load::clear, backend::Load::keep, color);
        return;
    }
    const uint32_t layers = view.layer_count == UINT16_MAX ? texture->desc.layers - view.first_layer : view.layer_count;
    if (!self.check.subresource(*texture, {view.texture, view.first_mip, view.first_layer}) ||
        !self.check.subresource(*texture, {view.texture, view.first_mip, view.first_layer + layers - 1})) {
        return;
    }
    if (view.format != Format::none && view.format != texture->desc.format)
        return self.check.reject(ErrorCode::format_mismatch,
                                 "{} is not a target, so it is cleared in its own format only", name_of(*texture));
    self.passes.submit_if_due();
    self.batches.transfer(
        backend::ClearTexture{texture->texture.get(), view.first_mip, 1, view.first_layer, layers, color}, {},
        self.passes.settle(*texture, texture->range(view.first_mip, 1, view.first_layer, layers),
                           context::Access::write));
}

void Context::clear_depth_stencil(const TextureView& view, std::optional<float> depth, std::optional<uint8_t> stencil) {
    auto& self = context::ImmediateContext::of(*this).enter("clear_depth_stencil");
    if (view.texture && view.empty()) return;
    const auto surface = self.passes.find_surface(view, true);
    if (!surface || (!depth && !stencil)) return;
    const auto load = [](bool clears) { return clears ? backend::Load::clear : backend::Load::keep; };
    self.passes.defer_clear(*surface, load(depth.has_value()), load(stencil.has_value()),
                            {depth.value_or(0), static_cast<double>(stencil.value_or(0))});
}

}  // namespace planish
