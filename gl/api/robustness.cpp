/// What a program can ask after a fault: its error, and whether the GPU was reset.
#include "api/robustness.h"

#include <cstdio>
#include <utility>

#include "api/debug_output.h"
#include "api/entry_point.h"
#include "api/rows.h"
#include "planish/device.h"

namespace planish::gl {
namespace {

/// A context that did not ask to hear of a reset goes on working, and nothing that it draws appears.
void notice_reset(Context& gl) {
    if (!gl.desc.lose_on_reset || (gl.gate.detours & Gate::lost) != 0 || !gl.device.lost()) return;
    gl.gate.detours |= Gate::lost;
    gl.debug.reset_status = GL_UNKNOWN_CONTEXT_RESET;
    gl.report(GL_CONTEXT_LOST, "the GPU was reset");
}

GLenum get_error(Context& gl) {
    notice_reset(gl);
    return std::exchange(gl.error, GL_NO_ERROR);
}

GLenum get_graphics_reset_status(Context& gl) {
    notice_reset(gl);
    return std::exchange(gl.debug.reset_status, GL_NO_ERROR);
}

const Table<EntryPoint> robustness_calls = {
    GL_ENTRY(glGetError, get_error, kind::after_reset),
    GL_ENTRY(glGetGraphicsResetStatus, get_graphics_reset_status, kind::after_reset),
};

const Table<StateQuery> robustness_queries = {
    GL_STATE(GL_RESET_NOTIFICATION_STRATEGY, any,
             gl.desc.lose_on_reset ? GL_LOSE_CONTEXT_ON_RESET : GL_NO_RESET_NOTIFICATION),
    GL_STATE(GL_CONTEXT_ROBUST_ACCESS, any, gl.desc.robust_access),
};

const Table<Extension> robustness_extensions = {
    {"GL_KHR_robustness"},
    {"GL_ARB_robustness", Api::desktop},
    {"GL_EXT_robustness", Api::es},
    {"GL_KHR_no_error"},
};

}  // namespace

// The program's debug callback is not told, since it may call OpenGL and the device is in the middle of a call.
void report_device_error(const Error& error) {
    Context* const gl = current_context;
    if (error.code == ErrorCode::out_of_memory && gl && gl->error == GL_NO_ERROR) gl->error = GL_OUT_OF_MEMORY;
    // A fault in a render loop repeats every frame.
    static int left_to_print = 32;
    if (left_to_print == 0) return;
    const char* const last = --left_to_print == 0 ? " (no more errors will be printed)" : "";
    std::fputs(fmt::format("planish: {}: {}{}\n", to_string(error.code), error.message, last).c_str(), stderr);
}

}  // namespace planish::gl
