/// The calls that came before the program interface query, as section 7.3.1 of OpenGL 4.6 defines them by it, and the
/// bindings of blocks.
#include <cstdint>

#include "api/entry_point.h"
#include "objects/buffer.h"
#include "programs/arguments.h"
#include "programs/interface_query.h"
#include "programs/program.h"

namespace planish::gl {
namespace {

/// A parameter of an older call, and the property that it stands for.
struct OlderParameter {
    GLenum name, property;
    Api apis = Api::any;
};

constexpr OlderParameter uniform_parameters[] = {
    {GL_UNIFORM_TYPE, GL_TYPE},
    {GL_UNIFORM_SIZE, GL_ARRAY_SIZE},
    {GL_UNIFORM_NAME_LENGTH, GL_NAME_LENGTH},
    {GL_UNIFORM_BLOCK_INDEX, GL_BLOCK_INDEX},
    {GL_UNIFORM_OFFSET, GL_OFFSET},
    {GL_UNIFORM_ARRAY_STRIDE, GL_ARRAY_STRIDE},
    {GL_UNIFORM_MATRIX_STRIDE, GL_MATRIX_STRIDE},
    {GL_UNIFORM_IS_ROW_MAJOR, GL_IS_ROW_MAJOR},
    {GL_UNIFORM_ATOMIC_COUNTER_BUFFER_INDEX, GL_ATOMIC_COUNTER_BUFFER_INDEX, Api::desktop},
};

constexpr OlderParameter uniform_block_parameters[] = {
    {GL_UNIFORM_BLOCK_BINDING, GL_BUFFER_BINDING},
    {GL_UNIFORM_BLOCK_DATA_SIZE, GL_BUFFER_DATA_SIZE},
    {GL_UNIFORM_BLOCK_NAME_LENGTH, GL_NAME_LENGTH},
    {GL_UNIFORM_BLOCK_ACTIVE_UNIFORMS, GL_NUM_ACTIVE_VARIABLES},
    {GL_UNIFORM_BLOCK_ACTIVE_UNIFORM_INDICES, GL_ACTIVE_VARIABLES},
    {GL_UNIFORM_BLOCK_REFERENCED_BY_VERTEX_SHADER, GL_REFERENCED_BY_VERTEX_SHADER},
    {GL_UNIFORM_BLOCK_REFERENCED_BY_FRAGMENT_SHADER, GL_REFERENCED_BY_FRAGMENT_SHADER},
    {GL_UNIFORM_BLOCK_REFERENCED_BY_GEOMETRY_SHADER, GL_REFERENCED_BY_GEOMETRY_SHADER, Api::desktop},
    {GL_UNIFORM_BLOCK_REFERENCED_BY_COMPUTE_SHADER, GL_REFERENCED_BY_COMPUTE_SHADER, Api::desktop},
};

constexpr OlderParameter counter_buffer_parameters[] = {
    {GL_ATOMIC_COUNTER_BUFFER_BINDING, GL_BUFFER_BINDING},
    {GL_ATOMIC_COUNTER_BUFFER_DATA_SIZE, GL_BUFFER_DATA_SIZE},
    {GL_ATOMIC_COUNTER_BUFFER_ACTIVE_ATOMIC_COUNTERS, GL_NUM_ACTIVE_VARIABLES},
    {GL_ATOMIC_COUNTER_BUFFER_ACTIVE_ATOMIC_COUNTER_INDICES, GL_ACTIVE_VARIABLES},
    {GL_ATOMIC_COUNTER_BUFFER_REFERENCED_BY_VERTEX_SHADER, GL_REFERENCED_BY_VERTEX_SHADER},
    {GL_ATOMIC_COUNTER_BUFFER_REFERENCED_BY_TESS_CONTROL_SHADER, GL_REFERENCED_BY_TESS_CONTROL_SHADER},
    {GL_ATOMIC_COUNTER_BUFFER_REFERENCED_BY_TESS_EVALUATION_SHADER, GL_REFERENCED_BY_TESS_EVALUATION_SHADER},
    {GL_ATOMIC_COUNTER_BUFFER_REFERENCED_BY_GEOMETRY_SHADER, GL_REFERENCED_BY_GEOMETRY_SHADER},
    {GL_ATOMIC_COUNTER_BUFFER_REFERENCED_BY_FRAGMENT_SHADER, GL_REFERENCED_BY_FRAGMENT_SHADER},
    {GL_ATOMIC_COUNTER_BUFFER_REFERENCED_BY_COMPUTE_SHADER, GL_REFERENCED_BY_COMPUTE_SHADER},
};

GLenum property_for(const Context& gl, std::span<const OlderParameter> parameters, GLenum name) {
    for (const OlderParameter& row : parameters) {
        if (row.name == name && gl.is(row.apis)) return row.property;
    }
    fail_enum(name, "parameter of this call");
}

/// Attributes are the inputs of a vertex shader alone, and fragment data the outputs of a fragment shader.
bool lacks_stage(Context& gl, GLuint program, Stage stage) {
    const Executable* executable = program_named(gl, program).linked();
    return executable && !executable->has(stage);
}

template <ProgramInterface interface>
void get_active_name(Context& gl, GLuint program, GLuint index, GLsizei room, GLsizei* length, GLchar* name) {
    return_text(resource_at(resources_named(gl, program, members_to_name(interface)), interface, index).name, room,
                length, name);
}

template <ProgramInterface interface>
void get_active_variable(Context& gl, GLuint program, GLuint index, GLsizei room, GLsizei* length, GLint* size,
                         GLenum* type, GLchar* name) {
    require(interface != ProgramInterface::input || !lacks_stage(gl, program, Stage::vertex), GL_INVALID_VALUE,
            "program {} has no vertex shader, and so no attributes", program);
    const ProgramResource& variable =
        resource_at(resources_named(gl, program, members_to_name(interface)), interface, index);
    return_text(variable.name, room, length, name);
    return_value(size, variable.array_size);
    return_value(type, variable.type);
}

template <ProgramInterface interface, const auto& parameters>
void get_active_buffer(Context& gl, GLuint program, GLuint index, GLenum parameter, GLint* values) {
    const ProgramResource& buffer = resource_at(resources_named(gl, program), interface, index);
    const size_t room = values ? buffer.active_variables.size() + 1 : 0;
    get_property(buffer, property_for(gl, parameters, parameter), {values, room});
}

void get_active_uniforms(Context& gl, GLuint program, GLsizei count, const GLuint* indices, GLenum parameter,
                         GLint* values) {
    const ResourceList& resources = resources_named(gl, program);
    const std::span<const GLuint> asked = name_list(count, indices);
    for (const GLuint index : asked) resource_at(resources, ProgramInterface::uniform, index);
    const GLenum property = property_for(gl, uniform_parameters, parameter);
    if (!values) return;
    for (const GLuint index : asked)
        get_property(resources.of(ProgramInterface::uniform)[index], property, {values++, 1});
}

void get_uniform_indices(Context& gl, GLuint program, GLsizei count, const GLchar* const* names, GLuint* indices) {
    const ResourceList& resources = resources_named(gl, program);
    require(count >= 0, GL_INVALID_VALUE, "count {} is negative", count);
    if (!names || !indices) return;
    for (GLsizei i = 0; i < count; ++i) indices[i] = index_of_resource(resources, ProgramInterface::uniform, names[i]);
}

GLuint get_uniform_block_index(Context& gl, GLuint program, const GLchar* name) {
    return index_of_resource(resources_named(gl, program, BlockMembers::left_out), ProgramInterface::uniform_block,
                             name);
}

GLint get_uniform_location(Context& gl, GLuint program, const GLchar* name) {
    return location_of_resource(gl, program, ProgramInterface::uniform, name);
}

GLint get_attribute_location(Context& gl, GLuint program, const GLchar* name) {
    if (lacks_stage(gl, program, Stage::vertex)) return -1;
    return location_of_resource(gl, program, ProgramInterface::input, name);
}

GLint get_output_location(Context& gl, GLuint program, const GLchar* name) {
    if (lacks_stage(gl, program, Stage::pixel)) return -1;
    return location_of_resource(gl, program, ProgramInterface::output, name);
}

template <ProgramInterface interface, uint32_t bindings, DirtyBits changed>
void set_block_binding(Context& gl, GLuint program, GLuint index, GLuint binding) {
    resource_at(resources_named(gl, program, BlockMembers::left_out), interface, index);
    require(binding < bindings, GL_INVALID_VALUE, "there is no binding {}; the last is {}", binding, bindings - 1);
    executable_named(gl, program).bind_block(interface, index, static_cast<int32_t>(binding));
    gl.dirty |= changed | dirty::validity;
}

const Table<EntryPoint> introspection_calls = {
    GL_ENTRY(glGetActiveAttrib, get_active_variable<ProgramInterface::input>),
    GL_ENTRY(glGetActiveUniform, get_active_variable<ProgramInterface::uniform>),
    GL_ENTRY(glGetTransformFeedbackVarying, get_active_variable<ProgramInterface::feedback_varying>),
    GL_ENTRY(glGetActiveUniformName, get_active_name<ProgramInterface::uniform>),
    GL_ENTRY(glGetActiveUniformBlockName, get_active_name<ProgramInterface::uniform_block>),
    GL_ENTRY(glGetActiveUniformsiv, get_active_uniforms),
    GL_ENTRY(glGetActiveUniformBlockiv, get_active_buffer<ProgramInterface::uniform_block, uniform_block_parameters>),
    GL_ENTRY(glGetActiveAtomicCounterBufferiv,
             get_active_buffer<ProgramInterface::atomic_counter_buffer, counter_buffer_parameters>),
    GL_ENTRY(glGetUniformIndices, get_uniform_indices),
    GL_ENTRY(glGetUniformBlockIndex, get_uniform_block_index, kind::fails_with_minus_one),
    GL_ENTRY(glGetUniformLocation, get_uniform_location, kind::fails_with_minus_one),
    GL_ENTRY(glGetAttribLocation, get_attribute_location, kind::fails_with_minus_one),
    GL_ENTRY(glGetFragDataLocation, get_output_location, kind::fails_with_minus_one),
    GL_ENTRY(glGetFragDataIndex, location_index_of_output, kind::fails_with_minus_one),
    GL_ENTRY(glUniformBlockBinding,
             set_block_binding<ProgramInterface::uniform_block, max_uniform_buffer_bindings, dirty::uniform_buffers>,
             kind::listed),
    GL_ENTRY(glShaderStorageBlockBinding,
             set_block_binding<ProgramInterface::storage_block, max_storage_buffer_bindings, dirty::storage_buffers>),
};

}  // namespace
}  // namespace planish::gl
