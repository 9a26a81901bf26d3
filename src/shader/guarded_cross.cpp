#include "shader/guarded_cross.h"

#include <fmt/core.h>
#include <pthread.h>

#include <algorithm>
#include <exception>
#include <spirv.hpp>
#include <unordered_map>
#include <utility>
#include <vector>

namespace planish {
namespace {

constexpr uint64_t max_inlined_instructions = 16'000'000;
constexpr size_t stack_bytes_per_block = 4096;
constexpr size_t blocks_on_any_stack = 96;  // A thread on macOS has 512 KB.

struct FunctionSize {
    uint64_t instructions = 0;
    std::vector<uint32_t> callees;  // Emptied once their instructions have been added.
};

using CallGraph = std::unordered_map<uint32_t, FunctionSize>;

/// Stops counting just past the limit.
uint64_t inlined_size(CallGraph& graph, uint32_t id) {
    const auto found = graph.find(id);
    if (found == graph.end()) return 0;
    FunctionSize& function = found->second;
    for (const uint32_t callee : std::exchange(function.callees, {})) {
        const uint64_t sum = function.instructions + inlined_size(graph, callee);
        function.instructions = std::min(sum, max_inlined_instructions + 1);
    }
    return function.instructions;
}

Result<void> run_with_stack(size_t bytes, std::function<void()> work) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, bytes);
    pthread_t thread;
    const auto start = [](void* function) -> void* {
        return (*static_cast<std::function<void()>*>(function))(), nullptr;
    };
    const bool started = pthread_create(&thread, &attributes, start, &work) == 0;
    pthread_attr_destroy(&attributes);
    if (!started) return Error{ErrorCode::unsupported_feature, "there is not enough memory for a shader this large"};
    pthread_join(thread, nullptr);
    return {};
}

}  // namespace

Result<void> run_spirv_cross(std::span<const uint32_t> spirv, const std::function<void()>& work) {
    CallGraph graph;
    FunctionSize* function = nullptr;
    uint32_t entry_point = 0;
    size_t blocks = spirv.size() / 1024;  // The MSL writer splits long ones.
    for (size_t at = 5, length = 0; at + 3 < spirv.size(); at += length) {
        length = std::max<size_t>(spirv[at] >> spv::WordCountShift, 1);
        switch (spirv[at] & spv::OpCodeMask) {
        case spv::OpEntryPoint: entry_point = spirv[at + 2]; break;
        case spv::OpFunction: function = &graph[spirv[at + 2]]; break;
        case spv::OpLabel: ++blocks; break;
        case spv::OpFunctionCall:
            if (function) function->callees.push_back(spirv[at + 3]);
            break;
        default: break;
        }
        if (function) ++function->instructions;
    }

    Result<void> result;
    const auto attempt = [&] {
        try {
            if (inlined_size(graph, entry_point) <= max_inlined_instructions) return work();
            result = Error{ErrorCode::unsupported_feature,
                           fmt::format("the shader has over {} instructions once its calls are inlined",
                                       max_inlined_instructions)};
        } catch (const std::exception& exception) {
            result = Error{ErrorCode::unsupported_feature, exception.what()};
        }
    };
    if (blocks <= blocks_on_any_stack) return attempt(), result;
    constexpr size_t megabyte = 1 << 20;  // Some systems take only whole pages.
    const Result<void> ran = run_with_stack((blocks * stack_bytes_per_block / megabyte + 2) * megabyte, attempt);
    return ran ? result : ran;
}

}  // namespace planish
