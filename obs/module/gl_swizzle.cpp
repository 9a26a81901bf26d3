// SPDX-License-Identifier: GPL-2.0-or-later
/// The two OpenGL calls that linux-pipewire makes behind the renderer's back.
///
/// For RGBx frames it reads a texture's name through gs_texture_get_obj, binds that, and swaps red and blue with
/// glTexParameteri. It calls through pointers in libobsglad that only libobs-opengl fills, so they are filled here.
#include <dlfcn.h>

#include "textures.h"

namespace planish::obs {
namespace {

// From the OpenGL registry. The four parameters and the four colours each count up from red.
constexpr uint32_t gl_texture_swizzle_r = 0x8E42, gl_red = 0x1903;

/// One name serves, since the plugin asks, binds and unbinds in one go, under libobs's lock.
uint32_t texture_name = 1;
gs_texture* named_texture = nullptr;

void bind_texture(uint32_t /*target*/, uint32_t name) {
    if (name != texture_name) named_texture = nullptr;
}

void set_texture_parameter(uint32_t /*target*/, uint32_t parameter, int32_t value) {
    const uint32_t channel = parameter - gl_texture_swizzle_r, source = value - gl_red;
    if (!named_texture || channel > 3 || source > 3) return;
    constexpr Channel Swizzle::*channels[] = {&Swizzle::red, &Swizzle::green, &Swizzle::blue, &Swizzle::alpha};
    named_texture->swizzle.*channels[channel] = static_cast<Channel>(source);
}

template <typename Function>
void fill_pointer(void* library, const char* name, Function* function) {
    if (auto** pointer = static_cast<Function**>(dlsym(library, name))) *pointer = function;
}

}  // namespace
}  // namespace planish::obs

using namespace planish::obs;

PLANISH_OBS_EXPORT void* gs_texture_get_obj(gs_texture_t* texture) {
    if (void* glad = dlopen("libobsglad.so.1", RTLD_LAZY | RTLD_NOLOAD)) {
        fill_pointer(glad, "glad_glBindTexture", bind_texture);
        fill_pointer(glad, "glad_glTexParameteri", set_texture_parameter);
        dlclose(glad);
    }
    named_texture = texture;
    return &texture_name;
}
