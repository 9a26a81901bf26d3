/// A Vulkan device that a test makes poorer than it is, to stand for a GPU that is not here.
#pragma once

#include "backend/vulkan/device.h"
#include "context/immediate_context.h"
#include "support/device.h"

namespace planish::test {

class AlteredVulkan : public DeviceTest {
protected:
    using Gpu = backend::vulkan::Gpu;

    Result<Device> open(DeviceDesc desc) override {
        desc.driver_validation = true;
        return context::open_device(desc, [this](const DeviceDesc& forwarded) {
            auto gpu = std::make_unique<Gpu>();
            gpu->open(forwarded, profile_).value();
            real_ = *gpu;
            alter_(*gpu);
            return backend::Created<backend::Device>(std::make_unique<backend::vulkan::Device>(std::move(gpu)));
        });
    }

    /// For a change to what the back end reads as it goes.
    Gpu& driver() {
        context::ImmediateContext::of(gpu()).batches.ring.settle();  // Its thread reads these too.
        return static_cast<backend::vulkan::Device&>(*Device::State::of(device()).backend).gpu();
    }

    static auto reports(const char* text) {
        return testing::ElementsAre(testing::AllOf(testing::Field(&Error::code, ErrorCode::unsupported_feature),
                                                   testing::Field(&Error::message, testing::HasSubstr(text))));
    }

    backend::vulkan::Profile profile_ = backend::vulkan::Profile::full;
    /// For a change to what it reads once, as the device opens.
    std::function<void(Gpu&)> alter_ = [](Gpu&) {};
    static inline backend::vulkan::Api real_;  ///< For a test's own functions to pass calls on to.
};

}  // namespace planish::test
