#include "shader/guarded_cross.h"

#include <fmt/core.h>
#include <pthread.h>

#include <algorithm>
#include <exception>
#include <unordered_map>
#include <utility>
#include <vector>

#include "spirv/module.h"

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

/// The lowest address of this thread's stack, and its size.
std::pair<uintptr_t, size_t> thread_stack() {
#ifdef __APPLE__
    const size_t size = pthread_get_stacksize_np(pthread_self());
    return {reinterpret_cast<uintptr_t>(pthread_get_stackaddr_np(pthread_self())) - size, size};
#else
    pthread_attr_t attributes;
    void* lowest = nullptr;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    return {reinterpret_cast<uintptr_t>(lowest), size};
#endif
}

/// Zero on a fiber, whose stack is not the thread's.
size_t stack_bytes_left() {
    static thread_local const std::pair<uintptr_t, size_t> stack = thread_stack();
    const uintptr_t left = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - stack.first;
    return left <= stack.second ? left : 0;
}

Result<void> run_with_stack(size_t bytes, std::function<void()> work) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, bytes);
    pthread_t thread;
    const auto start = [](void* function) -> void* {
        (*static_cast<std::function<void()>*>(function))();
        return nullptr;
    };
    const bool started = pthread_create(&thread, &attributes, start, &work) == 0;
    pthread_attr_destroy(&attributes);
    if (!started) return Error{ErrorCode::unsupported_feature, "there is not enough memory for a shader this large"};
    pthread_join(thread, nullptr);
    return {};
}

}  // namespace

Result<void> run_spirv_cross(const spirv::Module& module, const std::function<void()>& work) {
    CallGraph graph;
    FunctionSize* function = &graph[0];
    size_t blocks = module.code.words().size() / 1024;  // The MSL writer splits long ones.
    for (const spirv::Instruction one : module.code) {
        if (one.op == spv::OpFunction) function = &graph[one.result];
        if (one.op == spv::OpFunctionCall) function->callees.push_back(one[0]);
        blocks += one.op == spv::OpLabel;
        ++function->instructions;
    }

    Result<void> result;
    const auto attempt = [&] {
        try {
            if (inlined_size(graph, module.entry_function()) <= max_inlined_instructions) return work();
            result = Error{ErrorCode::unsupported_feature,
                           fmt::format("the shader has over {} instructions once its calls are inlined",
                                       max_inlined_instructions)};
        } catch (const std::exception& exception) {
            result = Error{ErrorCode::unsupported_feature, exception.what()};
        }
    };
    constexpr size_t megabyte = 1 << 20;  // Some systems take only whole pages.
    const size_t stack_bytes = (blocks * stack_bytes_per_block / megabyte + 2) * megabyte;
    if (blocks <= blocks_on_any_stack || stack_bytes <= stack_bytes_left()) {
        attempt();
        return result;
    }
    const Result<void> ran = run_with_stack(stack_bytes, attempt);
    return ran ? result : ran;
}

}  // namespace planish
