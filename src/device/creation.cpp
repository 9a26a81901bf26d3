/// Buffers and textures: checked, allocated and filled on the creating thread, then initialised on the GPU by the
/// context.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "device/converted_formats.h"
#include "device/state.h"

namespace planish {
namespace {

using namespace device;

/// Of a buffer, a subresource, or a texture's initial data. Offsets then fit 32 bits with room to round up.
constexpr uint64_t max_linear_size = 1U << 31;

/// Nearly every constant buffer fits. A larger one gets its shadow when an interpreted draw first reads it.
constexpr uint64_t largest_shadowed_buffer = 4096;

/// Fills in a descriptor's counts, and checks it.
Result<TextureDesc> complete_desc(const backend::Device& device, TextureDesc desc) {
    const auto invalid = [](std::string_view rule) { return Error{ErrorCode::invalid_argument, std::string(rule)}; };
    const bool cube = desc.type == TextureType::cube, volume = desc.type == TextureType::texture_3d;
    const uint32_t longest = std::max({desc.width, desc.height, desc.depth});
    const uint32_t chain = std::bit_width(longest);
    if (desc.layers == 0) desc.layers = cube ? 6 : 1;
    if (desc.mips == all_mips) desc.mips = chain;
    if (desc.memory == Memory::gpu)
        desc.target |= has_depth(desc.format) || desc.samples > 1 || desc.present_only || desc.transient;

    if (!desc.width || !desc.height || !desc.depth)
        return invalid("a texture's width, height and depth must be at least 1");
    if (!desc.mips || desc.mips > chain)
        return invalid(fmt::format("a texture of this size has from 1 to {} mips; all_mips asks for them all", chain));
    if ((!volume && desc.depth > 1) || (volume && desc.layers > 1))
        return invalid("only a 3D texture has depth, and it has no layers");
    if (desc.type == TextureType::texture_1d && desc.height > 1) return invalid("a 1D texture's height is 1");
    if (cube && (desc.width != desc.height || desc.layers % 6))
        return invalid("a cube is square, and has six layers for each element");
    if (!std::has_single_bit(desc.samples)) return invalid("a texture's sample count is a power of two");
    if (desc.samples > 1 && (desc.type != TextureType::texture_2d || desc.mips > 1 || desc.memory != Memory::gpu ||
                             !desc.data.empty() || !desc.subresources.empty())) {
        return invalid("a multisampled texture is 2D and Memory::gpu, with one mip and no initial data");
    }
    if (desc.memory != Memory::gpu && (desc.target || desc.storage))
        return invalid("only Memory::gpu can be a target or storage");
    if (desc.transient && (desc.type != TextureType::texture_2d || desc.mips > 1 || desc.memory != Memory::gpu ||
                           desc.storage || !desc.data.empty() || !desc.subresources.empty())) {
        return invalid("a transient texture is 2D and Memory::gpu, with one mip, no storage and no initial data");
    }
    if (!desc.data.empty() && !desc.subresources.empty())
        return invalid("give a texture `data` or `subresources`, not both");

    const DeviceInfo& limits = device.info();
    const uint32_t limit = volume ? limits.max_texture_3d_size : limits.max_texture_size;
    if (longest > limit || desc.layers > limits.max_texture_layers) {
        return Error{ErrorCode::out_of_bounds,
                     fmt::format("this device's textures have at most {} texels on a side and {} layers", limit,
                                 limits.max_texture_layers)};
    }
    if (Packing(stored_format(device, desc.format), mip_box(desc, 0)).bytes() > max_linear_size)
        return Error{ErrorCode::out_of_bounds, "one mip of one layer takes at most 2 GiB"};
    const FormatSupport support = support_of(device, desc.format);
    if (!support.sample || (desc.target && !(support.sample_counts & desc.samples)) ||
        (desc.storage && !support.storage)) {
        return Error{ErrorCode::unsupported_feature,
                     fmt::format("this device has no {} textures for that use and sample count; see Device::support",
                                 info(desc.format).name)};
    }
    return desc;
}

/// The data of each subresource that has any, with its pitches filled in.
Result<std::vector<TextureData>> initial_data(const TextureDesc& desc) {
    const uint32_t count = desc.layers * desc.mips;
    std::vector<TextureData> all;
    for (std::span<const std::byte> rest = desc.data; !rest.empty() || all.size() < desc.subresources.size();) {
        if (all.size() == count)
            return Error{ErrorCode::out_of_bounds,
                         "there is more initial data than the texture holds; check its size, format, mips and layers"};
        const Packing packing = packing_of(desc, all.size());
        const auto data = complete(rest.empty() ? desc.subresources[all.size()] : TextureData{rest}, packing);
        if (!data) return data.error();
        all.push_back(*data);
        if (!rest.empty()) rest = rest.subspan(packing.bytes());
    }
    return all;
}

/// Packs one subresource, or zeroes it if the data ends before it.
void pack(std::byte* to, const TextureDesc& desc, std::span<const TextureData> data, uint32_t subresource) {
    const Packing packing = packing_of(desc, subresource);
    if (subresource < data.size()) {
        BulkCopier alone(0);  // Any thread may be here.
        return copy_rows(to, packing.row_bytes, packing.slice_bytes(), data[subresource], packing, alone);
    }
    std::memset(to, 0, packing.bytes());
}

/// Stages one subresource in its stored format, and keeps the original if it will be needed.
Result<> stage_converted(std::byte* to, TextureRecord& texture, std::span<const TextureData> data,
                         uint32_t subresource) {
    const TextureDesc& desc = texture.desc;
    std::vector<std::byte> original(packing_of(desc, subresource).bytes());
    pack(original.data(), desc, data, subresource);
    Result<> done =
        convert_texels(texture.stored, to, desc.format, original.data(), mip_box(desc, subresource % desc.mips));
    if (desc.memory == Memory::gpu && !converts_back(desc.format)) texture.originals.push_back(std::move(original));
    return done;
}

Result<> stage_texels(backend::Device& device, TextureRecord& texture, std::span<const TextureData> data,
                      Arrival& arrival) {
    const TextureDesc& desc = texture.desc;
    // The GPU cannot clear compressed texels, and converted zeros need not be zeros, so those are uploaded.
    const bool uploads_zeros = is_compressed(desc.format) || (texture.is_converted() && !converts_back(desc.format));
    arrival.staged_subresources = uploads_zeros ? desc.layers * desc.mips : data.size();
    std::vector<uint64_t> offsets{0};
    for (uint32_t i = 0; i < arrival.staged_subresources; ++i) {
        offsets.push_back(offsets.back() +
                          round_up(Packing(texture.stored, mip_box(desc, i % desc.mips)).bytes(), staging_alignment));
    }
    if (offsets.back() == 0) return {};
    if (offsets.back() > max_linear_size)
        return Error{ErrorCode::out_of_bounds, "a texture takes at most 2 GiB of initial data; update the rest"};
    auto staging = make_buffer(device, offsets.back(), Memory::dynamic);
    if (!staging) return staging.error();
    arrival.staging = std::move(*staging);
    for (uint32_t i = 0; i < arrival.staged_subresources; ++i) {
        std::byte* to = arrival.staging->at.data + offsets[i];
        if (!texture.is_converted()) {
            pack(to, desc, data, i);
        } else if (auto staged = stage_converted(to, texture, data, i); !staged) {
            return staged;
        }
    }
    return {};
}

Result<> add_linear_memory(backend::Device& device, TextureRecord& texture, std::span<const TextureData> data) {
    for (uint32_t i = 0; i < texture.subresource_count(); ++i) {
        auto made = make_buffer(device, packing_of(texture.desc, i).bytes(), texture.desc.memory);
        if (!made) return made.error();
        BufferRecord& linear = *texture.linear.emplace_back(std::move(*made));
        linear.texture = &texture;
        linear.mip = i % texture.desc.mips;
        linear.layer = i / texture.desc.mips;
        pack(linear.at.data, texture.desc, data, i);
    }
    return {};
}

void write_then_zero(BufferRecord& buffer, Bytes data) {
    std::fill(std::copy(data.begin(), data.end(), buffer.at.data), buffer.at.data + buffer.padded_size(), std::byte{});
}

}  // namespace

Result<Buffer> Device::State::create_buffer(const BufferDesc& desc) {
    if (inherited()) return forked();
    const uint64_t size = desc.size ? desc.size : desc.data.size();
    if (size == 0) return Error{ErrorCode::invalid_argument, "a buffer needs a size or data"};
    if (size > max_linear_size || desc.data.size() > size) {
        return Error{
            ErrorCode::out_of_bounds,
            fmt::format("a buffer holds at most 2 GiB and no less than its data, but has size {} and {} bytes of data",
                        size, desc.data.size())};
    }
    if (desc.persistent && desc.memory != Memory::gpu)
        return Error{ErrorCode::invalid_argument, "only Memory::gpu can be persistent"};
    // A persistent buffer lies where a dynamic one does, but the GPU may write it, so its uses are tracked.
    auto buffer = make_buffer(*backend, size, desc.persistent ? Memory::dynamic : desc.memory, desc.label);
    if (!buffer) return buffer.error();
    (*buffer)->desc.memory = desc.memory;
    (*buffer)->desc.persistent = desc.persistent;
    if (desc.memory != Memory::gpu || desc.persistent) {
        write_then_zero(**buffer, desc.data);
        return add(buffers, std::move(*buffer));
    }

    if (interprets && size <= largest_shadowed_buffer) {
        (*buffer)->shadow.resize(size);
        std::copy(desc.data.begin(), desc.data.end(), (*buffer)->shadow.begin());
        (*buffer)->shadow_is_current = true;
    }
    Arrival arrival{.needs_contents = true};
    if (!desc.data.empty()) {
        auto staging = make_buffer(*backend, desc.data.size(), Memory::dynamic);
        if (!staging) return staging.error();
        arrival.staging = std::move(*staging);
        write_then_zero(*arrival.staging, desc.data);
    }
    return add(buffers, std::move(*buffer), std::move(arrival));
}

Result<Texture> Device::State::create_texture(const TextureDesc& given, NativeTexture native) {
    if (inherited()) return forked();
    backend::Device& device = *backend;
    const auto desc = complete_desc(device, given);
    if (!desc) return desc.error();
    const auto data = initial_data(*desc);
    if (!data) return data.error();

    auto texture = std::make_unique<TextureRecord>();
    texture->label = desc->label;
    texture->desc = *desc;
    texture->stored = stored_format(device, desc->format);
    if (native && texture->stored != desc->format)
        return Error{ErrorCode::unsupported_feature,
                     fmt::format("this GPU has no {} textures to wrap", planish::info(desc->format).name)};
    texture->borrowed = static_cast<bool>(native);
    texture->desc.data = {};
    texture->desc.subresources = {};
    texture->desc.label = texture->label;
    texture->usages.resize(texture->subresource_count(),
                           {.undefined = desc->transient ? uint8_t{UINT8_MAX} : uint8_t{}});
    texture->exposed = static_cast<bool>(native);
    if (desc->memory != Memory::readback) {
        TextureDesc stored = texture->desc;
        stored.format = texture->stored;
        auto created = device.create_texture(stored, native);
        if (!created) return created.error();
        texture->texture = std::move(*created);
    }
    if (desc->memory != Memory::gpu) {
        if (auto added = add_linear_memory(device, *texture, *data); !added) return added.error();
    }
    if (!texture->texture || native) return add(textures, std::move(texture));

    Arrival arrival{.needs_contents = true};
    if (auto staged = stage_texels(device, *texture, *data, arrival); !staged) return staged.error();
    return add(textures, std::move(texture), std::move(arrival));
}

Result<Buffer> Device::create_buffer(const BufferDesc& desc) const {
    return state_->create_buffer(desc);
}

Result<Texture> Device::create_texture(const TextureDesc& desc) const {
    return state_->create_texture(desc, {});
}

Result<Texture> Device::wrap_texture(NativeTexture native, const TextureDesc& desc) const {
    if (desc.transient) return Error{ErrorCode::invalid_argument, "a wrapped texture cannot be transient"};
    if (!native || desc.memory != Memory::gpu || !desc.data.empty() || !desc.subresources.empty()) {
        return Error{ErrorCode::invalid_argument,
                     "a wrapped texture needs a native handle, Memory::gpu and no initial data"};
    }
    return state_->create_texture(desc, native);
}

}  // namespace planish
