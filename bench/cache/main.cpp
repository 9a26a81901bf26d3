// bench-cache [--json]: what the cache costs at 100,000 recipes, beside what a program would do without it.
#include <fmt/core.h>

#include <cstring>

#include "base/file.h"
#include "cache/cache.h"
#include "report.h"
#include "support/scratch.h"

namespace planish::bench {
namespace {

constexpr int shader_count = 10'000, pipeline_count = 90'000, runs = 15;

template <typename Work>
double median_of(Work work) {
    std::vector<double> samples(runs);
    for (double& sample : samples) sample = work();
    return median(samples);
}

std::string lit_hlsl(int variant) {
    return fmt::format(R"(
        Texture2D albedo; SamplerState filter; float3 light; float4 fog;
        float4 main(float4 position : SV_Position, float2 uv : TEXCOORD0, float3 normal : NORMAL) : SV_Target {{
            float4 color = albedo.Sample(filter, uv) * saturate(dot(normalize(normal), light) + {}.0 / 65536);
            return lerp(color, fog, smoothstep(0.5, 1, position.z));
        }})",
                       variant);
}

ShaderCode translate(const std::string& hlsl, Stage stage) {
    return ShaderSource::parse(hlsl).value().compile("main", stage).value();
}

std::shared_ptr<const cache::ShaderRecipe> shader_recipe(const std::string& hlsl, Stage stage) {
    return std::make_shared<cache::ShaderRecipe>(
        cache::ShaderRecipe{std::make_shared<ShaderCode>(translate(hlsl, stage))});
}

void fill(const CacheDesc& desc, backend::Device& device) {
    cache::Cache cache(desc, device, {});
    cache::PipelineRecipe recipe{shader_recipe("float4 main() : SV_Position { return 0; }", Stage::vertex)};
    recipe.setup.targets.colors[0] = Format::rgba8_unorm;
    for (int shader = 0; shader < shader_count; ++shader) {
        recipe.pixel = shader_recipe(lit_hlsl(shader), Stage::pixel);
        for (recipe.blend.sample_mask = 0; recipe.blend.sample_mask < pipeline_count / shader_count;
             ++recipe.blend.sample_mask)
            cache.record(recipe);
    }
    cache.flush().value();
}

/// The peer is a flat list: the least that it must do is read it and check it.
void measure_opening(CacheDesc desc, backend::Device& device, const test::Scratch& scratch,
                     std::vector<Figure>& figures) {
    scratch.write("flat", export_cache(desc.folder, desc.title).value().bytes);
    const double flat = median_of([&] {
        return seconds([&] {
            const std::string bytes = read_file(scratch.path("flat"), SIZE_MAX - 1).value();
            digest_of(std::as_bytes(std::span(bytes)));
        });
    });
    const auto to_first_shader = [&] {
        std::optional<cache::Cache> cache;
        std::unique_ptr<cache::PrewarmPlan> plan;
        return seconds([&] {
            plan = cache.emplace(desc, device, nullptr).plan();
            if (!plan->next()) std::abort();
        });
    };
    figures.push_back(
        {"open 100,000 recipes, to the first shader", median_of(to_first_shader) * 1e3, flat * 1e3, "ms"});
    desc.title = "new";
    figures.push_back({"the same for a new title", median_of(to_first_shader) * 1e3, flat * 1e3, "ms"});
}

void measure_translation(const CacheDesc& desc, backend::Device& device, std::vector<Figure>& figures) {
    const std::vector<GlslSource> glsl{
        {"varying vec2 uv; varying vec3 normal; void main() { uv = gl_MultiTexCoord0.xy;"
         " normal = gl_NormalMatrix * gl_Normal; gl_Position = ftransform(); }",
         Stage::vertex},
        {"uniform sampler2D albedo; uniform vec3 light; varying vec2 uv; varying vec3 normal;"
         " void main() { gl_FragColor = texture2D(albedo, uv) * max(dot(normalize(normal), light), 0.0); }",
         Stage::pixel}};
    const auto link = [&] { return seconds([&] { GlslProgram::link(glsl).value(); }); };
    const double first_link = link();
    cache::Cache(desc, device, {}).link_glsl(glsl, {}).value();

    std::optional<cache::Cache> cache;
    const auto find = [&] { return seconds([&] { cache.value().link_glsl(glsl, {}).value(); }); };
    const double first_find = seconds([&] { cache.emplace(desc, device, nullptr); }) + find();
    figures.push_back({"first GLSL program: opened and found, or linked", first_find * 1e3, first_link * 1e3, "ms"});
    figures.push_back({"later GLSL program: found, or linked", median_of(find) * 1e6, median_of(link) * 1e6, "us"});
}

}  // namespace

int run(int argc, char** argv) {
    const bool json = argc == 2 && std::strcmp(argv[1], "--json") == 0;
    if (argc > 1 && !json) return fmt::print(stderr, "usage: bench-cache [--json]\n"), 2;

    const test::Scratch scratch;
    const CacheDesc desc{.folder = scratch.path("cache"), .title = "large"};
    const auto device = backend::create_device({}).value();
    std::vector<Figure> figures;
    fill(desc, *device);
    measure_opening(desc, *device, scratch, figures);
    measure_translation(desc, *device, figures);
    print_report(figures, json);
    return 0;
}

}  // namespace planish::bench
