/// Contexts as EGL and GLX create them and make them current.
#pragma once

#include <memory>
#include <optional>

#include "context.h"
#include "planish/context.h"
#include "surface/surface.h"

namespace planish::gl {

/// What EGL_KHR_create_context and GLX_ARB_create_context ask for.
struct ContextRequest {
    Api profile = Api::core;  ///< Below version 3.2 the desktop's profiles mean nothing.
    Version version{1, 0};
    ContextDesc desc;  ///< Its API is left to `settle`.

    /// Whether Khronos has defined such a version, with such flags.
    bool is_defined() const;
    /// Nothing if Planish lacks the version.
    std::optional<ContextDesc> settle() const;
};

class ClientContext {
public:
    /// The device must be open.
    explicit ClientContext(const ContextDesc& desc);
    ClientContext(const ClientContext&) = delete;
    virtual ~ClientContext();

    Context& gl() const { return *gl_; }
    /// Has a new context share this one's objects. False if their flags do not allow it.
    bool share_with(ContextDesc& other) const;

    bool is_current = false;  ///< On any thread. The device's lock guards it.

private:
    std::unique_ptr<Context> gl_;
};

/// What is current on a thread. It keeps them all alive, until it is replaced or the thread ends.
struct Binding {
    std::shared_ptr<ClientContext> context;
    std::shared_ptr<Surface> draw, read;

    bool operator==(const Binding&) const = default;
};

const Binding& current_binding();

/// Flushes the calling thread's context and replaces its binding. False if the context is current on another thread.
bool bind_to_thread(Binding binding);

/// As glFlush, for the calling thread's context if it has one. The fence follows all its work.
Fence flush_current();

/// As eglWaitNative and glXWaitX: the current surfaces take in what the window system has done to their drawables.
void wait_for_native();

}  // namespace planish::gl
