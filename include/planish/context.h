/// The immediate context: set state piece by piece, map, draw, and see every effect in the order of the calls.
///
/// One thread at a time may use it. A call that is at fault is dropped, and its named error goes to
/// DeviceDesc::on_error. One that Direct3D 11 or OpenGL would carry out is carried out, and DeviceDesc::on_warning is
/// told once. docs/context.md lists both.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "planish/device_desc.h"
#include "planish/reflection.h"
#include "planish/resources.h"
#include "planish/result.h"
#include "planish/state.h"

namespace planish {

class Context;
namespace context {
class ImmediateContext;
}  // namespace context

/// No write map waits for the GPU to finish with its resource. Only DeviceDesc::upload_budget holds one back.
enum class Map : uint8_t {
    discard,       ///< Write all that later work will read: the old contents are lost. Not for Memory::readback.
    no_overwrite,  ///< Write only bytes that no earlier call uses. Memory::dynamic only.
    write,         ///< Write any part and keep the rest. Memory::dynamic only.
    read,  ///< Waits for the work that wrote the resource. Memory::gpu is first copied, behind all earlier work.
    read_if_ready,  ///< As `read`, but gives an empty Mapping, and no error, where that would wait.
    /// Read and write the memory that the GPU uses, for as long as you like, while it is drawn with. Work sees what was
    /// written before its call. Wait for a later Fence before reading what it wrote, or overwriting what it reads.
    /// BufferDesc::persistent only.
    persistent,
};

/// A mapped buffer or subresource. It is unmapped when this is destroyed, and its memory lasts until then even if
/// the resource or the Device goes first. It belongs to the context's thread.
class Mapping {
public:
    Mapping() = default;
    Mapping(Mapping&& other) noexcept { *this = static_cast<Mapping&&>(other); }
    Mapping& operator=(Mapping&& other) noexcept;
    ~Mapping() {
        if (context_) unmap();
    }

    /// False if the map was dropped or not ready.
    explicit operator bool() const { return context_ != nullptr; }

    std::byte* data() const { return data_; }
    size_t size() const { return size_; }
    uint32_t row_pitch() const { return row_pitch_; }      ///< Bytes from one row of texels or blocks to the next.
    uint32_t slice_pitch() const { return slice_pitch_; }  ///< Likewise for the slices of a 3D texture.

    /// Copies bytes in, after checking that they fit. Does nothing on an empty Mapping.
    /// A copy of many megabytes is shared between threads, so it is quicker than your own memcpy.
    void write(Bytes bytes, size_t offset = 0) {
        const bool fits = offset <= writable_ && bytes.size() <= writable_ - offset;
        if (bytes.empty() || !fits) return refuse_write(bytes.size(), offset);
        if (bytes.size() >= size_t{1} << 20) return write_large(bytes, offset);
        std::memcpy(data_ + offset, bytes.data(), bytes.size());
    }

    void unmap();

private:
    friend class context::ImmediateContext;

    Mapping(context::ImmediateContext* context, void* storage, std::byte* data, uint32_t size, bool writable)
        : context_(context),
          storage_(storage),
          data_(data),
          size_(size),
          writable_(writable ? size : 0),
          row_pitch_(size),
          slice_pitch_(size) {}

    void refuse_write(size_t bytes, size_t offset) const;
    void write_large(Bytes bytes, size_t offset) const;

    context::ImmediateContext* context_ = nullptr;
    void* storage_ = nullptr;
    std::byte* data_ = nullptr;
    uint32_t size_ = 0;
    uint32_t writable_ = 0;
    uint32_t row_pitch_ = 0;
    uint32_t slice_pitch_ = 0;
};

/// A uniform of one shader, found once by Device::find_uniform.
struct UniformHandle {
    Shader shader;
    const Uniform* layout = nullptr;  ///< In the shader's Reflection.
    uint32_t resource = 0;            ///< Its constant buffer's index in Reflection::resources.
    uint32_t offset = 0;              ///< Bytes from the start of that buffer.
    uint32_t elements = 0;            ///< How many array elements from there on it covers.

    explicit operator bool() const { return layout != nullptr; }
};

/// The order in which a matrix's numbers are given, whichever way the shader stores them.
enum class MatrixOrder : uint8_t {
    constructor,  ///< As the shader's language writes one: `float4x4(...)` row by row, `mat4(...)` column by column.
    rows,
    columns,
};

/// One number, or an array, vector or span of float, int32_t or uint32_t. It does not own an array.
class Numbers {
public:
    Numbers(float value) : Numbers(ScalarType::float32) { one_.real = value; }
    Numbers(double value) : Numbers(static_cast<float>(value)) {}
    Numbers(int32_t value) : Numbers(ScalarType::int32) { one_.integer = value; }
    Numbers(uint32_t value) : Numbers(ScalarType::uint32) { one_.natural = value; }
    template <typename T, typename = std::enable_if_t<std::is_same_v<T, bool>>>
    Numbers(T value) : Numbers(static_cast<uint32_t>(value)) {}

    Numbers(const float* values, size_t count) : many_(values), count_(count), type_(ScalarType::float32) {}
    Numbers(const int32_t* values, size_t count) : many_(values), count_(count), type_(ScalarType::int32) {}
    Numbers(const uint32_t* values, size_t count) : many_(values), count_(count), type_(ScalarType::uint32) {}
    template <typename Range, typename = decltype(std::data(std::declval<const Range&>()))>
    Numbers(const Range& values) : Numbers(std::data(values), std::size(values)) {}
    Numbers(const Numbers& values, MatrixOrder order) : Numbers(values) { order_ = order; }

    const void* data() const { return many_ ? many_ : &one_; }
    size_t size() const { return count_; }
    ScalarType type() const { return type_; }
    MatrixOrder order() const { return order_; }

private:
    explicit Numbers(ScalarType type) : type_(type) {}

    const void* many_ = nullptr;
    size_t count_ = 1;
    union {
        float real;
        int32_t integer;
        uint32_t natural;
    } one_{};
    ScalarType type_;
    MatrixOrder order_ = MatrixOrder::constructor;
};

/// These say how your matrices lie in memory, and mean the same to Context::set_uniform, Effect::set and Program::set.
inline Numbers by_rows(const Numbers& matrices) {
    return {matrices, MatrixOrder::rows};
}
inline Numbers by_columns(const Numbers& matrices) {
    return {matrices, MatrixOrder::columns};
}

/// A point on the GPU's timeline: the end of all work recorded before some flush. The zero fence has always passed.
struct Fence {
    uint64_t value = 0;
};

/// One of the draws of Context::multi_draw. The fields are those of draw_indexed_instanced.
struct DrawRange {
    uint32_t count = 0;
    uint32_t first = 0;
    int32_t base_vertex = 0;  ///< Only for an indexed draw.
    uint32_t instances = 1;
    uint32_t first_instance = 0;
};

class Context {
public:
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;

    // Shaders and what they read. Slots are Direct3D 11's registers, one set for each stage. An unbound slot reads
    // zero and ignores writes.

    /// A draw needs a vertex shader. Without a pixel shader it writes depth and stencil only. A geometry shader
    /// stays bound until it is replaced: set_shaders leaves it alone. See docs/geometry.md.
    void set_shader(Stage stage, Shader shader);
    void set_shaders(Shader vertex, Shader pixel);

    /// Register b. The offset is a multiple of 256. With no buffer bound, the shader reads its own uniforms.
    void set_constant_buffer(Stage stage, uint32_t slot, const BufferView& view);
    /// Register t.
    void set_texture(Stage stage, uint32_t slot, const TextureView& view);
    /// Register t: a typed, structured or raw buffer, or a tbuffer. The offset is a multiple of
    /// DeviceInfo::buffer_alignment.
    void set_buffer(Stage stage, uint32_t slot, const BufferView& view);
    /// Register u.
    void set_rw_texture(Stage stage, uint32_t slot, const TextureView& view);
    void set_rw_buffer(Stage stage, uint32_t slot, const BufferView& view);
    /// Register s.
    void set_sampler(Stage stage, uint32_t slot, Sampler sampler);

    /// Sets one of a shader's own uniforms, for its later draws. They start from their initialisers. The values come
    /// member by member with no padding, and matrices in their MatrixOrder. They are converted to the uniform's type;
    /// fewer than it holds leave the rest alone. A buffer bound to the register overrides a cbuffer, but not loose
    /// uniforms of which any has been set.
    void set_uniform(const UniformHandle& uniform, const Numbers& values);
    void set_uniform(Shader shader, std::string_view name, const Numbers& values);
    /// Copies bytes that are already laid out as the constant buffer is.
    void set_uniform_bytes(const UniformHandle& uniform, Bytes bytes);
    /// For setting many at once: the shader's own copy of the whole constant buffer that holds a uniform. Each of that
    /// buffer's uniforms is at its UniformHandle::offset. Write before the next call on the context. Empty after a
    /// fault.
    std::span<std::byte> edit_uniforms(const UniformHandle& uniform);

    // Vertices.

    void set_input_layout(InputLayout layout);
    /// With a stride of zero every vertex reads the same value.
    void set_vertex_buffer(uint32_t slot, Buffer buffer, uint32_t stride, uint32_t offset = 0);
    /// As glVertexAttrib4f and glVertexAttribI4i, with Conventions::opengl: what a vertex shader reads at a location
    /// (in HLSL, a TEXCOORD) that the input layout lacks. Each starts as (0, 0, 0, 1).
    void set_constant_attribute(uint32_t location, const Color& value);
    void set_index_buffer(Buffer buffer, IndexType type, uint32_t offset = 0);
    void set_topology(Topology topology);
    /// Without an index, it is the one that has every bit of the index buffer's type set.
    void set_primitive_restart(Restart where, std::optional<uint32_t> index = {});
    void set_provoking_vertex(ProvokingVertex vertex);
    /// Draws write the Reflection::stream_output of their last stage before the rasteriser to these, at most
    /// max_stream_buffers. A primitive is written whole or, if any buffer of its stream lacks room, not at all. To
    /// pause, set none; to resume, set them again with StreamTarget::append.
    void set_stream_output(std::span<const StreamTarget> targets);

    // Targets and fixed-function state.

    void set_target(const TextureView& color, const TextureView& depth = {});
    void set_targets(const Targets& targets);
    /// With no viewport, which is the default, draws cover the target.
    void set_viewport(const Viewport& viewport);
    void set_viewports(std::span<const Viewport> viewports);
    /// One for each viewport. With none, which is the default, the scissor test is off. An empty one hides the draw.
    void set_scissor(const Rect& scissor);
    void set_scissors(std::span<const Rect> scissors);
    void set_blend(const BlendState& state);
    void set_blend_constant(const Color& color);
    void set_depth_stencil(const DepthStencilState& state);
    void set_stencil_reference(uint8_t reference);
    void set_stencil_reference(uint8_t front, uint8_t back);
    void set_raster(const RasterState& state);
    /// Lets draws write what earlier draws write through u registers without waiting for them, as OpenGL's do, so that
    /// they share a pass. It is off by default. All other work keeps its order.
    void set_write_overlap(bool allowed);
    /// Unbinds everything and restores every default. Uniforms keep their values.
    void reset_state();
    /// Saves all that reset_state would reset, and restores it: for an overlay or a library that draws in the middle
    /// of someone else's frame. They nest 64 deep.
    void push_state();
    void pop_state();

    // Work.

    /// Starts compiling a draw's pipeline, and says whether it is ready. A loading screen can ask each frame. The bound
    /// state stays as it is. After an error there is nothing to wait for, so that gives true.
    bool prepare(const DrawSetup& setup);

    void draw(uint32_t vertices, uint32_t first_vertex = 0);
    void draw_instanced(uint32_t vertices, uint32_t instances, uint32_t first_vertex = 0, uint32_t first_instance = 0);
    void draw_indexed(uint32_t indices, uint32_t first_index = 0, int32_t base_vertex = 0);
    void draw_indexed_instanced(uint32_t indices, uint32_t instances, uint32_t first_index = 0, int32_t base_vertex = 0,
                                uint32_t first_instance = 0);
    /// The buffer holds the arguments of draw_instanced, draw_indexed_instanced or dispatch, as 32-bit words.
    void draw_indirect(Buffer arguments, uint32_t offset = 0);
    void draw_indexed_indirect(Buffer arguments, uint32_t offset = 0);
    /// Several draws with the same state, in order.
    void multi_draw(std::span<const DrawRange> draws);
    void multi_draw_indexed(std::span<const DrawRange> draws);
    /// The arguments are `stride` bytes apart or, with zero, tightly packed.
    void multi_draw_indirect(Buffer arguments, uint32_t offset, uint32_t draws, uint32_t stride = 0);
    void multi_draw_indexed_indirect(Buffer arguments, uint32_t offset, uint32_t draws, uint32_t stride = 0);
    /// As draw_instanced, of as many vertices of `stride` bytes as a target's counter has counted. It reads nothing
    /// back. They come from the bound vertex buffers, whichever those are.
    void draw_streamed(const StreamTarget& written, uint32_t stride, uint32_t instances = 1);
    /// With set_write_overlap: later draws see all that earlier ones wrote, and write after them.
    void write_barrier();
    void dispatch(uint32_t x, uint32_t y = 1, uint32_t z = 1);
    void dispatch_indirect(Buffer arguments, uint32_t offset = 0);

    /// Clears the first mip of a view, bound or not. Viewport, scissor and write masks do not apply.
    void clear(const TextureView& view, const Color& color = {});
    void clear_depth_stencil(const TextureView& view, std::optional<float> depth, std::optional<uint8_t> stencil = {});
    /// As glClear: clears the bound targets under the first scissor, and the write masks of the blend and depth-stencil
    /// states. It does not end their pass.
    void clear_targets(const ClearValues& values);
    /// Gives up the contents of a view's mips and layers, which are undefined until they are written. Call it after the
    /// last draw that needs them, so that they are not stored, or before draws that cover them all, so that they are
    /// not loaded. Of a depth-stencil texture it can give up either half.
    void discard(const TextureView& view, bool color_or_depth = true, bool stencil = true);
    /// Repeats a word over a range whose offset and size are multiples of four.
    void fill(const BufferView& view, uint32_t word);

    // Data.

    Mapping map(Buffer buffer, Map mode);
    Mapping map(const Subresource& subresource, Map mode);

    /// Writes part or all of a resource. The data is copied before the call returns.
    void update(Buffer buffer, Bytes data, uint32_t offset = 0);
    void update(const Subresource& subresource, const TextureData& data, const Box& box = {});

    /// Waits for the contents and returns them, tightly packed. A failure is returned, not sent to on_error.
    Result<std::vector<std::byte>> read(Buffer buffer);
    Result<std::vector<std::byte>> read(const Subresource& subresource);
    /// Waits for a box alone, and maps a tightly packed copy of it. The texture may be used meanwhile.
    Mapping map_box(const Subresource& subresource, const Box& box);

    /// The stencil of a depth-stencil texture, as one byte for each texel.
    void update_stencil(const Subresource& subresource, const TextureData& data, const Box& box = {});
    Result<std::vector<std::byte>> read_stencil(const Subresource& subresource);

    /// Ranges in one buffer must not overlap.
    void copy(Buffer to, const BufferView& from, uint32_t to_offset = 0);
    /// Copies every subresource between textures of the same dimensions, whose formats have the same size.
    void copy(Texture to, Texture from);
    /// A block of a compressed format can go to one texel of a format of its size, or come from one.
    void copy_region(const Subresource& to, const Origin& at, const Subresource& from, const Box& box = {});
    /// Between a box and a buffer that holds its texels in the texture's format. Any offset and pitches will do. The
    /// CPU makes the copy, and waits, for a format that the GPU lacks. Memory::dynamic buffers are only read.
    void copy_to_texture(const Subresource& to, const BufferTexels& from, const Box& box = {});
    void copy_to_buffer(const BufferTexels& to, const Subresource& from, const Box& box = {});
    /// Averages the samples of a texture into one of the same size and format. Of depth and stencil it takes the first.
    void resolve(const Subresource& to, const Subresource& from);
    /// Copies a rectangle with scaling, flipping and conversion between formats. No bound state applies.
    void blit(const Blit& blit);
    /// Fills a view's mips from the first of them, in the view's layers and format. Unless that is the whole texture in
    /// its own format, it takes a copy each way.
    void generate_mips(const TextureView& view);

    /// Every buffer has one hidden counter, for IncrementCounter, Append and their kin. It starts at zero.
    void set_counter(Buffer buffer, uint32_t value);
    void copy_counter(Buffer to, uint32_t to_offset, Buffer from);

    // Queries and labels.

    /// Occlusion queries may overlap and may span targets and frames. A timestamp has an end only.
    void begin_query(Query query);
    /// Counts the primitives of another of a geometry shader's streams than the first.
    void begin_query(Query query, uint32_t stream);
    void end_query(Query query);
    /// Nothing until the GPU has got there, unless `wait` is set. It flushes if it must, so polling ends.
    std::optional<uint64_t> query_result(Query query, bool wait = false);

    /// Names a stretch of work in graphics debuggers.
    void push_label(std::string_view label);
    void pop_label();

    // Time.

    /// Sends what has been recorded to the GPU, without waiting. The context also does so by itself.
    Fence flush();
    /// Flushes, then waits until at most three frames are in flight.
    Fence end_frame();
    /// Flushes, then waits until the GPU is idle.
    void finish();

    Statistics statistics() const;

protected:
    Context() = default;
    ~Context() = default;
};

}  // namespace planish
