#include "present/mailbox.h"

#include <utility>

namespace planish::present {

std::unique_ptr<backend::SharedFrame> Mailbox::take_spare() {
    if (spare_.empty()) return nullptr;
    // The oldest goes first, so that after a resize every frame of the old size comes up to be replaced.
    auto frame = std::move(spare_.front());
    spare_.erase(spare_.begin());
    return frame;
}

void Mailbox::add_spare(std::unique_ptr<backend::SharedFrame> frame) {
    if (frame) spare_.push_back(std::move(frame));
}

void Mailbox::post(QueuedFrame queued) {
    waiting_.push_back(std::move(queued));
    ++counts_.presented;
}

void Mailbox::refuse() {
    ++counts_.presented;
    ++counts_.dropped;
}

void Mailbox::drop_superseded(uint64_t finished) {
    while (waiting_.size() > 1 && waiting_[1].fence <= finished) {
        add_spare(std::move(waiting_.front().frame));
        waiting_.erase(waiting_.begin());
        ++counts_.dropped;
    }
}

void Mailbox::advance(uint64_t finished) {
    if (waiting_.empty() || waiting_.front().fence > finished) return;
    counts_.dropped += std::exchange(current_unshown_, true);
    add_spare(std::exchange(current_, std::move(waiting_.front())).frame);
    waiting_.erase(waiting_.begin());
}

bool Mailbox::mark_shown() {
    counts_.shown += current_unshown_;
    return std::exchange(current_unshown_, false);
}

void Mailbox::close() {
    counts_.dropped = counts_.presented - counts_.shown;
}

}  // namespace planish::present
