/// Planish's enumerations as Metal's.
#pragma once

#include "backend/metal/gpu.h"

namespace planish::backend::metal {

/// D24S8 is stored as D32S8, because Apple's GPUs lack it.
MTLPixelFormat to_metal(Format format);
MTLVertexFormat to_vertex_format(Format format);
FormatSupport support_of(const Gpu& gpu, Format format);
/// Whether one shader may both read and write a texture or typed buffer of this format.
bool can_read_and_write(const Gpu& gpu, Format format);

/// A 1D texture is a 2D one.
MTLTextureType to_metal(TextureShape shape);
MTLTextureSwizzle to_metal(Channel channel);
MTLSamplerAddressMode to_metal(Address address);
/// `none` always passes.
MTLCompareFunction to_metal(Compare compare);
MTLStencilOperation to_metal(StencilOp op);
MTLBlendFactor to_metal(BlendFactor factor);
MTLBlendOperation to_metal(BlendOp op);
MTLPrimitiveType to_metal(Topology topology);
MTLPrimitiveTopologyClass class_of(Topology topology);
MTLCullMode to_metal(Cull cull);
MTLIndexType to_metal(IndexType type);
MTLDataType to_metal(ScalarType type);
MTLColorWriteMask to_write_mask(uint8_t rgba);

}  // namespace planish::backend::metal
