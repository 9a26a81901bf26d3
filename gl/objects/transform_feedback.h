/// Transform feedback objects.
#pragma once

#include <array>
#include <memory>

#include "objects/buffer.h"

namespace planish::gl {

struct TransformFeedbackObject : Object {
    ~TransformFeedbackObject() override;

    bool is_active() const { return layout != nullptr; }

    std::array<BufferRange, max_stream_buffers> ranges;
    std::shared_ptr<const StreamOutput> layout;  ///< That of the program that it captures from, while it is active.
    GLenum mode = GL_POINTS;
    bool paused = false;
    bool has_ended = false;

    // Of the capture that is active.
    std::array<uint32_t, max_stream_buffers> strides{};
    std::array<Buffer, max_stream_buffers> counters;
    bool has_counted = false;    ///< A draw has started the counters.
    uint64_t vertices_left = 0;  ///< Kept only in OpenGL ES, where a draw that would overflow is an error.

    // Of the last one that ended, which can be drawn during the next.
    Buffer ended_counter;
    uint32_t ended_stride = 0;  ///< Zero if it made no draw.
};

struct TransformFeedbacks {
    /// While it does, the program cannot be changed.
    bool captures() const { return bound->is_active() && !bound->paused; }

    Ref<TransformFeedbackObject> unnamed = make_ref<TransformFeedbackObject>();
    Ref<TransformFeedbackObject> bound = unnamed;
    Names<TransformFeedbackObject> names;
};

/// GL_INVALID_OPERATION unless the name is zero or that of a transform feedback object.
TransformFeedbackObject& named_feedback(Context& gl, GLuint name);

/// Brings the Gpu's stream output up to date.
void bind_feedback(Context& gl);

}  // namespace planish::gl
