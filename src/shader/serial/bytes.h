/// The one encoding of stored data. Whatever a release writes, every later one must read.
///
/// | Type                   | Bytes                                                            |
/// |------------------------|------------------------------------------------------------------|
/// | integer, enum, float   | As many as it has, least significant first. A bool is 0 or 1.    |
/// | string, vector         | A 32-bit count, then the elements.                               |
/// | array, pair            | The elements.                                                    |
/// | optional, shared_ptr   | A bool, then the value if there is one.                          |
/// | struct with `fields`   | A 32-bit count of bytes, then the fields in their listed order.  |
///
/// So a struct may gain fields at the end of its list, and an enum values at its end; nothing else may change. A field
/// that the data lacks keeps its default, and one that the reader does not know is skipped.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace planish::serial {

static_assert(std::endian::native == std::endian::little, "numbers are copied as they lie in memory");

/// Specialised for each stored struct, as a tuple of pointers to its members.
template <typename T>
inline constexpr std::nullptr_t fields = nullptr;

/// Specialised for each stored enum, as its highest value.
template <typename T>
inline constexpr std::nullptr_t last_value = nullptr;

/// Specialised for a class that is stored as a string, with `std::string save(const T&)` and
/// `bool restore(const std::string&, T&)`.
template <typename T>
struct AsString {};

template <typename T>
concept Opaque = requires {
    &AsString<T>::save;
};

template <typename T>
concept Record = !std::is_null_pointer_v<decltype(fields<T>)>;

/// Any bits are a value of it.
template <typename T>
concept Number = (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) || std::is_same_v<T, std::byte>;

template <typename T>
concept List = requires(T list) {
    list.resize(0);
};

template <typename T>
concept Tuple = requires {
    std::tuple_size<T>::value;
};

struct AnyField {
    template <typename T>
    operator T() const;
};

template <typename T, size_t... I>
constexpr bool has_more_fields(std::index_sequence<I...>) {
    return requires {
        T{(void(I), AnyField{})..., AnyField{}};
    };
}

/// For a static_assert, so that a member cannot be added to a struct and forgotten here.
template <typename... T>
inline constexpr bool lists_every_field =
    (!has_more_fields<T>(std::make_index_sequence<std::tuple_size_v<decltype(fields<T>)>>()) && ...);

class Writer {
public:
    template <typename T>
    void write(const T& value) {
        if constexpr (Record<T>) {
            const size_t start = bytes_.size();
            write(uint32_t{});
            std::apply([&](auto... member) { (this->write(value.*member), ...); }, fields<T>);
            const auto size = static_cast<uint32_t>(bytes_.size() - start - sizeof(uint32_t));
            std::memcpy(&bytes_[start], &size, sizeof size);
        } else if constexpr (Opaque<T>) {
            write(AsString<T>::save(value));
        } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
            append(std::as_bytes(std::span(&value, 1)));
        } else if constexpr (List<T>) {
            write(static_cast<uint32_t>(value.size()));
            if constexpr (Number<typename T::value_type>) {
                append(std::as_bytes(std::span(value)));
            } else {
                for (const auto& element : value) write(element);
            }
        } else if constexpr (Tuple<T>) {
            std::apply([&](const auto&... element) { (this->write(element), ...); }, value);
        } else {
            write(static_cast<bool>(value));
            if (value) write(*value);
        }
    }

    std::vector<std::byte> finish() && { return std::move(bytes_); }

private:
    void append(std::span<const std::byte> bytes) { bytes_.insert(bytes_.end(), bytes.begin(), bytes.end()); }

    std::vector<std::byte> bytes_;
};

/// Takes any bytes, in time and memory that are in proportion to them.
class Reader {
public:
    explicit Reader(std::span<const std::byte> bytes, uint32_t depth = 0) : rest_(bytes), depth_(depth) {}

    /// False if the bytes are cut short or are no value of the type.
    template <typename T>
    [[nodiscard]] bool read(T& value) {
        if constexpr (Record<T>) {
            uint32_t size = 0;
            if (!read(size) || size > rest_.size() || depth_ == max_depth) return false;
            Reader record(rest_.first(size), depth_ + 1);
            rest_ = rest_.subspan(size);
            const auto read_field = [&](auto member) { return record.at_end() || record.read(value.*member); };
            return std::apply([&](auto... member) { return (read_field(member) && ...); }, fields<T>);
        } else if constexpr (Opaque<T>) {
            std::string saved;
            return read(saved) && AsString<T>::restore(saved, value);
        } else if constexpr (Number<T>) {
            return take(&value, sizeof value);
        } else if constexpr (std::is_same_v<T, bool>) {
            return read_up_to<uint8_t>(value, true);
        } else if constexpr (std::is_enum_v<T>) {
            return read_up_to<std::make_unsigned_t<T>>(value, last_value<T>);
        } else if constexpr (List<T>) {
            return read_list(value);
        } else if constexpr (Tuple<T>) {
            return std::apply([&](auto&... element) { return (this->read(element) && ...); }, value);
        } else {
            bool present = false;
            value.reset();
            return read(present) && (!present || read(emplace(value)));
        }
    }

    bool at_end() const { return rest_.empty(); }

private:
    /// Above the 256 levels of structs that a shader may have.
    static constexpr uint32_t max_depth = 300;

    bool take(void* to, size_t size) {
        if (size > rest_.size()) return false;
        if (size) std::memcpy(to, rest_.data(), size);
        rest_ = rest_.subspan(size);
        return true;
    }

    template <typename Bits, typename T>
    bool read_up_to(T& value, T last) {
        Bits bits = 0;
        if (!read(bits) || bits > static_cast<Bits>(last)) return false;
        value = static_cast<T>(bits);
        return true;
    }

    template <typename T>
    bool read_list(T& list) {
        using Element = typename T::value_type;
        uint32_t count = 0;
        list.clear();
        if (!read(count)) return false;
        if constexpr (Number<Element>) {
            if (count > rest_.size() / sizeof(Element)) return false;
            list.resize(count);
            return take(list.data(), count * sizeof(Element));
        } else {
            while (list.size() < count) {
                if (!read(list.emplace_back())) return false;
            }
            return true;
        }
    }

    template <typename T>
    static T& emplace(std::optional<T>& holder) {
        return holder.emplace();
    }

    template <typename T>
    static T& emplace(std::shared_ptr<const T>& holder) {
        const auto made = std::make_shared<T>();
        holder = made;
        return *made;
    }

    std::span<const std::byte> rest_;
    uint32_t depth_;
};

template <typename T>
std::vector<std::byte> to_bytes(const T& value) {
    Writer writer;
    writer.write(value);
    return std::move(writer).finish();
}

/// Nothing unless the bytes are exactly one value.
template <typename T>
std::optional<T> from_bytes(std::span<const std::byte> bytes) {
    Reader reader(bytes);
    T value{};
    if (!reader.read(value) || !reader.at_end()) return {};
    return value;
}

}  // namespace planish::serial
