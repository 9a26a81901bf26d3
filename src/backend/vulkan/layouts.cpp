#include "backend/vulkan/layouts.h"

#include <algorithm>

#include "backend/vulkan/enums.h"

namespace planish::backend::vulkan {
namespace {

VkDescriptorType descriptor_type(ResourceKind kind) {
    switch (kind) {
    case ResourceKind::constant_buffer: return VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    case ResourceKind::sampler: return VK_DESCRIPTOR_TYPE_SAMPLER;
    case ResourceKind::texture: return VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
    case ResourceKind::typed_buffer: return VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
    case ResourceKind::rw_texture: return VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
    case ResourceKind::rw_typed_buffer: return VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
    default: return VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    }
}

}  // namespace

std::vector<Descriptor> assign_descriptors(const Reflection& reflection, BindingMap& moved) {
    std::vector<Descriptor> descriptors;
    uint32_t dynamic = 0;
    const auto renumber = [&](uint32_t set, uint32_t binding) {
        return moved.try_emplace({set, binding}, moved.size()).first->second;
    };
    for (const Resource& resource : reflection.resources) {
        Descriptor descriptor{descriptor_type(resource.kind), renumber(resource.set, resource.binding)};
        if (resource.kind == ResourceKind::constant_buffer && dynamic + resource.count <= max_dynamic_offsets) {
            descriptor.type = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC;
            descriptor.offset_mask = 0;
            dynamic += resource.count;
        }
        for (; descriptor.element < resource.count; ++descriptor.element) {
            descriptors.push_back(descriptor);
            if (resource.counter_binding == no_binding) continue;
            descriptors.push_back({VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, renumber(resource.set, resource.counter_binding),
                                   descriptor.element});
        }
    }
    return descriptors;
}

Layouts::~Layouts() {
    for (const auto& [sets, layout] : pipelines_) gpu_.vkDestroyPipelineLayout(gpu_.device, layout, nullptr);
    for (const auto& [key, set] : sets_) gpu_.vkDestroyDescriptorSetLayout(gpu_.device, set.handle, nullptr);
}

Result<const SetLayout*> Layouts::set_layout(Stage stage, const std::vector<Descriptor>& descriptors) {
    const std::lock_guard lock(mutex_);
    SetLayout& layout = sets_[{stage, descriptors}];
    if (layout.handle) return &layout;

    std::vector<VkDescriptorSetLayoutBinding> bindings;
    for (const Descriptor& descriptor : descriptors) {
        bindings.resize(std::max<size_t>(bindings.size(), descriptor.binding + 1));
        bindings[descriptor.binding] = {descriptor.binding, descriptor.type, descriptor.element + 1, to_vulkan(stage)};
    }
    const VkDescriptorSetLayoutCreateInfo create{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                 .bindingCount = static_cast<uint32_t>(bindings.size()),
                                                 .pBindings = bindings.data()};
    const VkResult result = gpu_.make(gpu_.vkCreateDescriptorSetLayout, create, layout.handle);
    if (result < 0) return failure(result, "creating a descriptor-set layout");
    layout.descriptors = descriptors;
    for (uint32_t i = 0; i < descriptors.size(); ++i) {
        if (!descriptors[i].offset_mask) layout.dynamic.push_back(i);
        layout.static_constants |= descriptors[i].type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    }
    return &layout;
}

Result<VkPipelineLayout> Layouts::pipeline_layout(const std::array<const SetLayout*, 2>& sets, bool compute) {
    const std::lock_guard lock(mutex_);
    VkPipelineLayout& layout = pipelines_[sets];
    if (layout) return layout;

    const VkDescriptorSetLayout handles[] = {sets[0] ? sets[0]->handle : VK_NULL_HANDLE,
                                             sets[1] ? sets[1]->handle : VK_NULL_HANDLE};
    VkPipelineLayoutCreateInfo create{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                      .setLayoutCount = compute ? 1U : 2U,
                                      .pSetLayouts = handles};
    // Whole pipelines take the flag too, so that bound sets stay valid when one replaces a linked pipeline.
    if (!compute && gpu_.info.fast_linking) create.flags = VK_PIPELINE_LAYOUT_CREATE_INDEPENDENT_SETS_BIT_EXT;
    const VkResult result = gpu_.make(gpu_.vkCreatePipelineLayout, create, layout);
    if (result < 0) return failure(result, "creating a pipeline layout");
    return layout;
}

}  // namespace planish::backend::vulkan
