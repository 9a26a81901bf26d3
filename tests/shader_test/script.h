/// A test file of HLSL as a list of steps. The reader makes these; nothing after it knows the format.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "planish/reflection.h"
#include "planish/state.h"

namespace planish::shader_test {

/// Why something is not run. Empty means that it is.
using SkipReason = std::string_view;

namespace skip {
inline constexpr SkipReason direct3d9 = "Direct3D 9 only (shader model below 4.0)";
inline constexpr SkipReason model_4_limit = "a limit of shader model 4 that 5.0 lifts";
inline constexpr SkipReason model_5_1 = "shader model 5.1 only";
inline constexpr SkipReason model_6 = "shader model 6 only";
inline constexpr SkipReason other_model = "the result for another shader model or API";
inline constexpr SkipReason tessellation = "tessellation";
inline constexpr SkipReason wide_types = "doubles, or 64-bit or 16-bit types";
inline constexpr SkipReason fixed_function = "fixed-function state";
inline constexpr SkipReason depth_bounds = "the depth-bounds test, which Direct3D 11 lacks";
inline constexpr SkipReason bytecode = "Direct3D bytecode in place of source";
inline constexpr SkipReason no_ordered_views = "the device lacks rasterizer-ordered views";
inline constexpr SkipReason no_layer_output = "the device lacks layer and viewport output from vertex shaders";
inline constexpr SkipReason compile_only = "needs a device (--compile-only)";
}  // namespace skip

/// What the following steps ask of the compiler and the device.
struct Require {
    bool row_major = false;
    bool lenient = false;         ///< Direct3D 9's habits are allowed, as by fxc's /Gec.
    SkipReason optional_feature;  ///< Why to skip if the device then refuses a shader for want of a feature.
};

/// Checks that a shader compiles, or that it does not, and makes it the current one of its stage.
struct SetShader {
    std::optional<Stage> stage;  ///< None for an effect, which is only checked.
    std::string source;          ///< Its line numbers are the test file's.
    uint32_t model = 50;         ///< SourceDesc::model.
    bool must_fail = false;
    SkipReason unchecked;  ///< Why it is not compiled here. A later draw may still need it.
    SkipReason unusable;   ///< Why no draw can use it.
};

struct RemoveShader {
    Stage stage = Stage::geometry;
};

/// Checks that the preprocessor refuses a text, or else that its output holds "pass" and does not hold "fail".
struct Preprocess {
    std::string source;
    bool must_fail = false;
};

/// A check that is counted as skipped and never looked at.
struct SkippedCheck {
    SkipReason reason;
};

/// State that Planish lacks. Draws are skipped until a later step of the same `state` has no reason.
struct SetMissingState {
    std::string_view state;
    SkipReason reason;
};

enum class Binding : uint8_t { target, depth, read_only, read_write, vertices };

struct ResourceName {
    Binding binding = Binding::target;
    uint32_t slot = 0;

    auto operator<=>(const ResourceName&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm.
};

/// A `counter` buffer is a structured one whose hidden counter starts as its first word, and is what a probe reads.
enum class BufferKind : uint8_t { typed, raw, structured, counter };

/// Creates a resource and binds it in place of the one of that name. A width of zero only unbinds.
struct SetResource {
    ResourceName name;
    TextureShape shape = TextureShape::none;  ///< None for a buffer.
    BufferKind buffer = BufferKind::typed;
    Format format = Format::rgba32_float;
    uint32_t stride = 0;
    uint32_t width = 0;  ///< In texels, or a buffer's elements.
    uint32_t height = 1;
    uint32_t depth = 1;
    uint32_t layers = 1;  ///< Six for each cube.
    uint32_t levels = 1;
    uint32_t samples = 1;
    std::vector<uint32_t> words;  ///< Each layer of the first level, then of the next. What is missing is zero.
};

struct SetSampler {
    uint32_t slot = 0;
    SamplerDesc desc{.min = Filter::point, .mag = Filter::point, .mip = Filter::point};
};

/// The attributes of each slot lie one after another, and together make its stride.
struct SetLayout {
    std::vector<VertexAttribute> attributes;
};

/// Writes to the constant buffer that every stage has in slot 0.
struct SetUniform {
    uint32_t offset = 0;  ///< In words.
    std::vector<uint32_t> words;
};

struct SetDepthTest {
    Compare compare = Compare::less;
};

struct SetRaster {
    RasterState state;
};

struct SetViewport {
    uint32_t index = 0;
    Viewport viewport;
};

struct SetSampleMask {
    uint32_t mask = ~0U;
};

struct Clear {
    ResourceName name;
    Color value{};  ///< Depth is in the first component.
};

struct Copy {
    ResourceName from;
    ResourceName to;
};

struct Draw {
    Topology topology = Topology::triangles;
    uint32_t vertices = 0;
    uint32_t instances = 1;
    SkipReason skip;
};

struct Dispatch {
    std::array<uint32_t, 3> groups{};
};

enum class NumberType : uint8_t { f32, i32, u32, f64, i64, u64 };

constexpr uint32_t size_of(NumberType type) {
    return type >= NumberType::f64 ? 8 : 4;
}

/// Compares a rectangle of a resource with one value. A column is as wide as that value, whatever the format.
struct Probe {
    ResourceName name;
    uint32_t left = 0;
    uint32_t top = 0;
    uint32_t right = 1;   ///< Exclusive.
    uint32_t bottom = 1;  ///< Exclusive.
    bool whole = false;   ///< Ignore the rectangle.
    uint32_t slice = 0;   ///< A layer or a depth.
    NumberType type = NumberType::f32;
    std::vector<uint64_t> expected;  ///< The bits of each component.
    uint64_t tolerance = 0;          ///< Units in the last place.
};

/// A line that the reader did not understand. It counts as a failure.
struct Malformed {
    std::string message;
};

using Action = std::variant<Require, SetShader, RemoveShader, Preprocess, SkippedCheck, SetMissingState, SetResource,
                            SetSampler, SetLayout, SetUniform, SetDepthTest, SetRaster, SetViewport, SetSampleMask,
                            Clear, Copy, Draw, Dispatch, Probe, Malformed>;

struct Step {
    uint32_t line = 0;
    Action action;
};

struct Script {
    std::string path;
    std::vector<Step> steps;
};

}  // namespace planish::shader_test
