#include "planish/device.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "backend/channels.h"
#include "base/trace.h"
#include "device/converted_formats.h"
#include "device/state.h"

namespace planish {
namespace {

using namespace device;

bool wants_interpreter(const DeviceDesc& desc, const DeviceInfo& device) {
    if (desc.force == Force::interpreter) return true;
    return desc.stalls != StallPolicy::wait &&
           (desc.interpreter == Interpreter::automatic ? !device.software : desc.interpreter == Interpreter::always);
}

Digest sampler_digest(const SamplerDesc& desc) {
    const auto& [min, mag, mip, u, v, w, compare, anisotropy, lod_bias, min_lod, max_lod, border, integer_border,
                 seamless_cubes, view_swizzle, srgb_view] = desc;
    Hasher key;
    key.add(min, mag, mip, u, v, w, compare, anisotropy, seamless_cubes);
    key.add(view_swizzle.red, view_swizzle.green, view_swizzle.blue, view_swizzle.alpha, srgb_view);
    key.add(integer_border.has_value(), integer_border.value_or(std::array<uint32_t, 4>{}));
    for (const float number : {lod_bias, min_lod, max_lod, border[0], border[1], border[2], border[3]})
        key.add(std::bit_cast<uint32_t>(number));
    return key.finish();
}

/// With the nearest of the borders that every GPU has: transparent black, opaque black and opaque white.
SamplerDesc with_plain_border(SamplerDesc desc) {
    const auto snap = []<typename T>(std::array<T, 4>& color) {
        const bool is_light = static_cast<double>(color[0]) + color[1] + color[2] >= 1.5;
        const bool is_opaque = is_light || color[3] >= 0.5;
        color = {T(is_light), T(is_light), T(is_light), T(is_opaque)};
    };
    snap(desc.border);
    if (desc.integer_border) snap(*desc.integer_border);
    return desc;
}

template <typename HandleType, typename T>
void retire(Device::State& state, HandleTable<HandleType, T>& table, HandleType handle, std::string_view what) {
    if (!handle || state.inherited()) return;
    std::unique_ptr<Record> record = table.remove(handle);
    if (!record) return state.reporter->report(stale(what), "destroy");
    record->key = key_of(handle);
    state.inbox.post(std::move(record));
}

}  // namespace

Error device::stale(std::string_view what) {
    return {ErrorCode::stale_handle,
            fmt::format("the {} was destroyed or never created on this device; use a live handle", what)};
}

Device::State::State(const DeviceDesc& desc, std::shared_ptr<Reporter> errors, std::unique_ptr<backend::Device> opened)
    : conventions(desc.conventions),
      stalls(desc.stalls),
      force(desc.force),
      reporter(std::move(errors)),
      backend(std::move(opened)),
      interprets(wants_interpreter(desc, backend->info())),
      inbox(desc.upload_budget / 4),
      pipelines(*backend, desc, interprets),
      timeline(*backend, pipelines, *reporter, desc.submission) {}

Device::State::~State() {
    // Work that was never flushed may still write to a wrapped texture.
    context->finish();
    if (auto saved = trace::save(); !saved) reporter->report(saved.error());
}

Device Device::State::own(std::unique_ptr<State> state) {
    const auto let_go = [](State* last) {
        if (--last->holders == 0) return last->close();
        if (!last->inherited()) last->reporter->mute();
    };
    state->watch();
    return Device({state.release(), let_go});
}

Error Device::State::forked() {
    return {ErrorCode::device_lost, "this device belongs to the process that called fork(); create a new one"};
}

void Device::State::drain() {
    timeline.wait(UINT64_MAX);
    pipelines.drain();
}

// With every handle stale, no call can reach memory that the parent's GPU is using.
void Device::State::after_fork() {
    [](auto&... tables) { (tables.disown(), ...); }(buffers, textures, samplers, shaders, layouts, queries);
    timeline.abandon();
    inbox.alert();
}

Result<std::shared_ptr<backend::Sampler>> Device::State::share_sampler(const SamplerDesc& desc) {
    return shared_samplers_.get(sampler_digest(desc), [&] { return backend->create_sampler(desc); });
}

const pipeline::VertexLayout* Device::State::intern(const pipeline::VertexLayout& layout) {
    Hasher key;
    for (const auto& [semantic, index, format, slot, offset, step] : layout)
        key.add(semantic, index, format, slot, offset, step);
    const std::lock_guard lock(layouts_mutex_);
    return &interned_layouts_.try_emplace(key.finish(), layout).first->second;
}

const DeviceInfo& Device::info() const {
    return state_->backend->info();
}

Conventions Device::conventions() const {
    return state_->conventions;
}

FormatSupport Device::support(Format format) const {
    return support_of(*state_->backend, format);
}

Context& Device::context() const {
    return *state_->context;
}

Result<Sampler> Device::create_sampler(const SamplerDesc& desc) const {
    if (state_->inherited()) return State::forked();
    if (!(desc.min_lod <= desc.max_lod) || std::isnan(desc.lod_bias) || desc.anisotropy > 16) {
        return Error{ErrorCode::invalid_argument,
                     "a sampler needs min_lod <= max_lod, a bias that is a number, and anisotropy up to 16"};
    }
    auto shared = state_->share_sampler(desc);
    // OpenGL takes any border colour.
    if (!shared && conventions() == Conventions::opengl && with_plain_border(desc) != desc)
        return create_sampler(with_plain_border(desc));
    if (!shared) return shared.error();
    auto sampler = std::make_unique<SamplerRecord>();
    sampler->sampler = *shared;
    sampler->desc = desc;
    sampler->compares = desc.compare != Compare::none;
    sampler->filters =
        desc.min == Filter::linear || desc.mag == Filter::linear || desc.mip == Filter::linear || desc.anisotropy > 1;
    return state_->add(state_->samplers, std::move(sampler));
}

Result<InputLayout> Device::create_input_layout(std::span<const VertexAttribute> attributes) const {
    if (state_->inherited()) return State::forked();
    auto made = pipeline::make_vertex_layout(*state_->backend, attributes);
    if (!made) return made.error();
    // OpenGL converts an integer for a shader that reads a float. One that reads an integer still gets that.
    if (conventions() == Conventions::opengl) {
        for (VertexAttribute& attribute : *made) attribute.format = to_scaled(attribute.format);
    }
    auto layout = std::make_unique<LayoutRecord>();
    layout->layout = state_->intern(*made);
    for (const VertexAttribute& attribute : attributes)
        layout->compiled_strides |= state_->backend->quirks.compiles_zero_strides << attribute.slot;
    return state_->add(state_->layouts, std::move(layout));
}

Result<Query> Device::create_query(QueryType type) const {
    if (state_->inherited()) return State::forked();
    auto query = std::make_unique<QueryRecord>();
    query->type = type;
    return state_->add(state_->queries, std::move(query));
}

void Device::destroy(Buffer buffer) const {
    retire(*state_, state_->buffers, buffer, "buffer");
}

void Device::destroy(Texture texture) const {
    retire(*state_, state_->textures, texture, "texture");
}

void Device::destroy(Sampler sampler) const {
    retire(*state_, state_->samplers, sampler, "sampler");
}

void Device::destroy(Shader shader) const {
    retire(*state_, state_->shaders, shader, "shader");
}

void Device::destroy(InputLayout layout) const {
    retire(*state_, state_->layouts, layout, "input layout");
}

void Device::destroy(Query query) const {
    retire(*state_, state_->queries, query, "query");
}

const BufferDesc* Device::describe(Buffer buffer) const {
    const auto* record = state_->buffers.find(buffer);
    return record ? &record->desc : nullptr;
}

const TextureDesc* Device::describe(Texture texture) const {
    const auto* record = state_->textures.find(texture);
    return record ? &record->desc : nullptr;
}

const Reflection* Device::describe(Shader shader) const {
    const auto* record = state_->shaders.find(shader);
    return record ? &record->reflection() : nullptr;
}

bool Device::ready(Shader shader) const {
    const auto* record = state_->shaders.find(shader);
    return !record || record->shader.ready();
}

Progress Device::compile_progress() const {
    return state_->inherited() ? Progress() : state_->pipelines.compiler().progress(Priority::created);
}

void Device::wait_for_compiles() const {
    if (!state_->inherited()) state_->pipelines.compiler().wait(Priority::created);
}

Progress Device::prewarm_progress() const {
    return state_->inherited() ? Progress() : state_->pipelines.prewarm_progress();
}

void Device::wait_for_prewarm() const {
    if (!state_->inherited()) state_->pipelines.compiler().wait(Priority::prewarm);
}

StallReport Device::stall_report() const {
    return state_->pipelines.stall_report();
}

bool Device::passed(Fence fence) const {
    return state_->timeline.completed() >= fence.value || state_->timeline.poll() >= fence.value || lost();
}

void Device::wait(Fence fence) const {
    state_->timeline.wait(fence.value);
}

bool Device::lost() const {
    return state_->timeline.lost();
}

NativeTexture Device::native(Texture texture) const {
    auto* record = state_->textures.find(texture);
    if (!record || !record->texture || record->desc.transient) return {};
    record->exposed = true;
    if (const Result<> exposed = state_->backend->expose(*record->texture); !exposed) {
        state_->reporter->report(exposed.error(), "native");
        return {};
    }
    return record->texture->native;
}

void Device::with_native(const std::function<void(const NativeDevice&)>& use) const {
    if (state_->inherited()) return state_->reporter->report(State::forked(), "with_native");
    state_->timeline.wait_until_submitted(UINT64_MAX);
    state_->backend->with_native(use);
}

}  // namespace planish
