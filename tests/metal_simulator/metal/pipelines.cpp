// What Apple's compiler refuses comes back as an NSError, and what its validation asserts breaks a rule.
#include "metal_simulator/metal/pipelines.h"

#include <algorithm>

#include "metal_simulator/metal/resources.h"

namespace planish::simulator {
namespace {

/// PPSSPP's published figure for an M1. Apple gives none for a specialization, so that is a guess.
constexpr std::chrono::microseconds pipeline_time{5000}, specialization_time{500};

constexpr UInteger dynamic_stride = ~UInteger{0}, unspecialized_format = 263, unspecialized_mask = 16;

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

constexpr const char* color_classes[] = {"MTLRenderPipelineColorAttachmentDescriptor",
                                         "MTL4RenderPipelineColorAttachmentDescriptor"};

struct RenderDescriptor : Object {
    using Colors = DescriptorArray<ColorDescriptor>;

    explicit RenderDescriptor(bool metal4) : is_metal4(metal4), colors(Colors::of(color_classes[metal4], 8)) {}

    bool is_metal4;
    Ref<Colors> colors;
    Ref<FunctionSource> vertex, fragment;
    Ref<VertexDescriptor> vertex_descriptor;
    UInteger samples = 1, depth_format = 0, stencil_format = 0;
    TopologyClass topology = TopologyClass::unspecified;
    bool alpha_to_coverage = false, inherits_map = false;
};

template <bool metal4>
struct RenderDescriptorOf : RenderDescriptor {
    RenderDescriptorOf() : RenderDescriptor(metal4) {}
};

struct ComputeDescriptor : Object {
    Ref<FunctionSource> function;
    UInteger max_threads = 0;
};

template <typename... Arguments>
Error refusal(const char* text, const Arguments&... arguments) {
    return {ErrorCode::invalid_argument, fmt::vformat(text, fmt::make_format_args(arguments...))};
}

Result<air::Program> load_function(const FunctionSource* source, air::FunctionKind kind, bool metal4) {
    require(source != nullptr, Rule::function_kind, "a stage has no function");
    require(source->is("MTL4FunctionDescriptor") == metal4, Rule::wrong_class, "given {}", *source);
    Result<air::Program> program = source->load();
    if (program) require(program->function().kind == kind, Rule::function_kind, "{}", program->function().name);
    return program;
}

Result<> link_attributes(RenderProgram& program, const VertexDescriptor* descriptor) {
    const air::Function& function = program.vertex.function();
    for (const air::Varying& input : function.inputs) {
        const AttributeDescriptor* given = descriptor ? descriptor->attributes->at(input.index) : nullptr;
        if (!given || !given->format)
            return refusal("Vertex attribute {}({}) is missing from the vertex descriptor", input.name, input.index);
        const Format* format = find_vertex_format(given->format);
        require(format != nullptr, Rule::bad_enumerator, "vertex format {}", given->format);
        if (input.scalar < air::Scalar::f16 && !is_compatible(input.scalar, *format))
            return refusal("Vertex attribute {}({}) cannot be read using MTLAttributeFormat{}", input.name, input.index,
                           format->name);

        const LayoutDescriptor& layout = *descriptor->layouts->at(given->buffer);
        const bool is_dynamic = layout.stride == dynamic_stride;
        require(given->offset % (is_apple_gpu() ? 1 : std::min(format->bytes, 4U)) == 0, Rule::vertex_layout,
                "attribute {} is at {}", input.index, given->offset);
        require(is_dynamic || (layout.stride % 4 == 0 && given->offset + format->bytes <= layout.stride),
                Rule::vertex_layout, "attribute {} is at {} in a stride of {}", input.index, given->offset,
                layout.stride);
        require(layout.step == Step::per_instance ? layout.step_rate > 0
                                                  : layout.step_rate == (layout.step == Step::per_vertex),
                Rule::vertex_layout, "stepRate is {}", layout.step_rate);
        require(std::ranges::count(function.buffers, given->buffer, &air::Argument::index) == 0, Rule::vertex_layout,
                "buffer {} is a vertex stream and an argument", given->buffer);
        program.attributes.push_back({format, given->offset, given->buffer, layout.step, layout.step_rate,
                                      is_dynamic ? std::nullopt : std::optional(layout.stride)});
    }
    return {};
}

Result<> link_stages(RenderPipeline& pipeline) {
    RenderProgram& program = pipeline.program;
    const air::Function& vertex = program.vertex.function();
    if (has_builtin(vertex.builtin_outputs, "point_size") && pipeline.topology > TopologyClass::point)
        return refusal("Vertex shader writes point size but inputPrimitiveTopology is not points");
    if (has_builtin(vertex.builtin_outputs, "render_target_array_index") &&
        pipeline.topology == TopologyClass::unspecified)
        return refusal("Vertex shader writes render_target_array_index but inputPrimitiveTopology is not specified");
    if (!program.fragment) return {};
    const air::Function& fragment = program.fragment->function();
    for (const air::Varying& input : fragment.inputs) {
        const auto output = std::ranges::find(vertex.outputs, input.name, &air::Varying::name);
        if (output == vertex.outputs.end() || output->scalar != input.scalar || output->components != input.components)
            return refusal("Fragment input `{}` mismatching vertex shader output type or not written by vertex shader",
                           input.name);
        program.links.push_back(output - vertex.outputs.begin());
    }
    for (size_t i = 0; i < 2 && pipeline.depth_and_stencil_formats; ++i) {
        const char* aspect = i ? "stencil" : "depth";
        if (has_builtin(fragment.builtin_outputs, aspect) && !(*pipeline.depth_and_stencil_formats)[i])
            return refusal("{0}AttachmentPixelFormat is not valid and shader writes to {0}", aspect);
    }
    return {};
}

/// Calls `visit(field, other's field, the value that leaves it open)`.
template <typename Visit>
void each_field(ColorState& state, const ColorState& other, Visit visit) {
    visit(state.pixel_format, other.pixel_format, unspecialized_format);
    visit(state.write_mask, other.write_mask, unspecialized_mask);
    visit(state.blending, other.blending, BlendState::unspecialized);
    for (const auto op : {&ColorState::rgb_op, &ColorState::alpha_op})
        visit(state.*op, other.*op, BlendOp::unspecialized);
    for (const auto factor : {&ColorState::source_rgb, &ColorState::destination_rgb, &ColorState::source_alpha,
                              &ColorState::destination_alpha})
        visit(state.*factor, other.*factor, BlendFactor::unspecialized);
}

Result<> link_color(RenderProgram& program, uint32_t index, const ColorState& state) {
    const bool blends = state.blending == BlendState::enabled;
    const Format& format = checked_format(state.pixel_format, blends ? can_blend : can_render);
    program.formats[index] = &format;
    program.blends[index] = {blends,
                             {state.source_rgb, state.destination_rgb, state.rgb_op},
                             {state.source_alpha, state.destination_alpha, state.alpha_op},
                             state.write_mask};
    if (!program.fragment) return {};
    bool has_second = false;
    for (const air::Varying& output : program.fragment->function().outputs) {
        if (output.index != index) continue;
        has_second |= output.blend_source == 1;
        if (!is_compatible(output.scalar, format) || output.components < format.channel_count())
            return refusal("output {} is not compatible with a MTLPixelFormat{} color attachment", output.name,
                           format.name);
        const auto reads_alpha = [](BlendFactor factor) {
            return factor == BlendFactor::source_alpha || factor == BlendFactor::one_minus_source_alpha ||
                   factor == BlendFactor::source_alpha_saturated;
        };
        if (blends && output.components < 4 && (reads_alpha(state.source_rgb) || reads_alpha(state.destination_rgb)))
            return refusal("Blending is enabled for render target {}, but the shader does not write its alpha", index);
    }
    const BlendFactor last =
        std::max({state.source_rgb, state.destination_rgb, state.source_alpha, state.destination_alpha});
    if (blends && last >= BlendFactor::source1 && !has_second)
        return refusal(
            "Fragment shader does not write to render target color({}), index(1) that is required for blending", index);
    return {};
}

Result<> link_colors(RenderPipeline& pipeline) {
    for (ColorState& state : pipeline.colors)
        each_field(state, state, [&](auto field, auto, auto open) { pipeline.is_unspecialized |= field == open; });
    require(!pipeline.is_unspecialized || !pipeline.depth_and_stencil_formats, Rule::specialization,
            "Metal 3 leaves nothing open");
    for (uint32_t i = 0; i < 8 && !pipeline.is_unspecialized; ++i) {
        if (!pipeline.colors[i].pixel_format) continue;
        if (Result<> linked = link_color(pipeline.program, i, pipeline.colors[i]); !linked) return linked;
    }
    return {};
}

Ref<RenderPipeline> new_render_pipeline(const RenderDescriptor& descriptor, Object** error) {
    const CompileTime time(counts().pipelines, pipeline_time);
    const Result<air::Program> vertex =
        load_function(descriptor.vertex, air::FunctionKind::vertex, descriptor.is_metal4);
    if (!vertex) return report(error, vertex.error().message);
    Ref<RenderPipeline> pipeline = make<RenderPipeline>("MTLRenderPipelineState", RenderProgram{*vertex});
    if (descriptor.fragment) {
        const Result<air::Program> fragment =
            load_function(descriptor.fragment, air::FunctionKind::fragment, descriptor.is_metal4);
        if (!fragment) return report(error, fragment.error().message);
        pipeline->program.fragment = *fragment;
    }
    require(supports_sample_count(descriptor.samples), Rule::pipeline_mismatch, "the device lacks {} samples",
            descriptor.samples);
    if (descriptor.depth_format) checked_format(descriptor.depth_format, has_depth);
    if (descriptor.stencil_format) checked_format(descriptor.stencil_format, has_stencil);
    if (!descriptor.is_metal4)
        pipeline->depth_and_stencil_formats = {descriptor.depth_format, descriptor.stencil_format};
    for (size_t i = 0; i < 8; ++i) pipeline->colors[i] = *descriptor.colors->at(i);
    pipeline->label = descriptor.label;
    pipeline->samples = descriptor.samples;
    pipeline->topology = descriptor.topology;
    pipeline->inherits_map = descriptor.inherits_map;
    pipeline->program.alpha_to_coverage = descriptor.alpha_to_coverage;
    Result<> linked = link_attributes(pipeline->program, descriptor.vertex_descriptor);
    if (linked) linked = link_stages(*pipeline);
    if (linked) linked = link_colors(*pipeline);
    return linked ? pipeline : report(error, linked.error().message);
}

/// Metal reads only the fields that were left open.
Ref<RenderPipeline> specialize_pipeline(Object& /*compiler*/, RenderDescriptorOf<true>& descriptor,
                                        RenderPipeline& open, Object** error) {
    const CompileTime time(counts().specializations, specialization_time);
    require(!open.depth_and_stencil_formats, Rule::specialization, "the pipeline is Metal 3's");
    Ref<RenderPipeline> pipeline = make<RenderPipeline>("MTLRenderPipelineState", open.program);
    pipeline->label = open.label;
    pipeline->samples = open.samples;
    pipeline->topology = open.topology;
    pipeline->inherits_map = open.inherits_map;
    pipeline->colors = open.colors;
    for (size_t i = 0; i < 8; ++i) {
        each_field(pipeline->colors[i], *descriptor.colors->at(i), [](auto& field, auto given, auto left_open) {
            if (field == left_open) field = given;
        });
        require(pipeline->colors[i].pixel_format == descriptor.colors->at(i)->pixel_format, Rule::specialization,
                "the format of attachment {} is fixed", i);
    }
    const Result<> linked = link_colors(*pipeline);
    return linked ? pipeline : report(error, linked.error().message);
}

Ref<ComputePipeline> new_compute_pipeline(const ComputeDescriptor& descriptor, bool metal4, Object** error) {
    const CompileTime time(counts().pipelines, pipeline_time);
    require(descriptor.is("MTL4ComputePipelineDescriptor") == metal4, Rule::wrong_class, "given {}", descriptor);
    require(descriptor.max_threads <= 1024, Rule::threadgroup_size, "{} threads", descriptor.max_threads);
    const Result<air::Program> kernel = load_function(descriptor.function, air::FunctionKind::kernel, metal4);
    if (!kernel) return report(error, kernel.error().message);
    if (kernel->function().threadgroup_bytes > 32768)
        return report(error, "Threadgroup memory size exceeds the maximum allowed (32768)");
    return make<ComputePipeline>("MTLComputePipelineState", *kernel,
                                 descriptor.max_threads ? descriptor.max_threads : 1024);
}

void define_vertex_descriptors() {
    define_class<AttributeDescriptor>("MTLVertexAttributeDescriptor")
        .setter<&AttributeDescriptor::format>("setFormat:")
        .setter<&AttributeDescriptor::offset>("setOffset:")
        .setter<&AttributeDescriptor::buffer>("setBufferIndex:");
    define_class<LayoutDescriptor>("MTLVertexBufferLayoutDescriptor")
        .setter<&LayoutDescriptor::stride>("setStride:")
        .choice<&LayoutDescriptor::step, Step::per_instance>("setStepFunction:")
        .setter<&LayoutDescriptor::step_rate>("setStepRate:");
    VertexDescriptor::Attributes::define("MTLVertexAttributeDescriptor");
    VertexDescriptor::Layouts::define("MTLVertexBufferLayoutDescriptor");
    define_class<VertexDescriptor>("MTLVertexDescriptor")
        .getter<&VertexDescriptor::attributes>("attributes")
        .getter<&VertexDescriptor::layouts>("layouts");
}

void define_render_descriptors() {
    define_class<ColorDescriptor>(color_classes[0])
        .method("setBlendingEnabled:", [](ColorDescriptor& self, bool enabled) {
            self.blending = enabled ? BlendState::enabled : BlendState::disabled;
        });
    define_class<ColorDescriptor>(color_classes[1])
        .choice<&ColorState::blending, BlendState::unspecialized, Integer>("setBlendingState:");
    Methods<ColorDescriptor>{color_classes[0], color_classes[1]}
        .setter<&ColorState::pixel_format>("setPixelFormat:")
        .choice<&ColorState::write_mask, unspecialized_mask>("setWriteMask:")
        .choice<&ColorState::source_rgb, BlendFactor::unspecialized>("setSourceRGBBlendFactor:")
        .choice<&ColorState::destination_rgb, BlendFactor::unspecialized>("setDestinationRGBBlendFactor:")
        .choice<&ColorState::source_alpha, BlendFactor::unspecialized>("setSourceAlphaBlendFactor:")
        .choice<&ColorState::destination_alpha, BlendFactor::unspecialized>("setDestinationAlphaBlendFactor:")
        .choice<&ColorState::rgb_op, BlendOp::unspecialized>("setRgbBlendOperation:")
        .choice<&ColorState::alpha_op, BlendOp::unspecialized>("setAlphaBlendOperation:");
    for (const char* name : color_classes) RenderDescriptor::Colors::define(name);

    define_class<RenderDescriptorOf<false>>("MTLRenderPipelineDescriptor")
        .setter<&RenderDescriptor::vertex>("setVertexFunction:")
        .setter<&RenderDescriptor::fragment>("setFragmentFunction:")
        .setter<&RenderDescriptor::alpha_to_coverage>("setAlphaToCoverageEnabled:")
        .setter<&RenderDescriptor::depth_format>("setDepthAttachmentPixelFormat:")
        .setter<&RenderDescriptor::stencil_format>("setStencilAttachmentPixelFormat:");
    define_class<RenderDescriptorOf<true>>("MTL4RenderPipelineDescriptor")
        .setter<&RenderDescriptor::vertex>("setVertexFunctionDescriptor:")
        .setter<&RenderDescriptor::fragment>("setFragmentFunctionDescriptor:")
        .choice<&RenderDescriptor::alpha_to_coverage, true, Integer>("setAlphaToCoverageState:")
        .choice<&RenderDescriptor::inherits_map, true, Integer>("setColorAttachmentMappingState:");
    Methods<RenderDescriptor>{"MTLRenderPipelineDescriptor", "MTL4RenderPipelineDescriptor"}
        .method<set_label>("setLabel:")
        .setter<&RenderDescriptor::vertex_descriptor>("setVertexDescriptor:")
        .setter<&RenderDescriptor::samples>("setRasterSampleCount:")
        .choice<&RenderDescriptor::topology, TopologyClass::triangle>("setInputPrimitiveTopology:")
        .getter<&RenderDescriptor::colors>("colorAttachments");
}

}  // namespace

bool is_compatible(air::Scalar scalar, const Format& format) {
    using enum air::Scalar;
    if (scalar == f16 || scalar == f32) return !format.is_integer();
    return format.encoding == (scalar == i8 || scalar == i16 || scalar == i32 ? Encoding::sint : Encoding::uint);
}

void define_pipelines() {
    define_vertex_descriptors();
    define_render_descriptors();
    define_class<ComputeDescriptor>("MTLComputePipelineDescriptor")
        .setter<&ComputeDescriptor::function>("setComputeFunction:");
    define_class<ComputeDescriptor>("MTL4ComputePipelineDescriptor")
        .setter<&ComputeDescriptor::function>("setComputeFunctionDescriptor:");
    Methods<ComputeDescriptor>{"MTLComputePipelineDescriptor", "MTL4ComputePipelineDescriptor"}
        .method<set_label>("setLabel:")
        .setter<&ComputeDescriptor::max_threads>("setMaxTotalThreadsPerThreadgroup:");
    define_protocol<RenderPipeline>("MTLRenderPipelineState");
    define_protocol<ComputePipeline>("MTLComputePipelineState");

    Methods<Object>{"MTLDevice"}
        .method("newRenderPipelineStateWithDescriptor:error:",
                [](Object&, RenderDescriptorOf<false>& descriptor, Object** error) {
                    return new_render_pipeline(descriptor, error);
                })
        .method("newComputePipelineStateWithDescriptor:options:reflection:error:",
                [](Object&, ComputeDescriptor& descriptor, UInteger, Object**, Object** error) {
                    return new_compute_pipeline(descriptor, false, error);
                });
    Methods<Object>{"MTL4Compiler"}
        .method("newRenderPipelineStateWithDescriptor:compilerTaskOptions:error:",
                [](Object&, RenderDescriptorOf<true>& descriptor, Object*, Object** error) {
                    return new_render_pipeline(descriptor, error);
                })
        .method<specialize_pipeline>("newRenderPipelineStateBySpecializationWithDescriptor:pipeline:error:")
        .method("newComputePipelineStateWithDescriptor:compilerTaskOptions:error:",
                [](Object&, ComputeDescriptor& descriptor, Object*, Object** error) {
                    return new_compute_pipeline(descriptor, true, error);
                });
}

}  // namespace planish::simulator
