#include <atomic>
#include <cstdlib>

#include "metal_simulator/simulator.h"
#include "support/null_backend.h"

namespace {

std::atomic<uint64_t> heap_allocations = 0;
thread_local uint64_t own_allocations = 0;

void count_allocation() {
#ifdef PLANISH_METAL_SIMULATOR
    if (planish::simulator::is_inside()) return;
#endif
    ++heap_allocations;
    ++own_allocations;
}

}  // namespace

// Sanitizers bring their own operators, and these are paired so that theirs never see our memory.
void* operator new(size_t size) {
    count_allocation();
    if (void* memory = std::malloc(size ? size : 1)) return memory;
    throw std::bad_alloc();
}
void* operator new(size_t size, const std::nothrow_t&) noexcept {
    count_allocation();
    return std::malloc(size ? size : 1);
}
void* operator new[](size_t size) {
    return operator new(size);
}
void operator delete(void* memory) noexcept {
    std::free(memory);
}
void operator delete(void* memory, size_t) noexcept {
    std::free(memory);
}
void operator delete[](void* memory) noexcept {
    std::free(memory);
}
void operator delete[](void* memory, size_t) noexcept {
    std::free(memory);
}

namespace planish::test {
namespace {

/// A frame with a little of everything that a renderer does each time.
template <typename Fixture>
class SteadyFrame : public Fixture {
protected:
    void prepare() {
        this->desc_.upload_budget = 1 << 20;
        // An optimised pipeline is allocated whenever a worker gets to it.
        this->desc_.linking = Linking::fast;
        pixel_ = this->use_pixel_shader(R"(
            cbuffer A : register(b1) { float4 a; }; cbuffer B : register(b2) { float4 b; }; Texture2D image; float gain;
            float4 main() : SV_Target { return (a + b + image.Load(0)) * gain; })");
        targets_ = {this->target(), this->target()};
        video_ = this->texture({.memory = Memory::dynamic});
        staging_ = this->texture({.memory = Memory::readback});
        dynamic_ = this->buffer({.size = 4096, .memory = Memory::dynamic});
        constants_ = this->buffer({.size = 16});
        query_ = this->device().create_query(QueryType::occlusion).value();
        this->gpu().set_constant_buffer(Stage::pixel, 1, dynamic_);
        this->gpu().set_constant_buffer(Stage::pixel, 2, constants_);
    }

    void frame() {
        Context& gpu = this->gpu();
        gpu.push_label("frame");
        gpu.map(video_, Map::discard).write(1);
        gpu.begin_query(query_);
        for (uint32_t draw = 0; draw < 4; ++draw) {
            if (draw % 2 == 0) gpu.clear(targets_[draw / 2]);
            gpu.set_target(targets_[draw / 2]);
            gpu.set_texture(Stage::pixel, 0, draw < 2 ? video_ : targets_[0]);
            gpu.set_blend({.sample_mask = static_cast<uint16_t>(1 + 2 * (draw % 2))});
            gpu.set_uniform(pixel_, "gain", draw);
            gpu.map(dynamic_, Map::discard).write(draw);
            gpu.update(constants_, Float4{});
            gpu.draw(3);
        }
        gpu.end_query(query_);
        gpu.pop_label();
        gpu.copy(staging_, targets_[1]);
        gpu.end_frame();
    }

private:
    Shader pixel_;
    std::array<Texture, 2> targets_;
    Texture video_, staging_;
    Buffer dynamic_, constants_;
    Query query_;
};

/// The validation layer allocates as it pleases.
class UnvalidatedDevice : public DeviceTest {
    Result<Device> open(DeviceDesc desc) override { return Device::create(desc); }
};

using SteadyFrameOnTheGpu = SteadyFrame<UnvalidatedDevice>;

// This counts operator new on every thread. A driver's own calls to malloc are beyond Planish's control.
TEST_F(SteadyFrameOnTheGpu, MakesNoHeapAllocation) {
    prepare();
    const auto run = [&] {
        // Waiting makes the number of batches in flight the same on every machine.
        for (int i = 0; i < 100; ++i) frame(), gpu().finish();
    };
    run();
    device().wait_for_compiles();
    run();
    const uint64_t before = heap_allocations;
    run();
    EXPECT_EQ(heap_allocations - before, 0);
}

using SteadyFrameOnTheNullBackend = SteadyFrame<NullDeviceTest>;

TEST_F(SteadyFrameOnTheNullBackend, MemoryIsFlatWithThreeFramesInFlight) {
    prepare();
    null().checks_batches = false;
    for (int i = 0; i < 100; ++i) frame();
    gpu().finish();
    // These frames are so quick that a worker may still be starting. This thread does all of their work.
    const uint64_t allocations = own_allocations;
    const int64_t bytes = null().live_bytes;
    for (int i = 0; i < 10000; ++i) frame();
    EXPECT_EQ(own_allocations - allocations, 0);
    EXPECT_EQ(null().live_bytes, bytes);
}

}  // namespace
}  // namespace planish::test
