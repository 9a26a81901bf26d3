#include "device.h"

#include <fmt/core.h>
#include <pthread.h>

#include <atomic>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

#include "signals.h"

#include "api/robustness.h"

namespace planish::gl {
namespace {

[[noreturn]] void abort_on_error(const Error& error) {
    fmt::print(stderr, "planish: {}: {}\n", to_string(error.code), error.message);
    std::abort();
}

/// The device itself reads PLANISH_BACKEND, and names its cache after the program.
DeviceDesc desc_from_environment() {
    DeviceDesc desc{.adapter = std::string(variable("PLANISH_ADAPTER")),
                    .driver_validation = is_switched_on("PLANISH_VALIDATE"),
                    .conventions = Conventions::opengl};
    desc.on_error = variable("PLANISH_VALIDATE") == "abort" ? abort_on_error : report_device_error;
    if (variable("PLANISH_INTERPRETER") == "never") desc.interpreter = Interpreter::never;
    if (variable("PLANISH_INTERPRETER") == "force") desc.force = Force::interpreter;
    desc.compile_threads = number_in("PLANISH_COMPILE_THREADS").value_or(0);
    // They speak of Planish's own API, which the program has never heard of.
    if (!desc.driver_validation && !is_switched_on("PLANISH_GL_DEBUG")) desc.on_warning = [](const Error&) {};
    return desc;
}

thread_local bool opens_device = false;

struct Opening {
    std::once_flag begun, failure_told;
    std::shared_future<Result<Device>> outcome;
    std::atomic<bool> running = false;
};

/// Never destroyed: programs call OpenGL from their own exit handlers.
Opening* opening = new Opening;
std::atomic<const Device*> opened_device = nullptr;

bool device_is_parents = false;

/// exit() must not destroy the driver's statics under the thread that is loading it, nor fork() copy its held locks.
void wait_for_opening() {
    if (opening->running && !opens_device) opening->outcome.wait();
}

/// A child cannot use its parent's device. If the parent had not used it either, the child opens its own.
void leave_device_to_parent() {
    device_is_parents = opened_device != nullptr;
    if (!device_is_parents) opening = new Opening;
}

Error tell_once(const Error& failure) {
    std::call_once(opening->failure_told, [&] { fmt::print(stderr, "planish: {}\n", failure.message); });
    return failure;
}

void begin_opening() {
    std::packaged_task<Result<Device>()> task([desc = desc_from_environment()] {
        opens_device = true;
        Result<Device> device = Device::create(desc);
        opening->running = false;
        return device;
    });
    opening->outcome = task.get_future().share();
    opening->running = true;
    pthread_atfork(wait_for_opening, nullptr, leave_device_to_parent);
    std::atexit(wait_for_opening);
    // exit() destroys its thread's objects before it runs the handlers that the driver has added since.
    thread_local const struct Waiter {
        ~Waiter() { wait_for_opening(); }
    } waiter;
    const SignalsBlocked blocked;
    std::thread(std::move(task)).detach();
}

}  // namespace

void start_opening_device() {
    if (!opens_device) std::call_once(opening->begun, begin_opening);
}

Result<> open_device() {
    if (device_is_parents)
        return tell_once({ErrorCode::no_device, "a process that used OpenGL cannot pass it on by fork"});
    if (opened_device) return {};
    if (opens_device) return Error{ErrorCode::no_device, "the driver called OpenGL while it was being opened"};
    start_opening_device();
    const Result<Device>& device = opening->outcome.get();
    if (!device) return tell_once(device.error());
    opened_device = &*device;
    return {};
}

bool is_opening_device() {
    return opens_device;
}

const Device& the_device() {
    return *opened_device.load(std::memory_order_acquire);
}

std::string_view variable(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

std::optional<uint32_t> number_in(const char* name) {
    const std::string_view text = variable(name);
    uint32_t number = 0;
    const bool read = std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc();
    return read ? std::optional(number) : std::nullopt;
}

bool is_switched_on(const char* name) {
    const std::string_view value = variable(name);
    return !value.empty() && value != "0";
}

}  // namespace planish::gl
