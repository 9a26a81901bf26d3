/// Gives each draw the best pipeline that is ready, and never waits for one.
#pragma once

#include <array>
#include <cstring>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "pipeline/prewarmer.h"
#include "pipeline/shader.h"
#include "pipeline/stall_log.h"
#include "planish/interpreter.h"

namespace planish::pipeline {

/// Equal layouts and equal blend states have equal addresses.
struct Key {
    PerStage<Shader*> shaders{};  ///< Only the vertex stage must have one.
    const VertexLayout* layout = nullptr;
    const BlendState* blend = nullptr;
    Setup setup;
    uint16_t zero_strides = 0;  ///< As in backend::PipelineDesc, for the slots of the layout.

    StageObjects objects() const;
    /// Of its last stage.
    const std::string& label() const;
    bool operator==(const Key& other) const {
        static_assert(std::has_unique_object_representations_v<Setup>, "it is compared as bytes, which is quicker");
        return std::memcmp(shaders.data(), other.shaders.data(), sizeof shaders) == 0 && layout == other.layout &&
               blend == other.blend && std::memcmp(&setup, &other.setup, sizeof setup) == 0 &&
               zero_strides == other.zero_strides;
    }
};

/// What the attributes that a pipeline reads need of one vertex buffer.
struct VertexStream {
    uint32_t slot = 0;
    uint32_t extent = 0;  ///< Bytes up to the end of the last attribute.
    uint32_t instance_step = 0;
    uint32_t alignment = 1;  ///< Of the buffer's offset and stride.
    uint32_t source = 0;     ///< The slot that the program binds the buffer at, or backend::constant_slot.
    uint32_t skipped = 0;    ///< Bytes to add to that binding's offset.
    uint32_t fetched = 0;    ///< As `extent`, or more if the GPU fetches a wider format than the buffer holds.

    bool operator==(const VertexStream&) const = default;
};

/// Why a pipeline is asked for, from the least demanding up.
enum class Use : uint8_t {
    stand_in,  ///< It may serve until another is ready, so it is neither optimised nor remembered for the next run.
    prepare,
    draw,
};

struct Pipeline {
    const backend::Pipeline* best = nullptr;  ///< Null until a compile ends, and after an error.
    bool settled = false;                     ///< `best` will not change.
    std::vector<VertexStream> streams;
    std::optional<Error> error;
    std::vector<Error> warnings;
    std::shared_ptr<Build> build;      ///< Null after an error, and while one of its shaders is a draft.
    std::optional<Use> use;            ///< The most demanding so far.
    std::shared_ptr<Job> early_build;  ///< Starts and holds the build of drafts, as soon as they are prepared.

    /// It is ready, or so nearly that no stand-in could be sooner.
    bool imminent() const { return best || (!error && build && build->imminent()); }
};

/// A pipeline that was recorded before it was ready.
struct Promise {
    Compilation<backend::Pipeline> compilation;
    Stall stall;  ///< What to report if it must be waited for.
    bool is_link = false;
};

/// Any thread may create shaders, keep promises and ask about progress. The rest is for the context's thread.
class Service {
public:
    Service(backend::Device& device, const DeviceDesc& desc, bool interprets);
    ~Service() { cache_.hurry(); }

    /// For the process's exit: lets the running compiles end, starts no others unless asked, and saves the cache.
    void drain() {
        cache_.hurry();
        compiler_.drain();
        (void)cache_.flush();
    }

    /// Gives a draft, and has a worker prepare and compile it.
    Result<Shader> create_shader(ShaderCode code, const ShaderDesc& desc);
    /// Prepares a draft on this thread, unless a worker has begun to. Any thread may call it.
    const Result<ShaderObject>& prepare(const Shader& shader);
    /// Whether a draw should have the interpreter draw with a draft, rather than wait for it to be prepared.
    bool stays_draft(const Shader& shader) const;

    /// For a shader that needs_storage_formats: its twin with these compiled in, one for each resource.
    Result<Shader*> with_storage_formats(Shader& shader, const std::vector<Format>& formats);

    /// Starts or promotes the compiles that the pipeline needs. It lasts until one of its shaders is forgotten.
    const Pipeline& find(const Key& key, Use use = Use::draw);
    const Compilation<backend::Pipeline>& find_compute(Shader& shader);
    std::chrono::nanoseconds expected_wait(const Pipeline& pipeline) const;

    /// Puts its compile ahead of all others.
    void hurry(const Promise& promise) { compiler_.post(Priority::waiting, promise.compilation); }
    /// Waits if it must, and counts that as a stall.
    const backend::Created<backend::Pipeline>& keep(const Promise& promise);

    /// The one copy of a blend state.
    const BlendState* intern(const BlendState& blend) { return &*blends_.insert(blend).first; }

    /// Lets go of the pipelines that use a shader. The GPU must have finished with them.
    void forget(Shader& shader);

    bool follows_opengl() const { return opengl_; }
    Cache& cache() { return cache_; }
    Progress prewarm_progress() const;
    Compiler& compiler() { return compiler_; }
    void add_stall(Stall stall) { stalls_.add(std::move(stall)); }
    StallReport stall_report() const { return stalls_.report(); }

    /// Runs check_interpreter on a second device of this GPU. Empty where the interpreter needs no check.
    std::function<Result<InterpreterAgreement>()> check_interpreter;

private:
    struct Hash {
        size_t operator()(const Key& key) const;
        size_t operator()(const BlendState& blend) const;
    };
    using Pipelines = std::unordered_map<Key, Pipeline, Hash>;

    Result<ShaderObject> run_preparation(const ShaderObject& draft);
    std::shared_ptr<Job> start_early_build(const Key& key);
    void update(const Key& key, Pipeline& pipeline, Use use);
    void describe(const Key& key, Pipeline& pipeline);

    backend::Device& device_;
    const bool opengl_, wants_generics_, wants_drafts_;
    /// While shaders turn out to have been compiled already, as in a warm start, a draw gains by waiting for a draft.
    std::atomic<bool> last_shader_was_new_ = false;
    Pipelines pipelines_;
    std::array<Pipelines::value_type*, 256> recent_{};  ///< By the top byte of the hash.
    std::unordered_set<BlendState, Hash> blends_;
    /// The last builds of destroyed shaders, since programs often make the same ones again.
    std::deque<std::shared_ptr<Build>> retired_;
    StallLog stalls_;
    Cache cache_;
    Prewarmer prewarmer_;
    Compiler compiler_;  ///< Last, so that its workers stop first.
};

}  // namespace planish::pipeline
