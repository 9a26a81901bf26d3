/// A back end with no GPU, whose timeline and compile times the test controls. It keeps its own account of every
/// batch, and fails the test on a missing barrier or on an object that is freed while the GPU may be using it.
#pragma once

#include <gtest/gtest.h>

#include <atomic>
#include <new>
#include <thread>

#include "backend/commands.h"
#include "backend/swap_chain.h"
#include "context/immediate_context.h"
#include "support/device.h"

namespace planish::test {

class NullBackend final : public backend::Device {
public:
    /// Batches complete only when they are waited for, or this many batches later.
    std::atomic<uint64_t> lag = UINT32_MAX;
    bool checks_batches = true;
    std::atomic<bool> memory_is_full = false;
    std::atomic<bool> has_command_buffers = true;
    std::atomic<bool> has_heap_to_submit = true;
    std::atomic<bool> is_lost = false;
    std::atomic<bool> refuses_pipelines = false;
    std::atomic<ErrorCode> refuses_with = ErrorCode::unsupported_feature;
    /// Called at the start of each compile, with "part", "whole" or "compute".
    std::function<void(std::string_view)> on_compile = [](std::string_view) {};

    std::atomic<uint64_t> last_waited_for = 0;
    std::atomic<int64_t> live_objects = 0;
    std::atomic<int64_t> live_bytes = 0;
    /// For each draw, 'l' if its pipeline was linked and 'w' if it was whole.
    std::string drawn_with;
    std::atomic<std::thread::id> last_sender;

    void become_discrete() { info_.dedicated_memory = 1 << 30; }

    const DeviceInfo& info() const override { return info_; }
    FormatSupport support(Format format) const override {
        return format == Format::none ? FormatSupport{}
                                      : FormatSupport{true, true, true, true, true, true, true, true, 1 | 4};
    }

    backend::Created<backend::Buffer> create_buffer(uint32_t size, backend::Storage storage,
                                                    std::string_view) override {
        if (memory_is_full) return Error{ErrorCode::out_of_memory, "full"};
        auto buffer = std::make_unique<Buffer>(*this, size);
        if (storage != backend::Storage::device) buffer->memory.resize(size);
        buffer->mapped = buffer->memory.data();
        return {std::move(buffer)};
    }
    backend::Created<backend::Texture> create_texture(const TextureDesc& desc, NativeTexture) override {
        if (memory_is_full) return Error{ErrorCode::out_of_memory, "full"};
        auto texture = std::make_unique<Texture>(*this);
        texture->desc = desc;
        return {std::move(texture)};
    }
    backend::Created<backend::View> create_view(const backend::Texture& texture,
                                                const backend::ViewDesc& desc) override {
        auto view = std::make_unique<View>(*this);
        view->texture = &texture;
        view->desc = desc;
        return {std::move(view)};
    }
    backend::Created<backend::Sampler> create_sampler(const SamplerDesc&) override {
        return {std::make_unique<Counted<backend::Sampler>>(*this)};
    }
    backend::Created<backend::Shader> create_shader(const ShaderCode& code,
                                                    std::span<const backend::Constant>) override {
        auto shader = std::make_unique<Shader>(*this);
        shader->linkable = true;
        shader->reflection = &code.reflection;
        return {std::move(shader)};
    }
    backend::Created<backend::Part> compile_part(const backend::Shader&, const backend::Variant&) override {
        on_compile("part");
        return {std::make_unique<Counted<backend::Part>>(*this)};
    }
    backend::Created<backend::Pipeline> compile(const backend::PipelineDesc& desc) override {
        on_compile("whole");
        if (refuses_pipelines) return refusal();
        return make_pipeline('w', {desc.vertex, desc.pixel});
    }
    backend::Created<backend::Pipeline> compile_compute(const backend::Shader& shader) override {
        on_compile("compute");
        if (refuses_pipelines) return refusal();
        return make_pipeline('w', {nullptr, nullptr, &shader});
    }
    backend::Created<backend::Pipeline> link(const backend::PipelineDesc& desc, const backend::Part&,
                                             const backend::Part*) override {
        if (refuses_pipelines) return refusal();
        return make_pipeline('l', {desc.vertex, desc.pixel});
    }
    backend::Created<backend::CommandBuffer> create_command_buffer() override {
        if (!has_command_buffers) return Error{ErrorCode::out_of_memory, "full"};
        return {std::make_unique<backend::CommandBuffer>()};
    }

    Result<> submit(const backend::Batch& batch) override {
        if (is_lost) return lost();
        if (!has_heap_to_submit) throw std::bad_alloc();
        last_sender = std::this_thread::get_id();
        if (checks_batches) {
            Checker checker{*this, batch};
            batch.commands.visit(0, batch.commands.size(), checker);
        }
        if (batch.fence > lag) complete(batch.fence - lag);
        return {};
    }
    Result<> read_counters(const backend::CommandBuffer&, QueryType, std::span<uint64_t> values) override {
        std::fill(values.begin(), values.end(), 1);
        return {};
    }
    Result<uint64_t> completed() override { return is_lost ? Result<uint64_t>(lost()) : completed_.load(); }
    Result<bool> wait(uint64_t fence, std::chrono::nanoseconds) override {
        last_waited_for = fence;
        complete(fence);
        return is_lost ? Result<bool>(lost()) : true;
    }
    void with_native(const std::function<void(const NativeDevice&)>& use) override { use({}); }
    backend::Created<backend::SwapChain> create_swap_chain(const NativeWindow&) override {
        return Error{ErrorCode::unsupported_feature, "the null back end has no windows"};
    }

private:
    template <typename Base>
    struct Counted : Base {
        explicit Counted(NullBackend& backend, int64_t size = 0) : owner(backend), bytes(size) {
            ++owner.live_objects;
            owner.live_bytes += bytes;
        }
        ~Counted() override {
            EXPECT_TRUE(last_use <= owner.completed_ || owner.is_lost)
                << "freed while batch " << last_use << " is in flight";
            --owner.live_objects;
            owner.live_bytes -= bytes;
        }

        NullBackend& owner;
        int64_t bytes;
        mutable std::atomic<uint64_t> last_use = 0;
    };
    struct Buffer : Counted<backend::Buffer> {
        using Counted::Counted;
        std::vector<std::byte> memory;
    };
    struct Texture : Counted<backend::Texture> {
        using Counted::Counted;
        TextureDesc desc;
    };
    struct View : Counted<backend::View> {
        using Counted::Counted;
        const backend::Texture* texture = nullptr;
        backend::ViewDesc desc;
    };
    struct Shader : Counted<backend::Shader> {
        using Counted::Counted;
        const Reflection* reflection = nullptr;
    };
    struct Pipeline : Counted<backend::Pipeline> {
        using Counted::Counted;
        char kind = 0;
        std::array<const Reflection*, 3> stages{};
    };

    /// Follows a batch, and compares each command's accesses with all those since the last barrier.
    struct Checker {
        struct Touch {
            const void* resource;
            uint64_t begin, end;  ///< Bytes, or subresources.
            bool writes;
            uint8_t work;
            uint8_t precedes = 0;  ///< The kinds of later work that barriers have put after it.
        };

        NullBackend& owner;
        const backend::Batch& batch;
        std::vector<Touch> earlier, now;
        const Pipeline* pipeline = nullptr;
        uint8_t stage = 0;  ///< The kind of work that is touching things, inside a pass.

        void touch(const backend::Object* object, uint64_t offset, uint64_t size, bool writes) {
            if (!object) return;
            static_cast<const Buffer*>(object)->last_use = batch.fence;
            now.push_back({object, offset, offset + size, writes, stage});
        }
        void touch_texels(const backend::Texture* of, uint32_t mip, uint32_t mips, uint32_t layer, uint32_t layers,
                          bool writes) {
            const auto& texture = static_cast<const Texture&>(*of);
            texture.last_use = batch.fence;
            for (uint32_t i = layer; i < layer + layers; ++i)
                now.push_back({of, i * texture.desc.mips + mip, i * texture.desc.mips + mip + mips, writes, stage});
        }
        void touch(const backend::TextureRegion& region, bool writes) {
            touch_texels(region.texture, region.mip, 1, region.layer, 1, writes);
        }
        void touch(const backend::BufferRegion& region, const Box& box, bool writes) {
            touch(region.buffer, region.offset, uint64_t{region.row_pitch} * (box.height - 1) + 1, writes);
        }
        void touch_view(const backend::Object* object, bool writes) {
            const auto* view = static_cast<const View*>(object);
            if (view)
                touch_texels(view->texture, view->desc.first_mip, view->desc.mips, view->desc.first_layer,
                             view->desc.layers, writes);
        }
        void end_command(backend::Work work) {
            for (Touch& a : now) {
                if (work != backend::render_work) a.work = work;
                for (const Touch& b : earlier) {
                    EXPECT_FALSE(a.resource == b.resource && a.begin < b.end && b.begin < a.end &&
                                 (a.writes || b.writes) && a.work & ~b.precedes)
                        << "a barrier is missing in batch " << batch.fence;
                }
            }
            earlier.insert(earlier.end(), now.begin(), now.end());
            now.clear();
        }
        void end_transfer() { end_command(backend::transfer_work); }

        void operator()(const backend::Barrier& barrier) {
            for (Touch& touch : earlier) touch.precedes |= touch.work & barrier.after ? barrier.before : 0;
            std::erase_if(earlier, [](const Touch& touch) { return touch.precedes == backend::any_work; });
        }
        void operator()(const backend::ClearTexture& c) {
            touch_texels(c.texture, c.first_mip, c.mips, c.first_layer, c.layers, true), end_transfer();
        }
        void operator()(const backend::FillBuffer& c) { touch(c.buffer, c.offset, c.size, true), end_transfer(); }
        void operator()(const backend::CopyBuffer& c) {
            touch(c.to, c.to_offset, c.size, true), touch(c.from, c.from_offset, c.size, false), end_transfer();
        }
        void operator()(const backend::CopyToTexture& c) {
            touch(c.to, true), touch(c.from, c.to.box, false), end_transfer();
        }
        void operator()(const backend::CopyFromTexture& c) {
            touch(c.to, c.from.box, true), touch(c.from, false), end_transfer();
        }
        void operator()(const backend::CopyTexture& c) { touch(c.to, true), touch(c.from, false), end_transfer(); }
        void operator()(const backend::RenderPass& pass) {
            const uint32_t count = pass.color_count + (pass.formats.depth != Format::none);
            stage = backend::fragment_work;
            for (const auto& attachment : backend::CommandList::after<backend::Attachment>(pass, count)) {
                touch_view(attachment.view, true);
                touch_view(attachment.resolve, true);
            }
            batch.draws.visit(pass.begin, pass.end, *this);
            end_command(backend::render_work);
        }
        void operator()(const backend::SetPipeline& set) {
            pipeline = static_cast<const Pipeline*>(set.pipeline);
            pipeline->last_use = batch.fence;
        }
        void operator()(const backend::Bind& bind) {
            stage = bind.stage == Stage::pixel ? backend::fragment_work : backend::vertex_work;
            const backend::Binding* next = backend::CommandList::after<backend::Binding>(bind, bind.count).data();
            for (const Resource& resource : pipeline->stages[static_cast<size_t>(bind.stage)]->resources) {
                const backend::Binding& binding = *next++;
                if (resource.kind == ResourceKind::texture || resource.kind == ResourceKind::rw_texture) {
                    touch_view(binding.object, resource.written);
                } else if (resource.kind != ResourceKind::sampler) {
                    touch(binding.object, binding.offset, binding.size, resource.written);
                }
                if (resource.counter_binding != no_binding) touch(next++->object, 0, 4, true);
            }
        }
        void operator()(const backend::SetVertexBuffer& set) {
            stage = backend::vertex_work;
            touch(set.buffer, set.offset, set.size, false);
        }
        void operator()(const backend::Draw&) { owner.drawn_with += pipeline->kind; }
        void operator()(const backend::Dispatch&) { end_command(backend::compute_work); }
        template <typename Other>
        void operator()(const Other&) {}
    };

    Error refusal() const { return {refuses_with, "refused"}; }
    static Error lost() { return {ErrorCode::device_lost, "lost"}; }

    void complete(uint64_t fence) {
        for (uint64_t known = completed_; known < fence && !completed_.compare_exchange_weak(known, fence);) {
        }
    }

    backend::Created<backend::Pipeline> make_pipeline(char kind, const std::array<const backend::Shader*, 3>& shaders) {
        auto pipeline = std::make_unique<Pipeline>(*this);
        pipeline->kind = kind;
        for (size_t i = 0; i < shaders.size(); ++i)
            pipeline->stages[i] = shaders[i] ? static_cast<const Shader*>(shaders[i])->reflection : nullptr;
        return {std::move(pipeline)};
    }

    DeviceInfo info_{"null", "", Backend::automatic, false, true, 16384, 2048, 2048, 16, 1 << 30, 1 << 27};
    std::atomic<uint64_t> completed_ = 0;
};

/// Submits on the calling thread, so that what the back end has seen is never in doubt.
class NullDeviceTest : public DeviceTest {
protected:
    NullDeviceTest() {
        desc_.submission = Submission::calling_thread;
        desc_.interpreter =
            Interpreter::never;  // Building it would add compiles and objects to those that tests count.
    }

    Result<Device> open(DeviceDesc desc) override {
        return context::open_device(
            desc, [](const DeviceDesc&) { return backend::Created<backend::Device>(std::make_unique<NullBackend>()); });
    }

    NullBackend& null() { return static_cast<NullBackend&>(*Device::State::of(device()).backend); }
};

}  // namespace planish::test
