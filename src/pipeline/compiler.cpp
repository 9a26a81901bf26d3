#include "pipeline/compiler.h"

#include <algorithm>

#include "backend/driver_cache.h"
#include "base/trace.h"
#include "shader/prepare.h"

namespace planish::pipeline {
namespace {

using namespace std::chrono_literals;

struct CompileTimes {
    std::chrono::nanoseconds part, link, whole;
};

/// Measured on an H100, and published for PPSSPP on an M1.
constexpr CompileTimes vulkan_times{16ms, 200us, 16ms}, metal_times{100ms, 1ms, 5ms};

const CompileTimes& first_guess(const backend::Device& device) {
    const Backend backend = device.info().backend;
    return backend == Backend::metal3 || backend == Backend::metal4 ? metal_times : vulkan_times;
}

}  // namespace

void Backlog::add(const std::shared_ptr<Job>& job) {
    const std::lock_guard lock(mutex_);
    if (open_.size() >= prune_at_) prune();
    const auto [entry, added] = open_.try_emplace(job.get(), job);
    // A cancelled job may have had this address.
    if (!added && entry->second.expired()) {
        entry->second = job;
        ++done_;
    }
}

void Backlog::prune() const {
    done_ += std::erase_if(open_, [](const auto& entry) {
        const auto job = entry.second.lock();
        return !job || job->ready();
    });
    prune_at_ = 2 * open_.size() + 64;
}

Progress Backlog::progress() const {
    const std::lock_guard lock(mutex_);
    prune();
    return {done_, done_ + open_.size()};
}

void Backlog::wait(WorkerPool& workers, Priority priority) const {
    while (true) {
        std::vector<std::weak_ptr<Job>> jobs;
        {
            const std::lock_guard lock(mutex_);
            prune();
            for (const auto& entry : open_) jobs.push_back(entry.second);
        }
        if (jobs.empty()) return;
        for (const auto& weak : jobs) {
            if (const auto job = weak.lock()) workers.post(priority, job);
        }
        for (const auto& weak : jobs) {
            if (const auto job = weak.lock()) workers.wait(*job);
        }
    }
}

Compiler::Compiler(backend::Device& device, Linking linking, uint32_t threads)
    : device_(device),
      linking_(linking),
      parts_{"compile shader", first_guess(device).part.count()},
      links_{"link pipeline", first_guess(device).link.count()},
      wholes_{"compile pipeline", first_guess(device).whole.count()},
      workers_(threads) {
    if (linking == Linking::automatic) linking_ = device.info().software ? Linking::fast : Linking::fast_then_optimised;
}

template <typename T, typename Compile>
Compilation<T> Compiler::make_compilation(Tally& tally, std::string label, bool typical, Compile compile,
                                          Job::Needs needs) {
    auto timed = [&tally, typical, label = std::move(label), compile = std::move(compile)] {
        const auto start = trace::Clock::now();
        backend::Created<T> compiled = compile();
        const int64_t took = trace::slice(tally.name, label, start).count(), expected = tally.expected_ns;
        // It falls slowly, because hits in a cache say little about the next new shader.
        if (typical) tally.expected_ns = expected + (took - expected) / (took > expected ? 4 : 64);
        ++tally.count;
        return compiled;
    };
    return std::make_shared<Task<backend::Created<T>>>(std::move(timed), std::move(needs));
}

Result<ShaderObject> Compiler::prepare(const ShaderObject& draft, bool opengl, Priority priority) {
    PreparedShader prepared = prepare_shader(*draft.code, {.opengl = opengl});
    Canonical& form = prepared.canonical;
    ShaderObject object{
        .label = draft.label, .code = draft.code, .validate = draft.validate, .interpreter = draft.interpreter};
    for (size_t i = 0; i < form.options.size(); ++i) {
        const uint32_t given_id = draft.code->reflection.options[form.options[i]].id;
        const auto set = std::ranges::find(draft.constants, given_id, &backend::Constant::id);
        if (set != draft.constants.end()) object.constants.push_back({form.code.reflection.options[i].id, set->bits});
    }
    for (const uint32_t given : form.resources) {
        if (given < draft.storage_formats.size()) object.storage_formats.push_back(draft.storage_formats[given]);
    }
    object.canonical = std::make_shared<ShaderCode>(std::move(form.code));
    object.canonical_digest = form.digest;
    object.given_resources = std::move(form.resources);
    object.loose_offsets = std::move(form.loose_offsets);
    if (auto shared = share(object, priority, [&] { return std::move(prepared.code); }); !shared) return shared.error();
    return object;
}

Result<> Compiler::share(ShaderObject& object, Priority priority,
                         const std::function<Result<ShaderCode>()>& make_code) {
    const Digest digest =
        Hasher().add(object.canonical_digest, object.constants, object.storage_formats, object.validate).finish();
    const auto shared = shaders_.get(digest, [&] {
        object.is_new = true;
        Result<ShaderCode> code = make_code();
        return code ? make_shared_shader(object, digest, std::move(*code)) : code.error();
    });
    if (!shared) return shared.error();
    object.shared = *shared;
    object.shader = object.shared->unit->shader.get();
    object.recipe = std::make_shared<cache::ShaderRecipe>(
        cache::ShaderRecipe{object.canonical, object.constants, object.storage_formats, object.label});
    if (object.shared->ahead) post(priority, object.shared->ahead);
    return {};
}

Result<SharedShader> Compiler::make_shared_shader(const ShaderObject& object, const Digest& digest, ShaderCode code) {
    const auto kept = std::make_shared<const ShaderCode>(std::move(code));
    auto created = device_.create_shader(*kept, object.constants);
    if (!created) {
        // The back end knows the shader only by its canonical name.
        Error error = created.error();
        const std::string name = "'" + object.canonical->reflection.entry_point + "'";
        if (const size_t at = error.message.find(name); at != std::string::npos)
            error.message.replace(at + 1, name.size() - 2, object.label);
        return error;
    }
    backend::Shader& shader = **created;
    shader.label = object.label;
    shader.digest = digest;
    shader.validate = object.validate;
    shader.pairs_with_any = object.interpreter;
    if (!object.storage_formats.empty()) shader.fix_storage_formats(object.storage_formats);

    SharedShader made{std::make_shared<SharedShader::Unit>(SharedShader::Unit{kept, std::move(*created)})};
    if (shader.needs_storage_formats) return made;
    if (kept->reflection.stage == Stage::compute) {
        made.compute = compute_of(made);
        made.ahead = made.compute;
    } else if (links(&shader) || shader.shares_parts) {
        made.ahead = part_of(made, {});
    }
    return made;
}

Compilation<backend::Pipeline> Compiler::compute_of(const SharedShader& shader) {
    const auto compile = [this, unit = shader.unit] { return device_.compile_compute(*unit->shader); };
    const backend::Shader& own = *shader.unit->shader;
    return make_compilation<backend::Pipeline>(wholes_, own.label, !own.pairs_with_any, compile);
}

Compilation<backend::Part> Compiler::part_of(SharedShader& shader, const backend::Variant& variant) {
    const std::lock_guard lock(parts_mutex_);
    std::erase_if(shader.parts, [](const auto& part) { return ran_out_of_memory(part.second); });
    for (const auto& [known, part] : shader.parts) {
        if (known == variant) return part;
    }
    const auto compile = [this, unit = shader.unit, variant] { return device_.compile_part(*unit->shader, variant); };
    const backend::Shader& own = *shader.unit->shader;
    auto part = make_compilation<backend::Part>(parts_, own.label, !own.pairs_with_any, compile);
    return shader.parts.emplace_back(variant, std::move(part)).second;
}

std::shared_ptr<Build> Compiler::build(const backend::PipelineDesc& desc, const StageObjects& objects) {
    const Digest digest = backend::digest_of(desc);
    const auto make = [&]() -> Result<Build> { return make_build(desc, objects); };
    std::shared_ptr<Build> known = *builds_.get(digest, make);
    if (!ran_out_of_memory(known->first)) return known;
    builds_.erase(digest);
    return *builds_.get(digest, make);
}

std::shared_ptr<Build> Compiler::start(const cache::PipelineRecipe& state, const StageObjects& objects,
                                       Priority priority) {
    for (const ShaderObject* object : objects) {
        if (object && object->shader->needs_storage_formats) return nullptr;
    }
    const auto desc = describe_pipeline(device_, objects, &state.layout, state.blend, state.setup, state.zero_strides);
    if (!desc) return nullptr;
    std::shared_ptr<Build> started = build(*desc, objects);
    post(priority, started->first);
    return started;
}

Build Compiler::make_build(const backend::PipelineDesc& desc, const StageObjects& objects) {
    // A part that shades samples would have to be told how many there are.
    const bool linkable = links(desc.vertex) && links(desc.pixel) && !desc.pixel_variant.per_sample;
    Build build{.links = linkable && device_.can_link(desc)};
    Job::Needs needs;
    std::string label;
    bool typical = true, samples = false;
    for (const Stage stage : graphics_stages) {
        const ShaderObject* object = objects[stage];
        if (!object) continue;
        label += (label.empty() ? "" : " + ") + object->label;
        typical &= !object->interpreter;
        for (const Resource& resource : object->shared->unit->code->reflection.resources)
            samples |= resource.kind == ResourceKind::sampler;
        build.shaders[stage] = object->shared;
        if (!linkable && !object->shader->shares_parts) continue;
        build.parts[stage] = part_of(*object->shared, stage == Stage::pixel ? desc.pixel_variant : desc.vertex_variant);
        needs.push_back(build.parts[stage]);
    }
    // Each job holds the shaders, which may be destroyed while it runs.
    const auto compile_whole = [&] {
        const auto compile = [this, desc, held = build.shaders] { return device_.compile(desc); };
        auto whole = make_compilation<backend::Pipeline>(wholes_, label, typical, compile, needs);
        const auto refine = [this, whole] {
            if (whole->value()) device_.refine(**whole->value());
        };
        if (samples && typical) build.refinement = make_job(refine, {whole});
        return whole;
    };
    const auto prepare_link = [this, desc, held = build.shaders] { device_.prepare_link(desc); };
    if (!build.links) {
        build.first = compile_whole();
        if (linkable) build.link_preparation = make_job(prepare_link, {build.first});
        return build;
    }
    const auto link = [this, desc, parts = build.parts]() -> backend::Created<backend::Pipeline> {
        for (const auto& part : parts) {
            if (part && !part->value()) return part->value().error();
        }
        const auto& second = parts[Stage::pixel];
        return device_.link(desc, **parts[Stage::vertex]->value(), second ? second->value()->get() : nullptr);
    };
    build.first = make_compilation<backend::Pipeline>(links_, label, typical, link, needs);
    if (!build.first->needs_are_ready()) build.link_preparation = make_job(prepare_link);
    if (linking_ == Linking::fast_then_optimised) build.optimised = compile_whole();
    return build;
}

void Compiler::post(Priority priority, const std::shared_ptr<Job>& job) {
    if (job->ready()) return;
    workers_.post(priority, job);
    backlogs_[priority == Priority::prewarm].add(job);
}

std::chrono::nanoseconds Compiler::Tally::time_left(const Job& job) const {
    // A compile that is overdue is not therefore about to end.
    const std::chrono::nanoseconds usual(expected_ns);
    return job.ready() ? 0ns : std::max(usual - job.age(), usual / 4);
}

std::chrono::nanoseconds Compiler::expected_wait(const Build& build) const {
    auto slowest_part = 0ns;
    for (const auto& part : build.parts) {
        if (part) slowest_part = std::max(slowest_part, parts_.time_left(*part));
    }
    return slowest_part + (build.links ? links_ : wholes_).time_left(*build.first);
}

void Compiler::add_to(Statistics& statistics) const {
    statistics.compiled_shaders += parts_.count;
    statistics.linked_pipelines += links_.count;
    statistics.compiled_pipelines += wholes_.count;
}

}  // namespace planish::pipeline
