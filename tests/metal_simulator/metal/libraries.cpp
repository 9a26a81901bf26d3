#include "metal_simulator/metal/libraries.h"

#include <algorithm>
#include <cstring>
#include <thread>

#include "metal_simulator/simulator.h"

namespace planish::simulator {
namespace {

/// PPSSPP's published figure for an M1.
constexpr std::chrono::milliseconds library_time{100};

struct CompileOptions : Object {
    UInteger language_version = 3 << 16 | 1;
    bool fast_math = true, preserves_invariance = false;
};

struct DataType {
    UInteger value;
    air::Scalar scalar;
    size_t bytes;
};

constexpr DataType data_types[] = {
    {3, air::Scalar::f32, 4},
    {29, air::Scalar::i32, 4},
    {33, air::Scalar::u32, 4},
    {53, air::Scalar::boolean, 1},
};

struct ConstantValues : Object {
    void set(const void* value, UInteger type, UInteger index) {
        const auto* row = std::ranges::find(data_types, type, &DataType::value);
        require(row != std::end(data_types), Rule::bad_enumerator, "data type {}", type);
        require(value != nullptr, Rule::nil_argument, "the value");
        std::memcpy((values[checked_index(index, 65536)] = {}).data(), value, row->bytes);
        scalars[index] = row->scalar;
    }

    air::ConstantValues values;
    std::map<uint32_t, air::Scalar> scalars;
};

struct Library : Object {
    explicit Library(air::Library compiled) : code(std::move(compiled)) {}

    Result<air::Program> specialize(const String& name, const ConstantValues* constants) const {
        Result<air::Program> program =
            code.specialize(name.text, constants ? constants->values : air::ConstantValues{});
        if (!program || !constants) return program;
        for (const air::FunctionConstant& constant : program->function().constants) {
            const auto given = constants->scalars.find(constant.index);
            if (given != constants->scalars.end() && (given->second != constant.scalar || constant.components != 1))
                return Error{ErrorCode::invalid_argument,
                             fmt::format("Constant {} was given another type", constant.name)};
        }
        return program;
    }

    air::Library code;
};

struct Function : FunctionSource {
    explicit Function(air::Program loaded) : program(std::move(loaded)) {}
    Result<air::Program> load() const override { return program; }

    air::Program program;
};

struct LibraryFunctionDescriptor : FunctionSource {
    Result<air::Program> load() const override { return load_with(nullptr); }
    Result<air::Program> load_with(const ConstantValues* constants) const {
        require(library && name, Rule::nil_argument, "a function descriptor lacks its library or name");
        return library->specialize(*name, constants);
    }

    Ref<Library> library;
    Ref<String> name;
};

struct SpecializedFunctionDescriptor : FunctionSource {
    Result<air::Program> load() const override {
        return receive<LibraryFunctionDescriptor&>(function).load_with(constants);
    }

    Ref<FunctionSource> function;
    Ref<ConstantValues> constants;
};

struct LibraryDescriptor : Object {
    Ref<String> name, source;
    Ref<CompileOptions> options;
};

Ref<Library> new_library(Object& /*compiler*/, String& source, CompileOptions* options, Object** error) {
    require(options && !options->fast_math, Rule::fast_math, "it is on unless it is turned off");
    const CompileTime time(counts().libraries, library_time);
    const auto version =
        static_cast<uint32_t>((options->language_version >> 16) * 100 + (options->language_version & 0xFFFF) * 10);
    const Result<air::Library> code = air::Library::compile(source.text, {version});
    return code ? make<Library>("MTLLibrary", *code) : report(error, code.error().message);
}

Ref<Function> new_function(Library& library, String& name, ConstantValues& constants, Object** error) {
    const Result<air::Program> program = library.specialize(name, &constants);
    return program ? make<Function>("MTLFunction", *program) : report(error, program.error().message);
}

}  // namespace

CompileTime::CompileTime(std::atomic<uint64_t>& count, std::chrono::microseconds duration)
    : end_(Clock::now() + duration) {
    ++count;
}

CompileTime::~CompileTime() {
    if (settings().compile_times) std::this_thread::sleep_until(end_);
}

void define_libraries() {
    Methods<Object>{"MTLDevice"}
        .method<new_library>("newLibraryWithSource:options:error:")
        .metal4()
        .method("newCompilerWithDescriptor:error:", [](Object&, Object& descriptor, Object**) {
            require(descriptor.is("MTL4CompilerDescriptor"), Rule::wrong_class, "given {}", descriptor);
            return make<Object>("MTL4Compiler");
        });
    define_class<CompileOptions>("MTLCompileOptions")
        .setter<&CompileOptions::language_version>("setLanguageVersion:")
        .setter<&CompileOptions::fast_math>("setFastMathEnabled:")
        .setter<&CompileOptions::preserves_invariance>("setPreserveInvariance:");
    define_class<ConstantValues>("MTLFunctionConstantValues")
        .method<&ConstantValues::set>("setConstantValue:type:atIndex:");
    define_protocol<Library>("MTLLibrary").method<new_function>("newFunctionWithName:constantValues:error:");
    define_protocol<Function>("MTLFunction");

    define_class<Object>("MTL4CompilerDescriptor");
    define_protocol<Object>("MTL4Compiler")
        .method("newLibraryWithDescriptor:error:", [](Object& self, LibraryDescriptor& descriptor, Object** error) {
            return new_library(self, receive<String&>(descriptor.source), descriptor.options, error);
        });
    define_class<LibraryDescriptor>("MTL4LibraryDescriptor")
        .setter<&LibraryDescriptor::name>("setName:")
        .setter<&LibraryDescriptor::source>("setSource:")
        .setter<&LibraryDescriptor::options>("setOptions:");
    define_class<FunctionSource>("MTL4FunctionDescriptor");
    define_class<LibraryFunctionDescriptor>("MTL4LibraryFunctionDescriptor", "MTL4FunctionDescriptor")
        .setter<&LibraryFunctionDescriptor::name>("setName:")
        .setter<&LibraryFunctionDescriptor::library>("setLibrary:");
    define_class<SpecializedFunctionDescriptor>("MTL4SpecializedFunctionDescriptor", "MTL4FunctionDescriptor")
        .setter<&SpecializedFunctionDescriptor::function>("setFunctionDescriptor:")
        .setter<&SpecializedFunctionDescriptor::constants>("setConstantValues:");
}

}  // namespace planish::simulator
