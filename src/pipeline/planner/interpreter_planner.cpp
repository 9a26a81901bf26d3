#include "pipeline/planner/interpreter_planner.h"

#include <fmt/core.h>

#include "base/trace.h"

namespace planish::pipeline {
namespace {

using interpreter::Verdict;

/// Of a constant buffer that is read back. Direct3D 11.1 lets a larger one be bound in ranges.
constexpr uint32_t largest_fetched_buffer = 4 << 20;

/// A program need not mark its frames.
constexpr std::chrono::milliseconds longest_frame{250};

}  // namespace

std::optional<Decision> InterpreterPlanner::plan(const DrawDesc& draw, const Policy& policy) {
    draw_ = &draw;
    policy_ = &policy;
    wait_ = service_.expected_wait(draw.own);
    refusal_ = {};
    keep_accounts(draw.frame, draw.batch);
    std::optional<Decision> decision = decide();
    for (const Stage stage : graphics_stages) {
        if (!decision) note_compiled(stage);
    }
    return decision;
}

void InterpreterPlanner::note_compiled(Stage stage) const {
    if (const Shader* shader = draw_->key.shaders[stage])
        policy_->note_refusal(service_, {draw_->frame, 0, shader->object->label, refusal_.cause, refusal_.detail});
}

bool InterpreterPlanner::refuse(StallCause cause, std::string detail) {
    refusal_ = {.cause = cause, .detail = std::move(detail)};
    return false;
}

std::optional<Decision> InterpreterPlanner::decide() {
    const auto refused = [&](StallCause cause, std::string detail = {}) {
        refuse(cause, std::move(detail));
        return std::nullopt;
    };
    const Key& key = draw_->key;
    if (const auto cause = policy_->rules_out(model, draw_->own, wait_)) return refused(*cause);
    if (draw_->call.kind == DrawCall::indirect) return refused(StallCause::unsupported, "the draw is indirect");
    for (const Shader* shader : key.shaders) {
        if (shader && shader->object->code->native) return refused(StallCause::unsupported, "it is written for Metal");
    }
    const DrawInputs* inputs = draw_->inputs;
    if (!inputs) return Decision{Decision::describe_inputs};
    if (const uint32_t size = inputs->gpu_constants_size) {
        if (size <= largest_fetched_buffer && policy_->affords_round_trip(model, wait_))
            return Decision{Decision::fetch_constants};
        return refused(StallCause::unsupported, "only the GPU has the constants in " + inputs->gpu_constants_name);
    }
    for (const Stage stage : graphics_stages) lower(stage);

    Plan plan;
    if (!describe() || !choose(plan)) return {};
    DrawDesc measured = *draw_;
    interpreter::Workload work = workload_of(measured, plan.stages);
    if (!work.counted) {
        measured.call.pixels = find_pixels(measured, plan.stages[Stage::vertex], uniforms_[Stage::vertex], work);
        if (measured.call.pixels) work = workload_of(measured, plan.stages);
    }
    switch (policy_->judge(model, work, wait_)) {
    case Verdict::interpret: break;
    case Verdict::count_first:
        return plan_count(plan) ? std::optional(conclude(Decision::count_pixels, plan, work)) : std::nullopt;
    case Verdict::submit_first: return Decision{Decision::submit};
    case Verdict::over_budget: return refused(StallCause::over_budget);
    case Verdict::too_heavy:
        return refused(StallCause::too_heavy, fmt::format("about {:.1f} ms to interpret, against {:.1f} ms to wait",
                                                          model.expected(work).count(), wait_.count()));
    }
    return conclude(Decision::interpret, plan, work);
}

Decision InterpreterPlanner::conclude(Decision::Action action, const Plan& plan, const interpreter::Workload& work) {
    Decision decision{action, {.cause = StallCause::interpreter_not_ready}, plan.key, plan.pipeline, {}, work};
    if (auto* account = policy_->account(model); account && action == Decision::interpret)
        decision.worth_timing = account->spend(work) && takes_times;
    // An OpenGL program that links at the draw will do so for transform feedback too, and that is a kernel.
    if (std::exchange(awaits_kernels_, false))
        (void)builds_.find(interpreter::standard_interface(Stage::compute), false);
    for (const Stage stage : graphics_stages) {
        const Shader* build = plan.key.shaders[stage];
        if (!build || !plan.stages[stage].program) continue;
        fill_slots(draw_->inputs->of(stage), plan.stages[stage], uniforms_[stage], *build, slots_[stage]);
        decision.slots[stage] = slots_[stage];
    }
    return decision;
}

void InterpreterPlanner::lower(Stage stage) {
    Shader* shader = draw_->key.shaders[stage];
    programs_[stage] = nullptr;
    if (!shader) return;
    find_uniforms(shader->object->canonical->reflection, draw_->inputs->slots[stage], uniforms_[stage]);
    const auto samples = stage == Stage::pixel ? sample_count_for(*shader->object, draw_->key.setup) : std::nullopt;
    programs_[stage] = &shader->program(samples, uniforms_[stage], device_.info());
}

bool InterpreterPlanner::describe() {
    const Key& key = draw_->key;
    // The key alone will not do, since a new shader may have the address of one that was destroyed.
    PerStage<uint64_t> serials{};
    for (const Stage stage : graphics_stages) serials[stage] = programs_[stage] ? programs_[stage]->serial : 0;
    if (run_.key == key && run_.serials == serials) return true;
    // Each would take another build of the interpreter, and none could give a reversed depth buffer its exact bits.
    if (key.setup.flip_y || key.setup.depth_from_zero) return refuse(StallCause::unsupported, "clip control");
    if (key.blend->sample_shading) return refuse(StallCause::unsupported, "sample shading");
    auto desc = describe_pipeline(device_, key.objects(), key.layout, *key.blend, key.setup);
    if (!desc) return refuse(StallCause::unsupported, desc.error().message);
    run_ = {.key = key, .serials = serials, .desc = std::move(*desc)};
    return true;
}

/// Interpreting every stage needs nothing that is not built ahead, so a compiled stage is used only where that gains.
bool InterpreterPlanner::choose(Plan& plan) {
    const bool whole = make_plan(plan, {});
    if (!draw_->key.shaders[Stage::pixel] || (!whole && refusal_.cause == StallCause::interpreter_not_ready))
        return whole;
    const Stall why_not = refusal_;
    for (const Stage compiled : graphics_stages) {
        std::optional<Policy::Wait> gain;
        if (whole) {
            interpreter::Workload saved = workload_of(*draw_, plan.stages);
            (compiled == Stage::pixel ? saved.vertex_steps : saved.pixel_steps) = 0;
            gain = model.expected(saved);
        }
        if (!policy_->pairs(*draw_->key.shaders[compiled], gain)) continue;
        Plan paired;
        const bool pairs = make_plan(paired, compiled) && (!whole || paired.pipeline->imminent());
        refusal_ = why_not;
        if (!pairs) continue;
        note_compiled(compiled);
        plan = std::move(paired);
        return true;
    }
    return whole;
}

bool InterpreterPlanner::wire_stages(Plan& plan, std::optional<Stage> compiled) {
    if (!compiled && run_.wired) {
        plan.stages = *run_.wired;
        return true;
    }
    for (const Stage stage : graphics_stages) {
        const Shader* shader = draw_->key.shaders[stage];
        if (shader) plan.stages[stage].reflection = &shader->object->canonical->reflection;
        if (!shader || stage == compiled) continue;
        const auto* program = plan.stages[stage].program = programs_[stage];
        if (!program->refusal.empty()) return refuse(program->cause, program->refusal);
    }
    if (std::string why = wire(run_.desc, plan.stages[Stage::vertex], plan.stages[Stage::pixel]); !why.empty())
        return refuse(StallCause::unsupported, std::move(why));
    if (!compiled) run_.wired = plan.stages;
    return true;
}

bool InterpreterPlanner::make_plan(Plan& plan, std::optional<Stage> compiled) {
    if (!wire_stages(plan, compiled)) return false;
    Key& key = plan.key = draw_->key;
    if (plan.stages[Stage::vertex].program) {
        key.layout = nullptr;
        key.zero_strides = 0;
    }
    // The interpreter writes every channel of several targets, so what the shader leaves out must be masked.
    if (plan.stages[Stage::pixel].program) key.blend = service_.intern(run_.desc.blend);
    const bool depth_tested =
        key.setup.targets.depth != Format::none && draw_->inputs->fixed.depth_stencil.depth != Compare::none;
    bool translated = true, ready = true;
    for (const Stage stage : graphics_stages) {
        Shader*& shader = key.shaders[stage];
        if (interpreter::WiredStage& wired = plan.stages[stage]; wired.program) {
            if (!policy_->trusts(builds_, stage, depth_tested))
                return refuse(StallCause::interpreter_off,
                              "its bits are not known to match compiled code's on this GPU");
            if (const char* why = measure_inputs(*draw_, device_.info(), wired))
                return refuse(StallCause::unsupported, why);
            const auto build = policy_->find_build(builds_, wired.interface);
            if (!build) return refuse(StallCause::unsupported, build.error().message);
            shader = *build;
            translated &= shader != nullptr;
        }
        ready &= !shader || shader->ready();
    }
    if (!translated) return refuse(StallCause::interpreter_not_ready);

    plan.pipeline = &service_.find(key, Use::stand_in);
    if (plan.pipeline->error) return refuse(StallCause::unsupported, plan.pipeline->error->message);
    const bool sooner = ready && 2 * service_.expected_wait(*plan.pipeline) < wait_;
    return policy_->takes_interpreter(plan.pipeline->imminent() || sooner) || refuse(StallCause::interpreter_not_ready);
}

/// Turns a plan into one with no pixel shader.
bool InterpreterPlanner::plan_count(Plan& plan) {
    if (draw_->inputs->writes[Stage::vertex]) return refuse(StallCause::too_heavy, "its vertices cannot be run twice");
    plan.key.shaders[Stage::pixel] = nullptr;
    plan.key.blend = service_.intern({});
    const Pipeline& counting = *(plan.pipeline = &service_.find(plan.key, Use::stand_in));
    const bool is_near = counting.imminent() || 4 * service_.expected_wait(counting) < wait_;
    return (!counting.error && policy_->takes_interpreter(is_near)) ||
           refuse(StallCause::interpreter_not_ready, "it cannot count pixels yet");
}

double InterpreterPlanner::note_samples(const Decision& counted, uint64_t samples) {
    // A pixel that is partly covered counts for less, and Workload allows four times the count.
    const double pixels = static_cast<double>(samples) / std::min<double>(counted.key.setup.targets.samples, 2);
    model.note_coverage(counted.work, pixels);
    return pixels;
}

void InterpreterPlanner::note_round_trip(const DrawDesc& draw, trace::Clock::time_point start, const char* purpose) {
    const std::chrono::nanoseconds took = trace::slice("stall", purpose, start);
    if (takes_times) model.note_round_trip(took);
    service_.add_stall(
        {draw.frame, static_cast<uint64_t>(took.count()), draw.key.label(), StallCause::round_trip, purpose});
}

void InterpreterPlanner::keep_accounts(uint64_t frame, uint64_t batch) {
    const auto now = trace::Clock::now();
    if (std::exchange(frame_, frame) != frame || now - frame_start_ > longest_frame) {
        frame_start_ = now;
        model.begin_frame();
    }
    if (std::exchange(batch_, batch) != batch) model.begin_batch();
}

}  // namespace planish::pipeline
