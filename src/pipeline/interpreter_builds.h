/// The builds of the interpreter. Each is an ordinary shader of the service, so it is shared and cached like any other.
#pragma once

#include <atomic>

#include "interpreter/stages/interface.h"
#include "pipeline/service.h"

namespace planish::pipeline {

/// For the context's thread. All the work is done on the service's workers.
class InterpreterBuilds {
public:
    /// Starts on the standard pair, and then on the pipelines that it is most likely to be drawn with.
    InterpreterBuilds(Service& service, const backend::Device& device);
    ~InterpreterBuilds();

    /// Starts on an interface that is new. Null until it has been translated, unless this is told to wait.
    Result<Shader*> find(const interpreter::Interface& interface, bool wait);

    /// Whether a stage gives the compiled bits on this GPU. Until that is known, it is trusted with draws that test no
    /// depth, where a last bit cannot decide which surface is seen.
    bool trusts(Stage stage, bool depth_tested) const;

private:
    using Translation = std::shared_ptr<Task<Result<std::unique_ptr<Shader>>>>;
    enum class Bits : uint8_t { unchecked, same, different };

    const Translation& start(const interpreter::Interface& interface, Priority priority);
    void recall_verdict();
    void reach_verdict();

    Service& service_;
    const bool software_;
    std::deque<std::pair<interpreter::Interface, Translation>> translations_;
    std::vector<std::shared_ptr<Job>> jobs_;
    std::atomic<PerStage<Bits>> verdict_{};
};

}  // namespace planish::pipeline
