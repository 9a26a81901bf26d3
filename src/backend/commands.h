/// Work for the GPU, as plain data. The context writes it and a back end reads it, often on another thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <span>
#include <type_traits>

#include "backend/backend.h"

namespace planish::backend {

/// Kinds of work, as bits. A pass's loads and stores are fragment work.
enum Work : uint8_t {
    transfer_work = 1,
    compute_work = 2,
    vertex_work = 4,
    fragment_work = 8,
    render_work = vertex_work | fragment_work,
    any_work = 15,
};

/// All later work of the kinds in `before` waits for, and sees the writes of, all earlier work of the kinds in `after`.
struct Barrier {
    uint8_t after;
    uint8_t before = any_work;
};

// Transfers. Barriers alone order them.

/// Readies a new texture, whose contents are undefined. Later commands need no Barrier for it.
struct Activate {
    const Texture* texture;  ///< Null does nothing.
};

enum class Passage : uint8_t { to_device, from_device, to_display };

/// Gives a window's frame to another device or takes it from one, or gives a swap chain's image to the display. It
/// orders itself with the commands on this side. A texture that was given away comes back by this or by an Activate.
struct HandOver {
    const Texture* texture;
    Passage passage;
};

/// Not for compressed formats. A depth-stencil texture takes its two values from the first two channels.
struct ClearTexture {
    const Texture* texture;
    uint32_t first_mip, mips, first_layer, layers;
    Color color;
};

struct FillBuffer {
    const Buffer* buffer;
    uint32_t offset, size, word;
};

struct CopyBuffer {
    const Buffer* to;
    const Buffer* from;
    uint32_t to_offset, from_offset, size;
};

/// The box has its sizes filled in.
struct TextureRegion {
    const Texture* texture;
    uint32_t mip, layer;
    Box box;
};

/// Texels in a buffer. The offset and pitches are multiples of the size of a block.
struct BufferRegion {
    const Buffer* buffer;
    uint32_t offset, row_pitch, slice_pitch;
};

struct CopyToTexture {
    TextureRegion to;
    BufferRegion from;
};

struct CopyFromTexture {
    BufferRegion to;
    TextureRegion from;
};

struct CopyTexture {
    TextureRegion to, from;
};

struct Resolve {
    TextureRegion to, from;
};

struct GenerateMips {
    const Texture* texture;
};

// Passes. No state is inherited by a render pass or a dispatch: each sets all that it needs.

enum class Load : uint8_t { keep, clear, discard };
enum class Store : uint8_t { keep, discard };

struct Attachment {
    const View* view;  ///< Null for a colour target that is not bound.
    Load load;
    Load stencil_load;
    Color clear;  ///< As in ClearTexture.
    Store store = Store::keep;
    Store stencil_store = Store::keep;
    const View* resolve = nullptr;  ///< A target's first mip and layer, which takes the average of a colour's samples.
};

/// Followed by an Attachment for each colour target and then, if there is a depth format, one for that.
struct RenderPass {
    TargetFormats formats;
    bool read_only_depth;
    uint32_t color_count;
    uint32_t width, height, layers;
    size_t begin, end;             ///< Its commands in Batch::draws.
    bool tile_work;                ///< One of them dispatches a tile shader.
    uint32_t occlusion_slots = 0;  ///< How many of them count samples.
    /// One of them takes a timestamp, or more than max_unbroken_slots count samples. A back end may have to break such
    /// a pass in two, so it stores every attachment.
    bool breakable = false;
};

inline constexpr uint32_t max_unbroken_slots = 1024;

struct SetPipeline {
    const Pipeline* pipeline;
};

/// A Buffer, View or Sampler. A null buffer or view reads zero and ignores writes.
struct Binding {
    const Object* object = nullptr;
    uint32_t offset = 0;
    uint32_t size = 0;
    Format format = Format::none;  ///< Of a typed buffer.
};

/// Replaces all that a stage of the pipeline reads. Followed by a Binding for each slot of each of the shader's
/// Reflection::resources in order, with a hidden counter straight after its buffer. It comes after any SetPipeline
/// that changes the stage's shader.
struct Bind {
    Stage stage;
    uint32_t count;
    /// It has only the Bindings from `first` on, and the rest stay as they are. See Quirks::takes_partial_binds.
    bool partial = false;
    uint32_t first = 0;
};

/// A null buffer reads zero.
struct SetVertexBuffer {
    const Buffer* buffer;
    uint32_t slot, offset, size, stride;

    bool operator==(const SetVertexBuffer&) const = default;
};

struct SetIndexBuffer {
    const Buffer* buffer;
    uint32_t offset;
    IndexType type;
};

/// A viewport in Direct3D's conventions, and its scissor, which lies inside the pass's area.
struct ScissoredViewport {
    Viewport viewport;
    Rect scissor;

    bool operator==(const ScissoredViewport&) const = default;
};

/// Followed by its ScissoredViewports.
struct SetViewports {
    uint32_t count;
};

/// The state that is not part of a pipeline.
struct SetFixedState {
    DepthStencilState depth_stencil;
    uint8_t stencil_reference;
    RasterState raster;
    std::array<float, 4> blend_constant;
    std::optional<uint8_t> back_stencil_reference = {};  ///< Where it differs.

    bool operator==(const SetFixedState&) const = default;
};

struct Draw {
    uint32_t vertices, instances, first_vertex, first_instance;
};

struct DrawIndexed {
    uint32_t indices, instances, first_index;
    int32_t base_vertex;
    uint32_t first_instance;
};

struct DrawIndirect {
    const Buffer* arguments;
    uint32_t offset;
    bool indexed;
};

/// Inside a render pass, it draws with a mesh shader or runs a tile shader.
struct Dispatch {
    uint32_t x, y, z;
};

struct DispatchIndirect {
    const Buffer* arguments;
    uint32_t offset;
};

// Counters and labels, in or between render passes.

inline constexpr uint32_t no_slot = ~0U;

/// Counts the samples of the draws that follow into a fresh slot, until the next of these or the end of the pass.
struct CountSamples {
    uint32_t slot;  ///< Or no_slot, to stop.
};

struct Timestamp {
    uint32_t slot;
};

/// Followed by its text, which ends with a zero.
struct PushLabel {
    uint32_t length;
};

struct PopLabel {};

// clang-format off
#define PLANISH_COMMANDS(X)                                                                                       \
    X(Barrier) X(Activate) X(ClearTexture) X(FillBuffer) X(CopyBuffer) X(CopyToTexture) X(CopyFromTexture)        \
    X(CopyTexture) X(Resolve) X(GenerateMips) X(RenderPass) X(SetPipeline) X(Bind) X(SetVertexBuffer)             \
    X(SetIndexBuffer) X(SetViewports) X(SetFixedState) X(Draw) X(DrawIndexed) X(DrawIndirect) X(Dispatch)           \
    X(DispatchIndirect) X(HandOver) X(CountSamples) X(Timestamp) X(PushLabel) X(PopLabel)
// clang-format on

enum class Op : uint32_t {
#define PLANISH_ENUMERATOR(name) name,
    PLANISH_COMMANDS(PLANISH_ENUMERATOR)
#undef PLANISH_ENUMERATOR
        dropped,  ///< A command that visit() passes over.
};

#define PLANISH_OP_OF(name)           \
    constexpr Op op_of(const name*) { \
        return Op::name;              \
    }
PLANISH_COMMANDS(PLANISH_OP_OF)
#undef PLANISH_OP_OF

/// Commands, one after another. Clearing it keeps its memory.
class CommandList {
public:
    /// Appends a command, and room after it for `count` elements, which it returns for the caller to fill.
    template <typename Element = std::byte, typename Command>
    Element* push(const Command& command, size_t count = 0) {
        static_assert(std::is_trivially_copyable_v<Command> && alignof(Command) <= sizeof(Header));
        const size_t bytes = sizeof(Header) + padded(sizeof(Command)) + padded(count * sizeof(Element));
        if (capacity_ - size_ < bytes) [[unlikely]]
            grow(bytes);
        std::byte* at = bytes_.get() + size_;
        size_ += bytes;
        new (at) Header{op_of(&command), static_cast<uint32_t>(bytes)};
        new (at + sizeof(Header)) Command(command);
        return reinterpret_cast<Element*>(at + sizeof(Header) + padded(sizeof(Command)));
    }

    /// The elements that follow a command in a list.
    template <typename Element, typename Command>
    static std::span<const Element> after(const Command& command, size_t count) {
        const auto* end = reinterpret_cast<const std::byte*>(&command) + padded(sizeof(Command));
        return {reinterpret_cast<const Element*>(end), count};
    }

    /// Calls `visitor(command)` for each command between two earlier values of size().
    template <typename Visitor>
    void visit(size_t begin, size_t end, Visitor& visitor) const {
        for (const std::byte *at = bytes_.get() + begin, *stop = bytes_.get() + end; at != stop;) {
            const Header header = *reinterpret_cast<const Header*>(at);
            switch (header.op) {
#define PLANISH_VISIT(name) \
    case Op::name: visitor(*reinterpret_cast<const name*>(at + sizeof(Header))); break;
                PLANISH_COMMANDS(PLANISH_VISIT)
#undef PLANISH_VISIT
            case Op::dropped: break;
            }
            at += header.bytes;
        }
    }

    void append(const CommandList& other);
    /// Fills in the SetPipeline that was pushed at an earlier value of size(). Null drops it instead, with every
    /// command that needs it.
    void set_pipeline(size_t at, const Pipeline* pipeline);

    /// The command that was pushed at an earlier value of size().
    template <typename Command>
    Command& at(size_t position) {
        return *reinterpret_cast<Command*>(&bytes_[position + sizeof(Header)]);
    }
    /// The elements that follow it.
    template <typename Element, typename Command>
    Element* elements_at(size_t position) {
        return reinterpret_cast<Element*>(&bytes_[position + sizeof(Header) + padded(sizeof(Command))]);
    }
    /// Makes visit() pass over it.
    void drop(size_t position) {
        reinterpret_cast<Header*>(&bytes_[position])->op = Op::dropped;
    }
    /// Makes visit() go from it straight to a later value of size().
    void skip(size_t position, size_t to) {
        *reinterpret_cast<Header*>(&bytes_[position]) = {Op::dropped, static_cast<uint32_t>(to - position)};
    }
    /// Appends a command that does nothing, for skip().
    void push_gap() {
        push(PopLabel{});
        drop(size_ - sizeof(Header) - padded(sizeof(PopLabel)));
    }

    size_t size() const {
        return size_;
    }
    /// Drops the commands from an earlier value of size() on.
    void truncate(size_t size) {
        size_ = size;
    }

private:
    struct Header {
        Op op;
        uint32_t bytes;
    };

    static constexpr size_t padded(size_t bytes) {
        return (bytes + sizeof(Header) - 1) & ~(sizeof(Header) - 1);
    }
    void grow(size_t bytes);

    std::unique_ptr<std::byte[]> bytes_;
    size_t size_ = 0;
    size_t capacity_ = 0;
};

/// One submission.
struct Batch {
    uint64_t fence = 0;
    CommandList commands;                ///< In the order that they run.
    CommandList draws;                   ///< The insides of the render passes.
    std::array<uint32_t, 2> counters{};  ///< The slots in use, by QueryType.
    std::unique_ptr<CommandBuffer> command_buffer;
};

}  // namespace planish::backend
