#include "backend/metal/binding/binding.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>

namespace planish::mtl {
namespace {

// Without Core Graphics in the process, Metal has no default device.
constexpr const char* frameworks[] = {"Foundation", "CoreGraphics", "IOSurface", "Metal", "QuartzCore"};

Result<> find_symbols() {
    for (const char* name : frameworks) {
        dlopen(fmt::format("/System/Library/Frameworks/{0}.framework/{0}", name).c_str(), RTLD_LAZY | RTLD_GLOBAL);
    }
    if (!dlsym(RTLD_DEFAULT, "MTLCreateSystemDefaultDevice")) {
        return Error{ErrorCode::no_device, "this system has no Metal, which needs macOS 14 or later; choose vulkan"};
    }
    const char* missing = nullptr;
    const auto find = [&]<typename Pointer>(Pointer& symbol, const char* name) {
        symbol = reinterpret_cast<Pointer>(dlsym(RTLD_DEFAULT, name));
        if (!symbol) missing = name;
    };
#define FUNCTION(result, name, ...) find(api.name, #name);
#define GLOBAL(type, name) find(api.name, #name);
#include "backend/metal/binding/binding.def"
    // The display link is the newest class that Metal 3 needs here.
    if (!missing && !api.objc_getClass(CAMetalDisplayLink::class_name)) missing = CAMetalDisplayLink::class_name;
    if (!missing) return {};
    return Error{ErrorCode::no_device, fmt::format("this system lacks {}; Metal needs macOS 14 or later", missing)};
}

}  // namespace

Symbols api;

Result<> load() {
    static const Result<> loaded = find_symbols();
    return loaded;
}

NSObject* allocate(Class type) {
    static const Selector alloc = api.sel_registerName("alloc");
    return Message<NSObject*()>::send(type, alloc);
}

Ref<NSObject> instantiate(Class type) {
    static const Selector init = api.sel_registerName("init");
    return Message<Ref<NSObject>()>::send(allocate(type), init);
}

NSString* to_ns(std::string_view text) {
    std::string terminated(text);
    if (NSString* string = NSString::fromUTF8(terminated.c_str())) return string;
    const auto beyond_ascii = [](char byte) { return (byte & 0x80) != 0; };
    std::replace_if(terminated.begin(), terminated.end(), beyond_ascii, '?');
    return NSString::fromUTF8(terminated.c_str());
}

std::string describe(NSError* error) {
    return error ? error->localizedDescription()->utf8() : "";
}

}  // namespace planish::mtl
