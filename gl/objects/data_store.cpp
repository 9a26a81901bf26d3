/// A store that the program streams to is in Memory::dynamic, and is only as large as what has been written to it, so
/// that orphaning a large buffer for a small draw costs little. A write there needs no copy if it lands on bytes that
/// are undefined or that no draw has read. Any other store is in Memory::gpu. One whose hint proves wrong is moved.
#include "objects/data_store.h"

#include <bit>
#include <cstring>

#include "api/errors.h"
#include "device.h"

namespace planish::gl {
namespace {

constexpr DirtyBits view_holders =
    dirty::textures | dirty::images | dirty::uniform_buffers | dirty::storage_buffers | dirty::feedback;

/// To copy this much costs about as much as to find out what a few draws read.
constexpr uint32_t largest_cheap_copy = 64 << 10;
/// Beyond this, it is better to end a pass than to copy everything for a few bytes.
constexpr uint32_t largest_wasteful_copy = 1 << 20;
/// How often the program must go against a store's place before that changes.
constexpr uint32_t patience = 3;

bool suits(uint32_t capacity, uint32_t bytes) {
    return bytes <= capacity && capacity / 4 <= std::max(bytes, 1024U);
}

Mapping map_or_fail(Context& gl, Buffer buffer, Map mode) {
    Mapping mapping = gl.gpu.map(buffer, mode);
    require(static_cast<bool>(mapping), GL_OUT_OF_MEMORY, "the buffer's memory cannot be mapped");
    return mapping;
}

std::optional<uint32_t> repeated_word(Bytes pattern) {
    std::array<std::byte, 4> word{};
    if (pattern.size() % word.size() != 0 && word.size() % pattern.size() != 0) return {};
    for (size_t i = 0; i < word.size(); ++i) word[i] = pattern[i % pattern.size()];
    for (size_t i = 0; i < pattern.size(); ++i) {
        if (pattern[i] != word[i % word.size()]) return {};
    }
    return std::bit_cast<uint32_t>(word);
}

}  // namespace

std::vector<std::byte> repeated(Bytes pattern, size_t size) {
    std::vector<std::byte> bytes(size);
    for (size_t at = 0; at < size; at += pattern.size()) std::memcpy(&bytes[at], pattern.data(), pattern.size());
    return bytes;
}

OpenRange& OpenRange::operator=(OpenRange&& other) noexcept {
    upload();
    bytes_ = other.bytes_;
    mapping_ = std::move(other.mapping_);
    staging_ = std::move(other.staging_);
    destination_ = other.destination_;
    offset_ = other.offset_;
    return *this;
}

void OpenRange::upload() {
    if (staging_) the_device().context().update(destination_, Bytes(data(), size()), offset_);
}

DataStore::~DataStore() {
    release();
}

void DataStore::release() {
    persistent_ = {};
    the_device().destroy(std::exchange(buffer_, {}));
    for (const Allocation& spare : spares_) the_device().destroy(spare.buffer);
    spares_.clear();
    place_ = Place::none;
    capacity_ = 0;
    watches_reads_ = false;
}

void DataStore::hold(Context& gl, Place place, Allocation allocation) {
    place_ = place;
    buffer_ = allocation.buffer;
    capacity_ = allocation.capacity;
    gl.dirty |= holders_;
}

void DataStore::replace(Context& gl, Place place, Bytes data) {
    Allocation fresh;
    if (place != Place::none) {
        const BufferDesc desc{.size = size_,
                              .memory = place == Place::dynamic ? Memory::dynamic : Memory::gpu,
                              .data = data,
                              .persistent = place == Place::persistent};
        fresh = {created(gl.device.create_buffer(desc)), size_};
    }
    release();
    hold(gl, place, fresh);
    if (place != Place::persistent) return;
    persistent_ = map_or_fail(gl, buffer_, Map::persistent);
    in_use_ = false;
}

bool DataStore::prefers_gpu() const {
    if (gpu_writes_ || hint_ == Hint::gpu || wasteful_copies_ >= patience) return true;
    return hint_ == Hint::seldom && rewrites_ < patience && readbacks_ < patience;
}

void DataStore::specify(Context& gl, uint32_t size, const void* data, Hint hint) {
    invalidate(gl);
    forget_scan(gl);
    hint_ = hint;
    const bool resized = std::exchange(size_, size) != size;
    if (resized) gl.dirty |= holders_;
    if (gpu_writes_) defined_ = {0, size};
    const bool can_stay = place_ == Place::dynamic ? !prefers_gpu() : place_ == Place::gpu && !resized;
    if (!can_stay || size == 0) replace(gl, Place::none, {});
    if (size == 0) return;

    const Bytes bytes(data, data ? size : 0);
    if (hint == Hint::persistent) {
        replace(gl, Place::persistent, bytes);
        defined_ = {0, size};
    } else if (data && place_ == Place::none && prefers_gpu()) {
        replace(gl, Place::gpu, bytes);
        defined_ = {0, size};
    } else {
        write(gl, 0, bytes);
    }
}

void DataStore::invalidate(Context& gl) {
    // What is bound for the GPU to write may be written at any draw.
    if (defined_.empty() || gpu_writes_ || place_ == Place::persistent) return;
    last_defined_ = std::exchange(defined_, {}).end;
    watches_reads_ = false;
    wasteful_copies_ = 0;
    if (hint_ != Hint::seldom || rewrites_ >= patience) return;
    const uint64_t frame = gl.gpu.statistics().frames;
    const bool soon = frame - std::exchange(rewritten_in_frame_, frame) <= patience;
    rewrites_ = soon ? rewrites_ + 1 : 0;
}

void DataStore::place_on_gpu(Context& gl) {
    if (!is_on_cpu()) return;
    if (defined_.empty() || place_ == Place::none) return replace(gl, Place::gpu, {});
    const Mapping old = map_or_fail(gl, buffer_, Map::read);
    replace(gl, Place::gpu, Bytes(old.data(), defined_.end));
}

void DataStore::place_on_cpu(Context& gl) {
    if (defined_.empty()) return replace(gl, Place::none, {});
    const Mapping old = map_or_fail(gl, buffer_, Map::read);
    replace(gl, Place::dynamic, Bytes(old.data(), defined_.end));
}

void DataStore::place_for(Context& gl, ByteRange range, Access access, bool unsynchronized) {
    if (access == Access::replace && !unsynchronized && range.covers(defined_)) invalidate(gl);
    if (prefers_gpu()) place_on_gpu(gl);
    if (place_ != Place::gpu) return;
    const bool reads_back = access != Access::replace && range.overlaps(defined_);
    if (reads_back) ++readbacks_;
    if (!prefers_gpu() && (reads_back || defined_.empty())) place_on_cpu(gl);
}

DataStore::Allocation DataStore::take_dynamic(Context& gl, uint32_t bytes) {
    const auto spare =
        std::ranges::find_if(spares_, [&](const Allocation& each) { return suits(each.capacity, bytes); });
    Allocation taken;
    if (spare != spares_.end()) {
        taken = *spare;
        spares_.erase(spare);
    } else {
        // Powers of two bound the spares of a store whose size keeps changing.
        const bool has_resized = capacity_ != 0 && last_defined_ != 0;
        taken.capacity = std::min(std::bit_ceil(std::max(bytes, 4096U)), has_resized ? max_size : size_);
        taken.buffer = created(gl.device.create_buffer({.size = taken.capacity, .memory = Memory::dynamic}));
    }
    if (buffer_) spares_.push_back({buffer_, capacity_});
    return taken;
}

Mapping DataStore::renew(Context& gl, uint32_t bytes) {
    // The program will probably go on to write as much as it did the last time.
    bytes = stays_whole_ ? size_ : std::max(bytes, std::min(last_defined_, size_));
    if (!suits(capacity_, bytes)) hold(gl, Place::dynamic, take_dynamic(gl, bytes));
    return map_or_fail(gl, buffer_, Map::discard);
}

Mapping DataStore::grow(Context& gl, uint32_t bytes) {
    if (defined_.empty()) return renew(gl, bytes);
    const Mapping old = map_or_fail(gl, buffer_, Map::read);
    hold(gl, Place::dynamic, take_dynamic(gl, bytes));
    read_ = {};
    Mapping fresh = map_or_fail(gl, buffer_, Map::discard);
    fresh.write(Bytes(old.data() + defined_.begin, defined_.size()), defined_.begin);
    return fresh;
}

void DataStore::weigh_copy(Context& gl) {
    if (capacity_ <= largest_cheap_copy) return;
    const bool wasteful = capacity_ > largest_wasteful_copy && written_bytes_ < capacity_ / 8;
    wasteful_copies_ = wasteful ? wasteful_copies_ + 1 : 0;
    written_bytes_ = 0;
    watches_reads_ = true;
    read_ = {};
    gl.dirty |= holders_;
}

Mapping DataStore::map_for_writing(Context& gl, ByteRange range, bool unsynchronized) {
    written_bytes_ += range.size();
    if (defined_.empty() || range.end > capacity_) return grow(gl, range.end);
    if (unsynchronized || !range.overlaps(defined_) || (watches_reads_ && !range.overlaps(read_)))
        return map_or_fail(gl, buffer_, Map::no_overwrite);
    weigh_copy(gl);
    return map_or_fail(gl, buffer_, Map::write);
}

OpenRange DataStore::read_back(Context& gl, ByteRange range) {
    OpenRange opened;
    uint32_t start = range.begin;
    if (size_ - range.size() <= largest_cheap_copy) {
        opened.mapping_ = map_or_fail(gl, buffer_, Map::read);
    } else {
        start %= map_alignment;
        const Buffer part =
            created(gl.device.create_buffer({.size = start + range.size(), .memory = Memory::readback}));
        gl.gpu.copy(part, BufferView(buffer_, range.begin, range.size()), start);
        opened.mapping_ = gl.gpu.map(part, Map::read);
        gl.device.destroy(part);
        require(static_cast<bool>(opened.mapping_), GL_OUT_OF_MEMORY, "the buffer cannot be read back");
    }
    opened.bytes_ = {opened.mapping_.data() + start, range.size()};
    return opened;
}

OpenRange DataStore::stage(Context& gl, ByteRange range, Access access) {
    auto staging = std::make_unique<std::byte[]>(size_t{range.size()} + map_alignment);
    const size_t skipped = (range.begin - reinterpret_cast<uintptr_t>(staging.get())) % map_alignment;
    OpenRange opened;
    opened.bytes_ = {staging.get() + skipped, range.size()};
    if (access == Access::modify && range.overlaps(defined_))
        std::memcpy(opened.data(), read_back(gl, range).data(), range.size());
    opened.staging_ = std::move(staging);
    opened.destination_ = buffer_;
    opened.offset_ = range.begin;
    return opened;
}

OpenRange DataStore::open(Context& gl, uint32_t offset, uint32_t size, Access access, bool unsynchronized) {
    if (size == 0) return {};
    const ByteRange range{offset, offset + size};
    place_for(gl, range, access, unsynchronized);
    OpenRange opened;
    if (place_ == Place::persistent) {
        if (in_use_ && !unsynchronized) gl.gpu.finish();
        opened.bytes_ = {persistent_.data() + offset, size};
    } else if (place_ == Place::gpu) {
        opened = access == Access::read ? read_back(gl, range) : stage(gl, range, access);
    } else {
        if (access != Access::read) {
            opened.mapping_ = map_for_writing(gl, range, unsynchronized);
        } else {
            opened.mapping_ = range.end > capacity_ ? grow(gl, range.end) : map_or_fail(gl, buffer_, Map::read);
        }
        opened.bytes_ = {opened.mapping_.data() + offset, size};
    }
    if (access == Access::read) return opened;
    defined_.enclose(range);
    forget_scan(gl);
    return opened;
}

void DataStore::write(Context& gl, uint32_t offset, Bytes bytes) {
    if (bytes.empty()) return;
    const ByteRange range{offset, offset + static_cast<uint32_t>(bytes.size())};
    place_for(gl, range, Access::replace, false);
    if (is_on_cpu()) {
        map_for_writing(gl, range, false).write(bytes, offset);
    } else {
        gl.gpu.update(buffer_, bytes, offset);
        in_use_ = true;
    }
    defined_.enclose(range);
    forget_scan(gl);
}

void DataStore::copy(Context& gl, uint32_t offset, DataStore& from, uint32_t from_offset, uint32_t size) {
    if (size == 0) return;
    if (is_on_cpu() && from.is_on_cpu() && !prefers_gpu() && &from != this)
        return write(gl, offset, from.read(gl, from_offset, size).bytes());
    const BufferView to = writable_view(gl, offset, size);
    gl.gpu.copy(to.buffer, from.view(gl, from_offset, size), offset);
}

void DataStore::fill(Context& gl, uint32_t offset, uint32_t size, Bytes pattern) {
    if (size == 0) return;
    const std::optional<uint32_t> word = repeated_word(pattern);
    if (word && (offset | size) % 4 == 0 && (prefers_gpu() || !is_on_cpu()))
        return gl.gpu.fill(writable_view(gl, offset, size), *word);
    write(gl, offset, repeated(pattern, size));
}

BufferView DataStore::view(Context& gl, uint64_t offset, uint64_t size, Format element) {
    if (offset < size_ && capacity_ < size_) [[unlikely]] {
        stays_whole_ = true;
        if (prefers_gpu()) {
            place_on_gpu(gl);
        } else {
            grow(gl, size_);
        }
    }
    holders_ |= view_holders;
    if (offset >= size_) return {};
    stays_whole_ = in_use_ = true;
    const ByteRange range{static_cast<uint32_t>(offset),
                          static_cast<uint32_t>(offset + std::min(size, size_ - offset))};
    if (watches_reads_) read_.enclose(range);
    return {buffer_, range.begin, range.size(), element};
}

BufferView DataStore::writable_view(Context& gl, uint64_t offset, uint64_t size, Format element) {
    if (size_ != 0) place_on_gpu(gl);
    forget_scan(gl);
    gpu_writes_ = true;
    defined_ = {0, size_};
    return view(gl, offset, size, element);
}

void DataStore::scan_indices(Bytes bytes) {
    constexpr uint64_t lowest_bits = 0x0001'0001'0001'0001, highest_bits = lowest_bits << 15;
    // Four at a time: only an index with every bit set loses its highest bit when one is added.
    uint64_t carries = 0;
    const auto look_at = [&](size_t offset, size_t size) {
        uint64_t four = 0;
        std::memcpy(&four, bytes.data() + offset, size);
        carries |= four & ~(four + lowest_bits);
    };
    const size_t whole = bytes.size() - bytes.size() % sizeof carries;
    for (size_t offset = 0; offset < whole; offset += sizeof carries) look_at(offset, sizeof carries);
    look_at(whole, bytes.size() - whole);
    lacks_largest_index_ = (carries & highest_bits) == 0 && !gpu_writes_;
}

void DataStore::forget_scan(Context& gl) {
    if (std::exchange(lacks_largest_index_, false)) gl.dirty |= holders_;
}

void DataStore::note_read(uint64_t begin, uint64_t end) {
    end = std::min<uint64_t>(end, size_);
    if (begin < end) read_.enclose({static_cast<uint32_t>(begin), static_cast<uint32_t>(end)});
}

}  // namespace planish::gl
