/// Metal Shading Language, compiled by clang and run on the CPU. The namespace is named after Apple's own compiled
/// form.
///
/// Everything here may be called from any thread, and at once.
#pragma once

#include <map>
#include <memory>
#include <string_view>

#include "metal_simulator/msl/function.h"
#include "metal_simulator/msl/resources.h"
#include "planish/result.h"

namespace planish::air {

struct Vertex {
    uint32_t vertex_id = 0;  ///< With `base_vertex` added, as `instance_id` has `base_instance`.
    uint32_t instance_id = 0;
    uint32_t base_vertex = 0;
    uint32_t base_instance = 0;
    std::array<Value, 32> inputs{};  ///< In the order of `Function::inputs`.

    // The results.
    std::array<Value, 64> outputs{};  ///< In the order of `Function::outputs`.
    Float4 position{};
    float point_size = 1;
    std::array<float, 8> clip_distances{};
    uint32_t layer = 0;
    uint32_t viewport = 0;
};

struct Fragment {
    /// Set it where the primitive covers nothing. Such a fragment still needs its position and inputs, for its
    /// neighbours' derivatives, and stores nothing. Discarding sets it too: afterwards, keep only those without it.
    bool is_helper = false;
    Float4 position{};
    std::array<Value, 64> inputs{};  ///< Interpolated, in the order of `Function::inputs`.
    std::array<Value, 8> colors{};   ///< What the attachments hold, for `Function::fetched_colors`.
    bool front_facing = true;
    uint32_t sample_id = 0;
    uint32_t sample_count = 1;
    uint32_t primitive_id = 0;
    uint32_t layer = 0;
    uint32_t viewport = 0;
    std::array<float, 2> point_coord{};
    uint32_t simd_lane = 0, simd_width = 1;
    uint32_t sample_mask = 1;  ///< The coverage going in; coming out, the shader's own mask if it has one.

    // The results.
    std::array<Value, 9> outputs{};  ///< In the order of `Function::outputs`.
    float depth = 0;
    uint32_t stencil = 0;
};

/// Top left, top right, bottom left, bottom right.
using Quad = std::array<Fragment, 4>;

struct Threadgroup {
    std::array<uint32_t, 3> position{};  ///< In the grid, in threadgroups.
    std::array<uint32_t, 3> threads{1, 1, 1};
    std::array<uint32_t, 3> grid{1, 1, 1};  ///< In threadgroups.
};

/// The width and height of a tile.
inline constexpr uint32_t tile_size = 32;

/// What one threadgroup of an object function, and then of a mesh function, hands on.
struct Mesh {
    alignas(16) std::array<std::byte, 16384> payload{};
    std::array<uint32_t, 3> grid{};  ///< Of the mesh function's threadgroups.
    std::vector<Vertex> vertices = std::vector<Vertex>(256);
    std::array<uint8_t, size_t{3} * 512> indices{};
    uint32_t primitives = 0, corners = 3;
};

/// By index. Each holds the bytes that `setConstantValue:type:atIndex:` was given, and zeros after them.
using ConstantValues = std::map<uint32_t, Value>;

struct LoadedFunction;

/// A function with its constants set. Copies are cheap, and outlive the library.
class Program {
public:
    explicit Program(std::shared_ptr<const LoadedFunction> loaded) : loaded_(std::move(loaded)) {}

    const Function& function() const;
    /// Of a visible function.
    uint64_t address() const;

    void run(const Bindings& bindings, Vertex& vertex) const;
    void run(const Bindings& bindings, Quad& quad) const;
    void run(const Bindings& bindings, const Threadgroup& group) const;

private:
    std::shared_ptr<const LoadedFunction> loaded_;
};

struct CompileOptions {
    uint32_t language_version = 300;  ///< As `__METAL_VERSION__`.
};

struct CompiledLibrary;

/// Copies are cheap.
class Library {
public:
    /// Fails with `program_source:LINE: error: ...` where Apple's compiler would. The result is kept on disk.
    static Result<Library> compile(std::string_view text, const CompileOptions& options = {});

    std::span<const Function> functions() const;
    /// Null if there is none of that name.
    const Function* find(std::string_view name) const;

    /// Compiles nothing. Fails if there is no such function, a required constant has no value, or it calls a function
    /// that is not among the visible functions `linked`.
    Result<Program> specialize(std::string_view name, const ConstantValues& constants = {},
                               std::span<const Program> linked = {}) const;

private:
    explicit Library(std::shared_ptr<const CompiledLibrary> compiled) : compiled_(std::move(compiled)) {}

    std::shared_ptr<const CompiledLibrary> compiled_;
};

/// What `Library::compile` would say of each text, much sooner: no code is made, and the texts share one run of clang.
std::vector<Result<void>> check(std::span<const std::string> texts, const CompileOptions& options = {});

}  // namespace planish::air
