/// The cache as the pipeline service sees it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "base/digest.h"
#include "cache/recipe.h"
#include "planish/cache.h"
#include "planish/glsl.h"

namespace planish::cache {

class Journal;

/// What to prewarm, in order: the title's recipes from its latest run back, the shipped manifests', then guesses from
/// other titles. It reads the disk, but waits no more than a moment for another process. One thread at a time may use
/// it, for as long as its Cache lives.
class PrewarmPlan {
public:
    /// A shader or a pipeline. A pipeline comes after its shaders. In a long plan a shader may come more than once.
    struct Step {
        std::shared_ptr<const ShaderRecipe> shader;
        std::optional<PipelineRecipe> pipeline;
        bool guess = false;  ///< Only other titles have used it.
        Digest key;
    };

    virtual ~PrewarmPlan() = default;

    /// Reads no further ahead than it must, so the first step comes at once from a cache of any size. Nothing if the
    /// plan has ended or is held up.
    virtual std::optional<Step> next() = 0;
    /// Another process has the cache locked, so the last next() gave nothing, and a later one may give more.
    virtual bool is_held_up() const = 0;
    /// About how many steps next() has yet to give, since repeats drop out on the way. The first call counts them, so
    /// make it once the first steps are compiling.
    virtual uint64_t remaining() = 0;

    /// Notes that a step has been compiled, so that its driver data is in the cache.
    virtual void mark_compiled(const Digest& key) = 0;
    /// From now on, leaves out the steps that any run has marked for this driver.
    virtual void skip_compiled() = 0;
};

/// Any thread may call it. Trouble with the disk never fails a call: the cache then only remembers less.
class Cache {
public:
    /// Returns at once, and opens the folder on a thread of its own. `desc` comes from resolve_cache. If the mode
    /// is `on`, it gives `device` its DriverCache, so make it before any compile and destroy it after the last.
    /// `on_error` is told, on any thread, of a shipped manifest that cannot be used.
    Cache(const CacheDesc& desc, backend::Device& device, std::function<void(const Error&)> on_error);
    /// Has the device save its driver's data, and commits all that is queued.
    ~Cache();

    /// Notes a first use in this run. It only queues, so the context's thread may call it. A pipeline notes its
    /// shaders too.
    void record(std::shared_ptr<const ShaderRecipe> shader);
    void record(PipelineRecipe pipeline);

    /// Null unless the mode is `on`.
    backend::DriverCache* driver_cache();

    /// Quick: it reads nothing yet.
    std::unique_ptr<PrewarmPlan> plan();

    /// GlslProgram::link, answered from memory if this title has linked the same texts and includes before.
    Result<GlslProgram> link_glsl(const std::vector<GlslSource>& sources, const GlslDesc& desc);

    /// Has the device save, and waits until all that is queued is committed. Fails with the cause if anything in this
    /// run could not be written.
    Result<> flush();

    /// The device is closing: whatever waits for another process gives up within two seconds.
    void hurry();

private:
    const CacheDesc desc_;
    const std::function<void(const Error&)> on_error_;
    const std::unique_ptr<Journal> journal_;  ///< Null unless the mode is `on`.
};

}  // namespace planish::cache
