/// Names for contents, wide enough that equal digests can be taken for equal contents.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace planish {

/// 128 bits of XXH3, which is the same on every machine and in every release.
struct Digest {
    uint64_t high = 0, low = 0;

    /// 32 digits.
    std::string hex() const;
    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the 0 in the generated body for a pointer.
    auto operator<=>(const Digest&) const = default;
};

Digest digest_of(std::span<const std::byte> bytes);

/// Digests a series of values. A list counts its length too, so that ("ab", "c") differs from ("a", "bc").
class Hasher {
public:
    template <typename... T>
    Hasher& add(const T&... values) {
        (add_one(values), ...);
        return *this;
    }

    Digest finish() const { return digest_of(std::as_bytes(std::span(bytes_))); }

private:
    template <typename T>
    void add_one(const T& value) {
        if constexpr (requires { std::data(value); }) {
            add_one(uint64_t{std::size(value)});
            append(std::data(value), std::size(value));
        } else {
            append(&value, 1);
        }
    }

    template <typename T>
    void append(const T* values, size_t count) {
        static_assert(std::has_unique_object_representations_v<T> && !std::is_pointer_v<T>, "add its fields instead");
        bytes_ += std::string_view(reinterpret_cast<const char*>(values), count * sizeof(T));
    }

    std::string bytes_;
};

}  // namespace planish

template <>
struct std::hash<planish::Digest> {
    size_t operator()(const planish::Digest& digest) const { return digest.low; }
};
