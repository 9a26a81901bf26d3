/// What one of doctor's checks works with, and what it finds.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "first_error.h"
#include "planish/device.h"

namespace planish::cli {

enum class CheckVerdict : uint8_t { failed, ok, not_tried };

struct CheckResult {
    CheckVerdict verdict = CheckVerdict::failed;
    std::string reason;  ///< Why it failed, or was not tried.
    /// Facts and figures. A figure's name ends in its unit.
    std::vector<std::pair<std::string, std::variant<std::string, double>>> notes;
};

/// Thrown by a check that this machine cannot try.
struct NotTried {
    std::string reason;
};

template <typename T>
T or_throw(Result<T> result) {
    if (!result) throw Error(result.error());
    return std::move(*result);
}

class Examination {
public:
    /// `folder` is a temporary one, which all the checks of one run of doctor share.
    Examination(DeviceDesc desc, std::string folder);

    /// Any error that a device reports meanwhile is a failure too.
    CheckResult run(std::string (*check)(Examination&));

    /// A device that has no cache and draws only with what the driver has compiled, unless `change` says otherwise.
    Device open(const std::function<void(DeviceDesc&)>& change = {});
    void note(std::string name, std::variant<std::string, double> value);
    Backend backend() const { return desc_.backend; }
    const std::string& folder() const { return folder_; }

private:
    DeviceDesc desc_;
    std::string folder_;
    FirstError errors_;
    CheckResult result_;
};

}  // namespace planish::cli
