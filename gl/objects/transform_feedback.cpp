#include "objects/transform_feedback.h"

#include <algorithm>
#include <utility>

#include "api/entry_point.h"
#include "api/rows.h"
#include "device.h"
#include "objects/name_calls.h"
#include "objects/on_object.h"
#include "programs/binding.h"

namespace planish::gl {

TransformFeedbackObject::~TransformFeedbackObject() {
    for (const Buffer counter : counters) the_device().destroy(counter);
    the_device().destroy(ended_counter);
}

TransformFeedbackObject& named_feedback(Context& gl, GLuint name) {
    TransformFeedbackObject* feedback = name == 0 ? gl.feedback.unnamed.get() : gl.feedback.names.find(name);
    require(feedback != nullptr, GL_INVALID_OPERATION,
            "{} names no transform feedback object; make one with glCreateTransformFeedbacks, or bind it first", name);
    return *feedback;
}

void bind_feedback(Context& gl) {
    if (!gl.feedback.captures()) return gl.gpu.set_stream_output({});
    TransformFeedbackObject& feedback = *gl.feedback.bound;
    std::array<StreamTarget, max_stream_buffers> targets;
    for (size_t i = 0; i < targets.size(); ++i) {
        if (feedback.strides[i] == 0) continue;
        targets[i] = {feedback.ranges[i].writable_view(gl), feedback.counters[i], feedback.has_counted};
        targets[i].range.size &= ~3U;
    }
    gl.gpu.set_stream_output(targets);
    feedback.has_counted = true;
}

namespace {

constexpr DirtyBits capture_bits = dirty::feedback | dirty::validity;

Names<TransformFeedbackObject>& feedback_names(Context& gl) {
    return gl.feedback.names;
}

void delete_feedbacks(Context& gl, GLsizei count, const GLuint* names) {
    for (const GLuint name : name_list(count, names)) {
        const TransformFeedbackObject* feedback = gl.feedback.names.find(name);
        require(!feedback || !feedback->is_active(), GL_INVALID_OPERATION,
                "transform feedback {} is active; end it first", name);
    }
    for (const GLuint name : name_list(count, names)) {
        if (gl.feedback.bound.name() == name) gl.feedback.bound = gl.feedback.unnamed;
        gl.feedback.names.erase(name);
    }
}

void bind_feedback_object(Context& gl, GLenum target, GLuint name) {
    if (target != GL_TRANSFORM_FEEDBACK) fail_enum(target, "target of transform feedback objects");
    TransformFeedbacks& all = gl.feedback;
    require(!all.captures(), GL_INVALID_OPERATION, "transform feedback is active; pause or end it first");
    if (all.names.in_use(name) && !all.names.find(name)) all.names.create(name);
    all.bound = &named_feedback(gl, name);
}

uint64_t room_for_vertices(const TransformFeedbackObject& feedback) {
    uint64_t room = UINT64_MAX;
    for (uint32_t i = 0; i < max_stream_buffers; ++i) {
        if (feedback.strides[i] == 0) continue;
        const BufferRange& range = feedback.ranges[i];
        const uint64_t rest = range.buffer->size() - std::min<uint64_t>(range.offset, range.buffer->size());
        room = std::min(room, std::min(range.reach(), rest) / feedback.strides[i]);
    }
    return room;
}

void begin_feedback(Context& gl, GLenum mode) {
    if (mode != GL_POINTS && mode != GL_LINES && mode != GL_TRIANGLES)
        fail_enum(mode, "primitive that can be captured");
    TransformFeedbackObject& feedback = *gl.feedback.bound;
    require(!feedback.is_active(), GL_INVALID_OPERATION, "transform feedback is active already");
    std::shared_ptr<const StreamOutput> layout = feedback_layout(gl);
    require(layout != nullptr, GL_INVALID_OPERATION,
            "no program in use has anything to capture; call glTransformFeedbackVaryings before linking");
    for (uint32_t i = 0; i < max_stream_buffers; ++i) {
        if (layout->strides[i] == 0) continue;
        require(static_cast<bool>(feedback.ranges[i].buffer), GL_INVALID_OPERATION,
                "the program writes to index {} of GL_TRANSFORM_FEEDBACK_BUFFER, where no buffer is bound", i);
        if (!feedback.counters[i]) feedback.counters[i] = created(gl.device.create_buffer({.size = sizeof(uint32_t)}));
    }
    feedback.strides = layout->strides;
    feedback.layout = std::move(layout);
    feedback.mode = mode;
    feedback.has_counted = false;
    feedback.vertices_left = room_for_vertices(feedback);
    gl.dirty |= capture_bits;
}

void end_feedback(Context& gl) {
    TransformFeedbackObject& feedback = *gl.feedback.bound;
    require(feedback.is_active(), GL_INVALID_OPERATION, "transform feedback is not active");
    feedback.layout.reset();
    feedback.paused = false;
    feedback.has_ended = true;
    feedback.ended_stride = 0;
    const auto stride = std::ranges::find_if(feedback.strides, [](uint32_t bytes) { return bytes != 0; });
    if (feedback.has_counted && stride != feedback.strides.end()) {
        std::swap(feedback.ended_counter, feedback.counters[stride - feedback.strides.begin()]);
        feedback.ended_stride = *stride;
    }
    gl.dirty |= capture_bits;
}

void pause_feedback(Context& gl) {
    require(gl.feedback.captures(), GL_INVALID_OPERATION, "transform feedback is not active, or is paused already");
    gl.feedback.bound->paused = true;
    gl.dirty |= capture_bits;
}

void resume_feedback(Context& gl) {
    TransformFeedbackObject& feedback = *gl.feedback.bound;
    require(feedback.paused, GL_INVALID_OPERATION, "transform feedback is not paused");
    require(feedback_layout(gl) == feedback.layout, GL_INVALID_OPERATION,
            "transform feedback began with another program; use that one again first");
    feedback.paused = false;
    gl.dirty |= capture_bits;
}

void get_feedback(Context&, TransformFeedbackObject& feedback, GLenum name, GLint* value) {
    if (name != GL_TRANSFORM_FEEDBACK_ACTIVE && name != GL_TRANSFORM_FEEDBACK_PAUSED)
        fail_enum(name, "parameter of a transform feedback object");
    StateValue(name == GL_TRANSFORM_FEEDBACK_ACTIVE ? feedback.is_active() : feedback.paused).store(value);
}

const BufferRange& feedback_range(const TransformFeedbackObject& feedback, GLuint index) {
    require(index < max_stream_buffers, GL_INVALID_VALUE, "there is no index {}; the last is {}", index,
            max_stream_buffers - 1);
    return feedback.ranges[index];
}

void get_feedback_buffer(Context&, TransformFeedbackObject& feedback, GLenum name, GLuint index, GLint* value) {
    const BufferRange& range = feedback_range(feedback, index);
    if (name != GL_TRANSFORM_FEEDBACK_BUFFER_BINDING) fail_enum(name, "parameter of a feedback buffer");
    StateValue(range.buffer.name()).store(value);
}

void get_feedback_range(Context&, TransformFeedbackObject& feedback, GLenum name, GLuint index, GLint64* value) {
    const BufferRange& range = feedback_range(feedback, index);
    if (name != GL_TRANSFORM_FEEDBACK_BUFFER_START && name != GL_TRANSFORM_FEEDBACK_BUFFER_SIZE)
        fail_enum(name, "64-bit parameter of a feedback buffer");
    StateValue(name == GL_TRANSFORM_FEEDBACK_BUFFER_START ? range.offset : range.size).store(value);
}

const Table<EntryPoint> feedback_calls = {
    GL_ENTRY(glGenTransformFeedbacks, generate_names<feedback_names>),
    GL_ENTRY(glCreateTransformFeedbacks, create_objects<feedback_names>),
    GL_ENTRY(glDeleteTransformFeedbacks, delete_feedbacks),
    GL_ENTRY(glIsTransformFeedback, is_object<feedback_names>),
    GL_ENTRY(glBindTransformFeedback, bind_feedback_object, kind::listed),
    GL_ENTRY(glBeginTransformFeedback, begin_feedback, kind::listed),
    GL_ENTRY(glEndTransformFeedback, end_feedback, kind::listed),
    GL_ENTRY(glPauseTransformFeedback, pause_feedback, kind::listed),
    GL_ENTRY(glResumeTransformFeedback, resume_feedback, kind::listed),
    GL_ENTRY(glGetTransformFeedbackiv, on_object<named_feedback, get_feedback>),
    GL_ENTRY(glGetTransformFeedbacki_v, on_object<named_feedback, get_feedback_buffer>),
    GL_ENTRY(glGetTransformFeedbacki64_v, on_object<named_feedback, get_feedback_range>),
};

const Table<StateQuery> feedback_queries = {
    GL_STATE(GL_TRANSFORM_FEEDBACK_BINDING, any, gl.feedback.bound.name()),
    GL_STATE(GL_TRANSFORM_FEEDBACK_ACTIVE, any, gl.feedback.bound->is_active()),
    GL_STATE(GL_TRANSFORM_FEEDBACK_PAUSED, any, gl.feedback.bound->paused),
    GL_STATE(GL_MAX_TRANSFORM_FEEDBACK_BUFFERS, desktop, max_stream_buffers),
    GL_STATE(GL_MAX_TRANSFORM_FEEDBACK_SEPARATE_ATTRIBS, any, max_stream_buffers),
    GL_STATE(GL_MAX_TRANSFORM_FEEDBACK_SEPARATE_COMPONENTS, any, 4),
    GL_STATE(GL_MAX_TRANSFORM_FEEDBACK_INTERLEAVED_COMPONENTS, any, 64),
    GL_STATE(GL_MAX_VERTEX_STREAMS, desktop, 1),
};

const Table<LabelledKind> feedback_labels = {{GL_TRANSFORM_FEEDBACK, find_object<feedback_names>}};

const Table<Extension> feedback_extensions = {
    {"GL_ARB_transform_feedback2", Api::desktop},
    {"GL_ARB_transform_feedback3", Api::desktop},
    {"GL_ARB_transform_feedback_instanced", Api::desktop},
    {"GL_EXT_transform_feedback", Api::desktop},
};

}  // namespace
}  // namespace planish::gl
