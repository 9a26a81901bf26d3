/// What a shader reads and writes, and what an effect file declares, as plain data.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace planish {

enum class Stage : uint8_t { vertex, pixel, compute, geometry };

constexpr std::string_view to_string(Stage stage) {
    constexpr std::string_view names[] = {"vertex", "pixel", "compute", "geometry"};
    return names[static_cast<size_t>(stage) % 4];
}

/// Every scalar takes four bytes in a buffer. `half` and the minimum-precision types are their 32-bit kin.
enum class ScalarType : uint8_t { float32, int32, uint32, boolean };

/// A variable in a constant buffer, or a member of one, placed by Direct3D's packing rules.
struct Uniform {
    std::string name;
    ScalarType scalar = ScalarType::float32;
    uint8_t rows = 1;     ///< Above 1 only for matrices.
    uint8_t columns = 1;  ///< A vector's length.
    /// Each column of the matrix has a 16-byte register of its own. Otherwise each row has, as a vector does.
    bool column_major = false;
    uint32_t offset = 0;           ///< Bytes from the start of the buffer or, for a member, of its struct.
    uint32_t size = 0;             ///< Bytes up to the end of the last component.
    uint32_t elements = 0;         ///< Zero unless this is an array. Several dimensions count as one.
    uint32_t stride = 0;           ///< Bytes from one element to the next.
    std::vector<Uniform> members;  ///< Not empty for a struct.
};

enum class ResourceKind : uint8_t {
    constant_buffer,  ///< Register b.
    sampler,          ///< Register s.
    texture,          ///< Register t.
    typed_buffer,     ///< Register t: Buffer<T>.
    buffer,           ///< Register t: StructuredBuffer, ByteAddressBuffer, tbuffer.
    rw_texture,       ///< Register u.
    rw_typed_buffer,  ///< Register u: RWBuffer<T>.
    rw_buffer,        ///< Register u: RWStructuredBuffer, RWByteAddressBuffer, append and consume buffers.
};

enum class TextureShape : uint8_t {
    none,
    texture_1d,
    texture_1d_array,
    texture_2d,
    texture_2d_array,
    texture_2d_multisample,
    texture_2d_multisample_array,
    texture_3d,
    cube,
    cube_array,
};

/// The constant buffer of the uniforms that are declared outside any.
inline constexpr std::string_view loose_uniforms_buffer = "$Globals";

/// Marks a SPIR-V binding that does not exist.
inline constexpr uint32_t no_binding = ~0U;

/// One resource that a shader uses. Those it declares and never uses are left out, as in Direct3D.
struct Resource {
    /// As declared. An element or member is spelt out (`maps[1]`, `material.albedo`), loose uniforms are in
    /// `$Globals`, and an entry point's uniform parameters in `$Params`. A `sampler2D` gives a texture and a sampler
    /// of the same name.
    std::string name;
    ResourceKind kind = ResourceKind::constant_buffer;
    uint32_t slot = 0;   ///< The Direct3D register's number: where the context binds it.
    uint32_t count = 1;  ///< Consecutive slots. Above 1 only for an array in GLSL or in imported SPIR-V.

    uint32_t set = 0;                       ///< Its DescriptorSet in the SPIR-V.
    uint32_t binding = 0;                   ///< Its Binding in the SPIR-V.
    uint32_t counter_binding = no_binding;  ///< The storage buffer that holds a rw_buffer's hidden counter.

    TextureShape shape = TextureShape::none;
    ScalarType scalar = ScalarType::float32;  ///< What a texture or typed buffer returns.
    bool comparison = false;                  ///< A comparison sampler, or a texture that is sampled with one.
    bool written = false;                     ///< The shader may write to it.
    bool atomic = false;                      ///< It changes texels atomically, so they must be r32_uint or r32_sint.
    uint32_t stride = 0;                      ///< A structured buffer's element size.

    uint32_t size = 0;                ///< The bytes of a constant buffer, a multiple of 16.
    std::vector<Uniform> uniforms;    ///< Every variable of a constant buffer or tbuffer, used or not.
    std::vector<std::byte> defaults;  ///< Its first `size` bytes as the initialisers set them; empty if it has none.
};

/// One register of a stage's inputs or outputs. A matrix or array gives one for each register. System values are
/// left out, apart from SV_Target.
struct Varying {
    std::string semantic;  ///< Upper case and without its index: "TEXCOORD", "SV_TARGET".
    uint32_t index = 0;
    uint32_t location = 0;  ///< Its Location in the SPIR-V.
    ScalarType scalar = ScalarType::float32;
    uint8_t components = 4;
    std::string name;  ///< Of its variable in GLSL or imported SPIR-V. Empty for HLSL.
    /// Set for a GLSL varying that has no location in its source. Two that both have one match by it, not by semantic.
    std::string link_name;
    uint8_t stream = 0;  ///< Of a geometry shader's output. No two streams share a location.
};

enum class PrimitiveKind : uint8_t { points, lines, triangles, lines_adjacency, triangles_adjacency };

/// How many vertices a geometry shader is given for one primitive.
constexpr uint32_t vertices_of(PrimitiveKind kind) {
    constexpr uint32_t counts[] = {1, 2, 3, 4, 6};
    return counts[static_cast<size_t>(kind) % 5];
}

/// What a geometry shader takes and makes. Each of its Reflection::inputs is an array with an element for each vertex.
struct GeometryLayout {
    PrimitiveKind input = PrimitiveKind::points;
    PrimitiveKind output = PrimitiveKind::points;  ///< Points, or strips of lines or of triangles.
    /// The most that one invocation emits. The SPIR-V says 1 where this is 0, and then emits nothing.
    uint32_t max_vertices = 0;
    uint32_t invocations = 1;  ///< How often it runs for each primitive.
};

inline constexpr uint32_t max_stream_buffers = 4;
inline constexpr uint32_t max_vertex_streams = 4;
/// As a rasterised stream: nothing is drawn.
inline constexpr uint32_t no_stream = ~0U;

/// Which output of a shader a StreamElement takes: the one at a location, or one that is built in.
enum class StreamSource : uint8_t {
    location,
    position,
    point_size,
    clip_distance,
    cull_distance,
    layer,
    viewport,
    primitive_id,
};

/// Consecutive 32-bit components of one output, and where they go. Their bits are written as the shader gave them.
struct StreamElement {
    StreamSource source = StreamSource::location;
    uint32_t location = 0;
    uint8_t first_component = 0;  ///< For distances, an element of their array.
    uint8_t components = 4;       ///< From 1 to 4.
    uint8_t buffer = 0;
    uint8_t stream = 0;   ///< The same for all elements of a buffer.
    uint32_t offset = 0;  ///< Bytes from the start of a vertex in the buffer.
};

/// Stream output, which OpenGL calls transform feedback. Bytes that no element covers are left as they are.
struct StreamOutput {
    std::vector<StreamElement> elements;
    std::array<uint32_t, max_stream_buffers> strides{};  ///< Bytes from one vertex to the next. Zero if unused.
    uint32_t rasterized_stream = 0;

    explicit operator bool() const { return strides != std::array<uint32_t, max_stream_buffers>{}; }
};

/// A named constant that is set when a pipeline is made: a specialization constant, and a Metal function constant.
struct Option {
    std::string name;
    ScalarType type = ScalarType::boolean;
    double value = 0;  ///< The default.
    uint32_t id = 0;   ///< Its SpecId and function-constant index. Ignored where a caller declares the option.
};

/// The option behind HLSL's GetRenderTargetSampleCount. The context sets it from the targets of each draw.
inline constexpr std::string_view sample_count_option = "$SampleCount";

/// The interface of one compiled shader.
struct Reflection {
    Stage stage = Stage::vertex;
    std::string entry_point;  ///< The author's name for it, and the name of the SPIR-V entry point.
    std::vector<Resource> resources;
    std::vector<Varying> inputs;
    std::vector<Varying> outputs;
    std::vector<Option> options;
    std::array<uint32_t, 3> threads{};  ///< A compute shader's group size.
    /// As SourceDesc::uniforms_by_name, and always so for GLSL.
    bool uniforms_by_name = false;
    GeometryLayout geometry;
    /// Of a vertex or geometry shader. It counts only while that is the last stage before the rasteriser. The SPIR-V
    /// holds nothing of it.
    StreamOutput stream_output;
    /// The SV_ClipDistance and SV_CullDistance outputs of HLSL. A `location` here is an element of SPIR-V's array.
    std::vector<Varying> distances;
    /// Planish compiled it from GLSL, so a Uniform's `rows` are what its author calls columns.
    bool from_glsl = false;
};

/// A value written in an effect file.
struct Value {
    /// A string's contents; otherwise the value as written, without the brackets of `<name>` or `(name)`.
    std::string text;
    std::vector<double> numbers;  ///< The components in reading order, when it is a numeric constant.
};

struct Annotation {
    std::string name;
    std::string type;
    Value value;
};

/// `Filter = Linear;`, `BlendEnable[1] = true;` or, with one value for each argument, `SetBlendState(a, b, c);`.
struct State {
    std::string name;
    uint32_t index = 0;
    std::vector<Value> values;
};

/// A variable that the program sets or reads: a uniform, string, texture, buffer, sampler or state object.
struct Parameter {
    std::string name;
    std::string type;  ///< In HLSL's spelling: "float4x4", "float[3]", "Texture2D<float4>", "SamplerState".
    std::string semantic;
    Value initial;  ///< Empty without an initialiser.
    std::vector<Annotation> annotations;
    std::vector<State> states;  ///< The block of a sampler or a state object; for an array, of its first element.
};

/// A function that is compiled as a shader.
struct EntryPoint {
    std::string name;
    Stage stage = Stage::vertex;
    /// Which `compile` expression or pass assignment names it, and so gives its arguments; zero for none.
    uint32_t call = 0;
};

struct Pass {
    std::string name;
    std::vector<Annotation> annotations;
    std::vector<EntryPoint> shaders;  ///< At most one for each stage.
    std::vector<State> states;        ///< Everything else that the pass sets.
};

struct Technique {
    std::string name;  ///< `group::name` inside an fxgroup.
    std::vector<Annotation> annotations;
    std::vector<Pass> passes;
};

/// What a source file declares, in its own order.
struct Declarations {
    std::vector<Parameter> parameters;
    std::vector<Technique> techniques;
    /// Every shader of the file: those its passes and `compile` expressions name or, if there are none, each function
    /// whose semantics or attributes tell its stage.
    std::vector<EntryPoint> entry_points;
    bool obs_dialect = false;  ///< The file is written for libobs, whose sampler defaults differ from Direct3D's.
};

}  // namespace planish
