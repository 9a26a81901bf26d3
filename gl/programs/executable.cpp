#include "programs/executable.h"

#include <fmt/format.h>

#include <algorithm>

#include "api/errors.h"

namespace planish::gl {
namespace {

Result<> check_stages(const ProgramRecipe& recipe, StageMask stages) {
    constexpr StageMask both = stage_bit(Stage::vertex) | stage_bit(Stage::pixel);
    if (recipe.settings.separable || stages == stage_bit(Stage::compute)) return {};
    if (recipe.dialect.api == Api::es && (stages & both) != both) {
        return Error{ErrorCode::invalid_shader,
                     "error: a program needs both a vertex and a fragment shader; attach "
                     "the other, or set GL_PROGRAM_SEPARABLE"};
    }
    if ((stages & stage_bit(Stage::geometry)) && !(stages & stage_bit(Stage::vertex)))
        return Error{ErrorCode::invalid_shader, "error: a geometry shader needs a vertex shader before it"};
    return {};
}

/// Only shadow1D, shadow2D and their kin return the texture's channels. `texture` returns one float.
bool may_call_old_shadow_function(const ShaderText& source) {
    return source.text->find("shadow1D") != std::string::npos || source.text->find("shadow2D") != std::string::npos;
}

bool has_option(const Reflection& shader, std::string_view name) {
    return std::ranges::find(shader.options, name, &Option::name) != shader.options.end();
}

bool has_step_options(const Reflection& shader) {
    return has_option(shader, fixed_step::alpha_function) || has_option(shader, fixed_step::polygon_stipple);
}

std::vector<OptionValue> options_for(const Reflection& shader, const VariantKey& key) {
    std::vector<OptionValue> values = {{fixed_step::alpha_function, static_cast<double>(key.alpha_function)},
                                       {fixed_step::polygon_stipple, key.polygon_stipple ? 1.0 : 0.0}};
    std::erase_if(values, [&](const OptionValue& value) { return !has_option(shader, value.name); });
    return values;
}

}  // namespace

Executable::Executable(const Device& device, ProgramRecipe made_from, const GlslProgram& program)
    : recipe(std::move(made_from)),
      variables(program.reflection.variables),
      resources(variables, BlockMembers::left_out),
      uniforms(program, resources),
      device_(device) {
    for (const ShaderCode& shader : program.shaders) {
        const Reflection& stage = shader.reflection;
        stages |= stage_bit(stage.stage);
        if (stage.stream_output) feedback = std::make_shared<StreamOutput>(stage.stream_output);
    }
    find_dependencies(program);
}

Result<std::shared_ptr<Executable>> Executable::create(const Device& device, ProgramRecipe recipe,
                                                       GlslProgram program) {
    auto made = std::make_shared<Executable>(device, std::move(recipe), program);
    Result<> sound = made->stages ? check_stages(made->recipe, made->stages) : Result<>();
    if (sound) sound = made->add_variant({}, std::move(program.shaders), {});
    if (!sound) return sound.error();
    return made;
}

const ResourceList& Executable::resources_with(BlockMembers members) {
    if (members == BlockMembers::left_out) return resources;
    if (whole_list_) return *whole_list_;
    if (std::ranges::none_of(variables, is_block, &GlslVariable::interface)) return resources;
    whole_list_.emplace(variables, BlockMembers::listed);
    for (const ProgramInterface interface : {ProgramInterface::uniform_block, ProgramInterface::storage_block}) {
        const std::span<const ProgramResource> blocks = resources.of(interface);
        for (uint32_t i = 0; i < blocks.size(); ++i) bind_block(interface, i, blocks[i].binding);
    }
    return *whole_list_;
}

void Executable::bind_block(ProgramInterface interface, uint32_t index, int32_t binding) {
    resources.of(interface)[index].binding = binding;
    if (whole_list_) whole_list_->of(interface)[index].binding = binding;
}

void Executable::find_dependencies(const GlslProgram& program) {
    depends_on.draw_buffers = resources.find(ProgramInterface::output, "gl_FragColor").has_value();
    if (recipe.dialect.api != Api::compatibility) return;
    if (const ShaderCode* fragment = program.find(Stage::pixel)) {
        depends_on.options = has_step_options(fragment->reflection);
        depends_on.flat_colors = std::ranges::any_of(fragment->reflection.inputs, [](const Varying& input) {
            return input.name.starts_with("gl_") && input.name.ends_with("Color");
        });
    }
    const auto shadow = std::ranges::find_if(uniforms.all, [](const StoredUniform& one) { return one.type.shadow; });
    if (shadow != uniforms.all.end() && std::ranges::any_of(recipe.sources, may_call_old_shadow_function))
        depends_on.depth_texture = &*shadow;
}

/// `variant` has the stages that stay as they are.
Result<> Executable::add_variant(const VariantKey& key, std::vector<ShaderCode> codes, Variant variant) {
    variant.key = key;
    // The fragment stage takes longest to compile, so it starts first.
    std::reverse(codes.begin(), codes.end());
    for (ShaderCode& code : codes) {
        const Stage stage = code.reflection.stage;
        const std::vector<OptionValue> options = options_for(code.reflection, key);
        if (!options.empty() && !variant.fragment_code) variant.fragment_code = std::make_shared<ShaderCode>(code);
        const std::string label = fmt::format("{} {}", recipe.label, names_of(stage).noun);
        auto shader =
            StageShader::create(device_, std::move(code), {.options = options, .label = label}, resources, uniforms);
        if (!shader) return Error{shader.error().code, fmt::format("error: {}", shader.error().message)};
        variant.shaders[stage] = std::move(*shader);
    }
    variants_.push_back(std::move(variant));
    return {};
}

const Executable::Variant& Executable::find_variant(const VariantKey& key) {
    if (const auto known = std::ranges::find(variants_, key, &Variant::key); known != variants_.end()) return *known;
    const auto kin = std::ranges::find_if(
        variants_, [&](const Variant& variant) { return variant.key.linked == key.linked && variant.fragment_code; });
    Result<> added;
    if (kin != variants_.end()) {
        added = add_variant(key, {*kin->fragment_code}, *kin);
    } else {
        Result<GlslProgram> program = link_recipe(recipe, key.linked);
        added = program ? add_variant(key, std::move(program->shaders), {}) : program.error();
    }
    require(static_cast<bool>(added), GL_INVALID_OPERATION, "the program cannot be drawn with in this state: {}",
            added.error().message);
    return variants_.back();
}

void Executable::make_live(Gpu& gpu, const VariantKey& key) {
    const Variant& variant = find_variant(key);
    for (size_t i = 0; i < live_count_; ++i) live_[i]->note_caught_up(uniforms);
    live_count_ = 0;
    for (const std::shared_ptr<StageShader>& shader : variant.shaders) {
        if (shader) shader->catch_up(gpu, uniforms);
    }
    for (const std::shared_ptr<StageShader>& shader : variant.shaders) {
        if (!shader) continue;
        live_[live_count_++] = shader.get();
        live_by_stage_[shader->reflection.stage] = shader.get();
    }
    live_key_ = key;
}

LinkResult finish_link(const Device& device, ProgramRecipe recipe, Result<GlslProgram> program) {
    if (!program) return {nullptr, program.error().message + '\n'};
    std::string log = log_of(program->warnings);
    Result<std::shared_ptr<Executable>> made = Executable::create(device, std::move(recipe), std::move(*program));
    if (!made) return {nullptr, fmt::format("{}\n{}", made.error().message, log)};
    return {std::move(*made), std::move(log)};
}

}  // namespace planish::gl
