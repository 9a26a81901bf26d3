#include "pipeline/prewarmer.h"

#include <algorithm>

#include "base/trace.h"

namespace planish::pipeline {
namespace {

/// Enough to occupy every core. The next lot queues behind these, so the plan is read no faster than it compiles.
constexpr int steps_at_a_time = 64;

/// The memory that a compiled object holds: so many bytes, and so many more for each byte of its SPIR-V. No driver
/// tells, and the process's own size would count what the program loads meanwhile.
struct Footprint {
    uint64_t fixed, per_code_byte;

    uint64_t of(uint64_t code_bytes) const { return fixed + per_code_byte * code_bytes; }
};

struct Footprints {
    Footprint shader, linked, whole;
};

/// Measured on lavapipe 22.3, which keeps each shader's IR, and copies it at every link.
constexpr Footprints software_footprints{{160 << 10, 28}, {720 << 10, 64}, {720 << 10, 64}};
/// A GPU's driver keeps machine code, which is about the size of the SPIR-V. Planish has three copies of that.
constexpr Footprints hardware_footprints{{32 << 10, 6}, {32 << 10, 0}, {48 << 10, 2}};

const Footprints& footprints_on(const backend::Device& device) {
    return device.info().software ? software_footprints : hardware_footprints;
}

uint64_t code_bytes_of(const std::shared_ptr<const ShaderRecipe>& recipe) {
    return recipe ? recipe->code->spirv.size() * sizeof(uint32_t) : 0;
}

}  // namespace

bool suits(const backend::Device& device, const PrewarmPlan::Step& step) {
    const auto can_store = [&](const std::shared_ptr<const ShaderRecipe>& shader) {
        return !shader ||
               std::all_of(shader->storage_formats.begin(), shader->storage_formats.end(), [&](Format format) {
                   return format == Format::none || device.support(format).storage ||
                          device.support(format).rw_typed_buffer;
               });
    };
    if (!step.pipeline) return can_store(step.shader);

    const PipelineRecipe& pipeline = *step.pipeline;
    const backend::TargetFormats& targets = pipeline.setup.targets;
    const bool has_targets = targets != backend::TargetFormats{.samples = targets.samples};
    const Result<VertexLayout> layout = make_vertex_layout(device, pipeline.layout);
    return can_store(pipeline.vertex) && can_store(pipeline.pixel) && layout && *layout == pipeline.layout &&
           check_targets(device, targets) && (has_targets || targets.samples == 1);
}

void Prewarmer::start(backend::Device& device, Compiler& compiler, std::unique_ptr<PrewarmPlan> plan,
                      const CacheDesc& desc) {
    device_ = &device;
    compiler_ = &compiler;
    plan_ = std::move(plan);
    started_ = std::chrono::steady_clock::now();
    time_limit_ = desc.prewarm_time;
    room_ = desc.prewarm_bytes;
    post_next();
}

void Prewarmer::post_next() {
    // Waiting for the passing compiles is what keeps their number, and so their memory, to one lot.
    Job::Needs needs;
    for (const Held& held : passing_) needs.push_back(held.job);
    const auto run = [this] {
        release_passing();
        const bool has_more = feed();
        remaining_ = has_more ? plan_->remaining() : 0;
        if (has_more || !passing_.empty()) {
            post_next();
        } else {
            plan_.reset();
        }
        return true;
    };
    const std::shared_ptr<Job> job = next_ = std::make_shared<Task<bool>>(run, std::move(needs));
    compiler_->post(Priority::prewarm, job);
}

void Prewarmer::release_passing() {
    for (const Held& held : passing_) plan_->mark_compiled(held.step);
    passing_.clear();
}

bool Prewarmer::has_time() const {
    return std::chrono::floor<std::chrono::seconds>(std::chrono::steady_clock::now() - started_) < time_limit_;
}

/// False once there is nothing more to start. A recipe that this device refuses is passed over: the program hears why
/// if it ever makes the same.
bool Prewarmer::feed() {
    const auto start = trace::Clock::now();
    bool has_more = true;
    for (int steps = 0; steps < steps_at_a_time; ++steps) {
        // A software rasteriser leaves no driver data, so it gains nothing from a compile that is not held.
        has_more = has_time() && (room_ != 0 || !device_->info().software);
        if (!has_more) break;
        if (room_ == 0) plan_->skip_compiled();
        const std::optional<PrewarmPlan::Step> step = plan_->next();
        if (!step) {
            has_more = plan_->is_held_up();
            break;
        }
        if (!suits(*device_, *step)) continue;
        if (std::optional<Held> held = step->pipeline ? warm(*step->pipeline) : warm(step->shader)) {
            held->step = step->key;
            hold(std::move(*held));
        }
    }
    // Later pipelines use the same shaders, so they are kept for as long as there is room to hold their compiles.
    if (room_ == 0 || !has_more) objects_.clear();
    trace::slice("prewarm", "read recipes", start);
    return has_more;
}

/// Null if there is no recipe, or the device refuses it. Another release may have stored it, with another canonical
/// form, so it goes through the passes again.
const ShaderObject* Prewarmer::prepare(const std::shared_ptr<const ShaderRecipe>& recipe) {
    if (!recipe) return nullptr;
    auto known = objects_.find(recipe);
    if (known == objects_.end()) {
        ShaderObject draft = make_draft(recipe->code, recipe->label);
        draft.constants = recipe->constants;
        draft.storage_formats = recipe->storage_formats;
        known = objects_.emplace(recipe, compiler_->prepare(draft, false, Priority::prewarm)).first;
    }
    return known->second ? &*known->second : nullptr;
}

std::optional<Prewarmer::Held> Prewarmer::warm(const std::shared_ptr<const ShaderRecipe>& recipe) {
    const ShaderObject* object = prepare(recipe);
    if (!object || !object->shared->ahead) return {};
    return Held{object->shared, object->shared->ahead, footprints_on(*device_).shader.of(code_bytes_of(recipe))};
}

std::optional<Prewarmer::Held> Prewarmer::warm(const PipelineRecipe& recipe) {
    const ShaderObject *vertex = prepare(recipe.vertex), *pixel = prepare(recipe.pixel);
    if (!vertex || (recipe.pixel && !pixel)) return {};
    const std::shared_ptr<Build> build = compiler_->start(recipe, {vertex, pixel}, Priority::prewarm);
    if (!build) return {};
    const Footprint& footprint = build->links ? footprints_on(*device_).linked : footprints_on(*device_).whole;
    return Held{build, build->first, footprint.of(code_bytes_of(recipe.vertex) + code_bytes_of(recipe.pixel))};
}

void Prewarmer::hold(Held held) {
    const bool fits = held.bytes < room_;
    room_ = fits ? room_ - held.bytes : 0;
    (fits ? resident_ : passing_).push_back(std::move(held));
}

}  // namespace planish::pipeline
