#pragma once

#include "backend/metal/encode/recorder.h"

namespace planish::backend::metal {

/// Encodes the transfer commands: as blits where Metal has one, and otherwise as render passes or kernels.
class Transfers {
public:
    Transfers(Recorder& recorder, Compiler& compiler) : recorder_(recorder), compiler_(compiler) {}

    void operator()(const ClearTexture& clear);
    void operator()(const FillBuffer& fill);
    void operator()(const CopyBuffer& copy);
    void operator()(const CopyToTexture& copy);
    void operator()(const CopyFromTexture& copy);
    void operator()(const CopyTexture& copy);
    void operator()(const Resolve& resolve);
    void operator()(const GenerateMips& generate);

private:
    enum class Kernel : uint8_t { copy_bytes, d24_to_float, float_to_d24 };

    /// Runs a thread for each element of `width` by `height`.
    void run(Kernel kernel, const BufferRegion& to, const BufferRegion& from, uint32_t width, uint32_t height);
    void blit(const TextureRegion& to, const BufferRegion& from);
    void blit(const BufferRegion& to, const TextureRegion& from);
    BufferRegion staging_for(const TextureRegion& region);
    MTLTexture* view_of(const Texture& texture, Format format);

    Recorder& recorder_;
    Compiler& compiler_;
    std::array<Ref<MTLComputePipelineState>, 3> kernels_;  ///< Each is compiled when it is first needed.
};

}  // namespace planish::backend::metal
