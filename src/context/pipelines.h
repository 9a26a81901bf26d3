#pragma once

#include <list>

#include "context/queries.h"
#include "context/vertex_input.h"
#include "pipeline/planner/planner.h"

namespace planish::context {

/// Records each draw's pipeline: its own if that is ready, and otherwise what the planner decides.
class Pipelines {
public:
    enum class Outcome : uint8_t {
        recorded,
        dropped,
        again,  ///< The pass has ended, so the draw must start over.
    };

    Pipelines(ContextState& state, Validator& check, Batches& batches, Passes& passes, Uploads& uploads,
              Queries& queries, Bindings& bindings, VertexInput& vertex_input);

    /// The draw's shaders have been found, and its pass is open.
    Outcome record();
    /// Then each draw is planned apart, since its own pipeline may be ready for the next.
    bool is_interpreting() const { return interpreting_; }
    /// Checks a dispatch's bindings, and records its pipeline and them. Given the `groups`, it may record the
    /// interpreter, and then changes them.
    bool record_compute(ShaderRecord& shader, backend::Dispatch* groups = nullptr);
    /// Likewise ahead of the open pass, as HazardTracker::order_kernel_ahead.
    bool record_compute_ahead(ShaderRecord& shader, Usage& scratch, bool appends);
    /// As Context::prepare.
    bool prepare(const DrawSetup& setup);

    pipeline::Planner planner;

private:
    /// An interpreted draw that the GPU is timing, for the cost model.
    struct Timing {
        QueryRecord start, stop;
        interpreter::Workload work;
    };

    /// The shader as it must be compiled for the u registers that are bound.
    pipeline::Shader* fit_to_storage(ShaderRecord& shader);
    /// `place` is called once the uses are known, and adds any barrier.
    template <typename Place>
    bool record_kernel(ShaderRecord& shader, backend::Dispatch* groups, const Place& place);
    /// Records a pipeline, ready or not.
    void take(const pipeline::Decision& decision);

    // ladder.cpp
    Outcome climb(const pipeline::Key& key, const pipeline::Pipeline& own);
    Outcome try_drafts(const pipeline::Key& key);
    Outcome carry_out(const pipeline::Decision& decision, const pipeline::DrawDesc& draw);
    bool describe_inputs(const pipeline::Pipeline& own);
    bool take_interpreter(const pipeline::Decision& decision, const pipeline::Pipeline& own);
    bool count_pixels(const pipeline::Decision& decision, const pipeline::Pipeline& own);
    std::optional<pipeline::InterpretedDispatch> plan_dispatch(ShaderRecord& shader, const Job& own,
                                                               backend::Dispatch groups, Stall& stall);

    // native_shaders.cpp
    /// For a draw with a native shader, before its pipeline is recorded.
    bool prepare_native(const pipeline::Key& key);
    /// Gives a native shader its slots if it has none yet, which may wait for a pipeline that it is in.
    bool learn_bindings(ShaderRecord& shader, const pipeline::Compilation<backend::Pipeline>& first);

    ContextState& state_;
    Validator& check_;
    Batches& batches_;
    Passes& passes_;
    Uploads& uploads_;
    Queries& queries_;
    Bindings& bindings_;
    VertexInput& vertex_input_;
    bool promised_ = false;  ///< The last pipeline was not ready when it was recorded.
    bool interpreting_ = false;
    std::vector<Format> storage_formats_;
    pipeline::DrawInputs inputs_;
    BufferRecord* gpu_constants_ = nullptr;  ///< The buffer that the inputs name.
    QueryRecord samples_;
    std::list<Timing> timings_;
};

}  // namespace planish::context
