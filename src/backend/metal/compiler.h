/// Libraries and pipelines. What is declared here is shared; metal3.cpp and metal4.cpp each implement Compiler.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "backend/metal/gpu.h"
#include "planish/msl.h"

namespace planish::backend::metal {

struct Function;

/// All of a Metal 4 pipeline but its formats and blending.
struct UnspecializedKey {
    std::vector<VertexInput> inputs;
    MTLPrimitiveTopologyClass topology{};
    uint8_t samples = 1;
    uint8_t targets = 0;  ///< A bit for each that is bound.
    bool alpha_to_coverage = false;

    bool operator==(const UnspecializedKey&) const = default;
};

struct Unspecialized {
    std::weak_ptr<const Function> vertex;
    UnspecializedKey key;
    Ref<MTLRenderPipelineState> state;
};

/// The entry point of a compiled library, with its constants set.
struct Function {
    Ref<NSObject> object;  ///< An MTLFunction, or on Metal 4 an MTL4FunctionDescriptor.

    /// The pipelines that it is the fragment function of. They go when it does.
    mutable std::vector<Unspecialized> unspecialized;
    mutable std::mutex mutex;
};

/// Ready to compile. It has no `constants` if it declares none.
struct Source {
    std::string_view text;
    std::string_view entry_point;
    uint32_t language_version = 300;
    MTLFunctionConstantValues* constants = nullptr;
};

struct RenderProgram {
    PipelineDesc desc;
    std::shared_ptr<const Function> vertex, fragment;  ///< On Metal 3 there may be no fragment function.
    std::string label;
    uint32_t constant_streams = 0;  ///< A bit for each vertex buffer whose stride is zero.
};

/// Any number of threads may compile at once. Every call blocks.
class Compiler : public Object {
public:
    Result<std::shared_ptr<const Function>> compile(const Source& source);
    /// A fragment function that only masks samples, for a pipeline with no pixel shader.
    Result<std::shared_ptr<const Function>> empty_fragment(uint32_t sample_mask);

    virtual Result<Ref<MTLRenderPipelineState>> compile(const RenderProgram& program) = 0;
    /// Whether it can rasterise with no fragment function.
    virtual bool can_omit_fragment() const { return true; }
    /// The same pixels, sooner where Metal has a way.
    virtual Result<Ref<MTLRenderPipelineState>> link(const RenderProgram& program) { return compile(program); }
    virtual Result<Ref<MTLComputePipelineState>> compile(const Function& kernel, uint32_t threads,
                                                         std::string_view label) = 0;

private:
    virtual Ref<NSObject> new_function(const Source& source, MTLCompileOptions* options, NSError** error) = 0;

    std::mutex mutex_;
    std::map<uint32_t, std::shared_ptr<const Function>> empty_fragments_;  ///< By their masks.
};

/// What Metal made, or its reason for refusing.
Error refusal(std::string_view label, NSError* error);

template <typename T>
Result<Ref<T>> made_or_refused(Ref<T> made, std::string_view label, NSError* const& error) {
    if (!made) return refusal(label, error);
    return made;
}

/// The vertex buffer slots that a pipeline reads. The first is at Metal's last buffer index, and the rest go down.
std::vector<uint32_t> stream_slots(const PipelineDesc& desc);

constexpr uint32_t stream_index(size_t stream) {
    return 30 - static_cast<uint32_t>(stream);
}

/// Fills in all that Metal 3 and 4 spell alike.
void describe_render(RenderPipelineDescriptor* described, const RenderProgram& program);
void describe_compute(ComputePipelineDescriptor* described, uint32_t threads, std::string_view label);

inline bool blends(const TargetBlend& blend) {
    return blend.color != BlendEquation{} || blend.alpha != BlendEquation{};
}

}  // namespace planish::backend::metal
