#include "backend/metal/encode/transfers.h"

#include <algorithm>

#include "backend/texels.h"

namespace planish::backend::metal {
namespace {

MTLOrigin origin_of(const Box& box) {
    return {box.x, box.y, box.z};
}

MTLSize size_of(const Box& box) {
    return {box.width, box.height, box.depth};
}

Format format_of(const TextureRegion& region) {
    return downcast(region.texture).desc.format;
}

/// Metal wants zero for a single image.
uint32_t image_pitch(const BufferRegion& buffer, const TextureRegion& texture) {
    return texture.box.depth > 1 ? buffer.slice_pitch : 0;
}

MTLBlitOption aspect_of(const TextureRegion& region) {
    return has_stencil(format_of(region)) ? MTLBlitOptionDepthFromDepthStencil : MTLBlitOptionNone;
}

}  // namespace

void Transfers::run(Kernel kernel, const BufferRegion& to, const BufferRegion& from, uint32_t width, uint32_t height) {
    const uint32_t element = kernel == Kernel::copy_bytes ? 1 : 4;
    // Each buffer is bound as near to its bytes as any GPU allows, so that validation can tell two uses apart.
    const uint32_t to_rest = to.offset % 256, from_rest = from.offset % 256;
    const uint32_t rows[] = {to_rest / element, to.row_pitch / element, from_rest / element, from.row_pitch / element,
                             width};
    shaders_.dispatch(kernel,
                      {{&downcast(to.buffer), to.offset - to_rest},
                       {&downcast(from.buffer), from.offset - from_rest},
                       recorder_.upload(rows)},
                      width, height);
}

void Transfers::blit(const TextureRegion& to, const BufferRegion& from) {
    const Workarounds& needs = recorder_.gpu.workarounds;
    const Texture& texture = downcast(to.texture);
    if (needs.draw_depth_copies && has_depth(texture.desc.format)) return draw_depth(to, from);
    const bool as_words = needs.upload_packed_floats_as_words && texture.desc.format == Format::rg11b10_float &&
                          texture.allows(MTLTextureUsagePixelFormatView);
    MTLTexture* target = as_words ? view_of(texture, Format::r32_uint) : texture.object.get();
    recorder_.blit()->copyToTexture(downcast(from.buffer).object, from.offset, from.row_pitch, image_pitch(from, to),
                                    size_of(to.box), target, to.layer, to.mip, origin_of(to.box), aspect_of(to));
}

void Transfers::draw_depth(const TextureRegion& to, const BufferRegion& from) {
    using Fragment = BuiltinShaders::Fragment;
    const Format format = format_of(to);
    const uint32_t element = info(format).block_bytes;
    const uint32_t texels[] = {from.offset / element, from.row_pitch / element, to.box.x, to.box.y};
    shaders_.draw(format == Format::d16_unorm ? Fragment::depth_from_unorm16 : Fragment::depth_from_float,
                  {{&downcast(from.buffer)}, recorder_.upload(texels)}, {downcast(to.texture).object, to.mip, to.layer},
                  format, 1, to.box);
}

void Transfers::copy_through_buffer(const CopyTexture& copy) {
    const BufferRegion texels = staging_for(copy.from);
    blit(texels, copy.from);
    recorder_.barrier();
    blit(copy.to, texels);
}

void Transfers::blit(const BufferRegion& to, const TextureRegion& from) {
    recorder_.blit()->copyFromTexture(downcast(from.texture).object, from.layer, from.mip, origin_of(from.box),
                                      size_of(from.box), downcast(to.buffer).object, to.offset, to.row_pitch,
                                      image_pitch(to, from), aspect_of(from));
}

BufferRegion Transfers::staging_for(const TextureRegion& region) {
    const Packing packing(format_of(region), region.box);
    return {&recorder_.scratch_buffer(packing.bytes(), Storage::device), 0, packing.row_bytes,
            static_cast<uint32_t>(packing.slice_bytes())};
}

MTLTexture* Transfers::view_of(const Texture& texture, Format format) {
    return recorder_.memory().views.emplace_back(or_throw(reinterpret(texture, format), "a texture view"));
}

void Transfers::operator()(const ClearTexture& clear) {
    const Texture& texture = downcast(clear.texture);
    if (!texture.allows(MTLTextureUsageRenderTarget)) {
        return recorder_.gpu.report_unsupported(
            "Metal clears only a render target; give the native texture MTLTextureUsageRenderTarget");
    }
    const bool volume = texture.desc.type == TextureType::texture_3d;
    for (uint32_t mip = clear.first_mip; mip < clear.first_mip + clear.mips; ++mip) {
        const Box box = mip_box(texture.desc, mip);
        const uint32_t layers = volume ? box.depth : clear.layers;
        const Target target{{texture.object, mip, clear.first_layer, volume},
                            texture.desc.format,
                            {nullptr, Load::clear, Load::clear, clear.color}};
        const auto pass = recorder_.queue.new_pass();
        set_area(pass, box.width, box.height, layers, texture.desc.samples);
        attach(pass, 0, targets_.before_pass(target, layers, texture.desc.samples));
        recorder_.render(pass);
        targets_.after_pass();
    }
}

void Transfers::operator()(const FillBuffer& fill) {
    MTLBuffer* buffer = downcast(fill.buffer).object;
    const auto byte = static_cast<uint8_t>(fill.word);
    if (fill.word == byte * 0x01010101U)
        return recorder_.blit()->fillBuffer(buffer, NSRange{fill.offset, fill.size}, byte);

    // Metal repeats only a byte.
    const size_t length = std::min(fill.size, 1U << 20);
    const BufferAt pattern = recorder_.scratch(length);
    std::fill_n(reinterpret_cast<uint32_t*>(pattern.data()), length / 4, fill.word);
    for (size_t done = 0; done < fill.size; done += length) {
        recorder_.blit()->copyBuffer(pattern.buffer->object, pattern.offset, buffer, fill.offset + done,
                                     std::min(length, fill.size - done));
    }
}

void Transfers::operator()(const CopyBuffer& copy) {
    // On macOS a blit moves whole words.
    if ((copy.to_offset | copy.from_offset | copy.size) % 4) {
        // The context lets copies to separate ranges of a buffer overlap, and Metal cannot tell a kernel's range.
        recorder_.barrier();
        run(Kernel::copy_bytes, {copy.to, copy.to_offset}, {copy.from, copy.from_offset}, copy.size, 1);
        return recorder_.barrier();
    }
    recorder_.blit()->copyBuffer(downcast(copy.from).object, copy.from_offset, downcast(copy.to).object, copy.to_offset,
                                 copy.size);
}

void Transfers::operator()(const CopyToTexture& copy) {
    if (format_of(copy.to) != Format::d24_unorm_s8_uint) return blit(copy.to, copy.from);
    const BufferRegion floats = staging_for(copy.to);
    run(Kernel::d24_to_float, floats, copy.from, copy.to.box.width, copy.to.box.height);
    recorder_.barrier();
    blit(copy.to, floats);
}

void Transfers::operator()(const CopyFromTexture& copy) {
    if (format_of(copy.from) != Format::d24_unorm_s8_uint) return blit(copy.to, copy.from);
    const BufferRegion floats = staging_for(copy.from);
    blit(floats, copy.from);
    recorder_.barrier();
    run(Kernel::float_to_d24, copy.to, floats, copy.from.box.width, copy.from.box.height);
}

// A blit between textures needs one format. A view gives that where there is one, and otherwise a buffer does.
void Transfers::operator()(const CopyTexture& copy) {
    const Texture &to = downcast(copy.to.texture), &from = downcast(copy.from.texture);
    MTLTexture *target = to.object, *source = from.object;
    if (to.desc.format != from.desc.format) {
        if (!is_compressed(to.desc.format) && (from.desc.typeless || twin_of(from.desc.format) == to.desc.format)) {
            source = view_of(from, to.desc.format);
        } else if (from.desc.samples == 1) {
            return copy_through_buffer(copy);
        } else {
            return recorder_.gpu.report_unsupported(
                "Metal copies samples to another format only from a typeless texture; set TextureDesc::typeless");
        }
    }
    const bool misses_depth =
        recorder_.gpu.workarounds.draw_depth_copies && has_depth(to.desc.format) && (copy.to.mip || copy.to.layer);
    if (misses_depth && to.desc.samples > 1) {
        return recorder_.gpu.report_unsupported(
            "this GPU copies samples of depth only to the first layer; use a texture for each layer");
    }
    if (!misses_depth || has_stencil(to.desc.format)) {
        recorder_.blit()->copyTexture(source, copy.from.layer, copy.from.mip, origin_of(copy.from.box),
                                      size_of(copy.from.box), target, copy.to.layer, copy.to.mip,
                                      origin_of(copy.to.box));
    }
    if (misses_depth) copy_through_buffer(copy);
}

void Transfers::operator()(const Resolve& resolve) {
    const Texture& from = downcast(resolve.from.texture);
    if (scalar_of(from.desc.format) != ScalarType::float32)
        return recorder_.gpu.report_unsupported("Metal cannot resolve integers; read the samples in a shader");
    // Some drivers resolve only to the first mip and layer (Dawn's AlwaysResolveIntoZeroLevelAndLayer).
    const Texture& to = downcast(resolve.to.texture);
    const bool is_direct = resolve.to.mip == 0 && resolve.to.layer == 0 && to.allows(MTLTextureUsageRenderTarget);
    const Box box = mip_box(from.desc, 0);
    const Texture& resolved =
        is_direct ? to
                  : recorder_.scratch_texture(
                        {.format = from.desc.format, .width = box.width, .height = box.height, .layers = 1});
    const auto pass = recorder_.queue.new_pass();
    attach(pass, 0, {{from.object, 0, resolve.from.layer}, from.desc.format});
    MTLRenderPassColorAttachmentDescriptor* color = pass->colorAttachments()->at(0);
    color->setResolveTexture(resolved.object);
    // The core takes this for a read of the samples, but storing them is a write.
    color->setStoreAction(MTLStoreActionStoreAndMultisampleResolve);
    recorder_.barrier();
    recorder_.render(pass);
    recorder_.barrier();
    if (!is_direct) (*this)(CopyTexture{resolve.to, {&resolved, 0, 0, box}});
}

void Transfers::operator()(const GenerateMips& generate) {
    recorder_.blit()->generateMipmaps(downcast(generate.texture).object);
}

}  // namespace planish::backend::metal
