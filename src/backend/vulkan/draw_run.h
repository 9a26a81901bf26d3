#pragma once

#include <array>
#include <utility>

#include "backend/commands.h"
#include "backend/vulkan/gpu.h"

namespace planish::backend::vulkan {

/// Gathers draws with no other command between them into one call of VK_EXT_multi_draw, for which a driver looks at
/// its state once.
class DrawRun {
public:
    DrawRun(const Gpu& gpu, VkCommandBuffer commands) : gpu_(gpu), commands_(commands) {}

    void add(const Draw& draw, bool may_join) {
        if (!admits(false, may_join, draw.instances, draw.first_instance))
            return gpu_.vkCmdDraw(commands_, draw.vertices, draw.instances, draw.first_vertex, draw.first_instance);
        plain_[count_++] = {draw.first_vertex, draw.vertices};
    }

    void add(const DrawIndexed& draw, bool may_join) {
        if (!admits(true, may_join, draw.instances, draw.first_instance)) {
            return gpu_.vkCmdDrawIndexed(commands_, draw.indices, draw.instances, draw.first_index, draw.base_vertex,
                                         draw.first_instance);
        }
        indexed_[count_++] = {draw.first_index, draw.indices, draw.base_vertex};
    }

    /// Call it before any other command.
    void end() {
        has_begun_ = false;
        if (count_ != 0) send();
    }

private:
    static constexpr uint32_t longest = 256;  // Every device allows 1024.

    /// The first draw after other commands goes by itself, since most have no second. A run has one instance, because
    /// Mesa would draw each instance of the whole of it in turn.
    bool admits(bool indexed, bool may_join, uint32_t instances, uint32_t first_instance) {
        if (!std::exchange(has_begun_, true)) return false;
        const bool joins = may_join && instances == 1 && first_instance == 0;
        if (count_ != 0 && (!joins || indexed != is_indexed_ || count_ == longest)) send();
        is_indexed_ = indexed;
        return joins;
    }

    void send() {
        const uint32_t count = std::exchange(count_, 0);
        if (is_indexed_) {
            gpu_.vkCmdDrawMultiIndexedEXT(commands_, count, indexed_.data(), 1, 0, sizeof indexed_[0], nullptr);
        } else {
            gpu_.vkCmdDrawMultiEXT(commands_, count, plain_.data(), 1, 0, sizeof plain_[0]);
        }
    }

    const Gpu& gpu_;
    VkCommandBuffer commands_;
    uint32_t count_ = 0;
    bool has_begun_ = false, is_indexed_ = false;
    std::array<VkMultiDrawInfoEXT, longest> plain_;
    std::array<VkMultiDrawIndexedInfoEXT, longest> indexed_;
};

}  // namespace planish::backend::vulkan
