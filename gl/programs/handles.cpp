/// The calls of ARB_shader_objects that have no namesake in OpenGL 2.0. A handle is a name, though macOS makes its type
/// a pointer.
#include <cstdint>
#include <vector>

#include "api/entry_point.h"
#include "programs/arguments.h"
#include "programs/program.h"

namespace planish::gl {
namespace {

// NOLINTBEGIN(performance-no-int-to-ptr)
GLuint name_in(GLhandleARB handle) {
    return static_cast<GLuint>((uintptr_t)handle);
}

GLhandleARB handle_for(GLuint name) {
    return (GLhandleARB)uintptr_t{name};
}
// NOLINTEND(performance-no-int-to-ptr)

GlslObject& object_in(Context& gl, GLhandleARB handle) {
    GlslObject* object = gl.shared.glsl.find(name_in(handle));
    require(object, GL_INVALID_VALUE, "{} is the handle of no shader or program", name_in(handle));
    return *object;
}

GLhandleARB create_shader_object(Context& gl, GLenum type) {
    return handle_for(create_shader(gl, type));
}

GLhandleARB create_program_object(Context& gl) {
    return handle_for(create_program(gl));
}

void delete_glsl_object(Context& gl, GLhandleARB handle) {
    if (handle) object_in(gl, handle).request_deletion();
}

void attach_object(Context& gl, GLhandleARB program, GLhandleARB shader) {
    attach_shader(gl, name_in(program), name_in(shader));
}

void detach_object(Context& gl, GLhandleARB program, GLhandleARB shader) {
    detach_shader(gl, name_in(program), name_in(shader));
}

void use_program_object(Context& gl, GLhandleARB program) {
    use_program(gl, name_in(program));
}

Command record_use_program_object(Context&, GLhandleARB program) {
    return [program](Context& gl) { use_program_object(gl, program); };
}

GLhandleARB get_handle(Context& gl, GLenum parameter) {
    if (parameter != GL_PROGRAM_OBJECT_ARB) fail_enum(parameter, "kind of object that can be current");
    return handle_for(gl.programs.current.name());
}

template <typename T>
void get_object_parameter(Context& gl, GLhandleARB handle, GLenum parameter, T* value) {
    const GlslObject& object = object_in(gl, handle);
    std::array<GLint, 3> values{object.is_program ? GL_PROGRAM_OBJECT_ARB : GL_SHADER_OBJECT_ARB};
    if (parameter != GL_OBJECT_TYPE_ARB)
        (object.is_program ? get_program_parameter : get_shader_parameter)(gl, object.name, parameter, values.data());
    return_value(value, static_cast<T>(values[0]));
}

void get_object_log(Context& gl, GLhandleARB handle, GLsizei room, GLsizei* length, GLcharARB* log) {
    const GlslObject& object = object_in(gl, handle);
    if (object.is_program) return return_text(program_named(gl, object.name).log(), room, length, log);
    return_text(shader_named(gl, object.name).log(), room, length, log);
}

void get_attached_objects(Context& gl, GLhandleARB program, GLsizei room, GLsizei* count, GLhandleARB* handles) {
    std::vector<GLuint> names(program_named(gl, name_in(program)).attached.size());
    GLsizei given = 0;
    get_attached_shaders(gl, name_in(program), room, &given, handles ? names.data() : nullptr);
    std::transform(names.begin(), names.begin() + given, handles, handle_for);
    return_value(count, given);
}

const Table<EntryPoint> handle_calls = {
    GL_ENTRY(glCreateShaderObjectARB, create_shader_object),
    GL_ENTRY(glCreateProgramObjectARB, create_program_object),
    GL_ENTRY(glDeleteObjectARB, delete_glsl_object),
    GL_ENTRY(glAttachObjectARB, attach_object),
    GL_ENTRY(glDetachObjectARB, detach_object),
    GL_ENTRY(glUseProgramObjectARB, use_program_object, kind::listed, record_use_program_object),
    GL_ENTRY(glGetHandleARB, get_handle),
    GL_ENTRY(glGetObjectParameterivARB, get_object_parameter<GLint>),
    GL_ENTRY(glGetObjectParameterfvARB, get_object_parameter<GLfloat>),
    GL_ENTRY(glGetInfoLogARB, get_object_log),
    GL_ENTRY(glGetAttachedObjectsARB, get_attached_objects),
};

}  // namespace
}  // namespace planish::gl
