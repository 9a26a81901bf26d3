/// Libraries, and the functions that pipelines take from them.
#pragma once

#include "metal_simulator/msl/library.h"
#include "metal_simulator/objc/foundation.h"

namespace planish::simulator {

/// An MTLFunction or an MTL4FunctionDescriptor.
struct FunctionSource : Object {
    virtual Result<air::Program> load() const = 0;
};

/// Counts a compile. While Settings::compile_times is on, the scope lasts as long as Apple's compiler takes.
class CompileTime {
public:
    CompileTime(std::atomic<uint64_t>& count, std::chrono::microseconds duration);
    CompileTime(const CompileTime&) = delete;
    CompileTime& operator=(const CompileTime&) = delete;
    ~CompileTime();

private:
    Clock::time_point end_;
};

void define_libraries();

}  // namespace planish::simulator
