/// Texels as a texture holds them, with no conversion.
#pragma once

#include <array>

#include "formats/pixel_transfer.h"

namespace planish::gl {

/// One slice or layer of a region, as the Gpu names it.
struct Slice {
    Subresource part;
    Box box;

    bool overlaps(const Slice& other) const;
};

Slice slice_of(const Context& gl, const TexelRegion& region, const Extent& size);

/// `rows` holds the rows of texels or blocks of one slice. A pixel buffer is copied by the GPU.
void upload_rows(Context& gl, const Slice& to, const ClientImage& rows);
void download_rows(Context& gl, const ClientImage& rows, const Slice& from);

/// As `upload`, without glPixelTransfer and glPixelMap.
void upload_unchanged(Context& gl, const TexelRegion& to, const ClientImage& from);

/// The first slice of a region, as a blit takes it. sRGB is neither decoded nor encoded.
TextureView linear_view(const TexelRegion& region);

/// Has the GPU convert one slice. Of depth and stencil, it writes those that the destination's format has.
void blit_region(Context& gl, const TexelRegion& to, const TexelRegion& from, const Extent& size,
                 const Swizzle& swizzle = {});

/// Shows these components of a colour format in red, green, blue and alpha.
Swizzle swizzle_showing(const std::array<Component, 4>& components, const InternalFormat& format);

/// The components that a shader finds in the channels of a format's storage.
std::array<Component, 4> stored_components(const InternalFormat& format);

}  // namespace planish::gl
