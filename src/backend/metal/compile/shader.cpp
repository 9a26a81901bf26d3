#include "backend/metal/compile/shader.h"

namespace planish::backend::metal {

void Shader::set_layout(Layout layout) const {
    const std::lock_guard lock(mutex_);
    if (has_layout_) return;
    layout_ = std::move(layout);
    has_layout_ = true;
}

void Shader::keep(OpenPipeline pipeline) const {
    const std::lock_guard lock(mutex_);
    std::erase_if(open_pipelines_, [](const OpenPipeline& each) { return each.fragment.expired(); });
    open_pipelines_.push_back(std::move(pipeline));
}

Ref<NSObject> Shader::find_open(const Digest& digest) const {
    const std::lock_guard lock(mutex_);
    for (const OpenPipeline& each : open_pipelines_) {
        if (each.digest == digest) return each.state;
    }
    return {};
}

}  // namespace planish::backend::metal
