/// Native windows for the back end under test: on an X server for Vulkan, and simulated layers for Metal.
#pragma once

#include <cmath>
#include <map>
#include <memory>

#include "metal_simulator/simulator.h"
#include "present/x_server.h"
#include "support/device.h"

namespace planish::test {

class Desk {
public:
    virtual ~Desk() = default;

    /// At the top of the screen, which names it from then on. Gives every kind of handle that there is for it.
    virtual std::vector<NativeWindow> open(int x, WindowSize size) = 0;
    virtual void resize(int x, WindowSize size) = 0;
    virtual Screenshot screenshot(int x, WindowSize size) const = 0;
    /// While it is held, the window system takes no frame.
    virtual void hold(bool held) = 0;
};

class XDesk final : public Desk {
public:
    std::vector<NativeWindow> open(int x, WindowSize size) override {
        windows_[x] = server.open_window(x, size);
        return {windows_[x], server.as_xcb(windows_[x])};
    }
    void resize(int x, WindowSize size) override { server.resize(windows_.at(x), size); }
    Screenshot screenshot(int x, WindowSize size) const override { return server.screenshot(x, size); }
    void hold(bool held) override { held ? server.process().freeze() : server.process().thaw(); }

    XServer server;

private:
    std::map<int, XlibWindow> windows_;
};

/// Like Xvfb, it has no HDR.
class LayerDesk final : public Desk {
public:
    LayerDesk() { simulator::settings().extended_range = false; }

    std::vector<NativeWindow> open(int x, WindowSize /*size*/) override { return {MetalWindow{layers_[x].get()}}; }
    /// A layer takes the size of its frames.
    void resize(int /*x*/, WindowSize /*size*/) override {}

    Screenshot screenshot(int x, WindowSize size) const override {
        const simulator::Screen screen = layers_.at(x).screen();
        EXPECT_TRUE(screen.opaque);
        Screenshot shot{size};
        // The compositor stretches it.
        for (uint32_t i = 0; i < size.width * size.height; ++i) {
            const uint32_t column = i % size.width * screen.width / size.width,
                           row = i / size.width * screen.height / size.height;
            const Float4& pixel = screen.pixels.at(row * screen.width + column);
            Rgb& rgb = shot.pixels.emplace_back();
            for (size_t channel = 0; channel < 3; ++channel) rgb[channel] = std::lround(pixel[channel] * 255);
        }
        return shot;
    }

    void hold(bool held) override {
        for (auto& [x, layer] : layers_) layer.hold(held);
    }

private:
    std::map<int, simulator::Layer> layers_;
};

inline std::unique_ptr<Desk> desk_for(Backend backend) {
    if (backend == Backend::metal3 || backend == Backend::metal4) return std::make_unique<LayerDesk>();
    return std::make_unique<XDesk>();
}

}  // namespace planish::test
