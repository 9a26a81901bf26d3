#include "shader_test/runner.h"

#include <fmt/core.h>

#include <map>
#include <optional>

#include "compiler/hlsl/preprocessed.h"
#include "shader_test/compile.h"
#include "shader_test/renderer.h"

namespace planish::shader_test {
namespace {

/// Why the probes after a draw or dispatch cannot be judged by their values. At most one field is set.
struct Obstacle {
    SkipReason skip;
    std::string failure;

    explicit operator bool() const { return !skip.empty() || !failure.empty(); }
};

struct CurrentShader {
    const SetShader* section = nullptr;
    uint32_t line = 0;
    std::optional<Compilation> compilation;
    Shader handle;
};

class Runner {
public:
    Runner(const Script& script, const Device* device, ErrorQueue& errors, Report& report)
        : script_(script), device_(device), errors_(errors), report_(report) {}

    void run() {
        attempt([&] {
            if (device_) renderer_.emplace(*device_);
        });
        for (const Step& step : script_.steps) {
            line_ = step.line;
            if (!std::holds_alternative<Probe>(step.action)) readbacks_.clear();
            attempt([&] { std::visit([&](const auto& action) { perform(action); }, step.action); });
        }
        attempt([&] { renderer_.reset(); });
    }

private:
    void fail(std::string_view message) { report_.fail(script_.path, line_, message); }
    void skip(SkipReason reason) { report_.skip(script_.path, line_, reason); }

    template <typename Work>
    void attempt(const Work& work) {
        try {
            work();
        } catch (const StepError& error) {
            fail(error.what());
        }
        for (const Error& error : errors_.take()) fail(error.message);
    }

    template <typename State>
    void perform(const State& step) {
        if (renderer_) renderer_->apply(step);
    }

    void perform(const Malformed& step) { fail(step.message); }
    void perform(const RemoveShader& step) { shaders_.erase(step.stage); }
    void perform(const SkippedCheck& step) { skip(step.reason); }

    void perform(const SetMissingState& step) {
        missing_states_[step.state] = step.reason;
        if (step.reason.empty()) missing_states_.erase(step.state);
    }

    void perform(const Require& step) {
        options_ = step;
        // A shader is compiled with the options that hold where it is used.
        for (auto& shader : shaders_) shader.second = {shader.second.section, shader.second.line};
    }

    void perform(const SetShader& step) {
        CurrentShader shader{&step, line_};
        if (step.unchecked.empty()) {
            shader.compilation = compile(step, options_, script_.path);
            judge(*shader.compilation, step.must_fail);
        } else if (step.must_fail) {
            skip(step.unchecked);
        }
        if (step.stage) shaders_[*step.stage] = std::move(shader);
    }

    void perform(const Preprocess& step) {
        const Result<std::string> text = test::preprocess_to_text(step.source, {}, script_.path);
        if (!text) return step.must_fail ? report_.pass() : fail("expected no error, got:\n" + text.error().message);
        if (step.must_fail) return fail("expected an error, got: " + *text);
        const bool passes = text->find("pass") != std::string::npos && text->find("fail") == std::string::npos;
        return passes ? report_.pass() : fail("expected 'pass' and no 'fail', got: " + *text);
    }

    void judge(const Compilation& compilation, bool must_fail) {
        switch (compilation.outcome) {
        case Compilation::Outcome::compiled:
            if (must_fail) fail("expected an error, but the shader compiles");
            return;
        case Compilation::Outcome::rejected:
            return must_fail ? report_.pass() : fail("expected the shader to compile, got:\n" + compilation.message);
        case Compilation::Outcome::needs_doubles: return skip(skip::wide_types);
        case Compilation::Outcome::needs_patches: return must_fail ? report_.pass() : skip(skip::tessellation);
        case Compilation::Outcome::invalid_spirv:
            return fail(fmt::format("expected {}, got invalid SPIR-V:\n{}", must_fail ? "an error" : "a shader",
                                    compilation.message));
        }
    }

    /// Makes the stages' shaders ready, or sets obstacle_. A stage that has none is left to the device to judge.
    bool prepare(std::initializer_list<Stage> stages, SkipReason reason) {
        obstacle_ = {reason};
        for (const Stage stage : stages) {
            const SetShader* section = shaders_[stage].section;
            if (!obstacle_ && section) obstacle_.skip = section->unusable;
        }
        for (const Stage stage : stages) {
            if (!obstacle_ && shaders_[stage].section) prepare(shaders_[stage]);
        }
        return !obstacle_ && renderer_;
    }

    void prepare(CurrentShader& shader) {
        if (!shader.compilation) shader.compilation = compile(*shader.section, options_, script_.path);
        if (shader.compilation->outcome == Compilation::Outcome::needs_doubles) {
            obstacle_.skip = skip::wide_types;
        } else if (shader.compilation->outcome != Compilation::Outcome::compiled) {
            obstacle_.failure = fmt::format("needs the shader of line {}, which does not compile", shader.line);
        } else if (renderer_ && !shader.handle) {
            const std::string label = fmt::format("{}:{}", script_.path, shader.line);
            const Result<Shader> created = renderer_->create_shader(shader.compilation->code, label);
            if (created) {
                if (shader.line && shader.section->stage != Stage::compute) report_.note_drawn(label);
                shader.handle = *created;
            } else if (created.error().code == ErrorCode::unsupported_feature && !options_.optional_feature.empty()) {
                obstacle_.skip = options_.optional_feature;
            } else {
                obstacle_.failure = created.error().message;
            }
        }
    }

    void perform(const Draw& step) {
        const SkipReason reason = missing_states_.empty() ? step.skip : missing_states_.begin()->second;
        if (prepare({Stage::vertex, Stage::geometry, Stage::pixel}, reason)) {
            renderer_->draw(step, shaders_[Stage::vertex].handle, shaders_[Stage::geometry].handle,
                            shaders_[Stage::pixel].handle);
        }
    }

    void perform(const Dispatch& step) {
        if (prepare({Stage::compute}, {})) renderer_->dispatch(step, shaders_[Stage::compute].handle);
    }

    void perform(const Probe& probe) {
        if (!obstacle_.skip.empty()) return skip(obstacle_.skip);
        if (!obstacle_.failure.empty()) return fail(obstacle_.failure);
        if (!renderer_) return skip(skip::compile_only);
        const std::pair key(probe.name, probe.slice);
        if (!readbacks_.contains(key)) readbacks_.emplace(key, renderer_->read(probe.name, probe.slice));
        const std::string mismatch = find_mismatch(probe, readbacks_.at(key));
        return mismatch.empty() ? report_.pass() : fail(mismatch);
    }

    const Script& script_;
    const Device* device_;
    ErrorQueue& errors_;
    Report& report_;
    std::optional<Renderer> renderer_;
    uint32_t line_ = 0;
    Require options_;
    std::map<Stage, CurrentShader> shaders_;
    std::map<std::string_view, SkipReason> missing_states_;
    Obstacle obstacle_;
    std::map<std::pair<ResourceName, uint32_t>, Readback> readbacks_;  ///< Shared by a run of probes.
};

}  // namespace

void run(const Script& script, const Device* device, ErrorQueue& errors, Report& report) {
    Runner(script, device, errors, report).run();
}

}  // namespace planish::shader_test
