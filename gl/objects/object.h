/// What every OpenGL object has: a name, a label, and a life that lasts while anything refers to it.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "api/khronos.h"

namespace planish::gl {

class Object {
public:
    Object() = default;
    Object(const Object&) = delete;
    Object& operator=(const Object&) = delete;
    virtual ~Object() = default;

    GLuint name = 0;       ///< It keeps it after it is deleted.
    bool deleted = false;  ///< Its name is free again.
    std::string label;

private:
    template <typename T>
    friend class Ref;
    uint32_t references_ = 0;
};

/// A counted reference. The device's lock guards the count. T need be complete only where the object is reached.
template <typename T>
class Ref {
public:
    Ref() = default;
    Ref(std::nullptr_t) {}
    Ref(T* object) : object_(object) { hold(); }
    Ref(const Ref& other) : object_(other.object_) { hold(); }
    Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
    Ref& operator=(Ref other) noexcept {
        std::swap(object_, other.object_);
        return *this;
    }
    ~Ref() {
        if (object_ && --object_->references_ == 0) delete object_;
    }

    T* get() const { return static_cast<T*>(object_); }
    T* operator->() const { return get(); }
    T& operator*() const { return *get(); }
    explicit operator bool() const { return object_ != nullptr; }
    bool operator==(const Ref&) const = default;

    /// Zero for none.
    GLuint name() const { return object_ ? object_->name : 0; }

private:
    void hold() {
        if (object_) ++object_->references_;
    }

    Object* object_ = nullptr;
};

template <typename T, typename... Arguments>
Ref<T> make_ref(Arguments&&... arguments) {
    return new T(std::forward<Arguments>(arguments)...);
}

}  // namespace planish::gl
