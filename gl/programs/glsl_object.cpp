#include "programs/glsl_object.h"

namespace planish::gl {

void GlslObject::request_deletion() {
    deletion_requested_ = true;
    free_name_if_due();
}

void GlslObject::free_name_if_due() {
    if (in_use() || deleted) return;
    // Freeing a program frees the names of its shaders, which must not happen in the middle of `erase`.
    const Ref<GlslObject> kept = this;
    if (const std::shared_ptr<ShareGroup> group = group_.lock()) group->glsl.erase(name);
}

}  // namespace planish::gl
