#include "metal_simulator/objc/class.h"

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>

#include "metal_simulator/simulator.h"

namespace planish::simulator {
namespace {

struct Names {
    std::mutex mutex;
    std::set<std::string, std::less<>> selectors;
    std::map<std::string, Class*, std::less<>> classes;
};

Names& names() {
    static Names& instance = *new Names;
    return instance;
}

/// The last message that this thread sent.
thread_local const Class* messaged_class = nullptr;
thread_local Selector sent_selector = nullptr;

bool is_absent(bool needs_metal4) {
    return needs_metal4 && settings().gpu != Gpu::metal4;
}

Class* find_class(const char* name, bool is_protocol) {
    Class& type = class_named(name);
    return type.is_defined && type.is_protocol == is_protocol && !is_absent(type.needs_metal4) ? &type : nullptr;
}

const Method* find_present(const Class* type, Selector selector, bool of_class) {
    const Method* method = type ? type->find(selector, of_class) : nullptr;
    return method && !is_absent(method->needs_metal4) ? method : nullptr;
}

}  // namespace

void fail(Rule rule, fmt::string_view detail, fmt::format_args arguments) {
    const RuleText& text = rule_texts[static_cast<size_t>(rule)];
    fmt::print(stderr, "metal simulator: {}: {}\n  rule: {}\n", text.name, fmt::vformat(detail, arguments),
               text.sentence);
    if (sent_selector) fmt::print(stderr, "  last message: [{} {}]\n", messaged_class->name, sent_selector);
    std::fflush(nullptr);
    std::abort();
}

Selector selector_named(std::string_view name) {
    const std::lock_guard lock(names().mutex);
    return names().selectors.emplace(name).first->c_str();
}

Class& class_named(std::string_view name) {
    const std::lock_guard lock(names().mutex);
    if (const auto known = names().classes.find(name); known != names().classes.end()) return *known->second;
    auto* type = new Class;
    type->name = name;
    type->is_permanent = true;
    return *(names().classes[type->name] = type);
}

Class& define(std::string_view name, std::string_view base, bool is_protocol) {
    Class& type = class_named(name);
    type.base = name == base ? nullptr : &class_named(base);
    type.is_defined = true;
    type.is_protocol = is_protocol;
    type.needs_metal4 =
        name.starts_with("MTL4") || name.starts_with("MTLResidencySet") || name.starts_with("MTLLogicalToPhysical");
    return type;
}

void add_method(const std::vector<Class*>& classes, const char* selector, Method method, bool of_class, bool metal4) {
    method.needs_metal4 = metal4;
    for (Class* type : classes) (of_class ? type->class_methods : type->methods)[selector_named(selector)] = method;
}

const Method* Class::find(Selector selector, bool of_class) const {
    const auto& own = of_class ? class_methods : methods;
    const auto found = own.find(selector);
    return found != own.end() ? &found->second : base ? base->find(selector, of_class) : nullptr;
}

/// objc_msgSend jumps to what this gives.
extern "C" __attribute__((used)) void (*planish_find_implementation(Object* receiver, Selector selector))() {
    require_live(receiver);
    const bool of_class = !receiver->isa;
    messaged_class = of_class ? static_cast<Class*>(receiver) : receiver->isa;
    sent_selector = selector;
    const Method* method = messaged_class->find(selector, of_class);
    require(method != nullptr, Rule::unknown_selector, "{}", selector);
    require(!is_absent(method->needs_metal4 || messaged_class->needs_metal4), Rule::needs_metal4, "{}", selector);
    return method->implementation;
}

PLANISH_EXPORT Selector sel_registerName(const char* name) {
    return selector_named(name);
}

PLANISH_EXPORT Class* objc_getClass(const char* name) {
    return find_class(name, false);
}

PLANISH_EXPORT Class* objc_getProtocol(const char* name) {
    return find_class(name, true);
}

PLANISH_EXPORT Class* object_getClass(Object* object) {
    return object ? receive<Object*>(object)->isa : nullptr;
}

PLANISH_EXPORT Class* objc_allocateClassPair(Class* base, const char* name, size_t /*extra_bytes*/) {
    Class& type = class_named(name);
    if (type.base) return nullptr;
    type.base = base;
    type.allocate = base->allocate;
    return &type;
}

PLANISH_EXPORT void objc_registerClassPair(Class* type) {
    type->is_defined = true;
}

PLANISH_EXPORT bool class_addMethod(Class* type, Selector selector, void (*implementation)(), const char* types) {
    return type->methods.emplace(selector, Method{implementation, types}).second;
}

PLANISH_EXPORT const Method* class_getInstanceMethod(Class* type, Selector selector) {
    return find_present(type, selector, false);
}

PLANISH_EXPORT const Method* class_getClassMethod(Class* type, Selector selector) {
    return find_present(type, selector, true);
}

PLANISH_EXPORT const char* method_getTypeEncoding(const Method* method) {
    return method ? method->encoding.c_str() : nullptr;
}

struct MethodDescription {
    Selector name;
    const char* types;
};

PLANISH_EXPORT MethodDescription protocol_getMethodDescription(Class* protocol, Selector selector, bool required,
                                                               bool of_instance) {
    const Method* method = required ? find_present(protocol, selector, !of_instance) : nullptr;
    return {method ? selector : nullptr, method_getTypeEncoding(method)};
}

}  // namespace planish::simulator
