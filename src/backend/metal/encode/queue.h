/// The commands that Metal 3 and 4 spell differently. metal3.cpp and metal4.cpp each implement them.
#pragma once

#include "backend/metal/compile/compiler.h"
#include "backend/metal/resources.h"

namespace planish::backend::metal {

struct BufferAt {
    const Buffer* buffer = nullptr;
    size_t offset = 0;

    uint64_t address() const { return buffer->address + offset; }
    std::byte* data() const { return buffer->mapped + offset; }
    bool operator==(const BufferAt&) const = default;
};

/// Records one command buffer at a time. Everything between `begin` and `commit` happens inside one Pool, which owns
/// the encoders. A command goes to the encoder that was opened last.
class Queue : public Object {
public:
    virtual NSObject* native() const = 0;

    /// Readies a batch's memory for commands, which the GPU has finished with. This and the next are false if memory
    /// runs out.
    virtual bool recycle(Ref<MTL4CommandAllocator>& allocator) = 0;
    virtual bool begin(MTL4CommandAllocator* allocator) = 0;
    /// The block is called with a Completion, on another thread.
    virtual void commit(const Block& on_completion) = 0;

    virtual Ref<RenderPassDescriptor> new_pass() = 0;
    virtual RenderEncoder* open_render(RenderPassDescriptor* pass) = 0;
    virtual ComputeEncoder* open_compute() = 0;
    virtual BlitEncoder* open_blit() = 0;
    /// Makes the `before` stages of later encoders wait for the `after` stages of this one and all before it.
    virtual void barrier(CommandEncoder* last, MTLStages after, MTLStages before) = 0;
    /// Sends the pipelines' target 0 to this attachment, and the rest to those after it. It is zero on Metal 3.
    virtual void map_targets(uint32_t first) = 0;
    /// Sends Stage::vertex's arguments to the functions that take its place in such a pipeline, until the pass ends.
    virtual void set_pipeline_kind(ProgramKind kind) = 0;

    virtual void set_buffer(Stage stage, uint32_t index, BufferAt at) = 0;
    virtual void set_stream(uint32_t index, BufferAt at, uint32_t stride) = 0;
    virtual void set_texture(Stage stage, uint32_t index, const Argument<MTLTexture>& texture) = 0;
    virtual void set_sampler(Stage stage, uint32_t index, const Argument<MTLSamplerState>& sampler) = 0;
    virtual void set_table(Stage stage, uint32_t index, const Argument<MTLVisibleFunctionTable>& table) = 0;

    virtual void draw_indexed(MTLPrimitiveType primitive, MTLIndexType type, BufferAt indices,
                              const DrawIndexed& draw) = 0;
    virtual void draw_indirect(MTLPrimitiveType primitive, BufferAt arguments) = 0;
    virtual void draw_indexed_indirect(MTLPrimitiveType primitive, MTLIndexType type, BufferAt indices,
                                       BufferAt arguments) = 0;
    virtual void dispatch_indirect(BufferAt arguments, MTLSize threads) = 0;
};

/// The two halves of one version of Metal.
struct Driver {
    std::unique_ptr<Compiler> compiler;
    std::unique_ptr<Queue> queue;
};

Result<Driver> open_metal3(Gpu& gpu);
Result<Driver> open_metal4(Gpu& gpu);

}  // namespace planish::backend::metal
