/// What shaders and programs have in common: one set of names, and a name that outlives glDelete* while it is in use.
#pragma once

#include <memory>
#include <utility>

#include "context.h"

namespace planish::gl {

struct GlslObject : Object {
    GlslObject(Context& gl, bool program) : is_program(program), group_(gl.desc.shared) {}

    /// As glDeleteShader and glDeleteProgram. It may free the object.
    void request_deletion();
    bool deletion_requested() const { return deletion_requested_; }
    bool in_use() const { return uses_ != 0; }

    const bool is_program;

private:
    template <typename T>
    friend class InUse;
    void free_name_if_due();

    std::weak_ptr<ShareGroup> group_;  ///< Expired while the group destroys its objects.
    uint32_t uses_ = 0;
    bool deletion_requested_ = false;
};

/// A reference that keeps the name too: to a shader that is attached, or a program that is current or in a pipeline.
template <typename T>
class InUse {
public:
    InUse() = default;
    InUse(T* object) : object_(object) {
        if (object_) ++object_->uses_;
    }
    InUse(InUse&& other) noexcept = default;
    InUse& operator=(InUse other) noexcept {
        std::swap(object_, other.object_);
        return *this;
    }
    ~InUse() {
        if (object_ && --object_->uses_ == 0 && object_->deletion_requested_) object_->free_name_if_due();
    }

    T* get() const { return static_cast<T*>(object_.get()); }
    T* operator->() const { return get(); }
    explicit operator bool() const { return static_cast<bool>(object_); }
    /// Zero for none.
    GLuint name() const { return object_.name(); }

private:
    Ref<GlslObject> object_;
};

}  // namespace planish::gl
