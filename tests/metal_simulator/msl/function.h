/// The interface of a function that a library exports, as its attributes declare it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace planish::air {

enum class FunctionKind : uint8_t { vertex, fragment, kernel, visible, mesh, object };
enum class Scalar : uint8_t { boolean, i8, u8, i16, u16, i32, u32, f16, f32 };
enum class Access : uint8_t { sample, read, write, read_write };

/// With the values of MTLTextureType.
enum class TextureType : uint8_t { d1, d1_array, d2, d2_array, d2_ms, cube, cube_array, d3, d2_ms_array, buffer };

/// An array of textures or samplers gives one of these for each element.
struct Argument {
    std::string name;
    uint32_t index = 0;
    Access access = Access::read;  ///< A buffer is `read_write` if it is `device` and not const.
    uint32_t size = 0;             ///< Of a buffer: the size of the type it refers to.
    uint32_t alignment = 0;
    bool is_constant = false;  ///< Of a buffer: it is in the constant address space.
    TextureType texture_type = TextureType::d2;
    Scalar texel = Scalar::f32;
    bool is_depth = false;
    bool is_used = true;
    bool is_table = false;            ///< Of a buffer: it is a visible_function_table.
    bool is_argument_buffer = false;  ///< Of a buffer: it holds pointers, textures or samplers.
};

enum class Interpolation : uint8_t { perspective, no_perspective, flat };
enum class Sampling : uint8_t { center, centroid, sample };

/// A vertex attribute, a value passed between stages, or a colour.
struct Varying {
    std::string name;           ///< What stages are matched by: the name in `[[user(name)]]`, or else the member's.
    uint32_t index = 0;         ///< Of `[[attribute(n)]]` or `[[color(n)]]`.
    uint32_t blend_source = 0;  ///< Of `[[index(n)]]`.
    Scalar scalar = Scalar::f32;
    uint32_t components = 4;
    Interpolation interpolation = Interpolation::perspective;
    Sampling sampling = Sampling::center;
};

struct FunctionConstant {
    std::string name;
    uint32_t index = 0;
    Scalar scalar = Scalar::f32;
    uint32_t components = 1;
    bool required = false;  ///< The text never asks whether it is defined.
};

/// Whether it runs in threadgroups.
constexpr bool has_groups(FunctionKind kind) {
    return kind == FunctionKind::kernel || kind >= FunctionKind::mesh;
}

struct Function {
    std::string name;
    FunctionKind kind = FunctionKind::vertex;
    std::vector<Argument> buffers;
    std::vector<Argument> textures;
    std::vector<Argument> samplers;
    std::vector<Varying> inputs;  ///< Without built-in values, like `outputs`.
    std::vector<Varying> outputs;
    std::vector<Varying> fetched_colors;        ///< A fragment function's `[[color(n)]]` arguments.
    std::vector<FunctionConstant> constants;    ///< Those that it uses.
    std::vector<std::string> linked_functions;  ///< The visible functions that it calls and the library only declares.
    std::vector<Argument> threadgroup_arguments;
    bool has_imageblock = false;  ///< Its colours are the `outputs`.
    bool has_payload = false;
    /// The attributes that name built-in values, such as "sample_id"; and "point_size", "depth" or "sample_mask".
    std::vector<std::string> builtin_inputs;
    std::vector<std::string> builtin_outputs;
    uint32_t clip_distances = 0;
    uint32_t threadgroup_bytes = 0;
    uint32_t max_threads = 0;  ///< Of `[[max_total_threads_per_threadgroup(n)]]`, if it is there.
    bool early_fragment_tests = false;
    bool per_sample = false;  ///< It reads `[[sample_id]]` or interpolates at the sample.
};

}  // namespace planish::air
