/// The little of Foundation that Metal's methods take and give.
#pragma once

#include <chrono>

#include "metal_simulator/objc/class.h"

namespace planish::simulator {

using Clock = std::chrono::steady_clock;

struct Range {
    UInteger location, length;

    bool fits(UInteger total) const { return location <= total && length <= total - location; }
};
template <>
inline constexpr const char* encoding<Range> = "{_NSRange=QQ}";

/// An NSString, and also an NSURL, an NSError, a CGColorSpace or a dispatch_data_t, by its path, description, name or
/// bytes.
struct String : Object {
    explicit String(std::string value) : text(std::move(value)) {}

    std::string text;
};

/// An NSArray, and also an NSDictionary, by its values.
struct Array : Object {
    std::vector<Ref<Object>> elements;
};

/// None for nil.
template <typename T>
std::vector<Ref<T>> elements_of(const Array* array) {
    std::vector<Ref<T>> elements;
    for (size_t i = 0; array && i < array->elements.size(); ++i) elements.emplace_back(receive<T*>(array->elements[i]));
    return elements;
}

struct Date : Object {
    Clock::time_point time;
};

/// For one of a framework's constants.
String* constant_string(const char* text);

/// Fills in a method's `error:` parameter, and gives its result.
std::nullptr_t report(Object** error, const std::string& description);

void set_label(Object& object, String* label);

/// The head of a block. Source: Clang's "Block Implementation Specification".
struct Block {
    struct Descriptor {
        unsigned long reserved, size;
    };

    void* isa;
    int flags, reserved;
    void (*invoke)(const void* block, Object* argument);
    const Descriptor* descriptor;
};
template <>
inline constexpr const char* encoding<const Block*> = "@?";

using Handler = std::function<void(Object*)>;

/// Copies a block that has no copy helper.
Handler copy_block(const Block* block);

void define_foundation();

}  // namespace planish::simulator
