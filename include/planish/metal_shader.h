/// Shaders that are written for Metal: MSL source and compiled libraries. docs/native-metal.md describes them.
///
///     auto library = planish::MetalLibrary::load("water.metal").value();
///     auto code = planish::metal_shader({planish::MetalStage::fragment, {library, "water"}}).value();
///     auto pixel = device.create_shader(code).value();
///
/// Nothing here needs a GPU or calls Metal, so what Metal's compiler refuses is reported by the first draw.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "planish/shader.h"

namespace planish {

/// What a device can do with shaders that are written for Metal. All is false on Vulkan. Asking for what a device
/// lacks gives `unsupported_feature`.
struct MetalFeatures {
    bool native_shaders = false;  ///< With static linking.
    bool mesh_shaders = false;
    bool tile_shaders = false;
    bool binary_linking_in_compute = false;
    bool binary_linking_in_render = false;
    bool shader_validation = false;  ///< ShaderDesc::validate.
};

/// Time spent inside one kind of Metal's calls. Calls on different threads overlap.
struct MetalCompileTime {
    uint64_t count = 0;
    uint64_t total_ns = 0;
    uint64_t longest_ns = 0;
};

struct MetalCompileTimes {
    MetalCompileTime libraries;        ///< From MSL text, which the system may have cached.
    MetalCompileTime pipelines;        ///< With binary functions, and Metal 4's unspecialized pipelines.
    MetalCompileTime specializations;  ///< Metal 4 only.
    MetalCompileTime archive_hits;     ///< Pipelines that an archive held, and that were not compiled.
};

/// MSL source, or a `.metallib`. Copies are cheap, and a device compiles equal contents once.
class MetalLibrary {
public:
    /// The contents tell which of the two it is. Fails with `invalid_shader` for a library that is cut short, and for
    /// a file that is neither.
    static Result<MetalLibrary> load(const std::string& path);
    /// `name` appears in errors.
    static Result<MetalLibrary> parse(std::string_view contents, std::string_view name = "<library>");
    static Result<MetalLibrary> parse(std::span<const std::byte> contents, std::string_view name = "<library>");

    MetalLibrary() = default;

    /// The source as UTF-8, or the library's bytes.
    std::string_view contents() const;
    bool is_compiled() const;
    explicit operator bool() const { return data_ != nullptr; }

private:
    friend struct MetalLibraryData;

    std::shared_ptr<const struct MetalLibraryData> data_;
};

struct MetalFunction {
    MetalLibrary library;
    std::string name;
    /// The size of a group, which MSL does not declare. A kernel, mesh or object function needs it. A tile function
    /// without it gets a thread for each pixel of the tile.
    std::array<uint32_t, 3> threads{};
};

/// A function constant, by its name. A vector takes a value for each component.
struct MetalConstant {
    std::string name;
    std::vector<double> values;
};

/// `fragment` is set as Stage::pixel and `kernel` as Stage::compute. The other three are set, and bound, as
/// Stage::vertex.
enum class MetalStage : uint8_t { vertex, fragment, kernel, mesh, tile };

/// In an input layout, this semantic with the index n feeds `[[attribute(n)]]`.
inline constexpr const char* metal_attribute = "ATTRIBUTE";

/// One stage of a pipeline.
struct MetalCode {
    MetalStage stage = MetalStage::vertex;
    MetalFunction function;
    MetalFunction object;  ///< A mesh function may have one. The two share their bindings.
    /// Each goes to every function here that declares it. ShaderDesc::options adds to them.
    std::vector<MetalConstant> constants;
    /// `[[visible]]` functions that `function` declares and calls by name. They are compiled into each pipeline.
    std::vector<MetalFunction> static_functions;
    /// `[[visible]]` functions that fill the `visible_function_table` of `function`, in this order. Each is compiled
    /// once, however many pipelines call it.
    std::vector<MetalFunction> binary_functions;
};

/// What Device::create_shader takes. Its reflection has no resources, because Metal tells them only with a pipeline.
Result<ShaderCode> metal_shader(MetalCode code);

}  // namespace planish
