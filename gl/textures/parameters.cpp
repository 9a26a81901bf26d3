/// glTexParameter, glGetTexParameter and glGetTexLevelParameter.
#include <algorithm>

#include "api/entry_point.h"
#include "api/rows.h"
#include "formats/client_image.h"
#include "textures/buffer_texture.h"
#include "textures/parameter_values.h"
#include "textures/storage.h"
#include "textures/sub_image.h"

namespace planish::gl {
namespace {

constexpr TargetSet with_parameters = targets::all & ~set_of(TextureTarget::buffer);

GLenum checked_swizzle(GLenum value) {
    if (value != GL_ZERO && value != GL_ONE && (value < GL_RED || value > GL_ALPHA)) fail_enum(value, "swizzle");
    return value;
}

GLint checked_level_parameter(const TextureObject& texture, const ParameterValues& values) {
    require(values.integer() >= 0, GL_INVALID_VALUE, "the level {} is negative", values.integer());
    return texture.immutable ? std::min(values.integer(), texture.immutable_levels - 1) : values.integer();
}

bool is_legacy_parameter(GLenum name) {
    return name == GL_DEPTH_TEXTURE_MODE || name == GL_GENERATE_MIPMAP || name == GL_TEXTURE_PRIORITY ||
           name == GL_TEXTURE_RESIDENT;
}

/// False if the name is not one of those that only textures have.
bool store_own_parameter(TextureParameters& own, const TextureObject& texture, GLenum name,
                         const ParameterValues& values) {
    const GLenum value = values.enumerant();
    switch (name) {
    case GL_TEXTURE_BASE_LEVEL:
        own.base_level = checked_level_parameter(texture, values);
        require(values.integer() == 0 || info(texture.target).has_mips, GL_INVALID_OPERATION,
                "such a texture has only level 0");
        return true;
    case GL_TEXTURE_MAX_LEVEL: own.max_level = checked_level_parameter(texture, values); return true;
    case GL_TEXTURE_SWIZZLE_R:
    case GL_TEXTURE_SWIZZLE_G:
    case GL_TEXTURE_SWIZZLE_B:
    case GL_TEXTURE_SWIZZLE_A: own.swizzle[name - GL_TEXTURE_SWIZZLE_R] = checked_swizzle(value); return true;
    case GL_TEXTURE_SWIZZLE_RGBA:
        if (values.count != 4) return false;
        for (size_t i = 0; i < 4; ++i) own.swizzle[i] = checked_swizzle(values.enumerant(i));
        return true;
    case GL_DEPTH_STENCIL_TEXTURE_MODE:
        if (value != GL_DEPTH_COMPONENT && value != GL_STENCIL_INDEX) fail_enum(value, "depth and stencil mode");
        own.depth_stencil_mode = value;
        return true;
    case GL_DEPTH_TEXTURE_MODE:
        if (value != GL_RED && value != GL_LUMINANCE && value != GL_INTENSITY && value != GL_ALPHA)
            fail_enum(value, "depth texture mode");
        own.depth_mode = value;
        return true;
    case GL_GENERATE_MIPMAP: own.generate_mipmap = values.real() != 0; return true;
    case GL_TEXTURE_PRIORITY:
        own.priority = static_cast<float>(saturate(values.numbers[0] / (values.were_integers ? INT32_MAX : 1)));
        return true;
    default: return false;
    }
}

void check_api_has_parameter(const Context& gl, GLenum name) {
    if ((is_legacy_parameter(name) && !gl.is(Api::compatibility)) ||
        (name == GL_TEXTURE_SWIZZLE_RGBA && gl.is(Api::es)))
        fail_enum(name, "parameter of a texture in this kind of context");
}

void set_on_texture(Context& gl, By by, GLuint which, GLenum name, const ParameterValues& values) {
    TextureObject& texture = meant_texture(gl, by, which, with_parameters).texture;
    check_api_has_parameter(gl, name);
    TextureParameters changed = texture.parameters;
    if (store_own_parameter(changed, texture, name, values)) {
        const TextureParameters old = std::exchange(texture.parameters, changed);
        if (old != changed) touch(gl, texture);
        // Which levels a framebuffer may have depends on these.
        if (texture.attached && (old.base_level != changed.base_level || old.max_level != changed.max_level))
            gl.dirty |= dirty::framebuffer;
        return;
    }
    require(!info(texture.target).is_multisample, by == By::name ? GL_INVALID_OPERATION : GL_INVALID_ENUM,
            "a multisampled texture has no parameter {:#06x}", name);
    if (!set_sampler_parameter(gl, texture.sampler, texture.target, name, values))
        fail_enum(name, "parameter that this call sets");
}

template <By by, typename T>
void tex_parameter(Context& gl, GLuint which, GLenum name, T value) {
    set_on_texture(gl, by, which, name, {&value, 1});
}

template <By by, typename T, Integers integers = Integers::normalized>
void tex_parameters(Context& gl, GLuint which, GLenum name, const T* values) {
    if (values) set_on_texture(gl, by, which, name, {values, values_in_parameter(name), integers});
}

StateValue own_parameter(const TextureObject& texture, GLenum name) {
    const TextureParameters& own = texture.parameters;
    switch (name) {
    case GL_TEXTURE_BASE_LEVEL: return own.base_level;
    case GL_TEXTURE_MAX_LEVEL: return own.max_level;
    case GL_TEXTURE_SWIZZLE_R:
    case GL_TEXTURE_SWIZZLE_G:
    case GL_TEXTURE_SWIZZLE_B:
    case GL_TEXTURE_SWIZZLE_A: return own.swizzle[name - GL_TEXTURE_SWIZZLE_R];
    case GL_TEXTURE_SWIZZLE_RGBA: return own.swizzle;
    case GL_DEPTH_STENCIL_TEXTURE_MODE: return own.depth_stencil_mode;
    case GL_DEPTH_TEXTURE_MODE: return own.depth_mode;
    case GL_GENERATE_MIPMAP: return own.generate_mipmap;
    case GL_TEXTURE_PRIORITY: return StateValue::normalized(own.priority);
    case GL_TEXTURE_RESIDENT: return true;
    case GL_TEXTURE_TARGET: return info(texture.target).name;
    case GL_TEXTURE_IMMUTABLE_FORMAT: return texture.immutable;
    case GL_TEXTURE_IMMUTABLE_LEVELS: return texture.immutable_levels;
    case GL_TEXTURE_VIEW_MIN_LEVEL: return texture.view_first_level;
    case GL_TEXTURE_VIEW_NUM_LEVELS: return texture.view_levels;
    case GL_TEXTURE_VIEW_MIN_LAYER: return texture.view_first_layer;
    case GL_TEXTURE_VIEW_NUM_LAYERS: return texture.view_layers;
    case GL_IMAGE_FORMAT_COMPATIBILITY_TYPE: return GL_IMAGE_FORMAT_COMPATIBILITY_BY_SIZE;
    default: fail_enum(name, "parameter of a texture");
    }
}

template <By by, typename T, Integers integers = Integers::normalized>
void get_tex_parameter(Context& gl, GLuint which, GLenum name, T* values) {
    const TextureObject& texture = meant_texture(gl, by, which, with_parameters).texture;
    check_api_has_parameter(gl, name);
    if (!get_sampler_parameter(gl, texture.sampler, name, integers, values)) own_parameter(texture, name).store(values);
}

/// What an undefined image reports too, from a format that has nothing.
std::optional<StateValue> component_parameter(const Context& gl, const InternalFormat& format, GLenum name) {
    struct Row {
        GLenum size, type;
        uint8_t bits;
        Api apis = Api::any;
    };
    const Row rows[] = {
        {GL_TEXTURE_RED_SIZE, GL_TEXTURE_RED_TYPE, format.bits_of(Component::red)},
        {GL_TEXTURE_GREEN_SIZE, GL_TEXTURE_GREEN_TYPE, format.bits_of(Component::green)},
        {GL_TEXTURE_BLUE_SIZE, GL_TEXTURE_BLUE_TYPE, format.bits_of(Component::blue)},
        {GL_TEXTURE_ALPHA_SIZE, GL_TEXTURE_ALPHA_TYPE, format.bits_of(Component::alpha)},
        {GL_TEXTURE_DEPTH_SIZE, GL_TEXTURE_DEPTH_TYPE, format.bits_of(Component::depth)},
        {GL_TEXTURE_STENCIL_SIZE, GL_TEXTURE_STENCIL_SIZE, format.bits_of(Component::stencil)},
        {GL_TEXTURE_LUMINANCE_SIZE, GL_TEXTURE_LUMINANCE_TYPE, format.luminance_bits, Api::compatibility},
        {GL_TEXTURE_INTENSITY_SIZE, GL_TEXTURE_INTENSITY_TYPE, format.intensity_bits, Api::compatibility},
    };
    for (const Row& row : rows) {
        if (!gl.is(row.apis)) continue;
        if (name == row.size) return row.bits;
        if (name == row.type) return row.bits ? format.component_type : GL_NONE;
    }
    return {};
}

GLenum reported_format(const TextureImage& image) {
    if (!image.format) return GL_RGBA;
    const GLenum name = image.requested;
    const bool is_generic = (name >= GL_COMPRESSED_ALPHA && name <= GL_COMPRESSED_RGBA) || name == GL_COMPRESSED_RED ||
                            name == GL_COMPRESSED_RG;
    const bool is_generic_srgb = name >= GL_COMPRESSED_SRGB && name <= GL_COMPRESSED_SLUMINANCE_ALPHA;
    return is_generic ? image.format->base : is_generic_srgb ? image.format->name : name;
}

StateValue level_parameter(const Context& gl, const MeantTexture& meant, GLint level, GLenum name) {
    const TextureObject& texture = meant.texture;
    const bool is_buffer = texture.target == TextureTarget::buffer;
    const SubImage whole = whole_image({meant.texture, meant.face.value_or(0)}, level);
    const TextureImage& image = whole.image();
    const InternalFormat nothing;
    const InternalFormat& format = image.format ? *image.format : nothing;
    if (const std::optional<StateValue> value = component_parameter(gl, format, name)) return *value;
    switch (name) {
    case GL_TEXTURE_WIDTH: return is_buffer ? buffer_texture_width(gl, texture) : whole.size.width;
    case GL_TEXTURE_HEIGHT: return is_buffer ? 1 : whole.size.height;
    case GL_TEXTURE_DEPTH: return is_buffer ? 1 : whole.size.depth;
    case GL_TEXTURE_INTERNAL_FORMAT: return reported_format(image);
    case GL_TEXTURE_SHARED_SIZE: return format.name == GL_RGB9_E5 ? 5 : 0;
    case GL_TEXTURE_SAMPLES: return image.samples;
    case GL_TEXTURE_FIXED_SAMPLE_LOCATIONS: return image.fixed_sample_locations;
    case GL_TEXTURE_COMPRESSED: return format.is_compressed();
    case GL_TEXTURE_BUFFER_DATA_STORE_BINDING: return texture.buffer.name();
    case GL_TEXTURE_BUFFER_OFFSET: return texture.buffer_offset;
    case GL_TEXTURE_BUFFER_SIZE: return buffer_texture_size(texture);
    case GL_TEXTURE_BORDER:
        if (gl.is(Api::compatibility)) return image.border;
        break;
    case GL_TEXTURE_COMPRESSED_IMAGE_SIZE:
        if (gl.is(Api::es)) break;
        require(format.is_compressed() && !meant.is_proxy, GL_INVALID_OPERATION, "the image is not compressed");
        return stored_size(format.stored, image.size);
    default: break;
    }
    fail_enum(name, "parameter of a level");
}

template <By by, typename T>
void get_tex_level_parameter(Context& gl, GLuint which, GLint level, GLenum name, T* values) {
    const TargetSet allowed = (targets::all & ~set_of(TextureTarget::cube)) | targets::faces | targets::proxies;
    const MeantTexture meant = meant_texture(gl, by, which, with_cube_if(by, allowed));
    check_level(gl, meant.texture.target, level);
    level_parameter(gl, meant, level, name).store(values);
}

}  // namespace

const Table<EntryPoint> parameter_calls = {
    GL_ENTRY(glTexParameteri, tex_parameter<By::target, GLint>, kind::listed),
    GL_ENTRY(glTexParameterf, tex_parameter<By::target, GLfloat>, kind::listed),
    GL_ENTRY(glTexParameteriv, tex_parameters<By::target, GLint>, kind::listed, bytes_of_parameter<GLint>),
    GL_ENTRY(glTexParameterfv, tex_parameters<By::target, GLfloat>, kind::listed, bytes_of_parameter<GLfloat>),
    GL_ENTRY(glTexParameterIiv, tex_parameters<By::target, GLint, Integers::pure>, kind::listed,
             bytes_of_parameter<GLint>),
    GL_ENTRY(glTexParameterIuiv, tex_parameters<By::target, GLuint, Integers::pure>, kind::listed,
             bytes_of_parameter<GLuint>),
    GL_ENTRY(glTextureParameteri, tex_parameter<By::name, GLint>),
    GL_ENTRY(glTextureParameterf, tex_parameter<By::name, GLfloat>),
    GL_ENTRY(glTextureParameteriv, tex_parameters<By::name, GLint>),
    GL_ENTRY(glTextureParameterfv, tex_parameters<By::name, GLfloat>),
    GL_ENTRY(glTextureParameterIiv, tex_parameters<By::name, GLint, Integers::pure>),
    GL_ENTRY(glTextureParameterIuiv, tex_parameters<By::name, GLuint, Integers::pure>),
    GL_ENTRY(glGetTexParameteriv, get_tex_parameter<By::target, GLint>),
    GL_ENTRY(glGetTexParameterfv, get_tex_parameter<By::target, GLfloat>),
    GL_ENTRY(glGetTexParameterIiv, get_tex_parameter<By::target, GLint, Integers::pure>),
    GL_ENTRY(glGetTexParameterIuiv, get_tex_parameter<By::target, GLuint, Integers::pure>),
    GL_ENTRY(glGetTextureParameteriv, get_tex_parameter<By::name, GLint>),
    GL_ENTRY(glGetTextureParameterfv, get_tex_parameter<By::name, GLfloat>),
    GL_ENTRY(glGetTextureParameterIiv, get_tex_parameter<By::name, GLint, Integers::pure>),
    GL_ENTRY(glGetTextureParameterIuiv, get_tex_parameter<By::name, GLuint, Integers::pure>),
    GL_ENTRY(glGetTexLevelParameteriv, get_tex_level_parameter<By::target, GLint>),
    GL_ENTRY(glGetTexLevelParameterfv, get_tex_level_parameter<By::target, GLfloat>),
    GL_ENTRY(glGetTextureLevelParameteriv, get_tex_level_parameter<By::name, GLint>),
    GL_ENTRY(glGetTextureLevelParameterfv, get_tex_level_parameter<By::name, GLfloat>),
};

const Table<Extension> parameter_extensions = {
    {"GL_ARB_stencil_texturing", Api::desktop},
    {"GL_ARB_texture_swizzle", Api::desktop},
    {"GL_EXT_texture_swizzle", Api::desktop},
};

}  // namespace planish::gl
