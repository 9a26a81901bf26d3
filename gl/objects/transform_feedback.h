/// Transform feedback objects.
#pragma once

#include <array>

#include "objects/buffer.h"

namespace planish::gl {

struct TransformFeedbackObject : Object {
    ~TransformFeedbackObject() override;

    std::array<BufferRange, max_stream_buffers> ranges;
    bool active = false;
    bool paused = false;
    bool has_ended = false;
    GLenum mode = GL_POINTS;
    Ref<Object> program;  ///< The one that it captures from, while it is active.

    /// Of the last capture.
    std::array<uint32_t, max_stream_buffers> strides{};
    std::array<Buffer, max_stream_buffers> counters;
    bool counters_started = false;  ///< The Gpu has zeroed them for that capture.
    uint64_t vertices_left = 0;     ///< In OpenGL ES, where to overflow a buffer is an error.
};

struct TransformFeedbacks {
    /// While it does, the program cannot be changed.
    bool captures() const { return bound->active && !bound->paused; }
    /// While it is, paused or not and bound or not, the program cannot be linked again.
    bool is_using(const Object& program) const;

    Ref<TransformFeedbackObject> unnamed = make_ref<TransformFeedbackObject>();
    Ref<TransformFeedbackObject> bound = unnamed;
    Names<TransformFeedbackObject> names;
    std::vector<Ref<TransformFeedbackObject>> active;
};

/// Brings the Gpu's stream output up to date.
void bind_feedback(Context& gl);

}  // namespace planish::gl
