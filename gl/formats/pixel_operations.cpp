#include "formats/pixel_operations.h"

#include <bit>
#include <cmath>
#include <cstring>

#include "api/entry_point.h"
#include "api/rows.h"
#include "formats/client_image.h"

namespace planish::gl {
namespace {

constexpr GLsizei max_pixel_map_size = 256;

size_t map_index(GLenum name) {
    if (name < GL_PIXEL_MAP_I_TO_I || name > GL_PIXEL_MAP_A_TO_A) fail_enum(name, "pixel map");
    return name - GL_PIXEL_MAP_I_TO_I;
}

bool gives_indices(GLenum map) {
    return map <= GL_PIXEL_MAP_S_TO_S;
}

/// The size of a map that takes indices is a power of two.
double look_up_index(const std::vector<float>& map, double index) {
    return map[static_cast<int64_t>(saturate(std::round(index), -0x1p62, 0x1p62)) & (map.size() - 1)];
}

double look_up_color(const std::vector<float>& map, double color) {
    return map[std::lround(saturate(color) * static_cast<double>(map.size() - 1))];
}

template <typename T>
void pixel_transfer(Context& gl, GLenum name, T given) {
    PixelTransferModes& modes = gl.pixel_store.operations.modes;
    const auto value = static_cast<float>(given);
    switch (name) {
    case GL_RED_SCALE: modes.scale[0] = value; break;
    case GL_GREEN_SCALE: modes.scale[1] = value; break;
    case GL_BLUE_SCALE: modes.scale[2] = value; break;
    case GL_ALPHA_SCALE: modes.scale[3] = value; break;
    case GL_RED_BIAS: modes.bias[0] = value; break;
    case GL_GREEN_BIAS: modes.bias[1] = value; break;
    case GL_BLUE_BIAS: modes.bias[2] = value; break;
    case GL_ALPHA_BIAS: modes.bias[3] = value; break;
    case GL_DEPTH_SCALE: modes.depth_scale = value; break;
    case GL_DEPTH_BIAS: modes.depth_bias = value; break;
    case GL_INDEX_SHIFT: modes.index_shift = nearest_integer(given); break;
    case GL_INDEX_OFFSET: modes.index_offset = nearest_integer(given); break;
    case GL_MAP_COLOR: modes.map_color = value != 0; break;
    case GL_MAP_STENCIL: modes.map_stencil = value != 0; break;
    default: fail_enum(name, "parameter of glPixelTransfer");
    }
}

/// The number that stands for one in a map's entries, as the program gives them.
template <typename T>
double unit_of(GLenum map) {
    return std::is_integral_v<T> && !gives_indices(map) ? std::numeric_limits<T>::max() : 1;
}

template <typename T>
void pixel_map(Context& gl, GLenum name, GLsizei size, const T* values) {
    std::vector<float>& map = gl.pixel_store.operations.maps[map_index(name)];
    require(size >= 1 && size <= max_pixel_map_size, GL_INVALID_VALUE, "a pixel map has from 1 to {} entries, not {}",
            max_pixel_map_size, size);
    require(name > GL_PIXEL_MAP_I_TO_A || std::has_single_bit(static_cast<uint32_t>(size)), GL_INVALID_VALUE,
            "the size of a map from indices must be a power of two, not {}", size);
    const ClientImage source = unpacked_bytes(gl, values, size * sizeof(T));
    if (!source.has_pixels()) return;
    const OpenImage bytes(gl, source, Access::read);
    map.resize(size);
    for (size_t i = 0; i < map.size(); ++i) {
        T value;
        std::memcpy(&value, bytes.row(0) + i * sizeof value, sizeof value);
        map[i] = static_cast<float>(gives_indices(name) ? value : saturate(value / unit_of<T>(name)));
    }
}

template <typename T>
Command record_pixel_map(Context& gl, GLenum name, GLsizei size, const T* values) {
    const GLsizei bytes = size > 0 && size <= max_pixel_map_size ? size * sizeof(T) : 0;
    return record_bytes(gl, values, bytes,
                        [=](Context& gl, const void* copy) { pixel_map(gl, name, size, static_cast<const T*>(copy)); });
}

template <typename T>
void get_pixel_map_within(Context& gl, GLenum name, GLsizei limit, T* values) {
    const std::vector<float>& map = gl.pixel_store.operations.maps[map_index(name)];
    const ClientImage destination = packed_bytes(gl, values, map.size() * sizeof(T), limit);
    if (!destination.has_pixels()) return;
    const OpenImage bytes(gl, destination, Access::replace);
    for (size_t i = 0; i < map.size(); ++i) {
        const double number = map[i] * unit_of<T>(name);
        const auto value = static_cast<T>(
            std::is_integral_v<T> ? saturate(std::round(number), 0, std::numeric_limits<T>::max()) : number);
        std::memcpy(bytes.row(0) + i * sizeof value, &value, sizeof value);
    }
}

template <typename T>
void get_pixel_map(Context& gl, GLenum name, T* values) {
    get_pixel_map_within(gl, name, no_size_limit, values);
}

}  // namespace

bool PixelOperations::affect(const PixelLayout& layout) const {
    const PixelTransferModes plain;
    if (layout.has(Component::index)) return true;
    if (layout.is_color())
        return !layout.integer && (modes.scale != plain.scale || modes.bias != plain.bias || modes.map_color);
    return (layout.has(Component::depth) && (modes.depth_scale != 1 || modes.depth_bias != 0)) ||
           (layout.has(Component::stencil) && (modes.index_shift != 0 || modes.index_offset != 0 || modes.map_stencil));
}

void PixelOperations::apply(const PixelLayout& layout, std::span<Texel> texels) const {
    const auto map = [&](size_t name) -> const std::vector<float>& { return maps[name - GL_PIXEL_MAP_I_TO_I]; };
    const auto shifted = [&](double index) {
        return std::floor(std::ldexp(index, modes.index_shift)) + modes.index_offset;
    };
    const bool is_index = layout.has(Component::index), is_color = layout.is_color();
    for (Texel& texel : texels) {
        if (is_index) {
            const double index = shifted(texel[0]);
            for (size_t i = 0; i < 4; ++i) texel[i] = look_up_index(map(GL_PIXEL_MAP_I_TO_R + i), index);
        } else if (is_color) {
            for (size_t i = 0; i < 4; ++i) {
                texel[i] = texel[i] * modes.scale[i] + modes.bias[i];
                if (modes.map_color) texel[i] = look_up_color(map(GL_PIXEL_MAP_R_TO_R + i), texel[i]);
            }
        } else {
            texel[0] = texel[0] * modes.depth_scale + modes.depth_bias;
            texel[1] = shifted(texel[1]);
            if (modes.map_stencil) texel[1] = look_up_index(map(GL_PIXEL_MAP_S_TO_S), texel[1]);
        }
    }
}

const Table<EntryPoint> pixel_operation_calls = {
    GL_ENTRY(glPixelTransferf, pixel_transfer<GLfloat>, kind::legacy | kind::listed),
    GL_ENTRY(glPixelTransferi, pixel_transfer<GLint>, kind::legacy | kind::listed),
    GL_ENTRY(glPixelMapfv, pixel_map<GLfloat>, kind::legacy | kind::listed, record_pixel_map<GLfloat>),
    GL_ENTRY(glPixelMapuiv, pixel_map<GLuint>, kind::legacy | kind::listed, record_pixel_map<GLuint>),
    GL_ENTRY(glPixelMapusv, pixel_map<GLushort>, kind::legacy | kind::listed, record_pixel_map<GLushort>),
    GL_ENTRY(glGetPixelMapfv, get_pixel_map<GLfloat>, kind::legacy),
    GL_ENTRY(glGetPixelMapuiv, get_pixel_map<GLuint>, kind::legacy),
    GL_ENTRY(glGetPixelMapusv, get_pixel_map<GLushort>, kind::legacy),
    GL_ENTRY(glGetnPixelMapfv, get_pixel_map_within<GLfloat>, kind::legacy),
    GL_ENTRY(glGetnPixelMapuiv, get_pixel_map_within<GLuint>, kind::legacy),
    GL_ENTRY(glGetnPixelMapusv, get_pixel_map_within<GLushort>, kind::legacy),
};

#define MODE_QUERY(name, member) GL_STATE(name, compatibility, gl.pixel_store.operations.modes.member)
#define MAP_QUERY(name) GL_STATE(name##_SIZE, compatibility, gl.pixel_store.operations.maps[map_index(name)].size())
const Table<StateQuery> pixel_operation_queries = {
    MODE_QUERY(GL_RED_SCALE, scale[0]),
    MODE_QUERY(GL_GREEN_SCALE, scale[1]),
    MODE_QUERY(GL_BLUE_SCALE, scale[2]),
    MODE_QUERY(GL_ALPHA_SCALE, scale[3]),
    MODE_QUERY(GL_RED_BIAS, bias[0]),
    MODE_QUERY(GL_GREEN_BIAS, bias[1]),
    MODE_QUERY(GL_BLUE_BIAS, bias[2]),
    MODE_QUERY(GL_ALPHA_BIAS, bias[3]),
    MODE_QUERY(GL_DEPTH_SCALE, depth_scale),
    MODE_QUERY(GL_DEPTH_BIAS, depth_bias),
    MODE_QUERY(GL_INDEX_SHIFT, index_shift),
    MODE_QUERY(GL_INDEX_OFFSET, index_offset),
    MODE_QUERY(GL_MAP_COLOR, map_color),
    MODE_QUERY(GL_MAP_STENCIL, map_stencil),
    MAP_QUERY(GL_PIXEL_MAP_I_TO_I),
    MAP_QUERY(GL_PIXEL_MAP_S_TO_S),
    MAP_QUERY(GL_PIXEL_MAP_I_TO_R),
    MAP_QUERY(GL_PIXEL_MAP_I_TO_G),
    MAP_QUERY(GL_PIXEL_MAP_I_TO_B),
    MAP_QUERY(GL_PIXEL_MAP_I_TO_A),
    MAP_QUERY(GL_PIXEL_MAP_R_TO_R),
    MAP_QUERY(GL_PIXEL_MAP_G_TO_G),
    MAP_QUERY(GL_PIXEL_MAP_B_TO_B),
    MAP_QUERY(GL_PIXEL_MAP_A_TO_A),
    GL_STATE(GL_MAX_PIXEL_MAP_TABLE, compatibility, max_pixel_map_size),
};
#undef MAP_QUERY
#undef MODE_QUERY

const Table<AttributeGroup> pixel_operation_groups = {
    GL_SAVED(GL_PIXEL_MODE_BIT, gl.pixel_store.operations.modes),
};

}  // namespace planish::gl
