/// Presentation to a CAMetalLayer.
#include <fmt/core.h>

#include "backend/metal/device.h"
#include "backend/metal/display_link.h"
#include "backend/metal/enums.h"
#include "backend/painter.h"

namespace planish::backend::metal {
namespace {

struct LayerSpace {
    Format format;
    NSString** Symbols::*name;
    float nits;  ///< How bright the value 1 is, or zero for standard range.
};

/// In the order of ColorSpace. The scales are those that CAEDRMetadata's header gives for each kind of format.
constexpr LayerSpace layer_spaces[] = {
    {Format::bgra8_unorm, &Symbols::kCGColorSpaceSRGB, 0},
    {Format::rgba16_float, &Symbols::kCGColorSpaceExtendedLinearSRGB, 80},
    {Format::rgb10a2_unorm, &Symbols::kCGColorSpaceITUR_2100_PQ, 10'000},
};

// The mastering display that the system's tone mapping assumes. These are HDR10's usual values.
constexpr float darkest_nits = 0.005F, brightest_nits = 1000;

struct LayerFrame final : SharedFrame {
    Picture picture;  ///< The same texture, for the swap chain's own queue.
};

class LayerSwapChain final : public SwapChain {
public:
    LayerSwapChain(backend::Device& source, MTLDevice* device, std::unique_ptr<backend::Device> own,
                   CAMetalLayer* layer)
        : source_(source),
          device_(device),
          presenter_(std::move(own)),
          painter_(*presenter_),
          layer_(Ref<CAMetalLayer>::retain(layer)) {}

    Created<SharedFrame> create_frame(const FrameDesc& desc) override {
        auto texture = source_.create_texture(desc.texture_desc(), {});
        if (!texture) return texture.error();
        auto picture = Picture::create(*presenter_, desc, (*texture)->native, ViewUse::sampled);
        if (!picture) return picture.error();
        auto frame = std::make_unique<LayerFrame>();
        frame->desc = desc;
        frame->texture = std::move(*texture);
        frame->picture = std::move(*picture);
        return {std::move(frame)};
    }

    bool follows_display() const override { return true; }

    // A layer's bounds belong to the main thread, so the program tells the size.
    Result<Surface> query() override {
        const Pool pool;
        return Surface{.color_spaces = CAEDRMetadata::isAvailable() ? ColorSpaces().set() : ColorSpaces(1)};
    }

    Result<SwapResult> configure(WindowSize size, ColorSpace color_space) override {
        const uint32_t limit = presenter_->info().max_texture_size;
        if (size.width > limit || size.height > limit)
            return Error{ErrorCode::out_of_bounds, fmt::format("a window has at most {} pixels on a side", limit)};
        const Pool pool;
        const LayerSpace& space = layer_spaces[static_cast<size_t>(color_space)];
        drawable_ = {};
        image_ = {space.format, size};

        CATransaction::begin();  // Off the main thread, nothing else would commit the changes.
        layer_->setDevice(device_);
        layer_->setOpaque(true);
        layer_->setPixelFormat(to_metal(space.format));
        layer_->setDrawableSize(CGSize{double(size.width), double(size.height)});
        void* colors = api.CGColorSpaceCreateWithName(*(api.*space.name));
        layer_->setColorspace(colors);
        api.CGColorSpaceRelease(colors);
        const bool extended = space.nits != 0;
        layer_->setWantsExtendedDynamicRangeContent(extended);
        layer_->setEDRMetadata(extended ? CAEDRMetadata::hdr10(darkest_nits, brightest_nits, space.nits) : nullptr);
        CATransaction::commit();
        return SwapResult::done;
    }

    Result<> set_shaders(const ShowShaders& shaders) override { return painter_.set_shaders(shaders); }

    Result<SwapResult> acquire(std::chrono::milliseconds timeout) override {
        const Pool pool;
        const auto deadline = std::chrono::steady_clock::now() + timeout;
        if (!link_) link_.emplace(layer_);
        if (!drawable_) drawable_ = link_->next(deadline);
        if (!drawable_) return SwapResult::timed_out;
        // The link may have taken it before the last change, or someone else may have changed the layer.
        MTLTexture* texture = drawable_->texture();
        const bool current = texture->pixelFormat() == to_metal(image_.format) &&
                             texture->width() == image_.size.width && texture->height() == image_.size.height;
        return current ? SwapResult::done : SwapResult::outdated;
    }

    Result<SwapResult> show(const SharedFrame& frame) override {
        const Pool pool;
        const Ref<CAMetalDrawable> drawable = std::move(drawable_);
        const NativeTexture native{reinterpret_cast<uint64_t>(drawable->texture())};
        const auto image = Picture::create(*presenter_, image_, native, ViewUse::target);
        if (!image) return image.error();
        if (const auto painted = painter_.paint(static_cast<const LayerFrame&>(frame).picture, *image); !painted)
            return painted.error();
        drawable->present();
        return SwapResult::done;
    }

private:
    backend::Device& source_;
    MTLDevice* device_;
    std::unique_ptr<backend::Device> presenter_;
    Painter painter_;
    Ref<CAMetalLayer> layer_;
    std::optional<DisplayLink> link_;  ///< Made by the thread that acquires.
    FrameDesc image_;
    Ref<CAMetalDrawable> drawable_;
};

}  // namespace

Created<backend::SwapChain> Device::create_swap_chain(const NativeWindow& window) {
    const auto* native = std::get_if<MetalWindow>(&window);
    if (!native) return Error{ErrorCode::unsupported_feature, "Metal presents to a CAMetalLayer; give a MetalWindow"};
    // A queue of its own keeps a wait for the display out of the renderer's way. It is Metal 3's on any GPU, because
    // that orders itself with the drawables.
    const Pool pool;
    auto own = create(std::make_unique<Gpu>(gpu_->device, Backend::metal3, gpu_->on_error));
    if (!own) return own.error();
    return {std::make_unique<LayerSwapChain>(*this, gpu_->device, std::move(*own),
                                             static_cast<CAMetalLayer*>(native->layer))};
}

}  // namespace planish::backend::metal
