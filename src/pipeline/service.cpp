#include "pipeline/service.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstring>

#include "base/text.h"

namespace planish::pipeline {
namespace {

uint32_t bits_of(ScalarType type, double value) {
    switch (type) {
    case ScalarType::float32: return std::bit_cast<uint32_t>(static_cast<float>(value));
    case ScalarType::boolean: return value != 0;
    default: return value > -0x1p32 && value < 0x1p32 ? static_cast<uint32_t>(static_cast<int64_t>(value)) : 0;
    }
}

Result<std::vector<backend::Constant>> constants_for(const Module& module, std::span<const OptionValue> values) {
    const std::vector<Option>& options = module.code.reflection.options;
    std::vector<backend::Constant> constants;
    for (const OptionValue& given : values) {
        const auto option =
            std::find_if(options.begin(), options.end(), [&](const Option& each) { return each.name == given.name; });
        if (option == options.end() || given.name == sample_count_option) {
            NearestName nearest(given.name);
            for (const Option& each : options) nearest.consider(each.name);
            return Error{ErrorCode::unknown_uniform, nearest.suggest_after(fmt::format("shader '{}' has no option '{}'",
                                                                                       module.label, given.name))};
        }
        std::erase_if(constants, [&](const backend::Constant& earlier) { return earlier.id == option->id; });
        constants.push_back({option->id, bits_of(option->type, given.value)});
    }
    return constants;
}

std::vector<VertexStream> streams_of(std::span<const backend::VertexInput> inputs) {
    std::vector<VertexStream> streams;
    for (const backend::VertexInput& input : inputs) {
        auto stream = std::find_if(streams.begin(), streams.end(),
                                   [&](const VertexStream& each) { return each.slot == input.slot; });
        if (stream == streams.end()) stream = streams.insert(stream, {input.slot, 0, input.instance_step});
        stream->extent = std::max(stream->extent, input.offset + info(input.format).block_bytes);
        stream->alignment = std::max(stream->alignment, attribute_alignment(input.format));
    }
    return streams;
}

template <typename T, typename Compile>
Compilation<T> make_compilation(Compile compile) {
    return std::make_shared<Task<backend::Created<T>>>(std::move(compile));
}

/// Hashes the bytes of a value that has no padding. The top bits are the best mixed.
template <typename T>
uint64_t hash_bytes(const T& value, uint64_t hash) {
    static_assert(std::has_unique_object_representations_v<T>);
    uint64_t words[(sizeof value + 7) / 8]{};
    std::memcpy(words, &value, sizeof value);
    for (const uint64_t word : words) hash = (std::rotl(hash, 23) ^ word) * 0x9E3779B97F4A7C15;
    return hash;
}

}  // namespace

size_t Service::Hash::operator()(const Key& key) const {
    return hash_bytes(std::array<const void*, 4>{key.vertex, key.pixel, key.layout, key.blend},
                      hash_bytes(key.setup, 0));
}

size_t Service::Hash::operator()(const BlendState& blend) const {
    return hash_bytes(blend, 0);
}

Service::Service(backend::Device& device, Linking linking, uint32_t threads)
    : device_(device), linking_(linking), workers_(threads) {
    if (linking == Linking::automatic) linking_ = device.info().software ? Linking::fast : Linking::fast_then_optimised;
}

Result<Shader> Service::create_shader(ShaderCode code, const ShaderDesc& desc) {
    const auto module = std::make_shared<Module>();
    module->label = desc.label.empty() ? std::string_view(code.reflection.entry_point) : desc.label;
    module->code = std::move(code);
    const auto constants = constants_for(*module, desc.options);
    if (!constants) return constants.error();
    module->constants = *constants;
    return start(module, {});
}

Result<Shader*> Service::with_storage_formats(Shader& shader, const std::vector<Format>& formats) {
    std::unique_ptr<Shader>& twin = shader.by_storage_formats[formats];
    if (twin) return twin.get();
    const Module& base = *shader.module;
    auto started = start(std::make_shared<Module>(Module{base.code, base.label, base.constants}), formats);
    if (!started) return started.error();
    twin = std::make_unique<Shader>(std::move(*started));
    return twin.get();
}

Result<Shader> Service::start(const std::shared_ptr<Module>& module, std::span<const Format> storage_formats) {
    auto created = device_.create_shader(module->code, module->constants);
    if (!created) return created.error();
    module->shader = std::move(*created);
    if (!storage_formats.empty()) module->shader->fix_storage_formats(storage_formats);

    Shader shader{module};
    if (module->shader->needs_storage_formats) return shader;
    if (module->code.reflection.stage == Stage::compute) {
        shader.compute = make_compilation<backend::Pipeline>([this, module] {
            ++compiled_;
            return device_.compile_compute(*module->shader);
        });
        workers_.post(Priority::soon, shader.compute);
    } else if (links(&shader) || module->shader->shares_parts) {
        part_of(shader, {});
    }
    return shader;
}

const Pipeline& Service::find(const Key& key) {
    Pipelines::value_type*& recent = recent_[Hash()(key) >> 56];
    if (!recent || recent->first != key) [[unlikely]] {
        const auto [entry, added] = pipelines_.try_emplace(key);
        recent = &*entry;
        if (added) {
            key.vertex->pipelines.insert(&entry->first);
            if (key.pixel) key.pixel->pipelines.insert(&entry->first);
        }
        // A mismatch is final, but memory may have been freed since it ran out.
        if (added || (entry->second.error && entry->second.error->code == ErrorCode::out_of_memory)) {
            entry->second = {};
            if (auto built = build(key, entry->second); !built) {
                recent = nullptr;
                entry->second.error = built.error();
                return entry->second;
            }
        }
    }
    Pipeline& pipeline = recent->second;
    if (pipeline.optimising && pipeline.whole->ready()) [[unlikely]] {
        pipeline.optimising = false;
        if (const auto& whole = pipeline.whole->get()) pipeline.best = whole->get();
    }
    return pipeline;
}

const backend::Created<backend::Pipeline>& Service::find_compute(Shader& shader) {
    return wait_for(shader.compute);
}

Result<> Service::build(const Key& key, Pipeline& pipeline) {
    const std::shared_ptr<const Module> vertex = key.vertex->module, pixel = key.pixel ? key.pixel->module : nullptr;
    const auto desc = describe_pipeline(device_, *vertex, pixel.get(), key.layout, *key.blend, key.setup);
    if (!desc) return desc.error();
    pipeline.streams = streams_of(desc->inputs);

    const bool linkable = links(key.vertex) && links(key.pixel);
    if (linkable) {
        if (auto linked = link(key, *desc, pipeline); !linked || linking_ == Linking::fast) return linked;
    }
    // The job holds the modules because their shaders may be destroyed while it runs.
    pipeline.whole = make_compilation<backend::Pipeline>([this, vertex, pixel, desc = *desc] {
        auto whole = device_.compile(desc);
        ++compiled_;
        return whole;
    });
    if (linkable) {
        pipeline.optimising = true;
        workers_.post(Priority::background, pipeline.whole);
        return {};
    }
    const auto& whole = wait_for(pipeline.whole);
    if (!whole) return whole.error();
    pipeline.best = whole->get();
    return {};
}

Result<> Service::link(const Key& key, const backend::PipelineDesc& desc, Pipeline& pipeline) {
    // Both start before either is waited for.
    const auto vertex_part = part_of(*key.vertex, desc.vertex_variant);
    const auto pixel_part = key.pixel ? part_of(*key.pixel, desc.pixel_variant) : nullptr;
    const backend::Part* pixel = nullptr;
    if (pixel_part) {
        const auto& compiled = wait_for(pixel_part);
        if (!compiled) return compiled.error();
        pixel = compiled->get();
    }
    const auto& vertex = wait_for(vertex_part);
    if (!vertex) return vertex.error();

    auto linked = device_.link(desc, **vertex, pixel);
    if (!linked) return linked.error();
    pipeline.linked = std::move(*linked);
    pipeline.best = pipeline.linked.get();
    ++linked_;
    return {};
}

Compilation<backend::Part> Service::part_of(Shader& shader, const backend::Variant& variant) {
    std::erase_if(shader.parts, [](const auto& part) { return part.second->ready() && !part.second->get(); });
    for (const auto& [known, part] : shader.parts) {
        if (known == variant) return part;
    }
    auto part = make_compilation<backend::Part>(
        [this, module = shader.module, variant] { return device_.compile_part(*module->shader, variant); });
    shader.parts.emplace_back(variant, part);
    workers_.post(Priority::soon, part);
    return part;
}

bool Service::links(const Shader* shader) const {
    return linking_ != Linking::whole && (!shader || shader->module->shader->linkable);
}

template <typename T>
const backend::Created<T>& Service::wait_for(const Compilation<T>& compilation) {
    if (!compilation->ready()) {
        const auto start = std::chrono::steady_clock::now();
        compilation->run();
        ++waits_;
        wait_ns_ += std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
    }
    return compilation->get();
}

void Service::forget(Shader& shader) {
    for (const auto& twin : shader.by_storage_formats) {
        if (twin.second) forget(*twin.second);
    }
    while (!shader.pipelines.empty()) {
        const Key* stored = *shader.pipelines.begin();
        const Key key = *stored;
        key.vertex->pipelines.erase(stored);
        if (key.pixel) key.pixel->pipelines.erase(stored);
        recent_[Hash()(key) >> 56] = nullptr;
        pipelines_.erase(key);
    }
}

void Service::add_to(Statistics& statistics) const {
    statistics.linked_pipelines += linked_;
    statistics.compiled_pipelines += compiled_;
    statistics.compile_waits += waits_;
    statistics.compile_wait_ns += wait_ns_;
}

}  // namespace planish::pipeline
