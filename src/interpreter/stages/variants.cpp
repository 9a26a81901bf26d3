#include "interpreter/stages/variants.h"

#include <algorithm>

#include "interpreter/stages/wiring.h"

namespace planish::interpreter {
namespace {

/// Each takes longer to compile than the shaders that it stands in for, so it pays only if many share it.
constexpr size_t max_variants = 32;

using Builds = std::vector<std::shared_ptr<pipeline::Build>>;

/// Where pipelines are linked, the first two make every other format and blend state quick.
Builds start_common_pipelines(pipeline::Compiler& compiler, const backend::Device& device,
                              const pipeline::Module& vertex, const pipeline::Module& pixel) {
    Builds builds;
    const auto start = [&](const pipeline::Module* with, Format color, Format depth, const TargetBlend& blend) {
        const auto desc = pipeline::describe_pipeline(device, vertex, with, nullptr, {{blend}}, {{{color}, depth}});
        if (!desc) return;
        const pipeline::Build& build = *builds.emplace_back(compiler.build(*desc, vertex, with));
        compiler.post(builds.size() == 1 ? Priority::created : Priority::optimise,
                      build.groundwork ? build.groundwork : build.first);
    };
    start(&pixel, Format::rgba8_unorm, Format::none, {});
    start(nullptr, Format::rgba8_unorm, Format::d32_float, {});
    if (device.info().fast_linking) return builds;

    constexpr BlendEquation over{BlendFactor::src_alpha, BlendFactor::inv_src_alpha};
    for (const Format color : {Format::rgba8_unorm, Format::bgra8_unorm}) {
        for (const Format depth : {Format::none, Format::d32_float}) {
            for (const TargetBlend& blend : {TargetBlend{}, {over}, {over, over}}) start(&pixel, color, depth, blend);
        }
    }
    return builds;
}

}  // namespace

Variants::Variants(pipeline::Service& service, const backend::Device& device) : service_(service) {
    // The pixel stage is the slower to compile.
    const Translation pixel = start(standard_interface(Stage::pixel), Priority::created);
    const Translation vertex = start(standard_interface(Stage::vertex), Priority::created);
    const auto start_pipelines = [&service, &device, vertex, pixel] {
        if (!vertex->value() || !pixel->value()) return Builds();
        return start_common_pipelines(service.compiler(), device, *(*vertex->value())->module,
                                      *(*pixel->value())->module);
    };
    pipelines_ = std::make_shared<Task<Builds>>(start_pipelines, Job::Needs{vertex, pixel});
    service.compiler().post(Priority::created, pipelines_);
}

// A job that has begun calls the service, so it must end before that is destroyed.
Variants::~Variants() {
    std::vector<std::weak_ptr<Job>> jobs{pipelines_};
    for (const auto& [interface, translation] : translations_) jobs.emplace_back(translation);
    pipelines_.reset();
    translations_.clear();
    for (const std::weak_ptr<Job>& job : jobs) {
        if (const auto running = job.lock()) service_.compiler().wait(*running);
    }
}

const Variants::Translation& Variants::start(const Interface& interface, Priority priority) {
    const auto create = [&service = service_, interface, priority]() -> Result<std::unique_ptr<pipeline::Shader>> {
        auto code = translate(interface);
        if (!code) return code.error();
        auto shader = service.create_interpreter(std::move(*code), priority);
        if (!shader) return shader.error();
        return std::make_unique<pipeline::Shader>(std::move(*shader));
    };
    const Translation& translation =
        translations_.emplace_back(interface, std::make_shared<Translation::element_type>(create)).second;
    service_.compiler().post(priority, translation);
    return translation;
}

Result<pipeline::Shader*> Variants::find(const Interface& interface, bool wait) {
    const auto known = std::find_if(translations_.begin(), translations_.end(),
                                    [&](const auto& each) { return each.first == interface; });
    if (known == translations_.end() && translations_.size() >= max_variants && !wait)
        return Error{ErrorCode::unsupported_feature, "it needs another build of the interpreter, and there are enough"};
    const Translation& translation =
        known == translations_.end() ? start(interface, Priority::optimise) : known->second;
    if (wait) {
        service_.compiler().post(Priority::waiting, translation);
        service_.compiler().wait(*translation);
    }
    if (!translation->ready()) return static_cast<pipeline::Shader*>(nullptr);
    if (!translation->value()) return translation->value().error();
    return translation->value()->get();
}

}  // namespace planish::interpreter
