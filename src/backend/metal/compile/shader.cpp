#include "backend/metal/compile/shader.h"

namespace planish::backend::metal {

void Shader::set_layout(Layout layout) const {
    const std::lock_guard lock(mutex_);
    if (has_layout_) return;
    layout_ = std::move(layout);
    has_layout_ = true;
}

void Shader::keep(UnspecializedPipeline pipeline) const {
    const std::lock_guard lock(mutex_);
    std::erase_if(unspecialized_, [](const UnspecializedPipeline& each) { return each.fragment.expired(); });
    unspecialized_.push_back(std::move(pipeline));
}

Ref<NSObject> Shader::find_unspecialized(const Digest& digest) const {
    const std::lock_guard lock(mutex_);
    for (const UnspecializedPipeline& each : unspecialized_) {
        if (each.digest == digest) return each.state;
    }
    return {};
}

}  // namespace planish::backend::metal
