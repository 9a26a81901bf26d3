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
    for (const Descriptor& descriptor : descriptors) {
        bindings.insert(descriptor.binding);
        ++counts[descriptor.type];
    }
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

std::vector<Descriptor> in_set(std::vector<Descriptor> descriptors, uint32_t set) {
    std::erase_if(descriptors, [&](const Descriptor& each) { return each.set != set; });
    return descriptors;
}

/// Whether two sets of one stage give a pipeline the same layout.
bool same_handles(const SetLayout* a, const SetLayout* b) {
    return a && b ? a->handle == b->handle && same_handles(a->vertex_constants, b->vertex_constants) : a == b;
}

void set_descriptors(SetLayout& layout, std::vector<Descriptor> descriptors) {
    for (const Descriptor& descriptor : descriptors) {
        if (!descriptor.offset_mask) layout.dynamic.push_back(descriptor.source);
    }
    layout.descriptors = std::move(descriptors);
}

}  // namespace

std::vector<Descriptor> assign_descriptors(const Reflection& reflection, spirv::BindingMap& moved) {
    const uint32_t own_set = set_of(reflection.stage);
    const bool vertex = reflection.stage == Stage::vertex;
    std::vector<Descriptor> descriptors;
    const auto add = [&](Descriptor descriptor, const spirv::Place& given) {
        const spirv::Place next{descriptor.set, static_cast<uint32_t>(moved.size())};
        descriptor.binding = moved.try_emplace(given, next).first->second.binding;
        descriptor.source = descriptors.size();
        descriptors.push_back(descriptor);
    };
    // Loose uniforms move at almost every draw, so a dynamic place is kept for them.
    const auto loose = std::ranges::find(reflection.resources, loose_uniforms_buffer, &Resource::name);
    uint32_t dynamic = 0;
    for (const Resource& resource : reflection.resources) {
        Descriptor descriptor{.type = descriptor_type(resource.kind), .set = own_set};
        const uint32_t kept = loose != reflection.resources.end() && &resource < &*loose ? 1 : 0;
        const bool has_room =
            dynamic + kept + resource.count <= max_dynamic_offsets && (resource.count == 1 || !vertex);
        if (resource.kind == ResourceKind::constant_buffer && has_room) {
            descriptor.type = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC;
            descriptor.offset_mask = 0;
            if (vertex) descriptor.set = vertex_constants_set;
            dynamic += resource.count;
        }
        for (; descriptor.element < resource.count; ++descriptor.element) {
            add(descriptor, {resource.set, resource.binding});
            if (resource.counter_binding == no_binding) continue;
            add({.type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, .element = descriptor.element, .set = own_set},
                {resource.set, resource.counter_binding});
        }
    }

    const bool standard = standard_layout(reflection.stage, in_set(descriptors, own_set)).has_value();
    std::map<VkDescriptorType, uint32_t> placed;
    std::map<uint32_t, spirv::Place> places;  // By the binding that `add` gave.
    for (Descriptor& descriptor : descriptors) {
        spirv::Place& place = places[descriptor.binding];
        if (standard || descriptor.set != own_set)
            descriptor.binding = standard_binding(descriptor.type, placed[descriptor.type]++);
        place = {descriptor.set, descriptor.binding};
    }
    for (auto& [from, to] : moved) to = places[to.binding];
    return descriptors;
}

Layouts::~Layouts() {
    for (const auto& [sets, layout] : pipelines_) gpu_.vkDestroyPipelineLayout(gpu_.device, layout.handle, nullptr);
    for (const auto& [key, handle] : handles_) gpu_.vkDestroyDescriptorSetLayout(gpu_.device, handle, nullptr);
}

Result<VkDescriptorSetLayout> Layouts::handle_for(Stage stage, const std::vector<Descriptor>& room) {
    VkDescriptorSetLayout& handle = handles_[{stage, room}];
    if (handle) return handle;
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
    return handle;
}

Result<VkDescriptorSetLayout> Layouts::handle_for_vertex_constants(size_t count) {
    std::vector<Descriptor> room;
    for (uint32_t i = 0; i < count; ++i) room.push_back({VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, i});
    return handle_for(Stage::vertex, room);
}

Result<const SetLayout*> Layouts::vertex_constants(std::vector<Descriptor> descriptors) {
    SetLayout& layout = vertex_constants_[descriptors];
    if (layout.handle) return &layout;
    // Each place takes an offset at every bind, so the spare ones repeat the last buffer.
    while (fixes_vertex_constants() && descriptors.size() < max_dynamic_offsets) {
        Descriptor spare = descriptors.back();
        ++spare.binding;
        descriptors.push_back(spare);
    }
    const auto handle = handle_for_vertex_constants(descriptors.size());
    if (!handle) return handle.error();
    layout = {.handle = *handle, .index = vertex_constants_set};
    set_descriptors(layout, std::move(descriptors));
    return &layout;
}

Result<const SetLayout*> Layouts::set_layout(Stage stage, const std::vector<Descriptor>& descriptors) {
    const std::lock_guard lock(mutex_);
    SetLayout& layout = sets_[{stage, descriptors}];
    if (layout.handle) return &layout;

    std::vector<Descriptor> own = in_set(descriptors, set_of(stage));
    if (own.size() < descriptors.size()) {
        auto constants = vertex_constants(in_set(descriptors, vertex_constants_set));
        if (!constants) return constants;
        layout.vertex_constants = *constants;
    }
    const auto standard = standard_layout(stage, own);
    std::vector<Descriptor> room = standard.value_or(own);
    for (Descriptor& place : room) place.source = 0;
    const auto handle = handle_for(stage, room);
    if (!handle) return handle.error();

    layout.handle = *handle;
    layout.index = set_of(stage);
    layout.standard = standard.has_value();
    for (const Descriptor& place : room) {
        const auto is_there = [&](const Descriptor& each) { return each.binding == place.binding; };
        if (gpu_.info.software && place.type == VK_DESCRIPTOR_TYPE_SAMPLER &&
            std::none_of(own.begin(), own.end(), is_there))
            layout.spare_samplers.push_back(place.binding);
    }
    set_descriptors(layout, std::move(own));
    return &layout;
}

Result<VkPipelineLayout> Layouts::pipeline_layout(const StageSets& sets, bool compute) {
    std::array<VkDescriptorSetLayout, render_sets> handles{};
    std::unique_lock lock(mutex_);
    const SetLayout* vertex = compute ? nullptr : sets[side_of(Stage::vertex)];
    if (vertex && vertex->vertex_constants) {
        handles[vertex_constants_set] = vertex->vertex_constants->handle;
    } else if (vertex || (!compute && fixes_vertex_constants())) {
        // A shader with no buffer shares the layouts of those with one.
        const auto constants = handle_for_vertex_constants(fixes_vertex_constants() ? max_dynamic_offsets : 1);
        if (!constants) return constants.error();
        handles[vertex_constants_set] = *constants;
    }
    for (const SetLayout* set : sets) {
        if (set) handles[set->index] = set->handle;
    }
    auto& [mutex, layout] = pipelines_[handles];
    lock.unlock();
    const std::lock_guard making(mutex);
    if (layout) return layout;

    VkPipelineLayoutCreateInfo create{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                      .setLayoutCount = compute ? 1U : render_sets,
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
    std::vector<const SetLayout*>& own = common_sets_[side_of(stage)];
    if (std::none_of(own.begin(), own.end(), [&](const SetLayout* each) { return same_handles(each, &set); }))
        own.push_back(&set);
    const std::vector<const SetLayout*> others = common_sets_[1 - side_of(stage)];
    lock.unlock();
    // A link that needs one that failed reports it.
    for (const SetLayout* other : others)
        (void)pipeline_layout(stage == Stage::pixel ? std::array{other, &set} : std::array{&set, other}, false);
}

}  // namespace planish::backend::vulkan
