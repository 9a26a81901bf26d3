/// The program interface query, on which the older calls of introspection are written.
#pragma once

#include <span>
#include <string_view>

#include "context.h"
#include "programs/resource_list.h"

namespace planish::gl {

/// GL_INVALID_VALUE if there is none.
const ProgramResource& resource_at(const ResourceList& resources, ProgramInterface interface, GLuint index);

/// Writes as many of a property's values as fit, and says how many that was. Only GL_ACTIVE_VARIABLES has several.
/// The resource must have the property.
size_t get_property(const ProgramResource& resource, GLenum property, std::span<GLint> values);

/// GL_INVALID_INDEX if there is none.
GLuint index_of_resource(const ResourceList& resources, ProgramInterface interface, const GLchar* name);

// These give -1 if there is none, and throw if the program is not linked.

GLint location_of_resource(Context& gl, GLuint program, ProgramInterface interface, const GLchar* name);
GLint location_index_of_output(Context& gl, GLuint program, const GLchar* name);

}  // namespace planish::gl
