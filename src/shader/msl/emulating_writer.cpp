#include "shader/msl/emulating_writer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

namespace planish::msl {
namespace {

using spirv_cross::SPIRFunction;
using spirv_cross::SPIRType;
using spirv_cross::SPIRVariable;

// A sample is linear in the border's colour, so two samples give it for every colour, whatever the filter.
constexpr const char* sampler_prelude = R"(struct spvSampler
{
    sampler plain;
    sampler white;
    float4 border;
    float lod_bias;
    bool has_border;
    float min_lod;
    float max_lod;

    operator sampler() const { return plain; }
    float lod(float asked) const { return fmin(fmax(asked + lod_bias, min_lod), max_lod); }
};

static inline float4 spvBorder(float4 on_black, float4 on_white, float4 border)
{
    return on_black + (on_white - on_black) * border;
}
)";

// Integers are not filtered, so a channel is the border's or is not. The settings hold its bits.
constexpr const char* integer_border = R"(template <typename Texel>
Texel spvIntegerBorder(Texel on_black, Texel on_white, float4 border)
{
    return on_black + (on_white - on_black) * as_type<Texel>(border);
}
)";

/// Stands for `plain` or `white` in the text of a sample.
constexpr char which_sampler = '\1';

/// These enclose what applies a sampler's bias in that text.
constexpr char bias_begins = '\2', bias_ends = '\3';

bool is_integer(SPIRType::BaseType scalar) {
    return scalar == SPIRType::Int || scalar == SPIRType::UInt;
}

std::string with_bias(std::string sample) {
    std::erase_if(sample, [](char each) { return each == bias_begins || each == bias_ends; });
    return sample;
}

std::string without_bias(std::string sample) {
    for (size_t at = sample.find(bias_begins); at != std::string::npos; at = sample.find(bias_begins, at))
        sample.erase(at, sample.find(bias_ends, at) + 1 - at);
    return sample;
}

std::string with_sampler(std::string sample, const char* member) {
    return sample.replace(sample.find(which_sampler), 1, member);
}

}  // namespace

EmulatingWriter::EmulatingWriter(const std::vector<uint32_t>& spirv, const MslDesc& desc, uint32_t sizes_index,
                                 const Msl& msl, uint32_t plain_constant)
    : Writer(spirv, desc, sizes_index), msl_(msl), plain_constant_(plain_constant) {
    const auto active = get_active_interface_variables();
    const auto resources = get_shader_resources(active);
    for (const auto& buffer : resources.storage_buffers) {
        buffers_requiring_array_length.insert(buffer.id);
        paths_[buffer.id] = {buffer.id};
    }
    for (const auto& sampler : resources.separate_samplers) samplers_.push_back(sampler.id);
    get<SPIRFunction>(ir.default_entry_point).fixup_hooks_in.push_back([this] {
        for (const std::string& line : prologue_) statement(line);
    });
}

bool EmulatingWriter::has_integer_images() const {
    bool found = false;
    ir.for_each_typed_id<SPIRType>([&](uint32_t, const SPIRType& type) {
        const bool is_image = type.basetype == SPIRType::Image || type.basetype == SPIRType::SampledImage;
        found |= is_image && is_integer(get<SPIRType>(type.image.type).basetype);
    });
    return found;
}

void EmulatingWriter::emit_header() {
    Writer::emit_header();
    if (!samplers_.empty()) {
        statement("constant bool spvPlainSamplingGiven [[function_constant(", plain_constant_, ")]];");
        statement(
            "constant bool spvPlainSampling = is_function_constant_defined(spvPlainSamplingGiven) ? "
            "spvPlainSamplingGiven : false;\n");
        statement(sampler_prelude);
        if (has_integer_images()) statement(integer_border);
    }
    if (limits_vertices()) declare_vertex_limit();
}

std::string EmulatingWriter::type_to_glsl(const SPIRType& type, uint32_t id) {
    if (type.basetype != SPIRType::Sampler) return Writer::type_to_glsl(type, id);
    if (type.array.empty()) return "spvSampler";
    return fmt::format("array<spvSampler, {}>", to_array_size_literal(type));
}

// The entry point takes each sampler under another name, and gives the author's name to an spvSampler made from it.
void EmulatingWriter::emit_function_prototype(SPIRFunction& function, const spirv_cross::Bitset& flags) {
    if (function.self != ir.default_entry_point || (samplers_.empty() && !limits_vertices()))
        return Writer::emit_function_prototype(function, flags);
    std::vector<std::string> names;
    for (const uint32_t id : samplers_) {
        names.push_back(get_name(id));
        ir.meta[id].decoration.alias = fmt::format("spvPlain{}", id);
    }
    spirv_cross::SmallVector<std::string> lines;
    redirect_statement = &lines;
    Writer::emit_function_prototype(function, flags);
    redirect_statement = nullptr;
    for (size_t i = 0; i < samplers_.size(); ++i) {
        ir.meta[samplers_[i]].decoration.alias = names[i];
        add_local_variable_name(samplers_[i]);
    }
    if (lines.empty()) return;  // This pass is being thrown away.

    prologue_.clear();
    std::string more = samplers_.empty() ? "" : gather_samplers();
    if (limits_vertices()) more += limit_vertices();
    std::string& prototype = lines.back();
    prototype.insert(prototype.rfind(')'), more);
    for (const std::string& line : lines) statement(line);
}

std::string EmulatingWriter::gather_samplers() {
    std::string more = fmt::format(", constant float4* spvSamplerSettings [[buffer({})]]", msl_.sampler_settings_index);
    for (const uint32_t id : samplers_) {
        const uint32_t first = get_automatic_msl_resource_binding(id);
        const SPIRType& type = get_variable_data_type(get<SPIRVariable>(id));
        const bool is_array = !type.array.empty();
        std::vector<std::string> elements(is_array ? to_array_size_literal(type) : 1);
        for (uint32_t element = 0; element < elements.size(); ++element) {
            const uint32_t index = first + element, twin = msl_.white_sampler_index(index);
            const std::string plain =
                fmt::format(fmt::runtime(is_array ? "spvPlain{}[{}]" : "spvPlain{}"), id, element);
            if (twin != no_binding) more += fmt::format(", sampler spvWhite{} [[sampler({})]]", index, twin);
            elements[element] = fmt::format(
                "spvSampler{{ {0}, {1}, spvSamplerSettings[{2}], spvSamplerSettings[{3}].x, "
                "spvSamplerSettings[{3}].y != 0.0, spvSamplerSettings[{3}].z, spvSamplerSettings[{3}].w }}",
                plain, twin == no_binding ? plain : fmt::format("spvWhite{}", index), 2 * index, 2 * index + 1);
        }
        prologue_.push_back(fmt::format(fmt::runtime(is_array ? "{} {} = {{ {} }};" : "{} {} = {};"),
                                        type_to_glsl(type, id), to_name(id), fmt::join(elements, ", ")));
    }
    return more;
}

std::string EmulatingWriter::to_function_args(const TextureFunctionArguments& arguments, bool* forward) {
    sampled_ = arguments;
    if (arguments.base.is_fetch) return Writer::to_function_args(arguments, forward);
    const std::string sampler = to_sampler_expression(arguments.base.img);
    const auto adjust = [&](uint32_t& operand, const char* pattern) {
        const std::string given = to_enclosed_unpacked_expression(operand);
        operand = add_expression(fmt::format(fmt::runtime(pattern), given, sampler), operand);
    };
    TextureFunctionArguments biased = without_refused_gradients(arguments);
    if (biased.grad_x) {
        adjust(biased.grad_x, "{}\2 * exp2({}.lod_bias)\3");
        adjust(biased.grad_y, "{}\2 * exp2({}.lod_bias)\3");
    } else if (biased.lod) {
        // MTLSampler.h: "Clamp values are ignored for texture sample variants that specify an explicit level of
        // detail."
        adjust(biased.lod, "{1}.lod({0})");
    } else if (biased.bias) {
        adjust(biased.bias, "{}\2 + {}.lod_bias\3");
    } else if (!biased.base.is_gather) {
        biased.bias = add_expression(sampler + ".lod_bias", biased.coord);
        std::string text = Writer::to_function_args(biased, forward);
        const std::string added = fmt::format(", bias({}.lod_bias)", sampler);
        // In a pass that is being thrown away, an expression has no text.
        const size_t at = text.rfind(added);
        return at == std::string::npos ? text : text.replace(at, added.size(), bias_begins + added + bias_ends);
    }
    return Writer::to_function_args(biased, forward);
}

std::string EmulatingWriter::sampler_argument(uint32_t image) {
    return to_sampler_expression(image) + '.' + which_sampler;
}

std::string EmulatingWriter::to_texture_op(const spirv_cross::Instruction& instruction, bool sparse, bool* forward,
                                           spirv_cross::SmallVector<uint32_t>& inherited) {
    std::string text = Writer::to_texture_op(instruction, sparse, forward, inherited);
    if (instruction.op == spv::OpImageRead) return text;  // It is guarded with its fence.
    *forward = false;  // Or a sample that is another's coordinate would be written out three times.
    const uint32_t type = stream(instruction)[0];
    const std::string zero = type_to_glsl(get<SPIRType>(type)) + "(0)";
    if (!sampled_.base.is_fetch) {
        return fmt::format("spvPlainSampling ? {} : is_null_texture({}) ? {} : {}",
                           with_sampler(without_bias(text), "plain"), texture_of(sampled_.base.img), zero,
                           with_border(with_bias(text), type));
    }
    const TexelOperands texel{sampled_.base.img, sampled_.coord, sampled_.offset, sampled_.lod, sampled_.sample};
    return fmt::format("({}) ? {} : {}", holds_texel(texel), text, zero);
}

// Only Apple's GPUs give zero outside a texture, as MoltenVK's robustImageAccess2 shows, and by KosmicKrisp's
// workaround 16 the M5 clamps the level instead. MSL promises zero outside a typed buffer.
std::string EmulatingWriter::holds_texel(const TexelOperands& texel) {
    const std::string texture = texture_of(texel.image);
    std::string text = fmt::format("!is_null_texture({})", texture);
    const auto& image = expression_type(texel.image).image;
    if (!texel.coordinate || image.dim == spv::DimBuffer) return text;

    const auto require_below = [&](const std::string& index, const std::string& count) {
        text += fmt::format(" && uint({}) < {}", index, count);
    };
    std::string level;
    if (texel.level && !expression_is_constant_null(texel.level)) {
        level = to_unpacked_expression(texel.level);
        require_below(level, texture + ".get_num_mip_levels()");
    }
    if (texel.sample) require_below(to_unpacked_expression(texel.sample), texture + ".get_num_samples()");
    constexpr const char* extents[] = {"width", "height", "depth"};
    const uint32_t axes = image.dim == spv::Dim1D ? 1 : image.dim == spv::Dim3D ? 3 : 2;
    for (uint32_t axis = 0; axis < axes; ++axis) {
        std::string index = enclose_expression(components_of(texel.coordinate, axis, 1));
        if (texel.offset) index += " + " + enclose_expression(components_of(texel.offset, axis, 1));
        require_below(index, fmt::format("{}.get_{}({})", texture, extents[axis], level));
    }
    if (image.dim == spv::DimCube) {
        require_below(components_of(texel.coordinate, axes, 1),
                      image.arrayed ? fmt::format("6u * {}.get_array_size()", texture) : "6u");
    } else if (image.arrayed) {
        require_below(components_of(texel.coordinate, axes, 1), texture + ".get_array_size()");
    }
    return text;
}

std::string EmulatingWriter::with_border(const std::string& sample, uint32_t type) {
    std::string plain = with_sampler(sample, "plain");
    const SPIRType::BaseType scalar = get<SPIRType>(type).basetype;
    if (scalar != SPIRType::Float && !is_integer(scalar)) return plain;

    const std::string sampler = to_sampler_expression(sampled_.base.img), white = with_sampler(sample, "white");
    if (sampled_.dref) {
        // A reference below the border compares with it as with one, and a reference above it as with zero.
        return fmt::format("({0}.has_border && {1} < {0}.border.x) ? {2} : {3}", sampler,
                           to_enclosed_unpacked_expression(sampled_.dref), white, plain);
    }
    std::string border = sampler + ".border";
    if (sampled_.base.is_gather)
        border = fmt::format("float4({}[{}])", border, evaluate_constant_u32(sampled_.component));
    return fmt::format("{0}.has_border ? {4}({1}, {2}, {3}) : {1}", sampler, plain, white, border,
                       is_integer(scalar) ? "spvIntegerBorder" : "spvBorder");
}

void EmulatingWriter::emit_instruction(const spirv_cross::Instruction& instruction) {
    const auto op = static_cast<spv::Op>(instruction.op);
    const uint32_t* operands = stream(instruction);
    if (op == spv::OpImageTexelPointer) texel_pointers_[operands[1]] = {operands[2], operands[3]};
    if (const TexelOperands texel = guarded_texel_of(op, operands); texel.image)
        return emit_guarded(instruction, holds_texel(texel), op != spv::OpImageWrite && op != spv::OpAtomicStore);
    const bool chains = op == spv::OpAccessChain || op == spv::OpInBoundsAccessChain;
    const bool stores = op == spv::OpStore || op == spv::OpAtomicStore;
    const bool loads = op == spv::OpLoad || (op >= spv::OpAtomicLoad && op <= spv::OpAtomicXor && !stores);
    const auto found = chains || loads || stores ? paths_.find(operands[stores ? 0 : 2]) : paths_.end();
    if (found == paths_.end()) return Writer::emit_instruction(instruction);
    if (!chains) return emit_guarded(instruction, in_bounds(found->second), loads);
    Path longer = found->second;
    longer.indices.insert(longer.indices.end(), operands + 3, operands + instruction.length);
    paths_[operands[1]] = std::move(longer);
    Writer::emit_instruction(instruction);
}

EmulatingWriter::TexelOperands EmulatingWriter::guarded_texel_of(spv::Op op, const uint32_t* operands) {
    if (op == spv::OpImageWrite) return {operands[0], operands[1]};
    // An attachment is a plain value, and no texture.
    if (op == spv::OpImageRead && expression_type(operands[2]).image.dim != spv::DimSubpassData)
        return {operands[2], operands[3]};
    if (op >= spv::OpImageQuerySizeLod && op <= spv::OpImageQuerySamples) return {operands[2]};
    if (op < spv::OpAtomicLoad || op > spv::OpAtomicXor) return {};
    const auto texel = texel_pointers_.find(operands[op == spv::OpAtomicStore ? 0 : 2]);
    return texel == texel_pointers_.end() ? TexelOperands() : texel->second;
}

void EmulatingWriter::bias_lod_query(uint32_t result, uint32_t image) {
    statement(fmt::format(
        "if ({1}.lod_bias != 0.0) {0} = float2(fmin({1}.lod({0}.y), float({2}.get_num_mip_levels() - 1u)), {0}.y + "
        "{1}.lod_bias);",
        to_name(result), to_sampler_expression(image), texture_of(image)));
}

std::string EmulatingWriter::in_bounds(const Path& path) {
    auto index = path.indices.begin();
    const SPIRType& variable = get_variable_data_type(get<SPIRVariable>(path.buffer));
    const SPIRType& block = get<SPIRType>(variable.self);
    std::string size = to_buffer_size_expression(path.buffer);
    if (!variable.array.empty() && index != path.indices.end()) size += "[" + to_unpacked_expression(*index++) + "]";
    if (index == path.indices.end()) return fmt::format("{} >= {}u", size, get_declared_struct_size(block));

    const uint32_t member = evaluate_constant_u32(*index++), offset = type_struct_member_offset(block, member);
    if (get<SPIRType>(block.member_types[member]).array.empty() || index == path.indices.end())
        return fmt::format("{} >= {}u", size, offset + get_declared_struct_member_size(block, member));
    if (offset) size = fmt::format("(max({0}, {1}u) - {1}u)", size, offset);
    return fmt::format("uint({}) < {} / {}u", to_unpacked_expression(*index), size,
                       type_struct_member_array_stride(block, member));
}

void EmulatingWriter::emit_guarded(const spirv_cross::Instruction& instruction, const std::string& condition,
                                   bool has_result) {
    // The third clause of a `for` has no room for an `if`.
    if (current_continue_block &&
        !std::exchange(get<spirv_cross::SPIRBlock>(current_continue_block->self).complex_continue, true))
        force_recompile_guarantee_forward_progress();

    // A hoisted temporary is assigned where another would be declared, so the result outlives the braces.
    const uint32_t* operands = stream(instruction);
    bool hoisted_here = false;
    if (has_result) {
        forced_temporaries.insert(operands[1]);
        emit_uninitialized_temporary(operands[0], operands[1]);
        statement(to_name(operands[1]), " = ", to_zero_initialized_expression(operands[0]), ";");
        hoisted_here = hoisted_temporaries.insert(operands[1]).second;
    }
    statement("if (", condition, ")");
    begin_scope();
    Writer::emit_instruction(instruction);
    if (instruction.op == spv::OpImageQueryLod) bias_lod_query(operands[1], operands[2]);
    end_scope();
    if (hoisted_here) hoisted_temporaries.erase(operands[1]);
}

}  // namespace planish::msl
