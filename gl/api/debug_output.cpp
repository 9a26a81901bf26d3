#include "api/debug_output.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>

#include "api/entry_point.h"
#include "api/rows.h"
#include "device.h"

namespace planish::gl {
namespace {

constexpr size_t max_message_length = 4096;
constexpr size_t max_logged_messages = 128;
constexpr size_t max_group_depth = 64;

constexpr auto debug_sources =
    std::to_array<GLenum>({GL_DEBUG_SOURCE_API, GL_DEBUG_SOURCE_WINDOW_SYSTEM, GL_DEBUG_SOURCE_SHADER_COMPILER,
                           GL_DEBUG_SOURCE_THIRD_PARTY, GL_DEBUG_SOURCE_APPLICATION, GL_DEBUG_SOURCE_OTHER});
constexpr auto debug_types =
    std::to_array<GLenum>({GL_DEBUG_TYPE_ERROR, GL_DEBUG_TYPE_DEPRECATED_BEHAVIOR, GL_DEBUG_TYPE_UNDEFINED_BEHAVIOR,
                           GL_DEBUG_TYPE_PORTABILITY, GL_DEBUG_TYPE_PERFORMANCE, GL_DEBUG_TYPE_OTHER,
                           GL_DEBUG_TYPE_MARKER, GL_DEBUG_TYPE_PUSH_GROUP, GL_DEBUG_TYPE_POP_GROUP});
constexpr auto debug_severities = std::to_array<GLenum>(
    {GL_DEBUG_SEVERITY_HIGH, GL_DEBUG_SEVERITY_MEDIUM, GL_DEBUG_SEVERITY_LOW, GL_DEBUG_SEVERITY_NOTIFICATION});

void require_listed(GLenum value, std::span<const GLenum> allowed, const char* what) {
    if (std::find(allowed.begin(), allowed.end(), value) == allowed.end()) fail_enum(value, what);
}

/// Whether every message that `narrow` matches, `wide` matches too.
bool covers(const DebugRule& wide, const DebugRule& narrow) {
    const auto within = [](GLenum outer, GLenum inner) { return outer == GL_DONT_CARE || outer == inner; };
    return within(wide.source, narrow.source) && within(wide.type, narrow.type) &&
           within(wide.severity, narrow.severity) && (!wide.id || wide.id == narrow.id);
}

bool is_wanted(const DebugOutput& debug, const DebugMessage& message) {
    const DebugRule exact{message.source, message.type, message.severity, message.id};
    const std::vector<DebugRule>& rules = debug.groups.back().rules;
    const auto last = std::find_if(rules.rbegin(), rules.rend(), [&](const auto& rule) { return covers(rule, exact); });
    return last == rules.rend() || last->enabled;
}

void debug_message_control(Context& gl, GLenum source, GLenum type, GLenum severity, GLsizei count, const GLuint* ids,
                           GLboolean enabled) {
    if (source != GL_DONT_CARE) require_listed(source, debug_sources, "source of messages");
    if (type != GL_DONT_CARE) require_listed(type, debug_types, "type of message");
    if (severity != GL_DONT_CARE) require_listed(severity, debug_severities, "severity");
    const std::span<const GLuint> listed = name_list(count, ids);
    require(count == 0 || (source != GL_DONT_CARE && type != GL_DONT_CARE && severity == GL_DONT_CARE),
            GL_INVALID_OPERATION, "with ids, give one source and one type, and GL_DONT_CARE as the severity");

    std::vector<DebugRule>& rules = gl.debug.groups.back().rules;
    const auto add = [&](std::optional<GLuint> id) {
        const DebugRule rule{source, type, severity, id, enabled != GL_FALSE};
        std::erase_if(rules, [&](const DebugRule& earlier) { return covers(rule, earlier); });
        rules.push_back(rule);
    };
    if (count == 0) add(std::nullopt);
    for (const GLuint id : listed) add(id);
}

DebugMessage programs_message(GLenum source, GLenum type, GLuint id, GLenum severity, GLsizei length,
                              const GLchar* text) {
    if (source != GL_DEBUG_SOURCE_APPLICATION && source != GL_DEBUG_SOURCE_THIRD_PARTY) {
        fail_enum(source, "source that a program may give; use GL_DEBUG_SOURCE_APPLICATION");
    }
    require_listed(type, debug_types, "type of message");
    require_listed(severity, debug_severities, "severity");
    return {source, type, id, severity, std::string(counted_text(text, length, max_message_length))};
}

void debug_message_insert(Context& gl, GLenum source, GLenum type, GLuint id, GLenum severity, GLsizei length,
                          const GLchar* text) {
    send_debug_message(gl, programs_message(source, type, id, severity, length, text));
}

void debug_message_callback(Context& gl, GLDEBUGPROC callback, const void* user_parameter) {
    gl.debug.callback = callback;
    gl.debug.user_parameter = user_parameter;
}

GLuint get_debug_message_log(Context& gl, GLuint count, GLsizei capacity, GLenum* sources, GLenum* types, GLuint* ids,
                             GLenum* severities, GLsizei* lengths, GLchar* texts) {
    require(capacity >= 0 || !texts, GL_INVALID_VALUE, "the size {} is negative", capacity);
    std::deque<DebugMessage>& log = gl.debug.log;
    GLuint taken = 0;
    for (; taken < count && !log.empty(); ++taken) {
        const DebugMessage& message = log.front();
        const auto size = static_cast<GLsizei>(message.text.size() + 1);
        if (texts) {
            if (size > capacity) break;
            texts = std::copy_n(message.text.c_str(), size, texts);
            capacity -= size;
        }
        if (sources) sources[taken] = message.source;
        if (types) types[taken] = message.type;
        if (ids) ids[taken] = message.id;
        if (severities) severities[taken] = message.severity;
        if (lengths) lengths[taken] = size;
        log.pop_front();
    }
    return taken;
}

void push_debug_group(Context& gl, GLenum source, GLuint id, GLsizei length, const GLchar* text) {
    const DebugMessage message =
        programs_message(source, GL_DEBUG_TYPE_PUSH_GROUP, id, GL_DEBUG_SEVERITY_NOTIFICATION, length, text);
    std::vector<DebugGroup>& groups = gl.debug.groups;
    require(groups.size() < max_group_depth, GL_STACK_OVERFLOW, "groups nest only {} deep", max_group_depth);
    groups.push_back({message, groups.back().rules});
    send_debug_message(gl, message);
}

void pop_debug_group(Context& gl) {
    std::vector<DebugGroup>& groups = gl.debug.groups;
    require(groups.size() > 1, GL_STACK_UNDERFLOW, "no group has been pushed");
    DebugMessage message = std::move(groups.back().message);
    groups.pop_back();
    message.type = GL_DEBUG_TYPE_POP_GROUP;
    send_debug_message(gl, std::move(message));
}

const Table<EntryPoint> debug_calls = {
    GL_ENTRY(glDebugMessageControl, debug_message_control),
    GL_ENTRY(glDebugMessageInsert, debug_message_insert),
    GL_ENTRY(glDebugMessageCallback, debug_message_callback),
    GL_ENTRY(glGetDebugMessageLog, get_debug_message_log),
    GL_ENTRY(glPushDebugGroup, push_debug_group),
    GL_ENTRY(glPopDebugGroup, pop_debug_group),
};

const Table<StateQuery> debug_queries = {
    GL_STATE(GL_MAX_DEBUG_MESSAGE_LENGTH, any, max_message_length),
    GL_STATE(GL_MAX_DEBUG_LOGGED_MESSAGES, any, max_logged_messages),
    GL_STATE(GL_MAX_DEBUG_GROUP_STACK_DEPTH, any, max_group_depth),
    GL_STATE(GL_DEBUG_GROUP_STACK_DEPTH, any, gl.debug.groups.size()),
    GL_STATE(GL_DEBUG_LOGGED_MESSAGES, any, gl.debug.log.size()),
    GL_STATE(GL_DEBUG_NEXT_LOGGED_MESSAGE_LENGTH, any, gl.debug.log.empty() ? 0 : gl.debug.log.front().text.size() + 1),
};

const Table<Capability> debug_capabilities = {
    {GL_DEBUG_OUTPUT, Api::any, [](Context& gl) { return gl.debug.enabled; },
     [](Context& gl, bool on) { gl.debug.enabled = on; }},
    {GL_DEBUG_OUTPUT_SYNCHRONOUS, Api::any, [](Context& gl) { return gl.debug.synchronous; },
     [](Context& gl, bool on) { gl.debug.synchronous = on; }},
};

const Table<Extension> debug_extensions = {{"GL_KHR_debug"}, {"GL_ARB_debug_output", Api::desktop}};

}  // namespace

std::string_view counted_text(const GLchar* text, GLsizei length, size_t limit) {
    if (!text) return {};
    const size_t size = length < 0 ? std::strlen(text) : static_cast<size_t>(length);
    require(size < limit, GL_INVALID_VALUE, "the text has {} characters; the most is {}", size, limit - 1);
    return {text, size};
}

void send_debug_message(Context& gl, DebugMessage message) {
    DebugOutput& debug = gl.debug;
    if (!debug.enabled || !is_wanted(debug, message)) return;
    message.text.resize(std::min(message.text.size(), max_message_length - 1));
    if (debug.callback) {
        const DeviceUnlock for_the_programs_calls(gl);
        debug.callback(message.source, message.type, message.id, message.severity,
                       static_cast<GLsizei>(message.text.size()), message.text.c_str(), debug.user_parameter);
    } else if (debug.log.size() < max_logged_messages) {
        debug.log.push_back(std::move(message));
    }
}

void Context::report(GLenum code, std::string_view message) noexcept {
    if (error == GL_NO_ERROR) error = code;
    static const bool prints = is_switched_on("PLANISH_GL_DEBUG");
    if (!prints && !debug.enabled) return;
    try {
        const char* const call = gate.call.load();
        std::string text = fmt::format("{}: {}", call ? call : "OpenGL", message);
        if (prints) std::fprintf(stderr, "planish: %s\n", text.c_str());
        send_debug_message(*this, {.id = code, .text = std::move(text)});
    } catch (const std::bad_alloc&) {
        // The error flag is set, and there is no memory to say more.
    }
}

}  // namespace planish::gl
