#include "metal_simulator/metal/libraries.h"

#include <algorithm>
#include <cstring>

#include "metal_simulator/metal/archives.h"
#include "metal_simulator/metal/system_folders.h"
#include "metal_simulator/simulator.h"

namespace planish::simulator {
namespace {

/// Apple gives no figure for a library that is ready, so this is a guess.
constexpr std::chrono::milliseconds ready_library_time{1};

// A metallib's header has 88 bytes. These are the offsets of the file's size, and of the code's offset and size.
constexpr size_t metallib_header_bytes = 88, file_size_at = 16, code_at = 72;
constexpr uint32_t newest_language = 310;

struct CompileOptions : Object {
    UInteger language_version = 1 << 16 | 2;  ///< As in a program that was linked with an old SDK.
    bool fast_math = true, preserves_invariance = false;
};

struct DataType {
    UInteger value;  ///< Its vectors are the next three.
    size_t bytes;
};

/// By air::Scalar.
constexpr DataType data_types[] = {{53, 1}, {45, 1}, {49, 1}, {37, 2}, {41, 2}, {29, 4}, {33, 4}, {16, 2}, {3, 4}};

/// MTLFunctionType, by air::FunctionKind.
constexpr UInteger function_types[] = {1, 2, 3, 5, 7, 8};

struct ConstantValues : Object, Constants {
    void set(const void* value, UInteger type, UInteger index) {
        const auto* row = std::ranges::find_if(data_types, [&](const DataType& each) { return type - each.value < 4; });
        require(row != std::end(data_types), Rule::bad_enumerator, "data type {}", type);
        require(value != nullptr, Rule::nil_argument, "the value");
        std::memcpy((values[checked_index(index, 65536)] = {}).data(), value, row->bytes * (type - row->value + 1));
        types[index] = type;
    }
};

/// An MTLFunctionConstant or an MTLVertexAttribute.
struct Declared : Object {
    Declared(std::string called, UInteger at, UInteger of, bool needed = false)
        : name(std::move(called)), index(at), type(of), required(needed) {}

    std::string name;
    UInteger index, type;
    bool required;
};

struct LibraryDescriptor : Object {
    Ref<String> name, source;
    Ref<CompileOptions> options;
};

/// An MTLFunctionDescriptor or an MTL4BinaryFunctionDescriptor.
struct FunctionRequest : FunctionSource {
    Ref<Array> archives;
    Ref<String> binary_name;
};

Ref<Library> new_library(Object& /*compiler*/, String& source, CompileOptions* options, Object** error) {
    require(options && !options->fast_math, Rule::fast_math, "it is on unless it is turned off");
    const auto version =
        static_cast<uint32_t>((options->language_version >> 16) * 100 + (options->language_version & 0xFFFF) * 10);
    if (version > 310 && settings().gpu != Gpu::metal4) return report(error, "This system lacks that language version");
    const std::string digest =
        digest_text(fmt::format("{} {} {}", version, options->preserves_invariance, source.text));
    const bool known = system_has_compiled(digest);
    Ref<Library> library;
    {
        const CompileTime time(known ? counts().cached_libraries : counts().libraries,
                               known ? ready_library_time : library_time(source.text.size()));
        const Result<air::Library> code = air::Library::compile(source.text, {version});
        library = code ? make<Library>("MTLLibrary", *code, digest) : report(error, code.error().message);
    }
    if (library) add_to_system_cache(digest);
    return library;
}

Ref<Library> load_library(Object& /*device*/, String& data, Object** error) {
    require(data.is("OS_dispatch_data"), Rule::wrong_class, "given {}", data);
    const CompileTime time(counts().metallibs, ready_library_time);
    const std::string_view text = std::string_view(data.text).substr(std::min(metallib_header_bytes, data.text.size()));
    if (data.text.size() <= metallib_header_bytes || data.text != metallib_of(text))
        return report(error, "Invalid library file");
    const Result<air::Library> code = air::Library::compile(text, {newest_language});
    return code ? make<Library>("MTLLibrary", *code, digest_text(data.text))
                : report(error, "Invalid library file: " + code.error().message);
}

/// What can be said of a function before it is linked.
Result<> check_function(const FunctionSource& source) {
    const air::Function* function = source.library->code.find(source.name);
    if (!function)
        return Error{ErrorCode::unknown_entry_point, fmt::format("the library has no function '{}'", source.name)};
    for (const air::FunctionConstant& constant : function->constants) {
        const auto refuse = [&](const char* fault) {
            return Error{ErrorCode::invalid_argument, fmt::format("Constant {} {}", constant.name, fault)};
        };
        require(source.constants.has_value(), Rule::specialization, "{} has constants, and is not specialized",
                source.name);
        const auto given = source.constants->types.find(constant.index);
        if (given == source.constants->types.end()) {
            if (constant.required) return refuse("has no value");
        } else if (given->second != data_type_of(constant.scalar, constant.components)) {
            return refuse("was given another type");
        }
    }
    return {};
}

Ref<FunctionSource> new_unspecialized_function(Library& library, String& name) {
    if (!library.code.find(name.text)) return nullptr;
    Ref<FunctionSource> function = make<FunctionSource>("MTLFunction");
    function->library = &library;
    function->name = name.text;
    return function;
}

Ref<FunctionSource> finish_function(const char* class_name, const FunctionSource& request, const ArchiveUse& lookup,
                                    Object** error) {
    require(request.library && !request.name.empty(), Rule::nil_argument, "a function lacks its library or name");
    if (const Result<> sound = check_function(request); !sound) return report(error, sound.error().message);
    Ref<FunctionSource> function = make<FunctionSource>(class_name);
    function->copy(request, true);
    function->is_binary = request.is_binary || function->is("MTL4BinaryFunction");
    if (!function->is_binary) return function;
    require(request.library->code.find(request.name)->kind == air::FunctionKind::visible, Rule::function_kind,
            "{} is not visible", request.name);
    return find_or_compile(
               function->identity(), lookup, counts().binary_functions, [] { return true; }, error)
               ? function
               : nullptr;
}

Ref<FunctionSource> new_function(Library& library, String& name, ConstantValues& constants, Object** error) {
    const Ref<FunctionSource> request = make<FunctionSource>("NSObject");
    request->library = &library;
    request->name = name.text;
    request->constants = constants;
    return finish_function("MTLFunction", *request, {}, error);
}

Ref<FunctionSource> new_described_function(Library& library, FunctionRequest& descriptor, const ArchiveUse& lookup,
                                           Object** error) {
    require(descriptor.is("MTLFunctionDescriptor"), Rule::wrong_class, "given {}", descriptor);
    descriptor.library = &library;
    return finish_function("MTLFunction", descriptor, lookup, error);
}

Ref<FunctionSource> new_binary_function(FunctionRequest& descriptor, const ArchiveUse& lookup, Object** error) {
    require(descriptor.is("MTL4BinaryFunctionDescriptor"), Rule::wrong_class, "given {}", descriptor);
    require(descriptor.binary_name != nullptr, Rule::nil_argument, "a binary function lacks its name");
    return finish_function("MTL4BinaryFunction", descriptor, lookup, error);
}

const air::Function& declaration_of(const FunctionSource& source) {
    return *source.library->code.find(source.name);
}

void set_function_name(FunctionSource& self, String& name) {
    self.name = name.text;
}

void set_function_alias(FunctionSource& self, String& alias) {
    self.alias = alias.text;
}

void set_function_constants(FunctionSource& self, ConstantValues& constants) {
    self.constants = constants;
}

/// Descriptors are copied when they are set.
template <bool with_constants>
void set_inner_function(FunctionSource& self, FunctionSource& inner) {
    require(inner.is("MTL4FunctionDescriptor"), Rule::wrong_class, "given {}", inner);
    self.copy(inner, with_constants);
}

void define_functions() {
    define_class<ConstantValues>("MTLFunctionConstantValues")
        .method<&ConstantValues::set>("setConstantValue:type:atIndex:");
    define_class<Declared>("MTLFunctionConstant")
        .getter<&Declared::index>("index")
        .getter<&Declared::type>("type")
        .getter<&Declared::required>("required");
    define_class<Declared>("MTLVertexAttribute")
        .getter<&Declared::index>("attributeIndex")
        .method("isActive", [](Object&) { return true; });
    Methods<Declared>{"MTLFunctionConstant", "MTLVertexAttribute"}.method(
        "name", [](Declared& self) { return make<String>("NSString", self.name); });
    define_protocol<FunctionSource>("MTLFunction")
        .method("functionType",
                [](FunctionSource& self) { return function_types[static_cast<size_t>(declaration_of(self).kind)]; })
        .method("functionConstantsDictionary",
                [](FunctionSource& self) {
                    Ref<Array> all = make<Array>("NSDictionary");
                    for (const air::FunctionConstant& each : declaration_of(self).constants)
                        all->elements.emplace_back(make<Declared>("MTLFunctionConstant", each.name, each.index,
                                                                  data_type_of(each.scalar, each.components),
                                                                  each.required));
                    return all;
                })
        .method("vertexAttributes", [](FunctionSource& self) {
            Ref<Array> all = make<Array>("NSArray");
            for (const air::Varying& each : declaration_of(self).inputs)
                all->elements.emplace_back(make<Declared>("MTLVertexAttribute", each.name, each.index, 0));
            return all->elements.empty() || declaration_of(self).kind != air::FunctionKind::vertex ? nullptr : all;
        });
    define_class<FunctionRequest>("MTLFunctionDescriptor")
        .method<set_function_name>("setName:")
        .method<set_function_constants>("setConstantValues:")
        .method<set_function_alias>("setSpecializedName:")
        .choice<&FunctionSource::is_binary, true>("setOptions:")
        .setter<&FunctionRequest::archives>("setBinaryArchives:");
    Methods<Archive>{"MTLBinaryArchive"}.method(
        "addFunctionWithDescriptor:library:error:",
        [](Archive& self, FunctionRequest& descriptor, Library& library, Object** error) {
            return new_described_function(library, descriptor, {.gatherer = &self}, error) != nullptr;
        });
}

void define_metal4_functions() {
    define_class<FunctionSource>("MTL4FunctionDescriptor");
    define_class<FunctionSource>("MTL4LibraryFunctionDescriptor", "MTL4FunctionDescriptor")
        .method<set_function_name>("setName:")
        .setter<&FunctionSource::library>("setLibrary:");
    define_class<FunctionSource>("MTL4SpecializedFunctionDescriptor", "MTL4FunctionDescriptor")
        .method<set_inner_function<false>>("setFunctionDescriptor:")
        .method<set_function_alias>("setSpecializedName:")
        .method<set_function_constants>("setConstantValues:");
    define_class<FunctionRequest>("MTL4BinaryFunctionDescriptor")
        .setter<&FunctionRequest::binary_name>("setName:")
        .method<set_inner_function<true>>("setFunctionDescriptor:");
    define_protocol<FunctionSource>("MTL4BinaryFunction");
    Methods<Compiler>{"MTL4Compiler"}.method("newBinaryFunctionWithDescriptor:compilerTaskOptions:error:",
                                             [](Compiler& self, FunctionRequest& descriptor, Object*, Object** error) {
                                                 return new_binary_function(descriptor, {.gatherer = self.serializer},
                                                                            error);
                                             });
    Methods<Archive>{"MTL4Archive"}.method("newBinaryFunctionWithDescriptor:error:",
                                           [](Archive& self, FunctionRequest& descriptor, Object** error) {
                                               return new_binary_function(descriptor, {{&self}, true}, error);
                                           });
}

}  // namespace

UInteger data_type_of(air::Scalar scalar, uint32_t components) {
    return data_types[static_cast<size_t>(scalar)].value + components - 1;
}

Result<air::Program> FunctionSource::load(std::span<const air::Program> linked) const {
    if (const Result<> sound = check_function(*this); !sound) return sound.error();
    return library->code.specialize(name, constants ? constants->values : air::ConstantValues{}, linked);
}

std::string FunctionSource::identity() const {
    require(library && !name.empty(), Rule::nil_argument, "a function lacks its library or name");
    std::string made_from = library->digest;
    const Constants given = constants.value_or(Constants{});
    for (const auto& [index, value] : given.values)
        made_from += fmt::format(" {}={},{},{},{}", index, value[0], value[1], value[2], value[3]);
    return linked_name() + ' ' + digest_text(made_from);
}

void FunctionSource::copy(const FunctionSource& other, bool with_constants) {
    library = other.library;
    name = other.name;
    if (!with_constants) return;
    constants = other.constants;
    alias = other.alias;
}

// The two ends are from PPSSPP's published run on an M1. The slope is a guess, which brings the interpreter's 46 KB to
// the slowest.
std::chrono::microseconds library_time(size_t text_bytes) {
    return std::chrono::microseconds(std::min<size_t>(100'000 + 8 * text_bytes, 470'000));
}

std::string metallib_of(std::string_view msl) {
    std::string file = "MTLB";
    file.resize(metallib_header_bytes);
    file += msl;
    const uint64_t size = file.size(), code[] = {metallib_header_bytes, msl.size()};
    std::memcpy(&file[file_size_at], &size, sizeof size);
    std::memcpy(&file[code_at], code, sizeof code);
    return file;
}

void define_libraries() {
    define_functions();
    define_metal4_functions();
    Methods<Object>{"MTLDevice"}
        .method<new_library>("newLibraryWithSource:options:error:")
        .method<load_library>("newLibraryWithData:error:");
    define_class<CompileOptions>("MTLCompileOptions")
        .setter<&CompileOptions::language_version>("setLanguageVersion:")
        .setter<&CompileOptions::fast_math>("setFastMathEnabled:")
        .setter<&CompileOptions::preserves_invariance>("setPreserveInvariance:");
    define_protocol<Library>("MTLLibrary")
        .method("functionNames",
                [](Library& self) {
                    Ref<Array> names = make<Array>("NSArray");
                    for (const air::Function& each : self.code.functions())
                        names->elements.emplace_back(make<String>("NSString", each.name));
                    return names;
                })
        .method<new_unspecialized_function>("newFunctionWithName:")
        .method<new_function>("newFunctionWithName:constantValues:error:")
        .method("newFunctionWithDescriptor:error:", [](Library& self, FunctionRequest& descriptor, Object** error) {
            return new_described_function(self, descriptor, {elements_of<Archive>(descriptor.archives)}, error);
        });
    Methods<Object>{"MTL4Compiler"}.method(
        "newLibraryWithDescriptor:error:", [](Object& self, LibraryDescriptor& descriptor, Object** error) {
            return new_library(self, receive<String&>(descriptor.source), descriptor.options, error);
        });
    define_class<LibraryDescriptor>("MTL4LibraryDescriptor")
        .setter<&LibraryDescriptor::name>("setName:")
        .setter<&LibraryDescriptor::source>("setSource:")
        .setter<&LibraryDescriptor::options>("setOptions:");
}

}  // namespace planish::simulator
