#pragma once

#include <type_traits>
#include <utility>

namespace planish::compiler {

/// Gives a variable a value for as long as it lives.
template <typename T>
class Restore {
public:
    Restore(T& variable, std::type_identity_t<T> value)
        : variable_(variable), old_(std::exchange(variable, std::move(value))) {}
    Restore(const Restore&) = delete;
    ~Restore() { variable_ = std::move(old_); }

private:
    T& variable_;
    T old_;
};

}  // namespace planish::compiler
