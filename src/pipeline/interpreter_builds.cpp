#include "pipeline/interpreter_builds.h"

#include <algorithm>

#include "backend/driver_cache.h"
#include "interpreter/stages/wiring.h"

namespace planish::pipeline {
namespace {

/// Each takes longer to compile than the shaders that it stands in for, so it pays only if many share it.
constexpr size_t max_builds = 32;

using Builds = std::vector<std::shared_ptr<Build>>;

/// Where pipelines are linked, the first two make every other format and blend state quick.
Builds start_common_pipelines(Compiler& compiler, const backend::Device& device, const ShaderObject& vertex,
                              const ShaderObject& pixel) {
    Builds builds;
    const auto start = [&](const ShaderObject* with, Format color, Format depth, const TargetBlend& blend) {
        const auto desc = describe_pipeline(device, {&vertex, with}, nullptr, {{blend}}, {{{color}, depth}});
        if (!desc) return;
        const Build& build = *builds.emplace_back(compiler.build(*desc, {&vertex, with}));
        const Priority priority = builds.size() == 1 ? Priority::created : Priority::stand_in;
        compiler.post(priority, build.first);
        if (build.link_preparation) compiler.post(priority, build.link_preparation);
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

/// The cache keeps its entries apart for each GPU, system and release of Planish.
Digest verdict_key() {
    return Hasher().add(std::string_view("interpreter agreement")).finish();
}

}  // namespace

InterpreterBuilds::InterpreterBuilds(Service& service, const backend::Device& device)
    : service_(service), software_(device.info().software) {
    // The pixel stage is the slower to compile.
    const Translation pixel = start(interpreter::standard_interface(Stage::pixel), Priority::created);
    const Translation vertex = start(interpreter::standard_interface(Stage::vertex), Priority::created);
    const auto start_pipelines = [&service, &device, vertex, pixel] {
        if (!vertex->value() || !pixel->value()) return Builds();
        return start_common_pipelines(service.compiler(), device, *(*vertex->value())->object,
                                      *(*pixel->value())->object);
    };
    jobs_.push_back(std::make_shared<Task<Builds>>(start_pipelines, Job::Needs{vertex, pixel}));
    if (service.check_interpreter) {
        const auto recall = make_job([this] { recall_verdict(); });
        jobs_.insert(jobs_.end(), {recall, make_job([this] { reach_verdict(); }, {recall, jobs_.front()})});
    } else {
        verdict_ = {Bits::same, Bits::same};
    }
    for (const std::shared_ptr<Job>& job : jobs_) service.compiler().post(Priority::created, job);
}

// A job that has begun calls the service, so it must end before that is destroyed.
InterpreterBuilds::~InterpreterBuilds() {
    std::vector<std::weak_ptr<Job>> jobs(jobs_.begin(), jobs_.end());
    for (const auto& [interface, translation] : translations_) jobs.emplace_back(translation);
    jobs_.clear();
    translations_.clear();
    for (const std::weak_ptr<Job>& job : jobs) {
        if (const auto running = job.lock()) service_.compiler().wait(*running);
    }
}

const InterpreterBuilds::Translation& InterpreterBuilds::start(const interpreter::Interface& interface,
                                                               Priority priority) {
    const auto create = [this, interface, priority]() -> Result<std::unique_ptr<Shader>> {
        auto code = translate(interface, software_);
        if (!code) return code.error();
        ShaderObject draft = make_draft(std::make_shared<ShaderCode>(std::move(*code)), "interpreter");
        draft.interpreter = true;
        Result<ShaderObject> object = service_.compiler().prepare(draft, false, priority);
        if (!object) return object.error();
        return std::make_unique<Shader>(std::make_shared<ShaderObject>(std::move(*object)));
    };
    const Translation& translation =
        translations_.emplace_back(interface, std::make_shared<Translation::element_type>(create)).second;
    service_.compiler().post(priority, translation);
    return translation;
}

Result<Shader*> InterpreterBuilds::find(const interpreter::Interface& interface, bool wait) {
    const auto known = std::find_if(translations_.begin(), translations_.end(),
                                    [&](const auto& each) { return each.first == interface; });
    if (known == translations_.end() && translations_.size() >= max_builds && !wait)
        return Error{ErrorCode::unsupported_feature, "it needs another build of the interpreter, and there are enough"};
    const Translation& translation =
        known == translations_.end() ? start(interface, Priority::stand_in) : known->second;
    if (wait) {
        service_.compiler().post(Priority::waiting, translation);
        service_.compiler().wait(*translation);
    }
    if (!translation->ready()) return static_cast<Shader*>(nullptr);
    if (!translation->value()) return translation->value().error();
    return translation->value()->get();
}

void InterpreterBuilds::recall_verdict() {
    backend::DriverCache* cache = service_.cache().driver_cache();
    const auto stored = cache ? cache->load(verdict_key()) : std::nullopt;
    if (!stored || stored->size() != sizeof(PerStage<Bits>)) return;
    PerStage<Bits> verdict{};
    std::transform(stored->begin(), stored->end(), verdict.begin(), [](std::byte byte) { return Bits(byte); });
    verdict_ = verdict;
}

/// A check that cannot be made is tried again in the next run.
void InterpreterBuilds::reach_verdict() {
    if (verdict_.load()[Stage::vertex] != Bits::unchecked) return;
    const Result<InterpreterAgreement> found = service_.check_interpreter();
    if (!found) return;
    const auto bits = [](const std::string& difference) { return difference.empty() ? Bits::same : Bits::different; };
    const PerStage<Bits> verdict{bits(found->vertex), bits(found->pixel)};
    verdict_ = verdict;
    const std::span<const std::byte> bytes = std::as_bytes(std::span(verdict.data(), verdict.size()));
    if (backend::DriverCache* cache = service_.cache().driver_cache())
        cache->store(verdict_key(), {bytes.begin(), bytes.end()});
}

bool InterpreterBuilds::trusts(Stage stage, bool depth_tested) const {
    const Bits bits = verdict_.load()[stage];
    return bits == Bits::same || (bits == Bits::unchecked && !depth_tested);
}

}  // namespace planish::pipeline
