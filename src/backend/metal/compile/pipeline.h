#pragma once

#include "backend/metal/compile/shader.h"
#include "backend/metal/resources.h"

namespace planish::backend::metal {

/// A stage's binary functions, as one pipeline calls them.
struct FunctionTable {
    Stage stage;
    uint32_t index;
    Argument<MTLVisibleFunctionTable> argument;
};

struct Pipeline final : backend::Pipeline {
    Pipeline(Gpu& owner, Program compiled, Ref<NSObject> made);
    ~Pipeline() override;

    Gpu& gpu;
    Program program;
    Ref<NSObject> state;
    /// The same with one plain call for each sample, for draws that need no more. Set once, by refine().
    mutable Ref<NSObject> plain_state;
    mutable std::atomic<bool> has_plain_state = false;
    std::array<const Layout*, 3> layouts{};  ///< By Stage.
    std::vector<FunctionTable> tables;
    std::vector<uint32_t> stream_slots;
    MTLPrimitiveType primitive{};
};

Created<backend::Pipeline> compile_pipeline(Gpu& gpu, Compiler& compiler, const PipelineDesc& desc);
Created<backend::Pipeline> compile_pipeline(Gpu& gpu, Compiler& compiler, const Shader& kernel);
/// Compiles Pipeline::plain_state, from the same libraries.
void refine(Compiler& compiler, const Pipeline& pipeline);

// On Metal 4, linking specializes a pipeline that was compiled with its formats and blending left open.
bool can_link(const Gpu& gpu, const PipelineDesc& desc);
void prepare_link(const Gpu& gpu, Compiler& compiler, const PipelineDesc& desc);
Created<backend::Pipeline> link_pipeline(Gpu& gpu, Compiler& compiler, const PipelineDesc& desc);

}  // namespace planish::backend::metal
