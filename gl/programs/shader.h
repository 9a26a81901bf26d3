/// Shader objects.
#pragma once

#include <memory>
#include <string>

#include "programs/background.h"
#include "programs/glsl_object.h"
#include "programs/recipe.h"

namespace planish::gl {

struct ShaderObject : GlslObject {
    ShaderObject(Context& gl, Stage of) : GlslObject(gl, false), stage(of) {}

    /// These wait for the compile.
    bool compiled() const { return compile && compile->get().code; }
    std::string_view log() const { return compile ? std::string_view(compile->get().log) : std::string_view(); }

    const Stage stage;
    std::shared_ptr<const std::string> source;          ///< Null until it is given one.
    std::shared_ptr<Deferred<CompiledShader>> compile;  ///< The latest, which a link may share.
};

/// Throws OpenGL's error for a name that is no shader's.
ShaderObject& shader_named(Context& gl, GLuint name);

GLuint create_shader(Context& gl, GLenum type);
void set_shader_source(Context& gl, GLuint name, GLsizei count, const GLchar* const* strings, const GLint* lengths);
void compile_shader(Context& gl, GLuint name);
void get_shader_parameter(Context& gl, GLuint name, GLenum parameter, GLint* value);

}  // namespace planish::gl
