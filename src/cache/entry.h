/// The unit that the cache keeps, and the self-describing chunks in which it lies on the disk.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/digest.h"

namespace planish::cache {

using Bytes = std::vector<std::byte>;

/// These numbers are in users' files.
enum class Kind : uint8_t {
    title = 1,        ///< A title's name, by its digest.
    code = 2,         ///< A ShaderCode, by its digest.
    shader = 3,       ///< A shader's recipe, which names its code.
    pipeline = 4,     ///< A pipeline's recipe, which names its shaders.
    use = 5,          ///< Empty. The title that owns it has used the recipe of the same key.
    driver = 6,       ///< A driver's identity, by its digest.
    driver_data = 7,  ///< Owned by a driver.
    translation = 8,  ///< Owned by a title.
    run = 9,          ///< Empty. At its time, a run of the title that owns it began to use recipes.
    compiled = 10,    ///< Empty. The driver that owns it has compiled the recipe of the same key.
};

/// Whether it can be made again without the user meeting the shader again. Only such entries are ever replaced.
constexpr bool is_derived(Kind kind) {
    return kind == Kind::driver_data || kind == Kind::translation || kind == Kind::compiled;
}

struct Address {
    Kind kind{};
    Digest key;
    Digest owner;  ///< Zero for what all share.

    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the 0 in the generated body for a pointer.
    auto operator<=>(const Address&) const = default;
};

/// Microseconds since 1970, and greater at each call.
int64_t next_time();

struct Entry {
    Address address;
    Bytes bytes;
    int64_t time = next_time();  ///< When it was made. It gives uses their order.
};

/// The entry that gives a title or a driver its name. Its key is the owner of their entries.
Entry name_entry(Kind kind, std::string_view name);
Digest key_of_name(std::string_view name);

inline constexpr size_t max_entry_bytes = size_t{1} << 30;

/// At least one chunk. Each is small enough that SQLite stores it unbroken, so it can be found without SQLite.
std::vector<Bytes> split_into_chunks(const Entry& entry);

/// Finds chunks among any other bytes, in any order, and puts entries together again.
class Assembler {
public:
    /// `take` gets each entry as its last chunk arrives, once for each whole set of chunks.
    explicit Assembler(std::function<void(Entry)> take) : take_(std::move(take)) {}

    /// A chunk that is cut off is passed over, so successive windows on a file must overlap by this much.
    static constexpr size_t overlap = 4096;
    void scan(std::span<const std::byte> bytes);

private:
    /// The size of the sound chunk that `bytes` begin with, or zero.
    size_t add_chunk(std::span<const std::byte> bytes);

    std::function<void(Entry)> take_;
    std::map<Bytes, std::map<uint32_t, Bytes>> unfinished_;  ///< By what their chunks' headers share.
};

}  // namespace planish::cache
