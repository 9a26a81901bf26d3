#include "pipeline/compiler.h"

#include <algorithm>

#include "backend/driver_cache.h"
#include "base/trace.h"
#include "shader/fixed_rounding.h"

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
    if (!added && entry->second.expired()) entry->second = job, ++done_;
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

void Backlog::wait(WorkerPool& workers) const {
    while (true) {
        std::vector<std::weak_ptr<Job>> jobs;
        {
            const std::lock_guard lock(mutex_);
            prune();
            for (const auto& entry : open_) jobs.push_back(entry.second);
        }
        if (jobs.empty()) return;
        for (const auto& weak : jobs) {
            if (const auto job = weak.lock()) workers.wait(*job);
        }
    }
}

template <typename T>
std::weak_ptr<T>& Compiler::Registry<T>::operator[](const Digest& digest) {
    if (known.size() >= prune_at) {
        std::erase_if(known, [](const auto& entry) { return entry.second.expired(); });
        prune_at = 2 * known.size() + 64;
    }
    return known[digest];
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

Result<> Compiler::share(Module& module, Priority priority) {
    const Digest digest =
        Hasher().add(module.canonical_digest, module.constants, module.storage_formats, module.validate).finish();
    std::unique_lock lock(mutex_);
    std::shared_ptr<Distinct> distinct = shaders_[digest].lock();
    lock.unlock();
    if (!distinct) {
        const auto made = make_distinct(module, digest);
        if (!made) return made.error();
        lock.lock();
        std::weak_ptr<Distinct>& known = shaders_[digest];
        // Another thread may have made the same meanwhile.
        if (!(distinct = known.lock())) known = distinct = *made;
        lock.unlock();
    }
    module.distinct = distinct;
    module.shader = distinct->unit->shader.get();
    if (distinct->ahead) post(priority, distinct->ahead);
    return {};
}

Result<std::shared_ptr<Distinct>> Compiler::make_distinct(const Module& module, const Digest& digest) {
    const auto code = std::make_shared<const ShaderCode>(with_fixed_rounding(*module.canonical));
    auto created = device_.create_shader(*code, module.constants);
    if (!created) {
        // The back end knows the shader only by its canonical name.
        Error error = created.error();
        const std::string name = "'" + module.canonical->reflection.entry_point + "'";
        if (const size_t at = error.message.find(name); at != std::string::npos)
            error.message.replace(at + 1, name.size() - 2, module.label);
        return error;
    }
    backend::Shader& shader = **created;
    shader.label = module.label;
    shader.digest = digest;
    shader.validate = module.validate;
    shader.pairs_with_any = module.interpreter;
    if (!module.storage_formats.empty()) shader.fix_storage_formats(module.storage_formats);

    const auto distinct = std::make_shared<Distinct>();
    distinct->unit = std::make_shared<Distinct::Unit>(Distinct::Unit{code, module.label, std::move(*created)});
    if (shader.needs_storage_formats) return distinct;
    if (module.canonical->reflection.stage == Stage::compute) {
        distinct->ahead = distinct->compute = compute_of(*distinct);
    } else if (links(&shader) || shader.shares_parts) {
        distinct->ahead = part_of(*distinct, {});
    }
    return distinct;
}

Compilation<backend::Pipeline> Compiler::compute_of(const Distinct& shader) {
    const auto compile = [this, unit = shader.unit] { return device_.compile_compute(*unit->shader); };
    return make_compilation<backend::Pipeline>(wholes_, shader.unit->label, true, compile);
}

Compilation<backend::Part> Compiler::part_of(Distinct& shader, const backend::Variant& variant) {
    std::erase_if(shader.parts, [](const auto& part) { return ran_out_of_memory(part.second); });
    for (const auto& [known, part] : shader.parts) {
        if (known == variant) return part;
    }
    const auto compile = [this, unit = shader.unit, variant] { return device_.compile_part(*unit->shader, variant); };
    auto part =
        make_compilation<backend::Part>(parts_, shader.unit->label, !shader.unit->shader->pairs_with_any, compile);
    return shader.parts.emplace_back(variant, std::move(part)).second;
}

std::shared_ptr<Build> Compiler::build(const backend::PipelineDesc& desc, const Module& vertex, const Module* pixel) {
    const Digest digest = backend::digest_of(desc);
    std::shared_ptr<Build> known;  // Let go of after the lock.
    const std::lock_guard lock(mutex_);
    known = builds_[digest].lock();
    if (known && !ran_out_of_memory(known->first)) return known;

    auto build = std::make_shared<Build>();
    builds_[digest] = build;
    const bool linkable = links(desc.vertex) && links(desc.pixel);
    build->links = linkable && device_.can_link(desc);
    build->shaders = {vertex.distinct, pixel ? pixel->distinct : nullptr};
    Job::Needs needs;
    for (size_t stage = 0; stage < 2; ++stage) {
        Distinct* shader = build->shaders[stage].get();
        if (!shader || !(linkable || shader->unit->shader->shares_parts)) continue;
        needs.push_back(build->parts[stage] = part_of(*shader, stage ? desc.pixel_variant : desc.vertex_variant));
    }

    const std::string label = pixel ? vertex.label + " + " + pixel->label : vertex.label;
    const bool typical = !vertex.interpreter && !(pixel && pixel->interpreter);
    if (!build->links || linking_ == Linking::fast_then_optimised) {
        // The job holds the shaders, which may be destroyed while it runs.
        const auto compile = [this, desc, held = build->shaders] { return device_.compile(desc); };
        (build->links ? build->optimised : build->first) =
            make_compilation<backend::Pipeline>(wholes_, label, typical, compile, needs);
    }
    if (linkable && !build->links) {
        const auto prepare = [this, desc, held = build->shaders] { return device_.prepare_link(desc), true; };
        build->groundwork = std::make_shared<Task<bool>>(prepare, Job::Needs{build->first});
    }
    if (!build->links) return build;
    const auto link = [this, desc, parts = build->parts]() -> backend::Created<backend::Pipeline> {
        for (const auto& part : parts) {
            if (part && !part->value()) return part->value().error();
        }
        return device_.link(desc, **parts[0]->value(), parts[1] ? parts[1]->value()->get() : nullptr);
    };
    build->first = make_compilation<backend::Pipeline>(links_, label, typical, link, needs);
    return build;
}

bool Compiler::links(const backend::Shader* shader) const {
    return linking_ != Linking::whole && (!shader || shader->linkable);
}

void Compiler::post(Priority priority, const std::shared_ptr<Job>& job) {
    if (job->ready()) return;
    workers_.post(priority, job);
    backlogs_[priority == Priority::prewarm].add(job);
}

std::chrono::nanoseconds Compiler::expected_wait(const Build& build) const {
    // A compile that is overdue is not therefore about to end.
    const auto left = [](const Job& job, const Tally& tally) {
        const std::chrono::nanoseconds usual(tally.expected_ns);
        return job.ready() ? 0ns : std::max(usual - job.age(), usual / 4);
    };
    auto slowest_part = 0ns;
    for (const auto& part : build.parts) {
        if (part) slowest_part = std::max(slowest_part, left(*part, parts_));
    }
    return slowest_part + left(*build.first, build.links ? links_ : wholes_);
}

void Compiler::add_to(Statistics& statistics) const {
    statistics.compiled_shaders += parts_.count;
    statistics.linked_pipelines += links_.count;
    statistics.compiled_pipelines += wholes_.count;
}

}  // namespace planish::pipeline
