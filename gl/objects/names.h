/// The names of one kind of object.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "objects/object.h"

namespace planish::gl {

/// The array of a call such as glDeleteBuffers, with the error for a negative count.
std::span<const GLuint> name_list(GLsizei count, const GLuint* names);

/// A name is free, or reserved by glGen*, or that of an object. Zero is always free.
class NameTable {
public:
    /// As glGen*, with its error for a negative count.
    void generate(GLsizei count, GLuint* names);
    GLuint generate();
    /// The first of that many free names in a row, for the caller to create. Zero if there are none, or too many.
    GLuint generate_range(GLuint count);
    void erase_range(GLuint first, GLuint count);
    /// Whether it is reserved or names an object.
    bool in_use(GLuint name) const;

protected:
    Object* find(GLuint name) const { return name < low_.size() ? low_[name].object.get() : find_high(name); }
    void insert(GLuint name, Ref<Object> object);
    void erase(GLuint name);

private:
    struct Slot {
        Ref<Object> object;
        bool in_use = false;
    };

    Object* find_high(GLuint name) const;
    Slot& slot(GLuint name);

    std::vector<Slot> low_;
    std::unordered_map<GLuint, Slot> high_;  ///< Old programs choose their own names, which may be any number.
    std::vector<GLuint> freed_;
    GLuint last_generated_ = 0;
};

template <typename T>
class Names : public NameTable {
public:
    /// Null unless the name is that of an object.
    T* find(GLuint name) const { return static_cast<T*>(NameTable::find(name)); }

    /// Makes an object under a name that is not zero and has none.
    template <typename Made = T, typename... Arguments>
    Made& create(GLuint name, Arguments&&... arguments) {
        const Ref<Made> object = make_ref<Made>(std::forward<Arguments>(arguments)...);
        insert(name, object.get());
        return *object;
    }

    /// As glCreate*: new names, each with an object.
    template <typename... Arguments>
    void generate_objects(GLsizei count, GLuint* names, const Arguments&... arguments) {
        generate(count, names);
        for (const GLuint name : name_list(count, names)) create(name, arguments...);
    }

    /// Frees a name, whatever it is. Its object lives on while it is bound or attached anywhere.
    using NameTable::erase;
};

}  // namespace planish::gl
