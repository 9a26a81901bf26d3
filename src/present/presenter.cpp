#include "present/presenter.h"

#include <utility>

namespace planish::present {
namespace {

using backend::SwapResult;

/// How soon a window that waits for its display notices a resize, or that it is being destroyed.
constexpr std::chrono::milliseconds acquire_timeout{50};

template <typename Call>
auto unlocked(std::unique_lock<std::mutex>& lock, Call&& call) {
    struct Relock {
        std::unique_lock<std::mutex>& lock;
        ~Relock() { lock.lock(); }
    } relock{lock};
    lock.unlock();
    return call();
}

bool done(const Result<SwapResult>& result) {
    return result && *result == SwapResult::done;
}

}  // namespace

Presenter::Presenter(std::unique_ptr<backend::SwapChain> swap_chain, const backend::Surface& surface,
                     const FrameSource& source, const WindowDesc& desc)
    : source_(source),
      desc_(desc),
      swap_chain_(std::move(swap_chain)),
      display_clock_(desc.refresh_rate),
      status_{.color_space = choose_color_space(desc.color_space, surface.color_spaces)},
      offered_(surface.color_spaces),
      color_space_(desc.color_space),
      loop_clock_(desc.refresh_rate),
      surface_has_size_(surface.size.has_value()),
      thread_([this] { run(); }) {}

Presenter::~Presenter() {
    Lock lock(mutex_);
    stopping_ = true;
    changed_.notify_all();
    wait_for_gpu(lock, 0);
    lock.unlock();
    thread_.join();
}

std::unique_ptr<backend::SharedFrame> Presenter::claim(const backend::FrameDesc& desc) {
    Lock lock(mutex_);
    const bool paced = desc_.pacing == Pacing::paced;
    wait_for_gpu(lock, (paced ? max_queued : max_unfinished) - 1);
    if (paced) wait_for_display(lock);
    if (status_.state == WindowState::closed) {
        mailbox_.refuse();
        return nullptr;
    }
    if (!paced || stalled_) mailbox_.drop_superseded(source_.finished());
    auto frame = mailbox_.take_spare();
    lock.unlock();

    if (frame && frame->desc == desc) return frame;
    frame.reset();
    auto created = swap_chain_->create_frame(desc);
    if (created) return std::move(*created);
    source_.report(created.error());
    return nullptr;
}

void Presenter::wait_for_gpu(Lock& lock, size_t allowed_unfinished) {
    const std::vector<QueuedFrame>& waiting = mailbox_.waiting();
    if (waiting.size() <= allowed_unfinished) return;
    const uint64_t fence = waiting[waiting.size() - allowed_unfinished - 1].fence;
    if (fence > source_.finished()) unlocked(lock, [&] { source_.wait(fence); });
}

void Presenter::wait_for_display(Lock& lock) {
    auto has_room = [&] { return mailbox_.waiting().size() < max_queued; };
    auto unseen = [&] { return status_.state != WindowState::open; };
    if (!stalled_) changed_.wait_for(lock, desc_.patience, [&] { return has_room() || unseen(); });
    stalled_ = stalled_ || !has_room() || unseen();
    if (stalled_) unlocked(lock, [&] { std::this_thread::sleep_until(loop_clock_.next_tick(Clock::now())); });
}

void Presenter::post(std::unique_ptr<backend::SharedFrame> frame, uint64_t fence) {
    const Lock lock(mutex_);
    if (fence == 0) return mailbox_.add_spare(std::move(frame));
    mailbox_.post({std::move(frame), fence, color_space_});
    if (status_.state == WindowState::closed) mailbox_.close();
    parked_ = false;
    changed_.notify_all();
}

void Presenter::resize(WindowSize size) {
    const Lock lock(mutex_);
    if (status_.state == WindowState::closed || told_size_ == size) return;
    told_size_ = size;
    ++resizes_;
    parked_ = false;
    status_.state = size.empty() ? WindowState::minimised : WindowState::open;
    if (size.empty()) display_clock_.pause();
    changed_.notify_all();
}

void Presenter::set_color_space(ColorSpace color_space) {
    const Lock lock(mutex_);
    color_space_ = color_space;
}

bool Presenter::supports(ColorSpace color_space) const {
    const Lock lock(mutex_);
    return offered_[size_t(color_space)];
}

WindowStatus Presenter::status() const {
    const Lock lock(mutex_);
    WindowStatus status = status_;
    status.frames = mailbox_.counts();
    status.frames.repeated = display_clock_.repeats();
    return status;
}

bool Presenter::wait_until_shown(std::chrono::milliseconds timeout) const {
    Lock lock(mutex_);
    auto shown = [&] { return !mailbox_.unsettled() && (drawn_resizes_ == resizes_ || !mailbox_.current().frame); };
    changed_.wait_for(lock, timeout, [&] { return shown() || !has_work(); });
    return status_.state == WindowState::open && shown();
}

bool Presenter::has_work() const {
    if (parked_ || status_.state == WindowState::closed || (told_size_ && told_size_->empty())) return false;
    return mailbox_.unsettled() || (drawn_resizes_ != resizes_ && mailbox_.current().frame);
}

void Presenter::run() {
    Lock lock(mutex_);
    bool outdated = false;
    while (true) {
        changed_.wait(lock, [&] { return stopping_ || has_work(); });
        if (stopping_) return;
        const auto result = step(lock);
        const bool was_outdated = std::exchange(outdated, result && *result == SwapResult::outdated);
        if (!result || outdated) configured_.reset();
        if (!result) fail(lock, result.error());
        changed_.notify_all();
        // A window that is outdated again at once is being dragged to a new size: let it be for a refresh.
        if ((done(result) && !swap_chain_->follows_display()) || (outdated && was_outdated)) {
            changed_.wait_until(lock, display_clock_.next_tick(Clock::now()), [&] { return stopping_; });
        }
    }
}

Presenter::Request Presenter::next_request() const {
    const std::vector<QueuedFrame>& waiting = mailbox_.waiting();
    const QueuedFrame& queued = waiting.empty()                 ? mailbox_.current()
                                : desc_.pacing == Pacing::paced ? waiting.front()
                                                                : waiting.back();
    return {surface_has_size_ ? WindowSize{} : told_size_.value_or(queued.frame->desc.size), queued.color_space,
            resizes_};
}

Result<SwapResult> Presenter::step(Lock& lock) {
    const Request request = next_request();
    if (configured_ != request) {
        auto configured = configure(lock, request);
        if (!done(configured)) return configured;
    }
    // The frame is picked only once the display is ready for it, so that it is as new as it can be.
    auto acquired = unlocked(lock, [&] { return swap_chain_->acquire(acquire_timeout); });
    if (!done(acquired)) return acquired;
    const bool paced = desc_.pacing == Pacing::paced && !stalled_;
    if (!mailbox_.waiting().empty() && !(paced && mailbox_.current_unshown())) {
        wait_for_gpu(lock, mailbox_.waiting().size() - 1);
        const uint64_t finished = source_.finished();
        if (!paced) mailbox_.drop_superseded(finished);
        mailbox_.advance(finished);
        changed_.notify_all();
    }
    if (stopping_) return SwapResult::timed_out;
    if (source_.lost()) return Error{ErrorCode::window_closed};

    auto shown = show_current(lock);
    if (!done(shown)) return shown;
    if (mailbox_.mark_shown()) display_clock_.frame_shown(Clock::now());
    drawn_resizes_ = request.resizes;
    status_.size = image_size_;
    stalled_ = false;
    return shown;
}

Result<SwapResult> Presenter::configure(Lock& lock, const Request& request) {
    const uint64_t presented = mailbox_.counts().presented;
    const auto surface = unlocked(lock, [&] { return swap_chain_->query(); });
    if (!surface) return surface.error();
    if (request.resizes != resizes_) return SwapResult::timed_out;
    offered_ = surface->color_spaces;
    image_size_ = surface->size.value_or(request.size);
    status_.state = image_size_.empty() ? WindowState::minimised : WindowState::open;
    if (image_size_.empty()) {
        parked_ = presented == mailbox_.counts().presented;
        display_clock_.pause();
        return SwapResult::timed_out;
    }

    const ColorSpace color_space = choose_color_space(request.color_space, offered_);
    auto result = unlocked(lock, [&] { return swap_chain_->configure(image_size_, color_space); });
    if (done(result)) {
        configured_ = request;
        status_.color_space = color_space;
    }
    return result;
}

Result<SwapResult> Presenter::show_current(Lock& lock) {
    const QueuedFrame& queued = mailbox_.current();  // Only this thread changes it.
    const Conversion conversion =
        choose_conversion(queued.frame->desc.format, queued.color_space, status_.color_space, desc_.white_nits);
    return unlocked(lock, [&]() -> Result<SwapResult> {
        if (conversion_ != conversion) {
            const auto shaders = compile_conversion(conversion, source_.bottom_up());
            if (!shaders) return shaders.error();
            if (auto set = swap_chain_->set_shaders(*shaders); !set) return set.error();
            conversion_ = conversion;
        }
        return swap_chain_->show(*queued.frame);
    });
}

void Presenter::fail(Lock& lock, const Error& error) {
    // Anything else, such as running out of memory, is tried again with the next frame.
    parked_ = true;
    if (error.code == ErrorCode::window_closed || error.code == ErrorCode::device_lost) {
        status_.state = WindowState::closed;
        mailbox_.close();
    }
    if (error.code != ErrorCode::window_closed) unlocked(lock, [&] { source_.report(error); });
}

}  // namespace planish::present
