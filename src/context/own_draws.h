#pragma once

#include "context/immediate_context.h"

namespace planish::context {

/// A texture that lasts for one call.
class ScratchTexture {
public:
    ScratchTexture(ImmediateContext& self, const TextureDesc& desc) : device_(self.state.device.borrow()) {
        const Result<Texture> made = device_.create_texture(desc);
        if (made) {
            handle = *made;
        } else {
            self.check.reject(made.error());
        }
    }
    ScratchTexture(const ScratchTexture&) = delete;
    ~ScratchTexture() { device_.destroy(handle); }

    Texture handle;

private:
    Device device_;
};

/// As push_state and pop_state, however deep the program has gone.
class SavedState {
public:
    explicit SavedState(ImmediateContext& context) : context_(context) {
        context_.pushed_states_.push_back(context_.state.bound);
    }
    SavedState(const SavedState&) = delete;
    ~SavedState() { context_.pop_state(); }

private:
    ImmediateContext& context_;
};

/// While it lasts, the context has its default state and draws for itself. The program's state, occlusion queries and
/// count of draws see nothing of that.
class OwnDraws {
public:
    explicit OwnDraws(ImmediateContext& context)
        : context_(context), saved_(context), draws_(context.state.totals.draws) {
        context_.reset_state();
        context_.state.draws_for_itself = true;
    }
    OwnDraws(const OwnDraws&) = delete;
    ~OwnDraws() {
        context_.state.draws_for_itself = false;
        context_.state.totals.draws = draws_;
    }

    /// Before the first `cover`: keeps it to an area of the targets and, whatever the conventions, to one depth. The
    /// scissor alone would not do, since lavapipe's lets through samples of the pixels beside it.
    void confine(const Rect& area, std::optional<float> depth = {}) {
        BoundState& bound = context_.state.bound;
        bound.viewport_count = 1;
        bound.viewports[0] = {
            static_cast<float>(area.x),      static_cast<float>(area.y), static_cast<float>(area.width),
            static_cast<float>(area.height), depth.value_or(0),          depth.value_or(1)};
        context_.set_scissor(area);
    }

    /// Runs a pixel shader, if there is one, on every pixel of the first layers of the targets.
    void cover(Shader pixel, uint32_t layers = 1) {
        const std::string layer = layers > 1 ? ", out uint layer : SV_RenderTargetArrayIndex" : "";
        const Shader vertex = context_.own_shaders.find(
            Stage::vertex,
            "float4 main(uint id : SV_VertexID, uint instance : SV_InstanceID" + layer + ") : SV_Position {" +
                (layers > 1 ? "layer = instance;" : "") + "return float4(id == 1 ? 3 : -1, id == 2 ? 3 : -1, 0, 1); }",
            "cover");
        context_.set_shaders(vertex, pixel);
        if (vertex) context_.draw_instanced(3, layers);
    }

    /// The test that writes the stencil reference to every pixel.
    static constexpr StencilFace replace_stencil{.compare = Compare::always, .pass = StencilOp::replace};

private:
    ImmediateContext& context_;
    const SavedState saved_;
    const uint64_t draws_;
};

/// The name of the HLSL vector of four that a format is read and written as.
inline const char* hlsl_vector_of(Format format) {
    const ScalarType scalar = scalar_of(format);
    return scalar == ScalarType::float32 ? "float4" : scalar == ScalarType::int32 ? "int4" : "uint4";
}

}  // namespace planish::context
