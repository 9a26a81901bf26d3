// The check that the interpreter gives compiled bits, on a Vulkan driver that poses as Metal and can be made to differ.
#include <fmt/core.h>
#include <spirv/unified1/GLSL.std.450.h>

#include <future>
#include <map>

#include "backend/altered_vulkan.h"
#include "planish/interpreter.h"
#include "spirv/module.h"
#include "support/scratch.h"

namespace planish::test {
namespace {

class BitCheck : public AlteredVulkan {
protected:
    BitCheck() {
        desc_.interpreter = Interpreter::always;
        desc_.compile_threads = 1;
        setenv("PLANISH_CACHE", folder_.path("cache").c_str(), 1);
        differs_in_ = spv::ExecutionModelMax;
        alter_ = [this](Gpu& gpu) {
            ++devices_opened_;
            gpu.info.backend = Backend::metal3;
            const std::lock_guard lock(drivers_mutex_);
            drivers_[gpu.device] = std::exchange(gpu.vkCreateShaderModule, create_module);
        };
    }

    ~BitCheck() override { setenv("PLANISH_CACHE", "off", 1); }

    /// Draws with a new pair of shaders while nothing can compile.
    bool interprets(Compare depth) {
        device().wait_for_compiles();
        gpu().set_target(target(), target(1, 1, Format::d32_float));
        gpu().set_depth_stencil({.depth = depth});
        std::promise<void> release;
        const auto gate = make_job([released = release.get_future().share()] { released.wait(); });
        Device::State::of(device()).pipelines.compiler().post(Priority::waiting, gate);
        const uint64_t interpreted = gpu().statistics().interpreted_draws;
        ++shaders_;
        gpu().set_shaders(shader(Stage::vertex, fmt::format("float4 main() : SV_Position {{ return {}; }}", shaders_)),
                          shader(Stage::pixel, fmt::format("float4 main() : SV_Target {{ return {}; }}", shaders_)));
        gpu().draw(3);
        release.set_value();
        gpu().finish();
        return gpu().statistics().interpreted_draws > interpreted;
    }

    static inline std::atomic<spv::ExecutionModel> differs_in_;
    std::atomic<int> devices_opened_ = 0;

private:
    /// Only the interpreter has a switch. In it, a reciprocal root becomes a root.
    static VkResult create_module(VkDevice device, const VkShaderModuleCreateInfo* given,
                                  const VkAllocationCallbacks* allocator, VkShaderModule* made) {
        spirv::Module module = spirv::read({given->pCode, given->codeSize / 4}).value();
        bool planting = false;
        for (const spirv::Instruction one : module.code) {
            planting |= one.op == spv::OpSwitch && (*module.entry_points.begin())[0] == differs_in_;
            if (planting && one.op == spv::OpExtInst && one[1] == GLSLstd450InverseSqrt)
                module.code.set(one[1], GLSLstd450Sqrt);
        }
        const std::vector<uint32_t> words = spirv::write(module);
        VkShaderModuleCreateInfo altered = *given;
        altered.pCode = words.data();
        const std::lock_guard lock(drivers_mutex_);
        return drivers_.at(device)(device, &altered, allocator, made);
    }

    static inline std::mutex drivers_mutex_;
    static inline std::map<VkDevice, PFN_vkCreateShaderModule>
        drivers_;  ///< Only one of the two has a validation layer.
    Scratch folder_;
    int shaders_ = 0;
};

TEST_F(BitCheck, NamesTheStageAndTheFormulaThatDiffer) {
    differs_in_ = spv::ExecutionModelFragment;
    desc_.force = Force::interpreter;
    const InterpreterAgreement found = check_interpreter(device()).value();
    EXPECT_EQ(found.vertex, "");
    EXPECT_THAT(found.pixel, testing::HasSubstr("normalize"));
}

TEST_F(BitCheck, RefusesADeviceThatIsNotForced) {
    desc_.interpreter = Interpreter::never;
    EXPECT_FALSE(check_interpreter(device()));
}

TEST_F(BitCheck, AGpuThatAgreesIsCheckedOnceAndInterprets) {
    for (int run = 0; run < 2; ++run) {
        EXPECT_TRUE(interprets(Compare::less));
        close();
    }
    EXPECT_EQ(devices_opened_, 3);
}

TEST_F(BitCheck, AGpuThatDiffersWaitsInsteadAndIsRemembered) {
    differs_in_ = spv::ExecutionModelVertex;
    for (int run = 0; run < 2; ++run) {
        EXPECT_FALSE(interprets(Compare::none));
        close();
    }
    EXPECT_EQ(devices_opened_, 3);
}

TEST_F(BitCheck, WithNoVerdictOnlyDrawsThatTestNoDepthAreInterpreted) {
    alter_ = [this, pose = alter_](Gpu& gpu) {
        pose(gpu);
        if (devices_opened_ > 1) gpu.vkCreateImage = [](auto...) { return VK_ERROR_OUT_OF_DEVICE_MEMORY; };
    };
    EXPECT_TRUE(interprets(Compare::none));
    EXPECT_FALSE(interprets(Compare::less));
}

}  // namespace
}  // namespace planish::test
