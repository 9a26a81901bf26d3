/// Whether to interpret a draw or a dispatch, and with which stages. docs/interpreter.md is the guide.
///
/// The interpreter is made of ordinary shaders, so a back end knows nothing of it. A draw's own bindings are checked
/// and tracked as ever, and the interpreter's are then made from them.
#pragma once

#include "interpreter/stages/wiring.h"
#include "pipeline/planner/policy.h"

namespace planish::pipeline {

using WiredStages = PerStage<interpreter::WiredStage>;

class InterpreterPlanner {
public:
    InterpreterPlanner(Service& service, const backend::Device& device)
        : takes_times(!device.info().software), service_(service), device_(device), builds_(service, device) {}

    /// Nothing if the draw is not to be interpreted, and then refusal() says why.
    std::optional<Decision> plan(const DrawDesc& draw, const Policy& policy);
    /// The same for a dispatch. In interpreter_kernels.cpp.
    std::optional<InterpretedDispatch> plan(const DispatchDesc& dispatch, const Policy& policy);
    const Stall& refusal() const { return refusal_; }

    /// Takes the samples that Decision::count_pixels found, and gives DrawCall::pixels.
    double note_samples(const Decision& counted, uint64_t samples);
    void note_round_trip(const DrawDesc& draw, std::chrono::steady_clock::time_point start, const char* purpose);
    /// Thousands of small draws, or a shader that is lowered anew for each, cost the CPU more than they do the GPU.
    void note_cpu_time(std::chrono::nanoseconds took) {
        if (auto* account = policy_->account(model); account && takes_times) account->spend(took);
    }

    interpreter::CostModel model;
    /// A software rasteriser's times say nothing of a GPU's, so it is judged as the GPU that the model starts with.
    bool takes_times;

private:
    /// One way to make the draw: with every stage interpreted, or with one left compiled.
    struct Plan {
        WiredStages stages;
        Key key;
        const Pipeline* pipeline = nullptr;
    };

    /// What a run of draws with one key and the same programs has in common.
    struct Run {
        Key key;
        PerStage<uint64_t> serials{};  ///< Of the programs. Zero for a stage with no shader.
        backend::PipelineDesc desc;
        std::optional<WiredStages> wired;  ///< With every stage interpreted.
    };

    std::optional<Decision> decide();
    Decision conclude(Decision::Action action, const Plan& plan, const interpreter::Workload& work);
    void note_compiled(Stage stage) const;
    void lower(Stage stage);
    void keep_accounts(uint64_t frame, uint64_t batch);
    // These give false after a refusal.
    bool refuse(StallCause cause, std::string detail = {});
    bool describe();
    bool choose(Plan& plan);
    bool make_plan(Plan& plan, std::optional<Stage> compiled);
    bool wire_stages(Plan& plan, std::optional<Stage> compiled);
    bool plan_count(Plan& plan);
    bool plan_kernel(const DispatchDesc& dispatch, InterpretedDispatch& planned);

    Service& service_;
    const backend::Device& device_;
    InterpreterBuilds builds_;
    bool awaits_kernels_ = service_.follows_opengl();  ///< Their build is still to be started ahead.
    Run run_;
    uint64_t frame_ = 0, batch_ = 0;  ///< What the model's accounts are for.
    std::chrono::steady_clock::time_point frame_start_;

    // The draw in hand.
    const DrawDesc* draw_ = nullptr;
    const Policy* policy_ = nullptr;
    Policy::Wait wait_{};
    Stall refusal_;
    PerStage<std::vector<std::span<const std::byte>>> uniforms_;
    PerStage<const interpreter::Program*> programs_{};
    PerStage<std::vector<InterpreterSlot>> slots_;
    std::vector<InterpreterSlot> kernel_slots_;
};

// workload.cpp

interpreter::Workload workload_of(const DrawDesc& draw, const WiredStages& stages);
/// The pixels that a few triangles cover, if the CPU can tell where they land.
std::optional<double> find_pixels(const DrawDesc& draw, const interpreter::WiredStage& vertex,
                                  interpreter::Uniforms uniforms, const interpreter::Workload& work);

// interpreter_slots.cpp

/// The index in a shader's Bind command of one element of a resource. The shader has no counters.
uint32_t slot_index(const Reflection& reflection, interpreter::ResourceElement element);
/// The bytes of each of a shader's constant buffers, by resource. None if it is refused whatever they hold.
void find_uniforms(const Reflection& reflection, std::span<const DrawInputs::Slot> slots,
                   std::vector<std::span<const std::byte>>& uniforms);
/// Fills in what the bound textures and buffers decide. Returns why they cannot be read, or null.
const char* measure_resources(const StageInputs& inputs, interpreter::WiredStage& stage);
/// The same, with a draw's vertices.
const char* measure_inputs(const DrawDesc& draw, const DeviceInfo& device, interpreter::WiredStage& stage);
/// The slots of a build of the interpreter, from those of the shader that it runs.
void fill_slots(const StageInputs& inputs, const interpreter::WiredStage& stage, interpreter::Uniforms uniforms,
                const Shader& build, std::vector<InterpreterSlot>& slots);

}  // namespace planish::pipeline
