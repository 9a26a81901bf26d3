#pragma once

#include <map>
#include <tuple>
#include <utility>

#include "backend/metal/encode/progress.h"
#include "backend/metal/encode/queue.h"

namespace planish::backend::metal {

/// What one batch keeps until the GPU has finished with it.
struct CommandBuffer final : backend::CommandBuffer {
    Ref<MTL4CommandAllocator> allocator;
    std::vector<std::unique_ptr<Buffer>> pages;  ///< For small pieces of scratch memory. They are used again.
    std::vector<std::unique_ptr<Buffer>> large;
    std::vector<std::unique_ptr<backend::Texture>> textures;
    /// Typed buffers, by their buffer, offset, size and format.
    std::map<std::tuple<const Object*, uint32_t, uint32_t, Format>, Argument<MTLTexture>> typed_buffers;
    std::vector<Ref<MTLTexture>> views;

    /// An occlusion slot, and where Metal counts some of its samples.
    std::vector<std::pair<uint32_t, const uint64_t*>> sample_counts;
    std::vector<uint64_t> timestamps;
};

/// Thrown by Recorder and its users when Metal cannot take the rest of a batch. Encoder::submit catches it.
struct EncodingFailure {
    Error error;
};

template <typename T>
T or_throw(T made, std::string_view what) {
    if (!made) throw EncodingFailure{out_of_memory(what)};
    return made;
}

template <typename T>
T or_throw(Result<T> made) {
    if (!made) throw EncodingFailure{made.error()};
    return std::move(*made);
}

inline constexpr MTLStages geometry_stages = MTLStageVertex | MTLStageObject | MTLStageMesh;
/// A transfer may be a blit, a kernel or a render pass here.
inline constexpr MTLStages transfer_stages = MTLStageBlit | MTLStageDispatch | MTLStageFragment;
inline constexpr MTLStages all_stages = geometry_stages | transfer_stages | MTLStageTile;

/// Opens and closes command buffers and encoders, and drops bindings that change nothing.
///
/// An encoder stays open until the next is needed, so that a barrier always has one to go in.
class Recorder {
public:
    static constexpr size_t page_size = 64 << 10;

    Recorder(Gpu& owner, Queue& commands, Progress& progress) : gpu(owner), queue(commands), progress_(progress) {}

    void begin_batch(CommandBuffer& memory);
    /// Sends what has been recorded, ending with a barrier. Later commands go in another command buffer.
    void commit(Progress::Milestone milestone);
    /// Closes whatever is open, without asking Metal for anything new.
    void abandon();

    RenderEncoder* render(RenderPassDescriptor* pass);
    ComputeEncoder* compute();
    BlitEncoder* blit();
    /// As Queue::barrier.
    void barrier(MTLStages after = all_stages, MTLStages before = all_stages);
    /// The last stage of each encoder that has been asked for since the last call.
    MTLStages take_stages() { return std::exchange(stages_, MTLStages{}); }

    /// Labels outlast encoders and batches, so each encoder repeats those that are open.
    void push_label(std::string_view label);
    void pop_label();

    void bind(Stage stage, uint32_t index, BufferAt at);
    void bind_stream(uint32_t index, BufferAt at, uint32_t stride);
    void bind(Stage stage, uint32_t index, const Argument<MTLTexture>& texture);
    void bind(Stage stage, uint32_t index, const Argument<MTLSamplerState>& sampler);
    void bind(Stage stage, uint32_t index, const Argument<MTLVisibleFunctionTable>& table);
    /// As Queue::set_pipeline_kind. Stage::vertex must be bound again after a change.
    void set_pipeline_kind(ProgramKind kind);

    /// Memory that the CPU and GPU share until the batch ends, aligned for any binding.
    BufferAt scratch(size_t size);
    BufferAt upload(Bytes bytes);
    /// A whole buffer of `page_size` bytes of such memory.
    const Buffer& take_page();
    /// A buffer that goes when the batch's memory is used again.
    const Buffer& scratch_buffer(size_t size, Storage storage);
    /// The same for a texture, whose contents are undefined.
    const Texture& scratch_texture(const TextureDesc& desc);

    CommandBuffer& memory() const { return *memory_; }

    Gpu& gpu;
    Queue& queue;

private:
    enum class Kind : uint8_t { render, compute, blit };

    /// What the open encoder has at each of a stage's indices.
    struct Bound {
        std::array<std::pair<BufferAt, uint32_t>, 31> buffers;  ///< With a vertex stream's stride plus one.
        std::array<const MTLTexture*, 128> textures;
        std::array<const MTLSamplerState*, 16> samplers;
    };

    template <typename Open>
    CommandEncoder* open(Kind kind, const Open& open_encoder);
    void close();
    void send(Progress::Milestone milestone);

    Progress& progress_;
    CommandBuffer* memory_ = nullptr;
    bool begun_ = false;
    CommandEncoder* encoder_ = nullptr;
    Kind kind_ = Kind::render;
    bool has_barrier_ = false;  ///< The open encoder has, so it takes no more work.
    MTLStages stages_{};
    ProgramKind pipeline_kind_ = ProgramKind::render;
    std::vector<Ref<NSString>> labels_;
    std::array<Bound, 3> bound_{};  ///< By Stage.
    size_t next_page_ = 0;
    BufferAt free_;  ///< The rest of the page that scratch memory is coming from.
};

}  // namespace planish::backend::metal
