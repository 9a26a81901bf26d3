// The expected names, offsets and counts are from sections 7.3.1 and 7.6.2.2 of OpenGL 4.6.
#include <gmock/gmock.h>

#include "planish/glsl.h"

namespace planish::test {
namespace {

using ::testing::ElementsAre;

std::vector<ProgramResource> resources_of(const std::vector<GlslSource>& sources, ProgramInterface interface) {
    std::vector<ProgramResource> all = program_resources(GlslProgram::link(sources).value().reflection);
    std::erase_if(all, [&](const ProgramResource& one) { return one.interface != interface; });
    return all;
}

template <typename T>
std::vector<T> column_of(const std::vector<ProgramResource>& resources, T ProgramResource::*member) {
    std::vector<T> values;
    values.reserve(resources.size());
    for (const ProgramResource& resource : resources) values.push_back(resource.*member);
    return values;
}

TEST(GlslResources, UniformsHaveTheirLocationsTypesAndStages) {
    const auto uniforms =
        resources_of({{R"(#version 430
        struct Light { vec3 colour; float gain[2]; };
        layout(location = 5) uniform Light lights[2];
        layout(location = 0) uniform float unread;
        uniform mat2x3 grid[2][3];
        void main() { gl_Position = vec4(lights[1].colour + grid[1][2][0], 1); })"},
                      {"#version 430\nuniform mat2x3 grid[2][3]; out vec3 c; void main() { c = grid[0][0][0]; }"}},
                     ProgramInterface::uniform);
    EXPECT_THAT(column_of(uniforms, &ProgramResource::name),
                ElementsAre("lights[0].colour", "lights[0].gain[0]", "lights[1].colour", "lights[1].gain[0]",
                            "grid[0][0]", "grid[1][0]"));
    EXPECT_THAT(column_of(uniforms, &ProgramResource::location), ElementsAre(5, 6, 8, 9, 11, 14));
    EXPECT_THAT(column_of(uniforms, &ProgramResource::array_size), ElementsAre(1, 2, 1, 2, 3, 3));
    EXPECT_THAT(column_of(uniforms, &ProgramResource::stages), ElementsAre(1, 1, 1, 1, 3, 3));
    constexpr uint32_t gl_float = 0x1406, gl_float_vec3 = 0x8B51, gl_float_mat2x3 = 0x8B65;
    EXPECT_THAT(column_of(uniforms, &ProgramResource::type),
                ElementsAre(gl_float_vec3, gl_float, gl_float_vec3, gl_float, gl_float_mat2x3, gl_float_mat2x3));
}

TEST(GlslResources, BlocksHaveTheirLayouts) {
    const std::vector<GlslSource> sources{{R"(#version 430
        layout(local_size_x = 1) in;
        layout(std140, binding = 2) uniform Frame { float time; layout(row_major) mat2x3 turn; vec2 taps[3]; } frames[2];
        struct Item { vec2 at; float mass[3]; };
        layout(std430) buffer Items { uint count; Item items[]; };
        layout(binding = 1, offset = 8) uniform atomic_uint tally[2];
        void main() { items[count].at = frames[1].taps[atomicCounter(tally[1])]; })"}};
    const auto blocks = resources_of(sources, ProgramInterface::uniform_block);
    EXPECT_THAT(column_of(blocks, &ProgramResource::name), ElementsAre("Frame[0]", "Frame[1]"));
    EXPECT_THAT(column_of(blocks, &ProgramResource::binding), ElementsAre(2, 3));
    EXPECT_EQ(blocks.at(0).buffer_data_size, 112U);
    EXPECT_THAT(blocks.at(0).active_variables, ElementsAre(0, 1, 2));

    const auto uniforms = resources_of(sources, ProgramInterface::uniform);
    EXPECT_THAT(column_of(uniforms, &ProgramResource::name),
                ElementsAre("Frame.time", "Frame.turn", "Frame.taps[0]", "tally[0]"));
    EXPECT_THAT(column_of(uniforms, &ProgramResource::offset), ElementsAre(0, 16, 64, 8));
    EXPECT_THAT(column_of(uniforms, &ProgramResource::array_stride), ElementsAre(0, 0, 16, 4));
    EXPECT_THAT(column_of(uniforms, &ProgramResource::matrix_stride), ElementsAre(0, 16, 0, 0));
    EXPECT_THAT(column_of(uniforms, &ProgramResource::row_major), ElementsAre(false, true, false, false));
    EXPECT_EQ(resources_of(sources, ProgramInterface::atomic_counter_buffer).at(0).buffer_data_size, 16U);

    const auto members = resources_of(sources, ProgramInterface::buffer_variable);
    EXPECT_THAT(column_of(members, &ProgramResource::name), ElementsAre("count", "items[0].at", "items[0].mass[0]"));
    EXPECT_THAT(column_of(members, &ProgramResource::offset), ElementsAre(0, 8, 16));
    EXPECT_THAT(column_of(members, &ProgramResource::top_level_array_size), ElementsAre(1, 0, 0));
    EXPECT_THAT(column_of(members, &ProgramResource::top_level_array_stride), ElementsAre(0, 24, 24));
}

TEST(GlslResources, InputsAndOutputsAreThoseOfTheTwoEnds) {
    const std::vector<GlslSource> sources{{"#version 330\nlayout(location = 3) in mat2 m; out float v; void main() { v "
                                           "= m[1].x; gl_Position = vec4(gl_VertexID); }"},
                                          {"#version 330\nin float v; layout(location = 0, index = 1) out vec4 second; "
                                           "void main() { second = vec4(v); }"}};
    const auto inputs = resources_of(sources, ProgramInterface::input);
    EXPECT_THAT(column_of(inputs, &ProgramResource::name), ElementsAre("m", "gl_VertexID"));
    EXPECT_THAT(column_of(inputs, &ProgramResource::location), ElementsAre(3, -1));
    EXPECT_THAT(column_of(resources_of(sources, ProgramInterface::output), &ProgramResource::location_index),
                ElementsAre(1));
}

}  // namespace
}  // namespace planish::test
