// What Apple's compiler refuses comes back as an NSError, and what its validation asserts breaks a rule.
#include "metal_simulator/metal/pipelines.h"

#include <algorithm>

#include "metal_simulator/metal/resources.h"

namespace planish::simulator {
namespace {

/// Apple gives no figure, so it is a guess.
constexpr std::chrono::microseconds specialization_time{500};

template <typename... Arguments>
Error refusal(const char* text, const Arguments&... arguments) {
    return {ErrorCode::invalid_argument, fmt::vformat(text, fmt::make_format_args(arguments...))};
}

/// Loads a stage with what is linked to it.
Result<air::Program> load_stage(const PipelineRequest& request, const StageDescriptor& stage, air::FunctionKind kind) {
    const auto load = [&](const FunctionSource* source, air::FunctionKind wanted,
                          std::span<const air::Program> linked) {
        require(source != nullptr, Rule::function_kind, "a stage has no function");
        require(source->is(request.descriptor.is_metal4 ? "MTL4FunctionDescriptor" : "MTLFunction"), Rule::wrong_class,
                "given {}", *source);
        Result<air::Program> program = source->load(linked);
        if (program) require(program->function().kind == wanted, Rule::function_kind, "{}", program->function().name);
        return program;
    };
    std::vector<air::Program> linked;
    for (const auto& source : elements_of<FunctionSource>(stage.linking ? stage.linking->private_functions : nullptr)) {
        Result<air::Program> visible = load(source, air::FunctionKind::visible, {});
        if (!visible) return visible;
        linked.push_back(*visible);
    }
    Result<air::Program> program = load(stage.function, kind, linked);
    if (program && program->function().threadgroup_bytes > 32768)
        return refusal("Threadgroup memory size exceeds the maximum allowed (32768)");
    return program;
}

/// What pipelines of every kind have.
Result<> link_state(PipelineState& pipeline, const PipelineRequest& request, const air::Function& first,
                    const air::Function* object) {
    const PipelineDescriptor& descriptor = request.descriptor;
    require(descriptor.max_threads <= 1024, Rule::threadgroup_size, "{} threads", descriptor.max_threads);
    if (descriptor.max_threads && first.max_threads && descriptor.max_threads != first.max_threads)
        return refusal("maxTotalThreadsPerThreadgroup differs from the function's own");
    const auto limit = [](UInteger given) { return given ? given : 1024; };
    pipeline.label = descriptor.label;
    pipeline.first_stage = descriptor.kind;
    pipeline.groups = {
        {{limit(std::max<UInteger>(descriptor.max_threads, first.max_threads)), descriptor.first.groups_are_whole},
         {limit(object ? object->max_threads : 0), descriptor.object.groups_are_whole}}};
    for (size_t i = 0; i < 2; ++i) {
        for (const Ref<FunctionSource>& source : request.binary_functions[i]) {
            require(source->is_binary && source->is(descriptor.is_metal4 ? "MTL4BinaryFunction" : "MTLFunction"),
                    Rule::function_kind, "{} is not binary", source->name);
            if (descriptor.kind != Stage::dispatch && !is_apple_gpu())
                return refusal("This device has no function pointers in render pipelines");
            if (std::ranges::count(request.binary_functions[i], source->linked_name(), &FunctionSource::linked_name) >
                1)
                return refusal("Two linked functions are named {}", source->linked_name());
            const Result<air::Program> visible = source->load({});
            if (!visible) return visible.error();
            pipeline.binary_functions.push_back({source, i ? Stage::fragment : descriptor.kind, *visible});
        }
    }
    return {};
}

Result<> link_imageblock(const RenderPipeline& pipeline) {
    if (!is_apple_gpu()) return refusal("This device has no tile shaders");
    for (const air::Varying& color : pipeline.program.vertex.function().outputs) {
        const UInteger format = pipeline.colors[color.index].pixel_format;
        if (!format || !is_compatible(color.scalar, checked_format(format, can_render)))
            return refusal("Imageblock member {} does not suit color attachment {}", color.name, color.index);
    }
    return {};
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
        require(given->offset % (is_apple_gpu() ? 1 : std::min(std::bit_ceil(format->bytes), 4U)) == 0,
                Rule::vertex_layout, "attribute {} is at {}", input.index, given->offset);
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
    if (has_builtin(vertex.builtin_outputs, "render_target_array_index") && pipeline.first_stage == Stage::vertex &&
        pipeline.topology == TopologyClass::unspecified)
        return refusal("Vertex shader writes render_target_array_index but inputPrimitiveTopology is not specified");
    if (!program.fragment) return {};
    const air::Function& fragment = program.fragment->function();
    if (!fragment.fetched_colors.empty() && !is_apple_gpu())
        return refusal("reading from a rendertarget is not supported");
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
    for (const air::Varying& input : program.fragment->function().fetched_colors) {
        if (input.index == index && !is_compatible(input.scalar, format))
            return refusal("input {} is not compatible with a MTLPixelFormat{} color attachment", input.name,
                           format.name);
    }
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

Result<Ref<PipelineState>> link_render_pipeline(const PipelineRequest& request) {
    using air::FunctionKind;
    const PipelineDescriptor& descriptor = request.descriptor;
    const bool is_tile = descriptor.kind == Stage::tile;
    const auto first = load_stage(request, descriptor.first,
                                  is_tile                          ? FunctionKind::kernel
                                  : descriptor.kind == Stage::mesh ? FunctionKind::mesh
                                                                   : FunctionKind::vertex);
    if (!first) return first.error();
    const Ref<RenderPipeline> pipeline = make<RenderPipeline>("MTLRenderPipelineState", RenderProgram{*first});
    RenderProgram& program = pipeline->program;
    for (const auto& [stage, kind, loaded] :
         {std::tuple(&descriptor.object, FunctionKind::object, &program.object),
          std::tuple(&descriptor.fragment, FunctionKind::fragment, &program.fragment)}) {
        if (!stage->function) continue;
        const auto function = load_stage(request, *stage, kind);
        if (!function) return function.error();
        *loaded = *function;
    }
    // Nothing here turns rasterisation off.
    require(program.fragment || is_tile || (descriptor.kind == Stage::vertex && !descriptor.is_metal4),
            Rule::function_kind, "a mesh pipeline, or one of Metal 4's, has no fragment function");
    require(program.fragment || is_tile || !is_intel_gpu(), Rule::intel_no_fragment, "{}", first->function().name);
    if (first->function().has_payload && !program.object)
        return refusal("Mesh function has a payload but no object function");
    require(supports_sample_count(descriptor.samples), Rule::pipeline_mismatch, "the device lacks {} samples",
            descriptor.samples);
    if (descriptor.depth_format) checked_format(descriptor.depth_format, has_depth);
    if (descriptor.stencil_format) checked_format(descriptor.stencil_format, has_stencil);
    if (!descriptor.is_metal4 && !is_tile)
        pipeline->depth_and_stencil_formats = {descriptor.depth_format, descriptor.stencil_format};
    for (size_t i = 0; i < 8; ++i) pipeline->colors[i] = *descriptor.colors->at(i);
    pipeline->samples = descriptor.samples;
    pipeline->topology = descriptor.topology;
    pipeline->inherits_map = descriptor.inherits_map;
    pipeline->matches_tile = descriptor.matches_tile;
    program.alpha_to_coverage = descriptor.alpha_to_coverage;
    program.alpha_to_one = descriptor.alpha_to_one;
    Result<> linked =
        link_state(*pipeline, request, first->function(), program.object ? &program.object->function() : nullptr);
    if (linked) linked = link_attributes(program, descriptor.vertex_descriptor);
    if (linked) linked = is_tile ? link_imageblock(*pipeline) : link_stages(*pipeline);
    if (linked) linked = link_colors(*pipeline);
    if (!linked) return linked.error();
    return Ref<PipelineState>(pipeline);
}

Result<Ref<PipelineState>> link_compute_pipeline(const PipelineRequest& request) {
    const auto kernel = load_stage(request, request.descriptor.first, air::FunctionKind::kernel);
    if (!kernel) return kernel.error();
    if (kernel->function().has_imageblock) return refusal("An implicit imageblock needs a tile pipeline");
    const Ref<ComputePipeline> pipeline = make<ComputePipeline>("MTLComputePipelineState", *kernel);
    if (const Result<> linked = link_state(*pipeline, request, kernel->function(), nullptr); !linked)
        return linked.error();
    return Ref<PipelineState>(pipeline);
}

}  // namespace

Result<Ref<PipelineState>> link_pipeline(const PipelineRequest& request) {
    return request.descriptor.kind == Stage::dispatch ? link_compute_pipeline(request) : link_render_pipeline(request);
}

/// Metal reads only the fields that were left open.
Ref<RenderPipeline> specialize_pipeline(Object& /*compiler*/, DescriptorOf<Stage::vertex, true>& descriptor,
                                        RenderPipeline& open, Object** error) {
    const Activity activity(Activity::compiling);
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

bool is_compatible(air::Scalar scalar, const Format& format) {
    using enum air::Scalar;
    if (scalar == f16 || scalar == f32) return !format.is_integer();
    return format.encoding == (scalar == i8 || scalar == i16 || scalar == i32 ? Encoding::sint : Encoding::uint);
}

}  // namespace planish::simulator
