/// Libraries, functions and pipelines, each made once. compiler3.cpp and compiler4.cpp spell the calls.
#pragma once

#include <chrono>

#include "backend/metal/compile/archives.h"
#include "backend/metal/compile/program.h"
#include "base/weak_cache.h"
#include "planish/msl.h"

namespace planish::backend::metal {

using SharedLibrary = std::shared_ptr<const Library>;

/// With both a text and a metallib, the text is compiled if Metal refuses the metallib.
struct Source {
    std::string_view text;
    std::span<const std::byte> metallib;
    uint32_t language_version = 300;  ///< Zero for the newest that the system has.
    std::string_view label;
};

/// Any number of threads may compile at once. Every call blocks.
class Compiler : public Object, protected ArchiveWriter {
public:
    explicit Compiler(const Gpu& gpu);

    /// `contents` is a digest of the source, for a caller that has one.
    Result<SharedLibrary> library(const Source& source, std::optional<Digest> contents = {});
    Result<SharedFunction> function(const SharedLibrary& library, std::string_view name, Constants constants = {},
                                    std::string_view alias = {});
    /// A visible function in the GPU's own code, which any pipeline can call.
    Result<SharedFunction> binary_function(const SharedFunction& visible);
    /// A fragment function that only masks samples, for a pipeline with no pixel shader.
    Result<SharedFunction> empty_fragment(uint32_t sample_mask);

    /// Takes the program from its archive, or compiles it and has it archived.
    Result<Binary> compile(const Program& program);
    /// Never touches the disk.
    Result<Binary> compile_here(const Program& program);
    /// Metal 4 only: fills in what an unspecialized pipeline left open, which compiles nothing.
    Result<Ref<NSObject>> specialize(const Program& program, NSObject* unspecialized);
    /// Stores archives of what has been compiled.
    void save() { archives.save(*this); }
    MetalCompileTimes times() const;

    /// Whether a vertex function can be rasterised with no fragment function.
    virtual bool can_omit_fragment() const { return !gpu_.workarounds.placeholder_fragment; }
    /// For a function table. `stage` is zero in a compute pipeline.
    virtual NSObject* handle_of(const Function& binary, NSObject* pipeline, MTLRenderStages stage) = 0;

    Archives archives;
    WeakCache<const Msl> translations;

protected:
    const Gpu& gpu_;

private:
    virtual Ref<MTLLibrary> new_library(NSString* text, NSString* name, MTLCompileOptions* options,
                                        NSError** error) = 0;
    virtual Ref<NSObject> new_function(const Function& function, NSError** error) = 0;
    virtual Binary build(const Program& program, NSError** error) = 0;
    virtual Ref<NSObject> new_specialization(const Program& /*program*/, NSObject* /*unspecialized*/,
                                             NSError** /*error*/) {
        return {};
    }
    /// Whether gather() is safe on this system.
    virtual bool can_archive() const { return true; }
    /// Empty if the archive is unreadable or lacks the program.
    virtual Binary load(const Program& program, NSURL* archive) = 0;

    /// Counts a call that began at `start`.
    void add_time(MetalCompileTime& to, std::chrono::steady_clock::time_point start);

    std::string salt_;
    WeakCache<const Library> libraries_;
    WeakCache<const Function> functions_;
    mutable std::mutex mutex_;
    MetalCompileTimes times_;
    std::vector<SharedFunction> empty_fragments_;
};

std::unique_ptr<Compiler> make_compiler3(const Gpu& gpu);
/// Null if memory runs out.
std::unique_ptr<Compiler> make_compiler4(const Gpu& gpu);

/// Metal's reason for refusing.
Error refusal(std::string_view label, NSError* error);

/// A constant of one 32-bit component, or a boolean.
ConstantValue scalar_constant(MTLDataType type, uint32_t index, uint32_t bits);

}  // namespace planish::backend::metal
