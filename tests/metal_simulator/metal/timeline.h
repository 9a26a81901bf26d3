/// The thread that stands for the GPU, and the recorded work that it runs.
#pragma once

#include <mutex>
#include <unordered_set>

#include "metal_simulator/metal/resources.h"

namespace planish::simulator {

/// What one command buffer was told to do.
struct Recording {
    explicit Recording(bool metal4) : is_metal4(metal4) {}
    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;
    ~Recording();

    /// Until the recording goes, Metal 3 retains the object, and on Metal 4 the program must.
    void hold(Object& object);

    bool is_metal4;
    bool has_open_encoder = false;
    uint64_t encoders = 0;
    std::vector<std::function<void()>> steps;
    std::vector<Event> events;
    std::unordered_set<Object*> held;
};

/// An MTLCommandBuffer or an MTL4CommitFeedback.
struct Completion : Object {
    Ref<String> error;
    double end_time = 0;
    std::vector<Handler> handlers;
};

struct Submission {
    std::vector<std::unique_ptr<Recording>> recordings;
    Ref<Completion> completion;
    std::function<void()> on_end;  ///< Called on the GPU's thread, before the recordings go.
};

/// Guards the resources' histories and the residency sets.
std::mutex& tracking_mutex();

/// Checks the work for hazards. It runs later, on another thread, after all that was submitted before it.
void submit(HazardTracker& queue, Submission submission);
bool has_unfinished_write(Resource& resource);
/// Until the last handler has returned and its objects are released.
void wait_until_idle();

}  // namespace planish::simulator
