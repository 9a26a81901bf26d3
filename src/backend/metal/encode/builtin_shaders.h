/// The back end's own shaders, for work that Metal has no command for, or none that every GPU gets right.
#pragma once

#include <map>
#include <tuple>

#include "backend/metal/encode/recorder.h"

namespace planish::backend::metal {

/// Each is compiled when it is first needed, which holds up that submission.
class BuiltinShaders {
public:
    enum class Kernel : uint8_t { copy_bytes, d24_to_float, float_to_d24, clamp_indexed_draws };
    enum class Fragment : uint8_t { clear_uint, clear_int, depth_from_float, depth_from_unorm16 };

    BuiltinShaders(Recorder& recorder, Compiler& compiler) : recorder_(recorder), compiler_(compiler) {}

    /// Runs at least `width` by `height` threads, with the buffers at the first indices.
    void dispatch(Kernel kernel, std::initializer_list<BufferAt> buffers, uint32_t width, uint32_t height = 1);
    /// Draws over a box of one layer, in a pass of its own. `format` is of colour or of depth.
    void draw(Fragment fragment, std::initializer_list<BufferAt> buffers, const Plane& plane, Format format,
              uint32_t samples, const Box& box);

private:
    SharedFunction function(const char* name);
    MTLComputePipelineState* pipeline(Kernel kernel);
    MTLRenderPipelineState* pipeline(Fragment fragment, Format format, uint32_t samples);
    MTLDepthStencilState* depth_writes();

    Recorder& recorder_;
    Compiler& compiler_;
    SharedLibrary library_;
    std::map<Kernel, Ref<NSObject>> kernels_;
    std::map<std::tuple<Fragment, Format, uint32_t>, Ref<NSObject>> draws_;
    Ref<MTLDepthStencilState> depth_writes_;
};

}  // namespace planish::backend::metal
