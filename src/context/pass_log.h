/// What passes load and store, which is what they cost on a GPU that draws in tiles.
///
/// A pass stays open to change until its batch is sent. A later call can show that what it stores is never read, give
/// it a resolve, or take up its targets again. Any other use of an attachment settles it.
#pragma once

#include "context/batches.h"

namespace planish::context {

/// The halves of a texture's contents, as bits.
enum Aspect : uint8_t { color_or_depth_aspect = 1, stencil_aspect = 2, both_aspects = 3 };

/// A target's view and its size.
struct Surface {
    TextureRecord* texture = nullptr;
    const backend::View* view = nullptr;
    UsageRange usages;
    Format format = Format::none;
    uint32_t width = 0, height = 0, layers = 0;
};

/// A render pass that has yet to be recorded.
struct Pass {
    backend::RenderPass command{};
    uint32_t count = 0;  ///< Of the next two. A colour target that is not bound has no texture.
    std::array<backend::Attachment, max_targets + 1> attachments{};
    std::array<Surface, max_targets + 1> surfaces{};
    /// The labels, timestamps and occlusion slots before it. No draw moves past one.
    uint64_t marks = 0;
    bool movable = false;  ///< It has draws, and they write only its attachments.
};

/// The subresources that a view reaches. It is empty if the view lies outside the texture.
UsageRange range_of(TextureRecord& texture, const TextureView& view);

class PassLog {
public:
    PassLog(ContextState& state, Validator& check, Batches& batches)
        : state_(state), check_(check), batches_(batches) {}

    /// Spares an attachment the load of what is undefined.
    void skip_loads(const Surface& surface, backend::Attachment& attachment) const;
    /// Records the pass of the open scope, and closes that. It takes over the last pass on the same targets if nothing
    /// in between depends on that one's place, which saves a store and a load.
    void close(Pass& pass);
    /// Records a pass that has taken its place in the order.
    void add(const Pass& pass) { add(pass, 0, batches_.hazards.epoch()); }

    /// Makes contents undefined. The open scope must not use them.
    void discard(TextureRecord& texture, const UsageRange& range, uint8_t aspects);
    /// Gives a resolve to the recorded pass that drew the samples, if nothing else in the batch uses the result's
    /// place.
    bool add_resolve(const Usage& samples, const Surface& to);
    static bool can_resolve(const backend::RenderPass& pass, const backend::Attachment& attachment, const Surface& from,
                            const Surface& to);

    // transients.cpp
    /// Whether sending the batch now might store a memoryless texture that is about to be discarded.
    bool has_memoryless() const { return has_memoryless_; }
    void discard_transients();
    /// What holds a texture's contents between passes. Null, with an error reported, if there is no memory for that.
    TextureRecord* memory_of(TextureRecord& texture);
    /// Call it last before the batch is sent.
    void end_batch();

private:
    /// An attachment of a recorded pass. Those of one pass lie together.
    struct Entry {
        Surface surface;
        uint32_t index;     ///< Among the pass's attachments.
        size_t pass;        ///< Its position in the batch's commands.
        size_t activation;  ///< Likewise for an empty Activate, if the texture is memoryless and has no spill.
        size_t gap;         ///< The position of the gap that ends its draws.
        uint64_t epoch;     ///< In which those began to read.
        uint64_t marks;
        bool movable;
        bool dropped = false;
    };

    /// The attachment that was the last to use a subresource, if it is in this batch.
    Entry* last_use_of(const Usage& usage);
    /// Whether nothing has used any part of an attachment since.
    bool is_last_use(const Entry& entry) const;
    backend::RenderPass& command_of(const Entry& entry) {
        return batches_.commands().at<backend::RenderPass>(entry.pass);
    }
    backend::Attachment& attachment_of(const Entry& entry) {
        return batches_.commands().elements_at<backend::Attachment, backend::RenderPass>(entry.pass)[entry.index];
    }
    /// The entries of the pass that this one would continue.
    std::span<Entry> find_interrupted(const Pass& pass);
    void add(const Pass& pass, size_t gap, uint64_t epoch);
    void take_over(Pass& pass, std::span<Entry> earlier);
    void spill(const Entry& entry);

    ContextState& state_;
    Validator& check_;
    Batches& batches_;
    std::vector<Entry> entries_;
    std::vector<TextureRecord*> discarded_;  ///< Those with a TextureRecord::discarded_in.
    uint64_t first_number_ = 1;              ///< Of the first entry, as in Usage::attached.
    bool has_memoryless_ = false;
};

}  // namespace planish::context
