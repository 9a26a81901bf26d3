/// Defines Objective-C methods by C++ functions. The type encoding that the runtime reports comes from the function.
///
/// A parameter `T&` is an object that may not be nil, and `T*` one that may. A result `Ref<T>` is handed over or
/// autoreleased, as Cocoa's rule for the selector's name says.
#pragma once

#include <functional>
#include <initializer_list>
#include <type_traits>
#include <unordered_map>
#include <vector>

#include "metal_simulator/objc/object.h"

namespace planish::simulator {

struct Method {
    void (*implementation)();
    std::string encoding;
    bool needs_metal4 = false;
};

/// A protocol is one too: that of the objects which Metal makes itself.
struct Class : Object {
    std::string name;
    Class* base = nullptr;
    bool is_defined = false, is_protocol = false, needs_metal4 = false;
    Object* (*allocate)() = nullptr;
    std::unordered_map<Selector, Method> methods, class_methods;

    const Method* find(Selector selector, bool of_class) const;
};

Selector selector_named(std::string_view name);

/// Apple's type encoding of a parameter or result. Each struct has a specialization.
template <typename T>
inline constexpr const char* encoding = std::is_pointer_v<T> ? "^v" : nullptr;
// clang-format off
template <> inline constexpr const char* encoding<void> = "v";
template <> inline constexpr const char* encoding<bool> = "B";
template <> inline constexpr const char* encoding<uint8_t> = "C";
template <> inline constexpr const char* encoding<uint32_t> = "I";
template <> inline constexpr const char* encoding<UInteger> = "Q";
template <> inline constexpr const char* encoding<Integer> = "q";
template <> inline constexpr const char* encoding<float> = "f";
template <> inline constexpr const char* encoding<double> = "d";
template <> inline constexpr const char* encoding<const char*> = "r*";
template <> inline constexpr const char* encoding<Object*> = "@";
template <> inline constexpr const char* encoding<Object**> = "^@";
// clang-format on

template <typename E>
E checked_enumerator(UInteger value, E last) {
    require(value <= static_cast<UInteger>(last), Rule::bad_enumerator, "{}", value);
    return static_cast<E>(value);
}

/// How a C++ type crosses objc_msgSend.
template <typename T>
struct Wire {
    using Type = T;
};

template <typename T>
requires std::is_base_of_v<Object, T>
struct Wire<T*> {
    using Type = Object*;
};

template <typename T>
struct Wire<T&> : Wire<T*> {};

template <typename T>
struct Wire<Ref<T>> : Wire<T*> {};

template <typename T>
T receive(typename Wire<T>::Type value) {
    if constexpr (std::is_reference_v<T>) {
        require(value != nullptr, Rule::nil_argument, "nil");
        return *receive<std::remove_reference_t<T>*>(value);
    } else if constexpr (std::is_same_v<decltype(value), Object*>) {
        if (!value) return nullptr;
        require_live(value);
        const auto object = dynamic_cast<T>(value);
        require(object != nullptr, Rule::wrong_class, "given {}", *value);
        return object;
    } else {
        return value;
    }
}

template <typename Function, typename Result, typename Self, typename... Parameters>
struct Thunk {
    using Returned = typename Wire<Result>::Type;

    static Returned call(Object* receiver, Selector selector, typename Wire<Parameters>::Type... arguments) {
        const Inside inside;
        auto& self = static_cast<Self&>(*receiver);
        if constexpr (requires { self.check_usable(); }) self.check_usable();
        if constexpr (requires { &Result::detach; }) {
            Object* result = Function{}(self, receive<Parameters>(arguments)...).detach();
            return std::string_view(selector).starts_with("new") ? result : autorelease(result);
        } else {
            return Function{}(self, receive<Parameters>(arguments)...);
        }
    }

    static Method method() {
        static_assert(encoding<Returned> && (encoding<typename Wire<Parameters>::Type> && ...));
        std::string types = std::string(encoding<Returned>) + "@:";
        ((types += encoding<typename Wire<Parameters>::Type>), ...);
        return {reinterpret_cast<void (*)()>(call), types};
    }
};

template <typename Function, typename Result, typename Self, typename... Parameters>
Method method_of(Result (*)(Self&, Parameters...)) {
    return Thunk<Function, Result, Self, Parameters...>::method();
}

template <typename Function, typename Result, typename Self, typename... Parameters>
Method method_of(Result (Self::*)(Parameters...)) {
    return Thunk<Function, Result, Self, Parameters...>::method();
}

template <auto function>
struct Invoker {
    template <typename... Arguments>
    auto operator()(Arguments&&... arguments) const {
        return std::invoke(function, std::forward<Arguments>(arguments)...);
    }
};

void add_method(const std::vector<Class*>& classes, const char* selector, Method method, bool of_class, bool metal4);

/// Adds methods to classes whose objects are all a T.
template <typename T>
class Methods {
public:
    Methods(std::initializer_list<std::string_view> names) {
        for (const std::string_view name : names) classes_.push_back(&class_named(name));
    }

    /// The methods that follow came with Metal 4.
    Methods& metal4() {
        metal4_ = true;
        return *this;
    }

    /// A lambda whose first parameter is the receiver.
    template <typename Lambda>
    Methods& method(const char* selector, Lambda lambda, bool of_class = false) {
        add_method(classes_, selector, method_of<Lambda>(+lambda), of_class, metal4_);
        return *this;
    }

    template <auto function>
    Methods& method(const char* selector) {
        add_method(classes_, selector, method_of<Invoker<function>>(function), false, metal4_);
        return *this;
    }

    template <typename Lambda>
    Methods& class_method(const char* selector, Lambda lambda) {
        return method(selector, lambda, true);
    }

    template <auto field>
    Methods& getter(const char* selector) {
        return method<get<field>>(selector);
    }

    /// A Ref is a strong property that may be nil.
    template <auto field>
    Methods& setter(const char* selector) {
        return method<set<field, decltype(get<field>(std::declval<T&>()))>>(selector);
    }

    /// A setter for an enumeration that runs from zero to `last`.
    template <auto field, auto last, typename Underlying = UInteger>
    Methods& choice(const char* selector) {
        return method<choose<field, last, Underlying>>(selector);
    }

private:
    template <auto field>
    static auto get(T& self) {
        if constexpr (requires { (self.*field).detach(); })
            return (self.*field).get();
        else
            return self.*field;
    }

    template <auto field, typename Value>
    static void set(T& self, Value value) {
        self.*field = value;
    }

    template <auto field, auto last, typename Underlying>
    static void choose(T& self, Underlying value) {
        self.*field = checked_enumerator(value, last);
    }

    std::vector<Class*> classes_;
    bool metal4_ = false;
};

Class& define(std::string_view name, std::string_view base, bool is_protocol);

/// Defines a class. A program can allocate it if a T can be made from nothing.
template <typename T>
Methods<T> define_class(std::string_view name, std::string_view base = "NSObject") {
    [[maybe_unused]] Class& type = define(name, base, false);
    if constexpr (std::is_default_constructible_v<T>) type.allocate = []() -> Object* { return new T; };
    return {name};
}

template <typename T>
Methods<T> define_protocol(std::string_view name, std::string_view base = "NSObject") {
    define(name, base, true);
    return {name};
}

/// One of Metal's arrays of descriptors.
template <typename T>
struct DescriptorArray : Object {
    DescriptorArray(std::string_view element_class, size_t count) {
        for (size_t i = 0; i < count; ++i) elements.push_back(make<T>(element_class));
    }

    /// Its class is named after that of its elements.
    static Ref<DescriptorArray> of(const std::string& element_class, size_t count) {
        return make<DescriptorArray>(element_class + "Array", element_class, count);
    }
    static void define(const std::string& element_class) {
        define_class<DescriptorArray>(element_class + "Array")
            .template method<&DescriptorArray::at>("objectAtIndexedSubscript:");
    }

    T* at(UInteger index) { return elements[checked_index(index, elements.size())]; }

    std::vector<Ref<T>> elements;
};

/// The classes of the objects that are still owned.
std::vector<std::string> owned_objects();

}  // namespace planish::simulator
