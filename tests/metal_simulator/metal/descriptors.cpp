#include "metal_simulator/metal/descriptors.h"

namespace planish::simulator {
namespace {

using Descriptor = PipelineDescriptor;

constexpr const char* color_classes[] = {"MTLRenderPipelineColorAttachmentDescriptor",
                                         "MTL4RenderPipelineColorAttachmentDescriptor",
                                         "MTLTileRenderPipelineColorAttachmentDescriptor"};
constexpr const char *render3 = "MTLRenderPipelineDescriptor", *mesh3 = "MTLMeshRenderPipelineDescriptor",
                     *tile3 = "MTLTileRenderPipelineDescriptor", *compute3 = "MTLComputePipelineDescriptor",
                     *render4 = "MTL4RenderPipelineDescriptor", *mesh4 = "MTL4MeshRenderPipelineDescriptor",
                     *tile4 = "MTL4TileRenderPipelineDescriptor", *compute4 = "MTL4ComputePipelineDescriptor";

template <StageDescriptor Descriptor::*stage>
struct StageSetters {
    static void function(Descriptor& self, FunctionSource* given) { (self.*stage).function = given; }
    static void linking(Descriptor& self, Linking* given) {
        require(!given || given->is(self.is_metal4 ? "MTL4StaticLinkingDescriptor" : "MTLLinkedFunctions"),
                Rule::wrong_class, "the linked functions");
        (self.*stage).linking = given;
    }
    static void binary_linking(Descriptor& self, bool given) { (self.*stage).supports_binary_linking = given; }
    static void whole_groups(Descriptor& self, bool given) { (self.*stage).groups_are_whole = given; }
};

using First = StageSetters<&Descriptor::first>;
using OfObject = StageSetters<&Descriptor::object>;
using OfFragment = StageSetters<&Descriptor::fragment>;

std::string list_of(const char* what, const std::vector<Ref<FunctionSource>>& functions) {
    std::string text;
    for (const Ref<FunctionSource>& function : functions) text += fmt::format("  {} {}\n", what, function->identity());
    return text;
}

std::string describe_stage(const char* name, const StageDescriptor& stage,
                           const std::vector<Ref<FunctionSource>>& binaries) {
    if (!stage.function) return {};
    return fmt::format(
        "{} {}{}\n{}{}", name, stage.function->identity(), stage.groups_are_whole ? ", whole groups" : "",
        list_of("private", elements_of<FunctionSource>(stage.linking ? stage.linking->private_functions : nullptr)),
        list_of("binary", binaries));
}

template <typename... Fields>
std::string numbers(const char* name, Fields... fields) {
    return (std::string(name) + ... + fmt::format(" {}", static_cast<UInteger>(fields))) + '\n';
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

void define_color_descriptors() {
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
    define_class<ColorDescriptor>(color_classes[2]).setter<&ColorState::pixel_format>("setPixelFormat:");
    for (const char* name : color_classes) Descriptor::Colors::define(name);
}

void define_metal3_descriptors() {
    define_class<Linking>("MTLLinkedFunctions")
        .setter<&Linking::private_functions>("setPrivateFunctions:")
        .setter<&Linking::binary_functions>("setBinaryFunctions:");
    define_class<DescriptorOf<Stage::vertex, false>>(render3)
        .method<First::function>("setVertexFunction:")
        .method<First::linking>("setVertexLinkedFunctions:");
    define_class<DescriptorOf<Stage::mesh, false>>(mesh3)
        .method<OfObject::function>("setObjectFunction:")
        .method<First::function>("setMeshFunction:")
        .method<First::linking>("setMeshLinkedFunctions:")
        .metal4()
        .setter<&Descriptor::archives>("setBinaryArchives:");
    define_class<DescriptorOf<Stage::tile, false>>(tile3).method<First::function>("setTileFunction:");
    define_class<DescriptorOf<Stage::dispatch, false>>(compute3).method<First::function>("setComputeFunction:");
    Methods<Descriptor>{tile3, compute3}.method<First::linking>("setLinkedFunctions:");
    Methods<Descriptor>{render3, tile3, compute3}.setter<&Descriptor::archives>("setBinaryArchives:");
    Methods<Descriptor>{render3, mesh3}
        .method<OfFragment::function>("setFragmentFunction:")
        .method<OfFragment::linking>("setFragmentLinkedFunctions:")
        .setter<&Descriptor::alpha_to_coverage>("setAlphaToCoverageEnabled:")
        .setter<&Descriptor::alpha_to_one>("setAlphaToOneEnabled:")
        .setter<&Descriptor::depth_format>("setDepthAttachmentPixelFormat:")
        .setter<&Descriptor::stencil_format>("setStencilAttachmentPixelFormat:");
    Methods<Descriptor>{render3, mesh3, tile3, compute3}.metal4().method(
        "setShaderValidation:",
        [](Descriptor& self, Integer value) { self.options->validation = checked_enumerator(value, 2); });
}

void define_metal4_descriptors() {
    define_class<Linking>("MTL4StaticLinkingDescriptor")
        .setter<&Linking::private_functions>("setPrivateFunctionDescriptors:");
    define_class<Linking>("MTL4PipelineStageDynamicLinkingDescriptor")
        .setter<&Linking::binary_functions>("setBinaryLinkedFunctions:");
    define_class<RenderLinking>("MTL4RenderPipelineDynamicLinkingDescriptor")
        .getter<&RenderLinking::vertex>("vertexLinkingDescriptor")
        .getter<&RenderLinking::fragment>("fragmentLinkingDescriptor")
        .getter<&RenderLinking::tile>("tileLinkingDescriptor");
    define_class<PipelineOptions>("MTL4PipelineOptions")
        .choice<&PipelineOptions::reflection, 3>("setShaderReflection:")
        .choice<&PipelineOptions::validation, 2, Integer>("setShaderValidation:");
    define_class<DescriptorOf<Stage::vertex, true>>(render4)
        .method<First::function>("setVertexFunctionDescriptor:")
        .method<First::linking>("setVertexStaticLinkingDescriptor:")
        .method<First::binary_linking>("setSupportVertexBinaryLinking:");
    define_class<DescriptorOf<Stage::mesh, true>>(mesh4)
        .method<OfObject::function>("setObjectFunctionDescriptor:")
        .method<First::function>("setMeshFunctionDescriptor:")
        .method<First::linking>("setMeshStaticLinkingDescriptor:");
    define_class<DescriptorOf<Stage::tile, true>>(tile4).method<First::function>("setTileFunctionDescriptor:");
    define_class<DescriptorOf<Stage::dispatch, true>>(compute4).method<First::function>(
        "setComputeFunctionDescriptor:");
    Methods<Descriptor>{tile4, compute4}
        .method<First::linking>("setStaticLinkingDescriptor:")
        .method<First::binary_linking>("setSupportBinaryLinking:");
    Methods<Descriptor>{render4, mesh4}
        .method<OfFragment::function>("setFragmentFunctionDescriptor:")
        .method<OfFragment::linking>("setFragmentStaticLinkingDescriptor:")
        .method<OfFragment::binary_linking>("setSupportFragmentBinaryLinking:")
        .choice<&Descriptor::alpha_to_coverage, true, Integer>("setAlphaToCoverageState:")
        .choice<&Descriptor::alpha_to_one, true, Integer>("setAlphaToOneState:")
        .choice<&Descriptor::inherits_map, true, Integer>("setColorAttachmentMappingState:");
    Methods<Descriptor>{render4, mesh4, tile4, compute4}.method(
        "setOptions:", [](Descriptor& self, PipelineOptions& options) { self.options = &options; });
}

}  // namespace

PipelineDescriptor::PipelineDescriptor(Stage first_stage, bool metal4)
    : kind(first_stage), is_metal4(metal4), colors(Colors::of(color_classes[kind == Stage::tile ? 2 : metal4], 8)) {}

PipelineRequest::PipelineRequest(const PipelineDescriptor& given, Object* dynamic_linking) : descriptor(given) {
    std::array<const Linking*, 2> linkings{given.first.linking, given.fragment.linking};
    if (dynamic_linking && given.kind == Stage::dispatch) {
        linkings[0] = receive<Linking*>(dynamic_linking);
    } else if (const auto* stages = receive<RenderLinking*>(dynamic_linking)) {
        linkings = {given.kind == Stage::tile     ? stages->tile
                    : given.kind == Stage::vertex ? stages->vertex
                                                  : nullptr,
                    stages->fragment};
    }
    for (size_t i = 0; i < 2; ++i)
        binary_functions[i] = elements_of<FunctionSource>(linkings[i] ? linkings[i]->binary_functions : nullptr);
}

std::string PipelineRequest::identity() const {
    const PipelineDescriptor& d = descriptor;
    std::string text = d.isa->name + (d.options->validation == 1 ? ", validated\n" : "\n") +
                       describe_stage("object", d.object, {}) +
                       describe_stage("function", d.first, binary_functions[0]) +
                       describe_stage("fragment", d.fragment, binary_functions[1]) +
                       numbers("state", d.samples, d.depth_format, d.stencil_format, d.max_threads, d.topology,
                               d.alpha_to_coverage, d.alpha_to_one, d.inherits_map, d.matches_tile);
    for (size_t i = 0; i < 8; ++i) {
        const ColorState& c = *d.colors->at(i);
        if (!c.pixel_format) continue;
        text += numbers("color", i, c.pixel_format, c.write_mask, c.blending, c.source_rgb, c.destination_rgb, c.rgb_op,
                        c.source_alpha, c.destination_alpha, c.alpha_op);
    }
    for (size_t i = 0; i < 31 && d.vertex_descriptor; ++i) {
        const AttributeDescriptor& attribute = *d.vertex_descriptor->attributes->at(i);
        if (!attribute.format) continue;
        const LayoutDescriptor& layout = *d.vertex_descriptor->layouts->at(attribute.buffer);
        text += numbers("attribute", i, attribute.format, attribute.offset, attribute.buffer, layout.stride,
                        layout.step, layout.step_rate);
    }
    return text;
}

void define_descriptors() {
    define_vertex_descriptors();
    define_color_descriptors();
    define_metal3_descriptors();
    define_metal4_descriptors();
    Methods<Descriptor>{render3, mesh3, tile3, compute3, render4, mesh4, tile4, compute4}.method<set_label>(
        "setLabel:");
    Methods<Descriptor>{render3, mesh3, tile3, render4, mesh4, tile4}
        .setter<&Descriptor::samples>("setRasterSampleCount:")
        .getter<&Descriptor::colors>("colorAttachments");
    Methods<Descriptor>{render3, render4}
        .setter<&Descriptor::vertex_descriptor>("setVertexDescriptor:")
        .choice<&Descriptor::topology, TopologyClass::triangle>("setInputPrimitiveTopology:");
    Methods<Descriptor>{mesh3, mesh4}
        .method<OfObject::whole_groups>("setObjectThreadgroupSizeIsMultipleOfThreadExecutionWidth:")
        .method<First::whole_groups>("setMeshThreadgroupSizeIsMultipleOfThreadExecutionWidth:");
    Methods<Descriptor>{tile3, tile4}.setter<&Descriptor::matches_tile>("setThreadgroupSizeMatchesTileSize:");
    Methods<Descriptor>{compute3, compute4}
        .setter<&Descriptor::max_threads>("setMaxTotalThreadsPerThreadgroup:")
        .method<First::whole_groups>("setThreadGroupSizeIsMultipleOfThreadExecutionWidth:");
}

}  // namespace planish::simulator
