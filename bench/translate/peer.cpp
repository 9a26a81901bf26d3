#include "peer.h"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <spirv-tools/optimizer.hpp>
#include <spirv_msl.hpp>
#include <stdexcept>

namespace planish::bench {
namespace {

constexpr auto hlsl_rules = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules | EShMsgReadHlsl);

void set_up(glslang::TShader& shader, const char* const* text, glslang::EShSource source = glslang::EShSourceHlsl) {
    [[maybe_unused]] static const bool initialised = glslang::InitializeProcess();
    shader.setStrings(text, 1);
    shader.setEnvInput(source, shader.getStage(), glslang::EShClientVulkan, 100);
    shader.setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_0);
    shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_0);
    shader.setAutoMapBindings(true);
    shader.setAutoMapLocations(true);
}

EShLanguage language_of(const Sample& sample) {
    return sample.stage == Stage::vertex  ? EShLangVertex
           : sample.stage == Stage::pixel ? EShLangFragment
                                          : EShLangCompute;
}

std::vector<uint32_t> link_and_emit(glslang::TShader& shader, EShMessages rules, bool legalise, bool reflect = false) {
    glslang::TProgram program;
    program.addShader(&shader);
    if (!program.link(rules) || !program.mapIO()) throw std::runtime_error(program.getInfoLog());
    if (reflect && !program.buildReflection()) throw std::runtime_error("reflection failed");
    glslang::SpvOptions options;
    options.disableOptimizer = !legalise;
    std::vector<uint32_t> spirv;
    glslang::GlslangToSpv(*program.getIntermediate(shader.getStage()), spirv, &options);
    return spirv;
}

}  // namespace

std::string peer_preprocess(const std::string& text) {
    glslang::TShader shader(EShLangFragment);
    const char* characters = text.c_str();
    set_up(shader, &characters);
    std::string result;
    glslang::TShader::ForbidIncluder no_includes;
    if (!shader.preprocess(GetDefaultResources(), 100, ENoProfile, false, false, hlsl_rules, &result, no_includes)) {
        throw std::runtime_error(shader.getInfoLog());
    }
    return result;
}

std::vector<uint32_t> peer_spirv(const Sample& sample, bool legalise) {
    glslang::TShader shader(language_of(sample));
    const char* characters = sample.text.c_str();
    set_up(shader, &characters);
    shader.setEntryPoint(sample.entry_point.c_str());
    const auto rules = static_cast<EShMessages>(hlsl_rules | (legalise ? EShMsgHlslLegalization : EShMsgDefault));
    if (!shader.parse(GetDefaultResources(), 100, false, rules)) throw std::runtime_error(shader.getInfoLog());
    return link_and_emit(shader, rules, legalise);
}

std::vector<uint32_t> peer_spirv_from_glsl(const Sample& sample, bool reflect) {
    constexpr auto rules = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules);
    glslang::TShader shader(language_of(sample));
    const char* characters = sample.text.c_str();
    set_up(shader, &characters, glslang::EShSourceGlsl);
    shader.setEnvInputVulkanRulesRelaxed();
    if (!shader.parse(GetDefaultResources(), 100, false, rules)) throw std::runtime_error(shader.getInfoLog());
    return link_and_emit(shader, rules, false, reflect);
}

std::string peer_glsl(std::vector<uint32_t> spirv, uint32_t version) {
    spirv_cross::CompilerGLSL compiler(std::move(spirv));
    spirv_cross::CompilerGLSL::Options options;
    options.version = version;
    options.enable_420pack_extension = false;
    options.emit_uniform_buffer_as_plain_uniforms = true;
    compiler.set_common_options(options);
    compiler.build_dummy_sampler_for_combined_images();
    compiler.build_combined_image_samplers();
    return compiler.compile();
}

void peer_flatten(const std::vector<uint32_t>& spirv) {
    spvtools::Optimizer optimizer(SPV_ENV_VULKAN_1_3);
    optimizer.RegisterPassesFromFlags({"--merge-return", "--inline-entry-points-exhaustive", "--scalar-replacement",
                                       "--ssa-rewrite", "--loop-unroll", "--ccp", "--eliminate-dead-code-aggressive"});
    spvtools::OptimizerOptions options;
    options.set_run_validator(false);
    std::vector<uint32_t> flat;
    if (!optimizer.Run(spirv.data(), spirv.size(), &flat, options)) throw std::runtime_error("the optimiser failed");
}

std::string peer_msl(std::vector<uint32_t> spirv) {
    spirv_cross::CompilerMSL compiler(std::move(spirv));
    spirv_cross::CompilerMSL::Options options;
    options.set_msl_version(3, 0);
    compiler.set_msl_options(options);
    return compiler.compile();
}

}  // namespace planish::bench
