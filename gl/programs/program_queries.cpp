/// glGetProgramiv, and the other questions about a program as a whole.
#include <algorithm>

#include "api/entry_point.h"
#include "programs/arguments.h"
#include "programs/binary.h"
#include "programs/program.h"

namespace planish::gl {
namespace {

/// The parameters that count the resources of an interface, and give the longest of their names.
struct CountingParameters {
    ProgramInterface interface;
    GLenum count, longest_name;
};

constexpr CountingParameters counting_parameters[] = {
    {ProgramInterface::uniform, GL_ACTIVE_UNIFORMS, GL_ACTIVE_UNIFORM_MAX_LENGTH},
    {ProgramInterface::uniform_block, GL_ACTIVE_UNIFORM_BLOCKS, GL_ACTIVE_UNIFORM_BLOCK_MAX_NAME_LENGTH},
    {ProgramInterface::input, GL_ACTIVE_ATTRIBUTES, GL_ACTIVE_ATTRIBUTE_MAX_LENGTH},
    {ProgramInterface::feedback_varying, GL_TRANSFORM_FEEDBACK_VARYINGS, GL_TRANSFORM_FEEDBACK_VARYING_MAX_LENGTH},
};

/// By PrimitiveKind.
constexpr GLenum geometry_inputs[] = {GL_POINTS, GL_LINES, GL_TRIANGLES, GL_LINES_ADJACENCY, GL_TRIANGLES_ADJACENCY};
constexpr GLenum geometry_outputs[] = {GL_POINTS, GL_LINE_STRIP, GL_TRIANGLE_STRIP};

const Reflection& linked_stage(Context& gl, GLuint name, Stage stage) {
    const Reflection* reflection = executable_named(gl, name).reflection(stage);
    require(reflection, GL_INVALID_OPERATION, "program {} has no {} shader", name, names_of(stage).noun);
    return *reflection;
}

size_t geometry_parameter(Context& gl, GLuint name, GLenum parameter) {
    if (gl.is(Api::es)) fail_enum(parameter, "parameter of a program");
    const GeometryLayout& layout = linked_stage(gl, name, Stage::geometry).geometry;
    switch (parameter) {
    case GL_GEOMETRY_INPUT_TYPE: return geometry_inputs[static_cast<size_t>(layout.input)];
    case GL_GEOMETRY_OUTPUT_TYPE: return geometry_outputs[static_cast<size_t>(layout.output)];
    case GL_GEOMETRY_VERTICES_OUT: return layout.max_vertices;
    default: return layout.invocations;
    }
}

size_t scalar_parameter(Context& gl, ProgramObject& program, GLenum parameter) {
    for (const CountingParameters& row : counting_parameters) {
        if (parameter != row.count && parameter != row.longest_name) continue;
        Executable* linked = program.linked();
        // The inputs of any other stage are no attributes.
        if (!linked || (row.interface == ProgramInterface::input && !linked->has(Stage::vertex))) return 0;
        const ResourceList& resources = linked->resources_with(members_to_name(row.interface));
        return parameter == row.count ? resources.of(row.interface).size() : resources.longest_name(row.interface);
    }
    switch (parameter) {
    case GL_DELETE_STATUS: return program.deletion_requested();
    case GL_LINK_STATUS: return program.linked() != nullptr;
    case GL_COMPLETION_STATUS_KHR: return program.link_is_done();
    case GL_VALIDATE_STATUS: return program.validated;
    case GL_INFO_LOG_LENGTH: return terminated_length(program.log());
    case GL_ATTACHED_SHADERS: return program.attached.size();
    case GL_PROGRAM_SEPARABLE: return program.settings.separable;
    case GL_PROGRAM_BINARY_RETRIEVABLE_HINT:
        return program.linked() && program.linked()->recipe.settings.binary_retrievable;
    case GL_PROGRAM_BINARY_LENGTH: return program.linked() ? encode_binary(program.linked()->recipe).size() : 0;
    case GL_TRANSFORM_FEEDBACK_BUFFER_MODE:
        return program.settings.separate_feedback ? GL_SEPARATE_ATTRIBS : GL_INTERLEAVED_ATTRIBS;
    case GL_ACTIVE_ATOMIC_COUNTER_BUFFERS:
        return resources_named(gl, program.name).of(ProgramInterface::atomic_counter_buffer).size();
    case GL_GEOMETRY_INPUT_TYPE:
    case GL_GEOMETRY_OUTPUT_TYPE:
    case GL_GEOMETRY_VERTICES_OUT:
    case GL_GEOMETRY_SHADER_INVOCATIONS: return geometry_parameter(gl, program.name, parameter);
    default: fail_enum(parameter, "parameter of a program");
    }
}

void get_program_log(Context& gl, GLuint name, GLsizei room, GLsizei* length, GLchar* log) {
    return_text(program_named(gl, name).log(), room, length, log);
}

const Table<EntryPoint> program_query_calls = {
    GL_ENTRY(glGetProgramiv, get_program_parameter),
    GL_ENTRY(glGetProgramInfoLog, get_program_log),
    GL_ENTRY(glGetAttachedShaders, get_attached_shaders),
};

}  // namespace

void get_program_parameter(Context& gl, GLuint name, GLenum parameter, GLint* values) {
    ProgramObject& program = program_named(gl, name);
    if (parameter != GL_COMPUTE_WORK_GROUP_SIZE)
        return return_value(values, static_cast<GLint>(scalar_parameter(gl, program, parameter)));
    const std::array<uint32_t, 3>& threads = linked_stage(gl, name, Stage::compute).threads;
    if (values) std::copy(threads.begin(), threads.end(), values);
}

void get_attached_shaders(Context& gl, GLuint name, GLsizei room, GLsizei* count, GLuint* shaders) {
    const ProgramObject& program = program_named(gl, name);
    require(room >= 0, GL_INVALID_VALUE, "the array's size {} is negative", room);
    const size_t given = shaders ? std::min<size_t>(room, program.attached.size()) : 0;
    for (size_t i = 0; i < given; ++i) shaders[i] = program.attached[i].name();
    return_value(count, static_cast<GLsizei>(given));
}

}  // namespace planish::gl
