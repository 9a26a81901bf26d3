#include "backend/metal/resources.h"

#include <fmt/core.h>

#include <bit>

#include "backend/metal/enums.h"
#include "backend/texels.h"

namespace planish::backend::metal {
namespace {

/// A typed buffer's row must be a multiple of an alignment of at most this, and must fit in the buffer.
constexpr size_t buffer_granularity = 256;

constexpr std::pair<std::array<float, 4>, MTLSamplerBorderColor> metal_borders[] = {
    {{0, 0, 0, 0}, MTLSamplerBorderColorTransparentBlack},
    {{0, 0, 0, 1}, MTLSamplerBorderColorOpaqueBlack},
    {{1, 1, 1, 1}, MTLSamplerBorderColorOpaqueWhite},
};

/// A view's swizzle applies only to Metal's own borders, since a shader mixes in any other afterwards.
std::array<float, 4> swizzled_border(const std::array<float, 4>& given, const Swizzle& swizzle) {
    const std::array channels{swizzle.red, swizzle.green, swizzle.blue, swizzle.alpha};
    std::array border = given;
    for (size_t i = 0; i < channels.size(); ++i) {
        if (channels[i] <= Channel::alpha) border[i] = given[static_cast<size_t>(channels[i])];
    }
    return border;
}

MTLResourceOptions options_for(Storage storage) {
    // Uploads are not write-combined, because Map::write reads them back.
    return storage == Storage::device ? MTLResourceStorageModePrivate : MTLResourceStorageModeShared;
}

MTLTextureType type_of(const TextureDesc& desc) {
    if (desc.type == TextureType::texture_3d) return MTLTextureType3D;
    if (desc.type == TextureType::cube) return desc.layers > 6 ? MTLTextureTypeCubeArray : MTLTextureTypeCube;
    if (desc.samples > 1) return desc.layers > 1 ? MTLTextureType2DMultisampleArray : MTLTextureType2DMultisample;
    return desc.layers > 1 ? MTLTextureType2DArray : MTLTextureType2D;
}

MTLTextureUsage storage_usage(Format format) {
    const bool atomic = format == Format::r32_uint || format == Format::r32_sint;
    return atomic ? MTLTextureUsageShaderWrite | MTLTextureUsageShaderAtomic : MTLTextureUsageShaderWrite;
}

bool is_memoryless(const Gpu& gpu, const TextureDesc& desc) {
    return desc.transient && desc.layers == 1 && gpu.apple_silicon;
}

MTLTextureUsage usage_of(const Gpu& gpu, const TextureDesc& desc) {
    if (is_memoryless(gpu, desc)) return MTLTextureUsageRenderTarget;
    // AMD's GPUs need this even of samples that are only resolved (ANGLE's
    // multisample_color_format_shader_read_workaround).
    MTLTextureUsage usage = MTLTextureUsageShaderRead;
    // Metal clears, resolves and makes mips by drawing.
    if (!is_compressed(desc.format)) usage = usage | MTLTextureUsageRenderTarget;
    if (desc.storage) usage = usage | storage_usage(desc.format);
    // This turns off lossless compression. The sRGB twin does not need it.
    const bool has_signed_twin = scalar_of(desc.format) != ScalarType::float32 && twin_of(desc.format) != Format::none;
    const bool uploads_as_words = gpu.workarounds.upload_packed_floats_as_words && desc.format == Format::rg11b10_float;
    const bool samples_stencil = has_stencil(desc.format) && !desc.present_only && !desc.transient;
    if (desc.typeless || has_signed_twin || uploads_as_words || samples_stencil)
        usage = usage | MTLTextureUsagePixelFormatView;
    return usage;
}

Ref<MTLTextureDescriptor> describe_texture(const Gpu& gpu, const TextureDesc& desc, MTLStorageMode mode) {
    auto described = make<MTLTextureDescriptor>();
    described->setTextureType(type_of(desc));
    described->setPixelFormat(to_metal(desc.format));
    described->setWidth(desc.width);
    described->setHeight(desc.height);
    described->setDepth(desc.depth);
    described->setMipmapLevelCount(desc.mips);
    described->setSampleCount(desc.samples);
    described->setArrayLength(desc.type == TextureType::cube ? desc.layers / 6 : desc.layers);
    described->setStorageMode(mode);
    described->setUsage(usage_of(gpu, desc));
    return described;
}

Result<Ref<MTLTexture>> wrap_native(const Gpu& gpu, const TextureDesc& desc, NativeTexture native) {
    const auto misfit = [&](const char* what) {
        return Error{ErrorCode::invalid_argument, fmt::format("the {} is not {}x{} {}; describe it as it is", what,
                                                              desc.width, desc.height, info(desc.format).name)};
    };
    if (!native.io_surface) {
        auto* texture = reinterpret_cast<MTLTexture*>(native.handle);
        const bool fits = texture->pixelFormat() == to_metal(desc.format) && texture->width() == desc.width &&
                          texture->height() == desc.height;
        if (!fits) return misfit("native texture");
        return Ref<MTLTexture>::retain(texture);
    }
    if (type_of(desc) != MTLTextureType2D || desc.mips > 1 || has_depth(desc.format) || is_compressed(desc.format))
        return Error{ErrorCode::invalid_argument, "an IOSurface holds one uncompressed 2D colour image, with no mips"};
    // Metal aborts on a texture that does not fit. A plane that the surface lacks has a size of zero.
    if (desc.width > api.IOSurfaceGetWidthOfPlane(native.io_surface, native.plane) ||
        desc.height > api.IOSurfaceGetHeightOfPlane(native.io_surface, native.plane) ||
        info(desc.format).block_bytes != api.IOSurfaceGetBytesPerElementOfPlane(native.io_surface, native.plane))
        return misfit("IOSurface's plane");
    // Only Apple's GPUs have shared textures, though Intel's have unified memory too.
    const auto described =
        describe_texture(gpu, desc, gpu.apple_silicon ? MTLStorageModeShared : MTLStorageModeManaged);
    auto texture = gpu.device->newSurfaceTexture(described, native.io_surface, native.plane);
    if (!texture) return misfit("IOSurface's plane");
    return texture;
}

/// Asked of a new resource before it is made resident. Like KosmicKrisp, it leaves a twentieth for Metal's own use.
bool overfills_working_set(const Gpu& gpu) {
    if (!gpu.is_metal4() || !gpu.workarounds.limit_working_set) return false;
    return gpu.device->currentAllocatedSize() > gpu.device->recommendedMaxWorkingSetSize() / 20 * 19;
}

/// Metal does not check what a texture's usage allows, and leaves the result undefined.
Result<> check_native_usage(const Texture& texture) {
    const TextureDesc& desc = texture.desc;
    const auto lacks = [](const char* usage, const char* flag) {
        return Error{
            ErrorCode::invalid_argument,
            fmt::format("the native texture lacks MTLTextureUsage{}, which TextureDesc::{} needs", usage, flag)};
    };
    if (desc.target && !texture.allows(MTLTextureUsageRenderTarget)) return lacks("RenderTarget", "target");
    if (desc.storage && !texture.allows(MTLTextureUsageShaderWrite)) return lacks("ShaderWrite", "storage");
    if (desc.typeless && !texture.allows(MTLTextureUsagePixelFormatView)) return lacks("PixelFormatView", "typeless");
    return {};
}

Ref<MTLTexture> view_for_shader(const Texture& texture, const ViewDesc& desc) {
    const TextureDesc& whole = texture.desc;
    const MTLTextureType type = to_metal(desc.shape);
    const NSRange mips{desc.first_mip, desc.mips};
    const NSRange layers = type == MTLTextureType3D ? NSRange{0, 1} : NSRange{desc.first_layer, desc.layers};
    // Metal leaves a depth format's other channels undefined.
    const Swizzle depth{Channel::red, Channel::zero, Channel::zero, Channel::one};
    const bool is_plain_depth = has_depth(desc.format) && desc.swizzle == Swizzle{};
    if (const Swizzle swizzle = is_plain_depth ? depth : desc.swizzle; swizzle != Swizzle{}) {
        const MTLTextureSwizzleChannels channels{to_metal(swizzle.red), to_metal(swizzle.green), to_metal(swizzle.blue),
                                                 to_metal(swizzle.alpha)};
        const MTLPixelFormat format = desc.stencil ? MTLPixelFormatX32_Stencil8 : to_metal(desc.format);
        return texture.object->newSwizzledView(format, type, mips, layers, channels);
    }
    if (desc.format == whole.format && type == type_of(whole) && desc.mips == whole.mips &&
        layers.length == whole.layers)
        return texture.object;
    return texture.object->newView(to_metal(desc.format), type, mips, layers);
}

}  // namespace

Buffer::Buffer(Gpu& owner, Ref<MTLBuffer> made, size_t bytes, MTLResourceOptions mode)
    : gpu(owner), object(std::move(made)), address(object->gpuAddress()), length(bytes), options(mode) {
    if (mode != MTLResourceStorageModePrivate) mapped = static_cast<std::byte*>(object->contents());
    gpu.residency.add(object);
}

Texture::Texture(Gpu& owner, Ref<MTLTexture> made, const TextureDesc& described)
    : gpu(owner), object(std::move(made)), usage(object->usage()), desc(described) {
    desc.data = {};
    desc.subresources = {};
    desc.label = {};
    native.handle = reinterpret_cast<uint64_t>(object.get());
    memoryless = is_memoryless(gpu, desc);
    if (!memoryless) gpu.residency.add(object);
}

Created<Buffer> create_buffer(Gpu& gpu, size_t size, Storage storage, std::string_view label) {
    const size_t length = round_up(size, buffer_granularity);
    if (length > gpu.device->maxBufferLength()) return out_of_memory("a buffer");
    auto buffer = gpu.device->newBuffer(length, options_for(storage));
    if (!buffer || overfills_working_set(gpu)) return out_of_memory("a buffer");
    if (!label.empty()) buffer->setLabel(to_ns(label));
    return std::make_unique<Buffer>(gpu, std::move(buffer), length, options_for(storage));
}

Created<backend::Texture> create_texture(Gpu& gpu, const TextureDesc& desc, NativeTexture native) {
    if (is_compressed(desc.format) && desc.type == TextureType::texture_1d)
        return Error{ErrorCode::unsupported_feature, "a 1D texture cannot be compressed"};
    auto made = native ? wrap_native(gpu, desc, native)
                       : gpu.device->newTexture(describe_texture(
                             gpu, desc, is_memoryless(gpu, desc) ? MTLStorageModeMemoryless : MTLStorageModePrivate));
    if (!made) return made.error();
    if (!*made || (!native && overfills_working_set(gpu))) return out_of_memory("a texture");
    if (!desc.label.empty() && !native.handle) (*made)->setLabel(to_ns(desc.label));
    auto texture = std::make_unique<Texture>(gpu, std::move(*made), desc);
    if (const Result<> usable = native.handle ? check_native_usage(*texture) : Result<>(); !usable)
        return usable.error();
    return {std::move(texture)};
}

Ref<MTLTexture> reinterpret(const Texture& texture, Format format) {
    const TextureDesc& desc = texture.desc;
    // A memoryless texture has no views, and the core draws to it only in its own format.
    if (format == desc.format || texture.memoryless) return texture.object;
    return texture.object->newView(to_metal(format), type_of(desc), NSRange{0, desc.mips}, NSRange{0, desc.layers});
}

Created<backend::View> create_view(const Texture& texture, const ViewDesc& desc) {
    auto object = desc.use == ViewUse::target ? reinterpret(texture, desc.format) : view_for_shader(texture, desc);
    if (!object) return out_of_memory("a texture view");
    auto view = std::make_unique<View>();
    view->format = desc.format;
    view->plane = {object, desc.first_mip, desc.first_layer, texture.desc.type == TextureType::texture_3d};
    view->texture = Argument(std::move(object));
    return {std::move(view)};
}

Ref<MTLTexture> view_as_texture(const Binding& typed) {
    const auto& buffer = *static_cast<const Buffer*>(typed.object);
    const auto described = make<MTLTextureDescriptor>();
    described->setTextureType(MTLTextureTypeTextureBuffer);
    described->setPixelFormat(to_metal(typed.format));
    described->setWidth(typed.size / info(typed.format).block_bytes);
    described->setResourceOptions(buffer.options);
    described->setUsage(MTLTextureUsageShaderRead | storage_usage(typed.format));
    return buffer.object->newTexture(described, typed.offset, round_up(typed.size, buffer.gpu.info.buffer_alignment));
}

Created<backend::Sampler> create_sampler(Gpu& gpu, const SamplerDesc& desc) {
    const auto filter = [](Filter of) {
        return of == Filter::linear ? MTLSamplerMinMagFilterLinear : MTLSamplerMinMagFilterNearest;
    };
    const auto described = make<MTLSamplerDescriptor>();
    described->setMinFilter(filter(desc.min));
    described->setMagFilter(filter(desc.mag));
    described->setMipFilter(desc.mip == Filter::linear ? MTLSamplerMipFilterLinear : MTLSamplerMipFilterNearest);
    described->setMaxAnisotropy(std::clamp(desc.anisotropy, 1U, 16U));
    described->setSAddressMode(to_metal(desc.u));
    described->setTAddressMode(to_metal(desc.v));
    described->setRAddressMode(to_metal(desc.w));
    const float min_lod = std::max(desc.min_lod, 0.0F), max_lod = std::max(desc.max_lod, 0.0F);
    described->setLodMinClamp(min_lod);
    described->setLodMaxClamp(max_lod);
    if (desc.compare != Compare::none) described->setCompareFunction(to_metal(desc.compare));
    // Only Metal 4 needs the id that this gives, and a program may have as few as 1024 distinct samplers with one.
    described->setSupportArgumentBuffers(gpu.is_metal4());
    const auto with_border = [&](MTLSamplerBorderColor color) {
        described->setBorderColor(color);
        return Argument(gpu.device->newSampler(described), gpu.is_metal4());
    };

    std::array<float, 4> border = desc.border;
    if (const auto& integers = desc.integer_border) std::copy(integers->begin(), integers->end(), border.begin());
    const auto* built_in = std::find_if(std::begin(metal_borders), std::end(metal_borders),
                                        [&](const auto& row) { return row.first == border; });
    const bool is_built_in = built_in != std::end(metal_borders);
    const bool custom =
        !is_built_in && (desc.u == Address::border || desc.v == Address::border || desc.w == Address::border);
    if (desc.integer_border) border = std::bit_cast<std::array<float, 4>>(*desc.integer_border);
    border = swizzled_border(border, desc.view_swizzle);
    auto sampler = std::make_unique<Sampler>(
        gpu, MslSamplerSettings{border, desc.lod_bias, custom ? 1.0F : 0.0F, min_lod, max_lod});
    if (gpu.is_metal4() && gpu.sampler_states > gpu.device->maxArgumentBufferSamplerCount()) {
        return Error{ErrorCode::unsupported_feature,
                     fmt::format("Metal 4 allows {} different samplers at once on this GPU; destroy some",
                                 gpu.device->maxArgumentBufferSamplerCount())};
    }
    sampler->plain = with_border(is_built_in ? built_in->second : MTLSamplerBorderColorTransparentBlack);
    sampler->white = custom ? with_border(MTLSamplerBorderColorOpaqueWhite) : sampler->plain;
    if (!sampler->plain.object || !sampler->white.object) return out_of_memory("a sampler");
    return {std::move(sampler)};
}

}  // namespace planish::backend::metal
