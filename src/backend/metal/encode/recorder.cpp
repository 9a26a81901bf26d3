#include "backend/metal/encode/recorder.h"

#include <cstring>

#include "backend/texels.h"

namespace planish::backend::metal {
namespace {

constexpr size_t scratch_alignment = 256;

}  // namespace

void Recorder::begin_batch(CommandBuffer& memory) {
    memory_ = &memory;
    memory.typed_buffers.clear();
    memory.views.clear();
    memory.sample_counts.clear();
    memory.large.clear();
    memory.textures.clear();
    next_page_ = 0;
    free_ = {};
    or_throw(queue.recycle(memory.allocator), "commands");
}

void Recorder::commit(Progress::Milestone milestone) {
    // A command buffer with no work in it need not reach the GPU, and would have no time.
    if (!begun_) {
        const BufferAt word = scratch(4);
        blit()->fillBuffer(word.buffer->object, NSRange{word.offset, 4}, 0);
    }
    send(milestone);
}

void Recorder::abandon() {
    if (begun_) send({});
}

void Recorder::send(Progress::Milestone milestone) {
    barrier();
    close();
    begun_ = false;
    auto finish = [progress = &progress_, ticket = progress_.expect(milestone)](Completion* completion) {
        progress->finish(ticket, completion);
    };
    queue.commit(BlockOf<Completion, decltype(finish)>(finish));
}

template <typename Open>
CommandEncoder* Recorder::open(Kind kind, const Open& open_encoder) {
    if (encoder_ && kind == kind_ && kind != Kind::render && !has_barrier_) return encoder_;
    close();
    if (!begun_) begun_ = or_throw(queue.begin(memory_->allocator), "commands");
    encoder_ = or_throw(open_encoder(), "commands");
    kind_ = kind;
    has_barrier_ = false;
    bound_ = {};
    pipeline_kind_ = ProgramKind::render;
    for (const Ref<NSString>& label : labels_) encoder_->pushDebugGroup(label);
    return encoder_;
}

RenderEncoder* Recorder::render(RenderPassDescriptor* pass) {
    stages_ = stages_ | MTLStageFragment;
    return open(Kind::render, [&] { return queue.open_render(pass); })->as<RenderEncoder>();
}

ComputeEncoder* Recorder::compute() {
    stages_ = stages_ | MTLStageDispatch;
    return open(Kind::compute, [&] { return queue.open_compute(); })->as<ComputeEncoder>();
}

BlitEncoder* Recorder::blit() {
    stages_ = stages_ | MTLStageBlit;
    // Metal 4 copies in its compute encoder.
    return open(gpu.is_metal4() ? Kind::compute : Kind::blit, [&] { return queue.open_blit(); })->as<BlitEncoder>();
}

void Recorder::close() {
    if (!encoder_) return;
    for (size_t i = 0; i < labels_.size(); ++i) encoder_->popDebugGroup();
    std::exchange(encoder_, nullptr)->endEncoding();
}

void Recorder::barrier(MTLStages after, MTLStages before) {
    if (encoder_) queue.barrier(encoder_, after, before);
    has_barrier_ = true;
}

void Recorder::push_label(std::string_view label) {
    labels_.push_back(Ref<NSString>::retain(to_ns(label)));
    if (encoder_) encoder_->pushDebugGroup(labels_.back());
}

void Recorder::pop_label() {
    if (labels_.empty()) return;
    labels_.pop_back();
    if (encoder_) encoder_->popDebugGroup();
}

void Recorder::bind(Stage stage, uint32_t index, BufferAt at) {
    const std::pair wanted{at, 0U};
    if (std::exchange(bound_[static_cast<size_t>(stage)].buffers[index], wanted) != wanted)
        queue.set_buffer(stage, index, at);
}

void Recorder::bind_stream(uint32_t index, BufferAt at, uint32_t stride) {
    const std::pair wanted{at, stride + 1};
    if (std::exchange(bound_[static_cast<size_t>(Stage::vertex)].buffers[index], wanted) != wanted)
        queue.set_stream(index, at, stride);
}

void Recorder::bind(Stage stage, uint32_t index, const Argument<MTLTexture>& texture) {
    // Here null also stands for whatever an earlier encoder left.
    if (std::exchange(bound_[static_cast<size_t>(stage)].textures[index], texture.object) != texture.object ||
        !texture.object)
        queue.set_texture(stage, index, texture);
}

void Recorder::bind(Stage stage, uint32_t index, const Argument<MTLSamplerState>& sampler) {
    if (std::exchange(bound_[static_cast<size_t>(stage)].samplers[index], sampler.object) != sampler.object)
        queue.set_sampler(stage, index, sampler);
}

void Recorder::bind(Stage stage, uint32_t index, const Argument<MTLVisibleFunctionTable>& table) {
    bound_[static_cast<size_t>(stage)].buffers[index] = {};
    queue.set_table(stage, index, table);
}

void Recorder::set_pipeline_kind(ProgramKind kind) {
    if (std::exchange(pipeline_kind_, kind) == kind) return;
    bound_[static_cast<size_t>(Stage::vertex)] = {};
    queue.set_pipeline_kind(kind);
}

const Buffer& Recorder::take_page() {
    std::vector<std::unique_ptr<Buffer>>& pages = memory_->pages;
    if (next_page_ == pages.size())
        pages.push_back(or_throw(create_buffer(gpu, page_size, Storage::upload, "scratch")));
    return *pages[next_page_++];
}

BufferAt Recorder::scratch(size_t size) {
    if (size > page_size) return {&scratch_buffer(size, Storage::upload)};
    if (!free_.buffer || free_.offset + size > page_size) free_ = {&take_page()};
    const BufferAt taken = free_;
    free_.offset = round_up(taken.offset + size, scratch_alignment);
    return taken;
}

BufferAt Recorder::upload(Bytes bytes) {
    const BufferAt at = scratch(bytes.size());
    std::memcpy(at.data(), bytes.data(), bytes.size());
    return at;
}

const Buffer& Recorder::scratch_buffer(size_t size, Storage storage) {
    return *memory_->large.emplace_back(or_throw(create_buffer(gpu, size, storage, "scratch")));
}

const Texture& Recorder::scratch_texture(const TextureDesc& desc) {
    return downcast(memory_->textures.emplace_back(or_throw(create_texture(gpu, desc, {}))).get());
}

}  // namespace planish::backend::metal
