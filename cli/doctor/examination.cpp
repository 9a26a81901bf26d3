#include "doctor/examination.h"

#include "output.h"

namespace planish::cli {

Examination::Examination(DeviceDesc desc, std::string folder) : desc_(std::move(desc)), folder_(std::move(folder)) {
    desc_.on_error = [this](const Error& error) { errors_.keep(error); };
    desc_.interpreter = Interpreter::never;
    desc_.cache.mode = CacheMode::off;
}

CheckResult Examination::run(std::string (*check)(Examination&)) {
    try {
        result_.reason = check(*this);
    } catch (const Error& error) {
        result_.reason = describe(error);
    } catch (const NotTried& obstacle) {
        return {CheckVerdict::not_tried, obstacle.reason};
    }
    if (const Result<void> reported = errors_.take(); !reported) result_.reason = describe(reported.error());
    result_.verdict = result_.reason.empty() ? CheckVerdict::ok : CheckVerdict::failed;
    return result_;
}

Device Examination::open(const std::function<void(DeviceDesc&)>& change) {
    DeviceDesc desc = desc_;
    if (change) change(desc);
    return or_throw(Device::create(desc));
}

void Examination::note(std::string name, std::variant<std::string, double> value) {
    result_.notes.emplace_back(std::move(name), std::move(value));
}

}  // namespace planish::cli
