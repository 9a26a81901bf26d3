#include <cmath>
#include <random>

#include "compiler/glsl/random_program.h"
#include "planish/spirv.h"
#include "shader/random/random_shader.h"
#include "support/device.h"

namespace planish::test {
namespace {

class RandomGlsl : public DeviceTest {
protected:
    struct Results {
        std::vector<int32_t> exact;
        std::vector<float> rounded;
    };

    Results run(RandomLanguage language, const std::string& text, const std::vector<uint32_t>& inputs) {
        // glslang 12 chooses between arrays with OpSelect, which needs SPIR-V 1.4.
        const RandomShader shader{language, {{Stage::compute, text}}, "--target-env vulkan1.2"};
        const ShaderCode code = shader.compile().value().at(0);
        const Result<> valid = validate_spirv(code.spirv);
        EXPECT_TRUE(valid) << valid.error().message;
        const std::vector<uint32_t> zeros(random_program_results);
        const Buffer buffers[] = {buffer({.data = inputs}), buffer({.data = zeros}), buffer({.data = zeros})};
        gpu().set_shader(Stage::compute, device().create_shader(code).value());
        for (const Resource& resource : code.reflection.resources)
            gpu().set_rw_buffer(Stage::compute, resource.slot, buffers[resource.slot]);
        gpu().dispatch(1, 1, 1);
        return {read<int32_t>(buffers[1]), read<float>(buffers[2])};
    }
};

TEST_F(RandomGlsl, GivesTheValuesOfGlslangsSpirv) {
    for (const uint32_t seed : seeds_to_run(4)) {
        const std::string text = random_program(seed);
        std::vector<uint32_t> inputs(random_program_inputs);
        std::generate(inputs.begin(), inputs.end(), std::mt19937(seed));
        const Results ours = run(RandomLanguage::glsl, text, inputs), theirs = run(RandomLanguage::spirv, text, inputs);
        ASSERT_NE(theirs.exact, std::vector<int32_t>(random_program_results)) << "seed " << seed << " wrote nothing";
        for (uint32_t i = 0; i < random_program_results; ++i) {
            ASSERT_EQ(ours.exact[i], theirs.exact[i]) << "seed " << seed << ", exact[" << i << "] of\n" << text;
            // Vulkan allows an error of 2^-11 in a sine, and more in its inverse.
            ASSERT_NEAR(ours.rounded[i], theirs.rounded[i], 1e-3 * (1 + std::abs(theirs.rounded[i])))
                << "seed " << seed << ", rounded[" << i << "] of\n"
                << text;
        }
    }
}

// glslang writes the default first, although the case before it falls into it.
TEST_F(RandomGlsl, AConstantSwitchFallsThrough) {
    const std::string text = R"(#version 450
        layout(local_size_x = 1) in;
        layout(binding = 0) buffer Inputs { int inputs[]; };
        layout(binding = 1) buffer Exact { int exact[]; };
        void main() {
            int which = 0;
            switch (which) {
            case 0: if (inputs[0] > 0) exact[0] = 1;
            default: if (inputs[0] > 1) exact[1] = 2;
            }
        })";
    for (const RandomLanguage language : {RandomLanguage::glsl, RandomLanguage::spirv}) {
        const std::vector<int32_t> exact = run(language, text, {5}).exact;
        EXPECT_THAT(std::vector(exact.begin(), exact.begin() + 2), ::testing::ElementsAre(1, 2));
    }
}

}  // namespace
}  // namespace planish::test
