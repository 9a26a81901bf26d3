/// Finds a shader's uniforms by name.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "device/state.h"
#include "spirv/passes/clip_planes.h"

namespace planish {

const Uniform device::clip_planes_uniform{.name = "gl_ClipPlane",
                                          .columns = 4,
                                          .size = 16 * spirv::clip_plane_count,
                                          .elements = spirv::clip_plane_count,
                                          .stride = 16};

namespace {

using namespace device;

/// Takes `[index]` from the front of the path, if it is there.
bool take_index(std::string_view& path, UniformHandle& handle) {
    if (!path.starts_with('[')) return true;
    uint32_t index = 0;
    const char* end = path.data() + path.size();
    const auto parsed = std::from_chars(path.data() + 1, end, index);
    if (parsed.ec != std::errc() || parsed.ptr == end || *parsed.ptr != ']' || index >= handle.layout->elements)
        return false;
    handle.offset += index * handle.layout->stride;
    handle.elements -= index;
    path.remove_prefix(parsed.ptr + 1 - path.data());
    return true;
}

/// Takes a name from the front of the path.
std::string_view take_name(std::string_view& path) {
    const auto end = std::find_if(path.begin(), path.end(), [](char c) { return c == '.' || c == '['; });
    const std::string_view name(path.begin(), end);
    path.remove_prefix(name.size());
    return name;
}

/// Leads the handle from the start of `uniform` to the part that the path names.
bool follow(const Uniform& uniform, std::string_view path, UniformHandle& handle) {
    handle.layout = &uniform;
    handle.elements = std::max(uniform.elements, 1U);
    if (!take_index(path, handle)) return false;
    if (!path.starts_with('.')) return path.empty();
    path.remove_prefix(1);
    const auto member = std::ranges::find(uniform.members, take_name(path), &Uniform::name);
    if (member == uniform.members.end()) return false;
    handle.offset += member->offset;
    return follow(*member, path, handle);
}

/// Most names differ in length, which is quicker to compare.
bool comes_before(const NamedUniform& a, const NamedUniform& b) {
    return a.name.size() != b.name.size() ? a.name.size() < b.name.size() : a.name < b.name;
}

std::vector<NamedUniform> sort_uniforms(pipeline::Service& service, const ShaderRecord& shader) {
    std::vector<NamedUniform> all;
    const std::vector<Resource>& resources = shader.reflection().resources;
    std::span<const uint32_t> moved;
    if (shader.reflection().uniforms_by_name && shader.shader.preparation) {
        if (const auto& prepared = service.prepare(shader.shader)) moved = prepared->loose_offsets;
    }
    for (uint32_t index = 0; index < resources.size(); ++index) {
        const Resource& resource = resources[index];
        if (resource.kind != ResourceKind::constant_buffer) continue;
        const bool is_moved = resource.name == loose_uniforms_buffer && !moved.empty();
        for (size_t i = 0; i < resource.uniforms.size(); ++i) {
            const Uniform& uniform = resource.uniforms[i];
            all.push_back({uniform.name, &uniform, index, is_moved ? moved[i] : uniform.offset});
        }
    }
    std::stable_sort(all.begin(), all.end(), comes_before);
    return all;
}

bool can_clip_position(const ShaderRecord& shader) {
    const ShaderCode& code = *shader.shader.given->code;
    return (shader.stage == Stage::vertex || shader.stage == Stage::geometry) && code.reflection.uniforms_by_name &&
           code.parsed && !spirv::has_distances(*code.parsed);
}

}  // namespace

UniformHandle Device::State::find_uniform(Shader handle, std::string_view path) {
    const ShaderRecord* shader = shaders.find(handle);
    if (!shader) return {};
    std::call_once(shader->uniforms_sorted, [&] { shader->uniforms = sort_uniforms(pipelines, *shader); });
    const NamedUniform wanted{take_name(path)};
    // GLSL's blocks may each have a member of the name.
    for (auto one = std::lower_bound(shader->uniforms.begin(), shader->uniforms.end(), wanted, comes_before);
         one != shader->uniforms.end() && one->name == wanted.name; ++one) {
        UniformHandle found{.shader = handle, .resource = one->resource, .offset = one->offset};
        if (follow(*one->layout, path, found)) return found;
    }
    if (wanted.name != clip_planes_uniform.name || !can_clip_position(*shader)) return {};
    UniformHandle planes{.shader = handle, .resource = no_binding};
    return follow(clip_planes_uniform, path, planes) ? planes : UniformHandle{};
}

Error Device::State::no_uniform(Shader handle, std::string_view path) const {
    const ShaderRecord* shader = shaders.find(handle);
    if (!shader) return stale("shader");
    NearestName nearest(path);
    for (const Resource& resource : shader->reflection().resources) {
        for (const Uniform& uniform : resource.uniforms) nearest.consider(uniform.name);
    }
    return Error{ErrorCode::unknown_uniform,
                 fmt::format("shader '{}' has no uniform '{}'; {}", shader->label(), path,
                             nearest.best().empty() ? "check the name, and that the shader uses its buffer"
                                                    : nearest.suggestion())};
}

Result<UniformHandle> Device::find_uniform(Shader shader, std::string_view name) const {
    if (const UniformHandle found = state_->find_uniform(shader, name)) return found;
    return state_->no_uniform(shader, name);
}

}  // namespace planish
