#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <vector>

#include "cache/cache.h"
#include "pipeline/compiler.h"

namespace planish::pipeline {

using cache::Cache;
using cache::PipelineRecipe;
using cache::PrewarmPlan;
using cache::ShaderRecipe;

/// Whether the device has the formats that the step names, which a back end takes on trust.
bool suits(const backend::Device& device, const PrewarmPlan::Step& step);

/// Compiles what a plan lists, behind all other work, and holds it so that the program's own shaders find it ready.
/// Past CacheDesc::prewarm_bytes it lets go of each compile as it ends, which leaves its driver data in the cache. It
/// runs on the compiler's workers, which must stop before it is destroyed.
class Prewarmer {
public:
    void start(backend::Device& device, Compiler& compiler, std::unique_ptr<PrewarmPlan> plan, const CacheDesc& desc);

    /// About how many steps have not yet been given to the compiler.
    uint64_t remaining() const { return remaining_; }

private:
    /// What keeps a compile from being cancelled, and its result alive.
    struct Held {
        std::shared_ptr<const void> owner;
        std::shared_ptr<Job> job;
        uint64_t bytes = 0;  ///< An estimate.
        Digest step;
    };

    void post_next();
    bool feed();
    bool has_time() const;
    void release_passing();
    const ShaderObject* prepare(const std::shared_ptr<const ShaderRecipe>& recipe);
    std::optional<Held> warm(const std::shared_ptr<const ShaderRecipe>& recipe);
    std::optional<Held> warm(const PipelineRecipe& recipe);
    void hold(Held held);

    backend::Device* device_ = nullptr;
    Compiler* compiler_ = nullptr;
    std::unique_ptr<PrewarmPlan> plan_;
    std::chrono::steady_clock::time_point started_;
    std::chrono::seconds time_limit_{};
    uint64_t room_ = 0;  ///< Bytes that may yet become resident.
    std::shared_ptr<Job> next_;
    std::vector<Held> resident_, passing_;
    std::map<std::shared_ptr<const ShaderRecipe>, Result<ShaderObject>> objects_;
    std::atomic<uint64_t> remaining_ = 0;
};

}  // namespace planish::pipeline
