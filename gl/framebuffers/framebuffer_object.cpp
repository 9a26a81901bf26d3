// A framebuffer's life, its bindings and its parameters.
#include "framebuffers/framebuffer_object.h"

#include <algorithm>
#include <bit>

#include "api/entry_point.h"
#include "api/rows.h"
#include "objects/name_calls.h"
#include "planish/device.h"
#include "state/render_state.h"
#include "surface/surface.h"

namespace planish::gl {
namespace {

Ref<FramebufferObject> make_default_framebuffer() {
    Ref<FramebufferObject> framebuffer = make_ref<FramebufferObject>();
    framebuffer->draw_buffers[0] = GL_NONE;
    framebuffer->read_buffer = GL_NONE;
    return framebuffer;
}

void bind_for_drawing(Context& gl, FramebufferObject* framebuffer) {
    if (gl.framebuffers.draw.get() == framebuffer) return;
    gl.framebuffers.draw = framebuffer;
    gl.dirty |= dirty::framebuffer;
}

Names<FramebufferObject>& framebuffer_names(Context& gl) {
    return gl.framebuffers.names;
}

void delete_framebuffers(Context& gl, GLsizei count, const GLuint* names) {
    Framebuffers& all = gl.framebuffers;
    for (const GLuint name : name_list(count, names)) {
        if (all.draw.name() == name) bind_for_drawing(gl, all.default_draw.get());
        if (all.read.name() == name) all.read = all.default_read;
        all.names.erase(name);
    }
}

void bind_framebuffer(Context& gl, GLenum target, GLuint name) {
    Framebuffers& all = gl.framebuffers;
    bound_framebuffer(gl, target);
    FramebufferObject* framebuffer = all.names.find(name);
    if (name != 0 && !framebuffer) {
        require(gl.is(Api::not_core) || all.names.in_use(name), GL_INVALID_OPERATION,
                "{} is not a name from glGenFramebuffers", name);
        framebuffer = &all.names.create(name);
    }
    if (target != GL_READ_FRAMEBUFFER) bind_for_drawing(gl, framebuffer ? framebuffer : all.default_draw.get());
    if (target != GL_DRAW_FRAMEBUFFER) all.read = framebuffer ? framebuffer : all.default_read.get();
}

uint32_t most_default_samples(const Context& gl) {
    return std::bit_floor(gl.device.info().sample_counts_without_targets);
}

struct DefaultParameter {
    GLint FramebufferDefaults::*field = nullptr;
    uint32_t limit = 0;
};

/// It has no field if there is no such parameter.
DefaultParameter find_default_parameter(const Context& gl, GLenum name) {
    const auto side = static_cast<uint32_t>(largest_target(gl));
    switch (name) {
    case GL_FRAMEBUFFER_DEFAULT_WIDTH: return {&FramebufferDefaults::width, side};
    case GL_FRAMEBUFFER_DEFAULT_HEIGHT: return {&FramebufferDefaults::height, side};
    case GL_FRAMEBUFFER_DEFAULT_SAMPLES: return {&FramebufferDefaults::samples, most_default_samples(gl)};
    case GL_FRAMEBUFFER_DEFAULT_FIXED_SAMPLE_LOCATIONS: return {&FramebufferDefaults::fixed_sample_locations, 1};
    case GL_FRAMEBUFFER_DEFAULT_LAYERS:
        return {gl.is(Api::desktop) ? &FramebufferDefaults::layers : nullptr, gl.device.info().max_texture_layers};
    default: return {};
    }
}

void set_default_parameter(Context& gl, FramebufferObject& framebuffer, GLenum name, GLint value) {
    const DefaultParameter parameter = find_default_parameter(gl, name);
    if (!parameter.field) fail_enum(name, "framebuffer parameter");
    require(!framebuffer.is_default(), GL_INVALID_OPERATION, "the default framebuffer has no such parameter");
    if (name == GL_FRAMEBUFFER_DEFAULT_FIXED_SAMPLE_LOCATIONS) value = value != 0;
    require(static_cast<uint32_t>(value) <= parameter.limit, GL_INVALID_VALUE, "{} is not from 0 to {}", value,
            parameter.limit);
    framebuffer.defaults.*parameter.field = value;
    gl.dirty |= dirty::framebuffer;
}

StateValue parameter_of(Context& gl, const FramebufferObject& framebuffer, GLenum name) {
    const DefaultParameter parameter = find_default_parameter(gl, name);
    if (!parameter.field && gl.is(Api::es)) fail_enum(name, "framebuffer parameter");
    if (!parameter.field) return framebuffer_property(gl, framebuffer, name);
    require(!framebuffer.is_default(), GL_INVALID_OPERATION, "the default framebuffer has no such parameter");
    return framebuffer.defaults.*parameter.field;
}

void get_framebuffer_parameter(Context& gl, const FramebufferObject& framebuffer, GLenum name, GLint* value) {
    parameter_of(gl, framebuffer, name).store(value);
}

}  // namespace

Framebuffers::Framebuffers(const Context& gl)
    : default_draw(make_default_framebuffer()),
      default_read(make_default_framebuffer()),
      draw(default_draw),
      read(default_read),
      srgb_writes(gl.is(Api::es)) {}

FramebufferObject& bound_framebuffer(Context& gl, GLenum target) {
    if (target == GL_READ_FRAMEBUFFER) return *gl.framebuffers.read;
    if (target != GL_DRAW_FRAMEBUFFER && target != GL_FRAMEBUFFER) fail_enum(target, "framebuffer target");
    return *gl.framebuffers.draw;
}

FramebufferObject& named_framebuffer(Context& gl, GLuint name) {
    if (name == 0) return *gl.framebuffers.default_draw;
    FramebufferObject* framebuffer = gl.framebuffers.names.find(name);
    require(framebuffer, GL_INVALID_OPERATION, "{} is not a framebuffer; bind a name once to make it one", name);
    return *framebuffer;
}

FramebufferObject& named_read_framebuffer(Context& gl, GLuint name) {
    return name == 0 ? *gl.framebuffers.default_read : named_framebuffer(gl, name);
}

void set_surfaces(Context& gl, const std::shared_ptr<Surface>& draw, const std::shared_ptr<Surface>& read) {
    Framebuffers& all = gl.framebuffers;
    all.default_draw->surface = draw;
    all.default_read->surface = read;
    gl.dirty |= dirty::framebuffer;
    if (!draw || !read) return;
    draw->doubt_size();
    read->doubt_size();
    if (std::exchange(all.has_had_surface, true)) return;

    const auto first_buffer = [&](const Surface& surface) -> GLenum {
        return surface.desc().double_buffered || gl.is(Api::es) ? GL_BACK : GL_FRONT;
    };
    all.default_draw->draw_buffers[0] = first_buffer(*draw);
    all.default_draw->read_buffer = first_buffer(*draw);
    all.default_read->read_buffer = first_buffer(*read);
    const WindowSize size = draw->native_size();
    fit_to_surface(gl, size.width, size.height);
}

Surface* draw_surface(const Context& gl) {
    return gl.framebuffers.default_draw->surface.get();
}

void flush_front_buffer(Context& gl) {
    Surface* surface = draw_surface(gl);
    // The next draw must mark the front again.
    if (surface && surface->flush_front()) gl.dirty |= dirty::framebuffer;
}

const Table<EntryPoint> framebuffer_calls = {
    GL_ENTRY(glGenFramebuffers, generate_names<framebuffer_names>),
    GL_ENTRY(glCreateFramebuffers, create_objects<framebuffer_names>),
    GL_ENTRY(glDeleteFramebuffers, delete_framebuffers),
    GL_ENTRY(glIsFramebuffer, is_object<framebuffer_names>),
    GL_ENTRY(glBindFramebuffer, bind_framebuffer),
    GL_ENTRY(glFramebufferParameteri, on_bound_framebuffer<set_default_parameter>),
    GL_ENTRY(glNamedFramebufferParameteri, on_named_framebuffer<set_default_parameter>),
    GL_ENTRY(glGetFramebufferParameteriv, on_bound_framebuffer<get_framebuffer_parameter>),
    GL_ENTRY(glGetNamedFramebufferParameteriv, on_named_framebuffer<get_framebuffer_parameter>),
};

const Table<StateQuery> framebuffer_queries = {
    GL_STATE(GL_DRAW_FRAMEBUFFER_BINDING, any, gl.framebuffers.draw.name()),
    GL_STATE(GL_READ_FRAMEBUFFER_BINDING, any, gl.framebuffers.read.name()),
    GL_STATE(GL_MAX_COLOR_ATTACHMENTS, any, max_targets),
    GL_STATE(GL_MAX_FRAMEBUFFER_WIDTH, any, largest_target(gl)),
    GL_STATE(GL_MAX_FRAMEBUFFER_HEIGHT, any, largest_target(gl)),
    GL_STATE(GL_MAX_FRAMEBUFFER_LAYERS, desktop, gl.device.info().max_texture_layers),
    GL_STATE(GL_MAX_FRAMEBUFFER_SAMPLES, any, most_default_samples(gl)),
};

const Table<LabelledKind> framebuffer_labels = {{GL_FRAMEBUFFER, find_object<framebuffer_names>}};

const Table<Extension> framebuffer_extensions = {
    {"GL_ARB_framebuffer_no_attachments", Api::desktop},
    {"GL_ARB_framebuffer_object", Api::desktop},
    {"GL_ARB_framebuffer_sRGB", Api::desktop},
    {"GL_ARB_texture_multisample", Api::desktop},
    {"GL_EXT_color_buffer_float", Api::es},
    {"GL_EXT_color_buffer_half_float", Api::es},
    {"GL_EXT_float_blend", Api::es, [](const Device& device) { return device.support(Format::rgba32_float).blend; }},
    {"GL_EXT_framebuffer_blit", Api::desktop},
    {"GL_EXT_framebuffer_multisample", Api::desktop},
    {"GL_EXT_framebuffer_object", Api::compatibility},
    {"GL_EXT_framebuffer_sRGB", Api::desktop},
    {"GL_EXT_packed_depth_stencil", Api::desktop},
    {"GL_EXT_sRGB_write_control", Api::es},
    {"GL_OES_depth24", Api::es},
    {"GL_OES_fbo_render_mipmap", Api::es},
    {"GL_OES_packed_depth_stencil", Api::es},
    {"GL_OES_rgb8_rgba8", Api::es},
    {"GL_OES_surfaceless_context", Api::es},
};

}  // namespace planish::gl
