#include "backend/vulkan/layouts.h"

#include <algorithm>
#include <optional>
#include <set>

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

constexpr uint32_t most_standard_textures = 16;  // Every device allows a stage that many, and as many samplers.

/// In a standard layout the constant buffers come first, and then textures and samplers take turns.
uint32_t standard_binding(VkDescriptorType type, uint32_t index) {
    if (type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC) return index;
    return max_dynamic_offsets + 2 * index + (type == VK_DESCRIPTOR_TYPE_SAMPLER);
}

/// All of the smallest standard layout that holds the descriptors, if one does.
std::optional<std::vector<Descriptor>> standard_layout(Stage stage, const std::vector<Descriptor>& descriptors) {
    std::set<uint32_t> bindings;
    std::map<VkDescriptorType, uint32_t> counts;
    for (const Descriptor& descriptor : descriptors) bindings.insert(descriptor.binding), ++counts[descriptor.type];
    const uint32_t buffers = counts[VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC];
    const uint32_t textures = std::max(counts[VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE], counts[VK_DESCRIPTOR_TYPE_SAMPLER]);
    if (counts.size() > 3 || bindings.size() < descriptors.size() || textures > most_standard_textures) return {};

    std::vector<Descriptor> room;
    const auto add = [&](VkDescriptorType type, uint32_t count) {
        for (uint32_t i = 0; i < count; ++i) room.push_back({type, standard_binding(type, i)});
    };
    const uint32_t spare = textures == 0 && stage != Stage::pixel ? 0 : textures <= 4 ? 4 : most_standard_textures;
    add(VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, buffers);  // No more, since each takes an offset at every bind.
    add(VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, spare);
    add(VK_DESCRIPTOR_TYPE_SAMPLER, spare);
    return room;
}

}  // namespace

std::vector<Descriptor> assign_descriptors(const Reflection& reflection, spirv::BindingMap& moved) {
    std::vector<Descriptor> descriptors;
    uint32_t dynamic = 0;
    const auto renumber = [&](uint32_t set, uint32_t binding) {
        const spirv::Place next{set_of(reflection.stage), static_cast<uint32_t>(moved.size())};
        return moved.try_emplace({set, binding}, next).first->second.binding;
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
    if (!standard_layout(reflection.stage, descriptors)) return descriptors;
    std::map<VkDescriptorType, uint32_t> placed;
    for (Descriptor& descriptor : descriptors)
        descriptor.binding = standard_binding(descriptor.type, placed[descriptor.type]++);
    for (auto& [from, to] : moved) to.binding = descriptors[to.binding].binding;
    return descriptors;
}

Layouts::~Layouts() {
    for (const auto& [sets, layout] : pipelines_) gpu_.vkDestroyPipelineLayout(gpu_.device, layout.handle, nullptr);
    for (const auto& [key, handle] : handles_) gpu_.vkDestroyDescriptorSetLayout(gpu_.device, handle, nullptr);
}

Result<const SetLayout*> Layouts::set_layout(Stage stage, const std::vector<Descriptor>& descriptors) {
    const std::lock_guard lock(mutex_);
    SetLayout& layout = sets_[{stage, descriptors}];
    if (layout.handle) return &layout;

    const auto standard = standard_layout(stage, descriptors);
    const std::vector<Descriptor>& room = standard ? *standard : descriptors;
    VkDescriptorSetLayout& handle = handles_[{stage, room}];
    if (!handle) {
        std::vector<VkDescriptorSetLayoutBinding> bindings;
        for (const Descriptor& descriptor : room) {
            std::erase_if(bindings, [&](const auto& earlier) { return earlier.binding == descriptor.binding; });
            bindings.push_back({descriptor.binding, descriptor.type, descriptor.element + 1, to_vulkan(stage)});
        }
        const VkDescriptorSetLayoutCreateInfo create{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                     .bindingCount = static_cast<uint32_t>(bindings.size()),
                                                     .pBindings = bindings.data()};
        const VkResult result = gpu_.make(gpu_.vkCreateDescriptorSetLayout, create, handle);
        if (result < 0) return failure(result, "creating a descriptor-set layout");
    }
    layout.handle = handle;
    layout.standard = standard.has_value();
    for (const Descriptor& place : room) {
        if (gpu_.info.software && place.type == VK_DESCRIPTOR_TYPE_SAMPLER &&
            std::find(descriptors.begin(), descriptors.end(), place) == descriptors.end())
            layout.spare_samplers.push_back(place.binding);
    }

    layout.descriptors = descriptors;
    for (uint32_t i = 0; i < descriptors.size(); ++i) {
        if (!descriptors[i].offset_mask) layout.dynamic.push_back(i);
        layout.static_constants |= descriptors[i].type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    }
    return &layout;
}

Result<VkPipelineLayout> Layouts::pipeline_layout(const std::array<const SetLayout*, 2>& sets, bool compute) {
    const std::array handles{sets[0] ? sets[0]->handle : VK_NULL_HANDLE, sets[1] ? sets[1]->handle : VK_NULL_HANDLE};
    std::unique_lock lock(mutex_);
    auto& [mutex, layout] = pipelines_[handles];
    lock.unlock();
    const std::lock_guard making(mutex);
    if (layout) return layout;

    VkPipelineLayoutCreateInfo create{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                      .setLayoutCount = compute ? 1U : 2U,
                                      .pSetLayouts = handles.data()};
    // Whole pipelines take the flag too, so that bound sets stay valid when one replaces a linked pipeline.
    if (!compute && gpu_.info.fast_linking) create.flags = VK_PIPELINE_LAYOUT_CREATE_INDEPENDENT_SETS_BIT_EXT;
    const VkResult result = gpu_.make(gpu_.vkCreatePipelineLayout, create, layout);
    if (result < 0) return failure(result, "creating a pipeline layout");
    return layout;
}

void Layouts::pair_ahead(Stage stage, const SetLayout& set, bool pairs_with_any) {
    if (!set.standard && !pairs_with_any) return;
    std::unique_lock lock(mutex_);
    std::vector<const SetLayout*>& own = common_sets_[set_of(stage)];
    if (std::none_of(own.begin(), own.end(), [&](const SetLayout* each) { return each->handle == set.handle; }))
        own.push_back(&set);
    const std::vector<const SetLayout*> others = common_sets_[1 - set_of(stage)];
    lock.unlock();
    // A link that needs one that failed reports it.
    for (const SetLayout* other : others)
        (void)pipeline_layout(stage == Stage::pixel ? std::array{other, &set} : std::array{&set, other}, false);
}

}  // namespace planish::backend::vulkan
