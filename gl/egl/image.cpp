// EGLImages: one image of a texture or a renderbuffer, whose storage others can then take as their own.
#include "api/rows.h"
#include "egl/display.h"
#include "framebuffers/renderbuffer.h"
#include "textures/storage.h"
#include "textures/units.h"

namespace planish::gl::egl {

struct SharedImage {
    TextureImage image;
};

namespace {

struct ImageRequest {
    GLint level = 0;
    GLint slice = 0;
};

ImageRequest read_image_request(const Attributes& attributes) {
    ImageRequest request;
    for (const auto& [name, value] : attributes) {
        switch (name) {
        case EGL_GL_TEXTURE_LEVEL: request.level = static_cast<GLint>(value); break;
        case EGL_GL_TEXTURE_ZOFFSET: request.slice = static_cast<GLint>(value); break;
        case EGL_IMAGE_PRESERVED: break;
        default: throw Failure{EGL_BAD_PARAMETER};
        }
    }
    return request;
}

TextureImage texture_image(Context& gl, EGLenum target, GLuint name, const ImageRequest& request) {
    const uint32_t face = target - EGL_GL_TEXTURE_CUBE_MAP_POSITIVE_X;
    const bool is_face = face < 6;
    check(is_face || target == EGL_GL_TEXTURE_2D || target == EGL_GL_TEXTURE_3D, EGL_BAD_PARAMETER);
    const TextureTarget wanted = is_face                       ? TextureTarget::cube
                                 : target == EGL_GL_TEXTURE_2D ? TextureTarget::texture_2d
                                                               : TextureTarget::texture_3d;
    TextureObject* texture = gl.shared.textures.find(name);
    check(texture && texture->target == wanted, EGL_BAD_PARAMETER);
    check(texture->is_level_complete(0) && (request.level == 0 || texture->is_mipmap_complete()), EGL_BAD_PARAMETER);
    check(texture->is_level_complete(request.level), EGL_BAD_MATCH);
    // A slice of a volume cannot be sampled as a 2D texture on every back end.
    check(wanted != TextureTarget::texture_3d, EGL_BAD_MATCH);
    // The texture's levels must not need gathering later, which would move this one.
    if (texture->is_mipmap_complete()) gathered_view(gl, *texture, texture->levels());
    return placed_image(gl, *texture, request.level, is_face ? face : 0);
}

TextureImage renderbuffer_image(Context& gl, GLuint name) {
    const RenderbufferObject* renderbuffer = gl.shared.renderbuffers.find(name);
    check(renderbuffer && renderbuffer->image().has_texels() && renderbuffer->image().samples == 0, EGL_BAD_PARAMETER);
    return renderbuffer->image();
}

EGLImage create_image(EGLDisplay handle, EGLContext context_handle, EGLenum target, EGLClientBuffer buffer,
                      const Attributes& attributes) {
    Display& display = initialized_display(handle);
    const auto context = display.context(context_handle);
    const ImageRequest request = read_image_request(attributes);
    const auto name = static_cast<GLuint>(reinterpret_cast<uintptr_t>(buffer));
    const DeviceLock lock;
    Context& gl = context->gl();
    const bool is_renderbuffer = target == EGL_GL_RENDERBUFFER;
    const TextureImage image =
        is_renderbuffer ? renderbuffer_image(gl, name) : texture_image(gl, target, name, request);
    const auto is_sibling = [&](const SharedImage& other) {
        return other.image.storage == image.storage && other.image.mip == image.mip &&
               other.image.first_layer == image.first_layer;
    };
    check(!display.images.find_if(is_sibling), EGL_BAD_ACCESS);
    image.storage->has_siblings = true;
    return display.images.add(std::make_shared<SharedImage>(SharedImage{image}));
}

TextureImage image_to_take(GLeglImageOES handle) {
    const auto shared = current_egl_context() ? current_egl_context()->display->images.find(handle) : nullptr;
    require(shared != nullptr, GL_INVALID_VALUE, "it is not an EGLImage of the current display");
    return shared->image;
}

void texture_from_image(Context& gl, GLenum target, GLeglImageOES handle) {
    if (target != GL_TEXTURE_2D) fail_enum(target, "target for an EGLImage");
    const TextureImage image = image_to_take(handle);
    TextureObject& texture = gl.textures.units[gl.textures.active].texture(TextureTarget::texture_2d);
    require(!texture.immutable, GL_INVALID_OPERATION, "the texture's storage is immutable");
    texture.images.clear();
    define_image(gl, texture, 0, 0, image);
}

void renderbuffer_from_image(Context& gl, GLenum target, GLeglImageOES handle) {
    RenderbufferObject& renderbuffer = bound_renderbuffer(gl, target);
    const TextureImage image = image_to_take(handle);
    require(image.format->is_renderable(gl.api), GL_INVALID_OPERATION, "the image's format cannot be drawn to");
    define_renderbuffer(gl, renderbuffer, image);
}

const Table<EntryPoint> image_calls = {
    GL_ENTRY(glEGLImageTargetTexture2DOES, texture_from_image),
    GL_ENTRY(glEGLImageTargetRenderbufferStorageOES, renderbuffer_from_image),
};

const Table<Extension> egl_extensions = {
    {"GL_EXT_EGL_sync", Api::desktop},
    {"GL_OES_EGL_image"},
    {"GL_OES_EGL_sync", Api::es},
};

}  // namespace

extern "C" {

EGLImage eglCreateImage(EGLDisplay display, EGLContext context, EGLenum target, EGLClientBuffer buffer,
                        const EGLAttrib* list) {
    return guarded([&] { return create_image(display, context, target, buffer, Attributes(list)); });
}

EGLImageKHR eglCreateImageKHR(EGLDisplay display, EGLContext context, EGLenum target, EGLClientBuffer buffer,
                              const EGLint* list) {
    return guarded([&] { return create_image(display, context, target, buffer, Attributes(list)); });
}

EGLBoolean eglDestroyImage(EGLDisplay display, EGLImage image) {
    return guarded([&] { check(initialized_display(display).images.remove(image) != nullptr, EGL_BAD_PARAMETER); });
}

EGLBoolean eglDestroyImageKHR(EGLDisplay display, EGLImageKHR image) {
    return eglDestroyImage(display, image);
}

}  // extern "C"

}  // namespace planish::gl::egl
