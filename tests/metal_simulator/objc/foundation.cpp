#include "metal_simulator/objc/foundation.h"

#include <iconv.h>

#include <cstring>

namespace planish::simulator {
namespace {

bool is_utf8(std::string text) {
    iconv_t converter = iconv_open("UTF-8", "UTF-8");
    char *from = text.data(), *to = text.data();
    size_t unread = text.size(), room = text.size();
    iconv(converter, &from, &unread, &to, &room);
    iconv_close(converter);
    return unread == 0;
}

}  // namespace

extern "C" {
__attribute__((visibility("default"))) void* _NSConcreteStackBlock[32];
}

/// Only with the default destructor, which copies.
PLANISH_EXPORT Object* dispatch_data_create(const char* bytes, size_t size, void* /*queue*/, const Block* destructor) {
    require(destructor == nullptr, Rule::wrong_class, "the destructor");
    return make<String>("OS_dispatch_data", std::string(bytes, size)).detach();
}

String* constant_string(const char* text) {
    return make_permanent(make<String>("NSString", text));
}

std::nullptr_t report(Object** error, const std::string& description) {
    if (error) *error = autorelease(make<String>("NSError", description).detach());
    return nullptr;
}

void set_label(Object& object, String* label) {
    object.label = label ? label->text : "";
}

Handler copy_block(const Block* block) {
    require(block != nullptr, Rule::nil_argument, "the block");
    require(block->isa == _NSConcreteStackBlock && block->flags == 0, Rule::wrong_class,
            "this is no plain stack block");
    std::vector<std::max_align_t> copy(block->descriptor->size / sizeof(std::max_align_t) + 1);
    std::memcpy(copy.data(), block, block->descriptor->size);
    return [copy, invoke = block->invoke](Object* argument) {
        const Inside program(false);
        invoke(copy.data(), argument);
    };
}

void define_foundation() {
    define_class<Object>("NSObject")
        .class_method("alloc",
                      [](Class& type) {
                          require(type.is_defined && type.allocate, Rule::unknown_selector,
                                  "only the system makes one");
                          Object* object = type.allocate();
                          object->isa = &type;
                          return object;
                      })
        .method("init", [](Object& self) { return &self; });
    define_class<String>("NSString")
        .class_method("stringWithUTF8String:",
                      [](Class&, const char* text) {
                          require(text != nullptr, Rule::nil_argument, "the text");
                          return is_utf8(text) ? make<String>("NSString", text) : nullptr;
                      })
        .method("UTF8String", [](String& self) { return self.text.c_str(); });
    define_class<String>("NSError").method("localizedDescription",
                                           [](String& self) { return make<String>("NSString", self.text); });
    define_class<String>("NSURL").class_method("fileURLWithPath:",
                                               [](Class&, String& path) { return make<String>("NSURL", path.text); });
    define_class<String>("OS_dispatch_data");
    define_class<Array>("NSDictionary").method("allValues", [](Array& self) {
        Ref<Array> values = make<Array>("NSArray");
        values->elements = self.elements;
        return values;
    });
    define_class<Array>("NSArray")
        .class_method("arrayWithObjects:count:",
                      [](Class&, Object* const* objects, UInteger count) {
                          Ref<Array> array = make<Array>("NSArray");
                          for (UInteger i = 0; i < count; ++i)
                              array->elements.emplace_back(&receive<Object&>(objects[i]));
                          return array;
                      })
        .method("count", [](Array& self) -> UInteger { return self.elements.size(); })
        .method("objectAtIndex:", [](Array& self, UInteger index) {
            return self.elements[checked_index(index, self.elements.size())].get();
        });
    define_class<Date>("NSDate").class_method("dateWithTimeIntervalSinceNow:", [](Class&, double seconds) {
        Ref<Date> date = make<Date>("NSDate");
        date->time = Clock::now() + std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
        return date;
    });
}

}  // namespace planish::simulator
