/// Compiles shaders ahead of their draws, and gives each draw the best pipeline that is ready.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/worker_pool.h"
#include "pipeline/linkage.h"

namespace planish::pipeline {

template <typename T>
using Compilation = std::shared_ptr<Task<backend::Created<T>>>;

struct Key;

/// A module and what has been compiled from it. Destroying it cancels the compiles that have not begun.
struct Shader {
    std::shared_ptr<const Module> module;
    std::vector<std::pair<backend::Variant, Compilation<backend::Part>>> parts;
    Compilation<backend::Pipeline> compute;
    std::unordered_set<const Key*> pipelines;  ///< Those that use it.
    std::map<std::vector<Format>, std::unique_ptr<Shader>> by_storage_formats;
};

/// Equal layouts and equal blend states have equal addresses.
struct Key {
    Shader* vertex = nullptr;
    Shader* pixel = nullptr;
    const VertexLayout* layout = nullptr;
    const BlendState* blend = nullptr;
    Setup setup;

    bool operator==(const Key&) const = default;
};

/// What the attributes that a pipeline reads need of one vertex buffer.
struct VertexStream {
    uint32_t slot = 0;
    uint32_t extent = 0;  ///< Bytes up to the end of the last attribute.
    uint32_t instance_step = 0;
    uint32_t alignment = 1;  ///< Of the buffer's offset and stride.

    bool operator==(const VertexStream&) const = default;
};

struct Pipeline {
    const backend::Pipeline* best = nullptr;  ///< Null if there is an error.
    std::vector<VertexStream> streams;
    std::optional<Error> error;

    bool optimising = false;  ///< `whole` will replace `best`.
    std::unique_ptr<backend::Pipeline> linked;
    Compilation<backend::Pipeline> whole;
};

/// Any thread may create shaders. The rest is for the context's thread.
class Service {
public:
    Service(backend::Device& device, Linking linking, uint32_t threads);

    /// Starts compiling on a worker.
    Result<Shader> create_shader(ShaderCode code, const ShaderDesc& desc);

    /// For a shader that needs_storage_formats: its twin with these compiled in, one for each resource.
    Result<Shader*> with_storage_formats(Shader& shader, const std::vector<Format>& formats);

    /// Links parts if it can, and waits for a compile only if it must.
    const Pipeline& find(const Key& key);
    const backend::Created<backend::Pipeline>& find_compute(Shader& shader);

    /// The one copy of a blend state.
    const BlendState* intern(const BlendState& blend) { return &*blends_.insert(blend).first; }

    /// Destroys the pipelines that use a shader. The GPU must have finished with them.
    void forget(Shader& shader);

    void add_to(Statistics& statistics) const;

private:
    struct Hash {
        size_t operator()(const Key& key) const;
        size_t operator()(const BlendState& blend) const;
    };
    using Pipelines = std::unordered_map<Key, Pipeline, Hash>;

    Result<Shader> start(const std::shared_ptr<Module>& module, std::span<const Format> storage_formats);
    Result<> build(const Key& key, Pipeline& pipeline);
    Result<> link(const Key& key, const backend::PipelineDesc& desc, Pipeline& pipeline);
    Compilation<backend::Part> part_of(Shader& shader, const backend::Variant& variant);
    bool links(const Shader* shader) const;
    template <typename T>
    const backend::Created<T>& wait_for(const Compilation<T>& compilation);

    backend::Device& device_;
    Linking linking_;
    Pipelines pipelines_;
    std::array<Pipelines::value_type*, 256> recent_{};  ///< By the top byte of the hash.
    std::unordered_set<BlendState, Hash> blends_;

    uint64_t linked_ = 0, waits_ = 0, wait_ns_ = 0;
    std::atomic<uint64_t> compiled_ = 0;
    WorkerPool workers_;
};

}  // namespace planish::pipeline
