// Exits, forks, and objects that go in an awkward order.
#include <sys/wait.h>
#include <unistd.h>

#include <future>
#include <thread>

#include "planish/program.h"
#include "support/null_backend.h"

namespace planish::test {
namespace {

/// Leaves a frame in flight, with its shaders still compiling.
void start_cold_frame(const Device& device) {
    Context& gpu = device.context();
    gpu.set_target(device.create_texture({.target = true}).value());
    const std::string pixel = "float4 main() : SV_Target { return " + std::to_string(getpid()) + "; }";
    gpu.set_shaders(device.create_shader(compile(cover_hlsl, Stage::vertex)).value(),
                    device.create_shader(compile(pixel, Stage::pixel)).value());
    gpu.draw(3);
    gpu.end_frame();
}

/// It is made before any driver is loaded, so it is destroyed after the driver's own statics.
std::optional<Device> global_device;

class ExitDeathTest : public testing::Test {
protected:
    ExitDeathTest() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

    static Device open(DeviceDesc desc = {}) {
        alarm(60);
        desc.backend = backend_under_test();
        return Device::create(desc).value();
    }
};

TEST_F(ExitDeathTest, AGlobalDeviceMayHaveAFrameInFlight) {
    const auto run = [] {
        start_cold_frame(*(global_device = open()));
        global_device->context().draw(3);
        std::exit(7);
    };
    EXPECT_EXIT(run(), testing::ExitedWithCode(7), "");
}

TEST_F(ExitDeathTest, AnyThreadMayExitWhileAnotherDraws) {
    const auto run = [] {
        const Device device = open();
        start_cold_frame(device);
        device.context().finish();
        device.context().draw(3);
        device.context().finish();
        std::thread([] { std::exit(7); }).detach();
        while (true) {
            device.context().draw(3);
            device.context().end_frame();
        }
    };
    EXPECT_EXIT(run(), testing::ExitedWithCode(7), "");
}

TEST_F(ExitDeathTest, TheErrorCallbackMayExit) {
    const auto run = [] {
        const Device device = open({.on_error = [](const Error&) { std::exit(7); }});
        device.context().pop_label();
    };
    EXPECT_EXIT(run(), testing::ExitedWithCode(7), "");
}

using Lifetimes = DeviceTest;

TEST_F(Lifetimes, AForkedChildLeavesTheParentsDeviceAlone) {
    const Buffer shared = buffer({.memory = Memory::dynamic, .data = 1});
    start_cold_frame(device());
    const pid_t child = fork();
    if (child == 0) {
        alarm(30);
        gpu().draw(3);
        gpu().finish();
        device().wait_for_compiles();
        const bool refused = device().lost() && !gpu().map(shared, Map::no_overwrite) &&
                             device().create_buffer({.size = 4}).error().code == ErrorCode::device_lost;
        device().destroy(shared);
        close();
        _exit(refused ? 7 : 1);
    }
    int status = 0;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_TRUE(testing::ExitedWithCode(7)(status)) << status;
    EXPECT_THAT(read<int>(shared), testing::ElementsAre(1));
}

TEST_F(Lifetimes, AMappingOutlivesItsDevice) {
    Mapping staged = gpu().map(buffer({.size = 4}), Map::discard);
    Mapping texels = gpu().map(texture({.memory = Memory::dynamic}), Map::discard);
    Mapping result = gpu().map(buffer({.data = 5}), Map::read);
    close();
    staged.write(1);
    staged.write(Float4{});  // Its error has no callback to go to.
    texels.write(2);
    staged.unmap();
    EXPECT_EQ(*result.data(), std::byte{5});
}

TEST_F(Lifetimes, AProgramOutlivesItsDevice) {
    Program program =
        Program::link(device(), {{"uniform float x; void main() { gl_Position = vec4(x); }", Stage::vertex}}).value();
    close();
    program.use();
    EXPECT_TRUE(program.set("x", 1.0F));
}

class LoadersOnTheNullBackend : public NullDeviceTest {
protected:
    /// Room for 16 small objects.
    LoadersOnTheNullBackend() { desc_.upload_budget = 4 << 20; }
};

TEST_F(LoadersOnTheNullBackend, WhatTheContextNeverSawIsFreedAtOnce) {
    const Device& loading = device();
    const std::weak_ptr<backend::Sampler> sampler = [&] {
        const Sampler made = loading.create_sampler({.lod_bias = 3}).value();
        std::weak_ptr<backend::Sampler> object = Device::State::of(loading).samplers.find(made)->sampler;
        const Texture kept = texture({.data = 1}), dropped = texture({.data = 2});
        loading.destroy(made, dropped);
        EXPECT_NE(loading.describe(kept), nullptr);
        return object;
    }();
    EXPECT_TRUE(sampler.expired());
    gpu().finish();
}

TEST_F(LoadersOnTheNullBackend, ALoaderGoesOnWhileTheContextWaitsForIt) {
    const Device& loading = device();
    const auto load = [&] {
        std::vector<Buffer> made(200);
        for (Buffer& each : made) each = loading.create_buffer({.data = 1}).value();
        return made;
    };
    for (const Buffer made : std::async(std::launch::async, load).get()) EXPECT_NE(loading.describe(made), nullptr);
}

TEST(Inbox, HoldsBackAThreadThatIsAheadOfTheContext) {
    constexpr size_t count = 400, room = 4;
    std::vector<device::QueryRecord> records(count);
    device::Inbox inbox(room * bytes_held(records[0]));
    const auto loader = std::async(std::launch::async, [&] {
        for (device::QueryRecord& record : records) inbox.post(device::Arrival{&record});
    });
    // A busy machine can make the context seem idle, so only the first collection is sure to be small.
    while (!inbox.waiting()) std::this_thread::yield();
    const auto start = std::chrono::steady_clock::now();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    std::vector<device::Arrival> arrivals;
    inbox.collect(arrivals);
    const bool seemed_idle = std::chrono::steady_clock::now() - start > std::chrono::milliseconds(50);
    EXPECT_LE(arrivals.size(), seemed_idle ? count : room + 1);
}

}  // namespace
}  // namespace planish::test
