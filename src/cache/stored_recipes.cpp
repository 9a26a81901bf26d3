#include "cache/stored_recipes.h"

#include <algorithm>
#include <bit>

#include "backend/texels.h"
#include "shader/serial/fields.h"
#include "shader/serial/shader_code.h"

namespace planish::cache {

/// Its label follows it, outside what its key covers.
struct StoredShader {
    Digest code;
    std::vector<backend::Constant> constants;
    std::vector<Format> storage_formats;
};
using LabelledShader = std::pair<StoredShader, std::string>;

struct StoredPipeline {
    Digest vertex;
    std::optional<Digest> pixel;
    backend::VertexLayout layout;
    BlendState blend;
    backend::Setup setup;
    uint16_t zero_strides = 0;
};

}  // namespace planish::cache

namespace planish::serial {

// clang-format off
template <> inline constexpr auto last_value<Format> = static_cast<Format>(format_count - 1);
template <> inline constexpr auto last_value<BlendFactor> = BlendFactor::inv_constant_alpha;
template <> inline constexpr auto last_value<BlendOp> = BlendOp::max;
template <> inline constexpr auto last_value<LogicOp> = LogicOp::or_inverted;
// Fans and loops are drawn as lists.
template <> inline constexpr auto last_value<Topology> = Topology::points;

template <> inline constexpr auto fields<backend::Constant> = std::tuple(
    &backend::Constant::id, &backend::Constant::bits);
template <> inline constexpr auto fields<cache::StoredShader> = std::tuple(
    &cache::StoredShader::code, &cache::StoredShader::constants, &cache::StoredShader::storage_formats);
template <> inline constexpr auto fields<VertexAttribute> = std::tuple(
    &VertexAttribute::semantic, &VertexAttribute::index, &VertexAttribute::format, &VertexAttribute::slot,
    &VertexAttribute::offset, &VertexAttribute::instance_step);
template <> inline constexpr auto fields<BlendEquation> = std::tuple(
    &BlendEquation::src, &BlendEquation::dst, &BlendEquation::op);
template <> inline constexpr auto fields<TargetBlend> = std::tuple(
    &TargetBlend::color, &TargetBlend::alpha, &TargetBlend::write_mask, &TargetBlend::logic);
template <> inline constexpr auto fields<BlendState> = std::tuple(
    &BlendState::targets, &BlendState::independent, &BlendState::alpha_to_coverage, &BlendState::sample_mask,
    &BlendState::alpha_to_one, &BlendState::sample_shading);
template <> inline constexpr auto fields<backend::TargetFormats> = std::tuple(
    &backend::TargetFormats::colors, &backend::TargetFormats::depth, &backend::TargetFormats::samples);
template <> inline constexpr auto fields<backend::Setup> = std::tuple(
    &backend::Setup::targets, &backend::Setup::topology, &backend::Setup::wireframe, &backend::Setup::depth_clamp,
    &backend::Setup::corner_points, &backend::Setup::flip_y, &backend::Setup::depth_from_zero);
template <> inline constexpr auto fields<cache::StoredPipeline> = std::tuple(
    &cache::StoredPipeline::vertex, &cache::StoredPipeline::pixel, &cache::StoredPipeline::layout,
    &cache::StoredPipeline::blend, &cache::StoredPipeline::setup, &cache::StoredPipeline::zero_strides);
// clang-format on

static_assert(lists_every_field<backend::Constant, VertexAttribute, BlendEquation, TargetBlend, BlendState,
                                backend::TargetFormats, backend::Setup>,
              "add the new member at the end of its list above");

}  // namespace planish::serial

namespace planish::cache {
namespace {

Digest append_entry(Kind kind, Bytes bytes, std::vector<Entry>& entries) {
    return entries.emplace_back(recipe_entry(kind, std::move(bytes))).address.key;
}

Error bad_recipe(const char* fault) {
    return {ErrorCode::invalid_shader, fault};
}

bool sets_its_options(const ShaderRecipe& shader) {
    std::unordered_set<uint32_t> unset;
    for (const Option& option : shader.code->reflection.options) {
        if (option.name != sample_count_option) unset.insert(option.id);
    }
    return std::all_of(shader.constants.begin(), shader.constants.end(),
                       [&](const backend::Constant& constant) { return unset.erase(constant.id) != 0; });
}

bool formats_fit_resources(const ShaderRecipe& shader) {
    const std::vector<Resource>& resources = shader.code->reflection.resources;
    const auto fits = [](Format format, const Resource& resource) {
        const bool typed = resource.kind == ResourceKind::rw_texture || resource.kind == ResourceKind::rw_typed_buffer;
        const ScalarType scalar = resource.scalar == ScalarType::boolean ? ScalarType::uint32 : resource.scalar;
        return format == Format::none || (typed && scalar_of(format) == scalar);
    };
    const std::vector<Format>& formats = shader.storage_formats;
    return formats.empty() || std::equal(formats.begin(), formats.end(), resources.begin(), resources.end(), fits);
}

}  // namespace

Digest encode(const ShaderRecipe& shader, std::vector<Entry>& entries) {
    // Prebuilt MSL is left out: it is not portable, and nothing could check it against the SPIR-V.
    ShaderCode code = *shader.code;
    code.prebuilt = nullptr;
    const Digest code_key = append_entry(Kind::code, serial::encode(code), entries);
    const LabelledShader stored{{code_key, shader.constants, shader.storage_formats}, shader.label};
    return append_entry(Kind::shader, serial::to_bytes(stored), entries);
}

Digest encode(const PipelineRecipe& pipeline, std::vector<Entry>& entries) {
    StoredPipeline stored{
        encode(*pipeline.vertex, entries), {}, pipeline.layout, pipeline.blend, pipeline.setup, pipeline.zero_strides};
    if (pipeline.pixel) stored.pixel = encode(*pipeline.pixel, entries);
    return append_entry(Kind::pipeline, serial::to_bytes(stored), entries);
}

Entry recipe_entry(Kind kind, Bytes bytes) {
    size_t named = bytes.size();
    if (uint32_t size = 0; kind == Kind::shader && serial::Reader(bytes).read(size))
        named = std::min(named, sizeof size + size);
    const Digest key = digest_of(std::span(bytes).first(named));
    return {{kind, key}, std::move(bytes)};
}

std::vector<Address> parts_of(const Entry& entry) {
    std::vector<Address> parts;
    if (entry.address.kind == Kind::shader) {
        if (const auto shader = serial::from_bytes<LabelledShader>(entry.bytes))
            parts.push_back({Kind::code, shader->first.code});
    } else if (entry.address.kind == Kind::pipeline) {
        if (const auto pipeline = serial::from_bytes<StoredPipeline>(entry.bytes)) {
            parts.push_back({Kind::shader, pipeline->vertex});
            if (const std::optional<Digest>& pixel = pipeline->pixel) parts.push_back({Kind::shader, *pixel});
        }
    }
    return parts;
}

Result<PrewarmPlan::Step> RecipeDecoder::add(const Entry& entry, Origin origin) {
    const Digest& key = entry.address.key;
    PrewarmPlan::Step step{.key = key};
    if (entry.address.kind == Kind::code && !codes_.contains(key)) {
        Result<ShaderCode> code = serial::decode(entry.bytes);
        if (!code) return code.error();
        code->prebuilt = nullptr;
        if (origin == Origin::manifest) {
            if (const Result<> valid = serial::validate(*code); !valid) return valid.error();
        }
        codes_[key] = std::make_shared<ShaderCode>(std::move(*code));
    } else if (entry.address.kind == Kind::shader && !shaders_.contains(key)) {
        const auto shader = decode_shader(entry.bytes);
        if (!shader) return shader.error();
        step.shader = shaders_[key] = *shader;
    } else if (entry.address.kind == Kind::pipeline && !pipelines_.contains(key)) {
        Result<PipelineRecipe> pipeline = decode_pipeline(entry.bytes);
        if (!pipeline) return pipeline.error();
        pipelines_.insert(key);
        step.pipeline = std::move(*pipeline);
    }
    return step;
}

Result<std::shared_ptr<const ShaderRecipe>> RecipeDecoder::decode_shader(const Bytes& bytes) const {
    std::optional<LabelledShader> stored = serial::from_bytes<LabelledShader>(bytes);
    if (!stored) return bad_recipe("a shader's recipe cannot be read");
    const auto code = codes_.find(stored->first.code);
    if (code == codes_.end()) return bad_recipe("a shader's code is missing");
    ShaderRecipe shader{code->second, std::move(stored->first.constants), std::move(stored->first.storage_formats),
                        std::move(stored->second)};
    if (!sets_its_options(shader))
        return bad_recipe("a shader's recipe sets an option that it lacks, or sets one twice");
    if (!formats_fit_resources(shader)) return bad_recipe("a shader's storage formats do not fit its resources");
    return {std::make_shared<const ShaderRecipe>(std::move(shader))};
}

Result<PipelineRecipe> RecipeDecoder::decode_pipeline(const Bytes& bytes) const {
    std::optional<StoredPipeline> stored = serial::from_bytes<StoredPipeline>(bytes);
    if (!stored) return bad_recipe("a pipeline's recipe cannot be read");
    const auto shader_at = [&](const Digest& key, Stage stage) {
        const auto found = shaders_.find(key);
        return found != shaders_.end() && found->second->code->reflection.stage == stage ? found->second : nullptr;
    };
    const std::optional<Digest>& pixel = stored->pixel;
    PipelineRecipe pipeline{shader_at(stored->vertex, Stage::vertex),
                            pixel ? shader_at(*pixel, Stage::pixel) : nullptr,
                            std::move(stored->layout),
                            stored->blend,
                            stored->setup,
                            stored->zero_strides};
    if (!pipeline.vertex || (pixel && !pipeline.pixel))
        return bad_recipe("a pipeline's shader is missing, or is of the wrong stage");
    const backend::TargetFormats& targets = pipeline.setup.targets;
    if (std::any_of(targets.colors.begin(), targets.colors.end(), has_depth) ||
        (targets.depth != Format::none && !has_depth(targets.depth)) || !std::has_single_bit(targets.samples) ||
        targets.samples > 16) {
        return bad_recipe("a pipeline's targets are impossible");
    }
    return pipeline;
}

}  // namespace planish::cache
