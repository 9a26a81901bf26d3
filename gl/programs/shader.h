/// Shader objects.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "programs/background.h"
#include "programs/glsl_object.h"
#include "programs/recipe.h"

namespace planish::gl {

using SharedCompile = std::shared_ptr<Deferred<CompiledShader>>;

struct ShaderObject : GlslObject {
    ShaderObject(Context& gl, Stage of) : GlslObject(gl, false), stage(of) {}

    void start_compile(Context& gl);
    bool compile_is_done() const { return log_of_lent_ || !compile_ || compile_->done(); }
    /// These wait for the compile.
    bool compiled() const { return log_of_lent_ || (compile_ && compile_->get().code); }
    std::string_view log() const;

    /// The latest compile, or null if there was none.
    SharedCompile compile_for_link(Context& gl);

    const Stage stage;
    std::shared_ptr<const std::string> source;  ///< Null until it is given one.

private:
    SharedCompile compile_;
    /// Set once a link has been given the only copy of a compile. `compile_` then runs it again, if another link asks.
    std::optional<std::string> log_of_lent_;
};

/// Throws OpenGL's error for a name that is no shader's.
ShaderObject& shader_named(Context& gl, GLuint name);

GLuint create_shader(Context& gl, GLenum type);
void set_shader_source(Context& gl, GLuint name, GLsizei count, const GLchar* const* strings, const GLint* lengths);
void compile_shader(Context& gl, GLuint name);
void get_shader_parameter(Context& gl, GLuint name, GLenum parameter, GLint* value);

}  // namespace planish::gl
