/// Whether to interpret a draw, and with which stages.
#include "context/interpreted_draws.h"

#include "base/trace.h"

namespace planish::context {
namespace {

using namespace std::chrono_literals;
using interpreter::Verdict;

/// Of a constant buffer that is read back. Direct3D 11.1 lets a larger one be bound in ranges.
constexpr uint32_t largest_fetched_buffer = 4 << 20;

/// Above this, a stage is worth a build of the interpreter that pairs with its compiled code.
constexpr auto worth_pairing = 1ms;

}  // namespace

InterpretedDraws::InterpretedDraws(ImmediateContext& context)
    : takes_times(!context.device.backend->info().software),
      self_(context),
      variants_(context.device.pipelines, *context.device.backend) {}

Interpreted InterpretedDraws::record(const pipeline::Key& key, const pipeline::Pipeline& own, Stall& stall) {
    forced_ = self_.device.force == Force::interpreter;
    key_ = key;
    own_ = &own;
    stall_ = &stall;
    wait_ = self_.device.pipelines.expected_wait(own);
    const auto start = trace::Clock::now();
    keep_accounts(start);
    const Interpreted outcome = attempt();
    const auto took = trace::slice("interpret", (key.pixel ? key.pixel : key.vertex)->module->label, start);
    // Thousands of small draws, or a shader that is lowered anew for each, cost the CPU more than they do the GPU.
    if (takes_times && !forced_) model.spend(took);
    if (outcome != Interpreted::yes) self_.dirty |= dirty_bindings;
    if (outcome == Interpreted::no) note_compiled({Stage::vertex, Stage::pixel});
    return outcome;
}

/// Under Force::interpreter nothing need wait, so the report lists each shader that was refused as a stall of no
/// length.
void InterpretedDraws::note_compiled(std::initializer_list<Stage> stages) {
    for (const Stage stage : stages) {
        if (const ShaderRecord* shader = self_.current.shaders[static_cast<size_t>(stage)]; shader && forced_)
            self_.device.pipelines.add_stall({self_.totals.frames, 0, shader->label(), stall_->cause, stall_->detail});
    }
}

Interpreted InterpretedDraws::refuse(StallCause cause, std::string detail) {
    *stall_ = {.cause = cause, .detail = std::move(detail)};
    return Interpreted::no;
}

Interpreted InterpretedDraws::attempt() {
    DrawState& current = self_.current;
    if (!forced_ && is_promised()) return refuse(StallCause::link);
    if (!forced_ && !model.has_budget(wait_)) return refuse(StallCause::over_budget);
    if (current.call.kind == DrawCall::indirect) return refuse(StallCause::unsupported, "the draw is indirect");
    for (const pipeline::Shader* shader : {key_.vertex, key_.pixel}) {
        if (shader && shader->module->code->native) return refuse(StallCause::unsupported, "it is written for Metal");
    }
    auto desc =
        describe_pipeline(*self_.device.backend, *key_.vertex->module, key_.pixel ? key_.pixel->module.get() : nullptr,
                          key_.layout, *key_.blend, key_.setup);
    if (!desc || !check_bindings()) return Interpreted::failed;
    desc_ = std::move(*desc);
    for (const Stage stage : {Stage::vertex, Stage::pixel}) {
        if (BufferRecord* unknown = gather_uniforms(stage)) return fetch_uniforms(*unknown);
        lower(stage);
    }

    Plan plan;
    if (!choose(plan)) return Interpreted::no;
    Workload work = workload_of(plan);
    if (!forced_ && !work.counted && (current.call.pixels = find_pixels(plan.stages[0], work)))
        work = workload_of(plan);
    switch (forced_ ? Verdict::interpret : model.judge(work, wait_)) {
    case Verdict::interpret: break;
    case Verdict::count_first: return count_pixels(plan, work);
    case Verdict::submit_first: return self_.submit(), Interpreted::again;
    case Verdict::over_budget: return refuse(StallCause::over_budget);
    case Verdict::too_heavy:
        return refuse(StallCause::too_heavy, fmt::format("about {:.1f} ms to interpret, against {:.1f} ms to wait",
                                                         model.expected(work).count(), wait_.count()));
    }

    self_.take_pipeline(plan.key, *plan.pipeline, {.cause = StallCause::interpreter_not_ready});
    current.pipeline = own_;
    current.interpreted = true;
    for (const WiredStage& stage : plan.stages) {
        if (!stage.program) continue;
        const bool vertex = stage.interface.stage == Stage::vertex;
        if (!bind(stage, vertex ? *plan.key.vertex : *plan.key.pixel)) return Interpreted::failed;
        self_.dirty &= ~(vertex ? dirty_vertex_stage | dirty_vertex_buffers | dirty_vertex_data : dirty_pixel_stage);
    }
    ++self_.totals.interpreted_draws;
    if (!forced_ && model.spend(work) && takes_times) begin_timing(work);
    return Interpreted::yes;
}

/// Once an earlier draw waits for a pipeline, it is free to those that follow.
bool InterpretedDraws::is_promised() const {
    const auto waits = [&](const std::unique_ptr<RecordedBatch>& batch) {
        return std::any_of(batch->promises.begin(), batch->promises.end(),
                           [&](const auto& each) { return each.promise.compilation == own_->build->first; });
    };
    return waits(self_.batch) || std::any_of(self_.in_flight.begin(), self_.in_flight.end(), waits);
}

/// Checks and tracks all that the draw reads, and fills in its shaders' tables, but binds nothing.
bool InterpretedDraws::check_bindings() {
    self_.dirty |= dirty_bindings;
    self_.current.pipeline = own_;
    self_.scratch.truncate(0);
    for (ShaderRecord* shader : self_.current.shaders) {
        if (!shader) continue;
        self_.bind_options(*shader, nullptr);
        if (!self_.record_bindings(*shader, dirty_stage, self_.scratch)) return false;
    }
    return self_.check_vertex_buffers();
}

/// Returns a constant buffer whose contents only the GPU has, if there is one.
BufferRecord* InterpretedDraws::gather_uniforms(Stage stage) {
    const ShaderRecord* shader = self_.current.shaders[static_cast<size_t>(stage)];
    Uniforms& uniforms = uniforms_[static_cast<size_t>(stage)];
    // One that writes is refused whatever its uniforms are.
    if (!shader || shader->writes) return uniforms.clear(), nullptr;
    uniforms.assign(shader->shader.module->canonical->reflection.resources.size(), {});
    for (uint32_t resource = 0; resource < uniforms.size(); ++resource) {
        const uint32_t index = table_index(*shader, {resource});
        for (const ConstantSlot& slot : shader->constants) {
            if (slot.index != index) continue;
            uniforms[resource] = slot.bytes;
            if (!slot.buffer) continue;
            const std::span<const std::byte> bytes = slot.buffer->on_cpu();
            if (bytes.empty()) return slot.buffer;
            uniforms[resource] = bytes.subspan(slot.offset, std::min<size_t>(slot.size, bytes.size() - slot.offset));
        }
    }
    return nullptr;
}

Interpreted InterpretedDraws::fetch_uniforms(BufferRecord& buffer) {
    if (buffer.desc.size > largest_fetched_buffer || !(forced_ || model.affords_round_trip(wait_)))
        return refuse(StallCause::unsupported, fmt::format("only the GPU has the constants in {}", name_of(buffer)));
    const auto start = trace::Clock::now();
    self_.end_pass();
    const std::byte* bytes = self_.map_for_reading(buffer, Map::read);
    if (!bytes) return Interpreted::failed;
    buffer.shadow.assign(bytes, bytes + buffer.desc.size);
    buffer.shadow_is_current = true;
    end_round_trip(start, "for the constants");
    return Interpreted::again;
}

void InterpretedDraws::lower(Stage stage) {
    const auto index = static_cast<size_t>(stage);
    ShaderRecord* shader = self_.current.shaders[index];
    programs_[index] = nullptr;
    if (!shader) return;
    const backend::Variant& variant = stage == Stage::pixel ? desc_.pixel_variant : desc_.vertex_variant;
    programs_[index] = &shader->shader.program(variant.sample_count, uniforms_[index]);
}

/// Interpreting both stages needs nothing that is not built ahead, so a compiled stage is used only where that gains.
bool InterpretedDraws::choose(Plan& plan) {
    const bool whole = make_plan(plan, true, key_.pixel != nullptr);
    if (!key_.pixel || (whole && forced_)) return whole;
    if (!whole && stall_->cause == StallCause::interpreter_not_ready) return false;
    const Stall why_not = *stall_;
    for (const bool vertex : {false, true}) {
        if (!forced_ && !(vertex ? key_.pixel : key_.vertex)->ready()) continue;
        if (whole) {
            Workload saved = workload_of(plan);
            (vertex ? saved.vertex_steps : saved.pixel_steps) = 0;
            if (model.expected(saved) < worth_pairing) continue;
        }
        Plan paired;
        const bool pairs = make_plan(paired, vertex, !vertex) && (!whole || paired.pipeline->imminent());
        *stall_ = why_not;
        if (!pairs) continue;
        note_compiled({vertex ? Stage::pixel : Stage::vertex});
        return plan = std::move(paired), true;
    }
    return whole;
}

/// False after a refusal.
bool InterpretedDraws::wire_stages(Plan& plan, std::array<bool, 2> interpreted) {
    const std::array<uint64_t, 2> serials{programs_[0]->serial, programs_[1] ? programs_[1]->serial : 0};
    if (last_wired_.key == key_ && last_wired_.serials == serials && last_wired_.interpreted == interpreted)
        return plan.stages = last_wired_.stages, true;
    for (size_t index = 0; index < 2; ++index) {
        const ShaderRecord* shader = self_.current.shaders[index];
        if (shader) plan.stages[index].reflection = &shader->shader.module->canonical->reflection;
        if (!interpreted[index]) continue;
        const auto* program = plan.stages[index].program = programs_[index];
        if (!program->refusal.empty()) return refuse(program->cause, program->refusal), false;
    }
    if (std::string refusal = wire(desc_, plan.stages[0], plan.stages[1]); !refusal.empty())
        return refuse(StallCause::unsupported, std::move(refusal)), false;
    last_wired_ = {key_, serials, interpreted, plan.stages};
    return true;
}

/// False after a refusal.
bool InterpretedDraws::make_plan(Plan& plan, bool vertex, bool pixel) {
    const auto refused = [&](StallCause cause, std::string detail) { return refuse(cause, std::move(detail)), false; };
    const std::array<bool, 2> interpreted{vertex, pixel};
    if (!wire_stages(plan, interpreted)) return false;

    plan.key = key_;
    if (vertex) plan.key.layout = nullptr, plan.key.zero_strides = 0;
    // The interpreter writes every channel of several targets, so what the shader leaves out must be masked.
    if (pixel) plan.key.blend = self_.device.pipelines.intern(desc_.blend);
    bool translated = true;
    for (size_t index = 0; index < 2; ++index) {
        if (!interpreted[index]) continue;
        WiredStage& stage = plan.stages[index];
        const ShaderRecord& shader = *self_.current.shaders[index];
        const bool depth_tested =
            key_.setup.targets.depth != Format::none && self_.bound.fixed.depth_stencil.depth != Compare::none;
        if (!forced_ && !variants_.trusts(shader.stage, depth_tested))
            return refused(StallCause::interpreter_off, "its bits are not known to match compiled code's on this GPU");
        for (const char* refusal : {measure_textures(shader, stage), measure_buffers(shader, stage)}) {
            if (refusal) return refused(StallCause::unsupported, refusal);
        }
        const auto variant = variants_.find(stage.interface, forced_);
        if (!variant) return refused(StallCause::unsupported, variant.error().message);
        translated &= ((index ? plan.key.pixel : plan.key.vertex) = *variant) != nullptr;
    }
    if (!translated) return refused(StallCause::interpreter_not_ready, {});

    plan.pipeline = &self_.device.pipelines.find(plan.key, pipeline::Use::stand_in);
    if (plan.pipeline->error) return refused(StallCause::unsupported, plan.pipeline->error->message);
    if (forced_ || plan.pipeline->imminent()) return true;
    const bool compiled = plan.key.vertex->ready() && (!plan.key.pixel || plan.key.pixel->ready());
    return (compiled && 2 * self_.device.pipelines.expected_wait(*plan.pipeline) < wait_) ||
           refused(StallCause::interpreter_not_ready, {});
}

/// Makes the draw with no pixel shader and no tests, which writes nothing, and waits for the count of its samples.
Interpreted InterpretedDraws::count_pixels(const Plan& plan, const Workload& work) {
    if (self_.current.shaders[0]->writes) return refuse(StallCause::too_heavy, "its vertices cannot be run twice");
    pipeline::Key key = plan.key;
    key.pixel = nullptr;
    key.blend = self_.device.pipelines.intern({});
    const pipeline::Pipeline& counting = self_.device.pipelines.find(key, pipeline::Use::stand_in);
    if (counting.error || !(counting.imminent() || 4 * self_.device.pipelines.expected_wait(counting) < wait_))
        return refuse(StallCause::interpreter_not_ready, "it cannot count pixels yet");

    const auto start = trace::Clock::now();
    self_.take_pipeline(key, counting, {.cause = StallCause::interpreter_not_ready});
    self_.current.pipeline = own_;
    if (!(plan.stages[0].program ? bind(plan.stages[0], *key.vertex) : self_.record_compiled_vertex_stage()))
        return Interpreted::failed;
    self_.record_windows();
    self_.record_fixed_state({.raster = self_.bound.fixed.raster});
    pixels_.restart();
    const uint32_t slot = self_.add_counter(QueryType::occlusion);
    self_.batch->draws.push(backend::CountSamples{slot});
    self_.batch->counter_uses.push_back({&pixels_, pixels_.round, slot});
    const bool drawn = self_.record_call();
    self_.wait_for(self_.submit());
    if (!drawn || self_.device.timeline.lost()) return Interpreted::failed;

    // A pixel that is partly covered counts for less, and Workload allows four times the count.
    const double samples = key.setup.targets.samples;
    self_.current.call.pixels = static_cast<double>(pixels_.value) / std::min(samples, 2.0);
    model.note_coverage(work, *self_.current.call.pixels);
    end_round_trip(start, "to count pixels");
    return Interpreted::again;
}

void InterpretedDraws::end_round_trip(trace::Clock::time_point start, const char* detail) {
    const std::chrono::nanoseconds took = trace::slice("stall", detail, start);
    if (takes_times) model.note_round_trip(took);
    const ShaderRecord* shader = self_.current.shaders[key_.pixel != nullptr];
    self_.device.pipelines.add_stall(
        {self_.totals.frames, static_cast<uint64_t>(took.count()), shader->label(), StallCause::round_trip, detail});
}

void InterpretedDraws::keep_accounts(trace::Clock::time_point now) {
    // A program need not mark its frames.
    constexpr auto longest_frame = 250ms;
    if (std::exchange(frame_, self_.totals.frames) != self_.totals.frames || now - frame_start_ > longest_frame) {
        frame_start_ = now;
        model.begin_frame();
    }
    if (std::exchange(fence_, self_.batch->fence) != self_.batch->fence) model.begin_batch();
    // A batch's counters are read as it leaves the list.
    const uint64_t unread = (self_.in_flight.empty() ? self_.batch : self_.in_flight.front())->fence;
    for (; !timings_.empty() && timings_.front().end.fence < unread; timings_.pop_front()) {
        const Timing& timing = timings_.front();
        if (timing.end.value > timing.begin.value)
            model.correct(timing.work, std::chrono::nanoseconds(timing.end.value - timing.begin.value));
    }
}

void InterpretedDraws::begin_timing(const Workload& work) {
    Timing& timing = timings_.emplace_back();
    timing.begin.type = timing.end.type = QueryType::timestamp;
    timing.work = work;
    self_.record_timestamp(timing.begin);
}

void InterpretedDraws::leave() {
    self_.current.interpreted = false;
    self_.dirty |= dirty_bindings;
    if (!timings_.empty() && !timings_.back().end.fence) self_.record_timestamp(timings_.back().end);
}

}  // namespace planish::context
