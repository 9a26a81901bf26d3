/// The attachments of a render pass: checking, loading and storing them.
#pragma once

#include "metal_simulator/gpu/draw.h"
#include "metal_simulator/metal/encoder.h"

namespace planish::simulator {

enum class LoadAction : uint8_t { dont_care, load, clear };
enum class StoreAction : uint8_t { dont_care, store, resolve, store_and_resolve };

struct AttachmentState {
    UInteger level = 0, slice = 0, plane = 0, resolve_level = 0, resolve_slice = 0;
    LoadAction load = LoadAction::dont_care;
    StoreAction store = StoreAction::dont_care;
    std::array<double, 4> clear_color{0, 0, 0, 1};
    double clear_depth = 1;
    uint32_t clear_stencil = 0;
};

struct RenderPass : Encoder {
    enum class Aspect : uint8_t { color, depth, stencil };

    struct Attachment : AttachmentState {
        Aspect aspect;
        Texture *texture, *resolve_texture;
        Target target, resolve_target;
    };

    RenderPass(Recording& target, Object& descriptor);
    void end() override;

    /// For a draw that changes depth or stencil. Until then, the pass only reads them.
    void note_write(Aspect aspect);

    Framebuffer framebuffer;
    Buffer* visibility_buffer = nullptr;
    bool supports_map = false;

private:
    void attach(Attachment& attachment);
    void note_attachment(Texture& texture, const Target& target, bool writes);

    std::vector<Attachment> attachments_;
};

}  // namespace planish::simulator
