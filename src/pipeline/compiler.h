/// Schedules every compile, and shares it between all who ask for the same thing. Any thread may use it.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "base/weak_cache.h"
#include "base/worker_pool.h"
#include "pipeline/linkage.h"

namespace planish::pipeline {

template <typename T>
using Compilation = std::shared_ptr<Task<backend::Created<T>>>;

/// What all objects of one digest share. Its last owner cancels the compiles that have not begun.
struct SharedShader {
    /// The back end's shader, with the code that it refers to. Compile jobs hold it.
    struct Unit {
        std::shared_ptr<const ShaderCode> code;
        std::unique_ptr<backend::Shader> shader;
    };

    std::shared_ptr<const Unit> unit;
    std::shared_ptr<Job> ahead;  ///< The compile that needs no draw's state. Null if the device has none.
    Compilation<backend::Pipeline> compute;
    /// Under the compiler's lock.
    std::vector<std::pair<backend::Variant, Compilation<backend::Part>>> parts;
};

/// The compiles behind one render pipeline, shared by all keys that come to the same description.
struct Build {
    PerStage<std::shared_ptr<SharedShader>> shaders;
    PerStage<Compilation<backend::Part>> parts;  ///< Null for a stage that is not compiled apart.
    Compilation<backend::Pipeline> first;        ///< A link where the device can, and otherwise whole.
    Compilation<backend::Pipeline> optimised;    ///< May be null.
    std::shared_ptr<Job> link_preparation;       ///< Speeds this link up, or lets later ones be. May be null.
    std::shared_ptr<Job> refinement;             ///< Follows the whole pipeline, if that samples. May be null.
    bool links = false;
    bool promised = false;  ///< A recorded draw waits for `first`. For the context's thread.

    /// Only a quick link is left to do, if that.
    bool imminent() const { return first->ready() || (links && first->needs_are_ready()); }
};

/// Jobs that somebody may count or wait for. It keeps none alive.
class Backlog {
public:
    void add(const std::shared_ptr<Job>& job);
    Progress progress() const;
    /// Includes the jobs that are added meanwhile. Those of a lower priority are promoted.
    void wait(WorkerPool& workers, Priority priority) const;

private:
    void prune() const;

    mutable std::mutex mutex_;
    mutable std::unordered_map<const Job*, std::weak_ptr<Job>> open_;
    mutable uint64_t done_ = 0;
    mutable size_t prune_at_ = 0;
};

class Compiler {
public:
    Compiler(backend::Device& device, Linking linking, uint32_t threads);

    /// Takes a draft through the passes, and shares the result.
    Result<ShaderObject> prepare(const ShaderObject& draft, bool opengl, Priority priority);
    /// Fills in an object's shader, and starts what can be compiled before a draw. `make_code` is called only if no
    /// equal object is alive, and gives what the back end compiles.
    Result<> share(ShaderObject& object, Priority priority, const std::function<Result<ShaderCode>()>& make_code);
    /// Starts on the first pipeline for a recipe's state. Null if the shaders do not fit it, or each other.
    std::shared_ptr<Build> start(const cache::PipelineRecipe& state, const StageObjects& objects, Priority priority);
    /// Finds or makes a build, and starts nothing.
    std::shared_ptr<Build> build(const backend::PipelineDesc& desc, const StageObjects& objects);
    /// Makes a fresh compile of a compute shader, and starts nothing.
    Compilation<backend::Pipeline> compute_of(const SharedShader& shader);

    /// Starts or promotes a job, and counts it in the backlog for its priority.
    void post(Priority priority, const std::shared_ptr<Job>& job);
    /// Sleeps until a job that has been posted is ready. Compiles read the disk, so none runs on the thread that waits.
    void wait(const Job& job) { workers_.wait(job); }
    void run_here_or_wait(Job& job) { workers_.run_here_or_wait(job); }

    void drain() { workers_.drain(); }

    /// From the compiles that this device has timed, and before those from published figures.
    std::chrono::nanoseconds expected_wait(const Build& build) const;
    /// The same for a compute shader's pipeline.
    std::chrono::nanoseconds expected_wait(const Job& compute) const { return wholes_.time_left(compute); }

    /// Prewarming has one backlog, and all else another.
    Progress progress(Priority priority) const { return backlogs_[priority == Priority::prewarm].progress(); }
    void wait(Priority priority) { backlogs_[priority == Priority::prewarm].wait(workers_, priority); }

    void add_to(Statistics& statistics) const;

private:
    /// How many compiles of one kind there have been, and how long the next may take.
    struct Tally {
        const char* name;
        std::atomic<int64_t> expected_ns;
        std::atomic<uint64_t> count = 0;

        std::chrono::nanoseconds time_left(const Job& job) const;
    };

    /// Only a `typical` one tells how long the next may take. The interpreter is far larger than other shaders.
    template <typename T, typename Compile>
    Compilation<T> make_compilation(Tally& tally, std::string label, bool typical, Compile compile,
                                    Job::Needs needs = {});
    Result<SharedShader> make_shared_shader(const ShaderObject& object, const Digest& digest, ShaderCode code);
    Build make_build(const backend::PipelineDesc& desc, const StageObjects& objects);
    Compilation<backend::Part> part_of(SharedShader& shader, const backend::Variant& variant);
    bool links(const backend::Shader* shader) const {
        return linking_ != Linking::whole && (!shader || shader->linkable);
    }

    backend::Device& device_;
    Linking linking_;
    Tally parts_, links_, wholes_;
    std::array<Backlog, 2> backlogs_;

    std::mutex parts_mutex_;
    WeakCache<SharedShader> shaders_;
    WeakCache<Build> builds_;
    WorkerPool workers_;
};

/// It has run, and given an error that may not come again.
template <typename T>
bool ran_out_of_memory(const Compilation<T>& compilation) {
    return compilation->ready() && !compilation->value() &&
           compilation->value().error().code == ErrorCode::out_of_memory;
}

}  // namespace planish::pipeline
