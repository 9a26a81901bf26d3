/// Buffer objects, and where they are bound.
#pragma once

#include <array>

#include "api/errors.h"
#include "context.h"
#include "objects/data_store.h"

namespace planish::gl {

inline constexpr uint32_t max_uniform_buffer_bindings = 72;
inline constexpr uint32_t max_storage_buffer_bindings = 16;
inline constexpr uint32_t max_atomic_counter_buffer_bindings = 8;
inline constexpr uint32_t uniform_buffer_alignment = 256;

struct BufferObject : Object, DataStore {
    ~BufferObject() override;

    struct Write {
        uint32_t offset = 0;
        std::vector<std::byte> bytes;
    };
    /// What glMapBufferRange gave out.
    struct Map {
        OpenRange range;
        uint32_t offset = 0;
        GLbitfield access = 0;              ///< Zero while it is not mapped.
        std::vector<Write> waiting_writes;  ///< To bytes outside the range.
    };

    bool is_mapped() const { return map.access != 0; }
    /// Whether it is mapped, and not persistently, so that no other call may use it.
    bool is_locked() const { return is_mapped() && (map.access & GL_MAP_PERSISTENT_BIT) == 0; }
    /// GL_INVALID_OPERATION if it is.
    void require_unlocked() const {
        require(!is_locked(), GL_INVALID_OPERATION, "buffer {} is mapped; unmap it first", name);
    }
    void unmap();

    Map map;
    GLenum usage = GL_STATIC_DRAW;
    GLenum access = GL_READ_WRITE;
    GLbitfield storage_flags = 0;
    bool immutable = false;
};

/// How many buffers are locked, in all contexts.
extern uint32_t locked_buffers;

/// One index of an indexed target.
struct BufferRange {
    Ref<BufferObject> buffer;
    GLintptr offset = 0;
    GLsizeiptr size = 0;  ///< Zero after glBindBufferBase, which takes the whole buffer however it grows.

    /// These are as DataStore's, and give a view of nothing if no buffer is bound. They throw if it is locked.
    BufferView view(Context& gl) const {
        if (!buffer) return {};
        buffer->require_unlocked();
        return buffer->view(gl, offset, reach());
    }
    BufferView writable_view(Context& gl) const {
        if (!buffer) return {};
        buffer->require_unlocked();
        return buffer->writable_view(gl, offset, reach());
    }
    uint64_t reach() const { return size ? size : DataStore::max_size; }
    bool operator==(const BufferRange&) const = default;
};

/// The element array buffer belongs to the vertex array, and the indexed feedback buffers to the feedback object.
struct BufferBindings {
    Ref<BufferObject> array, copy_read, copy_write, pixel_pack, pixel_unpack, texture, draw_indirect, dispatch_indirect;
    Ref<BufferObject> uniform, storage, atomic_counter, feedback;
    std::array<BufferRange, max_uniform_buffer_bindings> uniform_ranges;
    std::array<BufferRange, max_storage_buffer_bindings> storage_ranges;
    std::array<BufferRange, max_atomic_counter_buffer_bindings> atomic_counter_ranges;
};

/// GL_INVALID_OPERATION unless the name is that of a buffer.
BufferObject& named_buffer(Context& gl, GLuint name);
/// What glBindBuffer binds: null for zero, and a new object for a name that has none yet.
BufferObject* buffer_to_bind(Context& gl, GLuint name);
/// What is bound at a target. It fails for a wrong target, or if nothing is.
BufferObject& bound_buffer(Context& gl, GLenum target, GLenum error_if_none = GL_INVALID_OPERATION);

/// GL_INVALID_OPERATION if the buffer is locked, or ends before the range does: the errors of a pixel transfer.
void require_usable(const BufferObject& buffer, uint64_t offset, uint64_t size);

}  // namespace planish::gl
