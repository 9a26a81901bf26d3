#include "pipeline/service.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/text.h"
#include "base/trace.h"
#include "shader/canonical/generic.h"

namespace planish::pipeline {
namespace {

constexpr size_t max_retired_builds = 256;

uint32_t bits_of(ScalarType type, double value) {
    switch (type) {
    case ScalarType::float32: return std::bit_cast<uint32_t>(static_cast<float>(value));
    case ScalarType::boolean: return value != 0;
    default: return value > -0x1p32 && value < 0x1p32 ? static_cast<uint32_t>(static_cast<int64_t>(value)) : 0;
    }
}

Result<std::vector<backend::Constant>> constants_for(const Module& module, std::span<const OptionValue> values) {
    const std::vector<Option>& options = module.code->reflection.options;
    std::vector<backend::Constant> constants;
    for (const OptionValue& given : values) {
        const auto is_named = [&](const Option& each) { return each.name == given.name; };
        if (std::none_of(options.begin(), options.end(), is_named) || given.name == sample_count_option) {
            NearestName nearest(given.name);
            for (const Option& each : options) nearest.consider(each.name);
            return Error{ErrorCode::unknown_uniform, nearest.suggest_after(fmt::format("shader '{}' has no option '{}'",
                                                                                       module.label, given.name))};
        }
        const std::vector<Option>& alive = module.canonical->reflection.options;
        const auto option = std::find_if(alive.begin(), alive.end(), is_named);
        if (option == alive.end()) continue;
        std::erase_if(constants, [&](const backend::Constant& earlier) { return earlier.id == option->id; });
        // A default that is spelt out must not make another shader.
        const uint32_t bits = bits_of(option->type, given.value);
        if (bits != bits_of(option->type, option->value)) constants.push_back({option->id, bits});
    }
    std::sort(constants.begin(), constants.end(), [](const auto& a, const auto& b) { return a.id < b.id; });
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

const std::shared_ptr<const ShaderRecipe>& recipe_of(Shader& shader) {
    const Module& module = *shader.module;
    if (!shader.recipe)
        shader.recipe = std::make_shared<ShaderRecipe>(
            ShaderRecipe{module.canonical, module.constants, module.storage_formats, module.label});
    return shader.recipe;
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

const interpreter::Program& Shader::program(std::optional<backend::Constant> sample_count,
                                            interpreter::Uniforms uniforms) {
    std::vector<backend::Constant> options = module->constants;
    if (sample_count) options.push_back(*sample_count);
    if (!bytecode || !std::ranges::equal(bytecode->options(), options))
        bytecode = std::make_unique<interpreter::Bytecode>(*module->canonical, options);
    return bytecode->program(uniforms);
}

size_t Service::Hash::operator()(const Key& key) const {
    return hash_bytes(std::array<const void*, 4>{key.vertex, key.pixel, key.layout, key.blend},
                      hash_bytes(key.setup, 0));
}

size_t Service::Hash::operator()(const BlendState& blend) const {
    return hash_bytes(blend, 0);
}

Service::Service(backend::Device& device, const DeviceDesc& desc)
    : device_(device),
      wants_generics_(desc.stalls != StallPolicy::wait || desc.force == Force::generic),
      cache_(desc.cache, device, desc.on_error),
      compiler_(device, desc.linking, desc.compile_threads) {
    if (desc.cache.mode == CacheMode::on || !desc.cache.manifests.empty())
        prewarmer_.start(device, compiler_, cache_.plan(), desc.cache);
}

Result<Shader> Service::create_shader(ShaderCode code, const ShaderDesc& desc) {
    std::string label(desc.label.empty() ? code.reflection.entry_point : desc.label);
    Module module = make_module(std::make_shared<ShaderCode>(std::move(code)), std::move(label));
    module.validate = desc.validate;
    auto constants = constants_for(module, desc.options);
    if (!constants) return constants.error();
    module.constants = std::move(*constants);
    auto shader = start(std::move(module), Priority::created);
    if (shader && wants_generics_) add_generic(*shader);
    return shader;
}

Result<Shader> Service::create_interpreter(ShaderCode code, Priority priority) {
    Module module = make_module(std::make_shared<ShaderCode>(std::move(code)), "interpreter");
    module.interpreter = true;
    return start(std::move(module), priority);
}

Result<Shader> Service::start(Module module, Priority priority) {
    if (auto shared = compiler_.share(module, priority); !shared) return shared.error();
    return Shader{std::make_shared<Module>(std::move(module))};
}

void Service::add_generic(Shader& shader) {
    const Module& own = *shader.module;
    const std::vector<Option>& options = own.canonical->reflection.options;
    if (options.empty() || own.shader->needs_storage_formats) return;
    auto code = generic_variant(*own.canonical);
    if (!code) return;
    Module module = own;
    module.canonical = std::make_shared<ShaderCode>(std::move(*code));
    module.canonical_digest = Hasher().add(own.canonical_digest, std::string_view("generic")).finish();
    module.constants.clear();
    // The one more buffer may be past the device's limits, which costs only this rung.
    auto generic = start(std::move(module), Priority::optimise);
    if (!generic) return;
    shader.generic = std::make_unique<Shader>(std::move(*generic));
    for (const Option& option : options) {
        const auto given = std::find_if(own.constants.begin(), own.constants.end(),
                                        [&](const backend::Constant& each) { return each.id == option.id; });
        shader.option_words.push_back(given == own.constants.end() ? bits_of(option.type, option.value) : given->bits);
    }
}

Result<Shader*> Service::with_storage_formats(Shader& shader, const std::vector<Format>& formats) {
    std::unique_ptr<Shader>& twin = shader.by_storage_formats[formats];
    if (twin) return twin.get();
    Module module = *shader.module;
    module.storage_formats = formats;
    auto started = start(std::move(module), Priority::drawn);
    if (!started) return started.error();
    twin = std::make_unique<Shader>(std::move(*started));
    return twin.get();
}

const Pipeline& Service::find(const Key& key, Use use) {
    Pipelines::value_type*& recent = recent_[Hash()(key) >> 56];
    if (!recent || recent->first != key) [[unlikely]] {
        const auto [entry, added] = pipelines_.try_emplace(key);
        recent = &*entry;
        if (added) {
            key.vertex->pipelines.insert(&entry->first);
            if (key.pixel) key.pixel->pipelines.insert(&entry->first);
        }
    }
    Pipeline& pipeline = recent->second;
    if (!pipeline.settled) [[unlikely]]
        update(key, pipeline, use);
    return pipeline;
}

void Service::describe(const Key& key, Pipeline& pipeline) {
    const Module &vertex = *key.vertex->module, *pixel = key.pixel ? key.pixel->module.get() : nullptr;
    auto desc = describe_pipeline(device_, vertex, pixel, key.layout, *key.blend, key.setup, key.zero_strides);
    if (desc) {
        pipeline = {.streams = streams_of(desc->inputs), .build = compiler_.build(*desc, vertex, pixel)};
    } else {
        pipeline = {.settled = true, .error = desc.error()};
    }
}

void Service::update(const Key& key, Pipeline& pipeline, Use use) {
    // A mismatch is final, but memory may have been freed since it ran out. A draw hears of that from its promise,
    // whereas a caller of prepare() must be told before the next try.
    const bool may_retry = use != Use::prepare || pipeline.error;
    if (!pipeline.build || (may_retry && ran_out_of_memory(pipeline.build->first))) describe(key, pipeline);
    if (!pipeline.build) return;
    const Build& build = *pipeline.build;
    if (pipeline.use < use) {
        pipeline.use = use;
        constexpr Priority priorities[] = {Priority::optimise, Priority::created, Priority::drawn};  // By Use.
        compiler_.post(priorities[static_cast<size_t>(use)], build.first);
        if (use != Use::stand_in) remember(key);
        if (build.groundwork) compiler_.post(Priority::optimise, build.groundwork);
        if (build.optimised && use != Use::stand_in) compiler_.post(Priority::optimise, build.optimised);
    }
    if (!build.first->ready()) return;
    if (const auto& first = build.first->value()) {
        pipeline.best = first->get();
    } else {
        pipeline.error = first.error();
    }
    const bool optimised = build.optimised && build.optimised->ready();
    if (optimised && build.optimised->value() && pipeline.best) pipeline.best = build.optimised->value()->get();
    pipeline.settled = pipeline.best && pipeline.use == Use::draw && (optimised || !build.optimised);
}

void Service::remember(const Key& key) {
    if (key.vertex->module->validate || (key.pixel && key.pixel->module->validate)) return;
    cache_.record(PipelineRecipe{recipe_of(*key.vertex), key.pixel ? recipe_of(*key.pixel) : nullptr,
                                 key.layout ? *key.layout : VertexLayout(), *key.blend, key.setup, key.zero_strides});
}

const Compilation<backend::Pipeline>& Service::find_compute(Shader& shader) {
    if (!shader.recipe && !shader.module->validate) cache_.record(recipe_of(shader));
    if (!shader.compute) shader.compute = shader.module->distinct->compute;
    if (ran_out_of_memory(shader.compute)) shader.compute = compiler_.compute_of(*shader.module->distinct);
    return shader.compute;
}

Promise Service::promise(const Compilation<backend::Pipeline>& compilation, Stall stall) {
    compiler_.post(Priority::waiting, compilation);
    return {compilation, std::move(stall)};
}

const backend::Created<backend::Pipeline>& Service::keep(const Promise& promise) {
    if (!promise.compilation->ready()) {
        const auto start = trace::Clock::now();
        compiler_.wait(*promise.compilation);
        Stall stall = promise.stall;
        stall.ns = trace::slice("stall", fmt::format("{}: {}", to_string(stall.cause), stall.shader), start).count();
        stalls_.add(std::move(stall));
    }
    return promise.compilation->value();
}

Progress Service::prewarm_progress() const {
    Progress progress = compiler_.progress(Priority::prewarm);
    if (!progress.finished()) progress.total += prewarmer_.remaining();
    return progress;
}

void Service::forget(Shader& shader) {
    for (const auto& twin : shader.by_storage_formats) {
        if (twin.second) forget(*twin.second);
    }
    if (shader.generic) forget(*shader.generic);
    while (!shader.pipelines.empty()) {
        const Key* stored = *shader.pipelines.begin();
        const Key key = *stored;
        key.vertex->pipelines.erase(stored);
        if (key.pixel) key.pixel->pipelines.erase(stored);
        recent_[Hash()(key) >> 56] = nullptr;
        const std::shared_ptr<Build> build = pipelines_.extract(key).mapped().build;
        if (!build || !build->first->ready()) continue;
        std::erase(retired_, build);
        retired_.push_back(build);
        if (retired_.size() > max_retired_builds) retired_.pop_front();
    }
}

}  // namespace planish::pipeline
