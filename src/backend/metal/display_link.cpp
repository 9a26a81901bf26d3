#include "backend/metal/display_link.h"

#include <fmt/format.h>

#include <thread>

namespace planish::backend::metal {
namespace {

using namespace mtl;

/// The delegate is called only from inside DisplayLink::next, on its thread.
thread_local Ref<CAMetalDrawable>* awaited_drawable = nullptr;

void on_refresh(NSObject*, Selector, CAMetalDisplayLink*, CAMetalDisplayLinkUpdate* update) {
    if (awaited_drawable) *awaited_drawable = Ref<CAMetalDrawable>::retain(update->drawable());
    api.CFRunLoopStop(api.CFRunLoopGetCurrent());
}

Class define_delegate_class() {
    // Class names are global, and a process may hold several copies of Planish.
    const std::string name = fmt::format("PlanishDisplayLinkDelegate_{}", fmt::ptr(&api));
    const Class type = api.objc_allocateClassPair(api.objc_getClass("NSObject"), name.c_str(), 0);
    api.class_addMethod(type, api.sel_registerName(CAMetalDisplayLinkDelegate::needsUpdate_selector),
                        reinterpret_cast<Implementation>(on_refresh), "v@:@@");
    api.objc_registerClassPair(type);
    return type;
}

}  // namespace

DisplayLink::DisplayLink(CAMetalLayer* layer) {
    static const Class delegate_class = define_delegate_class();
    delegate_ = instantiate(delegate_class);
    link_ = allocate(api.objc_getClass(CAMetalDisplayLink::class_name))->as<CAMetalDisplayLink>()->initWithLayer(layer);
    link_->setDelegate(delegate_);
    link_->addToRunLoop(NSRunLoop::current(), *api.NSDefaultRunLoopMode);
}

DisplayLink::~DisplayLink() {
    const Pool pool;
    link_->invalidate();
}

Ref<CAMetalDrawable> DisplayLink::next(std::chrono::steady_clock::time_point deadline) {
    Ref<CAMetalDrawable> drawable;
    awaited_drawable = &drawable;
    while (!drawable) {
        const std::chrono::duration<double> left = deadline - std::chrono::steady_clock::now();
        if (left.count() <= 0) break;
        // With no source, as while the layer is on no screen, a run loop returns at once.
        if (!NSRunLoop::current()->run(*api.NSDefaultRunLoopMode, NSDate::fromNow(left.count())) && !drawable)
            std::this_thread::sleep_until(deadline);
    }
    awaited_drawable = nullptr;
    return drawable;
}

}  // namespace planish::backend::metal
