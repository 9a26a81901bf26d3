#include "backend/metal/compile/compiler.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "backend/metal/own_msl.h"

namespace planish::backend::metal {

const char* const empty_fragments_text = R"(#include <metal_stdlib>
using namespace metal;

constant uint sample_mask [[function_constant(0)]];
constant uint kept_samples = is_function_constant_defined(sample_mask) ? sample_mask : ~0u;

struct Coverage
{
    uint mask [[sample_mask]];
};

fragment void no_pixel_shader()
{
}

fragment Coverage mask_samples()
{
    Coverage out = {};
    out.mask = kept_samples;
    return out;
}
)";

namespace {

/// A translation has a better fence for MSL 3.2, which a metallib that also suits macOS 14 lacks.
bool prefers_msl_3_2(const Source& source, const Gpu& gpu) {
    return gpu.has_macos15 && source.text.find("atomic_thread_fence") != std::string::npos;
}

/// Metal's default is not the newest: it follows the SDK that the program was linked with, or a plug-in's host.
MTLLanguageVersion language_of(const Source& source, const Gpu& gpu) {
    if (!source.language_version) return gpu.newest_language;
    if (prefers_msl_3_2(source, gpu)) return MTLLanguageVersion3_2;
    return source.language_version > 300 ? MTLLanguageVersion3_1 : MTLLanguageVersion3_0;
}

Ref<MTLCompileOptions> compile_options(const Source& source, const Gpu& gpu) {
    auto options = make<MTLCompileOptions>();
    options->setLanguageVersion(language_of(source, gpu));
    options->setFastMathEnabled(false);  // Direct3D defines NaN and infinity.
    options->setPreserveInvariance(true);
    return options;
}

}  // namespace

Compiler::Compiler(const Gpu& gpu) : gpu_(gpu) {
    // The system knows a library by its text.
    if (gpu.cold) salt_ = fmt::format("\n// {:x}{:x}\n", std::random_device()(), std::random_device()());
}

Result<SharedLibrary> Compiler::library(const Source& source, std::optional<Digest> contents) {
    if (!contents) contents = Hasher().add(source.text, source.metallib, source.language_version).finish();
    return libraries_.get(*contents, [&]() -> Result<Library> {
        NSError* error = nullptr;
        Ref<MTLLibrary> made;
        if (!source.metallib.empty() && !prefers_msl_3_2(source, gpu_)) {
            // With no destructor, the bytes are copied.
            const auto data = Ref<NSObject>::adopt(
                api.dispatch_data_create(source.metallib.data(), source.metallib.size(), nullptr, nullptr));
            made = gpu_.device->loadLibrary(data, &error);
        }
        if (!made && !source.text.empty()) {
            const auto start = std::chrono::steady_clock::now();
            made = new_library(to_ns(std::string(source.text) + salt_), to_ns(source.label),
                               compile_options(source, gpu_), &error);
            add_time(times_.libraries, start);
        }
        if (!made) return refusal(source.label, error);
        return Library{std::move(made), *contents};
    });
}

Result<SharedFunction> Compiler::function(const SharedLibrary& library, std::string_view name, Constants constants,
                                          std::string_view alias) {
    Hasher hasher;
    hasher.add(library->digest, name, alias);
    if (constants) {
        std::stable_sort(constants->begin(), constants->end(),
                         [](const ConstantValue& a, const ConstantValue& b) { return a.index < b.index; });
        hasher.add(*constants);
    }
    const Digest digest = hasher.finish();
    return functions_.get(digest, [&]() -> Result<Function> {
        NSError* error = nullptr;
        Function function{library, std::string(name), std::string(alias), constants, digest};
        function.object = new_function(function, &error);
        if (!function.object) return refusal(name, error);
        return function;
    });
}

Result<SharedFunction> Compiler::binary_function(const SharedFunction& visible) {
    const Program program{.kind = ProgramKind::binary_function, .first = {visible}, .label = visible->name};
    const Digest digest = program.digest();
    return functions_.get(digest, [&]() -> Result<Function> {
        const auto binary = compile(program);
        if (!binary) return binary.error();
        return Function{visible->library, visible->name, visible->alias, visible->constants, digest, binary->object};
    });
}

Result<SharedFunction> Compiler::empty_fragment(uint32_t sample_mask) {
    const auto both = library({.text = empty_fragments_text, .label = "no pixel shader"});
    if (!both) return both.error();
    const std::vector constants{scalar_constant(MTLDataTypeUInt, 0, sample_mask)};
    auto made = function(*both, sample_mask == MslDesc().sample_mask ? "no_pixel_shader" : "mask_samples", constants);
    // No shader holds it, so the compiler does.
    const std::lock_guard lock(mutex_);
    if (made && std::count(empty_fragments_.begin(), empty_fragments_.end(), *made) == 0)
        empty_fragments_.push_back(*made);
    return made;
}

Result<Binary> Compiler::compile_here(const Program& program) {
    const auto compiling = hold_off_serializing();
    const auto start = std::chrono::steady_clock::now();
    NSError* error = nullptr;
    Binary binary = build(program, &error);
    add_time(times_.pipelines, start);
    if (!binary.object) return refusal(program.label, error);
    return binary;
}

Result<Binary> Compiler::compile(const Program& program) {
    // Shader validation compiles its checks in, so an archive would bring them to a later run, or leave them out.
    const bool validated = program.validate || gpu_.has_validation_layer;
    if (!archives.cache() || !can_archive() || validated || (program.kind == ProgramKind::mesh && !gpu_.has_macos15))
        return compile_here(program);
    Binary archived;
    archives.open(program.digest(), [&](NSURL* file) {
        const auto compiling = hold_off_serializing();
        const auto start = std::chrono::steady_clock::now();
        archived = load(program, file);
        if (archived.object) add_time(times_.archive_hits, start);
    });
    if (archived.object && (archived.reflection || !program.needs_reflection())) return archived;

    auto binary = compile_here(program);
    if (binary) archives.queue(program);
    return binary;
}

Result<Ref<NSObject>> Compiler::specialize(const Program& program, NSObject* unspecialized) {
    const auto compiling = hold_off_serializing();
    const auto start = std::chrono::steady_clock::now();
    NSError* error = nullptr;
    Ref<NSObject> state = new_specialization(program, unspecialized, &error);
    add_time(times_.specializations, start);
    if (!state) return refusal(program.label, error);
    return state;
}

MetalCompileTimes Compiler::times() const {
    const std::lock_guard lock(mutex_);
    return times_;
}

void Compiler::add_time(MetalCompileTime& to, std::chrono::steady_clock::time_point start) {
    const auto ns = static_cast<uint64_t>(std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count());
    const std::lock_guard lock(mutex_);
    ++to.count;
    to.total_ns += ns;
    to.longest_ns = std::max(to.longest_ns, ns);
}

Error refusal(std::string_view label, NSError* error) {
    if (!error) return out_of_memory("a shader");
    return {ErrorCode::unsupported_feature, fmt::format("Metal cannot compile '{}': {}", label, describe(error))};
}

ConstantValue scalar_constant(MTLDataType type, uint32_t index, uint32_t bits) {
    ConstantValue constant{type, index};
    std::memcpy(constant.bytes.data(), &bits, sizeof bits);
    return constant;
}

}  // namespace planish::backend::metal
