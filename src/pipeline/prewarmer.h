#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <vector>

#include "cache/cache.h"
#include "pipeline/compiler.h"

namespace planish::pipeline {

/// Compiles what a plan lists, behind all other work, and holds it so that the program's own shaders find it ready.
/// It runs on the compiler's workers, which must stop before it is destroyed.
class Prewarmer {
public:
    void start(backend::Device& device, Compiler& compiler, std::unique_ptr<PrewarmPlan> plan);

    /// About how many steps have not yet been given to the compiler.
    uint64_t remaining() const { return remaining_; }

private:
    /// What keeps a compile from being cancelled, and its result alive.
    struct Held {
        std::shared_ptr<const void> owner;
        std::shared_ptr<Job> job;
    };

    void post_next();
    void feed();
    Result<Module> make(const ShaderRecipe& recipe);
    const Result<Module>& share(const std::shared_ptr<const ShaderRecipe>& recipe);
    void warm(const PipelineRecipe& recipe);
    void hold(Held held);

    backend::Device* device_ = nullptr;
    Compiler* compiler_ = nullptr;
    std::unique_ptr<PrewarmPlan> plan_;
    std::shared_ptr<Job> next_;
    std::vector<Held> resident_, passing_;
    std::map<std::shared_ptr<const ShaderRecipe>, Result<Module>> modules_;  ///< Of the steps in hand.
    std::atomic<uint64_t> remaining_ = 0;
};

}  // namespace planish::pipeline
