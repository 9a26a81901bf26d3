/// glGenerateMipmap and GL_GENERATE_MIPMAP.
#include <algorithm>
#include <cmath>

#include "api/entry_point.h"
#include "api/rows.h"
#include "formats/block_encoder.h"
#include "formats/client_image.h"
#include "formats/stored_texels.h"
#include "planish/context.h"
#include "textures/lent_slices.h"
#include "textures/storage.h"
#include "textures/sub_image.h"

namespace planish::gl {
namespace {

bool can_have_mips_made(const Context& gl, const TextureImage& image) {
    const InternalFormat& format = *image.format;
    if (format.is_integer() || format.has_stencil()) return false;
    if (gl.is(Api::desktop)) return !format.is_compressed() || can_encode_blocks(format.stored);
    const bool is_unsized = image.requested != format.name;
    return format.is_color() && format.support.filter && (is_unsized || format.is_renderable(Api::es));
}

float decode_srgb(float value) {
    return value <= 0.04045F ? value / 12.92F : std::pow((value + 0.055F) / 1.055F, 2.4F);
}

float encode_srgb(float value) {
    return value <= 0.0031308F ? value * 12.92F : 1.055F * std::pow(value, 1 / 2.4F) - 0.055F;
}

/// A level as floats, with all its layers.
struct FloatImage {
    Extent size;
    size_t channels = 4;
    std::vector<float> values = std::vector<float>(channels * size.width * size.height * size.depth);

    float* at(GLint x, GLint y, GLint z) {
        return &values[((static_cast<size_t>(z) * size.height + y) * size.width + x) * channels];
    }
    ClientImage pixels() {
        const PixelLayout layout = pixel_layout(channels == 4 ? GL_RGBA : GL_DEPTH_COMPONENT, GL_FLOAT);
        const size_t row = layout.bytes() * size.width;
        return {layout, size, nullptr, reinterpret_cast<uintptr_t>(values.data()), row, row * size.height};
    }
    void map_colors(float (*function)(float)) {
        for (size_t i = 0; i < values.size(); ++i) values[i] = i % 4 == 3 ? values[i] : function(values[i]);
    }
};

/// Each texel is the mean of two along every axis that shrinks.
FloatImage shrunk(FloatImage& from, const Extent& size) {
    FloatImage to{size, from.channels};
    const auto source = [](GLint at, GLint second, GLsizei before, GLsizei after) {
        return before == after ? at : 2 * at + second;
    };
    for (GLint row = 0; row < size.height * size.depth; ++row) {
        const GLint y = row % size.height, z = row / size.height;
        for (GLint x = 0; x < size.width; ++x) {
            for (GLint corner = 0; corner < 8; ++corner) {
                const float* texel = from.at(source(x, corner & 1, from.size.width, size.width),
                                             source(y, corner >> 1 & 1, from.size.height, size.height),
                                             source(z, corner >> 2, from.size.depth, size.depth));
                for (size_t i = 0; i < to.channels; ++i) to.at(x, y, z)[i] += texel[i] / 8;
            }
        }
    }
    return to;
}

SubImage inside_of(TextureObject& texture, GLint level) {
    Extent size = texture.image(level).size;
    size.depth *= static_cast<GLsizei>(texture.face_count());
    return {texture, level, {}, size};
}

/// For the formats that the GPU cannot filter or draw to.
void make_mips_on_cpu(Context& gl, TextureObject& texture, LevelRange levels) {
    const SubImage base = inside_of(texture, levels.first);
    const bool is_srgb = base.format().is_srgb() && texture.sampler.srgb_decode == GL_DECODE_EXT;
    FloatImage image{base.size, base.format().is_color() ? 4U : 1U};
    for_each_slice(gl, base, [&](const TexelRegion& region, const Offset& within, const Extent& size) {
        download(gl, image.pixels().part(within, size), region);
    });
    if (is_srgb) image.map_colors(decode_srgb);
    for (GLint level = levels.first + 1; level <= levels.last; ++level) {
        const SubImage box = inside_of(texture, level);
        image = shrunk(image, box.size);
        FloatImage encoded = image;
        if (is_srgb) encoded.map_colors(encode_srgb);
        for_each_slice(gl, box, [&](const TexelRegion& region, const Offset& within, const Extent& size) {
            upload_unchanged(gl, region, encoded.pixels().part(within, size));
        });
    }
}

void make_mips(Context& gl, TextureObject& texture) {
    LevelRange levels = texture.levels();
    levels.last = std::min(levels.last, level_limit(gl, texture.target) - 1);
    if (levels.last <= levels.first) return;
    const TextureImage base = texture.image(levels.first);
    const bool has_levels = texture.is_mipmap_complete();
    for (GLint level = levels.first + 1; level <= levels.last && !has_levels; ++level) {
        const Extent size = level_extent(texture.target, base.size, level - levels.first);
        for (uint32_t face = 0; face < texture.face_count(); ++face)
            define_image(gl, texture, level, face, {base.format, base.requested, size, base.border});
    }
    return_lent_slices(gl);
    TextureView view = gathered_view(gl, texture, levels);
    if (texture.sampler.srgb_decode == GL_SKIP_DECODE_EXT) view.format = to_linear(view.format);
    const InternalFormat& format = *base.format;
    if (format.is_color() && format.support.filter && format.support.target) return gl.gpu.generate_mips(view);
    make_mips_on_cpu(gl, texture, levels);
}

template <By by>
void generate_mipmap(Context& gl, GLuint which) {
    using enum TextureTarget;
    const TargetSet allowed = set_of(texture_1d, texture_2d, texture_3d, cube, array_1d, array_2d, cube_array);
    TextureObject& texture = meant_texture(gl, by, which, allowed).texture;
    const GLint base = texture.levels().first;
    require(info(texture.target).type != TextureType::cube || texture.is_level_complete(base), GL_INVALID_OPERATION,
            "the faces of level {} must all be defined, and alike", base);
    const TextureImage& image = texture.image(base);
    require(image.format || gl.is(Api::desktop), GL_INVALID_OPERATION, "level {} is not defined", base);
    if (!image.has_texels()) return;
    require(can_have_mips_made(gl, image), GL_INVALID_OPERATION, "no mipmaps can be made in format {:#06x}",
            image.requested);
    make_mips(gl, texture);
}

}  // namespace

void follow_base_level(Context& gl, const SubImage& written) {
    TextureObject& texture = written.texture;
    if (texture.parameters.generate_mipmap && written.level == texture.levels().first &&
        texture.is_level_complete(written.level) && can_have_mips_made(gl, written.image()))
        make_mips(gl, texture);
}

const Table<EntryPoint> mipmap_calls = {
    GL_ENTRY(glGenerateMipmap, generate_mipmap<By::target>),
    GL_ENTRY(glGenerateTextureMipmap, generate_mipmap<By::name>),
};

const Table<Extension> mipmap_extensions = {{"GL_SGIS_generate_mipmap", Api::compatibility}};

}  // namespace planish::gl
