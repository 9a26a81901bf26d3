/// Pipelines of every kind, of Metal 3 and Metal 4.
#pragma once

#include "metal_simulator/metal/archives.h"
#include "metal_simulator/metal/descriptors.h"

namespace planish::simulator {

/// In a mesh grid, on Apple7 and Mac2.
inline constexpr UInteger max_mesh_groups = 1024;

struct PipelineState : Object {
    struct GroupLimit {
        UInteger max_threads = 1024;
        bool whole = false;  ///< The program promised multiples of the execution width.
    };
    struct BinaryFunction {
        Ref<FunctionSource> source;
        Stage stage;
        air::Program program;
    };

    /// `index` is that of its limit in `groups`.
    void check_group(size_t index, const std::array<uint32_t, 3>& threads) const;

    Stage first_stage = Stage::vertex;
    std::array<GroupLimit, 2> groups;  ///< Of the first stage, and of the object stage.
    std::vector<BinaryFunction> binary_functions;
    Ref<Object> reflection;
};

struct RenderPipeline : PipelineState {
    explicit RenderPipeline(RenderProgram code) : program(std::move(code)) {}

    RenderProgram program;
    std::array<ColorState, 8> colors;
    UInteger samples = 1;
    TopologyClass topology = TopologyClass::unspecified;
    std::optional<std::array<UInteger, 2>> depth_and_stencil_formats;  ///< Metal 4 has none.
    bool inherits_map = false, is_unspecialized = false, matches_tile = false;
};

struct ComputePipeline : PipelineState {
    explicit ComputePipeline(air::Program code) : program(std::move(code)) {}

    air::Program program;
};

// pipelines.cpp
/// Takes no time, and counts nothing.
Result<Ref<PipelineState>> link_pipeline(const PipelineRequest& request);
Ref<RenderPipeline> specialize_pipeline(Object& compiler, DescriptorOf<Stage::vertex, true>& descriptor,
                                        RenderPipeline& open, Object** error);
/// Whether a function that declares this scalar can use a texture of this format.
bool is_compatible(air::Scalar scalar, const Format& format);

// pipeline_states.cpp
void define_pipelines();

// reflection.cpp
/// Without `buffer_types`, a buffer's binding does not tell what it points to.
Ref<Object> reflect(const PipelineState& pipeline, bool buffer_types);
void define_reflection();

}  // namespace planish::simulator
