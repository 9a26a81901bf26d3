/// What library.cpp loads and execution.cpp runs.
#pragma once

#include <mutex>

#include "metal_simulator/msl/library.h"

namespace planish::air {

struct LoadedFunction {
    std::vector<Program> linked;
    std::shared_ptr<void> code;
    void (*run)(void* frame) = nullptr;
    Function function;
    bool in_lockstep = false;
    std::span<std::byte> threadgroup_memory;  ///< In the code's own data, so threadgroups take turns.
    mutable std::mutex threadgroup_turn;
};

}  // namespace planish::air
