#include "device/records.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "device/converted_formats.h"

namespace planish::device {
namespace {

using backend::ViewUse;

bool can_view_as(const TextureDesc& desc, Format format) {
    if (format == desc.format || format == twin_of(desc.format)) return true;
    return desc.typeless && !has_depth(format) && !has_depth(desc.format) && !is_compressed(format) &&
           !is_compressed(desc.format) && info(format).block_bytes == info(desc.format).block_bytes;
}

/// Only red is defined on every GPU. Direct3D reads stencil from green (X24_TYPELESS_G8_UINT), so it is there too.
Swizzle depth_stencil_swizzle(const TextureView& view) {
    if (!view.stencil && view.swizzle == Swizzle{}) return {};
    const Channel sources[] = {Channel::red,  view.stencil ? Channel::red : Channel::zero,
                               Channel::zero, Channel::one,
                               Channel::zero, Channel::one};
    const auto of = [&](Channel channel) { return sources[static_cast<size_t>(channel)]; };
    return {of(view.swizzle.red), of(view.swizzle.green), of(view.swizzle.blue), of(view.swizzle.alpha)};
}

Result<backend::ViewDesc> describe_view(const backend::Device& device, const TextureRecord& texture,
                                        const TextureView& view, ViewUse use, TextureShape shape) {
    const TextureDesc& desc = texture.desc;
    const auto refuse = [&](ErrorCode code, std::string_view fault) {
        return Error{code, fmt::format("{} {}", name_of(texture), fault)};
    };
    if (desc.memory == Memory::readback)
        return refuse(ErrorCode::wrong_usage, "is Memory::readback, which can only be copied and mapped");
    if (use != ViewUse::target && desc.present_only) return refuse(ErrorCode::wrong_usage, never_read);
    if (use != ViewUse::target && desc.transient) return refuse(ErrorCode::wrong_usage, only_drawn_to);
    if (use == ViewUse::target && !desc.target)
        return refuse(ErrorCode::wrong_usage, "is not a target; create it with .target = true");
    if (use == ViewUse::storage && !desc.storage)
        return refuse(ErrorCode::wrong_usage, "cannot be an RWTexture; create it with .storage = true");
    if (view.swizzle != Swizzle{} && use != ViewUse::sampled)
        return refuse(ErrorCode::wrong_usage, "can be swizzled only in a t register");

    const Format format = view.format == Format::none ? desc.format : view.format;
    // The bits that a converted texture holds are not its own, so no other format can show them.
    const bool shows_other_bits = texture.is_converted() && to_linear(format) != to_linear(desc.format);
    const Format stored = texture.is_converted() ? stored_format(device, format) : format;
    const FormatSupport support = device.support(stored);
    if (!can_view_as(desc, format) || shows_other_bits || (view.stencil && !has_stencil(format))) {
        return refuse(ErrorCode::format_mismatch, fmt::format("cannot be viewed as {}; a view takes the sRGB twin or, "
                                                              "if the texture is typeless, a format of the same size",
                                                              view.stencil ? "stencil" : info(format).name));
    }
    if (!(use == ViewUse::sampled ? support.sample : use == ViewUse::storage ? support.storage : support.target)) {
        return refuse(ErrorCode::unsupported_feature,
                      fmt::format("cannot have this use as {} on this device", info(format).name));
    }

    const bool slices = use == ViewUse::target && desc.type == TextureType::texture_3d;
    const uint32_t all_layers =
        slices ? mip_box(desc, std::min<uint32_t>(view.first_mip, desc.mips)).depth : desc.layers;
    const uint32_t mips = view.mip_count == UINT8_MAX ? desc.mips - view.first_mip : view.mip_count;
    const uint32_t layers = view.layer_count == UINT16_MAX ? all_layers - view.first_layer : view.layer_count;
    if (view.first_mip >= desc.mips || view.first_mip + mips > desc.mips || view.first_layer >= all_layers ||
        view.first_layer + layers > all_layers) {
        return refuse(ErrorCode::out_of_bounds,
                      fmt::format("has {} mips and {} layers, and the view reaches past them", desc.mips, all_layers));
    }
    backend::ViewDesc result{use,    shape,       stored, view.stencil, view.first_mip, mips, view.first_layer,
                             layers, view.swizzle};
    if (use == ViewUse::sampled && has_depth(format)) result.swizzle = depth_stencil_swizzle(view);
    if (use != ViewUse::sampled) result.mips = 1;
    if (use == ViewUse::target) {
        result.shape =
            desc.type == TextureType::texture_1d ? TextureShape::texture_1d_array : TextureShape::texture_2d_array;
        return result;
    }

    const ShapeRule& rule = shape_rules[static_cast<size_t>(shape)];
    const bool faces = rule.type == TextureType::texture_2d && desc.type == TextureType::cube;
    if ((rule.type != desc.type && !faces) || rule.multisample != (desc.samples > 1) || result.layers < rule.layers) {
        return refuse(ErrorCode::binding_mismatch,
                      fmt::format("is not the {} that the shader declares; bind one that is", rule.name));
    }
    result.layers = rule.array ? result.layers / rule.layers * rule.layers : rule.layers;
    return result;
}

}  // namespace

std::string name_of(const Record& resource) {
    if (resource.kind == Record::Kind::buffer) {
        const auto& buffer = static_cast<const BufferRecord&>(resource);
        if (buffer.texture) return name_of(*buffer.texture);
        return buffer.label.empty() ? fmt::format("the {}-byte buffer", buffer.desc.size)
                                    : fmt::format("buffer '{}'", buffer.label);
    }
    const TextureDesc& desc = static_cast<const TextureRecord&>(resource).desc;
    if (!desc.label.empty()) return fmt::format("texture '{}'", desc.label);
    return fmt::format("the {}x{} {} texture", desc.width, desc.height, info(desc.format).name);
}

uint64_t bytes_held(const Record& record) {
    constexpr uint64_t least = 64 << 10;
    if (record.kind == Record::Kind::buffer) return least + static_cast<const BufferRecord&>(record).desc.size;
    if (record.kind != Record::Kind::texture) return least;
    const TextureDesc& desc = static_cast<const TextureRecord&>(record).desc;
    return least + Packing(static_cast<const TextureRecord&>(record).stored, mip_box(desc, 0)).bytes() * desc.layers *
                       desc.samples;
}

Result<std::unique_ptr<BufferRecord>> make_buffer(backend::Device& device, uint32_t size, Memory memory,
                                                  std::string_view label) {
    auto buffer = std::make_unique<BufferRecord>();
    buffer->label = label;
    buffer->desc = {.size = size, .memory = memory, .label = buffer->label};
    const auto storage = memory == Memory::gpu       ? backend::Storage::device
                         : memory == Memory::dynamic ? backend::Storage::upload
                                                     : backend::Storage::readback;
    auto home = device.create_buffer(buffer->padded_size(), storage, label);
    if (!home) return home.error();
    buffer->home = std::move(*home);
    buffer->at = Slice::of(*buffer->home);
    return buffer;
}

Result<ViewRecord*> add_view(backend::Device& device, TextureRecord& texture, const TextureView& view, ViewUse use,
                             TextureShape shape) {
    const auto desc = describe_view(device, texture, view, use, shape);
    if (!desc) return desc.error();
    auto created = device.create_view(*texture.texture, *desc);
    if (!created) return created.error();

    const bool volume = texture.desc.type == TextureType::texture_3d;
    ViewRecord record{.key = view_key(view, use, shape),
                      .view = std::move(*created),
                      .scalar = view.stencil ? ScalarType::uint32 : scalar_of(desc->format),
                      .filterable = !view.stencil && device.support(desc->format).filter,
                      .desc = *desc,
                      .usages = texture.range(desc->first_mip, desc->mips, volume ? 0 : desc->first_layer,
                                              volume ? 1 : desc->layers)};
    const auto place = std::partition_point(texture.views.begin(), texture.views.end(),
                                            [&](const ViewRecord& other) { return other.key < record.key; });
    return &*texture.views.insert(place, std::move(record));
}

Result<TextureData> complete(const TextureData& data, const Packing& packing) {
    const uint64_t row_pitch = data.row_pitch ? data.row_pitch : packing.row_bytes;
    const uint64_t slice_pitch = data.slice_pitch ? data.slice_pitch : row_pitch * packing.rows;
    const uint64_t slice_bytes = row_pitch * (packing.rows - 1) + packing.row_bytes;
    if (row_pitch < packing.row_bytes ||
        (packing.slices > 1 && (slice_pitch < slice_bytes || slice_pitch > UINT32_MAX))) {
        return Error{ErrorCode::invalid_argument,
                     fmt::format("a row takes {} bytes and a slice {}; give pitches of at least that, or zero",
                                 packing.row_bytes, slice_bytes)};
    }
    const uint64_t needed = slice_pitch * (packing.slices - 1) + slice_bytes;
    if (data.bytes.size() < needed) {
        return Error{ErrorCode::out_of_bounds,
                     fmt::format("the texels take {} bytes, but {} were given", needed, data.bytes.size())};
    }
    return TextureData{data.bytes, static_cast<uint32_t>(row_pitch), static_cast<uint32_t>(slice_pitch)};
}

void copy_rows(std::byte* to, size_t row_pitch, size_t slice_pitch, const TextureData& from, const Packing& packing,
               BulkCopier& copier) {
    const bool tight = row_pitch == packing.row_bytes && from.row_pitch == packing.row_bytes;
    const size_t runs = tight ? 1 : packing.rows, run_bytes = tight ? packing.slice_bytes() : packing.row_bytes;
    for (size_t slice = 0; slice < packing.slices; ++slice) {
        for (size_t run = 0; run < runs; ++run) {
            copier.copy(to + slice * slice_pitch + run * row_pitch,
                        from.bytes.data() + slice * from.slice_pitch + run * from.row_pitch, run_bytes);
        }
    }
}

}  // namespace planish::device
