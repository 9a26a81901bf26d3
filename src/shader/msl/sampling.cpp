// The arguments of samples and gathers, as section 6.12 of the Metal Shading Language Specification lists them.
#include <fmt/core.h>

#include <algorithm>

#include "shader/msl/writer.h"

namespace planish::msl {
namespace {

// MoltenVK's issue 2068: Apple's GPUs leave out a step in the projection of a cube's gradients. They expect a gradient
// from which the part along the direction has been taken, so that its major component is zero. And they read the axis
// after the major one from the major one's place.
constexpr const char* cube_gradient = R"(static inline float3 spvCubeGradient(float3 direction, float3 gradient)
{
    float3 size = abs(direction);
    int major = size.x >= size.y && size.x >= size.z ? 0 : size.y >= size.z ? 1 : 2;
    float3 across = gradient - direction * (gradient[major] / direction[major]);
    return select(across, across.yzx, int3(0, 1, 2) == major);
}
)";

// The level of detail as section 8.14 of OpenGL 4.6 gives it. A cube's face is two units wide where it is one away.
constexpr const char* level_of_gradients = R"(static inline float spvLevel(float3 x, float3 y)
{
    return 0.5 * log2(fmax(fmax(dot(x, x), dot(y, y)), 1e-30));
}

static inline float spvLevel(float2 size, float2 x, float2 y)
{
    return spvLevel(float3(x * size, 0.0), float3(y * size, 0.0));
}

static inline float spvLevel(float2 size, float3 direction, float3 x, float3 y)
{
    float3 reach = abs(direction);
    int major = reach.x >= reach.y && reach.x >= reach.z ? 0 : reach.y >= reach.z ? 1 : 2;
    float3 on_face = direction / direction[major];
    float scale = 0.5 * size.x / reach[major];
    return spvLevel((x - on_face * x[major]) * scale, (y - on_face * y[major]) * scale);
}
)";

uint32_t axes_of(spv::Dim dimension) {
    return dimension == spv::Dim1D ? 1 : dimension == spv::Dim3D || dimension == spv::DimCube ? 3 : 2;
}

}  // namespace

uint32_t Writer::add_expression(const std::string& text, uint32_t like) {
    const uint32_t id = ir.increase_bound_by(1);
    set<spirv_cross::SPIRExpression>(id, text, expression_type_id(like), true);
    return id;
}

std::string Writer::components_of(uint32_t id, uint32_t first, uint32_t count) {
    if (expression_type(id).vecsize == count) return to_unpacked_expression(id);
    return to_enclosed_unpacked_expression(id) + "." + std::string("xyzw").substr(first, count);
}

std::string Writer::texture_of(uint32_t image) {
    const auto* combined = maybe_get<spirv_cross::SPIRCombinedImageSampler>(image);
    return to_expression(combined ? uint32_t{combined->image} : image);
}

std::string Writer::coordinate_arguments(const TextureFunctionArguments& arguments) {
    const auto& image = arguments.base.imgtype->image;
    const uint32_t axes = axes_of(image.dim);
    const auto projected = [&](const std::string& text) {
        if (!arguments.base.is_proj) return text;
        return fmt::format("{} / {}", enclose_expression(text), components_of(arguments.coord, axes, 1));
    };
    std::string text = projected(components_of(arguments.coord, 0, axes));
    if (axes == 1) {
        text = fmt::format("float2({}, 0.5)", text);
    } else if (expression_type(arguments.coord).width != 32) {
        text = fmt::format("float{}({})", axes, text);
    }
    // Direct3D rounds a layer halfway between two to the even one.
    if (image.arrayed) text += fmt::format(", uint(rint({}))", components_of(arguments.coord, axes, 1));
    if (arguments.dref) text += ", " + projected(to_unpacked_expression(arguments.dref));
    return text;
}

std::string Writer::gradient_argument(const TextureFunctionArguments& arguments) {
    const spv::Dim dimension = arguments.base.imgtype->image.dim;
    const auto gradient = [&](uint32_t id) {
        std::string text = to_unpacked_expression(id);
        // A bare scalar would fill both axes, and the second would raise the level of detail.
        if (dimension == spv::Dim1D) return fmt::format("float2({}, 0.0)", text);
        if (expression_type(id).width != 32) text = fmt::format("float{}({})", axes_of(dimension), text);
        if (dimension != spv::DimCube || !desc_.apple_gpu) return text;
        require_helper(cube_gradient);
        return fmt::format("spvCubeGradient({}, {})", components_of(arguments.coord, 0, 3), text);
    };
    const char* shape = dimension == spv::DimCube ? "cube" : dimension == spv::Dim3D ? "3d" : "2d";
    const std::string along_x = gradient(arguments.grad_x);
    return fmt::format("gradient{}({}, {})", shape, along_x, gradient(arguments.grad_y));
}

// ANGLE's allow_sampler_compare_gradient, and Apple's feature set tables: only Apple's GPUs compare with gradients.
// Zero gradients are how GLSL asks for the first level, so every GPU is spared those.
Writer::TextureFunctionArguments Writer::without_refused_gradients(TextureFunctionArguments arguments) {
    if (!arguments.dref || !arguments.grad_x) return arguments;
    const bool are_zero =
        expression_is_constant_null(arguments.grad_x) && expression_is_constant_null(arguments.grad_y);
    if (desc_.apple_gpu && !are_zero) return arguments;

    std::string level = "0.0";
    if (!are_zero) {
        require_helper(level_of_gradients);
        const spv::Dim dimension = arguments.base.imgtype->image.dim;
        const auto gradient = [&](uint32_t id) {
            const std::string text = to_unpacked_expression(id);
            return dimension == spv::Dim1D ? fmt::format("float2({}, 0.0)", text) : text;
        };
        const std::string direction = dimension == spv::DimCube ? components_of(arguments.coord, 0, 3) + ", " : "";
        const std::string along_x = gradient(arguments.grad_x);
        level = fmt::format("spvLevel(float2(float({0}.get_width()), float({0}.get_height())), {1}{2}, {3})",
                            texture_of(arguments.base.img), direction, along_x, gradient(arguments.grad_y));
    }
    if (arguments.min_lod) level = fmt::format("fmax({}, {})", level, to_unpacked_expression(arguments.min_lod));
    arguments.lod = add_expression(level, arguments.dref);
    arguments.grad_x = 0;
    arguments.grad_y = 0;
    arguments.min_lod = 0;
    return arguments;
}

std::string Writer::to_function_args(const TextureFunctionArguments& given, bool* forward) {
    if (given.base.is_fetch) return CompilerMSL::to_function_args(given, forward);
    const uint32_t operands[] = {given.coord,  given.dref,   given.bias,    given.lod,
                                 given.grad_x, given.grad_y, given.min_lod, given.offset};
    *forward = std::all_of(operands, std::end(operands), [&](uint32_t id) { return !id || should_forward(id); });

    const TextureFunctionArguments arguments = without_refused_gradients(given);
    const auto& image = arguments.base.imgtype->image;
    std::string text = sampler_argument(arguments.base.img);
    text += ", " + coordinate_arguments(arguments);
    if (arguments.bias) text += fmt::format(", bias({})", to_unpacked_expression(arguments.bias));
    if (arguments.lod) text += fmt::format(", level({})", to_unpacked_expression(arguments.lod));
    if (arguments.grad_x) text += ", " + gradient_argument(arguments);
    if (arguments.min_lod) text += fmt::format(", min_lod_clamp({})", to_unpacked_expression(arguments.min_lod));

    const bool chooses_component = arguments.component && !samples_depth(arguments.base.img);
    if (arguments.offset) {
        const uint32_t axes = axes_of(image.dim);
        const std::string offset = components_of(arguments.offset, 0, axes);
        text += axes == 1 ? fmt::format(", int2({}, 0)", offset) : fmt::format(", int{}({})", axes, offset);
    } else if (chooses_component && image.dim == spv::Dim2D) {
        text += ", int2(0)";
    }
    if (chooses_component) text += ", " + to_component_argument(arguments.component);
    return text;
}

bool Writer::samples_depth(uint32_t image) {
    const auto* combined = maybe_get<spirv_cross::SPIRCombinedImageSampler>(image);
    const uint32_t texture = combined ? uint32_t{combined->image} : image;
    if (const auto* variable = maybe_get_backing_variable(texture))
        return is_depth_image(get<spirv_cross::SPIRType>(variable->basetype), variable->self);
    return is_depth_image(expression_type(texture), texture);
}

// A texture that is also compared with gives one float, which the inherited version puts in every channel.
std::string Writer::to_texture_op(const spirv_cross::Instruction& instruction, bool sparse, bool* forward,
                                  spirv_cross::SmallVector<uint32_t>& inherited) {
    std::string text = CompilerMSL::to_texture_op(instruction, sparse, forward, inherited);
    const uint32_t* operands = stream(instruction);
    const bool gathers = instruction.op == spv::OpImageGather || instruction.op == spv::OpImageDrefGather;
    if (gathers || get<spirv_cross::SPIRType>(operands[0]).vecsize != 4 || !samples_depth(operands[2])) return text;
    return fmt::format("float4({}.x, 0.0, 0.0, 1.0)", text);
}

// Metal's gather takes one offset, and gives the texel at that offset last.
bool Writer::gather_four_offsets(const spirv_cross::Instruction& instruction) {
    if (instruction.op != spv::OpImageGather && instruction.op != spv::OpImageDrefGather) return false;
    const uint32_t* operands = stream(instruction);
    if (instruction.length != 7 || !(operands[5] & spv::ImageOperandsConstOffsetsMask)) return false;
    const auto offsets = get<spirv_cross::SPIRConstant>(operands[6]).subconstants;
    std::string texels;
    for (const uint32_t offset : offsets) {
        spirv_cross::EmbeddedInstruction one;
        one.op = instruction.op;
        one.ops.insert(one.ops.end(), operands, operands + instruction.length);
        one.ops[1] = ir.increase_bound_by(1);
        one.ops[5] = spv::ImageOperandsConstOffsetMask;
        one.ops[6] = offset;
        one.length = instruction.length;
        forced_temporaries.insert(one.ops[1]);
        emit_instruction(one);
        texels += fmt::format("{}{}.w", texels.empty() ? "" : ", ", to_name(one.ops[1]));
    }
    const std::string type = type_to_glsl(get<spirv_cross::SPIRType>(operands[0]));
    emit_op(operands[0], operands[1], fmt::format("{}({})", type, texels), false);
    return true;
}

void Writer::emit_lod_query(const spirv_cross::Instruction& instruction) {
    const uint32_t* operands = stream(instruction);
    const uint32_t axes = axes_of(expression_type(operands[2]).image.dim);
    std::string coordinate = components_of(operands[3], 0, axes);
    if (axes == 1) coordinate = fmt::format("float2({}, 0.0)", coordinate);
    spirv_cross::EmbeddedInstruction query;
    query.op = instruction.op;
    query.ops = {operands[0], operands[1], operands[2], add_expression(coordinate, operands[3])};
    query.length = static_cast<uint32_t>(query.ops.size());
    CompilerMSL::emit_instruction(query);
}

}  // namespace planish::msl
