#include "surface/client_context.h"

#include <pthread.h>

#include <algorithm>
#include <utility>

#include "device.h"
#include "legacy/immediate.h"
#include "surface/frame_report.h"

namespace planish::gl {
namespace {

/// The last minor version of each major one.
constexpr Version desktop_versions[] = {{1, 5}, {2, 1}, {3, 3}, {4, 6}};
constexpr Version es_versions[] = {{1, 1}, {2, 0}, {3, 2}};

thread_local Binding* thread_binding = nullptr;

void release_at_thread_end(void* binding) {
    // On a Mac the thread's variables have already been reset.
    thread_binding = static_cast<Binding*>(binding);
    current_context = &thread_binding->context->gl();
    bind_to_thread({});
}

/// A thread_local's destructor would also run in exit(), and programs call OpenGL from their own exit handlers.
void replace_thread_binding(Binding* binding) {
    static const pthread_key_t key = [] {
        pthread_key_t made{};
        pthread_key_create(&made, release_at_thread_end);
        return made;
    }();
    pthread_setspecific(key, binding);
    delete std::exchange(thread_binding, binding);
}

void count_bindings(const Binding& binding, int change) {
    if (binding.context) binding.context->is_current = change > 0;
    if (binding.draw) binding.draw->bindings += change;
    if (binding.read) binding.read->bindings += change;
}

/// What a flush of the current context does before it submits.
void end_pending_work() {
    take_gpu(current_context);
    finish_waiting_vertices(*current_context);
    flush_front_buffer(*current_context);
}

}  // namespace

bool ContextRequest::is_defined() const {
    const auto covers = [&](Version last) {
        return version.major == last.major && version.minor >= 0 && version.minor <= last.minor;
    };
    if (desc.no_error && (desc.debug || desc.robust_access)) return false;
    if (profile == Api::es) return std::ranges::any_of(es_versions, covers);
    return std::ranges::any_of(desktop_versions, covers) && (!desc.forward_compatible || version.major >= 3);
}

std::optional<ContextDesc> ContextRequest::settle() const {
    ContextDesc settled = desc;
    settled.api = profile;
    if (profile != Api::es && version < Version{3, 2}) {
        // Version 3.1 is the core profile in all but name.
        const bool lacks_legacy = desc.forward_compatible || (version == Version{3, 1} && profile == Api::core);
        settled.api = lacks_legacy ? Api::core : Api::compatibility;
    }
    if (version > version_of(settled.api) || (profile == Api::es && version.major < 2)) return std::nullopt;
    return settled;
}

ClientContext::ClientContext(const ContextDesc& desc) {
    const DeviceLock lock;
    take_gpu(nullptr);
    gl_ = std::make_unique<Context>(desc);
    prepare_report();
    take_gpu(current_context);
}

ClientContext::~ClientContext() {
    const DeviceLock lock;
    take_gpu(gl_.get());
    gl_.reset();
    take_gpu(current_context);
}

bool ClientContext::share_with(ContextDesc& other) const {
    const ContextDesc& own = gl_->desc;
    other.shared = own.shared;
    return other.lose_on_reset == own.lose_on_reset && other.no_error == own.no_error;
}

const Binding& current_binding() {
    static const Binding& nothing = *new Binding;
    return thread_binding ? *thread_binding : nothing;
}

bool bind_to_thread(Binding binding) {
    if (binding == current_binding()) return true;
    const DeviceLock lock;
    const Binding& before = current_binding();
    if (binding.context && binding.context != before.context && binding.context->is_current) return false;
    if (before.context) {
        // All contexts share one queue, and whatever waits for work submits it. Doing so here would call the driver
        // from a program's exit handler, when the driver's statics may be gone.
        end_pending_work();
        set_surfaces(before.context->gl(), nullptr, nullptr);
    }
    count_bindings(before, -1);
    count_bindings(binding, 1);
    make_current(binding.context ? &binding.context->gl() : nullptr);
    if (binding.context) set_surfaces(binding.context->gl(), binding.draw, binding.read);
    replace_thread_binding(binding.context ? new Binding(std::move(binding)) : nullptr);
    return true;
}

Fence flush_current() {
    if (!current_context) return {};
    const DeviceLock lock;
    end_pending_work();
    return current_context->gpu.flush();
}

void wait_for_native() {
    const DeviceLock lock;
    flush_current();
    for (Surface* surface : {current_binding().draw.get(), current_binding().read.get()}) {
        if (!surface) continue;
        surface->doubt_size();
        surface->fetch_native();
        current_context->dirty |= dirty::framebuffer;
    }
}

}  // namespace planish::gl
