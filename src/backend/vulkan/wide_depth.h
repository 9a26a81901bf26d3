#pragma once

#include <array>

#include "backend/commands.h"

namespace planish::backend::vulkan {

/// Copies between a buffer, which has 24 bits of depth in each word, and a D24S8 texture that is stored as D32S8. The
/// texels pass through a small buffer, a band of rows at a time, where a kernel converts them. It is for the submitting
/// thread, and makes nothing until its first copy.
class WideDepth {
public:
    explicit WideDepth(backend::Device& device) : device_(device) {}

    /// Appends commands that do the copy. They begin and end with transfers, so the barriers around it still hold.
    Result<> expand(const CopyToTexture& copy, CommandList& steps);
    Result<> expand(const CopyFromTexture& copy, CommandList& steps);

    /// Whether a copy is one of those commands.
    bool has_converted(const CopyToTexture& copy) const { return copy.from.buffer == band_.get(); }
    bool has_converted(const CopyFromTexture& copy) const { return copy.to.buffer == band_.get(); }

private:
    struct Kernel {
        ShaderCode code;
        std::unique_ptr<backend::Shader> shader;
        std::unique_ptr<backend::Pipeline> pipeline;
    };

    Result<> prepare(bool upload);
    Result<> expand(const TextureRegion& texels, const BufferRegion& words, bool upload, CommandList& steps);

    backend::Device& device_;
    std::unique_ptr<backend::Buffer> band_;
    std::array<Kernel, 2> kernels_;  ///< The second uploads.
};

}  // namespace planish::backend::vulkan
