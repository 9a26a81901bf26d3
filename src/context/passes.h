#pragma once

#include "context/batches.h"

namespace planish::context {

/// A target's view and its size.
struct Surface {
    TextureRecord* texture = nullptr;
    const backend::View* view = nullptr;
    UsageRange usages;
    Format format = Format::none;
    uint32_t width = 0, height = 0, layers = 0;
};

/// The render pass that is being recorded, and the clears that wait to become load actions. Whatever would have to
/// come after the open pass ends it, so batches are submitted from here.
class Passes {
public:
    Passes(ContextState& state, Validator& check, Batches& batches) : state_(state), check_(check), batches_(batches) {}

    /// Makes sure of a pass on the bound targets that the draw in hand may join. `counted`: a query is active.
    bool prepare(bool counted);
    void end();
    const backend::RenderPass& command() const { return command_; }
    void note_tile_work() { command_.tile_work = true; }
    /// Whether every target is present_only.
    bool is_expendable() const { return expendable_; }
    /// Where a command goes that must keep its place among the draws.
    backend::CommandList& in_order() { return open_ ? batches_.draws() : batches_.commands(); }

    backend::ScissoredViewport viewport(uint32_t index) const;
    void record_viewports();
    void record_fixed_state(backend::SetFixedState state);
    /// Takes one timestamp now, and the other at stop_timer() or the end of the pass.
    void start_timer(QueryRecord& start, QueryRecord& stop);
    void stop_timer();

    std::optional<Surface> find_surface(const TextureView& view, bool depth);
    void defer_clear(const Surface& surface, backend::Load load, backend::Load stencil_load, const Color& color);
    /// Runs a texture's pending clears, or all of them, ahead of the open pass.
    void run_clears(const TextureRecord* texture);
    /// Readies a resource for a transfer, by running its pending clears and ending the open pass if they conflict.
    UsageRange settle(BufferRecord& buffer, Access access);
    UsageRange settle(TextureRecord& texture, const UsageRange& range, Access access);

    /// Whether a write to a Memory::gpu buffer that the pass has read can rename it, instead of ending the pass.
    bool can_rename(const BufferRecord& buffer, uint32_t size) const;
    /// Until the pass ends. The slice already holds the bytes of one range.
    void rename(BufferRecord& buffer, const Slice& slice, uint32_t offset, uint32_t size);

    /// Returns the fence of the last batch that has any work.
    uint64_t submit();
    /// Submits if enough has gathered, or if a readback should not wait for what comes next.
    void submit_if_due();

private:
    struct PendingClear {
        Surface surface;
        backend::Attachment attachment;
    };

    bool begin(bool counted);
    /// Folds in the surface's pending clear where it can.
    backend::Attachment attach(const Surface& surface);

    ContextState& state_;
    Validator& check_;
    Batches& batches_;
    bool open_ = false, expendable_ = false;
    bool sealed_ = false;  ///< No further draw may join it.
    Targets targets_;
    backend::RenderPass command_{};
    uint32_t attachment_count_ = 0;
    std::array<backend::Attachment, max_targets + 1> attachments_{};
    std::vector<PendingClear> clears_;
    std::vector<BufferRecord*> renamed_;
    QueryRecord* timer_stop_ = nullptr;
};

}  // namespace planish::context
