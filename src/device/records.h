/// What the handles name. The thread that creates a record fills it in. From then on its descriptor is constant, and
/// the rest belongs to the context's thread.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <memory>
#include <string>
#include <typeindex>
#include <vector>

#include "backend/commands.h"
#include "backend/texels.h"
#include "base/bulk_copier.h"
#include "pipeline/linkage.h"
#include "planish/context.h"

namespace planish::device {

/// A handle of any kind: its generation and index, and its kind.
using HandleKey = std::pair<uint64_t, std::type_index>;

template <typename Tag>
HandleKey key_of(Handle<Tag> handle) {
    return {uint64_t{handle.generation} << 32 | handle.index, typeid(handle)};
}

struct Record {
    enum class Kind : uint8_t { buffer, texture, shader, query, other };

    explicit Record(Kind of = Kind::other) : kind(of) {}
    virtual ~Record() = default;

    const Kind kind;
    bool destroyed = false;
    uint32_t arrival = 0;              ///< Its place in the Inbox, while it is there.
    uint32_t maps = 0;                 ///< Open Mappings, which keep it alive.
    uint32_t persistent_maps = 0;      ///< These do too, and do not keep calls from using it.
    HandleKey key = key_of(Buffer());  ///< Once it has been destroyed, the key_of its handle.
};

/// When a buffer or one subresource was last used.
struct Usage {
    uint64_t scope_read = 0, scope_written = 0;  ///< Scopes.
    uint8_t scope_work = 0;                      ///< The kinds of backend::Work that use it in the open scope.
    uint8_t undefined = 0;                       ///< The Aspect bits whose contents nothing may depend on.
    uint64_t attached = 0;                       ///< If its last use was as a pass's attachment, that one's number.
    uint64_t written = 0;                        ///< An epoch, as are the rest.
    std::array<uint64_t, 4> read_by{}, written_by{};  ///< For each kind of work.
};

/// Some mips of some layers, in an array that holds each layer's mips together. The default is empty.
struct UsageRange {
    Usage* first = nullptr;
    uint32_t mips = 0;
    uint32_t layers = 0;
    uint32_t layer_stride = 0;

    static UsageRange of(Usage& usage) { return {&usage, 1, 1, 0}; }

    template <typename Visit>
    void for_each(Visit visit) const {
        // Most ranges are of one subresource, and the loops cost more than the visit.
        if (mips == 1 && layers == 1) [[likely]] {
            visit(*first);
            return;
        }
        for (uint32_t layer = 0; layer < layers; ++layer) {
            for (uint32_t mip = 0; mip < mips; ++mip) visit(first[layer * layer_stride + mip]);
        }
    }

    /// Calls `test` on every element, and says whether it was ever true.
    template <typename Test>
    bool any(Test test) const {
        bool found = false;
        for_each([&](Usage& usage) { found |= test(usage); });
        return found;
    }
};

/// A buffer of the upload ring.
struct Page {
    std::unique_ptr<backend::Buffer> buffer;
    uint32_t size = 0;
    uint32_t pins = 0;
    uint64_t last_use = 0;  ///< A fence.
    uint64_t turn = 0;      ///< Which turn of the ring opened it. Zero for a page that holds one large slice.
};

/// Bytes in a buffer.
struct Slice {
    const backend::Buffer* buffer = nullptr;
    std::byte* data = nullptr;  ///< Null if the CPU cannot reach them.
    Page* page = nullptr;       ///< Null outside the ring.
    uint32_t offset = 0;

    static Slice of(const backend::Buffer& whole) { return {&whole, whole.mapped}; }
};

struct TextureRecord;

/// A buffer, or the linear memory through which one subresource of a texture is mapped.
struct BufferRecord : Record {
    BufferRecord() : Record(Kind::buffer) {}

    /// Where the contents are: at home or, after a rename, in the upload ring.
    Slice at;
    uint64_t last_use = 0;    ///< The fence of the last batch to use them there.
    uint32_t bound_as = 0;    ///< The Dirty bits of the state that has ever held it.
    uint64_t cpu_writes = 0;  ///< How often Memory::dynamic has been mapped or updated.
    BufferDesc desc;
    Usage usage;  ///< Not kept for Memory::dynamic, which the GPU never writes.

    std::unique_ptr<backend::Buffer> home;
    uint64_t home_last_use = 0;  ///< While the contents are away.
    uint32_t ring_index = 0;     ///< Likewise: its place in the ring's list.
    uint64_t last_write = 0;     ///< The fence of the last copy into Memory::readback.

    Map map_mode = Map::discard;
    Slice staging;                         ///< What a discarding map of Memory::gpu gives out.
    std::unique_ptr<BufferRecord> mirror;  ///< What a reading map of Memory::gpu gives out.
    uint64_t mirrored_write = 0;           ///< The Usage::written that the mirror shows.

    /// A copy of Memory::gpu for the interpreter, which reads constants on the CPU. Empty if none is kept.
    std::vector<std::byte> shadow;
    bool shadow_is_current = false;

    /// Its vertices, laid out so that the GPU can fetch them.
    struct Realigned {
        std::array<uint32_t, 4> layout;  ///< The first element's offset, the stride, and its bytes before and after.
        uint64_t written;                ///< The Usage::written that it shows.
        std::unique_ptr<BufferRecord> copy;
    };
    std::vector<Realigned> realigned;

    /// Encloses what the draws of one scope write.
    struct {
        uint64_t scope = 0;
        uint32_t begin = 0, end = 0;
    } written_range;

    std::unique_ptr<BufferRecord> counter;
    Buffer stream_counter;             ///< Stands in for StreamTarget::counter. Made when first needed.
    TextureRecord* texture = nullptr;  ///< With the next two, the subresource that it maps.
    uint32_t mip = 0, layer = 0;
    std::string label;

    /// The contents, or nothing if only the GPU has them.
    std::span<const std::byte> on_cpu() const {
        if (desc.memory == Memory::dynamic) return {at.data, desc.size};
        return {shadow.data(), shadow_is_current ? shadow.size() : 0};
    }
    /// Constant buffers are read in whole registers.
    uint32_t padded_size() const { return round_up(desc.size, 16U); }
};

using ViewKey = std::pair<uint64_t, uint32_t>;

/// A TextureView as one shape and for one use, checked and created once.
struct ViewRecord {
    ViewKey key;
    std::unique_ptr<backend::View> view;
    ScalarType scalar = ScalarType::float32;
    bool filterable = false;
    backend::ViewDesc desc;
    UsageRange usages;
};

struct TextureRecord : Record {
    TextureRecord() : Record(Kind::texture) {}

    /// The last binding at a t register to pass its checks. They hold for the rest of its scope, or until a map.
    struct {
        uint64_t scope = 0;
        TextureView view;
        uint32_t as = 0;
        bool filterable = false;
        const backend::Object* object = nullptr;
        bool by_vertex_stage = false;
    } sampled;
    uint32_t pending_clears = 0;
    std::unique_ptr<backend::Texture> texture;  ///< Null for Memory::readback.
    std::vector<ViewRecord> views;              ///< Sorted by key.
    TextureDesc desc;
    std::vector<Usage> usages;  ///< By subresource, as is the next.
    /// All there for Memory::dynamic and Memory::readback, and made as needed for Memory::gpu.
    std::vector<std::unique_ptr<BufferRecord>> linear;
    /// The program has its native handle, and may write to it between batches. Any thread may set this.
    std::atomic<bool> exposed = false;
    uint64_t discarded_in = 0;  ///< The fence of the last batch in which a part of it became undefined.
    /// What stands in for a memoryless texture in passes that load or store it. Made when first needed.
    std::unique_ptr<TextureRecord> spill;
    uint64_t spilled_in = 0;  ///< The last frame that needed it.
    std::string label;
    bool borrowed = false;  ///< It wraps a texture of the program's, so it must not outlast its handle.

    Format stored = Format::none;  ///< What the GPU holds: another format, if it lacks the descriptor's.
    /// By subresource, the bytes that were converted, if they cannot be made again from what is stored.
    std::vector<std::vector<std::byte>> originals;

    /// What a shader reads in its place while it is a target, under OpenGL's conventions, and the pass that it is for.
    Texture snapshot;
    uint64_t snapshot_scope = 0;

    bool is_converted() const { return stored != desc.format; }
    uint32_t subresource_count() const { return desc.layers * desc.mips; }
    uint32_t index_of(uint32_t mip, uint32_t layer) const { return layer * desc.mips + mip; }
    UsageRange range(uint32_t mip, uint32_t mips, uint32_t layer, uint32_t layers) {
        return {&usages[index_of(mip, layer)], mips, layers, desc.mips};
    }
    UsageRange range(uint32_t mip, uint32_t layer) { return range(mip, 1, layer, 1); }
    backend::TextureRegion region(uint32_t mip, uint32_t layer, const Box& box) const {
        return {texture.get(), mip, layer, box};
    }
    UsageRange everything() { return range(0, desc.mips, 0, desc.layers); }
};

struct SamplerRecord : Record {
    std::shared_ptr<backend::Sampler> sampler;  ///< Shared by equal samplers, since drivers allow few.
    bool compares = false;
    bool filters = false;
    SamplerDesc desc;
    /// Made as shaders need them. Bit 0 of the index says that it compares, and bit 1 that it does not filter.
    std::array<std::shared_ptr<backend::Sampler>, 4> variants;
};

struct LayoutRecord : Record {
    const pipeline::VertexLayout* layout = nullptr;
    uint16_t compiled_strides = 0;  ///< A bit for each of its slots, if the device compiles a stride of zero in.
};

struct QueryRecord : Record {
    QueryRecord() : Record(Kind::query) {}

    QueryType type = QueryType::occlusion;
    bool active = false;
    uint32_t round = 0;  ///< Counters of an earlier round are ignored.
    uint64_t fence = 0;  ///< Of the batch in which it ended; zero until it has.
    uint64_t value = 0;

    // Of primitives, `value` has those that the CPU could count.
    uint32_t stream = 0;
    Buffer tallies;            ///< The GPU's running total before and after the rest. Made when first needed.
    bool has_tallies = false;  ///< There is such a rest, and it has yet to be added to `value`.

    void restart() {
        ++round;
        has_tallies = false;
        fence = value = 0;
    }
};

/// The error for a handle that names nothing. `what` is "buffer", "texture" and so on.
Error stale(std::string_view what);

inline constexpr std::string_view never_read = "is present_only, so it cannot be read; create it without that";

inline constexpr std::string_view only_drawn_to =
    "is transient, so it can only be drawn to and resolved; create it without that";

/// For a buffer or a texture: "texture 'albedo'", or "the 64x64 rgba8_unorm texture" if it has no label.
std::string name_of(const Record& resource);

/// What destroying a record will free, roughly, and never nothing.
uint64_t bytes_held(const Record& record);

/// A buffer with undefined contents. Its descriptor has been checked.
Result<std::unique_ptr<BufferRecord>> make_buffer(backend::Device& device, uint32_t size, Memory memory,
                                                  std::string_view label = {});

/// Gives the view that a TextureView asks for as one shape, or says why there is none.
Result<ViewRecord*> add_view(backend::Device& device, TextureRecord& texture, const TextureView& view,
                             backend::ViewUse use, TextureShape shape);

inline Packing packing_of(const TextureDesc& desc, uint32_t subresource) {
    return {desc.format, mip_box(desc, subresource % desc.mips)};
}

inline ViewKey view_key(const TextureView& view, backend::ViewUse use, TextureShape shape) {
    const uint64_t tag = static_cast<uint64_t>(use) << 5 | static_cast<uint64_t>(shape) << 1 | view.stencil;
    return {view.first_layer | uint64_t{view.layer_count} << 16 | uint64_t{view.first_mip} << 32 |
                uint64_t{view.mip_count} << 40 | static_cast<uint64_t>(view.format) << 48 | tag << 56,
            std::bit_cast<uint32_t>(view.swizzle)};
}

/// Checks the pitches and length of the data for a box, and fills in the pitches.
Result<TextureData> complete(const TextureData& data, const Packing& packing);

/// Copies the rows of a box, whose pitches are filled in, to memory with other pitches.
void copy_rows(std::byte* to, size_t row_pitch, size_t slice_pitch, const TextureData& from, const Packing& packing,
               BulkCopier& copier);

}  // namespace planish::device
