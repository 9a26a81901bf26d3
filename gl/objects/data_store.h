/// The bytes of a buffer object, kept in whichever memory suits the way that the program uses them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "context.h"
#include "planish/context.h"

namespace planish::gl {

/// The least that a mapping's address is aligned to: GL_MIN_MAP_BUFFER_ALIGNMENT.
inline constexpr uint32_t map_alignment = 64;

struct ByteRange {
    uint32_t begin = 0, end = 0;

    uint32_t size() const { return end - begin; }
    bool empty() const { return begin == end; }
    bool overlaps(ByteRange other) const { return begin < other.end && other.begin < end; }
    bool covers(ByteRange other) const { return other.empty() || (begin <= other.begin && other.end <= end); }
    void enclose(ByteRange other) {
        *this = empty() ? other : ByteRange{std::min(begin, other.begin), std::max(end, other.end)};
    }
};

/// So many bytes of a pattern whose size divides them.
std::vector<std::byte> repeated(Bytes pattern, size_t size);

/// What the CPU will do with a range.
enum class Access : uint8_t {
    read,
    modify,   ///< Read or write any of it, and keep the rest.
    replace,  ///< Write all of it that matters.
};

/// A range that the CPU may use while this lasts. Until then its store can be neither opened again nor drawn with.
class OpenRange {
public:
    OpenRange() = default;
    OpenRange(OpenRange&& other) noexcept = default;
    OpenRange& operator=(OpenRange&& other) noexcept;
    ~OpenRange() { upload(); }

    std::byte* data() const { return bytes_.data(); }
    size_t size() const { return bytes_.size(); }
    std::span<std::byte> bytes() const { return bytes_; }

private:
    friend class DataStore;
    void upload();

    std::span<std::byte> bytes_;
    Mapping mapping_;
    /// Stands in for memory that only the GPU reaches.
    std::unique_ptr<std::byte[]> staging_;
    Buffer destination_;
    uint32_t offset_ = 0;
};

/// When its contents move to another Buffer, it sets the dirty bits of whatever may hold the old one. So never keep a
/// handle past those. Offsets and sizes must lie within it, except where it says otherwise.
class DataStore {
public:
    /// Who the program says will write it.
    enum class Hint : uint8_t { seldom, cpu, gpu, persistent };

    static constexpr uint32_t max_size = (1U << 31) - 1;

    DataStore() = default;
    DataStore(const DataStore&) = delete;
    ~DataStore();

    uint32_t size() const { return size_; }

    /// As glBufferData. The data may be null.
    void specify(Context& gl, uint32_t size, const void* data, Hint hint);
    /// Gives up the contents, so that the next write need not keep them.
    void invalidate(Context& gl);

    // The CPU's side. Nothing waits for the GPU unless it needs bytes that only the GPU has.

    void write(Context& gl, uint32_t offset, Bytes bytes);
    OpenRange read(Context& gl, uint32_t offset, uint32_t size) { return open(gl, offset, size, Access::read); }
    /// With `unsynchronized`, the caller vouches that no earlier work uses the bytes that it will write.
    OpenRange open(Context& gl, uint32_t offset, uint32_t size, Access access, bool unsynchronized = false);
    void copy(Context& gl, uint32_t offset, DataStore& from, uint32_t from_offset, uint32_t size);
    /// Repeats a pattern whose size divides `size`.
    void fill(Context& gl, uint32_t offset, uint32_t size, Bytes pattern);
    /// Whether the CPU can read it with no wait.
    bool is_on_cpu() const { return place_ == Place::none || place_ == Place::dynamic; }

    // The GPU's side. Each range is cut to the store, and may come out as a view of nothing.

    /// For a shader or a transfer to read.
    BufferView view(Context& gl, uint64_t offset = 0, uint64_t size = max_size, Format element = Format::none);
    /// For the GPU to write. It is in Memory::gpu.
    BufferView writable_view(Context& gl, uint64_t offset = 0, uint64_t size = max_size, Format element = Format::none);
    /// For vertices or indices. It may be none, or end before bytes that have never been written.
    Buffer for_fetching(DirtyBits holder) {
        holders_ |= holder;
        in_use_ = true;
        return buffer_;
    }
    /// Looks through the bytes that it has just been specified with for the largest 16-bit index.
    void scan_indices(Bytes bytes);
    /// Whether it is known that none of its 16-bit or 32-bit indices has every bit set.
    bool lacks_largest_index() const { return lacks_largest_index_; }
    /// The state that has ever been given it.
    DirtyBits holders() const { return holders_; }
    /// Whether each draw must say which vertices or indices it reads, so that writes to the others need no copy.
    bool watches_reads() const { return watches_reads_; }
    void note_read(uint64_t begin, uint64_t end);

private:
    enum class Place : uint8_t { none, dynamic, gpu, persistent };

    struct Allocation {
        Buffer buffer;
        uint32_t capacity = 0;
    };

    void release();
    void forget_scan(Context& gl);
    void hold(Context& gl, Place place, Allocation allocation);
    void replace(Context& gl, Place place, Bytes data);
    void place_on_gpu(Context& gl);
    void place_on_cpu(Context& gl);
    void place_for(Context& gl, ByteRange range, Access access, bool unsynchronized);
    bool prefers_gpu() const;
    Allocation take_dynamic(Context& gl, uint32_t bytes);
    Mapping renew(Context& gl, uint32_t bytes);
    Mapping grow(Context& gl, uint32_t bytes);
    Mapping map_for_writing(Context& gl, ByteRange range, bool unsynchronized);
    void weigh_copy(Context& gl);
    OpenRange read_back(Context& gl, ByteRange range);
    OpenRange stage(Context& gl, ByteRange range, Access access);

    Buffer buffer_;
    DirtyBits holders_ = 0;
    Place place_ = Place::none;
    bool watches_reads_ = false;
    bool lacks_largest_index_ = false;
    bool in_use_ = false;       ///< The GPU has been given it.
    bool gpu_writes_ = false;   ///< The GPU has been given it to write.
    bool stays_whole_ = false;  ///< Its capacity must not fall below its size.
    Hint hint_ = Hint::seldom;
    uint32_t size_ = 0;
    uint32_t capacity_ = 0;
    ByteRange defined_;           ///< Encloses what has been written since the contents were last given up.
    uint32_t last_defined_ = 0;   ///< Where that ended the time before.
    ByteRange read_;              ///< While it watches reads: encloses those of the memory that it has now.
    uint64_t written_bytes_ = 0;  ///< Since the contents were last copied.
    uint32_t wasteful_copies_ = 0;
    uint32_t readbacks_ = 0;
    uint32_t rewrites_ = 0;  ///< In Memory::gpu: how often the contents have been given up, each soon after the last.
    uint64_t rewritten_in_frame_ = 0;
    std::vector<Allocation> spares_;  ///< Dynamic buffers of other capacities.
    Mapping persistent_;
};

}  // namespace planish::gl
