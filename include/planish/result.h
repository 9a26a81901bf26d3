/// How Planish reports failure. No exception crosses the API: a call returns a Result or reports a named Error.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "planish/error_code.h"

namespace planish {

enum class Severity : uint8_t { error, warning };

/// One remark about a shader's source.
struct Diagnostic {
    Severity severity = Severity::error;
    std::string file;
    uint32_t line = 0;    ///< From 1. Zero when the remark is about the whole file.
    uint32_t column = 0;  ///< From 1, in characters.
    std::string message;
    std::string excerpt;             ///< The source line and, under it, a line with the caret.
    std::vector<std::string> notes;  ///< Suggestions, then the chain of includes.
};

/// The diagnostic as a compiler prints it: `file:line:column: error: message`, the excerpt, the notes.
/// There is no newline at the end.
std::string to_string(const Diagnostic& diagnostic);

struct Error {
    ErrorCode code{};
    std::string message;                  ///< Complete and ready to print. For a shader, every diagnostic's text.
    std::vector<Diagnostic> diagnostics;  ///< The same faults as data, when a shader's source is the cause.
};

namespace detail {
[[noreturn]] void abort_on(const Error& error);
}

/// A value, or the Error that prevented it.
template <typename T = void>
class [[nodiscard]] Result {
public:
    Result(T value) : value_(std::move(value)) {}
    Result(Error error) : error_(std::move(error)) {}

    explicit operator bool() const { return value_.has_value(); }

    /// The value. On a failed result this prints the error and aborts.
    T& value() & {
        check();
        return *value_;
    }
    const T& value() const& {
        check();
        return *value_;
    }
    T value() && { return std::move(value()); }

    T& operator*() & { return value(); }
    const T& operator*() const& { return value(); }
    T operator*() && { return std::move(*this).value(); }
    T* operator->() { return &value(); }
    const T* operator->() const { return &value(); }

    /// Meaningful only on a failed result.
    const Error& error() const { return error_; }

private:
    void check() const {
        if (!value_) detail::abort_on(error_);
    }

    std::optional<T> value_;
    Error error_;
};

/// Success, or an Error.
template <>
class [[nodiscard]] Result<void> {
public:
    Result() = default;
    Result(Error error) : error_(std::move(error)), failed_(true) {}

    explicit operator bool() const { return !failed_; }

    /// On a failed result this prints the error and aborts.
    void value() const {
        if (failed_) detail::abort_on(error_);
    }

    /// Meaningful only on a failed result.
    const Error& error() const { return error_; }

private:
    Error error_;
    bool failed_ = false;
};

}  // namespace planish
