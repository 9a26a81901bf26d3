// A barrier on memory alone. SPIRV-Cross writes it as one that every thread of the group must reach, which hangs the
// GPU where they have gone separate ways.
#include <algorithm>

#include "shader/msl/writer.h"

namespace planish::msl {
namespace {

constexpr const char* memory_fence = R"(#if __METAL_VERSION__ >= 320
#define spvMemoryFence(flags, scope) atomic_thread_fence(flags, memory_order_seq_cst, scope)
#else
#define spvMemoryFence(flags, scope) simdgroup_barrier(flags)
#endif
)";

}  // namespace

void Writer::emit_memory_fence(const spirv_cross::Instruction& instruction) {
    const uint32_t semantics = evaluate_constant_u32(stream(instruction)[1]);
    const bool device =
        semantics & (spv::MemorySemanticsUniformMemoryMask | spv::MemorySemanticsCrossWorkgroupMemoryMask);
    const bool textures = semantics & spv::MemorySemanticsImageMemoryMask;
    std::string flags = "mem_flags::mem_threadgroup";
    if (device) flags += " | mem_flags::mem_device";
    if (textures) flags += " | mem_flags::mem_texture";

    // GLSL's habit is a fence and then barrier(). All threads are there, and older MSL needs the flags on that.
    const auto& block = current_emitting_block->ops;
    const auto joins_group = [](const spirv_cross::Instruction& other) { return other.op == spv::OpControlBarrier; };
    if (std::any_of(block.begin(), block.end(), joins_group)) statement("threadgroup_barrier(", flags, ");");
    require_helper(memory_fence);
    statement("spvMemoryFence(", flags,
              device || textures ? ", thread_scope_device);" : ", thread_scope_threadgroup);");
    flush_control_dependent_expressions(current_emitting_block->self);
    flush_all_active_variables();
}

}  // namespace planish::msl
