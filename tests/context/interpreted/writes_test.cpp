// Interpreted shaders that write to buffers.
#include <numeric>

#include "both_ways.h"

namespace planish::test {
namespace {

class InterpretedWrites : public BothWays {
protected:
    /// What `work` leaves at u1 of a stage, in a buffer that counted up from zero.
    std::vector<uint32_t> written_by(Stage stage, uint32_t words, const std::function<void()>& work) {
        std::vector<uint32_t> start(words);
        std::iota(start.begin(), start.end(), 0);
        const Buffer output = buffer({.data = start});
        gpu().set_rw_buffer(stage, 1, output);
        const uint64_t before = gpu().statistics().interpreted_draws;
        work();
        EXPECT_GT(gpu().statistics().interpreted_draws, before);
        EXPECT_THAT(refusals(), testing::IsEmpty());
        return read<uint32_t>(output);
    }

    void use_kernel(const std::string& rest) {
        gpu().set_shader(Stage::compute, shader(Stage::compute, "RWStructuredBuffer<uint> u : register(u1);" + rest));
    }
};

TEST_F(InterpretedWrites, EachThreadKnowsItsPlace) {
    use_kernel(R"([numthreads(3, 2, 5)] void main(uint3 id : SV_DispatchThreadID, uint3 local : SV_GroupThreadID,
                                                  uint3 group : SV_GroupID, uint index : SV_GroupIndex) {
        u[id.x + 6 * (id.y + 6 * id.z)] = dot(local, uint3(1, 10, 100)) + dot(group, uint3(1, 10, 100)) * 1000
                                          + index * 1000000;
    })");
    const std::vector<uint32_t> words = written_by(Stage::compute, 6 * 6 * 10 + 1, [&] { gpu().dispatch(2, 3, 2); });
    for (uint32_t at = 0; at < 360; ++at) {
        const uint32_t x = at % 6, y = at / 6 % 6, z = at / 36;
        const uint32_t local = x % 3 + 10 * (y % 2) + 100 * (z % 5), group = x / 3 + 10 * (y / 2) + 100 * (z / 5);
        ASSERT_EQ(words[at], local + 1000 * group + 1000000 * (x % 3 + 3 * (y % 2) + 6 * (z % 5))) << at;
    }
    EXPECT_EQ(words.back(), 360U);
}

TEST_F(InterpretedWrites, KeepTheirOrderAndTheirConditions) {
    use_kernel(R"([numthreads(8, 1, 1)] void main(uint id : SV_DispatchThreadID) {
        uint old = u[id];
        if (id == 7) return;
        u[id] = old + 10;
        for (uint i = 0; i < 3 && i < id; ++i) if (id % 2) u[id] = 100 * (i + 1);
    })");
    EXPECT_THAT(written_by(Stage::compute, 8, [&] { gpu().dispatch(1); }),
                testing::ElementsAre(10, 100, 12, 300, 14, 300, 16, 7));
}

TEST_F(InterpretedWrites, ADiscardedPixelWritesOnlyWhatCameBefore) {
    gpu().set_target(target(4, 1));
    gpu().set_shaders(cover(), shader(Stage::pixel, R"(RWStructuredBuffer<uint> u : register(u1);
        void drop(uint x) { if (x % 2) discard; }
        float4 main(float4 p : SV_Position) : SV_Target {
            uint x = p.x;
            u[x] = 50;
            drop(x);
            u[4 + x] = 60;
            return 1;
        })"));
    EXPECT_THAT(written_by(Stage::pixel, 8, [&] { gpu().draw(3); }),
                testing::ElementsAre(50, 50, 50, 50, 60, 5, 60, 7));
}

}  // namespace
}  // namespace planish::test
