/// Objective-C objects as C++ objects: reference counts, autorelease pools, and the rules that guard them.
#pragma once

#include <fmt/core.h>

#include <atomic>
#include <concepts>
#include <cstdint>
#include <string>
#include <utility>

#include "metal_simulator/rules.h"

/// For the symbols that Apple's libraries have.
#define PLANISH_EXPORT extern "C" __attribute__((visibility("default")))

namespace planish::simulator {

using UInteger = uint64_t;
using Integer = int64_t;
using Selector = const char*;  ///< Its name, at an address that stands for it.

/// Names the rule and the message that this thread was sending, and aborts.
[[noreturn]] void fail(Rule rule, fmt::string_view detail, fmt::format_args arguments = {});

template <typename... Arguments>
void require(bool condition, Rule rule, const char* detail, const Arguments&... arguments) {
    if (!condition) fail(rule, detail, fmt::make_format_args(arguments...));
}

inline UInteger checked_index(UInteger index, UInteger count) {
    require(index < count, Rule::index_range, "{} is not below {}", index, count);
    return index;
}

struct Class;

/// The first base of every object, so that its address is the object's.
struct Object {
    Object();
    Object(const Object&) = delete;
    Object& operator=(const Object&) = delete;
    virtual ~Object() = default;

    /// Freed memory is kept from reuse for a while, so that a stale pointer is not taken for a new object.
    static void operator delete(void* memory);
    static void* operator new(size_t size) { return ::operator new(size); }

    bool is(std::string_view class_name) const;
    /// Its class, and its label if it has one.
    std::string describe() const;

    Class* isa = nullptr;
    std::string label;
    int references = 1;                    ///< Only the runtime touches it.
    bool is_permanent = false;             ///< The system keeps the first reference.
    std::atomic<int> unretained_uses = 0;  ///< By Metal 4 commands that have not ended.
};

void retain(Object* object);
void release(Object* object);
/// Hands one reference to the innermost pool.
Object* autorelease(Object* object);
/// For a weak reference: false if the object is gone.
bool try_retain(Object* object);
void require_live(Object* object, Rule rule = Rule::dead_object);

template <typename T>
class Ref {
public:
    Ref() = default;
    Ref(T* object) : object_(object) { retain(object); }
    Ref(const Ref& other) : Ref(other.object_) {}
    Ref(Ref&& other) noexcept : object_(other.detach()) {}
    Ref& operator=(Ref other) noexcept {
        std::swap(object_, other.object_);
        return *this;
    }
    ~Ref() { release(object_); }

    static Ref adopt(T* object) {
        Ref owner;
        owner.object_ = object;
        return owner;
    }

    T* get() const { return object_; }
    T* operator->() const { return object_; }
    operator T*() const { return object_; }
    T* detach() { return std::exchange(object_, nullptr); }

private:
    T* object_ = nullptr;
};

/// Makes the class if this is the first time that it is named.
Class& class_named(std::string_view name);

template <typename T, typename... Arguments>
Ref<T> make(std::string_view class_name, Arguments&&... arguments) {
    T* object = new T(std::forward<Arguments>(arguments)...);
    object->isa = &class_named(class_name);
    return Ref<T>::adopt(object);
}

template <typename T>
T* make_permanent(Ref<T> object) {
    object->is_permanent = true;
    return object.detach();
}

/// Sets what is_inside() says, for a scope.
class Inside {
public:
    explicit Inside(bool is_inside = true);
    Inside(const Inside&) = delete;
    Inside& operator=(const Inside&) = delete;
    ~Inside();

private:
    bool outer_;
};

class Pool {
public:
    Pool();
    Pool(const Pool&) = delete;
    Pool& operator=(const Pool&) = delete;
    ~Pool();

private:
    void* mark_;
};

}  // namespace planish::simulator

template <std::derived_from<planish::simulator::Object> T>
struct fmt::formatter<T> {
    constexpr auto parse(format_parse_context& context) { return context.begin(); }
    auto format(const T& object, format_context& context) const {
        return format_to(context.out(), "{}", object.describe());
    }
};
