#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "compiler/syntax/failure.h"

namespace planish::compiler {

/// Memory for nodes that die together. It runs no destructors, and its size is bounded.
class Arena {
public:
    template <typename T>
    T* make(const T& value) {
        return new (allocate<T>(1)) T(value);
    }

    /// Zeroed.
    template <typename T>
    std::span<T> array(size_t count) {
        T* items = allocate<T>(count);
        std::uninitialized_value_construct_n(items, count);
        return {items, count};
    }

    template <typename Range>
    auto copy(const Range& range) {
        using T = std::remove_cvref_t<decltype(*range.begin())>;
        T* items = allocate<T>(range.size());
        std::uninitialized_copy(range.begin(), range.end(), items);
        return std::span<T>(items, range.size());
    }

    /// Followed by a NUL, which the lexer relies on.
    std::string_view text(std::string_view text) {
        char* bytes = allocate<char>(text.size() + 1);
        *std::copy(text.begin(), text.end(), bytes) = '\0';
        return {bytes, text.size()};
    }

    /// Where the next node goes.
    const std::byte* mark() const { return next_; }

    /// The nodes made since `mark`, or those of them in the newest block.
    std::span<const std::byte> since(const std::byte* mark) const {
        const std::byte* block = blocks_.back().get();
        return {std::less()(mark, block) || std::less<const std::byte*>()(next_, mark) ? block : mark, next_};
    }

    /// Counts work or memory that is spent elsewhere against the same limit.
    void charge(size_t bytes) {
        total_ += bytes;
        if (total_ > limits::tree_bytes)
            fail_limit(0, "the memory that the program takes, in bytes,", limits::tree_bytes);
    }

private:
    template <typename T>
    T* allocate(size_t count) {
        static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= 8);
        const size_t bytes = (sizeof(T[1]) * count + 7) & ~size_t{7};
        if (bytes > left_) grow(bytes);
        left_ -= bytes;
        return reinterpret_cast<T*>(std::exchange(next_, next_ + bytes));
    }

    void grow(size_t bytes);

    std::vector<std::unique_ptr<std::byte, void (*)(void*)>> blocks_;
    std::byte* next_ = nullptr;
    size_t left_ = 0;
    size_t total_ = 0;
};

}  // namespace planish::compiler
