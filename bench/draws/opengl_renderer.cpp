// OpenGL 4.5 through EGL's device platform: direct state access, immutable storage, no redundant call, and no
// glGetError or other round trip inside a frame.
#include <fmt/core.h>

#include <cstring>
#include <stdexcept>

#include "opengl_context.h"
#include "renderer.h"
#include "shader_text.h"

namespace planish::bench {
namespace {

constexpr GLenum gl_blend_factors[blend_count] = {GL_ZERO,      GL_ONE,
                                                  GL_SRC_COLOR, GL_ONE_MINUS_SRC_COLOR,
                                                  GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA,
                                                  GL_DST_ALPHA, GL_ONE_MINUS_DST_ALPHA};

/// The largest offset alignment that a driver may ask of a uniform buffer.
constexpr size_t gl_uniform_stride = 256;

GLuint make_gl_texture(uint32_t width, uint32_t height) {
    GLuint texture = 0;
    glCreateTextures(GL_TEXTURE_2D, 1, &texture);
    glTextureStorage2D(texture, 1, GL_RGBA8, GLsizei(width), GLsizei(height));
    glTextureParameteri(texture, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTextureParameteri(texture, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    return texture;
}

GLuint make_gl_framebuffer(uint32_t width, uint32_t height) {
    GLuint framebuffer = 0;
    glCreateFramebuffers(1, &framebuffer);
    glNamedFramebufferTexture(framebuffer, GL_COLOR_ATTACHMENT0, make_gl_texture(width, height), 0);
    return framebuffer;
}

/// A buffer that the CPU writes or reads often: mapped for each use, or once and for good.
class GlStream {
public:
    GlStream() = default;
    GlStream(Streaming streaming, size_t size, GLbitfield access) : size_(GLsizeiptr(size)), access_(access) {
        glCreateBuffers(1, &name);
        const bool read = access == GL_MAP_READ_BIT;
        if (streaming == Streaming::classic) {
            glNamedBufferData(name, size_, nullptr, read ? GL_STREAM_READ : GL_STREAM_DRAW);
            if (!read) access_ |= GL_MAP_INVALIDATE_BUFFER_BIT;
            return;
        }
        access_ |= GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
        glNamedBufferStorage(name, size_, nullptr, access_ | (read ? GL_CLIENT_STORAGE_BIT : 0));
        mapped_ = map();
    }

    uint8_t* map() const {
        return mapped_ ? mapped_ : static_cast<uint8_t*>(glMapNamedBufferRange(name, 0, size_, access_));
    }
    void unmap() const {
        if (!mapped_) glUnmapNamedBuffer(name);
    }

    GLuint name = 0;

private:
    GLsizeiptr size_ = 0;
    GLbitfield access_ = 0;
    uint8_t* mapped_ = nullptr;
};

class OpenGlRenderer final : public Renderer {
public:
    OpenGlRenderer(Streaming streaming, bool software) : streaming_(streaming), context_(software) {
        glClipControl(GL_UPPER_LEFT, GL_ZERO_TO_ONE);
        for (uint32_t i = 0; i < texture_count; ++i) {
            textures_[i] = make_gl_texture(cell_size, cell_size);
            glTextureSubImage2D(textures_[i], 0, 0, 0, cell_size, cell_size, GL_RGBA, GL_UNSIGNED_BYTE,
                                texture_pixels(i).data());
        }
        for (GLuint& framebuffer : framebuffers_) framebuffer = make_gl_framebuffer(target_size, target_size);
        video_texture_ = make_gl_texture(video_width, video_height);
        video_framebuffer_ = make_gl_framebuffer(video_width, video_height);
        for (Turn& turn : turns_) {
            turn.uniforms = {streaming, draws_per_frame * gl_uniform_stride, GL_MAP_WRITE_BIT};
            turn.quads = {streaming, (classic() ? 1 : draws_per_frame) * sizeof(Quad), GL_MAP_WRITE_BIT};
            turn.upload = {streaming, video_bytes, GL_MAP_WRITE_BIT};
            turn.download = {streaming, video_bytes, GL_MAP_READ_BIT};
        }

        glCreateBuffers(1, &plain_quad_);
        glNamedBufferStorage(plain_quad_, sizeof(Quad), &plain_quad, 0);
        GLuint layout = 0;
        glCreateVertexArrays(1, &layout);
        glBindVertexArray(layout);
        for (GLuint attribute = 0; attribute < 2; ++attribute) {
            glEnableVertexAttribArray(attribute);
            glVertexAttribFormat(attribute, 2, GL_FLOAT, GL_FALSE, attribute * 8);
            glVertexAttribBinding(attribute, 0);
        }
        vertex_shader_ = compile(GL_VERTEX_SHADER, "STAGE_vert");
    }

    std::string device_name() const override { return reinterpret_cast<const char*>(glGetString(GL_RENDERER)); }

    void add_shader(uint32_t index) override {
        const GLuint program = programs_.emplace_back(glCreateProgram());
        glAttachShader(program, vertex_shader_);
        glAttachShader(program, compile(GL_FRAGMENT_SHADER, fmt::format("GAIN {:.7f}", shader_gain(index))));
        glLinkProgram(program);
    }

    void wait_for_turn() override {
        GLsync& fence = turn().fence;
        if (!fence) return;
        glClientWaitSync(fence, 0, GL_TIMEOUT_IGNORED);
        glDeleteSync(fence);
        fence = nullptr;
    }

    void draw(const Frame& frame) override {
        for (uint32_t target = frame.targets(); target-- > 0;) {
            glBindFramebuffer(GL_FRAMEBUFFER, framebuffers_[target]);
            glClear(GL_COLOR_BUFFER_BIT);
        }
        const GlStream& quads = turn().quads;
        set_state(target_size, target_size, frame, frame.change == Change::vertices ? quads.name : plain_quad_);
        uint32_t index = 0;
        for (const Draw& draw : frame.draws) {
            GLint first_vertex = 0;
            if (frame.change == Change::shader) {
                glUseProgram(programs_[draw.shader]);
            } else if (frame.change == Change::target) {
                glBindFramebuffer(GL_FRAMEBUFFER, framebuffers_[draw.target]);
            } else if (frame.change == Change::vertices) {
                first_vertex = classic() ? 0 : GLint(index * 4);
                std::memcpy(quads.map() + first_vertex * sizeof(Vertex), &draw.quad, sizeof(Quad));
                quads.unmap();
            }
            set_uniforms(draw.uniforms, index++);
            glBindTexture(GL_TEXTURE_2D, textures_[draw.texture]);
            glDrawArrays(GL_TRIANGLE_STRIP, first_vertex, 4);
        }
        end_frame();
    }

    void stream(const VideoFrame& in, VideoFrame& out) override {
        Turn& now = turn();
        if (now.downloading) {
            std::memcpy(out.data(), now.download.map(), video_bytes);
            now.download.unmap();
        }
        std::memcpy(now.upload.map(), in.data(), video_bytes);
        now.upload.unmap();
        glBindBuffer(GL_PIXEL_UNPACK_BUFFER, now.upload.name);
        glBindTexture(GL_TEXTURE_2D, video_texture_);
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, video_width, video_height, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);

        glBindFramebuffer(GL_FRAMEBUFFER, video_framebuffer_);
        set_state(video_width, video_height, {}, plain_quad_);
        set_uniforms(full_screen_uniforms(), 0);
        glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);

        glBindBuffer(GL_PIXEL_PACK_BUFFER, now.download.name);
        glReadPixels(0, 0, video_width, video_height, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
        now.downloading = true;
        end_frame();
    }

    void finish() override { glFinish(); }

    Pixels read_target(uint32_t target) override {
        Pixels pixels(target_size * target_size * 4);
        glBindFramebuffer(GL_FRAMEBUFFER, framebuffers_[target]);
        glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
        glReadPixels(0, 0, target_size, target_size, GL_RGBA, GL_UNSIGNED_BYTE, pixels.data());
        if (const GLenum error = glGetError()) throw std::runtime_error(fmt::format("OpenGL error {:#x}", error));
        return pixels;
    }

private:
    /// What one frame in flight owns.
    struct Turn {
        GlStream uniforms, quads, upload, download;
        GLsync fence = nullptr;
        bool downloading = false;
    };

    bool classic() const { return streaming_ == Streaming::classic; }
    Turn& turn() { return turns_[turn_]; }

    GLuint compile(GLenum stage, const std::string& define) const {
        const std::string head =
            fmt::format("#version 450\n#define {}\n{}", define, classic() ? "#define LOOSE\n" : "");
        const char* parts[] = {head.c_str(), sprite_glsl};
        const GLuint shader = glCreateShader(stage);
        glShaderSource(shader, 2, parts, nullptr);
        glCompileShader(shader);
        return shader;
    }

    void set_state(GLsizei width, GLsizei height, const Frame& frame, GLuint vertices) {
        glViewport(0, 0, width, height);
        (frame.blend == Blend::off ? glDisable : glEnable)(GL_BLEND);
        glBlendFunc(GL_ONE, gl_blend_factors[size_t(frame.blend)]);
        glUseProgram(programs_[frame.shader]);
        glBindVertexBuffer(0, vertices, 0, sizeof(Vertex));
    }

    void set_uniforms(const Uniforms& uniforms, uint32_t index) {
        if (classic()) return glUniform4fv(0, sizeof(Uniforms) / sizeof(Float4), uniforms.transform[0].data());
        const GlStream& ring = turn().uniforms;
        std::memcpy(ring.map() + index * gl_uniform_stride, &uniforms, sizeof(Uniforms));
        glBindBufferRange(GL_UNIFORM_BUFFER, 0, ring.name, GLintptr(index * gl_uniform_stride), sizeof(Uniforms));
    }

    void end_frame() {
        turn().fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
        glFlush();
        turn_ = (turn_ + 1) % frames_in_flight;
    }

    Streaming streaming_;
    OpenGlContext context_;
    std::array<GLuint, texture_count> textures_{};
    std::array<GLuint, target_count> framebuffers_{};
    std::vector<GLuint> programs_;
    GLuint vertex_shader_ = 0, plain_quad_ = 0, video_texture_ = 0, video_framebuffer_ = 0;
    std::array<Turn, frames_in_flight> turns_;
    uint32_t turn_ = 0;
};

}  // namespace

std::unique_ptr<Renderer> make_opengl_renderer(Streaming streaming, bool software) {
    return std::make_unique<OpenGlRenderer>(streaming, software);
}

}  // namespace planish::bench
