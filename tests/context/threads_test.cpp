#include <future>
#include <thread>

#include "support/null_backend.h"

namespace planish::test {
namespace {

/// Threads create resources, hand them to the context's thread, and destroy those that it hands back.
template <typename Fixture, bool has_gpu>
class Threads : public Fixture {
protected:
    struct Made {
        uint32_t value;
        Buffer buffer;
        Texture texture;
        Sampler sampler;
        Shader shader;
        Fence used;
    };

    void create_on_other_threads(uint32_t count) {
        this->desc_.submission = Submission::own_thread;
        const Device& device = this->device();
        const ShaderCode code =
            compile("Texture2D<uint> a; cbuffer B { uint b; }; uint main() : SV_Target { return a.Load(0) + b; }",
                    Stage::pixel);
        std::mutex mutex;
        std::vector<Made> fresh, spent;
        const auto take = [&](std::vector<Made>& from) {
            const std::lock_guard lock(mutex);
            return std::exchange(from, {});
        };
        const auto give = [&](std::vector<Made>& to, const Made& made) {
            const std::lock_guard lock(mutex);
            to.push_back(made);
        };
        const auto work = [&] {
            for (uint32_t value = 0; value < count; ++value) {
                give(fresh, {value, device.create_buffer({.data = value}).value(),
                             device.create_texture({.format = Format::r32_uint, .data = value}).value(),
                             device.create_sampler({.lod_bias = static_cast<float>(value % 3)}).value(),
                             device.create_shader(code).value()});
                for (const Made& made : take(spent)) {
                    if (made.value % 2) device.wait(made.used);
                    device.destroy(made.buffer), device.destroy(made.texture), device.destroy(made.sampler),
                        device.destroy(made.shader);
                }
                std::this_thread::sleep_for(std::chrono::milliseconds(1));
            }
        };
        const auto first = std::async(std::launch::async, work), second = std::async(std::launch::async, work);

        Context& gpu = this->gpu();
        const Texture out = this->target(1, 1, Format::r32_uint);
        gpu.set_target(out);
        for (uint32_t drawn = 0; drawn < 2 * count; std::this_thread::yield()) {
            for (Made made : take(fresh)) {
                gpu.set_shaders(this->cover(), made.shader);
                gpu.set_texture(Stage::pixel, 0, made.texture);
                gpu.set_constant_buffer(Stage::pixel, 0, made.buffer);
                gpu.draw(3);
                made.used = gpu.end_frame();
                give(spent, made);
                const uint32_t sum = this->template read<uint32_t>(out)[0];
                EXPECT_TRUE(!has_gpu || sum == 2 * made.value) << sum;
                ++drawn;
            }
        }
    }
};

using ThreadsOnTheGpu = Threads<DeviceTest, true>;

TEST_F(ThreadsOnTheGpu, CreateAndDestroyWhileTheContextDraws) {
    create_on_other_threads(10);
}

using ThreadsOnTheNullBackend = Threads<NullDeviceTest, false>;

TEST_F(ThreadsOnTheNullBackend, CreateAndDestroyWhileTheContextDraws) {
    create_on_other_threads(200);
}

}  // namespace
}  // namespace planish::test
