#include "objects/sync.h"

#include <chrono>
#include <thread>

#include "api/entry_point.h"
#include "api/rows.h"
#include "device.h"

namespace planish::gl {

SyncObject::~SyncObject() {
    the_device().destroy(marker);
}

SyncObject* find_sync(Context& gl, const void* handle) {
    const auto name = reinterpret_cast<uintptr_t>(handle);
    return name <= UINT32_MAX ? gl.shared.syncs.find(name) : nullptr;
}

namespace {

SyncObject& checked_sync(Context& gl, GLsync handle) {
    SyncObject* sync = find_sync(gl, handle);
    require(sync != nullptr, GL_INVALID_VALUE, "that is no sync object, or it has been deleted");
    return *sync;
}

bool is_signaled(Context& gl, SyncObject& sync, bool wait = false) {
    sync.signaled = sync.signaled || gl.gpu.query_result(sync.marker, wait) || gl.device.lost();
    return sync.signaled;
}

GLsync fence_sync(Context& gl, GLenum condition, GLbitfield flags) {
    if (condition != GL_SYNC_GPU_COMMANDS_COMPLETE) fail_enum(condition, "condition of a fence");
    require(flags == 0, GL_INVALID_VALUE, "the flags must be zero");
    const Query marker = created(gl.device.create_query(QueryType::occlusion));
    SyncObject& sync = gl.shared.syncs.create(gl.shared.syncs.generate());
    sync.marker = marker;
    gl.gpu.begin_query(marker);
    gl.gpu.end_query(marker);
    return reinterpret_cast<GLsync>(uintptr_t{sync.name});
}

GLboolean is_sync(Context& gl, GLsync handle) {
    return find_sync(gl, handle) != nullptr;
}

void delete_sync(Context& gl, GLsync handle) {
    if (handle) gl.shared.syncs.erase(checked_sync(gl, handle).name);
}

GLenum await_sync(Context& gl, const Ref<SyncObject>& sync, GLuint64 timeout) {
    using namespace std::chrono;
    // The GPU is reset long before a wait as long as this would end.
    constexpr GLuint64 as_good_as_forever = 10'000'000'000;
    if (is_signaled(gl, *sync)) return GL_ALREADY_SIGNALED;
    const auto start = steady_clock::now();
    const bool may_block = timeout >= as_good_as_forever && !gl.gate.holds_lock;
    while (!is_signaled(gl, *sync, may_block)) {
        const nanoseconds waited = steady_clock::now() - start;
        if (static_cast<GLuint64>(waited.count()) >= timeout) return GL_TIMEOUT_EXPIRED;
        const DeviceUnlock unlock(gl);
        std::this_thread::sleep_for(std::min<nanoseconds>(waited / 8, 1ms));
    }
    return GL_CONDITION_SATISFIED;
}

GLenum client_wait_sync(Context& gl, GLsync handle, GLbitfield flags, GLuint64 timeout) {
    try {
        require((flags & ~GL_SYNC_FLUSH_COMMANDS_BIT) == 0, GL_INVALID_VALUE, "the flags {:#x} have unknown bits",
                flags);
        return await_sync(gl, &checked_sync(gl, handle), timeout);
    } catch (const CallError& error) {
        gl.report(error.code, error.message);
        return GL_WAIT_FAILED;
    }
}

/// The work of every context is carried out in the order of the calls, so there is nothing to wait for.
void wait_sync(Context& gl, GLsync handle, GLbitfield flags, GLuint64 timeout) {
    checked_sync(gl, handle);
    require(flags == 0 && timeout == GL_TIMEOUT_IGNORED, GL_INVALID_VALUE,
            "the flags must be zero, and the timeout GL_TIMEOUT_IGNORED");
}

GLint sync_parameter(Context& gl, SyncObject& sync, GLenum name) {
    switch (name) {
    case GL_OBJECT_TYPE: return GL_SYNC_FENCE;
    case GL_SYNC_CONDITION: return GL_SYNC_GPU_COMMANDS_COMPLETE;
    case GL_SYNC_FLAGS: return 0;
    case GL_SYNC_STATUS: return is_signaled(gl, sync) ? GL_SIGNALED : GL_UNSIGNALED;
    default: fail_enum(name, "parameter of a sync object");
    }
}

void get_sync(Context& gl, GLsync handle, GLenum name, GLsizei room, GLsizei* length, GLint* value) {
    const GLint answer = sync_parameter(gl, checked_sync(gl, handle), name);
    require(room >= 0, GL_INVALID_VALUE, "the count {} is negative", room);
    if (room > 0 && value) *value = answer;
    if (length) *length = std::min(room, 1);
}

const Table<EntryPoint> sync_calls = {
    GL_ENTRY(glFenceSync, fence_sync),   GL_ENTRY(glIsSync, is_sync),
    GL_ENTRY(glDeleteSync, delete_sync), GL_ENTRY(glClientWaitSync, client_wait_sync, kind::after_reset),
    GL_ENTRY(glWaitSync, wait_sync),     GL_ENTRY(glGetSynciv, get_sync, kind::after_reset),
};

const Table<StateQuery> sync_queries = {GL_STATE(GL_MAX_SERVER_WAIT_TIMEOUT, any, INT64_MAX)};

const Table<Extension> sync_extensions = {{"GL_ARB_sync", Api::desktop}};

}  // namespace
}  // namespace planish::gl
