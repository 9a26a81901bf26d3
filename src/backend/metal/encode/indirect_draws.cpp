#include "backend/metal/encode/indirect_draws.h"

namespace planish::backend::metal {
namespace {

/// Of MTLDrawIndexedPrimitivesIndirectArguments.
constexpr size_t argument_bytes = 20;

/// As in the kernel.
struct IndexedDraw {
    uint32_t arguments;  ///< Their offset, in words.
    uint32_t index_limit;
};

/// Neighbours that have their arguments in one buffer, and so share a dispatch.
struct DrawRun {
    const Buffer* arguments;
    std::vector<IndexedDraw> draws;
};

struct RunFinder {
    void operator()(const SetIndexBuffer& set) { indices = &set; }

    void operator()(const DrawIndirect& draw) {
        if (!draw.indexed) return;
        const Buffer* arguments = &downcast(draw.arguments);
        if (runs.empty() || runs.back().arguments != arguments) runs.push_back({arguments, {}});
        const size_t limit =
            (downcast(indices->buffer).length - indices->offset) / (indices->type == IndexType::uint16 ? 2 : 4);
        runs.back().draws.push_back({draw.offset / 4, static_cast<uint32_t>(limit)});
    }

    template <typename Other>
    void operator()(const Other&) {}

    const SetIndexBuffer* indices = nullptr;
    std::vector<DrawRun> runs;
};

}  // namespace

std::vector<BufferAt> clamp_indexed_indirect_draws(Recorder& recorder, BuiltinShaders& shaders,
                                                   const CommandList& draws,
                                                   std::span<const RenderPass* const> passes) {
    RunFinder finder;
    for (const RenderPass* pass : passes) draws.visit(pass->begin, pass->end, finder);
    std::vector<BufferAt> copies;
    for (const DrawRun& run : finder.runs) {
        const uint32_t count[] = {static_cast<uint32_t>(run.draws.size())};
        const BufferAt to = recorder.scratch(run.draws.size() * argument_bytes);
        shaders.dispatch(BuiltinShaders::Kernel::clamp_indexed_draws,
                         {to, {run.arguments}, recorder.upload(run.draws), recorder.upload(count)}, count[0]);
        for (size_t i = 0; i < run.draws.size(); ++i) copies.push_back({to.buffer, to.offset + i * argument_bytes});
    }
    if (!copies.empty()) recorder.barrier(MTLStageDispatch, MTLStageVertex);
    return copies;
}

}  // namespace planish::backend::metal
