/// Sync objects. A GLsync is the object's name in ShareGroup::syncs, so a stale one is found out and never followed.
#pragma once

#include "context.h"
#include "planish/resources.h"

namespace planish::gl {

struct SyncObject : Object {
    ~SyncObject() override;

    /// A query that counts nothing, which ends where the fence stands. Unlike a flush, that leaves the pass open.
    Query marker;
    bool signaled = false;
};

/// Null if there is none.
SyncObject* find_sync(Context& gl, const void* handle);

}  // namespace planish::gl
