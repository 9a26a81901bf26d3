/// Program objects.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "api/errors.h"
#include "programs/executable.h"
#include "programs/shader.h"

namespace planish::gl {

struct ProgramObject : GlslObject {
    explicit ProgramObject(Context& gl) : GlslObject(gl, true) {}

    /// Starts a link, or the loading of a binary, which reads that much source. One that is in use finishes at once.
    void start_link(Context& gl, std::function<LinkResult()> work, size_t source_bytes);
    bool link_is_done() const { return !link_ || link_->done(); }

    /// That of the latest link, which it waits for. Null if that failed, or there was none.
    Executable* linked() {
        if (link_) [[unlikely]] {
            take_link();
        }
        return link_succeeded_ ? installed_.get() : nullptr;
    }
    /// What draws with a program that is in use: a link that fails leaves it the one before.
    Executable* installed() const { return installed_.get(); }

    /// What glObjectLabel gave it, or else its number.
    std::string description() const { return label.empty() ? fmt::format("program {}", name) : label; }

    /// It waits for the link.
    std::string& log() {
        linked();
        return log_;
    }

    std::vector<InUse<ShaderObject>> attached;
    LinkSettings settings;  ///< For the next link.
    bool validated = false;

private:
    void take_link();

    std::shared_ptr<Executable> installed_;
    bool link_succeeded_ = false;
    std::shared_ptr<Deferred<LinkResult>> link_;  ///< Until its result is taken.
    std::string log_;
};

[[noreturn]] void fail_program_name(Context& gl, GLuint name);

/// Throws OpenGL's error for a name that is no program's.
inline ProgramObject& program_named(Context& gl, GLuint name) {
    GlslObject* object = gl.shared.glsl.find(name);
    if (!object || !object->is_program) [[unlikely]] {
        fail_program_name(gl, name);
    }
    return static_cast<ProgramObject&>(*object);
}

/// Throws also if the program's latest link did not succeed.
inline Executable& executable_named(Context& gl, GLuint name) {
    Executable* executable = program_named(gl, name).linked();
    require(executable, GL_INVALID_OPERATION, "program {} is not linked; glGetProgramInfoLog says why", name);
    return *executable;
}

/// Those of a program that is not linked are none.
const ResourceList& resources_named(Context& gl, GLuint name, BlockMembers members = BlockMembers::listed);

/// For a call that changes which programs are in use.
void require_no_capture(const Context& gl);

GLuint create_program(Context& gl);
void attach_shader(Context& gl, GLuint program_name, GLuint shader_name);
void detach_shader(Context& gl, GLuint program_name, GLuint shader_name);
void use_program(Context& gl, GLuint name);
void get_program_parameter(Context& gl, GLuint name, GLenum parameter, GLint* values);
void get_attached_shaders(Context& gl, GLuint name, GLsizei room, GLsizei* count, GLuint* shaders);

}  // namespace planish::gl
