/// KHR_debug: the messages that tell a program what it did wrong.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "context.h"

namespace planish::gl {

struct DebugMessage {
    GLenum source = GL_DEBUG_SOURCE_API;
    GLenum type = GL_DEBUG_TYPE_ERROR;
    GLuint id = 0;
    GLenum severity = GL_DEBUG_SEVERITY_HIGH;
    std::string text;
};

/// One call of glDebugMessageControl, for one id or for all.
struct DebugRule {
    GLenum source = GL_DONT_CARE;
    GLenum type = GL_DONT_CARE;
    GLenum severity = GL_DONT_CARE;
    std::optional<GLuint> id;
    bool enabled = false;
};

struct DebugGroup {
    DebugMessage message;
    std::vector<DebugRule> rules;  ///< The last that matches decides.
};

struct DebugOutput {
    explicit DebugOutput(Context& gl) : enabled(gl.desc.debug) {}

    bool enabled;
    bool synchronous = false;  ///< Only remembered: every message comes during its call.
    GLDEBUGPROC callback = nullptr;
    const void* user_parameter = nullptr;
    std::vector<DebugGroup> groups{{{}, {{.severity = GL_DEBUG_SEVERITY_LOW}}}};
    std::deque<DebugMessage> log;
    GLenum reset_status = GL_NO_ERROR;  ///< Until glGetGraphicsResetStatus has given it.
};

/// Gives it to the callback or the log, if the program wants it.
void send_debug_message(Context& gl, DebugMessage message);

/// A label or message as a program gives it: with its length, or ending at a zero. It must be shorter than `limit`.
std::string_view counted_text(const GLchar* text, GLsizei length, size_t limit);

}  // namespace planish::gl
