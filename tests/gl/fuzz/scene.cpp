#include "scene.h"

#define GL_GLEXT_PROTOTYPES 1
#include <GL/gl.h>

#include <array>
#include <initializer_list>
#include <utility>

namespace planish::test {
namespace {

#define PLANISH_SCENE_SOURCES(version)                                                                      \
    {                                                                                                       \
        version                                                                                             \
            "in vec4 place; in vec2 uv; out vec2 at; uniform mat4 view; uniform vec4 shift[3];"             \
            "layout(std140) uniform Block { vec4 scale; };"                                                 \
            "void main() { at = uv; gl_Position = place + view * shift[gl_VertexID % 3] * scale; }",        \
            version                                                                                         \
            "in vec2 at; layout(location = 0) out vec4 color; uniform int count;"                           \
            "uniform sampler2D picture; uniform samplerCube sky; uniform highp sampler2DArrayShadow shade;" \
            "void main() { color = texture(picture, at) + texture(sky, at.xyx) + texture(shade, at.xyxy);"  \
            "if (count == 3) discard; }",                                                                   \
            version                                                                                         \
            "layout(local_size_x = 2) in; layout(std430, binding = 0) buffer Store { uint words[]; };"      \
            "layout(rgba8, binding = 0) writeonly uniform highp image2D image;"                             \
            "void main() { words[gl_GlobalInvocationID.x] = 1u; imageStore(image, ivec2(1), vec4(1)); }",   \
            version                                                                                         \
            "layout(triangles) in; layout(triangle_strip, max_vertices = 4) out; out vec2 at;"              \
            "void main() { for (int i = 0; i <= gl_PrimitiveIDIn % 4; ++i) {"                               \
            "gl_Position = gl_in[i % 3].gl_Position; at = vec2(i); EmitVertex(); } }"                       \
    }

constexpr const char* desktop_sources[] = PLANISH_SCENE_SOURCES(
    "#version 330\n#extension GL_ARB_compute_shader : enable\n#extension GL_ARB_shader_storage_buffer_object : enable\n"
    "#extension GL_ARB_shader_image_load_store : enable\n#extension GL_ARB_shading_language_420pack : enable\n");
constexpr const char* es_sources[] = PLANISH_SCENE_SOURCES("#version 310 es\nprecision highp float;\n");

constexpr const char* identifiers[] = {
    "place",   "uv",  "at",    "view",  "shift", "shift[2]", "shift[9]",    "Block",         "scale", "color",  "count",
    "picture", "sky", "shade", "Store", "words", "image",    "gl_Position", "gl_NextBuffer", "",      "shift[", "é"};

/// Buffer 1 is for the first, and so on.
constexpr GLenum buffer_targets[] = {GL_ARRAY_BUFFER,   GL_ELEMENT_ARRAY_BUFFER,      GL_DRAW_INDIRECT_BUFFER,
                                     GL_UNIFORM_BUFFER, GL_TRANSFORM_FEEDBACK_BUFFER, GL_SHADER_STORAGE_BUFFER};
/// Likewise for textures.
constexpr GLenum texture_targets[] = {GL_TEXTURE_2D, GL_TEXTURE_CUBE_MAP, GL_TEXTURE_2D_ARRAY, GL_TEXTURE_3D};

void generate_names(std::initializer_list<void (*)(GLsizei, GLuint*)> kinds) {
    std::array<GLuint, scene_names> names{};
    for (const auto generate : kinds) generate(scene_names, names.data());
}

void link_program(std::initializer_list<std::pair<GLenum, const char*>> stages) {
    const GLuint program = glCreateProgram();
    for (const auto& [stage, source] : stages) {
        const GLuint shader = glCreateShader(stage);
        glShaderSource(shader, 1, &source, nullptr);
        glCompileShader(shader);
        glAttachShader(program, shader);
    }
    const char* const captured = "gl_Position";
    if (stages.size() > 1) glTransformFeedbackVaryings(program, 1, &captured, GL_INTERLEAVED_ATTRIBS);
    glLinkProgram(program);
    glProgramUniform1i(program, glGetUniformLocation(program, "sky"), 1);
    glProgramUniform1i(program, glGetUniformLocation(program, "shade"), 2);
}

}  // namespace

void make_shared_objects(bool es) {
    generate_names({glGenTextures, glGenBuffers, glGenRenderbuffers, glGenSamplers});

    const std::span<const char* const> sources = scene_sources(es);
    link_program({{GL_VERTEX_SHADER, sources[0]}, {GL_FRAGMENT_SHADER, sources[1]}});
    link_program({{GL_COMPUTE_SHADER, sources[2]}});
    if (!es)
        link_program(
            {{GL_VERTEX_SHADER, sources[0]}, {GL_GEOMETRY_SHADER, sources[3]}, {GL_FRAGMENT_SHADER, sources[1]}});

    GLuint texture = 0;
    for (const GLenum target : texture_targets) glBindTexture(target, ++texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 8, 8, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
    glGenerateMipmap(GL_TEXTURE_2D);
    glTexStorage2D(GL_TEXTURE_CUBE_MAP, 2, GL_RGBA8, 4, 4);
    glTexStorage3D(GL_TEXTURE_2D_ARRAY, 1, GL_DEPTH24_STENCIL8, 8, 8, 3);
    glTexImage3D(GL_TEXTURE_3D, 0, GL_RGBA8, 4, 4, 4, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
    glBindTexture(GL_TEXTURE_2D, ++texture);
    glTexStorage2D(GL_TEXTURE_2D, 3, GL_COMPRESSED_RGBA_S3TC_DXT5_EXT, 8, 8);
    glBindRenderbuffer(GL_RENDERBUFFER, 1);
    glRenderbufferStorageMultisample(GL_RENDERBUFFER, 4, GL_RGBA8, 8, 8);

    GLuint buffer = 0;
    for (const GLenum target : buffer_targets) {
        const std::array<GLuint, 64> words{3, 1, 0, 0, 0, 2};
        glBindBuffer(target, ++buffer);
        glBufferData(target, sizeof words, words.data(), buffer % 2 == 0 ? GL_STATIC_DRAW : GL_STREAM_DRAW);
    }
}

void set_scene() {
    generate_names(
        {glGenFramebuffers, glGenVertexArrays, glGenQueries, glGenTransformFeedbacks, glGenProgramPipelines});
    glUseProgram(1);
    for (GLuint unit = 0; unit < 3; ++unit) {
        glActiveTexture(GL_TEXTURE2 - unit);
        GLuint texture = 0;
        for (const GLenum target : texture_targets) glBindTexture(target, ++texture);
    }
    glBindImageTexture(0, 2, 0, GL_FALSE, 0, GL_WRITE_ONLY, GL_RGBA8);

    glBindRenderbuffer(GL_RENDERBUFFER, 1);
    glBindFramebuffer(GL_FRAMEBUFFER, 2);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, 1);
    glBindFramebuffer(GL_FRAMEBUFFER, 1);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, 1, 0);
    glFramebufferTextureLayer(GL_FRAMEBUFFER, GL_DEPTH_STENCIL_ATTACHMENT, 3, 0, 1);

    glBindVertexArray(1);
    GLuint buffer = 0;
    for (const GLenum target : buffer_targets) glBindBuffer(target, ++buffer);
    glBindBufferBase(GL_UNIFORM_BUFFER, 0, 4);
    glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, 5);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, 6);
    glVertexAttribPointer(0, 4, GL_BYTE, GL_FALSE, 0, nullptr);
    glEnableVertexAttribArray(0);
}

void mend_scene(unsigned program) {
    // The first ends a primitive that keeps the list from ending, and the second one that began before the list.
    glEnd();
    glEndList();
    glEnd();
    glEndTransformFeedback();
    for (GLuint buffer = 1; buffer <= scene_names; ++buffer) glUnmapNamedBuffer(buffer);
    if (glCheckFramebufferStatus(GL_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE) glBindFramebuffer(GL_FRAMEBUFFER, 0);
    glBindVertexArray(1);
    glUseProgram(0);
    glUseProgram(program);
}

std::span<const char* const> scene_sources(bool es) {
    return es ? es_sources : desktop_sources;
}

std::span<const char* const> scene_identifiers() {
    return identifiers;
}

}  // namespace planish::test
