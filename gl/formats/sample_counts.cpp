/// How many samples a format can have: the limits, and glGetInternalformativ.
#include <algorithm>
#include <bit>
#include <vector>

#include "api/entry_point.h"
#include "api/rows.h"
#include "formats/internal_format.h"

namespace planish::gl {
namespace {

uint32_t most_samples(GLenum sized_format) {
    return std::bit_floor(internal_format(sized_format).support.sample_counts | 1);
}

/// What all the formats that every program uses can have.
uint32_t common_samples() {
    return std::min({most_samples(GL_RGBA8), most_samples(GL_RGBA16F), most_samples(GL_DEPTH24_STENCIL8)});
}

void get_internal_format(Context& gl, GLenum target, GLenum requested, GLenum name, GLsizei room, GLint* values) {
    if (target != GL_RENDERBUFFER && target != GL_TEXTURE_2D_MULTISAMPLE && target != GL_TEXTURE_2D_MULTISAMPLE_ARRAY)
        fail_enum(target, "target that can have several samples");
    const InternalFormat* format = find_internal_format(gl, requested);
    if (!format || !format->is_renderable(gl.api)) fail_enum(requested, "format that can be drawn to");
    if (name != GL_SAMPLES && name != GL_NUM_SAMPLE_COUNTS) fail_enum(name, "query of an internal format");
    require(room >= 0, GL_INVALID_VALUE, "the count {} is negative", room);
    std::vector<GLint> answer;
    for (uint32_t count = format->samples_for(1); count; count = format->samples_for(count + 1))
        answer.insert(answer.begin(), static_cast<GLint>(count));
    if (name == GL_NUM_SAMPLE_COUNTS) answer.assign(1, static_cast<GLint>(answer.size()));
    if (values) std::copy_n(answer.begin(), std::min<size_t>(answer.size(), room), values);
}

const Table<EntryPoint> sample_count_calls = {GL_ENTRY(glGetInternalformativ, get_internal_format)};

const Table<StateQuery> sample_count_limits = {
    GL_STATE(GL_MAX_SAMPLES, any, common_samples()),
    GL_STATE(GL_MAX_COLOR_TEXTURE_SAMPLES, any, common_samples()),
    GL_STATE(GL_MAX_DEPTH_TEXTURE_SAMPLES, any, common_samples()),
    GL_STATE(GL_MAX_INTEGER_SAMPLES, any, std::min(common_samples(), most_samples(GL_RGBA32I))),
};

const Table<Extension> sample_count_extensions = {{"GL_ARB_internalformat_query", Api::desktop}};

}  // namespace
}  // namespace planish::gl
