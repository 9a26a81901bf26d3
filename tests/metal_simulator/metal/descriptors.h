/// The descriptors of every kind of pipeline, of Metal 3 and Metal 4.
#pragma once

#include "metal_simulator/gpu/draw.h"
#include "metal_simulator/metal/hazards.h"
#include "metal_simulator/metal/libraries.h"

namespace planish::simulator {

inline constexpr UInteger dynamic_stride = ~UInteger{0}, unspecialized_format = 263, unspecialized_mask = 16;

/// By the bits of MTLRenderStages.
inline constexpr Stage render_stages[] = {Stage::vertex, Stage::fragment, Stage::tile, Stage::object, Stage::mesh};

enum class TopologyClass : uint8_t { unspecified, point, line, triangle };
enum class BlendState : uint8_t { disabled, enabled, unspecialized };

/// A colour attachment's descriptor, whose fields may be left unspecialized.
struct ColorState {
    UInteger pixel_format = 0, write_mask = 15;
    BlendState blending = BlendState::disabled;
    BlendFactor source_rgb = BlendFactor::one, destination_rgb = BlendFactor::zero;
    BlendFactor source_alpha = BlendFactor::one, destination_alpha = BlendFactor::zero;
    BlendOp rgb_op = BlendOp::add, alpha_op = BlendOp::add;
};

struct AttributeDescriptor : Object {
    UInteger format = 0, offset = 0, buffer = 0;
};

struct LayoutDescriptor : Object {
    UInteger stride = 0, step_rate = 1;
    Step step = Step::per_vertex;
};

struct VertexDescriptor : Object {
    using Attributes = DescriptorArray<AttributeDescriptor>;
    using Layouts = DescriptorArray<LayoutDescriptor>;

    Ref<Attributes> attributes = Attributes::of("MTLVertexAttributeDescriptor", 31);
    Ref<Layouts> layouts = Layouts::of("MTLVertexBufferLayoutDescriptor", 31);
};

struct ColorDescriptor : Object, ColorState {};

/// MTLLinkedFunctions, or Metal 4's static or dynamic linking descriptor of one stage.
struct Linking : Object {
    Ref<Array> private_functions, binary_functions;
};

/// MTL4RenderPipelineDynamicLinkingDescriptor.
struct RenderLinking : Object {
    Ref<Linking> vertex = stage(), fragment = stage(), tile = stage();

    static Ref<Linking> stage() { return make<Linking>("MTL4PipelineStageDynamicLinkingDescriptor"); }
};

struct StageDescriptor {
    Ref<FunctionSource> function;
    Ref<Linking> linking;
    bool supports_binary_linking = false;
    bool groups_are_whole = false;  ///< Each is a multiple of the execution width.
};

/// Metal 3 has its validation in the pipeline's descriptor, and its reflection in the call.
struct PipelineOptions : Object {
    UInteger reflection = 0;
    Integer validation = 0;
};

struct PipelineDescriptor : Object {
    using Colors = DescriptorArray<ColorDescriptor>;

    PipelineDescriptor(Stage first_stage, bool metal4);

    Stage kind;  ///< That of `first`.
    bool is_metal4;
    StageDescriptor first, object, fragment;
    Ref<Colors> colors;
    Ref<VertexDescriptor> vertex_descriptor;
    UInteger samples = 1, depth_format = 0, stencil_format = 0, max_threads = 0;
    TopologyClass topology = TopologyClass::unspecified;
    bool alpha_to_coverage = false, alpha_to_one = false, inherits_map = false, matches_tile = false;
    Ref<Array> archives;
    Ref<PipelineOptions> options = make<PipelineOptions>("NSObject");
};

template <Stage first_stage, bool metal4>
struct DescriptorOf : PipelineDescriptor {
    DescriptorOf() : PipelineDescriptor(first_stage, metal4) {}
};

/// A descriptor, and the binary functions of its first and fragment stages, which Metal 4 gives apart.
struct PipelineRequest {
    /// `dynamic_linking` is Metal 4's descriptor, or null.
    explicit PipelineRequest(const PipelineDescriptor& given, Object* dynamic_linking = nullptr);

    /// All that is compiled in. As for Metal, a list in another order makes another pipeline.
    std::string identity() const;

    const PipelineDescriptor& descriptor;
    std::array<std::vector<Ref<FunctionSource>>, 2> binary_functions;
};

void define_descriptors();

}  // namespace planish::simulator
