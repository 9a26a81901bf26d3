// EGLSurfaces: windows, pixmaps and pbuffers.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <optional>

#include "device.h"
#include "egl/display.h"

namespace planish::gl::egl {
namespace {

struct SurfaceRequest {
    SurfaceDesc desc;
    bool largest_pbuffer = false;
};

void check_either(EGLAttrib value, EGLAttrib first, EGLAttrib second) {
    check(value == first || value == second, EGL_BAD_ATTRIBUTE);
}

uint32_t checked_size(EGLAttrib value) {
    check(value >= 0, EGL_BAD_PARAMETER);
    return static_cast<uint32_t>(value);
}

void read_pbuffer_attribute(SurfaceRequest& request, EGLAttrib name, EGLAttrib value) {
    switch (name) {
    case EGL_WIDTH: request.desc.size.width = checked_size(value); break;
    case EGL_HEIGHT: request.desc.size.height = checked_size(value); break;
    case EGL_LARGEST_PBUFFER: request.largest_pbuffer = value != EGL_FALSE; break;
    case EGL_MIPMAP_TEXTURE: break;
    // No config can be bound to a texture.
    case EGL_TEXTURE_FORMAT:
    case EGL_TEXTURE_TARGET: check(value == EGL_NO_TEXTURE, EGL_BAD_ATTRIBUTE); break;
    default: throw Failure{EGL_BAD_ATTRIBUTE};
    }
}

SurfaceRequest read_surface_request(const Config& config, EGLint type, const Attributes& attributes) {
    SurfaceRequest request{{.config = config, .double_buffered = type != EGL_PIXMAP_BIT}};
    for (const auto& [name, value] : attributes) {
        switch (name) {
        case EGL_GL_COLORSPACE:
            check_either(value, EGL_GL_COLORSPACE_LINEAR, EGL_GL_COLORSPACE_SRGB);
            check(value == EGL_GL_COLORSPACE_LINEAR || config.srgb_format != GL_NONE, EGL_BAD_MATCH);
            request.desc.encoding = value == EGL_GL_COLORSPACE_SRGB ? ColorEncoding::srgb : ColorEncoding::linear;
            break;
        case EGL_RENDER_BUFFER:
            check(type == EGL_WINDOW_BIT, EGL_BAD_ATTRIBUTE);
            check_either(value, EGL_BACK_BUFFER, EGL_SINGLE_BUFFER);
            request.desc.double_buffered = value == EGL_BACK_BUFFER;
            break;
        case EGL_VG_COLORSPACE:
            check_either(value, EGL_VG_COLORSPACE_sRGB, EGL_VG_COLORSPACE_LINEAR);
            check(value == EGL_VG_COLORSPACE_sRGB, EGL_BAD_MATCH);
            break;
        case EGL_VG_ALPHA_FORMAT:
            check_either(value, EGL_VG_ALPHA_FORMAT_NONPRE, EGL_VG_ALPHA_FORMAT_PRE);
            check(value == EGL_VG_ALPHA_FORMAT_NONPRE, EGL_BAD_MATCH);
            break;
        default: check(type == EGL_PBUFFER_BIT, EGL_BAD_ATTRIBUTE); read_pbuffer_attribute(request, name, value);
        }
    }
    return request;
}

EGLint bad_native_error(EGLint type) {
    return type == EGL_WINDOW_BIT ? EGL_BAD_NATIVE_WINDOW : EGL_BAD_NATIVE_PIXMAP;
}

std::unique_ptr<NativeDrawable> open_native(Display& display, uintptr_t native, EGLint type) {
    const EGLint bad_native = bad_native_error(type);
    check(native != 0 && (display.platform->surface_types() & type) != 0, bad_native);
    auto drawable = display.platform->open(native, type);
    if (drawable) return std::move(*drawable);
    check(drawable.error().code != ErrorCode::invalid_argument, bad_native);
    check(drawable.error().code != ErrorCode::format_mismatch, EGL_BAD_MATCH);
    fmt::print(stderr, "planish: {}\n", drawable.error().message);
    throw Failure{EGL_BAD_ALLOC};
}

EGLSurface create_native_surface(Display& display, EGLConfig handle, EGLint type, uintptr_t native,
                                 const Attributes& attributes) {
    check((display.platform->surface_types() & type) != 0, bad_native_error(type));
    const Config& config = checked_config(handle);
    check(config.can_be_shown(), EGL_BAD_MATCH);
    const SurfaceRequest request = read_surface_request(config, type, attributes);
    const auto is_taken = [&](const EglSurface& other) { return other.type == type && other.native == native; };
    check(!display.surfaces.find_if(is_taken), EGL_BAD_ALLOC);
    auto surface = std::make_shared<EglSurface>(request.desc, open_native(display, native, type));
    surface->config = &config;
    surface->type = type;
    surface->native = native;
    const DeviceLock lock;
    std::erase_if(display.native_surfaces, [](const auto& each) { return each.expired(); });
    display.native_surfaces.push_back(surface);
    return display.surfaces.add(std::move(surface));
}

template <typename Native>
EGLSurface create_from_handle(EGLDisplay handle, EGLConfig config, EGLint type, Native native, const EGLint* list) {
    return guarded([&] {
        const auto number = std::bit_cast<uintptr_t>(native);
        return create_native_surface(initialized_display(handle), config, type, number, Attributes(list));
    });
}

template <typename Attribute>
EGLSurface create_from_pointer(EGLDisplay handle, EGLConfig config, EGLint type, void* native, const Attribute* list) {
    return guarded([&] {
        Display& display = initialized_display(handle);
        const uintptr_t number = display.platform->native_handle(native);
        return create_native_surface(display, config, type, number, Attributes(list));
    });
}

/// Nothing for an attribute that only a pbuffer has, which leaves the program's variable alone.
std::optional<EGLint> surface_attribute(const Display& display, const EglSurface& surface, EGLint attribute) {
    const auto of_pbuffer = [&](EGLint value) {
        return surface.type == EGL_PBUFFER_BIT ? std::optional(value) : std::nullopt;
    };
    switch (attribute) {
    case EGL_CONFIG_ID: return config_attribute(display, *surface.config, attribute);
    case EGL_WIDTH: return static_cast<EGLint>(surface.native_size().width);
    case EGL_HEIGHT: return static_cast<EGLint>(surface.native_size().height);
    case EGL_GL_COLORSPACE:
        return surface.desc().encoding == ColorEncoding::srgb ? EGL_GL_COLORSPACE_SRGB : EGL_GL_COLORSPACE_LINEAR;
    case EGL_RENDER_BUFFER: return surface.desc().double_buffered ? EGL_BACK_BUFFER : EGL_SINGLE_BUFFER;
    case EGL_SWAP_BEHAVIOR: return surface.swap_behavior;
    case EGL_MULTISAMPLE_RESOLVE: return EGL_MULTISAMPLE_RESOLVE_DEFAULT;
    case EGL_HORIZONTAL_RESOLUTION:
    case EGL_VERTICAL_RESOLUTION:
    case EGL_PIXEL_ASPECT_RATIO: return EGL_UNKNOWN;
    case EGL_VG_ALPHA_FORMAT: return EGL_VG_ALPHA_FORMAT_NONPRE;
    case EGL_VG_COLORSPACE: return EGL_VG_COLORSPACE_sRGB;
    case EGL_LARGEST_PBUFFER: return of_pbuffer(surface.largest_pbuffer);
    case EGL_MIPMAP_LEVEL: return of_pbuffer(surface.mipmap_level);
    case EGL_MIPMAP_TEXTURE: return of_pbuffer(EGL_FALSE);
    case EGL_TEXTURE_FORMAT:
    case EGL_TEXTURE_TARGET: return of_pbuffer(EGL_NO_TEXTURE);
    default: throw Failure{EGL_BAD_ATTRIBUTE};
    }
}

EGLBoolean refuse_texture_image(EGLDisplay handle, EGLSurface surface, EGLint buffer) {
    return guarded([&] {
        check(initialized_display(handle).surface(surface)->type == EGL_PBUFFER_BIT, EGL_BAD_SURFACE);
        check(false, buffer == EGL_BACK_BUFFER ? EGL_BAD_MATCH : EGL_BAD_PARAMETER);
    });
}

}  // namespace

extern "C" {

EGLSurface eglCreateWindowSurface(EGLDisplay display, EGLConfig config, EGLNativeWindowType window,
                                  const EGLint* list) {
    return create_from_handle(display, config, EGL_WINDOW_BIT, window, list);
}

EGLSurface eglCreatePixmapSurface(EGLDisplay display, EGLConfig config, EGLNativePixmapType pixmap,
                                  const EGLint* list) {
    return create_from_handle(display, config, EGL_PIXMAP_BIT, pixmap, list);
}

EGLSurface eglCreatePlatformWindowSurface(EGLDisplay display, EGLConfig config, void* window, const EGLAttrib* list) {
    return create_from_pointer(display, config, EGL_WINDOW_BIT, window, list);
}

EGLSurface eglCreatePlatformWindowSurfaceEXT(EGLDisplay display, EGLConfig config, void* window, const EGLint* list) {
    return create_from_pointer(display, config, EGL_WINDOW_BIT, window, list);
}

EGLSurface eglCreatePlatformPixmapSurface(EGLDisplay display, EGLConfig config, void* pixmap, const EGLAttrib* list) {
    return create_from_pointer(display, config, EGL_PIXMAP_BIT, pixmap, list);
}

EGLSurface eglCreatePlatformPixmapSurfaceEXT(EGLDisplay display, EGLConfig config, void* pixmap, const EGLint* list) {
    return create_from_pointer(display, config, EGL_PIXMAP_BIT, pixmap, list);
}

EGLSurface eglCreatePbufferSurface(EGLDisplay handle, EGLConfig config_handle, const EGLint* list) {
    return guarded([&]() -> EGLSurface {
        Display& display = initialized_display(handle);
        const Config& config = checked_config(config_handle);
        SurfaceRequest request = read_surface_request(config, EGL_PBUFFER_BIT, Attributes(list));
        check(fit_to_device(request.desc.size) || request.largest_pbuffer, EGL_BAD_ALLOC);
        auto surface = std::make_shared<EglSurface>(request.desc, nullptr);
        surface->config = &config;
        surface->largest_pbuffer = request.largest_pbuffer;
        return display.surfaces.add(std::move(surface));
    });
}

/// Its only kind of buffer is OpenVG's.
EGLSurface eglCreatePbufferFromClientBuffer(EGLDisplay handle, EGLenum, EGLClientBuffer, EGLConfig config,
                                            const EGLint*) {
    return guarded([&]() -> EGLSurface {
        initialized_display(handle);
        checked_config(config);
        throw Failure{EGL_BAD_PARAMETER};
    });
}

EGLBoolean eglDestroySurface(EGLDisplay handle, EGLSurface surface) {
    return guarded([&] { check(initialized_display(handle).surfaces.remove(surface) != nullptr, EGL_BAD_SURFACE); });
}

EGLBoolean eglQuerySurface(EGLDisplay handle, EGLSurface surface_handle, EGLint attribute, EGLint* value) {
    return guarded([&] {
        const Display& display = initialized_display(handle);
        const auto surface = display.surface(surface_handle);
        const DeviceLock lock;
        const std::optional<EGLint> answer = surface_attribute(display, *surface, attribute);
        check(value != nullptr, EGL_BAD_PARAMETER);
        if (answer) *value = *answer;
    });
}

EGLBoolean eglSurfaceAttrib(EGLDisplay handle, EGLSurface surface_handle, EGLint attribute, EGLint value) {
    return guarded([&] {
        const auto surface = initialized_display(handle).surface(surface_handle);
        const DeviceLock lock;
        switch (attribute) {
        case EGL_MIPMAP_LEVEL: surface->mipmap_level = value; break;
        case EGL_MULTISAMPLE_RESOLVE:
            check(value != EGL_MULTISAMPLE_RESOLVE_BOX, EGL_BAD_MATCH);
            check(value == EGL_MULTISAMPLE_RESOLVE_DEFAULT, EGL_BAD_PARAMETER);
            break;
        case EGL_SWAP_BEHAVIOR:
            check(value == EGL_BUFFER_PRESERVED || value == EGL_BUFFER_DESTROYED, EGL_BAD_PARAMETER);
            surface->swap_behavior = value;
            break;
        default: throw Failure{EGL_BAD_ATTRIBUTE};
        }
    });
}

EGLBoolean eglBindTexImage(EGLDisplay display, EGLSurface surface, EGLint buffer) {
    return refuse_texture_image(display, surface, buffer);
}

EGLBoolean eglReleaseTexImage(EGLDisplay display, EGLSurface surface, EGLint buffer) {
    return refuse_texture_image(display, surface, buffer);
}

EGLBoolean eglSwapInterval(EGLDisplay handle, EGLint interval) {
    return guarded([&] {
        initialized_display(handle);
        check(current_egl_context() != nullptr, EGL_BAD_CONTEXT);
        check(current_binding().draw != nullptr, EGL_BAD_SURFACE);
        current_binding().draw->swap_interval = std::clamp(interval, 0, max_swap_interval);
    });
}

EGLBoolean eglSwapBuffers(EGLDisplay handle, EGLSurface surface_handle) {
    return guarded([&] {
        const auto surface = initialized_display(handle).surface(surface_handle);
        check(surface == current_binding().draw, EGL_BAD_SURFACE);
        surface->swap_buffers();
        check(!the_device().lost(), EGL_CONTEXT_LOST);
    });
}

/// Damage is a hint, and the whole frame is shown.
EGLBoolean eglSwapBuffersWithDamageKHR(EGLDisplay display, EGLSurface surface, const EGLint* rects, EGLint count) {
    return guarded([&] { check(count == 0 || (count > 0 && rects), EGL_BAD_PARAMETER); }) &&
           eglSwapBuffers(display, surface);
}

EGLBoolean eglSwapBuffersWithDamageEXT(EGLDisplay display, EGLSurface surface, const EGLint* rects, EGLint count) {
    return eglSwapBuffersWithDamageKHR(display, surface, rects, count);
}

EGLBoolean eglCopyBuffers(EGLDisplay handle, EGLSurface surface_handle, EGLNativePixmapType target) {
    return guarded([&] {
        Display& display = initialized_display(handle);
        const auto surface = display.surface(surface_handle);
        const auto pixmap = open_native(display, std::bit_cast<uintptr_t>(target), EGL_PIXMAP_BIT);
        const DeviceLock lock;
        check(surface->config->can_be_shown() && pixmap->size() == surface->size(), EGL_BAD_MATCH);
        flush_current();
        surface->copy_to(*pixmap);
    });
}

}  // extern "C"

}  // namespace planish::gl::egl
