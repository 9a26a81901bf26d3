/// Render passes, and the clears that become their load actions.
#include <cmath>

#include "context/interpreted_draws.h"

namespace planish {
namespace context {
namespace {

using backend::Load;

/// More than a frame keeps waiting at once, and few enough to search.
constexpr size_t max_pending_clears = 32;

auto last_clear_of(std::vector<PendingClear>& clears, const TextureRecord* texture) {
    return std::find_if(clears.rbegin(), clears.rend(),
                        [&](const PendingClear& clear) { return clear.surface.texture == texture; });
}

}  // namespace

std::optional<Surface> ImmediateContext::find_surface(const TextureView& view, bool depth) {
    TextureRecord* texture = find(view.texture);
    const ViewRecord* found =
        texture ? find_view(*texture, view, backend::ViewUse::target, TextureShape::none) : nullptr;
    if (!found) return {};
    if (has_depth(found->desc.format) != depth) {
        fail(ErrorCode::format_mismatch, "{} is used for {}, but does not have such a format", name_of(*texture),
             depth ? "depth" : "colour");
        return {};
    }
    const Box box = mip_box(texture->desc, found->desc.first_mip);
    return Surface{texture,   found->view.get(), found->usages,     found->desc.format,
                   box.width, box.height,        found->desc.layers};
}

bool ImmediateContext::begin_pass() {
    const Targets& targets = bound.targets;
    backend::RenderPass& command = pass.command;
    command = {.read_only_depth = targets.read_only_depth, .layers = 1, .begin = batch->draws.size()};

    // Every target is checked before any clear is taken.
    struct Placed {
        Surface surface;
        uint32_t index;
    };
    std::array<std::optional<Placed>, max_targets + 1> placed;
    uint32_t count = 0;
    for (uint32_t index = 0; index <= max_targets; ++index) {
        const bool depth = index == max_targets;
        const TextureView& view = depth ? targets.depth : targets.colors[index];
        if (view.empty()) continue;
        const std::optional<Surface> surface = find_surface(view, depth);
        if (!surface) return false;
        if (count == 0) {
            command.width = surface->width;
            command.height = surface->height;
            command.layers = surface->layers;
            command.formats.samples = surface->texture->desc.samples;
        }
        const bool fits = depth ? surface->width >= command.width && surface->height >= command.height
                                : surface->width == command.width && surface->height == command.height;
        if (!fits || surface->texture->desc.samples != command.formats.samples) {
            return fail(ErrorCode::target_mismatch,
                        "{} is {}x{} with {} samples, but the first target is {}x{} with {}; make them agree",
                        name_of(*surface->texture), surface->width, surface->height, surface->texture->desc.samples,
                        command.width, command.height, command.formats.samples);
        }
        const auto is_kept = [](const auto& other) { return !other->surface.texture->desc.present_only; };
        if (depth && surface->texture->desc.present_only &&
            std::any_of(placed.begin(), placed.begin() + count, is_kept)) {
            return fail(ErrorCode::target_mismatch, "{} is present_only, so the colour targets must be too",
                        name_of(*surface->texture));
        }
        const bool volume = surface->texture->desc.type == TextureType::texture_3d;
        if (!volume && hazards.conflicts_with_scope(surface->usages, Access::write)) {
            return fail(ErrorCode::target_mismatch, "{} is bound as two targets; unbind one",
                        name_of(*surface->texture));
        }
        hazards.use(surface->usages, depth && targets.read_only_depth ? Access::read : Access::write);
        command.layers = std::min(command.layers, surface->layers);
        (depth ? command.formats.depth : command.formats.colors[index]) = surface->format;
        if (!depth) command.color_count = index + 1;
        placed[count++] = {*surface, depth ? command.color_count : index};
    }

    pass.sealed = count == 0;
    if (count == 0) {
        const Viewport& view = bound.viewports[0];
        if (bound.viewport_count == 0 || (!current.writes && active_queries.empty())) {
            return fail(ErrorCode::missing_target,
                        "no target is set; call set_target or, to write u registers alone, set_viewport");
        }
        const auto limit = static_cast<float>(device.backend->info().max_texture_size);
        command.width = static_cast<uint32_t>(std::clamp(std::ceil(view.x + view.width), 1.0F, limit));
        command.height = static_cast<uint32_t>(std::clamp(std::ceil(view.y + view.height), 1.0F, limit));
    }

    pass.attachment_count = command.color_count + (command.formats.depth != Format::none);
    std::fill_n(pass.attachments.begin(), pass.attachment_count, backend::Attachment{});
    for (uint32_t i = 0; i < count; ++i) pass.attachments[placed[i]->index] = attach(placed[i]->surface);
    pass.targets = targets;
    pass.open = true;
    pass.counting = false;
    return true;
}

backend::Attachment ImmediateContext::attach(const Surface& surface) {
    backend::Attachment attachment{surface.view};
    if (!surface.texture->pending_clears) return attachment;

    // A load action clears the pass's area, so it can stand in only for a clear of just that.
    const backend::RenderPass& command = pass.command;
    const auto last = last_clear_of(clears, surface.texture);
    if (last->surface.view == surface.view && !(command.read_only_depth && has_depth(surface.format)) &&
        surface.width == command.width && surface.height == command.height && surface.layers == command.layers) {
        attachment = last->attachment;
        clears.erase(std::next(last).base());
        --surface.texture->pending_clears;
        ++totals.folded_clears;
    }
    if (surface.texture->pending_clears) run_clears(surface.texture);
    return attachment;
}

void ImmediateContext::end_pass() {
    if (!pass.open) return;
    if (current.interpreted) interpreter->leave();
    pass.open = false;
    pass.command.end = batch->draws.size();
    hazards.close_scope(backend::render_work, batch->commands);
    std::copy_n(pass.attachments.begin(), pass.attachment_count,
                batch->commands.push<backend::Attachment>(pass.command, pass.attachment_count));
    ++totals.render_passes;
    dirty = dirty_everything;
    if (!displaced.empty()) return_displaced();
}

void ImmediateContext::defer_clear(const Surface& surface, Load load, Load stencil_load, const Color& color) {
    if (hazards.conflicts_with_scope(surface.usages, Access::write)) end_pass();
    submit_if_due();
    const auto last = last_clear_of(clears, surface.texture);
    if (last == clears.rend() || last->surface.view != surface.view) {
        if (clears.size() == max_pending_clears) run_clears(nullptr);
        clears.push_back({surface, {surface.view, load, stencil_load, color}});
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

void ImmediateContext::run_clears(const TextureRecord* texture) {
    std::erase_if(clears, [&](const PendingClear& clear) {
        const Surface& surface = clear.surface;
        if (texture && surface.texture != texture) return false;
        backend::RenderPass command{.width = surface.width, .height = surface.height, .layers = surface.layers};
        command.color_count = has_depth(surface.format) ? 0 : 1;
        (command.color_count ? command.formats.colors[0] : command.formats.depth) = surface.format;
        command.formats.samples = surface.texture->desc.samples;
        hazards.order(backend::render_work, {}, surface.usages, batch->commands);
        *batch->commands.push<backend::Attachment>(command, 1) = clear.attachment;
        --surface.texture->pending_clears;
        ++totals.render_passes;
        return true;
    });
}

}  // namespace context

void Context::clear(const TextureView& view, const Color& color) {
    auto& self = context::ImmediateContext::of(*this).enter("clear");
    context::TextureRecord* texture = self.find(view.texture);
    if (!texture || view.empty()) return;
    if (texture->desc.target || !texture->desc.storage) {
        if (const auto surface = self.find_surface(view, false))
            self.defer_clear(*surface, backend::Load::clear, backend::Load::keep, color);
        return;
    }
    const uint32_t layers = view.layer_count == UINT16_MAX ? texture->desc.layers - view.first_layer : view.layer_count;
    if (!self.check_subresource(*texture, {view.texture, view.first_mip, view.first_layer}) ||
        !self.check_subresource(*texture, {view.texture, view.first_mip, view.first_layer + layers - 1})) {
        return;
    }
    if (view.format != Format::none && view.format != texture->desc.format) {
        self.fail(ErrorCode::format_mismatch, "{} is not a target, so it is cleared in its own format only",
                  name_of(*texture));
        return;
    }
    self.submit_if_due();
    self.transfer(
        backend::ClearTexture{texture->texture.get(), view.first_mip, 1, view.first_layer, layers, color}, {},
        self.settle(*texture, texture->range(view.first_mip, 1, view.first_layer, layers), context::Access::write));
}

void Context::clear_depth_stencil(const TextureView& view, std::optional<float> depth, std::optional<uint8_t> stencil) {
    auto& self = context::ImmediateContext::of(*this).enter("clear_depth_stencil");
    if (view.texture && view.empty()) return;
    const auto surface = self.find_surface(view, true);
    if (!surface || (!depth && !stencil)) return;
    const auto load = [](bool clears) { return clears ? backend::Load::clear : backend::Load::keep; };
    self.defer_clear(*surface, load(depth.has_value()), load(stencil.has_value()),
                     {depth.value_or(0), static_cast<double>(stencil.value_or(0))});
}

}  // namespace planish
