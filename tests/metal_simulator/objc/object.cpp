#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>
#include <unordered_set>

#include "metal_simulator/objc/class.h"
#include "metal_simulator/simulator.h"

namespace planish::simulator {
namespace {

struct Heap {
    std::mutex mutex;
    std::unordered_set<Object*> live;
    std::array<void*, 4096> quarantine{};
    size_t freed = 0;
};

/// Never destroyed: objects are released while the program ends.
Heap& heap() {
    static Heap& instance = *new Heap;
    return instance;
}

struct PoolPage {
    PoolPage* outer;
    std::vector<Object*> objects;
};

thread_local PoolPage* innermost_pool = nullptr;
thread_local bool thread_is_inside = false;

}  // namespace

Inside::Inside(bool is_inside) : outer_(std::exchange(thread_is_inside, is_inside)) {}

Inside::~Inside() {
    thread_is_inside = outer_;
}

bool is_inside() {
    return thread_is_inside;
}

Object::Object() {
    const std::lock_guard lock(heap().mutex);
    heap().live.insert(this);
}

void Object::operator delete(void* memory) {
    const std::lock_guard lock(heap().mutex);
    ::operator delete(std::exchange(heap().quarantine[heap().freed++ % heap().quarantine.size()], memory));
}

bool Object::is(std::string_view class_name) const {
    const Class* type = isa;
    while (type && type->name != class_name) type = type->base;
    return type != nullptr;
}

std::string Object::describe() const {
    const std::string name = isa ? isa->name : "a class";
    return label.empty() ? name : fmt::format("{} '{}'", name, label);
}

void require_live(Object* object, Rule rule) {
    const std::lock_guard lock(heap().mutex);
    require(heap().live.contains(object), rule, "{} is not an object, or no longer one", static_cast<void*>(object));
}

bool try_retain(Object* object) {
    const std::lock_guard lock(heap().mutex);
    return heap().live.contains(object) && ++object->references;
}

void retain(Object* object) {
    require(!object || try_retain(object), Rule::dead_object, "{} is retained", static_cast<void*>(object));
}

void release(Object* object) {
    if (!object) return;
    require_live(object, Rule::over_release);
    {
        const std::lock_guard lock(heap().mutex);
        if (--object->references > 0) return;
        heap().live.erase(object);
    }
    require(!object->is_permanent, Rule::over_release, "{} is the system's", *object);
    require(object->unretained_uses == 0, Rule::freed_in_flight, "{}", *object);
    delete object;
}

Object* autorelease(Object* object) {
    if (!object) return nullptr;
    require(innermost_pool != nullptr, Rule::no_pool, "{} would leak", *object);
    return innermost_pool->objects.emplace_back(object);
}

std::vector<std::string> owned_objects() {
    const std::lock_guard lock(heap().mutex);
    std::vector<std::string> owned;
    for (const Object* object : heap().live) {
        if (object->references > object->is_permanent) owned.push_back(object->describe());
    }
    std::ranges::sort(owned);
    return owned;
}

PLANISH_EXPORT Object* objc_retain(Object* object) {
    retain(object);
    return object;
}

PLANISH_EXPORT void objc_release(Object* object) {
    release(object);
}

PLANISH_EXPORT void* objc_autoreleasePoolPush() {
    const Inside inside;
    return innermost_pool = new PoolPage{innermost_pool};
}

PLANISH_EXPORT void objc_autoreleasePoolPop(void* mark) {
    PoolPage* page = innermost_pool;
    require(page && page == mark, Rule::unbalanced, "this is not the thread's innermost pool");
    for (; !page->objects.empty(); page->objects.pop_back()) release(page->objects.back());
    innermost_pool = page->outer;
    delete page;
}

Pool::Pool() : mark_(objc_autoreleasePoolPush()) {}

Pool::~Pool() {
    objc_autoreleasePoolPop(mark_);
}

}  // namespace planish::simulator
