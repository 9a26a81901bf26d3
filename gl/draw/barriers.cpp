/// The calls that order work: barriers, glFlush and glFinish.
#include "api/entry_point.h"
#include "api/rows.h"
#include "framebuffers/framebuffer.h"
#include "planish/device.h"
#include "textures/lent_slices.h"

namespace planish::gl {
namespace {

constexpr GLbitfield region_barriers = GL_ATOMIC_COUNTER_BARRIER_BIT | GL_FRAMEBUFFER_BARRIER_BIT |
                                       GL_SHADER_IMAGE_ACCESS_BARRIER_BIT | GL_SHADER_STORAGE_BARRIER_BIT |
                                       GL_TEXTURE_FETCH_BARRIER_BIT | GL_UNIFORM_BARRIER_BIT;
constexpr GLbitfield all_barriers =
    region_barriers | GL_VERTEX_ATTRIB_ARRAY_BARRIER_BIT | GL_ELEMENT_ARRAY_BARRIER_BIT | GL_COMMAND_BARRIER_BIT |
    GL_PIXEL_BUFFER_BARRIER_BIT | GL_TEXTURE_UPDATE_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT |
    GL_TRANSFORM_FEEDBACK_BARRIER_BIT | GL_CLIENT_MAPPED_BUFFER_BARRIER_BIT | GL_QUERY_BUFFER_BARRIER_BIT;

/// The Gpu orders everything else by itself: only draws that write may overlap.
template <GLbitfield known>
void memory_barrier(Context& gl, GLbitfield barriers) {
    require(barriers == GL_ALL_BARRIER_BITS || (barriers & ~known) == 0, GL_INVALID_VALUE,
            "the barriers {:#x} have unknown bits", barriers);
    if (barriers & (GL_ATOMIC_COUNTER_BARRIER_BIT | GL_SHADER_IMAGE_ACCESS_BARRIER_BIT | GL_SHADER_STORAGE_BARRIER_BIT))
        gl.gpu.write_barrier();
    return_lent_slices(gl);
}

/// A pass that samples its own target reads a copy, which the next pass takes afresh.
void texture_barrier(Context& gl) {
    gl.gpu.flush();
}

void flush(Context& gl) {
    flush_front_buffer(gl);
    gl.gpu.flush();
}

void finish(Context& gl) {
    flush_front_buffer(gl);
    if (!gl.gate.holds_lock) return gl.gpu.finish();
    const Fence fence = gl.gpu.flush();
    const Device& device = gl.device;
    const DeviceUnlock unlock(gl);
    device.wait(fence);
}

const Table<EntryPoint> barrier_calls = {
    GL_ENTRY(glMemoryBarrier, memory_barrier<all_barriers>, kind::listed),
    GL_ENTRY(glMemoryBarrierByRegion, memory_barrier<region_barriers>, kind::listed),
    GL_ENTRY(glTextureBarrier, texture_barrier, kind::listed),
    GL_ENTRY(glFlush, flush),
    GL_ENTRY(glFinish, finish),
};

const Table<Extension> barrier_extensions = {
    {"GL_ARB_texture_barrier", Api::desktop},
    {"GL_NV_texture_barrier", Api::desktop},
};

}  // namespace
}  // namespace planish::gl
