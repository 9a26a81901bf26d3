#include "script.h"

#include <gtest/gtest.h>

#include <set>
#include <tuple>

#include "planish/shader.h"

namespace planish::bench {
namespace {

TEST(StutterScript, HasThePublishedCountsAndAnotherTitleThatSharesSeventyPercent) {
    std::set<std::string> both;
    for (const bool other_title : {false, true}) {
        const Script script = write_script(other_title);
        std::set<std::string> drawn;
        std::set<std::tuple<uint32_t, uint32_t, Blending>> pipelines;
        for (const Script::Pipeline& pipeline : script.pipelines) {
            pipelines.emplace(pipeline.vertex, pipeline.pixel, pipeline.blending);
            for (const uint32_t index : {pipeline.vertex, pipeline.pixel}) {
                const Script::Shader& shader = script.shaders[index];
                drawn.insert(shader_digest(ShaderSource::parse(shader.hlsl)->compile("main", shader.stage).value()));
            }
        }
        EXPECT_EQ(drawn.size(), 43);
        EXPECT_EQ(pipelines.size(), 63);
        both.merge(drawn);
    }
    EXPECT_EQ(both.size(), 43 + 13);
}

}  // namespace
}  // namespace planish::bench
