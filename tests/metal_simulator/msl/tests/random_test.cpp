// Random valid shaders, translated as the Metal back end asks, and then compiled and run. PLANISH_SEEDS runs more.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "metal_simulator/msl/tests/source.h"
#include "planish/msl.h"
#include "shader/prepare.h"
#include "shader/random/random_shader.h"

namespace planish::air {
namespace {

using test::RandomLanguage;
using test::RandomShader;
using test::RandomSubject;

struct Translated {
    Reflection reflection;
    Msl msl;
    Program program;
};

Error with_text(const Error& error, const std::string& text) {
    return {error.code, error.message + "\n" + text};
}

/// The form that a device compiles, with its resources' names put back.
ShaderCode prepared_form(const ShaderCode& given) {
    PreparedShader prepared = prepare_shader(given, {});
    std::vector<Resource>& resources = prepared.code.reflection.resources;
    for (size_t i = 0; i < resources.size(); ++i)
        resources[i].name = given.reflection.resources[prepared.canonical.resources[i]].name;
    return prepared.code;
}

Result<std::vector<Translated>> translate_all(const RandomShader& shader, const MslDesc& desc, bool prepare) {
    const Result<std::vector<ShaderCode>> stages = shader.compile();
    if (!stages) return stages.error();
    std::vector<Translated> translated;
    for (const ShaderCode& given : *stages) {
        const ShaderCode code = prepare ? prepared_form(given) : given;
        const Result<Msl> msl = to_msl(code, desc);
        if (!msl) return msl.error();
        const Result<Library> library = Library::compile(msl->text, {msl->language_version});
        if (!library) return with_text(library.error(), msl->text);
        translated.push_back({code.reflection, *msl, library->specialize(msl->entry_point).value()});
    }
    return translated;
}

void check_aggregates(const RandomShader& shader, const Translated& kernel) {
    std::map<std::string, std::vector<uint32_t>> buffers;
    Bindings bindings;
    for (size_t i = 0; i < kernel.msl.bindings.size(); ++i) {
        std::vector<uint32_t>& words = buffers[kernel.reflection.resources[i].name];
        words.resize(test::random_buffer_bytes / 4);
        bindings.buffers.at(kernel.msl.bindings[i].index) = std::as_writable_bytes(std::span(words));
    }
    std::vector<uint32_t> sizes(bindings.buffers.size(), test::random_buffer_bytes);
    if (kernel.msl.sizes_index != no_binding)
        bindings.buffers.at(kernel.msl.sizes_index) = std::as_writable_bytes(std::span(sizes));
    buffers["Source"].resize(test::random_buffer_bytes / 4);  // The prepared form has none that it does not read.
    for (const auto& [offset, word] : shader.given) buffers.at("Source").at(offset / 4) = word;

    kernel.program.run(bindings, Threadgroup{});
    std::map<uint32_t, uint32_t> found;
    const std::vector<uint32_t>& target = buffers.at("Target");
    for (const auto& [offset, word] : shader.expected) found[offset] = target.at(offset / 4);
    EXPECT_EQ(found, shader.expected) << kernel.msl.text;
}

void check_interfaces(const Translated& first, const Translated& second) {
    const Function &sender = first.program.function(), &receiver = second.program.function();
    Vertex vertex;
    for (size_t i = 0; i < sender.inputs.size(); ++i) {
        // The prepared form has locations of its own. The one that was declared is the index of the semantic.
        const auto is_here = [&](const auto& input) { return input.location == sender.inputs[i].index; };
        const auto declared = std::find_if(first.reflection.inputs.begin(), first.reflection.inputs.end(), is_here);
        ASSERT_NE(declared, first.reflection.inputs.end());
        for (uint32_t component = 0; component < 4; ++component) {
            const uint32_t number = 4 * declared->index + component + 1;
            const bool is_float = sender.inputs[i].scalar == Scalar::f32;
            vertex.inputs[i][component] = is_float ? std::bit_cast<uint32_t>(static_cast<float>(number)) : number;
        }
    }
    std::vector<MslVertexLimit> limits(32, {.elements = 1});
    Bindings bindings;
    if (first.msl.vertex_limits_index != no_binding)
        bindings.buffers.at(first.msl.vertex_limits_index) = std::as_writable_bytes(std::span(limits));
    first.program.run(bindings, vertex);

    Quad quad = quad_at(0, 0);
    for (size_t i = 0; i < receiver.inputs.size(); ++i) {
        const Varying& input = receiver.inputs[i];
        const auto output = std::find_if(sender.outputs.begin(), sender.outputs.end(), [&](const Varying& one) {
            return one.name == input.name && one.scalar == input.scalar && one.components == input.components;
        });
        ASSERT_NE(output, sender.outputs.end()) << input.name << "\n" << first.msl.text << second.msl.text;
        for (Fragment& fragment : quad) fragment.inputs[i] = vertex.outputs[output - sender.outputs.begin()];
    }
    second.program.run({}, quad);
    EXPECT_EQ(floats_of(quad[0].outputs[0]), (Float4{0, 1, 0, 1})) << first.msl.text << second.msl.text;
}

class RandomMsl : public ::testing::TestWithParam<std::tuple<RandomLanguage, RandomSubject>> {};

TEST_P(RandomMsl, CompilesAndGivesItsValues) {
    const auto [language, subject] = GetParam();
    for (const uint32_t seed : test::seeds_to_run(12)) {
        const RandomShader shader = test::random_shader(language, subject, seed);
        std::string trace = fmt::format("seed {} {}\n", seed, shader.glslang_flags);
        for (const auto& [stage, text] : shader.sources) trace += text;
        SCOPED_TRACE(trace);
        const Result<std::vector<Translated>> stages = translate_all(shader, {.emulate = seed % 4 != 3}, seed % 2 == 0);
        if (!stages) {
            ADD_FAILURE() << stages.error().message;
        } else if (subject == RandomSubject::aggregates) {
            check_aggregates(shader, stages->at(0));
        } else if (subject == RandomSubject::interfaces) {
            check_interfaces(stages->at(0), stages->at(1));
        }
    }
}

std::string name_of_case(const ::testing::TestParamInfo<RandomMsl::ParamType>& info) {
    constexpr const char* languages[] = {"Glsl", "Hlsl", "Spirv"};
    constexpr const char* subjects[] = {"Aggregates", "Interfaces", "Resources"};
    const auto [language, subject] = info.param;
    return std::string(languages[static_cast<size_t>(language)]) + subjects[static_cast<size_t>(subject)];
}

INSTANTIATE_TEST_SUITE_P(, RandomMsl,
                         ::testing::Combine(::testing::Values(RandomLanguage::glsl, RandomLanguage::hlsl,
                                                              RandomLanguage::spirv),
                                            ::testing::Values(RandomSubject::aggregates, RandomSubject::interfaces,
                                                              RandomSubject::resources)),
                         name_of_case);

}  // namespace
}  // namespace planish::air
