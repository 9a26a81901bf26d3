#pragma once

#include "backend/commands.h"
#include "backend/swap_chain.h"

namespace planish::backend {

/// A whole 2D texture, with the view that it is drawn from or to.
struct Picture {
    /// Views an sRGB format as unorm.
    static Result<Picture> create(Device& device, const FrameDesc& desc, NativeTexture native, ViewUse use);

    FrameDesc desc;
    std::unique_ptr<Texture> texture;
    std::unique_ptr<View> view;
};

/// Draws frames to a swap chain's images, for any back end. It must be the only one that submits to its device.
class Painter {
public:
    explicit Painter(Device& device) : device_(device) {}

    Result<> set_shaders(const ShowShaders& shaders);

    /// The next images differ from the last in a way that their Format does not show.
    void forget_target() { pipeline_.reset(); }

    /// Stretches a frame that another device has handed over across the image, and waits until that is ready for the
    /// display.
    Result<> paint(const Picture& frame, const Picture& image);

private:
    Result<> prepare(Format target);
    void record(const Picture& frame, const Picture& image);

    Device& device_;
    ShowShaders code_;
    std::unique_ptr<Shader> vertex_, pixel_;
    std::unique_ptr<Pipeline> pipeline_;
    TargetFormats formats_;  ///< The pipeline's.
    std::unique_ptr<Sampler> sampler_;
    Batch batch_;
};

}  // namespace planish::backend
