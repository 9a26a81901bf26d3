// SPDX-License-Identifier: GPL-2.0-or-later
/// libobs's vertex and index buffers. Each owns the arrays that it was made from, which callers edit and then flush.
#pragma once

#include "device.h"

namespace planish::obs {

/// One of libobs's arrays of attributes, and where it lies in the buffer that holds them all.
struct Stream {
    uint32_t slot, stride, offset;
};

/// Sets the context's input layout and vertex buffers. Attributes that `buffer` lacks read as zero.
void bind(gs_device& device, const gs_vertex_buffer* buffer);

}  // namespace planish::obs

struct gs_vertex_buffer {
    gs_device& device;
    std::unique_ptr<gs_vb_data, decltype(&gs_vbdata_destroy)> data;
    planish::obs::Owned<planish::Buffer> handle;
    planish::InputLayout layout;
    std::vector<planish::obs::Stream> streams;
    uint32_t capacity;  ///< In vertices. Callers lower `data->num` to flush fewer.
    bool dynamic;
};

struct gs_index_buffer {
    gs_device& device;
    std::unique_ptr<void, decltype(&bfree)> data;
    planish::obs::Owned<planish::Buffer> handle;
    gs_index_type type;
    uint32_t count;
    uint32_t bytes;
    bool dynamic;
};
