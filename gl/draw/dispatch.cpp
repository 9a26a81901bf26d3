/// Compute dispatches.
#include "api/entry_point.h"
#include "api/rows.h"
#include "draw/draw.h"
#include "draw/unlistable.h"
#include "planish/device.h"
#include "programs/binding.h"

namespace planish::gl {
namespace {

constexpr GLuint max_group_count = 65535;

void dispatch_compute(Context& gl, GLuint x, GLuint y, GLuint z) {
    bind_compute_program(gl);
    require(std::max({x, y, z}) <= max_group_count, GL_INVALID_VALUE,
            "a dispatch has at most {} groups along each axis", max_group_count);
    if (std::min({x, y, z}) != 0 && passes_condition(gl)) gl.gpu.dispatch(x, y, z);
}

void dispatch_compute_indirect(Context& gl, GLintptr offset) {
    constexpr uint32_t size = 3 * sizeof(GLuint);
    require(offset >= 0 && offset % 4 == 0, GL_INVALID_VALUE, "the offset {} is negative, or no multiple of 4", offset);
    BufferObject& buffer = bound_buffer(gl, GL_DISPATCH_INDIRECT_BUFFER);
    require_usable(buffer, offset, size);
    bind_compute_program(gl);
    if (passes_condition(gl)) gl.gpu.dispatch_indirect(buffer.view(gl, offset, size).buffer, offset);
}

const Table<EntryPoint> dispatch_calls = {
    GL_ENTRY(glDispatchCompute, dispatch_compute, kind::listed),
    GL_UNLISTABLE(glDispatchComputeIndirect, dispatch_compute_indirect),
};

const Table<IndexedQuery> dispatch_limits = {
    GL_INDEXED_STATE(GL_MAX_COMPUTE_WORK_GROUP_COUNT, any, 3, max_group_count),
};

}  // namespace
}  // namespace planish::gl
