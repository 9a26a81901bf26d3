/// The contents of buffers: storage, maps, copies and clears. Each call is written once on the object, and then bound
/// to a target or to a name.
#include <cstring>

#include "api/entry_point.h"
#include "api/rows.h"
#include "formats/pixel_transfer.h"
#include "formats/row_converter.h"
#include "objects/buffer.h"
#include "objects/on_object.h"
#include "objects/vertex_array.h"

namespace planish::gl {

uint32_t locked_buffers = 0;

BufferObject::~BufferObject() {
    unmap();
}

void BufferObject::unmap() {
    if (!is_mapped()) return;
    if (is_locked()) --locked_buffers;
    map = {};
}

namespace {

constexpr GLbitfield read_or_write = GL_MAP_READ_BIT | GL_MAP_WRITE_BIT;
constexpr GLbitfield map_storage_bits = read_or_write | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
constexpr GLbitfield invalidate_bits = GL_MAP_INVALIDATE_RANGE_BIT | GL_MAP_INVALIDATE_BUFFER_BIT;

void require_within(const BufferObject& buffer, GLintptr offset, GLsizeiptr size) {
    require(offset >= 0 && size >= 0, GL_INVALID_VALUE, "offset {} or size {} is negative", offset, size);
    require(offset <= buffer.size() && size <= buffer.size() - offset, GL_INVALID_VALUE,
            "{} bytes at offset {} do not fit the {} of buffer {}", size, offset, buffer.size(), buffer.name);
}

/// Whether it is locked by a map of any of these bytes.
bool locks(const BufferObject& buffer, GLintptr offset, GLsizeiptr size) {
    const GLintptr first = buffer.map.offset;
    return buffer.is_locked() && offset < first + static_cast<GLintptr>(buffer.map.range.size()) &&
           first < offset + size;
}

/// OpenGL lets a call use the bytes that lie outside a buffer's mapping.
void require_unlocked(const BufferObject& buffer, GLintptr offset, GLsizeiptr size) {
    require_within(buffer, offset, size);
    require(!locks(buffer, offset, size), GL_INVALID_OPERATION, "that part of buffer {} is mapped; unmap it first",
            buffer.name);
}

/// A store cannot be opened twice, and nothing can read it before the unmap, so until then the write waits.
void write_beside_map(Context& gl, BufferObject& buffer, uint32_t offset, Bytes bytes) {
    if (!buffer.is_locked()) return buffer.write(gl, offset, bytes);
    buffer.map.waiting_writes.push_back({offset, {bytes.begin(), bytes.end()}});
}

DataStore::Hint hint_of_usage(GLenum usage) {
    switch (usage) {
    case GL_STATIC_DRAW: return DataStore::Hint::seldom;
    case GL_STREAM_DRAW:
    case GL_DYNAMIC_DRAW:
    case GL_STATIC_READ:
    case GL_STREAM_READ:
    case GL_DYNAMIC_READ: return DataStore::Hint::cpu;
    case GL_STATIC_COPY:
    case GL_STREAM_COPY:
    case GL_DYNAMIC_COPY: return DataStore::Hint::gpu;
    default: fail_enum(usage, "buffer usage");
    }
}

DataStore::Hint hint_of_flags(GLbitfield flags) {
    if (flags & GL_MAP_PERSISTENT_BIT) return DataStore::Hint::persistent;
    return flags & (read_or_write | GL_CLIENT_STORAGE_BIT) ? DataStore::Hint::cpu : DataStore::Hint::seldom;
}

void respecify(Context& gl, BufferObject& buffer, GLsizeiptr size, const void* data, DataStore::Hint hint) {
    require(!buffer.immutable, GL_INVALID_OPERATION, "buffer {} has immutable storage; make another buffer",
            buffer.name);
    require(size <= DataStore::max_size, GL_OUT_OF_MEMORY, "a buffer holds less than 2 GiB, and {} is more", size);
    buffer.unmap();
    buffer.access = GL_READ_WRITE;
    try {
        buffer.specify(gl, size, data, hint);
    } catch (...) {
        buffer.specify(gl, 0, nullptr, hint);
        throw;
    }
    // Programs leave restarts on, and a list that may restart is drawn from a converted copy.
    if (data && hint == DataStore::Hint::seldom && &buffer == gl.vertex_arrays.bound->index_buffer.get())
        buffer.scan_indices(Bytes(data, size));
}

void buffer_data(Context& gl, BufferObject& buffer, GLsizeiptr size, const void* data, GLenum usage) {
    require(size >= 0, GL_INVALID_VALUE, "size {} is negative", size);
    respecify(gl, buffer, size, data, hint_of_usage(usage));
    buffer.usage = usage;
    buffer.storage_flags = read_or_write | GL_DYNAMIC_STORAGE_BIT;
}

void buffer_storage(Context& gl, BufferObject& buffer, GLsizeiptr size, const void* data, GLbitfield flags) {
    require(size > 0, GL_INVALID_VALUE, "size {} is not positive", size);
    require((flags & ~(map_storage_bits | GL_DYNAMIC_STORAGE_BIT | GL_CLIENT_STORAGE_BIT)) == 0, GL_INVALID_VALUE,
            "the flags {:#x} have unknown bits", flags);
    require(!(flags & GL_MAP_PERSISTENT_BIT) || (flags & read_or_write), GL_INVALID_VALUE,
            "GL_MAP_PERSISTENT_BIT needs GL_MAP_READ_BIT or GL_MAP_WRITE_BIT");
    require(!(flags & GL_MAP_COHERENT_BIT) || (flags & GL_MAP_PERSISTENT_BIT), GL_INVALID_VALUE,
            "GL_MAP_COHERENT_BIT needs GL_MAP_PERSISTENT_BIT");
    respecify(gl, buffer, size, data, hint_of_flags(flags));
    buffer.usage = GL_DYNAMIC_DRAW;
    buffer.storage_flags = flags;
    buffer.immutable = true;
}

void buffer_sub_data(Context& gl, BufferObject& buffer, GLintptr offset, GLsizeiptr size, const void* data) {
    require_unlocked(buffer, offset, size);
    require(!buffer.immutable || (buffer.storage_flags & GL_DYNAMIC_STORAGE_BIT), GL_INVALID_OPERATION,
            "the storage of buffer {} lacks GL_DYNAMIC_STORAGE_BIT", buffer.name);
    if (data) write_beside_map(gl, buffer, offset, Bytes(data, size));
}

void get_buffer_sub_data(Context& gl, BufferObject& buffer, GLintptr offset, GLsizeiptr size, void* data) {
    require_within(buffer, offset, size);
    buffer.require_unlocked();
    if (data && size != 0) std::memcpy(data, buffer.read(gl, offset, size).data(), size);
}

void copy_between(Context& gl, BufferObject& from, BufferObject& to, GLintptr from_offset, GLintptr to_offset,
                  GLsizeiptr size) {
    from.require_unlocked();
    to.require_unlocked();
    require_within(from, from_offset, size);
    require_within(to, to_offset, size);
    require(&from != &to || from_offset + size <= to_offset || to_offset + size <= from_offset, GL_INVALID_VALUE,
            "the two ranges of buffer {} overlap", to.name);
    to.copy(gl, to_offset, from, from_offset, size);
}

void copy_buffer_sub_data(Context& gl, GLenum from, GLenum to, GLintptr from_offset, GLintptr to_offset,
                          GLsizeiptr size) {
    BufferObject& source = bound_buffer(gl, from);
    copy_between(gl, source, bound_buffer(gl, to), from_offset, to_offset, size);
}

void copy_named_buffer_sub_data(Context& gl, GLuint from, GLuint to, GLintptr from_offset, GLintptr to_offset,
                                GLsizeiptr size) {
    copy_between(gl, named_buffer(gl, from), named_buffer(gl, to), from_offset, to_offset, size);
}

PixelLayout clear_value_layout(const Context& gl, GLenum format, GLenum type) {
    try {
        const PixelLayout layout = checked_pixel_layout(gl, format, type);
        if (layout.is_color() && !layout.has(Component::index)) return layout;
    } catch (const CallError& error) {
        fail(GL_INVALID_VALUE, "{}", error.message);
    }
    fail(GL_INVALID_VALUE, "{:#06x} is not a format of colours", format);
}

void clear_buffer_sub_data(Context& gl, BufferObject& buffer, GLenum element, GLintptr offset, GLsizeiptr size,
                           GLenum format, GLenum type, const void* data) {
    const InternalFormat* stored = find_sized_format(gl, element);
    if (!stored || !(stored->traits & trait::buffer || stored->in_buffer() != stored->stored))
        fail_enum(element, "format of buffer textures");
    require_unlocked(buffer, offset, size);
    const PixelLayout layout = clear_value_layout(gl, format, type);
    require(layout.integer == stored->is_integer(), GL_INVALID_OPERATION,
            "only one of the formats {:#06x} and {:#06x} holds integers", element, format);
    const GLintptr bytes = info(stored->in_buffer()).block_bytes;
    require(offset % bytes == 0 && size % bytes == 0, GL_INVALID_VALUE,
            "offset {} and size {} must be multiples of the element's {} bytes", offset, size, bytes);
    std::array<std::byte, 16> value{};
    if (data) RowConverter(stored->layout, layout).convert(value.data(), static_cast<const std::byte*>(data), 1);
    const Bytes pattern(value.data(), bytes);
    if (!buffer.is_locked()) return buffer.fill(gl, offset, size, pattern);
    write_beside_map(gl, buffer, offset, repeated(pattern, size));
}

void clear_buffer_data(Context& gl, BufferObject& buffer, GLenum element, GLenum format, GLenum type,
                       const void* data) {
    clear_buffer_sub_data(gl, buffer, element, 0, buffer.size(), format, type, data);
}

BufferObject& buffer_to_clear(Context& gl, GLenum target) {
    return bound_buffer(gl, target, GL_INVALID_VALUE);
}

BufferObject& buffer_to_edit(Context& gl, GLenum target) {
    return bound_buffer(gl, target);
}

BufferObject& buffer_to_invalidate(Context& gl, GLuint name) {
    BufferObject* buffer = gl.shared.buffers.find(name);
    require(buffer != nullptr, GL_INVALID_VALUE, "{} names no buffer", name);
    return *buffer;
}

void invalidate_buffer_sub_data(Context& gl, GLuint name, GLintptr offset, GLsizeiptr size) {
    BufferObject& buffer = buffer_to_invalidate(gl, name);
    require_unlocked(buffer, offset, size);
    if (size == buffer.size()) buffer.invalidate(gl);
}

void invalidate_buffer_data(Context& gl, GLuint name) {
    invalidate_buffer_sub_data(gl, name, 0, buffer_to_invalidate(gl, name).size());
}

void* open_map(Context& gl, BufferObject& buffer, uint32_t offset, uint32_t size, GLbitfield access) {
    require(!buffer.is_mapped(), GL_INVALID_OPERATION, "buffer {} is mapped already", buffer.name);
    const GLbitfield refused = access & map_storage_bits & ~buffer.storage_flags;
    require(refused == 0, GL_INVALID_OPERATION, "the storage of buffer {} lacks the flags {:#x}", buffer.name, refused);
    require(size != 0, GL_OUT_OF_MEMORY, "buffer {} is empty", buffer.name);

    const bool is_whole = size == buffer.size() && (access & GL_MAP_UNSYNCHRONIZED_BIT) == 0;
    if (access & GL_MAP_INVALIDATE_BUFFER_BIT || (access & GL_MAP_INVALIDATE_RANGE_BIT && is_whole))
        buffer.invalidate(gl);
    const Access use = !(access & GL_MAP_WRITE_BIT) ? Access::read
                       : access & invalidate_bits   ? Access::replace
                                                    : Access::modify;
    buffer.map.range = buffer.open(gl, offset, size, use, (access & GL_MAP_UNSYNCHRONIZED_BIT) != 0);
    buffer.map.offset = offset;
    buffer.map.access = access;
    const GLbitfield direction = access & read_or_write;
    buffer.access = direction == read_or_write ? GL_READ_WRITE : use == Access::read ? GL_READ_ONLY : GL_WRITE_ONLY;
    if (buffer.is_locked()) {
        ++locked_buffers;
        gl.dirty |= dirty::validity | (buffer.holders() & (dirty::uniform_buffers | dirty::storage_buffers));
    }
    return buffer.map.range.data();
}

void* map_buffer_range(Context& gl, BufferObject& buffer, GLintptr offset, GLsizeiptr size, GLbitfield access) {
    constexpr GLbitfield write_only_bits = invalidate_bits | GL_MAP_UNSYNCHRONIZED_BIT;
    require_within(buffer, offset, size);
    require((access & ~(map_storage_bits | write_only_bits | GL_MAP_FLUSH_EXPLICIT_BIT)) == 0, GL_INVALID_VALUE,
            "the access {:#x} has unknown bits", access);
    require(size != 0, GL_INVALID_OPERATION, "the length is zero");
    require((access & read_or_write) != 0, GL_INVALID_OPERATION, "give GL_MAP_READ_BIT or GL_MAP_WRITE_BIT");
    require(!(access & GL_MAP_READ_BIT) || !(access & write_only_bits), GL_INVALID_OPERATION,
            "a map that reads can neither invalidate nor be unsynchronized");
    require(!(access & GL_MAP_FLUSH_EXPLICIT_BIT) || (access & GL_MAP_WRITE_BIT), GL_INVALID_OPERATION,
            "GL_MAP_FLUSH_EXPLICIT_BIT needs GL_MAP_WRITE_BIT");
    return open_map(gl, buffer, offset, size, access);
}

void* map_buffer(Context& gl, BufferObject& buffer, GLenum access) {
    const bool reads = (access == GL_READ_ONLY || access == GL_READ_WRITE) && gl.is(Api::desktop);
    if (!reads && access != GL_WRITE_ONLY) fail_enum(access, "way to map a buffer");
    const GLbitfield bits = (reads ? GL_MAP_READ_BIT : 0) | (access != GL_READ_ONLY ? GL_MAP_WRITE_BIT : 0);
    return open_map(gl, buffer, 0, buffer.size(), bits);
}

/// Mapped memory is coherent, and a staged range is uploaded whole, so there is nothing to do.
void flush_mapped_range(Context&, BufferObject& buffer, GLintptr offset, GLsizeiptr size) {
    require(offset >= 0 && size >= 0, GL_INVALID_VALUE, "offset {} or length {} is negative", offset, size);
    require((buffer.map.access & GL_MAP_FLUSH_EXPLICIT_BIT) != 0, GL_INVALID_OPERATION,
            "buffer {} is not mapped with GL_MAP_FLUSH_EXPLICIT_BIT", buffer.name);
    const auto mapped = static_cast<GLsizeiptr>(buffer.map.range.size());
    require(offset <= mapped && size <= mapped - offset, GL_INVALID_VALUE,
            "{} bytes at offset {} do not fit the {} that are mapped", size, offset, mapped);
}

GLboolean unmap_buffer(Context& gl, BufferObject& buffer) {
    require(buffer.is_mapped(), GL_INVALID_OPERATION, "buffer {} is not mapped", buffer.name);
    const std::vector<BufferObject::Write> waiting = std::move(buffer.map.waiting_writes);
    buffer.unmap();
    for (const BufferObject::Write& write : waiting) buffer.write(gl, write.offset, write.bytes);
    return GL_TRUE;
}

StateValue buffer_parameter(const Context& gl, const BufferObject& buffer, GLenum name) {
    switch (name) {
    case GL_BUFFER_SIZE: return buffer.size();
    case GL_BUFFER_USAGE: return buffer.usage;
    case GL_BUFFER_ACCESS: return gl.is(Api::es) ? GL_WRITE_ONLY : buffer.access;
    case GL_BUFFER_ACCESS_FLAGS: return buffer.map.access;
    case GL_BUFFER_MAPPED: return buffer.is_mapped();
    case GL_BUFFER_MAP_OFFSET: return buffer.map.offset;
    case GL_BUFFER_MAP_LENGTH: return buffer.map.range.size();
    case GL_BUFFER_IMMUTABLE_STORAGE: return buffer.immutable;
    case GL_BUFFER_STORAGE_FLAGS: return buffer.storage_flags;
    default: fail_enum(name, "parameter of a buffer");
    }
}

template <typename T>
void get_buffer_parameter(Context& gl, BufferObject& buffer, GLenum name, T* value) {
    buffer_parameter(gl, buffer, name).store(value);
}

void get_buffer_pointer(Context&, BufferObject& buffer, GLenum name, void** pointer) {
    if (name != GL_BUFFER_MAP_POINTER) fail_enum(name, "pointer of a buffer");
    if (pointer) *pointer = buffer.map.range.data();
}

template <auto function>
constexpr auto at_target = on_object<buffer_to_edit, function>;
template <auto function>
constexpr auto at_name = on_object<named_buffer, function>;

const Table<EntryPoint> buffer_data_calls = {
    GL_ENTRY(glBufferData, at_target<buffer_data>),
    GL_ENTRY(glNamedBufferData, at_name<buffer_data>),
    GL_ENTRY(glBufferStorage, at_target<buffer_storage>),
    GL_ENTRY(glNamedBufferStorage, at_name<buffer_storage>),
    GL_ENTRY(glBufferSubData, at_target<buffer_sub_data>),
    GL_ENTRY(glNamedBufferSubData, at_name<buffer_sub_data>),
    GL_ENTRY(glGetBufferSubData, at_target<get_buffer_sub_data>),
    GL_ENTRY(glGetNamedBufferSubData, at_name<get_buffer_sub_data>),
    GL_ENTRY(glCopyBufferSubData, copy_buffer_sub_data),
    GL_ENTRY(glCopyNamedBufferSubData, copy_named_buffer_sub_data),
    GL_ENTRY(glClearBufferData, on_object<buffer_to_clear, clear_buffer_data>),
    GL_ENTRY(glClearNamedBufferData, at_name<clear_buffer_data>),
    GL_ENTRY(glClearBufferSubData, on_object<buffer_to_clear, clear_buffer_sub_data>),
    GL_ENTRY(glClearNamedBufferSubData, at_name<clear_buffer_sub_data>),
    GL_ENTRY(glInvalidateBufferData, invalidate_buffer_data),
    GL_ENTRY(glInvalidateBufferSubData, invalidate_buffer_sub_data),
    GL_ENTRY(glMapBuffer, at_target<map_buffer>),
    GL_ENTRY(glMapNamedBuffer, at_name<map_buffer>),
    GL_ENTRY(glMapBufferRange, at_target<map_buffer_range>),
    GL_ENTRY(glMapNamedBufferRange, at_name<map_buffer_range>),
    GL_ENTRY(glFlushMappedBufferRange, at_target<flush_mapped_range>),
    GL_ENTRY(glFlushMappedNamedBufferRange, at_name<flush_mapped_range>),
    GL_ENTRY(glUnmapBuffer, at_target<unmap_buffer>),
    GL_ENTRY(glUnmapNamedBuffer, at_name<unmap_buffer>),
    GL_ENTRY(glGetBufferParameteriv, at_target<get_buffer_parameter<GLint>>),
    GL_ENTRY(glGetNamedBufferParameteriv, at_name<get_buffer_parameter<GLint>>),
    GL_ENTRY(glGetBufferParameteri64v, at_target<get_buffer_parameter<GLint64>>),
    GL_ENTRY(glGetNamedBufferParameteri64v, at_name<get_buffer_parameter<GLint64>>),
    GL_ENTRY(glGetBufferPointerv, at_target<get_buffer_pointer>),
    GL_ENTRY(glGetNamedBufferPointerv, at_name<get_buffer_pointer>),
};

const Table<StateQuery> buffer_data_queries = {
    GL_STATE(GL_MIN_MAP_BUFFER_ALIGNMENT, desktop, map_alignment),
};

const Table<Extension> buffer_data_extensions = {
    {"GL_ARB_buffer_storage", Api::desktop},   {"GL_ARB_clear_buffer_object", Api::desktop},
    {"GL_ARB_copy_buffer", Api::desktop},      {"GL_ARB_map_buffer_alignment", Api::desktop},
    {"GL_ARB_map_buffer_range", Api::desktop}, {"GL_EXT_buffer_storage", Api::es},
    {"GL_EXT_map_buffer_range", Api::es},      {"GL_OES_mapbuffer", Api::es},
};

}  // namespace
}  // namespace planish::gl
