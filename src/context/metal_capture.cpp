#include "backend/metal/binding/binding.h"
#include "planish/metal.h"

namespace planish {
namespace {

bool runs_on_metal(const Device& device) {
    return device.info().backend != Backend::vulkan;
}

}  // namespace

Result<> begin_metal_capture(const Device& device, std::string_view path) {
    if (!runs_on_metal(device)) return Error{ErrorCode::unsupported_feature, "only Metal's work can be captured"};
    device.context().flush();
    Result<> result;
    device.with_native([&](const NativeDevice& native) {
        using namespace mtl;
        const auto capture = make<MTLCaptureDescriptor>();
        capture->setCaptureObject(static_cast<NSObject*>(native.device));
        capture->setDestination(path.empty() ? MTLCaptureDestinationDeveloperTools
                                             : MTLCaptureDestinationGPUTraceDocument);
        if (!path.empty()) capture->setOutputURL(NSURL::fromPath(to_ns(path)));
        NSError* error = nullptr;
        if (!MTLCaptureManager::shared()->startCapture(capture, &error))
            result = Error{ErrorCode::unsupported_feature, "Metal cannot start a capture: " + describe(error)};
    });
    return result;
}

void end_metal_capture(const Device& device) {
    if (!runs_on_metal(device)) return;
    device.context().flush();
    device.with_native([](const NativeDevice&) { mtl::MTLCaptureManager::shared()->stopCapture(); });
}

}  // namespace planish
