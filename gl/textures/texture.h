/// Texture objects and their images.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "formats/pixel_transfer.h"
#include "textures/sampler.h"

namespace planish::gl {

/// A 1D texture is one of Planish's 1D textures, and a rectangle is a 2D one.
enum class TextureTarget : uint8_t {
    texture_1d,
    texture_2d,
    texture_3d,
    cube,
    rectangle,
    array_1d,
    array_2d,
    cube_array,
    buffer,
    multisample,
    multisample_array,
};
inline constexpr size_t texture_target_count = 11;

/// Enough for 16,384 texels on a side.
inline constexpr GLint max_texture_levels = 15;

struct TargetInfo {
    GLenum name;
    GLenum proxy;
    Api apis;
    TextureType type;
    uint8_t axes;        ///< Those that shrink from level to level.
    uint8_t dimensions;  ///< As in glTexImage2D. One beyond the axes counts layers.
    bool has_mips;
    bool is_multisample;

    bool is_array() const { return dimensions > axes; }
    /// Slices and faces count as layers.
    bool has_layers() const { return axes == 3 || is_array() || type == TextureType::cube; }
};

const TargetInfo& info(TextureTarget target);

/// What glBindTexture takes in this context. That leaves out faces and proxies.
std::optional<TextureTarget> find_texture_target(const Context& gl, GLenum name);

/// From 0 to 5, if the name is that of a cube's face.
inline std::optional<uint32_t> find_face(GLenum name) {
    const uint32_t face = name - GL_TEXTURE_CUBE_MAP_POSITIVE_X;
    return face < 6 ? std::optional(face) : std::nullopt;
}

/// The largest first level, with its layers.
Extent largest_extent(const Context& gl, TextureTarget target);
/// How many levels a texture of that size has. A level from this on is GL_INVALID_VALUE.
GLint level_limit(const Context& gl, TextureTarget target);

class TextureStorage;

/// One level, with all its layers, or one face of one level.
struct TextureImage {
    const InternalFormat* format = nullptr;  ///< Null until it is defined.
    GLenum requested = GL_NONE;              ///< The internal format as the program named it.
    Extent size{0, 0, 0};                    ///< Without the border. The height of a 1D array counts its layers.
    GLint border = 0;                        ///< Its texels are not kept.
    uint32_t samples = 0;
    bool fixed_sample_locations = true;

    std::shared_ptr<TextureStorage> storage;  ///< Null until something needs its texels.
    uint32_t mip = 0;                         ///< This and the next say where in the storage it is.
    uint32_t first_layer = 0;

    bool has_texels() const { return format && !size.empty(); }
};

/// What glTexParameter sets beyond the SamplerState.
struct TextureParameters {
    GLint base_level = 0;
    GLint max_level = 1000;
    std::array<GLenum, 4> swizzle{GL_RED, GL_GREEN, GL_BLUE, GL_ALPHA};
    GLenum depth_mode = GL_RED;
    GLenum depth_stencil_mode = GL_DEPTH_COMPONENT;
    bool generate_mipmap = false;
    float priority = 1;

    bool operator==(const TextureParameters&) const = default;
};

/// What a shader's sampler returns.
enum class SamplerKind : uint8_t { real, sint, uint, shadow };

/// What to bind for a shader's sampler: the buffer for a buffer texture, and otherwise the view and the sampler.
struct SampledTexture {
    TextureView view;
    Sampler sampler;
    BufferView buffer;
};

/// What fixed function must know of a texture.
struct EnabledTexture {
    TextureTarget target{};
    GLenum base_format = GL_RGBA;  ///< For depth, its GL_DEPTH_TEXTURE_MODE.
    bool compares = false;         ///< It is to be sampled as SamplerKind::shadow, which gives one number.
    uint8_t clamped_axes = 0;      ///< A bit for each coordinate that must be brought into the range from 0 to 1.
};

struct LevelRange {
    GLint first = 0, last = 0;
};

struct TextureObject : Object {
    TextureObject(const Context& gl, TextureTarget of);
    ~TextureObject() override;

    /// An image that is not defined has no format.
    const TextureImage& image(GLint level, uint32_t face = 0) const;
    uint32_t face_count() const { return target == TextureTarget::cube ? 6 : 1; }
    /// The slices, layers or faces of a level, which a framebuffer or an image unit can take one at a time.
    uint32_t layer_count(GLint level) const;

    /// From the base level to the last that a complete chain would have.
    LevelRange levels() const;
    /// Whether a level has texels and, in a cube, six faces alike.
    bool is_level_complete(GLint level) const;
    bool is_mipmap_complete() const;
    /// Whether it has all the images that such filters read, whatever their format.
    bool has_levels_for(const SamplerState& state) const;

    const TextureTarget target;
    SamplerState sampler;
    TextureParameters parameters;
    std::vector<TextureImage> images;  ///< By level, then by face.

    bool immutable = false;
    GLint immutable_levels = 0;  ///< As OpenGL reports them: a view has those of its original.
    GLint view_levels = 0;
    GLint view_first_level = 0;
    GLint view_first_layer = 0;
    GLint view_layers = 0;

    bool attached = false;       ///< A framebuffer has had it.
    bool as_image = false;       ///< An image unit has had it.
    bool reinterpreted = false;  ///< A shader has had it in another format.

    /// Of a buffer texture, whose format is that of its first image.
    Ref<BufferObject> buffer;
    GLintptr buffer_offset = 0;
    GLsizeiptr buffer_size = 0;  ///< Zero: all of it.

    /// The last answer of sampled_texture, and what it was asked.
    struct {
        bool valid = false;
        SamplerKind kind{};
        float unit_lod_bias = 0;
        uint32_t sampler_generation = 0;
        uint64_t sampler_stamp = 0;
        SampledTexture answer;
    } sampled;
    /// Likewise of enabled_texture.
    struct {
        bool valid = false;
        uint64_t sampler_stamp = 0;
        std::optional<EnabledTexture> answer;
    } enabled;
};

/// What a framebuffer draws to or reads: one layer, slice or face of a level that has texels, or all of them. It is
/// good until dirty::framebuffer is set. To attach all the faces of a cube, the level must be complete.
TextureView attachment_view(Context& gl, TextureObject& texture, GLint level, std::optional<uint32_t> layer);

}  // namespace planish::gl
