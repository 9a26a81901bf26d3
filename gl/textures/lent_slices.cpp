#include "textures/lent_slices.h"

#include <algorithm>
#include <vector>

#include "planish/context.h"

namespace planish::gl {
namespace {

struct LentSlice {
    std::weak_ptr<TextureStorage> volume;
    uint32_t mip = 0, slice = 0;
    bool is_written = false;
    std::unique_ptr<TextureStorage> copy;
};

/// Of all contexts, since they may share the texture.
std::vector<LentSlice>& lent_slices() {
    static auto& slices = *new std::vector<LentSlice>;
    return slices;
}

}  // namespace

Texture lend_slice(Context& gl, const std::shared_ptr<TextureStorage>& volume, uint32_t mip, uint32_t slice,
                   bool is_written) {
    std::erase_if(lent_slices(), [](const LentSlice& lent) { return lent.volume.expired(); });
    for (LentSlice& lent : lent_slices()) {
        if (lent.volume.lock() != volume || lent.mip != mip || lent.slice != slice) continue;
        lent.is_written |= is_written;
        return lent.copy->handle;
    }
    const TextureDesc desc{.format = volume->desc.format,
                           .width = std::max(volume->desc.width >> mip, 1U),
                           .height = std::max(volume->desc.height >> mip, 1U),
                           .storage = true,
                           .typeless = true,
                           .label = "planish slice of a 3D image"};
    lent_slices().push_back({volume, mip, slice, is_written, std::make_unique<TextureStorage>(desc, 0, Extent())});
    const Texture copy = lent_slices().back().copy->handle;
    gl.gpu.copy_region(copy, {}, {volume->handle, mip}, {.z = slice, .depth = 1});
    return copy;
}

void return_lent_slices(Context& gl) {
    for (const LentSlice& lent : lent_slices()) {
        const std::shared_ptr<TextureStorage> volume = lent.volume.lock();
        if (volume && lent.is_written)
            gl.gpu.copy_region({volume->handle, lent.mip}, {.z = lent.slice}, lent.copy->handle);
        gl.dirty |= dirty::images;
    }
    lent_slices().clear();
}

}  // namespace planish::gl
