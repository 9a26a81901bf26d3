#include "pipeline/service.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/trace.h"
#include "pipeline/vertex_inputs.h"
#include "shader/prepare.h"

namespace planish::pipeline {
namespace {

constexpr size_t max_retired_builds = 256;

/// What a draw must be quicker than, to be interpreted with a draft. Preparing one takes a tenth of that, and may show
/// that it has been compiled.
constexpr std::chrono::milliseconds draft_wait{2};

std::vector<VertexStream> streams_of(std::span<const backend::VertexInput> inputs, const backend::Quirks& quirks) {
    std::vector<VertexStream> streams;
    for (const backend::VertexInput& input : inputs) {
        auto stream = std::ranges::find(streams, input.slot, &VertexStream::slot);
        if (stream == streams.end()) {
            stream =
                streams.insert(stream, {input.slot, 0, input.instance_step, quirks.aligns_vertices_to_words ? 4U : 1U,
                                        input.given.slot, input.given.skipped});
        }
        stream->extent = std::max(stream->extent, input.offset + info(input.given.format).block_bytes);
        stream->fetched = std::max(stream->fetched, input.offset + info(input.format).block_bytes);
        stream->alignment = std::max(stream->alignment, attribute_alignment(input.format));
    }
    return streams;
}

/// All of a pipeline's recipe but its shaders.
PipelineRecipe state_of(const Key& key) {
    return {nullptr, nullptr, key.layout ? *key.layout : VertexLayout(), *key.blend, key.setup, key.zero_strides};
}

void remember(Cache& cache, PipelineRecipe recipe, const StageObjects& objects) {
    if (std::ranges::any_of(objects, [](const ShaderObject* each) { return each && each->validate; })) return;
    recipe.vertex = objects[Stage::vertex]->recipe;
    if (objects[Stage::pixel]) recipe.pixel = objects[Stage::pixel]->recipe;
    cache.record(std::move(recipe));
}

void add_generic_variant(Compiler& compiler, ShaderObject& own) {
    if (own.canonical->reflection.options.empty() || own.shader->needs_storage_formats) return;
    ShaderObject generic = own;
    generic.canonical_digest = Hasher().add(own.canonical_digest, std::string_view("generic")).finish();
    generic.constants.clear();
    // It may have none, or its one more buffer may be past the device's limits. That costs only this rung.
    if (compiler.share(generic, Priority::stand_in, [&] { return prepare_generic(*own.canonical); }))
        own.generic = std::make_shared<ShaderObject>(std::move(generic));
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

StageObjects Key::objects() const {
    StageObjects all{};
    for (const Stage stage : graphics_stages) all[stage] = shaders[stage] ? shaders[stage]->object.get() : nullptr;
    return all;
}

const std::string& Key::label() const {
    return (*std::find_if(shaders.rbegin(), shaders.rend(), std::identity()))->object->label;
}

size_t Service::Hash::operator()(const Key& key) const {
    const uint64_t state = hash_bytes(std::array<const void*, 2>{key.layout, key.blend}, hash_bytes(key.setup, 0));
    return hash_bytes(key.shaders, state);
}

size_t Service::Hash::operator()(const BlendState& blend) const {
    return hash_bytes(blend, 0);
}

Service::Service(backend::Device& device, const DeviceDesc& desc, bool interprets)
    : device_(device),
      opengl_(desc.conventions == Conventions::opengl),
      wants_generics_(desc.stalls != StallPolicy::wait || desc.force == Force::generic),
      wants_drafts_(interprets && desc.force == Force::none && !opengl_),
      cache_(desc.cache, device, desc.on_error),
      compiler_(device, desc.linking, desc.compile_threads) {
    if (desc.cache.mode == CacheMode::on || !desc.cache.manifests.empty())
        prewarmer_.start(device, compiler_, cache_.plan(), desc.cache);
}

Result<Shader> Service::create_shader(ShaderCode code, const ShaderDesc& desc) {
    std::string label(desc.label.empty() ? code.reflection.entry_point : desc.label);
    code.parsed = module_of(code);
    ShaderObject draft = make_draft(std::make_shared<ShaderCode>(std::move(code)), std::move(label));
    draft.validate = desc.validate;
    auto constants = constants_for(draft, desc.options);
    if (!constants) return constants.error();
    draft.constants = std::move(*constants);

    Shader shader(std::make_shared<ShaderObject>(std::move(draft)));
    const bool generic = wants_generics_ && desc.generic;
    shader.preparation = std::make_shared<Preparation::element_type>([this, given = shader.given, generic] {
        Result<ShaderObject> own = run_preparation(*given);
        if (own && generic) add_generic_variant(compiler_, *own);
        return own;
    });
    const ShaderCode& given = *shader.given->code;
    if (given.parsed && device_.check_shader(given)) {
        shader.is_drawable_draft = wants_drafts_ && draws_as_canonical(given);
        compiler_.post(Priority::created, shader.preparation);
    } else if (const Result<ShaderObject>& prepared = prepare(shader); !prepared) {
        // Only the canonical form tells whether what the device lacks is in live code.
        return prepared.error();
    }
    return shader;
}

Result<ShaderObject> Service::run_preparation(const ShaderObject& draft) {
    const auto start = trace::Clock::now();
    Result<ShaderObject> own = compiler_.prepare(draft, opengl_, Priority::created);
    if (!own) return own.error();
    last_shader_was_new_ = own->is_new;
    trace::slice("prepare shader", draft.label, start);
    return own;
}

const Result<ShaderObject>& Service::prepare(const Shader& shader) {
    compiler_.run_here_or_wait(*shader.preparation);
    return shader.preparation->value();
}

bool Service::stays_draft(const Shader& shader) const {
    return shader.is_drawable_draft && last_shader_was_new_ && !shader.preparation->ready();
}

Result<Shader*> Service::with_storage_formats(Shader& shader, const std::vector<Format>& formats) {
    std::unique_ptr<Shader>& twin = shader.by_storage_formats[formats];
    if (twin) return twin.get();
    ShaderObject object = *shader.object;
    object.storage_formats = formats;
    const auto same_code = [&] { return *shader.object->shared->unit->code; };
    if (auto shared = compiler_.share(object, Priority::drawn, same_code); !shared) return shared.error();
    twin = std::make_unique<Shader>(std::make_shared<ShaderObject>(std::move(object)));
    return twin.get();
}

const Pipeline& Service::find(const Key& key, Use use) {
    Pipelines::value_type*& recent = recent_[Hash()(key) >> 56];
    if (!recent || recent->first != key) [[unlikely]] {
        const auto [entry, added] = pipelines_.try_emplace(key);
        recent = &*entry;
        for (Shader* shader : key.shaders) {
            if (added && shader) shader->pipelines.insert(&entry->first);
        }
    }
    Pipeline& pipeline = recent->second;
    if (!pipeline.settled) [[unlikely]]
        update(key, pipeline, use);
    return pipeline;
}

void Service::describe(const Key& key, Pipeline& pipeline) {
    std::vector<Error> warnings;
    const Result<> covered = check_layout_covers(*key.objects()[Stage::vertex], key.layout, opengl_);
    const auto desc = covered ? describe_pipeline(device_, key.objects(), key.layout, *key.blend, key.setup,
                                                  key.zero_strides, &warnings)
                              : covered.error();
    const bool has_draft = std::ranges::any_of(key.shaders, [](const Shader* one) { return one && one->is_draft(); });
    if (!desc) {
        // A draft's mismatch may be in dead code.
        pipeline = {.settled = !has_draft, .error = desc.error()};
    } else if (has_draft) {
        pipeline = {.streams = streams_of(desc->inputs, device_.quirks),
                    .early_build = pipeline.early_build ? pipeline.early_build : start_early_build(key)};
    } else {
        pipeline = {.streams = streams_of(desc->inputs, device_.quirks),
                    .warnings = std::move(warnings),
                    .build = compiler_.build(*desc, key.objects())};
    }
}

/// The next draw with this key may be a frame away, or may never come.
std::shared_ptr<Job> Service::start_early_build(const Key& key) {
    Job::Needs needs;
    PerStage<Preparation> preparations;
    for (const Stage stage : graphics_stages) {
        if (!key.shaders[stage]) continue;
        preparations[stage] = key.shaders[stage]->preparation;
        if (!preparations[stage]) return nullptr;  // It is a twin with storage formats, which waits for its draw.
        needs.push_back(preparations[stage]);
    }
    const auto build = [this, state = state_of(key), preparations]() -> std::shared_ptr<Build> {
        StageObjects objects{};
        for (const Stage stage : graphics_stages) {
            if (!preparations[stage]) continue;
            if (!preparations[stage]->value()) return nullptr;
            objects[stage] = &*preparations[stage]->value();
        }
        std::shared_ptr<Build> started = compiler_.start(state, objects, Priority::drawn);
        if (!started) return nullptr;
        remember(cache_, state, objects);
        if (started->optimised) compiler_.post(Priority::optimise, started->optimised);
        return started;
    };
    const auto job = std::make_shared<Task<std::shared_ptr<Build>>>(build, std::move(needs));
    compiler_.post(Priority::drawn, job);
    return job;
}

std::chrono::nanoseconds Service::expected_wait(const Pipeline& pipeline) const {
    return pipeline.build ? compiler_.expected_wait(*pipeline.build) : draft_wait;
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
        constexpr Priority priorities[] = {Priority::stand_in, Priority::created, Priority::drawn};  // By Use.
        compiler_.post(priorities[static_cast<size_t>(use)], build.first);
        if (use != Use::stand_in) remember(cache_, state_of(key), key.objects());
        if (build.link_preparation) compiler_.post(Priority::stand_in, build.link_preparation);
        if (build.optimised && use != Use::stand_in) compiler_.post(Priority::optimise, build.optimised);
        if (build.refinement && use != Use::stand_in) compiler_.post(Priority::optimise, build.refinement);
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

const Compilation<backend::Pipeline>& Service::find_compute(Shader& shader) {
    if (!shader.compute && !shader.object->validate) cache_.record(shader.object->recipe);
    if (!shader.compute) shader.compute = shader.object->shared->compute;
    if (ran_out_of_memory(shader.compute)) shader.compute = compiler_.compute_of(*shader.object->shared);
    return shader.compute;
}

const backend::Created<backend::Pipeline>& Service::keep(const Promise& promise) {
    if (!promise.compilation->ready()) {
        const auto start = trace::Clock::now();
        // A link is quicker than a worker is to wake.
        if (promise.is_link && promise.compilation->needs_are_ready()) {
            compiler_.run_here_or_wait(*promise.compilation);
        } else {
            compiler_.wait(*promise.compilation);
        }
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
        for (Shader* user : key.shaders) {
            if (user) user->pipelines.erase(stored);
        }
        recent_[Hash()(key) >> 56] = nullptr;
        const std::shared_ptr<Build> build = pipelines_.extract(key).mapped().build;
        if (!build || !build->first->ready()) continue;
        std::erase(retired_, build);
        retired_.push_back(build);
        if (retired_.size() > max_retired_builds) retired_.pop_front();
    }
}

}  // namespace planish::pipeline
