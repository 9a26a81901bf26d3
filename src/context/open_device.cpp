#include "context/immediate_context.h"
#include "planish/glsl.h"

namespace planish {

Result<Device> context::open_device(const DeviceDesc& desc, const OpenBackend& open) {
    if (desc.conventions == Conventions::opengl) warm_up_glsl();
    const auto reporter = std::make_shared<Reporter>(desc.on_error);
    DeviceDesc forwarded = desc;
    forwarded.cache = resolve_cache(desc.app, desc.cache);
    // SQLite would take the parent's locks on the same file for this process's own.
    if (has_inherited_devices()) forwarded.cache.mode = CacheMode::off;
    forwarded.on_error = [reporter](const Error& error) { reporter->report(error); };
    auto backend = open(forwarded);
    if (!backend) return backend.error();
    auto state = std::make_unique<Device::State>(forwarded, reporter, std::move(*backend));
    state->context = std::make_shared<ImmediateContext>(*state, desc.upload_budget);
    return Device::State::own(std::move(state));
}

Result<Device> Device::create(const DeviceDesc& desc) {
    return context::open_device(desc, backend::create_device);
}

}  // namespace planish
