#pragma once

#include "metal_simulator/simulator.h"

namespace planish::test {

/// Holds a setting of the simulator until the end of the scope.
template <typename T>
class Staged {
public:
    Staged(std::atomic<T>& setting, T value) : setting_(setting), before_(setting.exchange(value)) {}
    ~Staged() { setting_ = before_; }

private:
    std::atomic<T>& setting_;
    T before_;
};

}  // namespace planish::test
