#include <fmt/core.h>

#include <stdexcept>

#include "geometry/scenes.h"
#include "opengl_context.h"

namespace planish::bench {
namespace {

GLuint link_native_stages(const Scene& scene) {
    const GLuint program = glCreateProgram();
    const auto attach = [&](GLenum stage, const std::string& source) {
        if (source.empty()) return;
        const GLuint shader = glCreateShader(stage);
        const char* text = source.c_str();
        glShaderSource(shader, 1, &text, nullptr);
        glCompileShader(shader);
        glAttachShader(program, shader);
    };
    attach(GL_VERTEX_SHADER, scene.vertex);
    attach(GL_GEOMETRY_SHADER, scene.geometry);
    attach(GL_FRAGMENT_SHADER, scene.pixel);
    const char* const outputs[] = {"moved", "carried"};
    if (scene.feeds_back()) glTransformFeedbackVaryings(program, 2, outputs, GL_INTERLEAVED_ATTRIBS);
    glLinkProgram(program);
    return program;
}

template <typename T>
GLuint make_static_buffer(const std::vector<T>& contents) {
    GLuint buffer = 0;
    glCreateBuffers(1, &buffer);
    glNamedBufferStorage(buffer, static_cast<GLsizeiptr>(contents.size() * sizeof(T)), contents.data(), 0);
    return buffer;
}

class OpenGlStages final : public Stages {
public:
    OpenGlStages(const Scene& scene, bool software) : scene_(scene), context_(software) {
        const GLuint program = link_native_stages(scene);
        glUseProgram(program);
        place_ = glGetUniformLocation(program, "place");
        GLuint layout = 0, framebuffer = 0;
        glCreateVertexArrays(1, &layout);
        glBindVertexArray(layout);
        for (GLuint attribute = 0; attribute < 2; ++attribute) {
            glEnableVertexAttribArray(attribute);
            glVertexAttribFormat(attribute, 4, GL_FLOAT, GL_FALSE, attribute * sizeof(Float4));
            glVertexAttribBinding(attribute, 0);
        }
        for (GLuint& buffer : vertices_) buffer = make_static_buffer(scene.vertices);
        if (!scene.indices.empty()) glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, make_static_buffer(scene.indices));

        glCreateFramebuffers(1, &framebuffer);
        glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
        color_ = attach_target(GL_COLOR_ATTACHMENT0, GL_RGBA8);
        attach_target(GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT32F);
        glViewport(0, 0, side(), side());
        glEnable(scene.feeds_back() ? GL_RASTERIZER_DISCARD : GL_DEPTH_TEST);
        glCreateQueries(GL_TIMESTAMP, 2, stamps_.data());
    }

    void record_frame() override {
        glQueryCounter(stamps_[0], GL_TIMESTAMP);
        if (!scene_.feeds_back()) glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
        last_ = 0;
        for (const Float4& place : scene_.places) draw(place);
        glQueryCounter(stamps_[1], GL_TIMESTAMP);
        glFlush();
    }

    double finish_frame() override {
        GLuint64 start = 0, stop = 0;
        glGetQueryObjectui64v(stamps_[1], GL_QUERY_RESULT, &stop);
        glGetQueryObjectui64v(stamps_[0], GL_QUERY_RESULT, &start);
        return static_cast<double>(stop - start) * 1e-9;
    }

    std::vector<std::byte> read() override {
        const size_t pixels = size_t{scene_.size} * scene_.size * scene_.layers();
        std::vector<std::byte> bytes(scene_.feeds_back() ? scene_.vertices.size() * sizeof(SceneVertex) : 4 * pixels);
        const auto size = static_cast<GLsizei>(bytes.size());
        if (scene_.feeds_back()) {
            glGetNamedBufferSubData(vertices_[last_], 0, size, bytes.data());
        } else {
            glGetTextureImage(color_, 0, GL_RGBA, GL_UNSIGNED_BYTE, size, bytes.data());
        }
        if (const GLenum error = glGetError()) throw std::runtime_error(fmt::format("OpenGL error {:#x}", error));
        return bytes;
    }

private:
    GLsizei side() const { return static_cast<GLsizei>(scene_.size); }

    GLuint attach_target(GLenum attachment, GLenum format) const {
        GLuint texture = 0;
        glCreateTextures(scene_.is_cube ? GL_TEXTURE_CUBE_MAP : GL_TEXTURE_2D, 1, &texture);
        glTextureStorage2D(texture, 1, format, side(), side());
        glFramebufferTexture(GL_FRAMEBUFFER, attachment, texture, 0);
        return texture;
    }

    void draw(const Float4& place) {
        glUniform4fv(place_, 1, place.data());
        glBindVertexBuffer(0, vertices_[last_], 0, sizeof(SceneVertex));
        if (!scene_.indices.empty())
            return glDrawElements(GL_TRIANGLES, static_cast<GLsizei>(scene_.indices.size()), GL_UNSIGNED_INT, nullptr);
        if (scene_.feeds_back()) {
            last_ = last_ % 2 + 1;
            glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, vertices_[last_]);
            glBeginTransformFeedback(GL_POINTS);
        }
        glDrawArrays(GL_POINTS, 0, static_cast<GLsizei>(scene_.vertices.size()));
        if (scene_.feeds_back()) glEndTransformFeedback();
    }

    const Scene& scene_;
    OpenGlContext context_;
    GLint place_ = -1;
    GLuint color_ = 0;
    std::array<GLuint, 2> stamps_{};
    std::array<GLuint, 3> vertices_{};  ///< The scene's own, and two that take turns.
    size_t last_ = 0;
};

}  // namespace

std::unique_ptr<Stages> make_opengl_stages(const Scene& scene, bool software) {
    return std::make_unique<OpenGlStages>(scene, software);
}

}  // namespace planish::bench
