#include "programs/interface_query.h"

#include <algorithm>

#include "api/entry_point.h"
#include "programs/arguments.h"
#include "programs/program.h"

namespace planish::gl {
namespace {

/// A bit for each ProgramInterface.
using Interfaces = uint32_t;

constexpr Interfaces only(ProgramInterface interface) {
    return 1U << static_cast<int>(interface);
}

namespace in {
constexpr Interfaces uniforms = only(ProgramInterface::uniform), outputs = only(ProgramInterface::output),
                     buffer_variables = only(ProgramInterface::buffer_variable),
                     feedback_varyings = only(ProgramInterface::feedback_varying),
                     feedback_buffers = only(ProgramInterface::feedback_buffer),
                     counter_buffers = only(ProgramInterface::atomic_counter_buffer),
                     blocks = only(ProgramInterface::uniform_block) | only(ProgramInterface::storage_block),
                     ports = only(ProgramInterface::input) | outputs, members = uniforms | buffer_variables,
                     variables = members | ports | feedback_varyings, buffers = blocks | counter_buffers,
                     named = variables | blocks, staged = members | ports | buffers;
}  // namespace in

struct InterfaceName {
    GLenum name;
    ProgramInterface interface;
};

constexpr InterfaceName interface_names[] = {
    {GL_UNIFORM, ProgramInterface::uniform},
    {GL_UNIFORM_BLOCK, ProgramInterface::uniform_block},
    {GL_ATOMIC_COUNTER_BUFFER, ProgramInterface::atomic_counter_buffer},
    {GL_PROGRAM_INPUT, ProgramInterface::input},
    {GL_PROGRAM_OUTPUT, ProgramInterface::output},
    {GL_BUFFER_VARIABLE, ProgramInterface::buffer_variable},
    {GL_SHADER_STORAGE_BLOCK, ProgramInterface::storage_block},
    {GL_TRANSFORM_FEEDBACK_VARYING, ProgramInterface::feedback_varying},
    {GL_TRANSFORM_FEEDBACK_BUFFER, ProgramInterface::feedback_buffer},
};

ProgramInterface interface_named(const Context& gl, GLenum name, Interfaces allowed = ~0U) {
    if (gl.is(Api::es)) allowed &= ~in::feedback_buffers;
    for (const InterfaceName& row : interface_names) {
        if (row.name == name && (allowed & only(row.interface))) return row.interface;
    }
    fail_enum(name, "program interface that this call takes");
}

struct Property {
    GLenum name;
    Interfaces interfaces;
    Api apis;
    int64_t (*get)(const ProgramResource& resource);  ///< Null for the list of active variables.
};

bool refers(const ProgramResource& resource, Stage stage) {
    return (resource.stages & stage_bit(stage)) != 0;
}

// clang-format off
#define PLANISH_PROPERTY(name, interfaces, apis, value) \
    {name, interfaces, Api::apis, []([[maybe_unused]] const ProgramResource& resource) -> int64_t { return value; }}

/// Table 7.2 of OpenGL 4.6.
constexpr Property resource_properties[] = {
    PLANISH_PROPERTY(GL_NAME_LENGTH, in::named, any, static_cast<int64_t>(resource.name.size()) + 1),
    PLANISH_PROPERTY(GL_TYPE, in::variables, any, resource.type),
    PLANISH_PROPERTY(GL_ARRAY_SIZE, in::variables, any, resource.array_size),
    PLANISH_PROPERTY(GL_OFFSET, in::members | in::feedback_varyings, any, resource.offset),
    PLANISH_PROPERTY(GL_BLOCK_INDEX, in::members, any, resource.block_index),
    PLANISH_PROPERTY(GL_ARRAY_STRIDE, in::members, any, resource.array_stride),
    PLANISH_PROPERTY(GL_MATRIX_STRIDE, in::members, any, resource.matrix_stride),
    PLANISH_PROPERTY(GL_IS_ROW_MAJOR, in::members, any, resource.row_major),
    PLANISH_PROPERTY(GL_ATOMIC_COUNTER_BUFFER_INDEX, in::uniforms, any, resource.atomic_counter_buffer_index),
    PLANISH_PROPERTY(GL_BUFFER_BINDING, in::buffers | in::feedback_buffers, any, resource.binding),
    PLANISH_PROPERTY(GL_BUFFER_DATA_SIZE, in::buffers, any, resource.buffer_data_size),
    PLANISH_PROPERTY(GL_NUM_ACTIVE_VARIABLES, in::buffers | in::feedback_buffers, any, std::ssize(resource.active_variables)),
    {GL_ACTIVE_VARIABLES, in::buffers | in::feedback_buffers, Api::any, nullptr},
    PLANISH_PROPERTY(GL_REFERENCED_BY_VERTEX_SHADER, in::staged, any, refers(resource, Stage::vertex)),
    PLANISH_PROPERTY(GL_REFERENCED_BY_TESS_CONTROL_SHADER, in::staged, desktop, false),
    PLANISH_PROPERTY(GL_REFERENCED_BY_TESS_EVALUATION_SHADER, in::staged, desktop, false),
    PLANISH_PROPERTY(GL_REFERENCED_BY_GEOMETRY_SHADER, in::staged, desktop, refers(resource, Stage::geometry)),
    PLANISH_PROPERTY(GL_REFERENCED_BY_FRAGMENT_SHADER, in::staged, any, refers(resource, Stage::pixel)),
    PLANISH_PROPERTY(GL_REFERENCED_BY_COMPUTE_SHADER, in::staged, any, refers(resource, Stage::compute)),
    PLANISH_PROPERTY(GL_TOP_LEVEL_ARRAY_SIZE, in::buffer_variables, any, resource.top_level_array_size),
    PLANISH_PROPERTY(GL_TOP_LEVEL_ARRAY_STRIDE, in::buffer_variables, any, resource.top_level_array_stride),
    PLANISH_PROPERTY(GL_LOCATION, in::uniforms | in::ports, any, resource.location),
    PLANISH_PROPERTY(GL_LOCATION_INDEX, in::outputs, any, resource.location_index),
    PLANISH_PROPERTY(GL_LOCATION_COMPONENT, in::ports, desktop, resource.location_component),
    PLANISH_PROPERTY(GL_IS_PER_PATCH, in::ports, desktop, false),
    PLANISH_PROPERTY(GL_TRANSFORM_FEEDBACK_BUFFER_INDEX, in::feedback_varyings, desktop, resource.feedback_buffer_index),
    PLANISH_PROPERTY(GL_TRANSFORM_FEEDBACK_BUFFER_STRIDE, in::feedback_buffers, desktop, resource.buffer_data_size),
};
// clang-format on

#undef PLANISH_PROPERTY

const Property& property_named(GLenum name) {
    const Property* row = std::ranges::find(resource_properties, name, &Property::name);
    if (row == std::end(resource_properties)) fail_enum(name, "property of a program's resources");
    return *row;
}

void get_interface_parameter(Context& gl, GLuint program, GLenum interface_name, GLenum parameter, GLint* value) {
    const ResourceList& resources = resources_named(gl, program);
    const ProgramInterface interface = interface_named(gl, interface_name);
    const auto require_in = [&](Interfaces allowed) {
        require(allowed & only(interface), GL_INVALID_OPERATION, "interface {:#06x} has no parameter {:#06x}",
                interface_name, parameter);
    };
    size_t answer = 0;
    switch (parameter) {
    case GL_ACTIVE_RESOURCES: answer = resources.of(interface).size(); break;
    case GL_MAX_NAME_LENGTH:
        require_in(in::named);
        answer = resources.longest_name(interface);
        break;
    case GL_MAX_NUM_ACTIVE_VARIABLES:
        require_in(in::buffers | in::feedback_buffers);
        for (const ProgramResource& resource : resources.of(interface))
            answer = std::max(answer, resource.active_variables.size());
        break;
    case GL_MAX_NUM_COMPATIBLE_SUBROUTINES:
        if (gl.is(Api::desktop)) require_in(0);
        [[fallthrough]];
    default: fail_enum(parameter, "parameter of a program interface");
    }
    return_value(value, static_cast<GLint>(answer));
}

GLuint get_resource_index(Context& gl, GLuint program, GLenum interface, const GLchar* name) {
    program_named(gl, program);
    const ProgramInterface among = interface_named(gl, interface, in::named);
    return index_of_resource(resources_named(gl, program, members_to_name(among)), among, name);
}

void get_resource_name(Context& gl, GLuint program, GLenum interface, GLuint index, GLsizei room, GLsizei* length,
                       GLchar* name) {
    const ResourceList& resources = resources_named(gl, program);
    return_text(resource_at(resources, interface_named(gl, interface, in::named), index).name, room, length, name);
}

void get_resource_properties(Context& gl, GLuint program, GLenum interface_name, GLuint index, GLsizei count,
                             const GLenum* names, GLsizei room, GLsizei* length, GLint* values) {
    const ResourceList& resources = resources_named(gl, program);
    const ProgramInterface interface = interface_named(gl, interface_name);
    require(count > 0 && names, GL_INVALID_VALUE, "no properties are asked for");
    require(room >= 0, GL_INVALID_VALUE, "the array's size {} is negative", room);
    const ProgramResource& resource = resource_at(resources, interface, index);
    for (const GLenum name : std::span(names, count)) {
        const Property& property = property_named(name);
        if (!gl.is(property.apis)) fail_enum(name, "property of a program's resources in this context");
        require(property.interfaces & only(interface), GL_INVALID_OPERATION,
                "the resources of interface {:#06x} have no property {:#06x}", interface_name, name);
    }
    const std::span<GLint> all(values, values ? room : 0);
    size_t written = 0;
    for (const GLenum name : std::span(names, count)) written += get_property(resource, name, all.subspan(written));
    return_value(length, static_cast<GLsizei>(written));
}

GLint get_resource_location(Context& gl, GLuint program, GLenum interface, const GLchar* name) {
    executable_named(gl, program);
    return location_of_resource(gl, program, interface_named(gl, interface, in::uniforms | in::ports), name);
}

GLint get_resource_location_index(Context& gl, GLuint program, GLenum interface, const GLchar* name) {
    executable_named(gl, program);
    interface_named(gl, interface, in::outputs);
    return location_index_of_output(gl, program, name);
}

const Table<EntryPoint> interface_query_calls = {
    GL_ENTRY(glGetProgramInterfaceiv, get_interface_parameter),
    GL_ENTRY(glGetProgramResourceIndex, get_resource_index, kind::fails_with_minus_one),
    GL_ENTRY(glGetProgramResourceName, get_resource_name),
    GL_ENTRY(glGetProgramResourceiv, get_resource_properties),
    GL_ENTRY(glGetProgramResourceLocation, get_resource_location, kind::fails_with_minus_one),
    GL_ENTRY(glGetProgramResourceLocationIndex, get_resource_location_index, kind::fails_with_minus_one),
};

}  // namespace

const ProgramResource& resource_at(const ResourceList& resources, ProgramInterface interface, GLuint index) {
    const std::span<const ProgramResource> all = resources.of(interface);
    require(index < all.size(), GL_INVALID_VALUE, "there is no index {}; the program has {} of these", index,
            all.size());
    return all[index];
}

size_t get_property(const ProgramResource& resource, GLenum property, std::span<GLint> values) {
    const auto get = property_named(property).get;
    const size_t count = std::min(values.size(), get ? 1 : resource.active_variables.size());
    for (size_t i = 0; i < count; ++i)
        values[i] = static_cast<GLint>(get ? get(resource) : resource.active_variables[i]);
    return count;
}

GLuint index_of_resource(const ResourceList& resources, ProgramInterface interface, const GLchar* name) {
    const std::string_view text = given_name(name);
    // These markers are listed among the feedback varyings, but name no variable.
    if (text == "gl_NextBuffer" || text.starts_with("gl_SkipComponents")) return GL_INVALID_INDEX;
    return resources.find(interface, text).value_or(GL_INVALID_INDEX);
}

GLint location_of_resource(Context& gl, GLuint program, ProgramInterface interface, const GLchar* name) {
    const ResourceList& resources = executable_named(gl, program).resources;
    const auto found = resources.find_element(interface, given_name(name));
    if (!found) return -1;
    const ProgramResource& resource = resources.of(interface)[found->index];
    if (resource.location < 0) return -1;
    const uint32_t step = interface == ProgramInterface::uniform ? 1 : uniform_type(resource.type).columns;
    return resource.location + static_cast<GLint>(found->element * step);
}

GLint location_index_of_output(Context& gl, GLuint program, const GLchar* name) {
    const ResourceList& resources = executable_named(gl, program).resources;
    const auto found = resources.find_element(ProgramInterface::output, given_name(name));
    return found ? resources.of(ProgramInterface::output)[found->index].location_index : -1;
}

}  // namespace planish::gl
