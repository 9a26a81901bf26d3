#pragma once

#include <map>

#include "backend/float_depth_bias.h"
#include "backend/metal/compile/pipeline.h"
#include "backend/metal/encode/transfers.h"

namespace planish::backend::metal {

/// Turns batches into Metal's commands. One thread at a time may use it.
class Encoder {
public:
    Encoder(Gpu& gpu, Driver& driver, Progress& progress)
        : progress_(progress),
          recorder_(gpu, *driver.queue, progress),
          shaders_(recorder_, *driver.compiler),
          transfers_(recorder_, shaders_),
          target_workarounds_(recorder_, shaders_) {}

    Result<> submit(const Batch& batch);

    // The commands that may be inside a pass, and those of a dispatch.
    void operator()(const SetPipeline& set);
    void operator()(const Bind& bind);
    void operator()(const SetVertexBuffer& set);
    void operator()(const SetIndexBuffer& set);
    void operator()(const SetViewports& set);
    void operator()(const SetFixedState& set);
    void operator()(const Draw& draw);
    void operator()(const DrawIndexed& draw);
    void operator()(const DrawIndirect& draw);
    void operator()(const Dispatch& dispatch);
    void operator()(const DispatchIndirect& dispatch);
    void operator()(const CountSamples& count);
    void operator()(const Timestamp& timestamp);
    void operator()(const PushLabel& push);
    void operator()(const PopLabel& pop);

    void operator()(const Barrier& barrier);
    void operator()(const RenderPass& pass);
    // Metal's textures have no layouts and no owners.
    void operator()(const Activate&) {}
    void operator()(const HandOver&) {}

    template <typename Transfer>
    void operator()(const Transfer& transfer) {
        recorder_.take_stages();
        transfers_(transfer);
        transferred_in_ = transferred_in_ | recorder_.take_stages();
    }

private:
    /// The commands in force in a pass, for an encoder that takes it up halfway.
    struct PassState {
        const RenderPass* pass = nullptr;
        uint32_t first_attachment = 0;
        const SetViewports* windows = nullptr;
        const SetFixedState* fixed = nullptr;
        FloatDepthBias bias;
        float applied_lift = 0;              ///< In the viewports that Metal has.
        std::array<const Bind*, 2> binds{};  ///< By Stage.
        std::array<const SetVertexBuffer*, max_vertex_buffers> streams{};
        bool changed = false;            ///< The pipeline or a stream, since the last draw.
        std::array<bool, 2> emulates{};  ///< By Stage: a sampler's bias or border, or a texture that is not bound.
        MTLRenderPipelineState* applied = nullptr;
        const SetIndexBuffer* indices = nullptr;
        uint32_t counting = no_slot;
    };

    // passes.cpp
    bool joins_passes(const RenderPass& next) const;
    void run_passes();
    void prepare_targets();
    void open_passes();
    void resume_pass();
    void count_samples();
    /// False, with an error reported, if the draw must be dropped.
    bool prepare_draw();
    void bind_vertex_limits();
    void lift_depth_range();
    void dispatch_in_pass(const Dispatch& dispatch);
    MTLDepthStencilState* depth_stencil_state(DepthStencilState state);

    // encoder.cpp
    void encode(const Batch& batch);
    bool is_refused(Stage stage) const;
    BufferAt zeros();
    BufferAt plain_sampler_settings();
    const Argument<MTLTexture>& typed_buffer(const Binding& binding);

    Progress& progress_;
    Recorder recorder_;
    BuiltinShaders shaders_;
    Transfers transfers_;
    TargetWorkarounds target_workarounds_;
    std::unique_ptr<Buffer> defaults_;  ///< What zeros() and plain_sampler_settings() point into.
    std::map<std::array<uint8_t, sizeof(DepthStencilState)>, Ref<MTLDepthStencilState>> depth_stencil_states_;

    const Batch* batch_ = nullptr;
    MTLStages transferred_in_{};  ///< The stages of the batch's transfers so far.
    const Pipeline* pipeline_ = nullptr;
    std::vector<const RenderPass*> passes_;             ///< Those that share the next render encoder, or the open one.
    RenderEncoder* render_ = nullptr;                   ///< Null outside a pass.
    std::vector<std::pair<uint32_t, Target>> targets_;  ///< Of those passes, each with its attachment's index.
    std::vector<BufferAt> indexed_arguments_;           ///< For their indexed indirect draws.
    size_t next_indexed_arguments_ = 0;
    PassState state_;
    std::array<const Layout*, 3> refused_{};  ///< By Stage: the shader that Metal cannot run with its last Bind.
    const Buffer* visibility_ = nullptr;      ///< Where samples are being counted.
    uint32_t visibility_used_ = 0;
};

}  // namespace planish::backend::metal
