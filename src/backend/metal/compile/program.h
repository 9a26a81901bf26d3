/// What the compiler takes and gives, and the parts of its descriptors that Metal 3 and 4 spell alike.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backend/metal/gpu.h"
#include "base/digest.h"

namespace planish::backend::metal {

struct Library {
    Ref<MTLLibrary> object;
    Digest digest;  ///< Of what it was made from.
};

/// A function constant, with its components packed as Metal takes them.
struct ConstantValue {
    MTLDataType type{};
    NSUInteger index = 0;
    std::array<std::byte, 16> bytes{};
};

/// Nothing if the function declares none. One that does is specialized, even with none of them set.
using Constants = std::optional<std::vector<ConstantValue>>;

/// A function of a library, with its constants set.
struct Function {
    std::shared_ptr<const Library> library;
    std::string name;
    std::string alias;  ///< What a binary function is linked as, where another has its name. Otherwise empty.
    Constants constants;
    Digest digest;
    /// An MTLFunction, or on Metal 4 an MTL4FunctionDescriptor. A binary function's is an MTL4BinaryFunction there.
    Ref<NSObject> object;
};

using SharedFunction = std::shared_ptr<const Function>;

/// One stage of a pipeline, and what is linked to it.
struct StageProgram {
    SharedFunction function;  ///< Null if the pipeline lacks the stage.
    std::vector<SharedFunction> static_functions;
    std::vector<SharedFunction> binary_functions;  ///< In the order of their table.
    MTLSize threads{};
    bool is_native = false;                ///< Metal's reflection must tell its bindings.
    uint32_t plain_constant = no_binding;  ///< Its plain_sampling_constant, if it has one.
    bool masks_by_alpha = false;           ///< It does the pipeline's alpha to coverage itself.

    bool links() const { return !static_functions.empty() || !binary_functions.empty(); }
};

enum class ProgramKind : uint8_t { render, mesh, tile, compute, binary_function };

/// Something that Metal compiles for the GPU, and that an archive can hold.
struct Program {
    ProgramKind kind = ProgramKind::render;
    StageProgram first;  ///< The vertex, mesh, tile, kernel or visible function.
    StageProgram object, fragment;
    PipelineDesc desc;
    std::string label;
    bool unspecialized = false;  ///< Metal 4 leaves its formats and blending open.
    bool validate = false;

    bool needs_reflection() const { return first.is_native || fragment.is_native; }
    bool has_binary_functions() const { return !first.binary_functions.empty() || !fragment.binary_functions.empty(); }
    /// Equal, in every run, for programs that compile alike.
    Digest digest() const;
};

/// A compiled Program.
struct Binary {
    Ref<NSObject> object;      ///< A pipeline state, or a binary function.
    Ref<NSObject> reflection;  ///< If the program needs it.
};

/// The vertex buffer slots that a pipeline reads. The first is at Metal's last buffer index, and the rest go down.
std::vector<uint32_t> stream_slots(const PipelineDesc& desc);

constexpr uint32_t stream_index(size_t stream) {
    return 30 - static_cast<uint32_t>(stream);
}

constexpr NSUInteger count_of(const MTLSize& size) {
    return size.width * size.height * size.depth;
}

inline bool blends(const TargetBlend& blend) {
    return blend.color != BlendEquation{} || blend.alpha != BlendEquation{};
}

/// Fills in all that Metal 3 and 4 spell alike. The descriptor is of the program's kind.
void describe_common(PipelineDescriptor* described, const Program& program, const Gpu& gpu);

Ref<MTLFunctionConstantValues> constant_values(const Constants& constants);
/// Their objects, in an order that depends on nothing but the functions, because Metal's own cache takes a list in
/// another order for another pipeline. Nil for none.
NSArray* in_fixed_order(std::vector<SharedFunction> functions);

}  // namespace planish::backend::metal
