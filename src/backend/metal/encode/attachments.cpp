#include "backend/metal/encode/attachments.h"

#include "backend/texels.h"

namespace planish::backend::metal {
namespace {

void place(MTLRenderPassAttachmentDescriptor* attachment, const Plane& plane, Load load) {
    attachment->setTexture(plane.texture);
    attachment->setLevel(plane.mip);
    if (plane.volume) {
        attachment->setDepthPlane(plane.layer);
    } else {
        attachment->setSlice(plane.layer);
    }
    attachment->setLoadAction(load == Load::clear ? MTLLoadActionClear : MTLLoadActionLoad);
    attachment->setStoreAction(MTLStoreActionStore);
}

}  // namespace

void set_area(RenderPassDescriptor* pass, uint32_t width, uint32_t height, uint32_t layers, uint32_t samples) {
    pass->setRenderTargetWidth(width);
    pass->setRenderTargetHeight(height);
    if (layers > 1) pass->setRenderTargetArrayLength(layers);
    pass->setDefaultRasterSampleCount(samples);
}

void attach(RenderPassDescriptor* pass, uint32_t index, const Plane& plane, Format format, const Attachment& loads) {
    const Color clear = representable(format, loads.clear);
    if (!has_depth(format)) {
        MTLRenderPassColorAttachmentDescriptor* color = pass->colorAttachments()->at(index);
        place(color, plane, loads.load);
        if (loads.load == Load::clear) color->setClearColor(MTLClearColor{clear[0], clear[1], clear[2], clear[3]});
        return;
    }
    place(pass->depthAttachment(), plane, loads.load);
    pass->depthAttachment()->setClearDepth(clear[0]);
    if (!has_stencil(format)) return;
    place(pass->stencilAttachment(), plane, loads.stencil_load);
    pass->stencilAttachment()->setClearStencil(static_cast<uint32_t>(clear[1]));
}

}  // namespace planish::backend::metal
