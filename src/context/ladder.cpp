/// Describes a draw or a dispatch to the planner, and carries out what it decides.
#include "base/trace.h"
#include "context/pipelines.h"

namespace planish::context {

using pipeline::Decision;

[[gnu::noinline]] Pipelines::Outcome Pipelines::climb(const pipeline::Key& key, const pipeline::Pipeline& own) {
    if (own.error) {
        check_.fail(*own.error);
        return Outcome::dropped;
    }
    for (; !timings_.empty() && batches_.has_read(timings_.front().stop); timings_.pop_front()) {
        const auto& [start, stop, work] = timings_.front();
        if (stop.value > start.value)
            planner.interpreter()->model.correct(work, std::chrono::nanoseconds(stop.value - start.value));
    }
    const bool expendable =
        passes_.is_expendable() && !state_.writes && !queries_.any_active() && !state_.draws_for_itself;
    pipeline::DrawDesc draw{key, own, state_.draw, state_.totals.frames, batches_.fence(), expendable};
    const Decision decision = planner.plan(draw);
    if (decision.action != Decision::describe_inputs) return carry_out(decision, draw);

    const auto start = trace::Clock::now();
    if (!describe_inputs(own)) return Outcome::dropped;
    draw.inputs = &inputs_;
    const Outcome outcome = carry_out(planner.plan(draw), draw);
    planner.interpreter()->note_cpu_time(trace::slice("interpret", key.label(), start));
    return outcome;
}

/// A draft can only be interpreted. What is wrong with its draw may be wrong only in dead code, so a fault too just
/// ends the drafts, and is reported if it comes again.
Pipelines::Outcome Pipelines::try_drafts(const pipeline::Key& key) {
    Outcome outcome = Outcome::dropped;
    check_.capture([&] { outcome = climb(key, state_.device.pipelines.find(key)); });
    if (outcome != Outcome::dropped) return outcome;
    for (ShaderRecord* shader : state_.shaders) {
        if (shader && !check_.complete(*shader)) return Outcome::dropped;
    }
    return Outcome::again;
}

Pipelines::Outcome Pipelines::carry_out(const Decision& decision, const pipeline::DrawDesc& draw) {
    const auto start = trace::Clock::now();
    switch (decision.action) {
    case Decision::take_generic: ++state_.totals.generic_draws; [[fallthrough]];
    case Decision::take: take(decision); return Outcome::recorded;
    case Decision::skip: ++state_.totals.skipped_draws; return Outcome::dropped;
    case Decision::end_drafts: return Outcome::dropped;
    case Decision::interpret:
        if (!take_interpreter(decision, draw.own)) return Outcome::dropped;
        ++state_.totals.interpreted_draws;
        if (decision.worth_timing) {
            Timing& timing = timings_.emplace_back();
            timing.work = decision.work;
            passes_.start_timer(timing.start, timing.stop);
        }
        return Outcome::recorded;
    case Decision::fetch_constants:
        if (!uploads_.fill_shadow(*gpu_constants_)) return Outcome::dropped;
        planner.interpreter()->note_round_trip(draw, start, "for the constants");
        break;
    case Decision::count_pixels:
        if (!count_pixels(decision, draw.own)) return Outcome::dropped;
        planner.interpreter()->note_round_trip(draw, start, "to count pixels");
        break;
    case Decision::submit: passes_.submit(); break;
    case Decision::describe_inputs: std::abort();  // It has been given them.
    }
    return Outcome::again;
}

/// Checks and tracks all that the draw reads, and fills in its shaders' tables, but binds nothing.
bool Pipelines::describe_inputs(const pipeline::Pipeline& own) {
    state_.dirty |= dirty_bindings;
    vertex_input_.set_streams(own);
    gpu_constants_ = nullptr;
    for (const Stage stage : graphics_stages) {
        ShaderRecord* shader = state_.shaders[stage];
        if (!shader) continue;
        bindings_.bind_options(*shader, false);
        if (!bindings_.gather(*shader)) return false;
        BufferRecord* unknown = bindings_.describe(*shader, inputs_.slots[stage]);
        if (unknown && !interpreter::refusal_of(shader->reflection())) gpu_constants_ = unknown;
        inputs_.writes[stage] = shader->writes;
    }
    if (!vertex_input_.check_vertex_buffers() || !vertex_input_.check_call(state_.draw)) return false;
    vertex_input_.describe(inputs_);
    inputs_.gpu_constants_size = gpu_constants_ ? gpu_constants_->desc.size : 0;
    // No copy of a persistent buffer stays true, so it counts as too large to fetch.
    if (gpu_constants_ && gpu_constants_->desc.persistent) inputs_.gpu_constants_size = UINT32_MAX;
    if (gpu_constants_) inputs_.gpu_constants_name = name_of(*gpu_constants_);
    inputs_.viewports.resize(std::max(state_.bound.viewport_count, 1U));
    for (uint32_t i = 0; i < inputs_.viewports.size(); ++i) inputs_.viewports[i] = passes_.viewport(i);
    inputs_.width = passes_.command().width;
    inputs_.height = passes_.command().height;
    inputs_.fixed = state_.bound.fixed;
    return true;
}

/// The bindings of a stage that stays compiled are left dirty.
bool Pipelines::take_interpreter(const Decision& decision, const pipeline::Pipeline& own) {
    take(decision);
    vertex_input_.set_streams(own);
    interpreting_ = true;
    for (const Stage stage : graphics_stages) {
        if (decision.slots[stage].empty()) continue;
        const backend::CommandList* bind = bindings_.gather_stand_in(*state_.shaders[stage], decision.slots[stage]);
        if (!bind) return false;
        batches_.draws().append(*bind);
        state_.dirty &= ~dirty_in(stage, dirty_stage);
        if (stage == Stage::vertex) state_.dirty &= ~dirty_vertex_input;
    }
    return true;
}

/// The shader's bindings have been gathered.
std::optional<pipeline::InterpretedDispatch> Pipelines::plan_dispatch(ShaderRecord& shader, const Job& own,
                                                                      backend::Dispatch groups, Stall& stall) {
    if (shader.native || !planner.may_interpret(own)) return {};
    std::vector<pipeline::DrawInputs::Slot> slots;
    const BufferRecord* unknown = bindings_.describe(shader, slots);
    if (unknown) {
        stall.detail = "only the GPU has the constants in " + name_of(*unknown);
        return {};
    }
    const auto start = trace::Clock::now();
    auto planned = planner.plan({shader.shader, own, groups, slots, state_.totals.frames, batches_.fence()});
    planner.interpreter()->note_cpu_time(trace::slice("interpret", shader.label(), start));
    if (!planned) stall.detail = planner.interpreter()->refusal().detail;
    return planned;
}

/// Makes the draw with no pixel shader and no tests, which writes nothing, and waits for the count of its samples.
bool Pipelines::count_pixels(const Decision& decision, const pipeline::Pipeline& own) {
    if (!take_interpreter(decision, own)) return false;
    if (decision.slots[Stage::vertex].empty() &&
        !(bindings_.record(*state_.shaders[Stage::vertex], dirty_stage, batches_.draws()) &&
          vertex_input_.record_vertex_buffers()))
        return false;
    passes_.record_viewports();
    passes_.record_fixed_state({.raster = state_.bound.fixed.raster});
    samples_.restart();
    batches_.count_samples(std::array{&samples_});
    const bool drawn = vertex_input_.record_call(state_.draw);
    batches_.wait_for(passes_.submit(Then::wait));
    if (!drawn || state_.device.timeline.lost()) return false;
    state_.draw.pixels = planner.interpreter()->note_samples(decision, samples_.value);
    return true;
}

}  // namespace planish::context
