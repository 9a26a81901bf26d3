/// A fixture whose compiles end when the test lets them.
#pragma once

#include <fmt/core.h>

#include <future>
#include <thread>

#include "support/null_backend.h"

namespace planish::test {

class GatedCompiles : public NullDeviceTest {
protected:
    /// Compiles of one kind that start from now on last until release().
    void hold(std::string_view kind) {
        null().on_compile = [kind, released = released_](std::string_view what) {
            if (what == kind) released.wait();
        };
    }
    void release() {
        std::call_once(once_, [&] { release_.set_value(); });
    }

    void TearDown() override {
        release();
        NullDeviceTest::TearDown();
    }

    /// Draws and flushes, and says how the pipeline of each draw in that batch was made.
    std::string draw_once() {
        gpu().draw(3);
        gpu().flush();
        return std::exchange(null().drawn_with, {});
    }

    /// A different pixel shader for each number.
    static std::string numbered(int number) {
        return fmt::format("float4 main() : SV_Target {{ return {}; }}", number);
    }

private:
    std::promise<void> release_;
    std::shared_future<void> released_ = release_.get_future().share();
    std::once_flag once_;
};

}  // namespace planish::test
