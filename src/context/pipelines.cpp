#include "context/pipelines.h"

#include "context/polygon_modes.h"
#include "device/converted_formats.h"

namespace planish::context {
namespace {

/// The shaders that hold a pipeline up or, if none does, all of them.
std::string late_shaders(const pipeline::Key& key, const pipeline::Build& build) {
    std::string late, all;
    for (const Stage stage : graphics_stages) {
        const pipeline::Shader* shader = key.shaders[stage];
        const auto add_to = [&](std::string& list) { list += (list.empty() ? "" : " + ") + shader->object->label; };
        if (shader) add_to(all);
        if (const auto& part = build.parts[stage]; part && !part->ready()) add_to(late);
    }
    return late.empty() ? all : late;
}

void tolerate_all(Validator& check, const std::vector<Error>& warnings) {
    for (const Error& warning : warnings) {
        const Habit habit = warning.code == ErrorCode::input_layout_mismatch ? Habit::mismatched_attribute
                            : warning.code == ErrorCode::stage_mismatch      ? Habit::mismatched_varying
                                                                             : Habit::mismatched_output;
        check.tolerate(habit, warning.code, "{}", warning.message);
    }
}

bool needs_storage_formats(const ShaderRecord& shader) {
    return !shader.draft && shader.shader.object->shader->needs_storage_formats;
}

}  // namespace

Pipelines::Pipelines(ContextState& state, Validator& check, Batches& batches, Passes& passes, Uploads& uploads,
                     Queries& queries, Bindings& bindings, VertexInput& vertex_input)
    : planner(state.device.pipelines, *state.device.backend,
              pipeline::Policy::create(state.device.stalls, state.device.force), state.device.interprets),
      state_(state),
      check_(check),
      batches_(batches),
      passes_(passes),
      uploads_(uploads),
      queries_(queries),
      bindings_(bindings),
      vertex_input_(vertex_input) {}

[[gnu::noinline]] pipeline::Shader* Pipelines::fit_to_storage(ShaderRecord& shader) {
    const std::vector<uint32_t>& used = shader.shader.object->given_resources;
    storage_formats_.assign(used.size(), Format::none);
    for (const ShaderSlot& slot : shader.views) {
        if (slot.kind != ResourceKind::rw_texture && slot.kind != ResourceKind::rw_typed_buffer) continue;
        const ViewSlot& held = state_.bound.of(shader.stage).outputs[slot.slot];
        Format format = held.buffer.format;
        if (const TextureRecord* texture = check_.peek(held.texture.texture))
            format = held.texture.format == Format::none ? texture->desc.format : held.texture.format;
        format = as_declared(format, slot);
        // Binding reports a format of the wrong type, which would not compile.
        if (scalar_of(format) == slot.scalar)
            storage_formats_[std::find(used.begin(), used.end(), slot.resource) - used.begin()] = format;
    }
    const auto twin = state_.device.pipelines.with_storage_formats(shader.shader, storage_formats_);
    if (!twin) check_.fail(twin.error());
    return twin ? *twin : nullptr;
}

Pipelines::Outcome Pipelines::record() {
    if (interpreting_) [[unlikely]] {
        interpreting_ = false;
        state_.dirty |= dirty_bindings;
        passes_.stop_timer();
    }
    const BoundState& bound = state_.bound;
    pipeline::Key key{
        .blend = bound.blend,
        .setup = setup_of(passes_.command().formats, bound.topology, bound.fixed.raster, state_.device.conventions)};
    if (bound.layout && state_.shaders[Stage::vertex]->reads_layout()) {
        const LayoutRecord* layout = check_.find(bound.layout);
        if (!layout) return Outcome::dropped;
        key.layout = layout->layout;
        key.zero_strides = layout->compiled_strides & bound.zero_strides;
    }
    bool native = false, draft = false, was_generic = false;
#pragma GCC unroll 4
    for (const Stage stage : graphics_stages) {
        ShaderRecord* shader = state_.shaders[stage];
        if (!shader) continue;
        key.shaders[stage] = needs_storage_formats(*shader) ? fit_to_storage(*shader) : &shader->shader;
        if (!key.shaders[stage]) return Outcome::dropped;
        native |= shader->native != nullptr;
        draft |= shader->draft;
        was_generic |= shader->binds_options;
    }
    if (draft) [[unlikely]]
        return try_drafts(key);
    if (native && !prepare_native(key)) [[unlikely]]
        return Outcome::dropped;
    const pipeline::Pipeline& own = state_.device.pipelines.find(key);
    if (!own.warnings.empty()) [[unlikely]]
        tolerate_all(check_, own.warnings);
    if (!own.best || !planner.prefers_own() || promised_ || was_generic) [[unlikely]]
        return climb(key, own);
    batches_.draws().push(backend::SetPipeline{own.best});
    vertex_input_.set_streams(own);
    return Outcome::recorded;
}

void Pipelines::take(const pipeline::Decision& decision) {
    const pipeline::Pipeline& pipeline = *decision.pipeline;
    // What was bound under a promise is dropped with it if the compile fails.
    if (std::exchange(promised_, !pipeline.best)) state_.dirty |= dirty_bindings;
    for (const Stage stage : graphics_stages) {
        const pipeline::Shader* chosen = decision.key.shaders[stage];
        if (ShaderRecord* shader = state_.shaders[stage])
            bindings_.bind_options(*shader, chosen && chosen == shader->shader.generic.get());
    }
    if (!pipeline.best) {
        Stall stall = decision.stall;
        stall.shader = late_shaders(decision.key, *pipeline.build);
        batches_.promise(batches_.draws(), {pipeline.build->first, std::move(stall), pipeline.build->links});
        pipeline.build->promised = true;
    }
    batches_.draws().push(backend::SetPipeline{pipeline.best});
    vertex_input_.set_streams(pipeline);
}

template <typename Place>
bool Pipelines::record_kernel(ShaderRecord& shader, backend::Dispatch* groups, const Place& place) {
    pipeline::Service& service = state_.device.pipelines;
    if (shader.native && !learn_bindings(shader, service.find_compute(shader.shader))) return false;
    // Binding can add commands that must come first, so the bindings gather apart.
    const backend::CommandList* bind = bindings_.gather(shader);
    if (!bind) return false;
    pipeline::Shader* fitted = needs_storage_formats(shader) ? fit_to_storage(shader) : &shader.shader;
    if (!fitted) return false;
    const auto& own = service.find_compute(*fitted);
    if (own->ready() && !own->value()) return check_.fail(own->value().error());
    Stall stall{.cause = StallCause::compute};
    const auto interpreted = groups ? plan_dispatch(shader, *own, *groups, stall) : std::nullopt;
    if (interpreted) {
        bind = bindings_.gather_stand_in(shader, interpreted->slots);
        if (!bind) return false;
        *groups = interpreted->groups;
        ++state_.totals.interpreted_draws;
    }
    const auto& compilation = interpreted ? *interpreted->pipeline : own;
    const bool ready = compilation->ready() && compilation->value();

    backend::CommandList& commands = batches_.commands();
    place(commands);
    if (!ready) {
        stall.shader = shader.label();
        batches_.promise(commands, {compilation, std::move(stall)});
    }
    commands.push(backend::SetPipeline{ready ? compilation->value()->get() : nullptr});
    commands.append(*bind);
    return true;
}

bool Pipelines::record_compute(ShaderRecord& shader, backend::Dispatch* groups) {
    return record_kernel(shader, groups,
                         [&](auto& commands) { batches_.hazards.close_scope(backend::compute_work, commands); });
}

bool Pipelines::record_compute_ahead(ShaderRecord& shader, Usage& scratch, bool appends) {
    return record_kernel(shader, nullptr,
                         [&](auto& commands) { batches_.hazards.order_kernel_ahead(scratch, appends, commands); });
}

bool Pipelines::prepare(const DrawSetup& setup) {
    const PerStage<Shader> handles{setup.vertex, setup.pixel};
    pipeline::Key key{.blend = state_.device.pipelines.intern(setup.blend)};
    bool reads_layout = false, needs_formats = false;
    for (const Stage stage : graphics_stages) {
        if (stage != Stage::vertex && !handles[stage]) continue;
        ShaderRecord* shader = check_.find_shader(stage, handles[stage]);
        if (!shader || !check_.complete(*shader)) return true;
        key.shaders[stage] = &shader->shader;
        reads_layout |= stage == Stage::vertex && shader->reads_layout();
        needs_formats |= needs_storage_formats(*shader);
    }
    if (setup.layout && reads_layout) {
        const LayoutRecord* layout = check_.find(setup.layout);
        if (!layout) return true;
        key.layout = layout->layout;
    }

    backend::TargetFormats targets{setup.colors, setup.depth, static_cast<uint8_t>(std::min(setup.samples, 255U))};
    for (Format& format : targets.colors) {
        if (converts_back(format)) format = stored_format(*state_.device.backend, format);
    }
    const Result<> fits = pipeline::check_targets(*state_.device.backend, targets);
    if (!fits) check_.fail(fits.error());
    // The formats of u registers are known only at the draw.
    if (!fits || needs_formats) return true;
    key.setup = setup_of(targets, setup.topology, setup.raster, state_.device.conventions);
    const pipeline::Pipeline& found = state_.device.pipelines.find(key, pipeline::Use::prepare);
    if (found.error) check_.fail(*found.error);
    return found.best || found.error;
}

}  // namespace planish::context
