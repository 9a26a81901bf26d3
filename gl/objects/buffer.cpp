/// The names and bindings of buffers.
#include "objects/buffer.h"

#include "api/entry_point.h"
#include "api/rows.h"
#include "objects/multi_bind.h"
#include "objects/name_calls.h"
#include "objects/transform_feedback.h"
#include "objects/vertex_array.h"
#include "planish/device.h"
#include "programs/unit_bits.h"

namespace planish::gl {
namespace {

Ref<BufferObject>& binding_point(Context& gl, GLenum target) {
    switch (target) {
    case GL_ARRAY_BUFFER: return gl.buffers.array;
    case GL_ELEMENT_ARRAY_BUFFER: return gl.vertex_arrays.bound->index_buffer;
    case GL_UNIFORM_BUFFER: return gl.buffers.uniform;
    case GL_COPY_READ_BUFFER: return gl.buffers.copy_read;
    case GL_COPY_WRITE_BUFFER: return gl.buffers.copy_write;
    case GL_PIXEL_PACK_BUFFER: return gl.buffers.pixel_pack;
    case GL_PIXEL_UNPACK_BUFFER: return gl.buffers.pixel_unpack;
    case GL_TEXTURE_BUFFER: return gl.buffers.texture;
    case GL_DRAW_INDIRECT_BUFFER: return gl.buffers.draw_indirect;
    case GL_DISPATCH_INDIRECT_BUFFER: return gl.buffers.dispatch_indirect;
    case GL_SHADER_STORAGE_BUFFER: return gl.buffers.storage;
    case GL_ATOMIC_COUNTER_BUFFER: return gl.buffers.atomic_counter;
    case GL_TRANSFORM_FEEDBACK_BUFFER: return gl.buffers.feedback;
    default: fail_enum(target, "buffer target");
    }
}

struct IndexedTarget {
    std::span<BufferRange> ranges;
    DirtyBits dirty = 0;
    uint32_t offset_alignment = 4;
    uint32_t size_alignment = 1;

    void bind(Context& gl, GLuint index, BufferObject* buffer, GLintptr offset, GLsizeiptr size) const {
        BufferRange& range = ranges[index];
        if (!buffer) offset = size = 0;
        if (range.buffer.get() == buffer && range.offset == offset && range.size == size) return;
        range = {buffer, offset, size};
        gl.dirty |= dirty == dirty::uniform_buffers ? dirty::UniformBindingBits::of(index) : dirty;
    }
    void require_index(GLuint index) const {
        require(index < ranges.size(), GL_INVALID_VALUE, "there is no index {}; the last is {}", index,
                ranges.size() - 1);
    }
    void require_range(GLintptr offset, GLsizeiptr size) const {
        require(offset >= 0 && size > 0, GL_INVALID_VALUE, "offset {} is negative, or size {} is not positive", offset,
                size);
        require((offset & (offset_alignment - 1)) == 0, GL_INVALID_VALUE, "offset {} is no multiple of {}", offset,
                offset_alignment);
        require((size & (size_alignment - 1)) == 0, GL_INVALID_VALUE, "size {} is no multiple of {}", size,
                size_alignment);
    }
};

IndexedTarget feedback_target(TransformFeedbackObject& feedback) {
    require(!feedback.is_active(), GL_INVALID_OPERATION,
            "transform feedback is active; end it before changing its buffers");
    return {feedback.ranges, 0, 4, 4};
}

IndexedTarget indexed_target(Context& gl, GLenum target) {
    switch (target) {
    case GL_UNIFORM_BUFFER: return {gl.buffers.uniform_ranges, dirty::uniform_buffers, uniform_buffer_alignment};
    case GL_SHADER_STORAGE_BUFFER:
        return {gl.buffers.storage_ranges, dirty::storage_buffers, gl.device.info().buffer_alignment};
    case GL_ATOMIC_COUNTER_BUFFER: return {gl.buffers.atomic_counter_ranges, dirty::storage_buffers};
    case GL_TRANSFORM_FEEDBACK_BUFFER: return feedback_target(*gl.feedback.bound);
    default: fail_enum(target, "buffer target that has indices");
    }
}

void unbind_everywhere(Context& gl, const BufferObject* buffer) {
    const auto unbind = [&](Ref<BufferObject>& binding, DirtyBits dirty) {
        if (binding.get() != buffer) return false;
        binding = nullptr;
        gl.dirty |= dirty;
        return true;
    };
    const auto unbind_ranges = [&](std::span<BufferRange> ranges, DirtyBits dirty) {
        for (BufferRange& range : ranges) {
            if (unbind(range.buffer, dirty)) range = {};
        }
    };
    BufferBindings& all = gl.buffers;
    for (Ref<BufferObject>* binding :
         {&all.array, &all.copy_read, &all.copy_write, &all.pixel_pack, &all.pixel_unpack, &all.texture,
          &all.draw_indirect, &all.dispatch_indirect, &all.uniform, &all.storage, &all.atomic_counter, &all.feedback})
        unbind(*binding, 0);
    unbind_ranges(all.uniform_ranges, dirty::uniform_buffers);
    unbind_ranges(all.storage_ranges, dirty::storage_buffers);
    unbind_ranges(all.atomic_counter_ranges, dirty::storage_buffers);
    unbind_ranges(gl.feedback.bound->ranges, dirty::feedback);
    VertexArray& arrays = *gl.vertex_arrays.bound;
    unbind(arrays.index_buffer, dirty::index_buffer);
    for (VertexArray::Binding& binding : arrays.bindings) unbind(binding.buffer, dirty::vertex_buffers);
}

Names<BufferObject>& buffer_names(Context& gl) {
    return gl.shared.buffers;
}

void delete_buffers(Context& gl, GLsizei count, const GLuint* names) {
    for (const GLuint name : name_list(count, names)) {
        if (BufferObject* buffer = gl.shared.buffers.find(name)) {
            buffer->unmap();
            unbind_everywhere(gl, buffer);
        }
        gl.shared.buffers.erase(name);
    }
}

void bind_buffer(Context& gl, GLenum target, GLuint name) {
    Ref<BufferObject>& binding = binding_point(gl, target);
    BufferObject* buffer = buffer_to_bind(gl, name);
    if (binding.get() == buffer) return;
    binding = buffer;
    if (target == GL_ELEMENT_ARRAY_BUFFER) gl.dirty |= dirty::index_buffer;
}

void bind_indexed(Context& gl, GLenum target, const IndexedTarget& indexed, GLuint index, GLuint name, GLintptr offset,
                  GLsizeiptr size) {
    indexed.require_index(index);
    BufferObject* buffer = buffer_to_bind(gl, name);
    indexed.bind(gl, index, buffer, offset, size);
    binding_point(gl, target) = buffer;
}

void bind_buffer_base(Context& gl, GLenum target, GLuint index, GLuint name) {
    bind_indexed(gl, target, indexed_target(gl, target), index, name, 0, 0);
}

void bind_buffer_range(Context& gl, GLenum target, GLuint index, GLuint name, GLintptr offset, GLsizeiptr size) {
    const IndexedTarget indexed = indexed_target(gl, target);
    if (name != 0) indexed.require_range(offset, size);
    bind_indexed(gl, target, indexed, index, name, offset, size);
}

/// Of EXT_transform_feedback.
void bind_buffer_offset(Context& gl, GLenum target, GLuint index, GLuint name, GLintptr offset) {
    if (target != GL_TRANSFORM_FEEDBACK_BUFFER) fail_enum(target, "target of transform feedback");
    const IndexedTarget indexed = indexed_target(gl, target);
    indexed.require_range(offset, indexed.size_alignment);
    bind_indexed(gl, target, indexed, index, name, offset, 0);
}

/// Null offsets bind whole buffers.
void bind_buffers_range(Context& gl, GLenum target, GLuint first, GLsizei count, const GLuint* names,
                        const GLintptr* offsets, const GLsizeiptr* sizes) {
    const IndexedTarget indexed = indexed_target(gl, target);
    bind_each(gl, first, count, indexed.ranges.size(), [&](GLuint index, GLsizei i) {
        if (!names || names[i] == 0) return indexed.bind(gl, index, nullptr, 0, 0);
        BufferObject& buffer = named_buffer(gl, names[i]);
        if (!offsets || !sizes) return indexed.bind(gl, index, &buffer, 0, 0);
        indexed.require_range(offsets[i], sizes[i]);
        indexed.bind(gl, index, &buffer, offsets[i], sizes[i]);
    });
}

void bind_buffers_base(Context& gl, GLenum target, GLuint first, GLsizei count, const GLuint* names) {
    bind_buffers_range(gl, target, first, count, names, nullptr, nullptr);
}

void attach_feedback_buffer(Context& gl, GLuint feedback, GLuint index, GLuint name, GLintptr offset,
                            std::optional<GLsizeiptr> size) {
    const IndexedTarget indexed = feedback_target(named_feedback(gl, feedback));
    BufferObject* buffer = gl.shared.buffers.find(name);
    require(buffer || name == 0, GL_INVALID_VALUE, "{} names no buffer", name);
    indexed.require_index(index);
    if (size && buffer) indexed.require_range(offset, *size);
    indexed.bind(gl, index, buffer, offset, size.value_or(0));
}

void feedback_buffer_base(Context& gl, GLuint feedback, GLuint index, GLuint name) {
    attach_feedback_buffer(gl, feedback, index, name, 0, {});
}

void feedback_buffer_range(Context& gl, GLuint feedback, GLuint index, GLuint name, GLintptr offset, GLsizeiptr size) {
    attach_feedback_buffer(gl, feedback, index, name, offset, size);
}

const Table<EntryPoint> buffer_calls = {
    GL_ENTRY(glGenBuffers, generate_names<buffer_names>),
    GL_ENTRY(glCreateBuffers, create_objects<buffer_names>),
    GL_ENTRY(glDeleteBuffers, delete_buffers),
    GL_ENTRY(glIsBuffer, is_object<buffer_names>),
    GL_ENTRY(glBindBuffer, bind_buffer),
    GL_ENTRY(glBindBufferBase, bind_buffer_base),
    GL_ENTRY(glBindBufferRange, bind_buffer_range),
    GL_ENTRY(glBindBufferOffsetEXT, bind_buffer_offset),
    GL_ENTRY(glBindBuffersBase, bind_buffers_base),
    GL_ENTRY(glBindBuffersRange, bind_buffers_range),
    GL_ENTRY(glTransformFeedbackBufferBase, feedback_buffer_base),
    GL_ENTRY(glTransformFeedbackBufferRange, feedback_buffer_range),
};

const Table<StateQuery> buffer_queries = {
    GL_STATE(GL_ARRAY_BUFFER_BINDING, any, gl.buffers.array.name()),
    GL_STATE(GL_ELEMENT_ARRAY_BUFFER_BINDING, any, gl.vertex_arrays.bound->index_buffer.name()),
    GL_STATE(GL_COPY_READ_BUFFER_BINDING, any, gl.buffers.copy_read.name()),
    GL_STATE(GL_COPY_WRITE_BUFFER_BINDING, any, gl.buffers.copy_write.name()),
    GL_STATE(GL_PIXEL_PACK_BUFFER_BINDING, any, gl.buffers.pixel_pack.name()),
    GL_STATE(GL_PIXEL_UNPACK_BUFFER_BINDING, any, gl.buffers.pixel_unpack.name()),
    GL_STATE(GL_TEXTURE_BUFFER_BINDING, any, gl.buffers.texture.name()),
    GL_STATE(GL_DRAW_INDIRECT_BUFFER_BINDING, any, gl.buffers.draw_indirect.name()),
    GL_STATE(GL_DISPATCH_INDIRECT_BUFFER_BINDING, any, gl.buffers.dispatch_indirect.name()),
    GL_STATE(GL_UNIFORM_BUFFER_BINDING, any, gl.buffers.uniform.name()),
    GL_STATE(GL_SHADER_STORAGE_BUFFER_BINDING, any, gl.buffers.storage.name()),
    GL_STATE(GL_ATOMIC_COUNTER_BUFFER_BINDING, any, gl.buffers.atomic_counter.name()),
    GL_STATE(GL_TRANSFORM_FEEDBACK_BUFFER_BINDING, any, gl.buffers.feedback.name()),
    GL_STATE(GL_MAX_UNIFORM_BUFFER_BINDINGS, any, max_uniform_buffer_bindings),
    GL_STATE(GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS, any, max_storage_buffer_bindings),
    GL_STATE(GL_MAX_ATOMIC_COUNTER_BUFFER_BINDINGS, any, max_atomic_counter_buffer_bindings),
    GL_STATE(GL_UNIFORM_BUFFER_OFFSET_ALIGNMENT, any, uniform_buffer_alignment),
    GL_STATE(GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT, any, gl.device.info().buffer_alignment),
};

// clang-format off
#define GL_RANGE_QUERIES(target, count, ranges)                                      \
    GL_INDEXED_STATE(target##_BINDING, any, count, (ranges)[index].buffer.name()),   \
    GL_INDEXED_STATE(target##_START, any, count, (ranges)[index].offset),            \
    GL_INDEXED_STATE(target##_SIZE, any, count, (ranges)[index].size)
// clang-format on

const Table<IndexedQuery> buffer_range_queries = {
    GL_RANGE_QUERIES(GL_UNIFORM_BUFFER, max_uniform_buffer_bindings, gl.buffers.uniform_ranges),
    GL_RANGE_QUERIES(GL_SHADER_STORAGE_BUFFER, max_storage_buffer_bindings, gl.buffers.storage_ranges),
    GL_RANGE_QUERIES(GL_ATOMIC_COUNTER_BUFFER, max_atomic_counter_buffer_bindings, gl.buffers.atomic_counter_ranges),
    GL_RANGE_QUERIES(GL_TRANSFORM_FEEDBACK_BUFFER, max_stream_buffers, gl.feedback.bound->ranges),
};

const Table<LabelledKind> buffer_labels = {{GL_BUFFER, find_object<buffer_names>}};

const Table<Extension> buffer_extensions = {
    {"GL_ARB_vertex_buffer_object", Api::compatibility},
    {"GL_ARB_multi_bind", Api::desktop},
    {"GL_ARB_direct_state_access", Api::desktop},
};

}  // namespace

BufferObject& named_buffer(Context& gl, GLuint name) {
    BufferObject* buffer = gl.shared.buffers.find(name);
    require(buffer != nullptr, GL_INVALID_OPERATION,
            "{} names no buffer; make one with glCreateBuffers, or bind it first", name);
    return *buffer;
}

BufferObject* buffer_to_bind(Context& gl, GLuint name) {
    if (BufferObject* buffer = gl.shared.buffers.find(name); buffer || name == 0) return buffer;
    require(gl.api != Api::core || gl.shared.buffers.in_use(name), GL_INVALID_OPERATION,
            "the name {} did not come from glGenBuffers", name);
    return &gl.shared.buffers.create(name);
}

BufferObject& bound_buffer(Context& gl, GLenum target, GLenum error_if_none) {
    BufferObject* buffer = binding_point(gl, target).get();
    require(buffer != nullptr, error_if_none, "no buffer is bound to {:#06x}", target);
    return *buffer;
}

void require_usable(const BufferObject& buffer, uint64_t offset, uint64_t size) {
    buffer.require_unlocked();
    require(offset <= buffer.size() && size <= buffer.size() - offset, GL_INVALID_OPERATION,
            "{} bytes at offset {} do not fit the {} of buffer {}", size, offset, buffer.size(), buffer.name);
}

}  // namespace planish::gl
