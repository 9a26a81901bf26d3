#include "cache/cache.h"

#include "cache/journal.h"
#include "cache/plan.h"
#include "cache/translations.h"

namespace planish::cache {

Cache::Cache(const CacheDesc& desc, backend::Device& device, std::function<void(const Error&)> on_error)
    : desc_(desc),
      on_error_(on_error ? std::move(on_error) : [](const Error& /*error*/) {}),
      journal_(desc.mode == CacheMode::on ? std::make_unique<Journal>(desc, device) : nullptr) {}

Cache::~Cache() = default;

void Cache::record(std::shared_ptr<const ShaderRecipe> shader) {
    if (journal_) journal_->record(std::move(shader));
}

void Cache::record(PipelineRecipe pipeline) {
    if (journal_) journal_->record(std::move(pipeline));
}

backend::DriverCache* Cache::driver_cache() {
    return journal_.get();
}

std::unique_ptr<PrewarmPlan> Cache::plan() {
    return make_plan(desc_, journal_.get(), on_error_);
}

Result<GlslProgram> Cache::link_glsl(const std::vector<GlslSource>& sources, const GlslDesc& desc) {
    const std::optional<Digest> key = journal_ ? key_of_glsl(sources, desc) : std::nullopt;
    if (!key) return GlslProgram::link(sources, desc);
    if (const auto stored = journal_->find_translation(*key)) {
        if (std::optional<GlslProgram> program = decode_glsl(*stored)) return std::move(*program);
    }
    Result<GlslProgram> program = GlslProgram::link(sources, desc);
    // An included file may have been saved between the two readings of it.
    if (program && (program->includes.empty() || key_of_glsl(sources, desc) == key))
        journal_->store_translation(*key, encode(*program));
    return program;
}

void Cache::hurry() {
    if (journal_) journal_->hurry();
}

Result<> Cache::flush() {
    return journal_ ? journal_->flush() : Result<>();
}

}  // namespace planish::cache
