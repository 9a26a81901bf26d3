// SPDX-License-Identifier: GPL-2.0-or-later
#include "buffers.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace planish::obs {
namespace {

enum Slot : uint32_t { position_slot, normal_slot, tangent_slot, color_slot, first_texcoord_slot };

/// What absent texture coordinates count as, so that nearly all buffers have one layout and so share pipelines.
constexpr TexcoordWidths usual_widths = {2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2};

InputLayout layout_for(gs_device& device, const TexcoordWidths& widths) {
    InputLayout& layout = device.layouts[widths];
    if (layout) return layout;
    constexpr Format by_width[] = {Format::none, Format::r32_float, Format::rg32_float, Format::rgb32_float,
                                   Format::rgba32_float};
    std::vector<VertexAttribute> attributes = {{"POSITION", 0, Format::rgba32_float, position_slot, 0},
                                               {"NORMAL", 0, Format::rgba32_float, normal_slot, 0},
                                               {"TANGENT", 0, Format::rgba32_float, tangent_slot, 0},
                                               {"COLOR", 0, Format::rgba8_unorm, color_slot, 0}};
    for (uint32_t i = 0; i < widths.size(); ++i)
        attributes.push_back({"TEXCOORD", i, by_width[widths[i]], first_texcoord_slot + i, 0});
    return layout = or_log(device.device.create_input_layout(attributes), "gs_vertexbuffer_create");
}

const void* array_of(const gs_vb_data& data, uint32_t slot) {
    switch (slot) {
    case position_slot: return data.points;
    case normal_slot: return data.normals;
    case tangent_slot: return data.tangents;
    case color_slot: return data.colors;
    default:
        const uint32_t unit = slot - first_texcoord_slot;
        return data.tvarray && unit < data.num_tex ? data.tvarray[unit].array : nullptr;
    }
}

void write_streams(std::byte* to, const std::vector<Stream>& streams, const gs_vb_data& data, size_t vertices) {
    for (const Stream& stream : streams) {
        if (const void* array = array_of(data, stream.slot))
            std::memcpy(to + stream.offset, array, stream.stride * vertices);
    }
}

void flush(gs_vertex_buffer& buffer, const gs_vb_data& data) {
    if (!buffer.dynamic) return void(refuse("gs_vertexbuffer_flush", "the buffer was not made with GS_DYNAMIC"));
    // An array that the caller leaves out keeps its contents.
    const bool whole = std::all_of(buffer.streams.begin(), buffer.streams.end(),
                                   [&](const Stream& stream) { return array_of(data, stream.slot); });
    const Mapping mapping = buffer.device.gpu.map(*buffer.handle, whole ? Map::discard : Map::write);
    if (mapping) write_streams(mapping.data(), buffer.streams, data, std::min<size_t>(data.num, buffer.capacity));
}

void flush(gs_index_buffer& buffer, const void* indices) {
    if (!buffer.dynamic) return void(refuse("gs_indexbuffer_flush", "the buffer was not made with GS_DYNAMIC"));
    buffer.device.gpu.update(*buffer.handle, {indices, buffer.bytes});
}

Buffer create_buffer(gs_device& device, Bytes data, uint32_t flags, const char* call) {
    return or_log(
        device.device.create_buffer({.memory = flags & GS_DYNAMIC ? Memory::dynamic : Memory::gpu, .data = data}),
        call);
}

}  // namespace

void bind(gs_device& device, const gs_vertex_buffer* buffer) {
    uint32_t slots = 0;
    device.gpu.set_input_layout(buffer ? buffer->layout : layout_for(device, usual_widths));
    for (const Stream& stream : buffer ? std::span(buffer->streams) : std::span<const Stream>()) {
        device.gpu.set_vertex_buffer(stream.slot, *buffer->handle, stream.stride, stream.offset);
        slots |= 1U << stream.slot;
    }
    for (uint32_t left = std::exchange(device.bound_streams, slots) & ~slots; left; left &= left - 1)
        device.gpu.set_vertex_buffer(std::countr_zero(left), {}, 0);
}

}  // namespace planish::obs

using namespace planish;
using namespace planish::obs;

PLANISH_OBS_EXPORT gs_vertbuffer_t* device_vertexbuffer_create(gs_device_t* device, gs_vb_data* given, uint32_t flags) {
    constexpr const char* call = "gs_vertexbuffer_create";
    constexpr size_t max_vertices = 1 << 23;  // With every stream, they then take under 2 GiB.
    decltype(gs_vertex_buffer::data) data(given, gs_vbdata_destroy);
    if (!data || data->num > max_vertices) {
        refuse(call, "there are no vertices, or too many");
        return nullptr;
    }

    TexcoordWidths widths = usual_widths;
    std::vector<Stream> streams;
    uint32_t size = 0;
    for (uint32_t slot = 0; slot < max_vertex_buffers; ++slot) {
        if (!array_of(*data, slot)) continue;
        uint32_t stride = slot == color_slot ? sizeof(uint32_t) : sizeof(vec3);
        if (slot >= first_texcoord_slot) {
            const size_t width = data->tvarray[slot - first_texcoord_slot].width;
            if (width < 1 || width > 4) {
                refuse(call, "a texture coordinate has from 1 to 4 floats");
                return nullptr;
            }
            widths[slot - first_texcoord_slot] = width;
            stride = width * sizeof(float);
        }
        streams.push_back({slot, stride, size});
        size += stride * data->num;
    }
    std::vector<std::byte> bytes(size);
    const auto count = static_cast<uint32_t>(data->num);
    write_streams(bytes.data(), streams, *data, count);
    const Buffer buffer = create_buffer(*device, bytes, flags, call);
    if (!buffer) return nullptr;
    return new gs_vertex_buffer{
        *device, std::move(data),          {device->device, buffer}, layout_for(*device, widths), std::move(streams),
        count,   (flags & GS_DYNAMIC) != 0};
}

PLANISH_OBS_EXPORT void gs_vertexbuffer_destroy(gs_vertbuffer_t* buffer) {
    if (buffer && buffer->device.vertex_buffer == buffer) buffer->device.vertex_buffer = nullptr;
    delete buffer;
}

PLANISH_OBS_EXPORT gs_indexbuffer_t* device_indexbuffer_create(gs_device_t* device, gs_index_type type, void* indices,
                                                               size_t count, uint32_t flags) {
    decltype(gs_index_buffer::data) data(indices, bfree);
    const size_t bytes = indices ? count * (type == GS_UNSIGNED_SHORT ? 2 : 4) : 0;
    const Buffer buffer = create_buffer(*device, {indices, bytes}, flags, "gs_indexbuffer_create");
    if (!buffer) return nullptr;
    return new gs_index_buffer{*device,
                               std::move(data),
                               {device->device, buffer},
                               type,
                               static_cast<uint32_t>(count),
                               static_cast<uint32_t>(bytes),
                               (flags & GS_DYNAMIC) != 0};
}

PLANISH_OBS_EXPORT void gs_indexbuffer_destroy(gs_indexbuffer_t* buffer) {
    if (buffer && buffer->device.index_buffer == buffer) buffer->device.index_buffer = nullptr;
    delete buffer;
}

PLANISH_OBS_EXPORT void device_load_vertexbuffer(gs_device_t* device, gs_vertbuffer_t* buffer) {
    device->vertex_buffer = buffer;
}

PLANISH_OBS_EXPORT void gs_vertexbuffer_flush(gs_vertbuffer_t* buffer) {
    flush(*buffer, *buffer->data);
}

PLANISH_OBS_EXPORT void gs_vertexbuffer_flush_direct(gs_vertbuffer_t* buffer, const gs_vb_data* data) {
    flush(*buffer, *data);
}

PLANISH_OBS_EXPORT gs_vb_data* gs_vertexbuffer_get_data(const gs_vertbuffer_t* buffer) {
    return buffer->data.get();
}

PLANISH_OBS_EXPORT void device_load_indexbuffer(gs_device_t* device, gs_indexbuffer_t* buffer) {
    device->index_buffer = buffer;
}

PLANISH_OBS_EXPORT void gs_indexbuffer_flush(gs_indexbuffer_t* buffer) {
    flush(*buffer, buffer->data.get());
}

PLANISH_OBS_EXPORT void gs_indexbuffer_flush_direct(gs_indexbuffer_t* buffer, const void* data) {
    flush(*buffer, data);
}

PLANISH_OBS_EXPORT void* gs_indexbuffer_get_data(const gs_indexbuffer_t* buffer) {
    return buffer->data.get();
}

PLANISH_OBS_EXPORT size_t gs_indexbuffer_get_num_indices(const gs_indexbuffer_t* buffer) {
    return buffer->count;
}

PLANISH_OBS_EXPORT gs_index_type gs_indexbuffer_get_type(const gs_indexbuffer_t* buffer) {
    return buffer->type;
}
