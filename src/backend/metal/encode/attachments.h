#pragma once

#include <vector>

#include "backend/metal/encode/builtin_shaders.h"

namespace planish::backend::metal {

/// An attachment of a pass.
struct Target {
    Plane plane;
    Format format = Format::none;
    Attachment loads{};  ///< Its view plays no part.
};

void set_area(RenderPassDescriptor* pass, uint32_t width, uint32_t height, uint32_t layers, uint32_t samples);

/// `index` is ignored for depth. Stencil is attached with it, as some drivers need (Dawn's
/// MetalUseBothDepthAndStencilAttachmentsForCombinedDepthStencilFormats).
void attach(RenderPassDescriptor* pass, uint32_t index, const Target& target);

/// The work before and after a pass for GPUs that cannot clear some values, or draw to some textures.
class TargetWorkarounds {
public:
    TargetWorkarounds(Recorder& recorder, BuiltinShaders& shaders) : recorder_(recorder), shaders_(shaders) {}

    /// Call it before the pass begins, and attach what it gives.
    Target before_pass(Target target, uint32_t layers, uint32_t samples);
    void after_pass();

private:
    /// A temporary texture that the pass draws to in the place of another.
    struct StandIn {
        Plane real, temporary;
        uint32_t layers;
    };

    void draw_clear(const Target& target, uint32_t layers, uint32_t samples);
    Plane stand_in_for(const Target& target, uint32_t layers);
    void copy_layers(const Plane& to, const Plane& from, uint32_t layers);

    Recorder& recorder_;
    BuiltinShaders& shaders_;
    std::vector<StandIn> stand_ins_;
};

}  // namespace planish::backend::metal
