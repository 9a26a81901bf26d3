#include "programs/shader.h"

#include <cstring>

#include "api/entry_point.h"
#include "api/rows.h"
#include "programs/arguments.h"
#include "programs/binding.h"
#include "programs/stages.h"

namespace planish::gl {
namespace {

SharedCompile defer_compile(Context& gl, const ShaderText& source) {
    const auto compile = [dialect = dialect_of(gl), source] { return compile_text(dialect, source); };
    return std::make_shared<Deferred<CompiledShader>>(compile);
}

}  // namespace

void ShaderObject::start_compile(Context& gl) {
    log_of_lent_.reset();
    compile_ = source ? defer_compile(gl, {stage, source}) : nullptr;
    if (compile_) start_job(compile_, source->size(), gl.programs.compiler_threads);
}

std::string_view ShaderObject::log() const {
    if (log_of_lent_) return *log_of_lent_;
    return compile_ ? std::string_view(compile_->get().log) : std::string_view();
}

/// Engines keep their shader objects, and link nearly all of them once. A compile is many times the size of its source,
/// so it is kept only from the second link on.
SharedCompile ShaderObject::compile_for_link(Context& gl) {
    if (log_of_lent_ || !compile_is_done() || !compiled()) return compile_;
    const CompiledShader& result = compile_->get();
    SharedCompile again = defer_compile(gl, result.source);
    log_of_lent_ = result.log;
    return std::exchange(compile_, std::move(again));
}

ShaderObject& shader_named(Context& gl, GLuint name) {
    GlslObject* object = gl.shared.glsl.find(name);
    require(object, GL_INVALID_VALUE, "{} is not the name of a shader", name);
    require(!object->is_program, GL_INVALID_OPERATION, "{} is the name of a program, not of a shader", name);
    return static_cast<ShaderObject&>(*object);
}

GLuint create_shader(Context& gl, GLenum type) {
    const StageNames* row = find_stage(gl, type);
    if (!row) fail_enum(type, "type of shader");
    return gl.shared.glsl.create<ShaderObject>(gl.shared.glsl.generate(), gl, row->stage).name;
}

void set_shader_source(Context& gl, GLuint name, GLsizei count, const GLchar* const* strings, const GLint* lengths) {
    ShaderObject& shader = shader_named(gl, name);
    require(count >= 0, GL_INVALID_VALUE, "count {} is negative", count);
    require(strings || count == 0, GL_INVALID_VALUE, "the array of strings is null");
    std::string source;
    for (GLsizei i = 0; i < count; ++i) {
        require(strings[i], GL_INVALID_OPERATION, "string {} is null", i);
        // Programs often count the terminator, or give the size of a buffer that the text does not fill.
        const bool is_counted = lengths && lengths[i] >= 0;
        source.append(strings[i], is_counted ? strnlen(strings[i], lengths[i]) : std::strlen(strings[i]));
    }
    shader.source = std::make_shared<std::string>(std::move(source));
}

void compile_shader(Context& gl, GLuint name) {
    shader_named(gl, name).start_compile(gl);
}

void get_shader_parameter(Context& gl, GLuint name, GLenum parameter, GLint* value) {
    const ShaderObject& shader = shader_named(gl, name);
    switch (parameter) {
    case GL_SHADER_TYPE: return return_value(value, static_cast<GLint>(names_of(shader.stage).shader_type));
    case GL_DELETE_STATUS: return return_value(value, shader.deletion_requested());
    case GL_COMPILE_STATUS: return return_value(value, shader.compiled());
    case GL_COMPLETION_STATUS_KHR: return return_value(value, shader.compile_is_done());
    case GL_INFO_LOG_LENGTH: return return_value(value, terminated_length(shader.log()));
    case GL_SHADER_SOURCE_LENGTH:
        return return_value(value, shader.source ? static_cast<GLint>(shader.source->size() + 1) : 0);
    default: fail_enum(parameter, "parameter of a shader");
    }
}

namespace {

Object* find_shader(Context& gl, GLuint name) {
    GlslObject* object = gl.shared.glsl.find(name);
    return object && !object->is_program ? object : nullptr;
}

GLboolean is_shader(Context& gl, GLuint name) {
    return find_shader(gl, name) != nullptr;
}

void delete_shader(Context& gl, GLuint name) {
    if (name != 0) shader_named(gl, name).request_deletion();
}

void get_shader_log(Context& gl, GLuint name, GLsizei room, GLsizei* length, GLchar* log) {
    return_text(shader_named(gl, name).log(), room, length, log);
}

void get_shader_source(Context& gl, GLuint name, GLsizei room, GLsizei* length, GLchar* source) {
    const ShaderObject& shader = shader_named(gl, name);
    return_text(shader.source ? std::string_view(*shader.source) : std::string_view(), room, length, source);
}

/// The compiler holds nothing between compiles.
void release_shader_compiler(Context&) {}

void set_shader_binary(Context& gl, GLsizei count, const GLuint* names, GLenum format, const void*, GLsizei length) {
    require(length >= 0, GL_INVALID_VALUE, "length {} is negative", length);
    for (const GLuint name : name_list(count, names)) shader_named(gl, name);
    fail(GL_INVALID_ENUM, "there are no binary formats of shaders, {:#06x} or other; use glShaderSource", format);
}

/// Every precision is full precision.
void get_precision_format(Context&, GLenum type, GLenum precision, GLint* range, GLint* bits) {
    if (type != GL_VERTEX_SHADER && type != GL_FRAGMENT_SHADER) fail_enum(type, "vertex or fragment shader type");
    if (precision < GL_LOW_FLOAT || precision > GL_HIGH_INT) fail_enum(precision, "precision");
    const bool is_float = precision <= GL_HIGH_FLOAT;
    if (range) {
        range[0] = is_float ? 127 : 31;
        range[1] = is_float ? 127 : 30;
    }
    return_value(bits, is_float ? 23 : 0);
}

void set_compiler_threads(Context& gl, GLuint count) {
    gl.programs.compiler_threads = count;
}

const Table<EntryPoint> shader_calls = {
    GL_ENTRY(glCreateShader, create_shader),
    GL_ENTRY(glDeleteShader, delete_shader),
    GL_ENTRY(glIsShader, is_shader),
    GL_ENTRY(glShaderSource, set_shader_source),
    GL_ENTRY(glCompileShader, compile_shader),
    GL_ENTRY(glGetShaderiv, get_shader_parameter),
    GL_ENTRY(glGetShaderInfoLog, get_shader_log),
    GL_ENTRY(glGetShaderSource, get_shader_source),
    GL_ENTRY(glReleaseShaderCompiler, release_shader_compiler),
    GL_ENTRY(glShaderBinary, set_shader_binary),
    GL_ENTRY(glGetShaderPrecisionFormat, get_precision_format),
    GL_ENTRY(glMaxShaderCompilerThreadsKHR, set_compiler_threads),
    GL_ENTRY(glMaxShaderCompilerThreadsARB, set_compiler_threads),
};

const Table<StateQuery> shader_queries = {
    GL_STATE(GL_SHADER_COMPILER, any, true),
    GL_STATE(GL_NUM_SHADER_BINARY_FORMATS, any, 0),
    GL_STATE(GL_SHADER_BINARY_FORMATS, any, std::span<const GLenum>()),
    GL_STATE(GL_MAX_SHADER_COMPILER_THREADS_KHR, any, static_cast<GLint>(gl.programs.compiler_threads)),
};

const Table<LabelledKind> shader_labels = {{GL_SHADER, find_shader}};

}  // namespace
}  // namespace planish::gl
