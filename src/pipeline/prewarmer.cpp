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
    modules_.clear();
    trace::slice("prewarm", "read recipes", start);
    return has_more;
}

const Result<Module>& Prewarmer::share(const std::shared_ptr<const ShaderRecipe>& recipe) {
    const auto known = modules_.find(recipe);
    return known != modules_.end() ? known->second
                                   : modules_.emplace(recipe, recipe ? make(*recipe) : Module{}).first->second;
}

Result<Module> Prewarmer::make(const ShaderRecipe& recipe) {
    Module module = make_module(recipe.code, recipe.label);
    // Another release may have stored it, whose canonical form numbered things differently.
    for (const Option& option : module.canonical->reflection.options) {
        for (const Option& stored : recipe.code->reflection.options) {
            const auto is_its = [&](const backend::Constant& each) { return each.id == stored.id; };
            const auto given = std::find_if(recipe.constants.begin(), recipe.constants.end(), is_its);
            if (stored.name == option.name && given != recipe.constants.end())
                module.constants.push_back({option.id, given->bits});
        }
    }
    for (const uint32_t resource : module.given_resources) {
        if (resource < recipe.storage_formats.size())
            module.storage_formats.push_back(recipe.storage_formats[resource]);
    }
    if (auto shared = compiler_->share(module, Priority::prewarm); !shared) return shared.error();
    return module;
}

std::optional<Prewarmer::Held> Prewarmer::warm(const std::shared_ptr<const ShaderRecipe>& recipe) {
    const Result<Module>& module = share(recipe);
    if (!module || !module->distinct->ahead) return {};
    return Held{module->distinct, module->distinct->ahead, footprints_on(*device_).shader.of(code_bytes_of(recipe))};
}

std::optional<Prewarmer::Held> Prewarmer::warm(const PipelineRecipe& recipe) {
    const Result<Module>&vertex = share(recipe.vertex), &pixel = share(recipe.pixel);
    const auto usable = [](const Result<Module>& module) {
        return module && !(module->shader && module->shader->needs_storage_formats);
    };
    if (!usable(vertex) || !usable(pixel)) return {};
    const Module* pixel_or_null = recipe.pixel ? &*pixel : nullptr;
    const auto desc = describe_pipeline(*device_, *vertex, pixel_or_null, &recipe.layout, recipe.blend, recipe.setup,
                                        recipe.zero_strides);
    if (!desc) return {};
    const std::shared_ptr<Build> build = compiler_->build(*desc, *vertex, pixel_or_null);
    compiler_->post(Priority::prewarm, build->first);
    const Footprint& footprint = build->links ? footprints_on(*device_).linked : footprints_on(*device_).whole;
    return Held{build, build->first, footprint.of(code_bytes_of(recipe.vertex) + code_bytes_of(recipe.pixel))};
}

void Prewarmer::hold(Held held) {
    const bool fits = held.bytes < room_;
    room_ = fits ? room_ - held.bytes : 0;
    (fits ? resident_ : passing_).push_back(std::move(held));
}

}  // namespace planish::pipeline
