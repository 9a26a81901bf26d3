#pragma once

#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "planish/device.h"
#include "shader_test/report.h"
#include "shader_test/script.h"

namespace planish::shader_test {

/// Holds what DeviceDesc::on_error receives, on any thread, until it can be laid to a step.
class ErrorQueue {
public:
    void push(const Error& error) {
        const std::lock_guard lock(mutex_);
        errors_.push_back(error);
    }

    std::vector<Error> take() {
        const std::lock_guard lock(mutex_);
        return std::exchange(errors_, {});
    }

private:
    std::mutex mutex_;
    std::vector<Error> errors_;
};

/// Runs every step and reports every check. Without a device, shaders are compiled and probes are skipped.
void run(const Script& script, const Device* device, ErrorQueue& errors, Report& report);

}  // namespace planish::shader_test
