#pragma once

#include <chrono>

#include "backend/metal/binding/binding.h"

namespace planish::backend::metal {

/// Takes a layer's drawables at the display's pace. Unlike `nextDrawable`, it can give up waiting.
class DisplayLink {
public:
    explicit DisplayLink(mtl::CAMetalLayer* layer);
    DisplayLink(const DisplayLink&) = delete;
    DisplayLink& operator=(const DisplayLink&) = delete;
    ~DisplayLink();

    /// Runs this thread's run loop until the next refresh that has a drawable free. Nil if the deadline comes first.
    /// Only the thread that made the link may call it.
    mtl::Ref<mtl::CAMetalDrawable> next(std::chrono::steady_clock::time_point deadline);

private:
    mtl::Ref<mtl::NSObject> delegate_;  ///< The link does not retain it.
    mtl::Ref<mtl::CAMetalDisplayLink> link_;
};

}  // namespace planish::backend::metal
