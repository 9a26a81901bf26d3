#include <fmt/core.h>

#include <cstdlib>

#include "context/immediate_context.h"

namespace planish {
namespace {

Result<Backend> backend_of_environment() {
    const char* variable = std::getenv("PLANISH_BACKEND");
    const std::string_view name = variable ? variable : "";
    if (name.empty() || name == "automatic") return Backend::automatic;
    if (name == "vulkan") return Backend::vulkan;
    if (name == "metal3") return Backend::metal3;
    if (name == "metal4") return Backend::metal4;
    return Error{ErrorCode::invalid_argument,
                 fmt::format("PLANISH_BACKEND is '{}'; set it to vulkan, metal3 or metal4", name)};
}

/// `desc.cache` has been resolved.
Result<Device> open_as_given(DeviceDesc desc, const context::OpenBackend& open) {
    const auto reporter = std::make_shared<device::Reporter>(desc.on_error, desc.on_warning);
    desc.on_error = [reporter](const Error& error) { reporter->report(error); };
    auto backend = open(desc);
    if (!backend) return backend.error();
    auto state = std::make_unique<Device::State>(desc, reporter, std::move(*backend));
    // Vulkan promises the rounding that shaders ask for. Nothing shows that Apple's compiler keeps to it.
    const Backend api = state->backend->info().backend;
    if ((api == Backend::metal3 || api == Backend::metal4) && desc.force != Force::interpreter) {
        const DeviceDesc forced{.app = desc.app,
                                .backend = desc.backend,
                                .adapter = desc.adapter,
                                .on_error = [](const Error&) {},
                                .force = Force::interpreter,
                                .cache = {.mode = CacheMode::off}};
        state->pipelines.check_interpreter = [forced, open] {
            const Result<Device> second = open_as_given(forced, open);
            return second ? check_interpreter(*second) : second.error();
        };
    }
    state->context = std::make_shared<context::ImmediateContext>(*state, desc.upload_budget);
    return Device::State::own(std::move(state));
}

}  // namespace

Result<Device> context::open_device(const DeviceDesc& desc, const OpenBackend& open) {
    DeviceDesc resolved = desc;
    resolved.cache = resolve_cache(desc.app, desc.cache);
    // SQLite would take the parent's locks on the same file for this process's own.
    if (device::has_inherited_devices()) resolved.cache.mode = CacheMode::off;
    return open_as_given(std::move(resolved), open);
}

Result<Device> Device::create(const DeviceDesc& desc) {
    const Result<Backend> backend = desc.backend == Backend::automatic ? backend_of_environment() : desc.backend;
    if (!backend) return backend.error();
    DeviceDesc chosen = desc;
    chosen.backend = *backend;
    return context::open_device(chosen, backend::create_device);
}

}  // namespace planish
