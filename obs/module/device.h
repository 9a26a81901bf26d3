// SPDX-License-Identifier: GPL-2.0-or-later
/// What libobs calls a device: Planish's, and the state that libobs sets piece by piece between draws.
///
/// libobs holds one lock around every call into a module, which gives the context its one thread at a time.
#pragma once

#include <graphics/graphics.h>
#include <graphics/matrix4.h>
#include <util/base.h>
// libobs's declarations check each definition's signature. They need graphics.h, and OBS 32 does not install them.
#if __has_include(<graphics/device-exports.h>)
#include <graphics/device-exports.h>
#endif

#include <array>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <unordered_map>
#include <utility>
#include <vector>

#include "planish/device.h"

/// Marks a function of libobs's contract. libobs exports many of the same names, so the module links with -Bsymbolic.
/// It must define even the optional ones among them: dlsym would find libobs's own, which would then call itself.
#define PLANISH_OBS_EXPORT extern "C" __attribute__((visibility("default")))

namespace planish::obs {

class GlContext;
struct Program;

/// The floats in each of a vertex's texture coordinates. Each has a vertex buffer slot, after four other streams.
using TexcoordWidths = std::array<uint8_t, max_vertex_buffers - 4>;

struct Blend {
    bool enabled = true;
    BlendEquation color;
    BlendEquation alpha;
    uint8_t write_mask = 0xF;
};

/// Passes a value on, or logs its error and gives the empty value, which is how libobs hears of failure.
template <typename T>
T or_log(Result<T> result, const char* call) {
    if (result) return *std::move(result);
    blog(LOG_ERROR, "%s (Planish): %s", call, result.error().message.c_str());
    return {};
}

/// Logs a caller's mistake, and returns false.
inline bool refuse(const char* call, const char* fault) {
    blog(LOG_ERROR, "%s (Planish): %s", call, fault);
    return false;
}

/// Destroys a handle when it goes.
template <typename Handle>
class Owned {
public:
    Owned(const Device& device, Handle handle) : device_(device), handle_(handle) {}
    Owned(const Owned&) = delete;
    Owned& operator=(const Owned&) = delete;
    ~Owned() { device_.destroy(handle_); }

    Handle operator*() const { return handle_; }
    void reset(Handle handle) { device_.destroy(std::exchange(handle_, handle)); }

private:
    const Device& device_;
    Handle handle_;
};

}  // namespace planish::obs

struct gs_device {
    explicit gs_device(planish::Device opened) : device(std::move(opened)), gpu(device.context()) {}

    planish::Device device;
    planish::Context& gpu;
    uint64_t frame = 0;

    /// By source text. An effect repeats its vertex shader in every pass, and most effects have the same one.
    std::unordered_map<std::string, std::weak_ptr<planish::obs::Program>> programs;
    std::map<planish::obs::TexcoordWidths, planish::InputLayout> layouts;

    gs_shader* vertex_shader = nullptr;
    gs_shader* pixel_shader = nullptr;
    gs_vertex_buffer* vertex_buffer = nullptr;
    gs_index_buffer* index_buffer = nullptr;
    uint32_t bound_streams = 0;  ///< A bit for each slot of the context that holds a vertex buffer.

    /// Where either target is null, the swap chain's stands in.
    gs_texture* target = nullptr;
    gs_zstencil_buffer* zstencil = nullptr;
    gs_swap_chain* swap_chain = nullptr;
    uint16_t target_face = 0;
    gs_color_space color_space = GS_CS_SRGB;
    bool framebuffer_srgb = false;

    planish::obs::Blend blend;
    gs_cull_mode cull_mode = GS_BACK;
    bool depth_test = true;
    bool stencil_test = false;
    planish::DepthStencilState depth_stencil{
        .depth = planish::Compare::less, .front = {planish::Compare::always}, .back = {planish::Compare::always}};
    gs_rect viewport{};
    bool has_scissor = false;

    matrix4 projection{};
    std::vector<matrix4> projection_stack;

    /// For the PipeWire plugin on Linux: see gl_context.cpp.
    std::shared_ptr<planish::obs::GlContext> gl_context;
    gs_texture* lent_to_gl = nullptr;
    bool warned_of_gl = false;
    std::thread::id opening_thread = std::this_thread::get_id();
};
