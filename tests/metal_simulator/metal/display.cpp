#include "metal_simulator/metal/display.h"

#include <algorithm>
#include <condition_variable>

#include "metal_simulator/metal/timeline.h"

namespace planish::simulator {

using Size = std::array<double, 2>;
template <>
inline constexpr const char* encoding<Size> = "{CGSize=dd}";

extern "C" {
#pragma GCC visibility push(default)
String* NSDefaultRunLoopMode = constant_string("kCFRunLoopDefaultMode");
String* kCGColorSpaceSRGB = constant_string("kCGColorSpaceSRGB");
String* kCGColorSpaceExtendedLinearSRGB = constant_string("kCGColorSpaceExtendedLinearSRGB");
String* kCGColorSpaceITUR_2100_PQ = constant_string("kCGColorSpaceITUR_2100_PQ");
#pragma GCC visibility pop
}

namespace {

/// CAMetalLayer's maximumDrawableCount. The one on the screen counts.
constexpr int drawables_per_layer = 3;

/// Guards what layers show, and the links of run loops.
std::mutex display_mutex;

struct MetalLayer : Object {
    void set_format(UInteger value) {
        const std::string_view name = checked_format(value).name;
        require(name.starts_with("BGRA8") || name == "RGBA16Float" || name.ends_with("10A2Unorm"), Rule::layer_setup,
                "{}", name);
        pixel_format = value;
    }

    bool has_free_drawable() const { return !is_held && drawables_out + (shown != nullptr) < drawables_per_layer; }

    Ref<Object> device, edr_metadata;
    Ref<String> color_space;
    UInteger pixel_format = 80;
    Size size{};
    bool is_opaque = true, wants_extended_range = false;

    std::atomic<bool> is_held = false;
    std::atomic<int> drawables_out = 0;
    Ref<Texture> shown;
    Screen screen;
};

struct Drawable : Object {
    explicit Drawable(MetalLayer& owner) : layer(&owner) {
        require(owner.device != nullptr, Rule::layer_setup, "it has no device");
        texture = new_texture({.pixel_format = owner.pixel_format,
                               .width = static_cast<UInteger>(owner.size[0]),
                               .height = static_cast<UInteger>(owner.size[1]),
                               .usage = render_target});
        ++layer->drawables_out;
    }
    ~Drawable() override { --layer->drawables_out; }

    void present() {
        require(!std::exchange(is_presented, true), Rule::presentation, "it was presented before");
        require(!has_unfinished_write(*texture), Rule::presentation, "it is still being drawn");
        const Level& level = texture->image.levels[0];
        const std::lock_guard lock(display_mutex);
        layer->shown = texture;
        layer->screen = {level.size[0],
                         level.size[1],
                         std::string(texture->image.format->name),
                         layer->color_space ? layer->color_space->text : "",
                         layer->wants_extended_range,
                         layer->edr_metadata != nullptr,
                         layer->is_opaque,
                         {},
                         layer->screen.presents + 1};
    }

    Ref<MetalLayer> layer;
    Ref<Texture> texture;
    bool is_presented = false;
};

struct LinkUpdate : Object {
    Ref<Drawable> drawable;
};

struct RunLoop;

struct DisplayLink : Object {
    /// False if there was nobody to tell, or no drawable to give.
    bool fire() {
        Ref<LinkUpdate> update = make<LinkUpdate>("CAMetalDisplayLinkUpdate");
        {
            const std::lock_guard lock(display_mutex);
            if (!loop || !layer->has_free_drawable() || layer->size[0] < 1 || layer->size[1] < 1) return false;
        }
        update->drawable = make<Drawable>("CAMetalDrawable", *layer);
        if (!update->drawable->texture || !try_retain(delegate)) return false;
        const auto listener = Ref<Object>::adopt(delegate);
        const Selector selector = selector_named("metalDisplayLink:needsUpdate:");
        const Method* method = listener->isa->find(selector, false);
        require(method != nullptr, Rule::unknown_selector, "the delegate lacks {}", selector);
        reinterpret_cast<void (*)(Object*, Selector, Object*, Object*)>(method->implementation)(listener, selector,
                                                                                                this, update);
        return true;
    }

    Ref<MetalLayer> layer;
    Object* delegate = nullptr;  ///< Weak.
    RunLoop* loop = nullptr;
};

struct RunLoop : Object {
    ~RunLoop() override {
        const std::lock_guard lock(display_mutex);
        for (DisplayLink* link : links) link->loop = nullptr;
    }

    static RunLoop* current() {
        struct Owner {
            RunLoop* loop = make_permanent(make<RunLoop>("NSRunLoop"));
            ~Owner() {
                loop->is_permanent = false;
                release(loop);
            }
        };
        thread_local const Owner owner;
        return owner.loop;
    }

    /// Returns after a refresh that fired a link, at the date, or once stopped. A stop before the call is forgotten.
    bool run(String& /*mode*/, Date& limit) {
        std::unique_lock lock(display_mutex);
        is_stopped = false;
        if (links.empty()) return false;
        for (bool fired = false; !fired;) {
            const auto period = std::chrono::nanoseconds(std::chrono::seconds(1)) / settings().refresh_rate.load();
            const Clock::time_point refresh((Clock::now().time_since_epoch() / period + 1) * period);
            if (woken.wait_until(lock, std::min(refresh, limit.time), [&] { return is_stopped; }) ||
                refresh > limit.time)
                break;
            const std::vector<Ref<DisplayLink>> due = links;
            lock.unlock();
            for (DisplayLink* link : due) fired |= link->fire();
            lock.lock();
        }
        return true;
    }

    std::vector<Ref<DisplayLink>> links;
    std::condition_variable woken;
    bool is_stopped = false;
};

thread_local int open_transactions = 0;

void define_links() {
    define_class<RunLoop>("NSRunLoop")
        .class_method("currentRunLoop", [](Class&) { return RunLoop::current(); })
        .method<&RunLoop::run>("runMode:beforeDate:");
    define_class<DisplayLink>("CAMetalDisplayLink")
        .method("initWithMetalLayer:",
                [](DisplayLink& self, MetalLayer& layer) {
                    self.layer = &layer;
                    return &self;
                })
        .setter<&DisplayLink::delegate>("setDelegate:")
        .method("addToRunLoop:forMode:",
                [](DisplayLink& self, RunLoop& loop, String&) {
                    const std::lock_guard lock(display_mutex);
                    loop.links.emplace_back(&self);
                    self.loop = &loop;
                })
        .method("invalidate", [](DisplayLink& self) {
            const Ref<DisplayLink> link = &self;
            const std::lock_guard lock(display_mutex);
            if (self.loop) std::erase(std::exchange(self.loop, nullptr)->links, &self);
        });
    define_protocol<Object>("CAMetalDisplayLinkDelegate")
        .method("metalDisplayLink:needsUpdate:", [](Object&, DisplayLink&, LinkUpdate&) {});
    define_class<LinkUpdate>("CAMetalDisplayLinkUpdate").getter<&LinkUpdate::drawable>("drawable");
    define_protocol<Drawable>("MTLDrawable").method<&Drawable::present>("present");
    define_protocol<Drawable>("CAMetalDrawable", "MTLDrawable").getter<&Drawable::texture>("texture");
}

}  // namespace

PLANISH_EXPORT void* CFRunLoopGetCurrent() {
    return RunLoop::current();
}

PLANISH_EXPORT void CFRunLoopStop(Object* handle) {
    auto& loop = receive<RunLoop&>(handle);
    const std::lock_guard lock(display_mutex);
    loop.is_stopped = true;
    loop.woken.notify_all();
}

PLANISH_EXPORT void* CGColorSpaceCreateWithName(Object* name) {
    return make<String>("CGColorSpace", receive<String&>(name).text).detach();
}

PLANISH_EXPORT void CGColorSpaceRelease(Object* color_space) {
    release(color_space);
}

Layer::Layer() : layer_(make<MetalLayer>("CAMetalLayer").detach()) {}

Layer::~Layer() {
    release(static_cast<MetalLayer*>(layer_));
}

Screen Layer::screen() const {
    const auto& layer = *static_cast<MetalLayer*>(layer_);
    const std::lock_guard lock(display_mutex);
    Screen screen = layer.screen;
    for (uint32_t y = 0; y < screen.height; ++y) {
        for (uint32_t x = 0; x < screen.width; ++x) screen.pixels.push_back(floats_of(layer.shown->image.read({x, y})));
    }
    return screen;
}

void Layer::hold(bool held) {
    static_cast<MetalLayer*>(layer_)->is_held = held;
}

void define_display() {
    define_links();
    define_class<Object>("CATransaction")
        .class_method("begin", [](Class&) { ++open_transactions; })
        .class_method("commit",
                      [](Class&) { require(open_transactions-- > 0, Rule::unbalanced, "no transaction is open"); });
    define_class<Object>("CAEDRMetadata")
        .class_method("isAvailable", [](Class&) { return is_apple_gpu() && settings().extended_range; })
        .class_method("HDR10MetadataWithMinLuminance:maxLuminance:opticalOutputScale:",
                      [](Class&, float least, float most, float scale) {
                          require(least >= 0 && most > least && scale > 0, Rule::layer_setup,
                                  "luminance {} to {}, scale {}", least, most, scale);
                          return make<Object>("CAEDRMetadata");
                      });
    define_class<MetalLayer>("CAMetalLayer")
        .setter<&MetalLayer::device>("setDevice:")
        .method<&MetalLayer::set_format>("setPixelFormat:")
        .method("setDrawableSize:",
                [](MetalLayer& self, Size size) {
                    require(std::min(size[0], size[1]) >= 1 && std::max(size[0], size[1]) <= max_texture_size,
                            Rule::layer_setup, "{} by {}", size[0], size[1]);
                    self.size = size;
                })
        .setter<&MetalLayer::is_opaque>("setOpaque:")
        .method("setColorspace:",
                [](MetalLayer& self, void* space) { self.color_space = receive<String*>(static_cast<Object*>(space)); })
        .setter<&MetalLayer::wants_extended_range>("setWantsExtendedDynamicRangeContent:")
        .setter<&MetalLayer::edr_metadata>("setEDRMetadata:");
}

}  // namespace planish::simulator
