/// KHR_debug's labels on objects.
#include <algorithm>

#include "api/debug_output.h"
#include "api/entry_point.h"
#include "api/rows.h"
#include "objects/sync.h"

namespace planish::gl {
namespace {

constexpr size_t max_label_length = 256;

Object& labelled_object(Context& gl, GLenum identifier, GLuint name) {
    for (const LabelledKind& labelled : Table<LabelledKind>::all()) {
        if (labelled.identifier != identifier) continue;
        Object* const object = labelled.find(gl, name);
        require(object, GL_INVALID_VALUE,
                "{} is not an object of that kind; a name gets its object when it is first bound", name);
        return *object;
    }
    fail_enum(identifier, "kind of object");
}

Object& labelled_sync(Context& gl, const void* sync) {
    Object* const object = find_sync(gl, static_cast<GLsync>(const_cast<void*>(sync)));
    require(object, GL_INVALID_VALUE, "the pointer is not a sync object");
    return *object;
}

void read_label(const Object& object, GLsizei capacity, GLsizei* length, GLchar* label) {
    require(capacity >= 0, GL_INVALID_VALUE, "the size {} is negative", capacity);
    size_t size = object.label.size();
    if (label && capacity > 0) {
        size = object.label.copy(label, capacity - 1);
        label[size] = '\0';
    }
    if (length) *length = static_cast<GLsizei>(size);
}

void object_label(Context& gl, GLenum identifier, GLuint name, GLsizei length, const GLchar* label) {
    Object& object = labelled_object(gl, identifier, name);
    object.label = counted_text(label, length, max_label_length);
}

void object_pointer_label(Context& gl, const void* sync, GLsizei length, const GLchar* label) {
    Object& object = labelled_sync(gl, sync);
    object.label = counted_text(label, length, max_label_length);
}

void get_object_label(Context& gl, GLenum identifier, GLuint name, GLsizei capacity, GLsizei* length, GLchar* label) {
    read_label(labelled_object(gl, identifier, name), capacity, length, label);
}

void get_object_pointer_label(Context& gl, const void* sync, GLsizei capacity, GLsizei* length, GLchar* label) {
    read_label(labelled_sync(gl, sync), capacity, length, label);
}

const Table<EntryPoint> label_calls = {
    GL_ENTRY(glObjectLabel, object_label),
    GL_ENTRY(glObjectPtrLabel, object_pointer_label),
    GL_ENTRY(glGetObjectLabel, get_object_label),
    GL_ENTRY(glGetObjectPtrLabel, get_object_pointer_label),
};

const Table<StateQuery> label_queries = {GL_STATE(GL_MAX_LABEL_LENGTH, any, max_label_length)};

}  // namespace
}  // namespace planish::gl
