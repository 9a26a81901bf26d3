#include "backend/metal/binding/binding_check.h"

#include <fmt/core.h>

#include <sstream>

namespace planish {
namespace mtl {
namespace {

template <typename T>
std::string shape_of() {
    if constexpr (std::is_void_v<T>) {
        return "v";
    } else if constexpr (std::is_pointer_v<T> || Message<T()>::owned) {
        return "p";
    } else if constexpr (std::is_floating_point_v<T>) {
        return sizeof(T) == 4 ? "f" : "d";
    } else if constexpr (!std::is_class_v<T>) {
        return std::to_string(sizeof(T));
    } else {
        // Each struct that is passed by value has members of one type.
        const bool real = std::is_same_v<T, CGSize> || std::is_same_v<T, MTLClearColor>;
        const size_t member = alignof(T);
        return '{' + std::string(sizeof(T) / member, real ? 'd' : '0' + member) + '}';
    }
}

template <typename Returned, typename... Parameters>
std::string shape_of_method(Returned (*)(Parameters...)) {
    return ((shape_of<Returned>() + "pp") + ... + shape_of<Parameters>());
}

std::vector<MethodRow> binding_rows() {
    std::vector<MethodRow> rows;
    MethodRow type;
    const auto add = [&](bool is_static, const char* selector, std::string shape) {
        rows.push_back({type.owners, type.in_protocol, type.metal, is_static, selector, std::move(shape)});
    };
// NOLINTBEGIN(bugprone-macro-parentheses)
#define CLASS(name, base, metal, owners) type = {owners, false, metal};
#define PROTOCOL(name, base, metal, owners) type = {owners, true, metal};
#define METHOD(result, name, selector, ...) \
    add(false, selector, shape_of_method(std::add_pointer_t<result(__VA_ARGS__)>{}));
#define STATIC(result, name, selector, ...) \
    add(true, selector, shape_of_method(std::add_pointer_t<result(__VA_ARGS__)>{}));
#define END
// NOLINTEND(bugprone-macro-parentheses)
#include "backend/metal/binding/binding.def"
    return rows;
}

/// Takes one type from the front. The grammar is in "Type Encodings", in the Objective-C Runtime Programming Guide.
std::string take_type(std::string_view& rest) {
    const auto skip = [&](size_t count) { rest.remove_prefix(std::min(count, rest.size())); };
    if (rest.empty()) return {};
    const char code = rest.front();
    skip(1);
    switch (code) {
    case 'v':
    case 'f':
    case 'd': return {code};
    case '^':
        while (!rest.empty() && take_type(rest).empty()) {
        }
        return "p";
    case '@':
        if (rest.starts_with('?')) skip(1);  // A block.
        return "p";
    case '{': {
        skip(rest.find_first_of("=}"));
        std::string members;
        while (!rest.empty() && rest.front() != '}') members += take_type(rest);
        skip(1);
        return '{' + members + '}';
    }
    default: break;
    }
    constexpr std::pair<std::string_view, const char*> codes[] = {
        {"*#:?", "p"}, {"cCB", "1"}, {"sS", "2"}, {"iIlL", "4"}, {"qQ", "8"}};
    for (const auto& [letters, shape] : codes) {
        if (letters.find(code) != std::string_view::npos) return shape;
    }
    return {};  // An offset or a qualifier.
}

/// Null if the runtime has no such method.
const char* encoding_of(const std::string& owner, const MethodRow& row) {
    const Selector selector = api.sel_registerName(row.selector);
    if (row.in_protocol) {
        const Protocol protocol = api.objc_getProtocol(owner.c_str());
        if (!protocol) return nullptr;
        const char* required = api.protocol_getMethodDescription(protocol, selector, true, true).types;
        return required ? required : api.protocol_getMethodDescription(protocol, selector, false, true).types;
    }
    const Class type = api.objc_getClass(owner.c_str());
    if (!type) return nullptr;
    Method method = (row.is_static ? api.class_getClassMethod : api.class_getInstanceMethod)(type, selector);
    // Metal's descriptors are class clusters: a private subclass has their methods.
    if (!method && !row.is_static && owner.starts_with("MTL"))
        method = api.class_getInstanceMethod(api.object_getClass(instantiate(type)), selector);
    return method ? api.method_getTypeEncoding(method) : nullptr;
}

}  // namespace

std::string shape_of_encoding(std::string_view encoding) {
    std::string shape;
    while (!encoding.empty()) shape += take_type(encoding);
    return shape;
}

MetalBindingCheck check_rows(std::span<const MethodRow> rows) {
    const Pool pool;
    const bool has_metal4 = api.objc_getClass(MTL4CompilerDescriptor::class_name) != nullptr;
    MetalBindingCheck check;
    for (const MethodRow& row : rows) {
        std::istringstream owners{std::string(row.owners)};
        for (std::string owner; owners >> owner;) {
            if (!has_metal4 && (row.metal == 4 || owner.starts_with("MTL4"))) continue;
            // The runtime knows a protocol only once a class adopts it, and none of Apple's need adopt a delegate's.
            if (owner.ends_with("Delegate") && !api.objc_getProtocol(owner.c_str())) continue;
            ++check.methods;
            const char* encoding = encoding_of(owner, row);
            if (encoding && shape_of_encoding(encoding) == row.shape) continue;
            const std::string fault = encoding ? fmt::format("is {}, which is {} where Planish has {}", encoding,
                                                             shape_of_encoding(encoding), row.shape)
                                               : "is missing";
            check.faults.push_back(fmt::format("{}[{} {}] {}", row.is_static ? '+' : '-', owner, row.selector, fault));
        }
    }
    return check;
}

}  // namespace mtl

Result<MetalBindingCheck> check_metal_binding() {
    if (const Result<> loaded = mtl::load(); !loaded) return loaded.error();
    return mtl::check_rows(mtl::binding_rows());
}

}  // namespace planish
