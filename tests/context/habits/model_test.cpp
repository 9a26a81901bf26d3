/// Random habits, among the writes that could outdate what the context copies or keeps for them, must draw what a CPU
/// that ran the calls one by one would.
#include <random>

#include "support/null_backend.h"

namespace planish::test {
namespace {

template <typename Fixture, bool has_gpu>
class HabitModel : public Fixture {
protected:
    void play(uint32_t seeds) {
        this->desc_.conventions = Conventions::opengl;
        this->desc_.stalls = StallPolicy::wait;
        this->desc_.upload_budget = 256 << 10;
        const Shader vertex = this->shader(Stage::vertex, R"(
            cbuffer Constants : register(b1) { uint4 constants[4]; };
            void main(uint fed : TEXCOORD0, uint2 constant : TEXCOORD1, nointerpolation out uint word : WORD,
                      out float4 at : SV_Position) {
                word = fed + constant.y * 3 + constants[0].x * 5 + constants[1].y * 7 + constants[3].w * 11;
                at = float4(0, 0, 0, 1);
            })");
        gpu().set_shaders(vertex,
                          this->shader(Stage::pixel, "uint main(uint word : WORD) : SV_Target { return word; }"));
        gpu().set_input_layout(this->layout({{"TEXCOORD", 0, Format::r32_uint}}));
        gpu().set_topology(Topology::points);
        gpu().set_index_buffer(this->buffer({.data = std::array<uint8_t, 7>{0, 0, 0, 1, 0, 2, 0}}), IndexType::uint16,
                               1);
        const Texture out = this->target(draws, 1, Format::r32_uint);
        gpu().set_target(out);
        for (uint32_t seed = 1; seed <= seeds && !this->HasFailure(); ++seed) {
            random_.seed(seed);
            for (size_t i = 0; i < buffers_.size(); ++i) renew(i);
            bind_stream();
            bind_constants();
            std::vector<uint32_t> expected;
            while (expected.size() < draws) {
                if (below(2)) {
                    expected.push_back(draw(expected.size()));
                } else {
                    change_something();
                }
            }
            const std::vector<uint32_t> found = this->template read<uint32_t>(out);
            if (has_gpu) {
                EXPECT_EQ(found, expected) << "seed " << seed;
            }
        }
        // Each kind of habit is warned of once.
        EXPECT_EQ(this->take_warnings().size(), 6);
    }

private:
    static constexpr uint32_t draws = 30, size = 64;

    struct ModelBuffer {
        Buffer handle;
        Memory memory{};
        std::array<uint8_t, size> bytes{};

        /// Zero unless the whole word lies before `end`.
        uint32_t word_at(uint32_t offset, uint32_t end = size) const {
            uint32_t word = 0;
            if (offset + 4 <= end) std::memcpy(&word, &bytes[offset], 4);
            return word;
        }
    };
    using Shared = std::shared_ptr<ModelBuffer>;  ///< A binding holds a reference.

    Context& gpu() { return Fixture::gpu(); }
    uint32_t below(uint32_t end) { return random_() % end; }
    Shared any_buffer() { return buffers_[below(buffers_.size())]; }

    void renew(size_t i) {
        if (buffers_[i]) this->device().destroy(buffers_[i]->handle);
        ModelBuffer& made = *(buffers_[i] = std::make_shared<ModelBuffer>());
        made.memory = i < 2 ? Memory::gpu : Memory::dynamic;
        std::generate(made.bytes.begin(), made.bytes.end(), std::ref(random_));
        made.handle = this->buffer({.memory = made.memory, .data = made.bytes});
    }

    void bind_stream() {
        stream_ = any_buffer();
        stride_ = below(2) ? 4 * below(4) : below(14);
        offset_ = below(2) ? 4 * below(14) : below(size - 4);
        gpu().set_vertex_buffer(0, stream_->handle, stride_, offset_);
    }

    void bind_constants() {
        constants_ = any_buffer();
        constants_size_ = 4 + 4 * below(size / 4);
        gpu().set_constant_buffer(Stage::vertex, 1, {constants_->handle, 0, constants_size_});
    }

    void write_buffer() {
        const Shared to = any_buffer(), from = any_buffer();
        const uint32_t way = below(3), first = way == 0 ? 0 : below(size);
        const std::span<uint8_t> bytes = std::span(to->bytes).subspan(first);
        if (way == 1 && to != from && to->memory == Memory::gpu) {
            std::copy_n(from->bytes.begin(), bytes.size(), bytes.begin());
            return gpu().copy(to->handle, {from->handle, 0, size - first}, first);
        }
        std::generate(bytes.begin(), bytes.end(), std::ref(random_));
        if (way == 0) return gpu().map(to->handle, Map::discard).write(bytes);
        gpu().update(to->handle, bytes, first);
    }

    void change_something() {
        const uint32_t roll = below(20);
        if (roll < 8) return write_buffer();
        if (roll < 12) return bind_stream();
        if (roll < 14) return bind_constants();
        if (roll < 17) return gpu().set_constant_attribute(1, {0, static_cast<double>(constant_ = random_())});
        if (roll < 19) return renew(below(buffers_.size()));
        gpu().end_frame();
    }

    /// One point in one pixel.
    uint32_t draw(uint32_t x) {
        gpu().set_viewport({static_cast<float>(x), 0, 1, 1});
        uint32_t vertex = below(4);
        // Lavapipe 22.3 lets an index reach past a buffer into its neighbours.
        if (below(2) || offset_ + vertex % 3 * stride_ + 4 > size) {
            gpu().draw(1, vertex);
        } else {
            gpu().draw_indexed(1, vertex);
            vertex %= 3;
        }
        const auto constant_at = [&](uint32_t offset) { return constants_->word_at(offset, constants_size_); };
        return stream_->word_at(offset_ + vertex * stride_) + constant_ * 3 + constant_at(0) * 5 + constant_at(20) * 7 +
               constant_at(60) * 11;
    }

    std::mt19937 random_;
    std::array<Shared, 4> buffers_;
    Shared stream_, constants_;
    uint32_t stride_ = 0, offset_ = 0, constants_size_ = 0, constant_ = 0;
};

using HabitsOnTheGpu = HabitModel<DeviceTest, true>;

TEST_F(HabitsOnTheGpu, MatchAnInOrderCpu) {
    play(40);
}

TEST_F(HabitsOnTheGpu, MatchItWhenInterpreted) {
    desc_.force = Force::interpreter;
    play(10);
}

using HabitsOnTheNullBackend = HabitModel<NullDeviceTest, false>;

TEST_F(HabitsOnTheNullBackend, MissNoBarrierAndFreeNothingInFlight) {
    play(200);
}

}  // namespace
}  // namespace planish::test
