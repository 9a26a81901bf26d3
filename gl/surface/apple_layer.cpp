// A CALayer as a window. The Objective-C runtime is called by name, so this is plain C++ and links no framework.
#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "device.h"
#include "surface/native_drawable.h"

namespace planish::gl {
namespace {

/// CGRect
struct LayerRect {
    double x = 0, y = 0, width = 0, height = 0;
};

/// kCALayerWidthSizable | kCALayerHeightSizable
constexpr unsigned fills_superlayer = 1 << 1 | 1 << 4;

template <typename Function>
Function* runtime_function(const char* name) {
    return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

void* objc_class(const char* name) {
    static const auto find = runtime_function<void*(const char*)>("objc_getClass");
    return find ? find(name) : nullptr;
}

template <typename R = void, typename... Arguments>
R send(void* object, const char* selector, Arguments... arguments) {
#ifdef __x86_64__
    constexpr bool returns_in_memory = std::is_same_v<R, LayerRect>;
#else
    constexpr bool returns_in_memory = false;
#endif
    static const auto register_name = runtime_function<void*(const char*)>("sel_registerName");
    static const auto call =
        runtime_function<R(void*, void*, Arguments...)>(returns_in_memory ? "objc_msgSend_stret" : "objc_msgSend");
    return call(object, register_name(selector), arguments...);
}

bool is_kind_of(void* object, const char* class_name) {
    void* type = objc_class(class_name);
    return type && send<signed char>(object, "isKindOfClass:", type) != 0;
}

/// Off the main thread nothing else would commit a change to a layer, and on it the change would be animated.
class Transaction {
public:
    Transaction() {
        send(objc_class("CATransaction"), "begin");
        send(objc_class("CATransaction"), "setDisableActions:", true);
    }
    Transaction(const Transaction&) = delete;
    ~Transaction() { send(objc_class("CATransaction"), "commit"); }
};

/// GLFW and SDL give their view's plain layer, which then gets a CAMetalLayer that fills it.
class LayerDrawable final : public NativeDrawable {
public:
    explicit LayerDrawable(void* layer) : layer_(send<void*>(layer, "retain")) {
        if (is_kind_of(layer, "CAMetalLayer")) return;
        const Transaction transaction;
        sublayer_ = send<void*>(objc_class("CAMetalLayer"), "new");
        send(sublayer_, "setFrame:", send<LayerRect>(layer, "bounds"));
        send(sublayer_, "setAutoresizingMask:", fills_superlayer);
        send(sublayer_, "setContentsScale:", send<double>(layer, "contentsScale"));
        send(layer, "addSublayer:", sublayer_);
    }

    ~LayerDrawable() override {
        swap_chain_.reset();
        const Transaction transaction;
        send(sublayer_, "removeFromSuperlayer");
        send(sublayer_, "release");
        send(layer_, "release");
    }

    Result<> open() { return open_swap_chain(MetalWindow{sublayer_ ? sublayer_ : layer_}); }

    WindowSize size() override {
        const auto bounds = send<LayerRect>(layer_, "bounds");
        const auto scale = send<double>(layer_, "contentsScale");
        const auto pixels = [&](double points) {
            return static_cast<uint32_t>(std::max(std::lround(points * scale), 0L));
        };
        return {pixels(bounds.width), pixels(bounds.height)};
    }

    void show(Texture frame) override { swap_chain_->present(frame); }

private:
    void* layer_;
    void* sublayer_ = nullptr;  ///< A message to null does nothing.
};

}  // namespace

Result<std::unique_ptr<NativeDrawable>> open_layer(void* layer) {
    if (!is_kind_of(layer, "CALayer")) return Error{ErrorCode::invalid_argument, "the window must be a CALayer"};
    auto drawable = std::make_unique<LayerDrawable>(layer);
    if (auto opened = drawable->open(); !opened) return opened.error();
    return {std::move(drawable)};
}

}  // namespace planish::gl
