/// Whether to interpret a dispatch.
#include <cmath>

#include "pipeline/planner/interpreter_planner.h"

namespace planish::pipeline {
namespace {

/// Along one axis of a dispatch.
constexpr double most_groups = 65535;

/// What a thread costs besides its instructions, in steps.
constexpr double thread_steps = 16;

std::array<uint32_t, 4> with_product(uint32_t x, uint32_t y, uint32_t z) {
    return {x, y, z, x * y * z};
}

}  // namespace

std::optional<InterpretedDispatch> InterpreterPlanner::plan(const DispatchDesc& dispatch, const Policy& policy) {
    policy_ = &policy;
    wait_ = service_.compiler().expected_wait(dispatch.own);
    keep_accounts(dispatch.frame, dispatch.batch);
    InterpretedDispatch planned;
    if (plan_kernel(dispatch, planned)) return planned;
    policy.note_refusal(service_, {dispatch.frame, 0, dispatch.shader.object->label, refusal_.cause, refusal_.detail});
    return {};
}

bool InterpreterPlanner::plan_kernel(const DispatchDesc& dispatch, InterpretedDispatch& planned) {
    const Reflection& reflection = dispatch.shader.object->canonical->reflection;
    std::vector<std::span<const std::byte>> uniforms;
    find_uniforms(reflection, dispatch.slots, uniforms);
    const interpreter::Program& program = dispatch.shader.program({}, uniforms, device_.info());
    if (!program.refusal.empty()) return refuse(program.cause, program.refusal);
    interpreter::WiredStage kernel{&reflection, &program};
    if (std::string why = wire_kernel(kernel); !why.empty()) return refuse(StallCause::unsupported, std::move(why));
    if (const char* why = measure_resources({dispatch.slots}, kernel)) return refuse(StallCause::unsupported, why);

    const auto [x, y, z] = dispatch.groups;
    kernel.wiring.group_size = with_product(reflection.threads[0], reflection.threads[1], reflection.threads[2]);
    kernel.wiring.groups = with_product(x, y, z);
    const double threads = static_cast<double>(kernel.wiring.group_size[3]) * x * y * z;
    const double groups = std::ceil(threads / interpreter::kernel_group_size);
    const interpreter::Workload work{.vertex_steps = threads * (program.cost + thread_steps)};
    if (groups > most_groups || policy_->judge(model, work, wait_) != interpreter::Verdict::interpret)
        return refuse(StallCause::too_heavy, "it has too many threads to interpret");

    // What a kernel writes may be compared with anything later, so its last bit matters as a depth's does.
    if (!policy_->trusts(builds_, Stage::pixel, true))
        return refuse(StallCause::interpreter_off, "its bits are not known to match compiled code's on this GPU");
    const Result<Shader*> build = policy_->find_build(builds_, kernel.interface);
    if (!build) return refuse(StallCause::unsupported, build.error().message);
    if (!*build || !policy_->takes_interpreter((*build)->ready()))
        return refuse(StallCause::interpreter_not_ready, "the interpreter is not ready");
    const Compilation<backend::Pipeline>& pipeline = (*build)->object->shared->compute;
    if (pipeline->ready() && !pipeline->value())
        return refuse(StallCause::unsupported, pipeline->value().error().message);

    if (auto* account = policy_->account(model)) account->spend(work);
    fill_slots({dispatch.slots}, kernel, uniforms, **build, kernel_slots_);
    planned = {&pipeline, {static_cast<uint32_t>(groups), 1, 1}, kernel_slots_};
    return true;
}

}  // namespace planish::pipeline
