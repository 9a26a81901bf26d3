/// OpenGL's internal formats, and what stores each.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <utility>

#include "context.h"
#include "formats/pixel_layout.h"
#include "planish/resources.h"

namespace planish::gl {

namespace trait {
enum : uint16_t {
    core = 1,    ///< The core profile has it.
    legacy = 2,  ///< Of the desktop's profiles, only the compatibility one has it.
    es = 4,      ///< OpenGL ES has it, or one of its extensions.
    draws = 8,   ///< The desktop lets a framebuffer have it.
    es_draws = 16,
    buffer = 32,  ///< A buffer texture may have it.
    image = 64,   ///< An image unit may have it.
    es_image = 128,
};
}  // namespace trait

/// A sized or a specific compressed format. Its channels are stored in order from red, so that luminance and alpha are
/// red and green. A stored channel that the base format lacks, such as the alpha of GL_RGB8, holds anything.
struct InternalFormat {
    GLenum name = GL_NONE;
    GLenum base = GL_NONE;
    Format stored = Format::none;
    uint16_t traits = 0;
    GLenum view_class = GL_NONE;  ///< Formats of one class can be views of each other.

    /// GL_UNSIGNED_NORMALIZED, GL_SIGNED_NORMALIZED, GL_FLOAT, GL_INT or GL_UNSIGNED_INT. With depth, that of depth.
    GLenum component_type = GL_NONE;
    /// Red, green, blue, alpha, depth and stencil, as glGetTexLevelParameter reports them.
    std::array<uint8_t, 6> bits{};
    uint8_t luminance_bits = 0;
    uint8_t intensity_bits = 0;
    Swizzle swizzle{};        ///< Makes what is stored look as the base format does to a shader. Colour only.
    PixelLayout layout{};     ///< Of what is stored, unless it is compressed. With depth, it is that of depth alone.
    FormatSupport support{};  ///< The device's, for `stored`.
    /// If its alpha is stored in another channel, where no draw can put it: the same format in four channels.
    const InternalFormat* drawable = nullptr;

    uint8_t bits_of(Component component) const { return bits[static_cast<size_t>(component)]; }
    bool has_depth() const { return base == GL_DEPTH_COMPONENT || base == GL_DEPTH_STENCIL; }
    bool has_stencil() const { return base == GL_STENCIL_INDEX || base == GL_DEPTH_STENCIL; }
    bool has_alpha() const { return bits_of(Component::alpha) != 0 || intensity_bits != 0; }
    bool is_color() const { return !has_depth() && !has_stencil(); }
    bool is_integer() const { return is_color() && (component_type == GL_INT || component_type == GL_UNSIGNED_INT); }
    bool is_srgb() const { return info(stored).kind == FormatKind::srgb; }
    bool is_compressed() const { return info(stored).block_edge > 1; }

    /// Its texels in a buffer, where three words are not padded with a fourth.
    Format in_buffer() const;
    /// Whether the API calls it colour-, depth- or stencil-renderable.
    bool is_renderable(Api api) const { return (traits & (api == Api::es ? trait::es_draws : trait::draws)) != 0; }
    /// Whether it can be drawn to. A renderable format that cannot makes a framebuffer GL_FRAMEBUFFER_UNSUPPORTED.
    bool can_be_target() const { return support.target && (swizzle.alpha == Channel::alpha || !has_alpha()); }
    /// The smallest sample count that it has of at least so many, or zero if it has none. Asking for 1 gets several.
    uint32_t samples_for(uint32_t requested) const;
};

/// What an `internalformat` argument means in this context, or null. An unsized or generic name gives a sized format.
const InternalFormat* find_internal_format(const Context& gl, GLenum name);

/// The same, but null for an unsized or generic name too.
const InternalFormat* find_sized_format(const Context& gl, GLenum name);
/// A format that is known to be in the table, whichever API has it.
const InternalFormat& internal_format(GLenum sized_name);

std::span<const InternalFormat> all_internal_formats();

/// The format and type that hold its texels best, for GL_IMPLEMENTATION_COLOR_READ_FORMAT and its kin.
std::pair<GLenum, GLenum> natural_pixel_format(const InternalFormat& format);

}  // namespace planish::gl
