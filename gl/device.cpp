#include "device.h"

namespace planish::gl {
namespace {

const Result<Device>& opened_device() {
    static const auto& device = *new Result<Device>(Device::create({.conventions = Conventions::opengl}));
    return device;
}

}  // namespace

Result<> open_device() {
    if (!opened_device()) return opened_device().error();
    return {};
}

const Device& the_device() {
    return opened_device().value();
}

}  // namespace planish::gl
