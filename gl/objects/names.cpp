#include "objects/names.h"

#include <algorithm>

#include "api/errors.h"

namespace planish::gl {
namespace {

constexpr GLuint first_high_name = 1 << 18;

}  // namespace

std::span<const GLuint> name_list(GLsizei count, const GLuint* names) {
    require(count >= 0, GL_INVALID_VALUE, "the count {} is negative", count);
    return {names, names ? static_cast<size_t>(count) : 0};
}

void NameTable::generate(GLsizei count, GLuint* names) {
    const size_t size = name_list(count, names).size();
    for (size_t i = 0; i < size; ++i) names[i] = generate();
}

GLuint NameTable::generate() {
    // A freed name comes back only when many have gone, so that a program's stale name seldom finds a new object.
    constexpr GLuint never_reused = 4096;
    GLuint name = 0;
    while (name == 0 || in_use(name)) {
        if (freed_.empty() || last_generated_ < never_reused) {
            name = ++last_generated_;
        } else {
            name = freed_.back();
            freed_.pop_back();
        }
    }
    slot(name).in_use = true;
    return name;
}

GLuint NameTable::generate_range(GLuint count) {
    constexpr GLuint most = 1 << 24;
    if (count == 0 || count > most) return 0;
    if (count == 1) return generate();
    GLuint found = 0;
    GLuint name = last_generated_;
    while (found < count && ++name != 0) found = in_use(name) ? 0 : found + 1;
    if (found < count) return 0;
    last_generated_ = name;
    return name - count + 1;
}

void NameTable::erase_range(GLuint first, GLuint count) {
    const uint64_t end = uint64_t{first} + count;
    for (uint64_t name = first; name < std::min<uint64_t>(end, low_.size()); ++name) erase(static_cast<GLuint>(name));
    std::vector<GLuint> high;
    for (const auto& entry : high_) {
        if (entry.first >= first && entry.first < end) high.push_back(entry.first);
    }
    for (const GLuint name : high) erase(name);
}

bool NameTable::in_use(GLuint name) const {
    return name < low_.size() ? low_[name].in_use : high_.contains(name);
}

void NameTable::insert(GLuint name, Ref<Object> object) {
    object->name = name;
    slot(name) = {std::move(object), true};
}

void NameTable::erase(GLuint name) {
    if (!in_use(name)) return;
    const Slot old = std::exchange(slot(name), {});
    if (old.object) old.object->deleted = true;
    high_.erase(name);
    if (name <= last_generated_ && freed_.size() < last_generated_) freed_.push_back(name);
}

Object* NameTable::find_high(GLuint name) const {
    const auto found = high_.find(name);
    return found == high_.end() ? nullptr : found->second.object.get();
}

NameTable::Slot& NameTable::slot(GLuint name) {
    if (name >= first_high_name) return high_[name];
    if (name >= low_.size()) low_.resize(name + 1);
    return low_[name];
}

}  // namespace planish::gl
