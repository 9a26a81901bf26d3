/// The stutter ladder: what a draw takes when its own pipeline is not ready. docs/stutter.md describes the rungs.
#include "context/interpreted_draws.h"

namespace planish {
namespace context {
namespace {

/// The shaders that hold a pipeline up.
std::string culprits(const pipeline::Key& key, const pipeline::Build& build) {
    const auto late = [&](Stage stage) {
        const auto& part = build.parts[static_cast<size_t>(stage)];
        return part && !part->ready();
    };
    const std::string& vertex = key.vertex->module->label;
    if (!key.pixel || (late(Stage::vertex) && !late(Stage::pixel))) return vertex;
    const std::string& pixel = key.pixel->module->label;
    return late(Stage::pixel) && !late(Stage::vertex) ? pixel : vertex + " + " + pixel;
}

/// The key with generic variants for the shaders that are not ready or, if `all`, for every one that has one.
pipeline::Key with_generics(pipeline::Key key, bool all) {
    for (pipeline::Shader** shader : {&key.vertex, &key.pixel}) {
        if (*shader && (*shader)->generic && (all || !(*shader)->ready())) *shader = (*shader)->generic.get();
    }
    return key;
}

}  // namespace

bool ImmediateContext::climb_ladder(const pipeline::Key& key, const pipeline::Pipeline& own) {
    if (own.error) return fail(*own.error);
    if (device.force == Force::generic && take_generic(key)) return true;
    if (device.force != Force::interpreter) {
        if (own.imminent()) return take_pipeline(key, own, {.cause = StallCause::link});
        if (device.stalls == StallPolicy::wait) return take_pipeline(key, own, {.cause = StallCause::policy});
        if (take_generic(key)) return true;
    }

    Stall stall{.cause = StallCause::interpreter_off};
    switch (interpreter ? interpreter->record(key, own, stall) : Interpreted::no) {
    case Interpreted::yes: return true;
    case Interpreted::failed: return false;
    case Interpreted::again: return prepare_pass();
    case Interpreted::no: break;
    }
    if (device.stalls == StallPolicy::skip && !own.imminent() && may_skip()) return ++totals.skipped_draws, false;
    return take_pipeline(key, own, std::move(stall));
}

bool ImmediateContext::take_generic(const pipeline::Key& key) {
    const bool forced = device.force == Force::generic;
    pipeline::Key generic = with_generics(key, forced);
    // With every shader ready, what is missing is a whole pipeline, which another of the family may have caused.
    if (generic == key) generic = with_generics(key, true);
    if (generic == key) return false;
    const pipeline::Pipeline& found = device.pipelines.find(generic, pipeline::Use::stand_in);
    if (found.error || !(forced || found.imminent())) return false;
    ++totals.generic_draws;
    return take_pipeline(generic, found, {.cause = StallCause::link});
}

bool ImmediateContext::take_pipeline(const pipeline::Key& key, const pipeline::Pipeline& pipeline, Stall stall) {
    // What was bound under a promise is dropped with it if the compile fails.
    if (std::exchange(current.promised, !pipeline.best)) dirty |= dirty_bindings;
    bind_options(*current.shaders[0], key.vertex);
    if (current.shaders[1]) bind_options(*current.shaders[1], key.pixel);
    if (!pipeline.best) {
        stall.shader = culprits(key, *pipeline.build);
        promise(batch->draws, pipeline.build->first, std::move(stall));
    }
    set_pipeline(pipeline);
    return true;
}

/// Lengthens a shader's table by the buffer of its options if `chosen` is its generic variant, and otherwise restores
/// it.
void ImmediateContext::bind_options(ShaderRecord& shader, const pipeline::Shader* chosen) {
    const bool generic = chosen && chosen == shader.shader.generic.get();
    if (std::exchange(shader.binds_options, generic) == generic) return;
    dirty |= dirty_in(shader.stage, dirty_stage);
    if (!generic) return shader.constants.pop_back(), shader.table.pop_back();

    const std::span<const std::byte> words = std::as_bytes(std::span(shader.shader.option_words));
    ConstantSlot& slot = shader.constants.emplace_back();
    slot.index = shader.table.size();
    slot.size = round_up<uint32_t>(words.size(), 16);
    slot.overrides = true;
    slot.bytes.assign(words.begin(), words.end());
    slot.bytes.resize(slot.size);
    shader.table.emplace_back();
}

bool ImmediateContext::may_skip() {
    const auto expendable = [&](const TextureView& view) {
        const TextureRecord* texture = device.textures.find(view.texture);
        return !texture || texture->desc.present_only;
    };
    const Targets& targets = pass.targets;
    return !current.writes && active_queries.empty() && expendable(targets.depth) &&
           std::all_of(targets.colors.begin(), targets.colors.end(), expendable);
}

void ImmediateContext::promise(backend::CommandList& commands, const pipeline::Compilation<backend::Pipeline>& pending,
                               Stall stall) {
    stall.frame = totals.frames;
    batch->promises.push_back({device.pipelines.promise(pending, std::move(stall)), &commands, commands.size()});
}

bool ImmediateContext::prepare_setup(const DrawSetup& setup) {
    ShaderRecord* vertex = find_shader(Stage::vertex, setup.vertex);
    ShaderRecord* pixel = nullptr;
    if (!vertex || (setup.pixel && !(pixel = find_shader(Stage::pixel, setup.pixel)))) return true;
    const LayoutRecord* layout = nullptr;
    if (setup.layout && vertex->reads_layout() && !(layout = device.layouts.find(setup.layout)))
        return fail_stale("input layout"), true;

    const backend::TargetFormats targets{setup.colors, setup.depth,
                                         static_cast<uint8_t>(std::min(setup.samples, 255U))};
    if (auto fits = pipeline::check_targets(*device.backend, targets); !fits) return fail(fits.error()), true;
    // The formats of u registers are known only at the draw.
    if (vertex->shader.module->shader->needs_storage_formats ||
        (pixel && pixel->shader.module->shader->needs_storage_formats)) {
        return true;
    }
    const Topology topology = listed_topology(setup.topology, pixel && pixel->last_vertex_provokes);
    const pipeline::Pipeline& found =
        device.pipelines.find({&vertex->shader,
                               pixel ? &pixel->shader : nullptr,
                               layout ? layout->layout : nullptr,
                               device.pipelines.intern(setup.blend),
                               {targets, topology, setup.raster.wireframe, setup.raster.depth_clamp}},
                              pipeline::Use::prepare);
    if (found.error) fail(*found.error);
    return found.best || found.error;
}

}  // namespace context

bool Context::prepare(const DrawSetup& setup) {
    return context::ImmediateContext::of(*this).enter("prepare").prepare_setup(setup);
}

}  // namespace planish
