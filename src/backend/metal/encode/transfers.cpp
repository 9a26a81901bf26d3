#include "backend/metal/encode/transfers.h"

#include <fmt/core.h>

#include <algorithm>

#include "backend/metal/encode/attachments.h"
#include "backend/texels.h"

namespace planish::backend::metal {
namespace {

constexpr uint32_t kernel_threads = 64;

struct KernelRow {
    const char* name;
    const char* to;
    const char* from;
    const char* conversion;  ///< Of `value`.
};

/// In the order of Transfers::Kernel.
constexpr KernelRow kernel_rows[] = {
    {"copy_bytes", "uchar", "uchar", "value"},
    {"d24_to_float", "float", "uint", "float(value & 0xFFFFFFu) / 16777215.0"},
    {"float_to_d24", "uint", "float", "uint(rint(saturate(value) * 16777215.0))"},
};

constexpr const char* kernel_text = R"(#include <metal_stdlib>
using namespace metal;

struct Rows
{{
    uint to_offset;
    uint to_pitch;
    uint from_offset;
    uint from_pitch;
    uint width;
}};

kernel void {name}(device {to}* to [[buffer(0)]], const device {from}* from [[buffer(1)]], constant Rows& rows [[buffer(2)]], uint3 at [[thread_position_in_grid]])
{{
    if (at.x < rows.width)
    {{
        {from} value = from[(rows.from_offset + at.y * rows.from_pitch) / sizeof({from}) + at.x];
        to[(rows.to_offset + at.y * rows.to_pitch) / sizeof({to}) + at.x] = {conversion};
    }}
}}
)";

MTLOrigin origin_of(const Box& box) {
    return {box.x, box.y, box.z};
}

MTLSize size_of(const Box& box) {
    return {box.width, box.height, box.depth};
}

Format format_of(const TextureRegion& region) {
    return own(region.texture).desc.format;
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
    Ref<MTLComputePipelineState>& state = kernels_[static_cast<size_t>(kernel)];
    if (!state) {
        const KernelRow& row = kernel_rows[static_cast<size_t>(kernel)];
        const std::string text =
            fmt::format(fmt::runtime(kernel_text), fmt::arg("name", row.name), fmt::arg("to", row.to),
                        fmt::arg("from", row.from), fmt::arg("conversion", row.conversion));
        const auto library = or_abandon(compiler_.library({.text = text, .label = row.name}));
        const StageProgram stage{or_abandon(compiler_.function(library, row.name)), {}, {}, {kernel_threads, 1, 1}};
        const Program program{.kind = ProgramKind::compute, .first = stage, .label = row.name};
        state = Ref<MTLComputePipelineState>::retain(
            or_abandon(compiler_.compile_here(program)).object->as<MTLComputePipelineState>());
    }
    const uint32_t rows[] = {to.offset, to.row_pitch, from.offset, from.row_pitch, width};
    ComputeEncoder* encoder = recorder_.compute();
    encoder->setComputePipelineState(state);
    recorder_.bind(Stage::compute, 0, BufferAt{&own(to.buffer)});
    recorder_.bind(Stage::compute, 1, BufferAt{&own(from.buffer)});
    recorder_.bind(Stage::compute, 2, recorder_.upload(rows));
    encoder->dispatch(MTLSize{(NSUInteger{width} + kernel_threads - 1) / kernel_threads, height, 1},
                      MTLSize{kernel_threads, 1, 1});
}

void Transfers::blit(const TextureRegion& to, const BufferRegion& from) {
    recorder_.blit()->copyToTexture(own(from.buffer).object, from.offset, from.row_pitch, image_pitch(from, to),
                                    size_of(to.box), own(to.texture).object, to.layer, to.mip, origin_of(to.box),
                                    aspect_of(to));
}

void Transfers::blit(const BufferRegion& to, const TextureRegion& from) {
    recorder_.blit()->copyFromTexture(own(from.texture).object, from.layer, from.mip, origin_of(from.box),
                                      size_of(from.box), own(to.buffer).object, to.offset, to.row_pitch,
                                      image_pitch(to, from), aspect_of(from));
}

BufferRegion Transfers::staging_for(const TextureRegion& region) {
    const Packing packing(format_of(region), region.box);
    return {&recorder_.scratch_buffer(packing.bytes(), Storage::device), 0, packing.row_bytes,
            static_cast<uint32_t>(packing.slice_bytes())};
}

MTLTexture* Transfers::view_of(const Texture& texture, Format format) {
    return recorder_.memory().views.emplace_back(or_abandon(reinterpret(texture, format), "a texture view"));
}

void Transfers::operator()(const ClearTexture& clear) {
    const Texture& texture = own(clear.texture);
    const bool volume = texture.desc.type == TextureType::texture_3d;
    for (uint32_t mip = clear.first_mip; mip < clear.first_mip + clear.mips; ++mip) {
        const Box box = mip_box(texture.desc, mip);
        const auto pass = recorder_.queue.new_pass();
        set_area(pass, box.width, box.height, volume ? box.depth : clear.layers, texture.desc.samples);
        attach(pass, 0, {texture.object, mip, clear.first_layer, volume}, texture.desc.format,
               {nullptr, Load::clear, Load::clear, clear.color});
        recorder_.render(pass);
    }
}

void Transfers::operator()(const FillBuffer& fill) {
    MTLBuffer* buffer = own(fill.buffer).object;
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
    if ((copy.to_offset | copy.from_offset | copy.size) % 4)
        return run(Kernel::copy_bytes, {copy.to, copy.to_offset}, {copy.from, copy.from_offset}, copy.size, 1);
    recorder_.blit()->copyBuffer(own(copy.from).object, copy.from_offset, own(copy.to).object, copy.to_offset,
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
    const Texture &to = own(copy.to.texture), &from = own(copy.from.texture);
    MTLTexture *target = to.object, *source = from.object;
    if (to.desc.format != from.desc.format) {
        if (!is_compressed(to.desc.format) && (from.desc.typeless || twin_of(from.desc.format) == to.desc.format)) {
            source = view_of(from, to.desc.format);
        } else if (from.desc.samples == 1) {
            const BufferRegion texels = staging_for(copy.from);
            blit(texels, copy.from);
            recorder_.barrier();
            return blit(copy.to, texels);
        } else {
            return recorder_.gpu.report_unsupported(
                "Metal copies samples to another format only from a typeless texture; set TextureDesc::typeless");
        }
    }
    recorder_.blit()->copyTexture(source, copy.from.layer, copy.from.mip, origin_of(copy.from.box),
                                  size_of(copy.from.box), target, copy.to.layer, copy.to.mip, origin_of(copy.to.box));
}

void Transfers::operator()(const Resolve& resolve) {
    const Texture& from = own(resolve.from.texture);
    if (scalar_of(from.desc.format) != ScalarType::float32)
        return recorder_.gpu.report_unsupported("Metal cannot resolve integers; read the samples in a shader");
    const auto pass = recorder_.queue.new_pass();
    attach(pass, 0, {from.object, 0, resolve.from.layer}, from.desc.format, {});
    MTLRenderPassColorAttachmentDescriptor* color = pass->colorAttachments()->at(0);
    color->setResolveTexture(own(resolve.to.texture).object);
    color->setResolveLevel(resolve.to.mip);
    color->setResolveSlice(resolve.to.layer);
    // The core takes this for a read of the samples, but storing them is a write.
    color->setStoreAction(MTLStoreActionStoreAndMultisampleResolve);
    recorder_.barrier();
    recorder_.render(pass);
    recorder_.barrier();
}

void Transfers::operator()(const GenerateMips& generate) {
    recorder_.blit()->generateMipmaps(own(generate.texture).object);
}

}  // namespace planish::backend::metal
