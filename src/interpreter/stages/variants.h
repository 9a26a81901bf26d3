/// The builds of the interpreter. Each is an ordinary shader of the service, so it is shared and cached like any other.
#pragma once

#include "interpreter/stages/interface.h"
#include "pipeline/service.h"

namespace planish::interpreter {

/// For the context's thread. All the work is done on the service's workers.
class Variants {
public:
    /// Starts on the standard pair, and then on the pipelines that it is most likely to be drawn with.
    Variants(pipeline::Service& service, const backend::Device& device);
    ~Variants();

    /// Starts on an interface that is new. Null until it has been translated, unless this is told to wait.
    Result<pipeline::Shader*> find(const Interface& interface, bool wait);

private:
    using Translation = std::shared_ptr<Task<Result<std::unique_ptr<pipeline::Shader>>>>;

    const Translation& start(const Interface& interface, Priority priority);

    pipeline::Service& service_;
    std::deque<std::pair<Interface, Translation>> translations_;
    std::shared_ptr<Job> pipelines_;
};

}  // namespace planish::interpreter
