#pragma once

#include "context/pass_log.h"

namespace planish::context {

/// The part of a rectangle that lies in a pass's area.
Rect clipped(const Rect& rect, uint32_t width, uint32_t height);

/// The render pass that is being recorded, and the clears that wait to become load actions. Whatever would have to
/// come after the open pass ends it, so batches are submitted from here.
class Passes {
public:
    Passes(ContextState& state, Validator& check, Batches& batches)
        : state_(state), check_(check), batches_(batches), log_(state, check, batches) {}

    /// Makes sure of a pass on the bound targets that the draw in hand may join. `counted`: a query is active.
    bool prepare(bool counted);
    void end();
    bool is_open_on(const Targets& targets) const { return open_ && targets_ == targets; }
    const backend::RenderPass& command() const { return pass_.command; }
    void note_tile_work() { pass_.command.tile_work = true; }
    /// Whether every target is present_only.
    bool is_expendable() const { return expendable_; }
    /// Where a command goes that must keep its place among the draws.
    backend::CommandList& in_order() {
        ++marks_;
        return open_ ? batches_.draws() : batches_.commands();
    }

    backend::ScissoredViewport viewport(uint32_t index) const;
    void record_viewports();
    void record_fixed_state(const backend::SetFixedState& given);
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

    // discards.cpp
    void discard(TextureRecord& texture, const UsageRange& range, uint8_t aspects);
    /// Call it just before a transfer writes this box, whose sizes are filled in.
    void overwrite(TextureRecord& texture, uint32_t mip, uint32_t layer, const Box& box);
    /// Makes a valid resolve the store action of the pass that drew its samples, if it can.
    bool fold_resolve(TextureRecord& target, const Subresource& to, TextureRecord& source, uint32_t layer);
    /// Ends a frame for the transient textures.
    void discard_transients();
    /// Copies a layer of a transient texture, as the program cannot, to an ordinary one of the same kind.
    bool copy_transient(TextureRecord& to, uint32_t to_layer, TextureRecord& from, uint32_t layer);
    /// As PassLog::memory_of, for a texture that has been settled.
    TextureRecord* memory_of(TextureRecord& texture) { return log_.memory_of(texture); }

    // draw_order.cpp
    /// Whether a draw of the open pass writes u registers.
    bool has_writes() const { return has_writes_; }
    bool is_written(Buffer handle) const;

    /// Returns the fence of the last batch that has any work.
    uint64_t submit(Then then = Then::go_on);
    /// Submits if enough has gathered, or if a readback should not wait for what comes next.
    void submit_if_due();

private:
    struct PendingClear {
        Surface surface;
        backend::Attachment attachment;
    };

    bool can_join(bool counted) const;
    bool begin(bool counted);
    /// The size of a pass with no targets.
    std::pair<uint32_t, uint32_t> viewport_extent() const;
    uint64_t marks() const;
    /// Checks a target and makes it the pass's next surface. The depth's index is max_targets, and it comes last.
    bool add_target(const TextureView& view, uint32_t index);
    void attach(const Surface& surface, backend::Attachment& attachment);
    /// Folds in the surface's pending clear where it can.
    void take_clear(const Surface& surface, backend::Attachment& attachment);

    // draw_order.cpp
    /// Whether the draw in hand must come after one of the open pass.
    bool draw_races() const;
    bool races(const ShaderRecord& shader, const ShaderSlot& slot) const;
    bool races(const UsageRange& range, bool writes) const;
    bool bindings_changed() const;
    void note_writes();

    ContextState& state_;
    Validator& check_;
    Batches& batches_;
    PassLog log_;
    bool open_ = false, expendable_ = false, has_writes_ = false;
    bool sealed_ = false;  ///< No further draw may join it.
    Targets targets_;
    Pass pass_;
    uint32_t first_occlusion_slot_ = 0, first_timestamp_slot_ = 0;  ///< Of the pass.
    uint64_t marks_ = 0;                                            ///< Counts the commands that were kept in_order().
    std::vector<PendingClear> clears_;
    std::vector<BufferRecord*> renamed_;
    QueryRecord* timer_stop_ = nullptr;
};

}  // namespace planish::context
