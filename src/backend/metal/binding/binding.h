/// Apple's frameworks as C++, made from binding.def: each method is a typed call of objc_msgSend. No Apple header or
/// library is needed to build it, because every symbol is looked up when the first Metal device is asked for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "planish/result.h"

namespace planish::mtl {

using NSInteger = long;
using NSUInteger = unsigned long;
using Selector = const struct OpaqueSelector*;
using Class = struct OpaqueClass*;
using Method = struct OpaqueMethod*;
using Protocol = struct OpaqueProtocol*;
using Implementation = void (*)();

struct NSObject;

#define ENUM(name, type, ...) enum name : type { __VA_ARGS__ };
#define CLASS(name, ...) struct name;
#define PROTOCOL CLASS
#include "backend/metal/binding/binding.def"

template <typename Options, typename = std::enable_if_t<std::is_enum_v<Options>>>
constexpr Options operator|(Options a, Options b) {
    return static_cast<Options>(static_cast<NSUInteger>(a) | static_cast<NSUInteger>(b));
}

/// As a layout's stride: it is given with each vertex buffer.
inline constexpr NSUInteger MTLBufferLayoutStrideDynamic = ~NSUInteger{0};

// clang-format off
struct MethodDescription { Selector name; const char* types; };
struct NSRange { NSUInteger location, length; };
struct NSOperatingSystemVersion { NSInteger major, minor, patch; };
struct CGSize { double width, height; };
struct MTLOrigin { NSUInteger x, y, z; };
struct MTLSize { NSUInteger width, height, depth; };
struct MTLClearColor { double red, green, blue, alpha; };
struct MTLViewport { double originX, originY, width, height, znear, zfar; };
struct MTLScissorRect { NSUInteger x, y, width, height; };
struct MTLResourceID { uint64_t impl; };
struct MTLTextureSwizzleChannels { MTLTextureSwizzle red, green, blue, alpha; };
// clang-format on

/// The head of a block, as Clang's "Block Implementation Specification" lays it out.
struct Block {
    struct Descriptor {
        unsigned long reserved, size;
    };

    void* isa;
    int flags, reserved;
    void (*invoke)(const Block*, NSObject*);
    const Descriptor* descriptor;
};

/// The C functions, and the addresses of the variables.
struct Symbols {
#define FUNCTION(result, name, ...) result (*name)(__VA_ARGS__) = nullptr;
#define GLOBAL(type, name) type* name = nullptr;  // NOLINT(bugprone-macro-parentheses)
#include "backend/metal/binding/binding.def"
};

/// Nothing else here may be used until load() has succeeded.
extern Symbols api;

/// Finds the symbols, once. Fails with `no_device` where there is no Metal.
Result<> load();

/// Owns one reference to an object.
template <typename T>
class Ref {
public:
    Ref() = default;
    Ref(const Ref& other) : Ref(retain(other.object_)) {}
    Ref(Ref&& other) noexcept : object_(other.detach()) {}
    template <typename Derived, typename = std::enable_if_t<std::is_base_of_v<T, Derived>>>
    Ref(Ref<Derived> other) : object_(other.detach()) {}
    Ref& operator=(Ref other) noexcept {
        std::swap(object_, other.object_);
        return *this;
    }
    ~Ref() {
        if (object_) api.objc_release(object_);
    }

    static Ref adopt(T* object) {
        Ref owner;
        owner.object_ = object;
        return owner;
    }
    static Ref retain(T* object) {
        if (object) api.objc_retain(object);
        return adopt(object);
    }

    T* get() const { return object_; }
    T* operator->() const { return object_; }
    operator T*() const { return object_; }
    T* detach() { return std::exchange(object_, nullptr); }

private:
    T* object_ = nullptr;
};

/// Metal autoreleases objects on any call, so every way into the back end opens one of these.
class Pool {
public:
    Pool() : mark_(api.objc_autoreleasePoolPush()) {}
    Pool(const Pool&) = delete;
    Pool& operator=(const Pool&) = delete;
    ~Pool() { api.objc_autoreleasePoolPop(mark_); }

private:
    void* mark_;
};

template <typename Signature>
struct Message;

template <typename Returned, typename... Parameters>
struct Message<Returned(Parameters...)> {
    static constexpr bool owned = false;

    static Returned send(void* receiver, Selector selector, Parameters... arguments) {
        if constexpr (std::is_class_v<Returned>) {
            static_assert(sizeof(Returned) <= 16, "x86-64 returns a larger struct through objc_msgSend_stret");
        }
        const auto call = reinterpret_cast<Returned (*)(void*, Selector, Parameters...)>(api.objc_msgSend);
        return call(receiver, selector, arguments...);
    }
};

template <typename T, typename... Parameters>
struct Message<Ref<T>(Parameters...)> {
    static constexpr bool owned = true;

    static Ref<T> send(void* receiver, Selector selector, Parameters... arguments) {
        return Ref<T>::adopt(Message<T*(Parameters...)>::send(receiver, selector, arguments...));
    }
};

/// Cocoa's naming rule for the methods whose result the caller owns.
constexpr bool gives_ownership(std::string_view selector) {
    return selector.starts_with("new") || selector.starts_with("init");
}

/// Only pointers to these exist, and they are the Objective-C objects' own addresses.
struct NSObject {
    NSObject() = delete;

    /// The same object as another of the types that it has.
    template <typename T>
    T* as() {
        return reinterpret_cast<T*>(this);
    }
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define PLANISH_SEND(receiver, result, selector, ...)                                \
    static_assert(Message<result(__VA_ARGS__)>::owned == gives_ownership(selector)); \
    static const Selector registered = api.sel_registerName(selector);               \
    return Message<result(__VA_ARGS__)>::send(receiver, registered, arguments...);
#define CLASS(name, base, metal, owners) \
    struct name : base {                 \
        static constexpr const char* class_name = owners;
#define PROTOCOL(name, base, ...) struct name : base {
#define METHOD(result, name, selector, ...)                  \
    static constexpr const char* name##_selector = selector; \
    template <typename... Arguments>                         \
    auto name(const Arguments&... arguments) {               \
        PLANISH_SEND(this, result, selector, __VA_ARGS__)    \
    }
#define STATIC(result, name, selector, ...)                                        \
    template <typename... Arguments>                                               \
    static auto name(const Arguments&... arguments) {                              \
        PLANISH_SEND(api.objc_getClass(class_name), result, selector, __VA_ARGS__) \
    }
#define END \
    }       \
    ;
#include "backend/metal/binding/binding.def"
#undef PLANISH_SEND
// NOLINTEND(bugprone-macro-parentheses)

/// `[[type alloc] init]`
Ref<NSObject> instantiate(Class type);

/// An object that is not initialised yet. Its `init` method takes over the reference.
NSObject* allocate(Class type);

template <typename T>
Ref<T> make() {
    static const Class type = api.objc_getClass(T::class_name);
    return Ref<T>::adopt(instantiate(type).detach()->template as<T>());
}

/// Autoreleased, and never nil: text that is not UTF-8 keeps only its ASCII.
NSString* to_ns(std::string_view text);

/// None for nil.
template <typename T>
std::vector<T*> elements_of(NSArray* array) {
    std::vector<T*> elements(array ? array->count() : 0);
    for (size_t i = 0; i < elements.size(); ++i) elements[i] = array->objectAt(i)->template as<T>();
    return elements;
}

/// Empty for nil.
std::string describe(NSError* error);

/// A block that passes its one argument to a function object. Metal copies it by its bytes.
template <typename Argument, typename Function>
struct BlockOf : Block {
    static_assert(std::is_trivially_copyable_v<Function>);

    explicit BlockOf(Function call) : Block{api._NSConcreteStackBlock, 0, 0, run, &layout}, function(call) {}

    static void run(const Block* self, NSObject* argument) {
        static_cast<const BlockOf*>(self)->function(argument->as<Argument>());
    }

    static constexpr Descriptor layout{0, sizeof(Block) + sizeof(Function)};
    Function function;
};

}  // namespace planish::mtl
