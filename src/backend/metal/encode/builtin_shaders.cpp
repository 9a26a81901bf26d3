#include "backend/metal/encode/builtin_shaders.h"

#include "backend/metal/encode/attachments.h"
#include "backend/metal/own_msl.h"
#include "backend/texels.h"

namespace planish::backend::metal {
namespace {

constexpr uint32_t kernel_threads = 64;

/// By BuiltinShaders::Kernel and BuiltinShaders::Fragment.
constexpr const char* kernel_names[] = {"copy_bytes", "d24_to_float", "float_to_d24", "clamp_indexed_draws"};
constexpr const char* fragment_names[] = {"clear_uint", "clear_int", "depth_from_float", "depth_from_unorm16"};

}  // namespace

const char* const builtin_text = R"(#include <metal_stdlib>
using namespace metal;

// Offsets and pitches are in elements.
struct Rows
{
    uint to_offset;
    uint to_pitch;
    uint from_offset;
    uint from_pitch;
    uint width;
};

kernel void copy_bytes(device uchar* to [[buffer(0)]], const device uchar* from [[buffer(1)]], constant Rows& rows [[buffer(2)]], uint3 at [[thread_position_in_grid]])
{
    if (at.x < rows.width)
    {
        to[rows.to_offset + at.x] = from[rows.from_offset + at.x];
    }
}

kernel void d24_to_float(device float* to [[buffer(0)]], const device uint* from [[buffer(1)]], constant Rows& rows [[buffer(2)]], uint3 at [[thread_position_in_grid]])
{
    if (at.x < rows.width)
    {
        uint value = from[rows.from_offset + at.y * rows.from_pitch + at.x];
        to[rows.to_offset + at.y * rows.to_pitch + at.x] = float(value & 0xFFFFFFu) / 16777215.0;
    }
}

kernel void float_to_d24(device uint* to [[buffer(0)]], const device float* from [[buffer(1)]], constant Rows& rows [[buffer(2)]], uint3 at [[thread_position_in_grid]])
{
    if (at.x < rows.width)
    {
        float value = from[rows.from_offset + at.y * rows.from_pitch + at.x];
        to[rows.to_offset + at.y * rows.to_pitch + at.x] = uint(rint(saturate(value) * 16777215.0));
    }
}

struct IndexedDraw
{
    uint arguments;
    uint index_limit;
};

kernel void clamp_indexed_draws(device uint* to [[buffer(0)]], const device uint* from [[buffer(1)]], const device IndexedDraw* draws [[buffer(2)]], constant uint& count [[buffer(3)]], uint3 at [[thread_position_in_grid]])
{
    if (at.x < count)
    {
        uint source = draws[at.x].arguments;
        uint limit = draws[at.x].index_limit;
        uint first = min(from[source + 2u], limit);
        to[at.x * 5u] = min(from[source], limit - first);
        to[at.x * 5u + 1u] = from[source + 1u];
        to[at.x * 5u + 2u] = first;
        to[at.x * 5u + 3u] = from[source + 3u];
        to[at.x * 5u + 4u] = from[source + 4u];
    }
}

struct Corner
{
    float4 position [[position]];
};

vertex Corner cover(uint id [[vertex_id]])
{
    Corner out = {};
    out.position = float4(id == 1u ? 3.0 : -1.0, id == 2u ? -3.0 : 1.0, 0.0, 1.0);
    return out;
}

struct UintColor
{
    uint4 value [[color(0)]];
};

fragment UintColor clear_uint(constant uint4& value [[buffer(0)]])
{
    UintColor out = {};
    out.value = value;
    return out;
}

struct IntColor
{
    int4 value [[color(0)]];
};

fragment IntColor clear_int(constant int4& value [[buffer(0)]])
{
    IntColor out = {};
    out.value = value;
    return out;
}

struct Depth
{
    float value [[depth(any)]];
};

// The texel at (x, y) is the element at `offset`.
struct Texels
{
    uint offset;
    uint pitch;
    uint x;
    uint y;
};

fragment Depth depth_from_float(const device float* from [[buffer(0)]], constant Texels& texels [[buffer(1)]], float4 at [[position]])
{
    Depth out = {};
    out.value = from[texels.offset + (uint(at.y) - texels.y) * texels.pitch + uint(at.x) - texels.x];
    return out;
}

fragment Depth depth_from_unorm16(const device ushort* from [[buffer(0)]], constant Texels& texels [[buffer(1)]], float4 at [[position]])
{
    Depth out = {};
    out.value = float(from[texels.offset + (uint(at.y) - texels.y) * texels.pitch + uint(at.x) - texels.x]) / 65535.0;
    return out;
}
)";

SharedFunction BuiltinShaders::function(const char* name) {
    if (!library_) library_ = or_throw(compiler_.library({.text = builtin_text, .label = "Planish's own shaders"}));
    return or_throw(compiler_.function(library_, name));
}

MTLComputePipelineState* BuiltinShaders::pipeline(Kernel kernel) {
    Ref<NSObject>& state = kernels_[kernel];
    if (!state) {
        const char* name = kernel_names[static_cast<size_t>(kernel)];
        const StageProgram stage{.function = function(name), .threads = {kernel_threads, 1, 1}};
        const Program program{.kind = ProgramKind::compute, .first = stage, .label = name};
        state = or_throw(compiler_.compile_here(program)).object;
    }
    return state->as<MTLComputePipelineState>();
}

MTLRenderPipelineState* BuiltinShaders::pipeline(Fragment fragment, Format format, uint32_t samples) {
    Ref<NSObject>& state = draws_[{fragment, format, samples}];
    if (!state) {
        const char* name = fragment_names[static_cast<size_t>(fragment)];
        Program program{.first = {function("cover")}, .fragment = {function(name)}, .label = name};
        TargetFormats& targets = program.desc.targets;
        (has_depth(format) ? targets.depth : targets.colors[0]) = format;
        targets.samples = static_cast<uint8_t>(samples);
        state = or_throw(compiler_.compile_here(program)).object;
    }
    return state->as<MTLRenderPipelineState>();
}

MTLDepthStencilState* BuiltinShaders::depth_writes() {
    if (depth_writes_) return depth_writes_;
    const auto described = make<MTLDepthStencilDescriptor>();
    described->setDepthCompareFunction(MTLCompareFunctionAlways);
    described->setDepthWriteEnabled(true);
    depth_writes_ = or_throw(recorder_.gpu.device->newDepthStencilState(described), "a depth-stencil state");
    return depth_writes_;
}

void BuiltinShaders::dispatch(Kernel kernel, std::initializer_list<BufferAt> buffers, uint32_t width, uint32_t height) {
    MTLComputePipelineState* state = pipeline(kernel);
    ComputeEncoder* encoder = recorder_.compute();
    encoder->setComputePipelineState(state);
    uint32_t index = 0;
    for (const BufferAt& buffer : buffers) recorder_.bind(Stage::compute, index++, buffer);
    encoder->dispatch(MTLSize{(NSUInteger{width} + kernel_threads - 1) / kernel_threads, height, 1},
                      MTLSize{kernel_threads, 1, 1});
}

void BuiltinShaders::draw(Fragment fragment, std::initializer_list<BufferAt> buffers, const Plane& plane, Format format,
                          uint32_t samples, const Box& box) {
    MTLRenderPipelineState* state = pipeline(fragment, format, samples);
    const auto pass = recorder_.queue.new_pass();
    attach(pass, 0, {plane, format});
    RenderEncoder* encoder = recorder_.render(pass);
    recorder_.queue.map_targets(0);
    encoder->setRenderPipelineState(state);
    if (has_depth(format)) encoder->setDepthStencilState(depth_writes());
    const MTLScissorRect scissor{box.x, box.y, box.width, box.height};
    encoder->setScissorRects(&scissor, 1);
    uint32_t index = 0;
    for (const BufferAt& buffer : buffers) recorder_.bind(Stage::pixel, index++, buffer);
    encoder->draw(MTLPrimitiveTypeTriangle, 0, 3, 1, 0);
}

}  // namespace planish::backend::metal
