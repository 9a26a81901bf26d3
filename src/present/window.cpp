// The public Window: it checks its arguments, and joins the context to a presenter.
#include "planish/window.h"

#include <fmt/core.h>

#include "context/immediate_context.h"
#include "device/converted_formats.h"
#include "present/presenter.h"

namespace planish {
namespace {

/// What is wrong with it, or null.
const char* window_fault(const WindowDesc& desc) {
    const auto is_null = []<typename Native>(const Native& native) {
        if constexpr (std::is_same_v<Native, MetalWindow>) {
            return !native.layer;
        } else {
            const auto& [display, window] = native;
            return !display || !window;
        }
    };
    if (std::visit(is_null, desc.native)) return "the native display or window is null";
    if (desc.pacing > Pacing::paced || desc.color_space > ColorSpace::hdr10) return "an enumeration is out of range";
    if (!(desc.white_nits == 0 || (desc.white_nits >= 1 && desc.white_nits <= 10'000))) {
        return "white_nits must be zero, or from 1 to 10,000";
    }
    if (!(desc.refresh_rate >= 1 && desc.refresh_rate <= 10'000)) return "refresh_rate must be from 1 to 10,000";
    return nullptr;
}

bool presentable(const Device& device, const TextureDesc& desc) {
    const FormatInfo& format = info(desc.format);
    return desc.type == TextureType::texture_2d && desc.memory != Memory::readback && format.block_edge == 1 &&
           (format.kind == FormatKind::real || format.kind == FormatKind::srgb) && device.support(desc.format).filter;
}

/// Long enough to mean "for ever", and short enough to add to a clock.
std::chrono::milliseconds bounded(std::chrono::milliseconds time) {
    return std::min<std::chrono::milliseconds>(time, std::chrono::years(1));
}

}  // namespace

struct Window::State final : present::FrameSource, device::ThreadOwner {
    explicit State(const Device& owner) : device(owner), core(Device::State::of(owner)) {}

    bool bottom_up() const override { return core.conventions == Conventions::opengl; }
    uint64_t finished() const override { return core.timeline.poll(); }
    void wait(uint64_t fence) const override { core.timeline.wait(fence); }
    bool lost() const override { return core.timeline.lost(); }
    void report(const Error& error) const override { core.reporter->report(error, "present"); }
    void drain() override { presenter->wait_until_shown(std::chrono::seconds(1)); }

    Device device;
    Device::State& core;
    std::unique_ptr<present::Presenter> presenter;
};

Result<Window> Window::create(const Device& device, const WindowDesc& desc) {
    if (const char* fault = window_fault(desc)) {
        return Error{ErrorCode::invalid_argument, fmt::format("cannot create a window: {}", fault)};
    }
    auto state = std::make_unique<State>(device);
    if (state->core.inherited()) return Device::State::forked();
    auto swap_chain = state->core.backend->create_swap_chain(desc.native);
    if (!swap_chain) return swap_chain.error();
    const auto surface = (*swap_chain)->query();
    if (!surface) return surface.error();
    WindowDesc checked = desc;
    checked.patience = bounded(desc.patience);
    state->presenter = std::make_unique<present::Presenter>(std::move(*swap_chain), *surface, *state, checked);
    state->watch();
    return Window(std::move(state));
}

Window::Window(std::unique_ptr<State> state) : state_(std::move(state)) {}
Window::Window(Window&&) noexcept = default;

Window& Window::operator=(Window&& other) noexcept {
    Window taken(std::move(other));
    state_.swap(taken.state_);
    return *this;
}

Window::~Window() {
    if (state_) state_.release()->close();
}

void Window::present(Texture texture) {
    const TextureDesc* desc = state_->device.describe(texture);
    if (!desc) return state_->report(context::stale("texture"));
    if (!presentable(state_->device, *desc)) {
        return state_->report(
            {ErrorCode::wrong_usage,
             fmt::format("this {} texture cannot be shown; draw it to a 2D target of a format such as "
                         "rgba8_unorm or rgba16_float, and present that",
                         info(desc->format).name)});
    }
    const Format stored = device::stored_format(*state_->core.backend, desc->format);
    state_->presenter->present({stored, {desc->width, desc->height}}, [&](const backend::SharedFrame& frame) {
        return context::ImmediateContext::of(*state_->core.context)
            .enter("present")
            .uploads.hand_over(texture, *frame.texture);
    });
}

void Window::resize(uint32_t width, uint32_t height) {
    state_->presenter->resize({width, height});
}

bool Window::supports(ColorSpace color_space) const {
    return color_space <= ColorSpace::hdr10 && state_->presenter->supports(color_space);
}

void Window::set_color_space(ColorSpace color_space) {
    if (color_space > ColorSpace::hdr10) return state_->report({ErrorCode::invalid_argument, "no such colour space"});
    state_->presenter->set_color_space(color_space);
}

WindowStatus Window::status() const {
    return state_->presenter->status();
}

bool Window::wait_until_shown(std::chrono::milliseconds timeout) const {
    return !state_->inherited() && state_->presenter->wait_until_shown(bounded(timeout));
}

}  // namespace planish
