/// Rung 4 of the ladder: draws that run their shaders from bytecode. docs/interpreter.md is the guide.
///
/// The interpreter is a pair of ordinary shaders, so a back end knows nothing of it. A draw's own bindings are checked
/// and tracked as ever, and the interpreter's are then made from them.
#pragma once

#include <list>

#include "context/immediate_context.h"
#include "interpreter/cost_model.h"
#include "interpreter/stages/wiring.h"
#include "pipeline/interpreter_builds.h"

namespace planish::context {

class InterpretedDraws {
public:
    explicit InterpretedDraws(ImmediateContext& context);

    /// Records the interpreter's pipeline and bindings for the draw in hand, or says in `stall` why not.
    Interpreted record(const pipeline::Key& key, const pipeline::Pipeline& own, Stall& stall);
    /// Comes after an interpreted draw, before the next pipeline or the end of the pass.
    void leave();

    interpreter::CostModel model;
    /// A software rasteriser's times say nothing of a GPU's, so it is judged as the GPU that the model starts with.
    bool takes_times;

private:
    using Workload = interpreter::Workload;
    using WiredStage = interpreter::WiredStage;
    using Uniforms = std::vector<std::span<const std::byte>>;

    /// One way to make the draw: with both stages interpreted, or with one.
    struct Plan {
        std::array<WiredStage, 2> stages;  ///< By Stage.
        pipeline::Key key;
        const pipeline::Pipeline* pipeline = nullptr;
    };

    /// Stages as wire() left them, with all that they depend on.
    struct Wired {
        pipeline::Key key;
        std::array<uint64_t, 2> serials{};  ///< Of the programs.
        std::array<bool, 2> interpreted{};
        std::array<WiredStage, 2> stages;
    };

    struct Timing {
        QueryRecord begin, end;
        Workload work;
    };

    // interpreted_draws.cpp
    Interpreted attempt();
    Interpreted refuse(StallCause cause, std::string detail = {});
    void note_compiled(std::initializer_list<Stage> stages);
    bool is_promised() const;
    bool check_bindings();
    BufferRecord* gather_uniforms(Stage stage);
    Interpreted fetch_uniforms(BufferRecord& buffer);
    void lower(Stage stage);
    bool choose(Plan& plan);
    bool make_plan(Plan& plan, bool vertex, bool pixel);
    bool wire_stages(Plan& plan, std::array<bool, 2> interpreted);
    Interpreted count_pixels(const Plan& plan, const Workload& work);
    void end_round_trip(std::chrono::steady_clock::time_point start, const char* detail);
    void keep_accounts(std::chrono::steady_clock::time_point now);
    void begin_timing(const Workload& work);

    // interpreted_workload.cpp
    Workload workload_of(const Plan& plan) const;
    bool is_mesh() const;
    /// The pixels that a few triangles cover, if the CPU can tell where they land.
    std::optional<double> find_pixels(const WiredStage& vertex, const Workload& work);
    std::optional<uint32_t> read_index(uint32_t number) const;
    std::optional<std::array<float, 4>> find_position(const WiredStage& stage, uint32_t vertex,
                                                      uint32_t instance) const;

    // interpreted_bindings.cpp
    /// Fills in what the bound resources decide. Returns why they cannot be read, or null.
    const char* measure_textures(const ShaderRecord& shader, WiredStage& stage) const;
    const char* measure_buffers(const ShaderRecord& shader, WiredStage& stage) const;
    backend::Binding stream_binding(uint32_t slot) const;
    bool bind(const WiredStage& stage, const pipeline::Shader& interpreter);
    bool bind_resource(const WiredStage& stage, const Resource& resource, backend::Binding& binding);
    bool bind_idle_sampler(backend::Binding& binding);
    bool bind_unit(const WiredStage& stage, const Resource& resource, backend::Binding& binding);
    bool bind_block(uint32_t used, uint32_t declared, backend::Binding& binding, std::byte*& data);

    ImmediateContext& self_;
    pipeline::InterpreterBuilds variants_;
    std::shared_ptr<backend::Sampler> idle_sampler_;
    Wired last_wired_;  ///< Draws come in runs.

    // The draw in hand.
    bool forced_ = false;
    pipeline::Key key_;
    const pipeline::Pipeline* own_ = nullptr;
    interpreter::Milliseconds wait_{};
    backend::PipelineDesc desc_;
    Stall* stall_ = nullptr;
    std::array<Uniforms, 2> uniforms_;
    std::array<const interpreter::Program*, 2> programs_{};
    std::vector<backend::Binding> table_;
    std::vector<uint32_t> block_;  ///< The vertex program, for the CPU to run.

    uint64_t frame_ = 0, fence_ = 0;  ///< What the model's accounts are for.
    std::chrono::steady_clock::time_point frame_start_;
    std::list<Timing> timings_;  ///< The last may still be open.
    QueryRecord pixels_;
};

/// The index in a shader's table of one element of a resource of its canonical code. The shader has no counters.
uint32_t table_index(const ShaderRecord& shader, interpreter::ResourceElement element);

}  // namespace planish::context
