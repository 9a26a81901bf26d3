#pragma once

#include "backend/metal/encode/attachments.h"

namespace planish::backend::metal {

/// Encodes the transfer commands: as blits where Metal has one, and otherwise as render passes or kernels.
class Transfers {
public:
    Transfers(Recorder& recorder, BuiltinShaders& shaders)
        : recorder_(recorder), shaders_(shaders), targets_(recorder, shaders) {}

    void operator()(const ClearTexture& clear);
    void operator()(const FillBuffer& fill);
    void operator()(const CopyBuffer& copy);
    void operator()(const CopyToTexture& copy);
    void operator()(const CopyFromTexture& copy);
    void operator()(const CopyTexture& copy);
    void operator()(const Resolve& resolve);
    void operator()(const GenerateMips& generate);

private:
    using Kernel = BuiltinShaders::Kernel;

    /// Runs a thread for each element of `width` by `height`.
    void run(Kernel kernel, const BufferRegion& to, const BufferRegion& from, uint32_t width, uint32_t height);
    void blit(const TextureRegion& to, const BufferRegion& from);
    void blit(const BufferRegion& to, const TextureRegion& from);
    void draw_depth(const TextureRegion& to, const BufferRegion& from);
    void copy_through_buffer(const CopyTexture& copy);
    BufferRegion staging_for(const TextureRegion& region);
    MTLTexture* view_of(const Texture& texture, Format format);

    Recorder& recorder_;
    BuiltinShaders& shaders_;
    TargetWorkarounds targets_;
};

}  // namespace planish::backend::metal
