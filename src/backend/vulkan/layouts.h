/// Descriptor-set and pipeline layouts. Each stage has a set of its own, so its part compiles without the other stage.
///
/// RADV numbers a pipeline's dynamic buffers through its sets in order, and compiles the numbers into a part, counting
/// none for a set that the part's layout leaves null (radv_pipeline_layout_add_set, Mesa 25.0). So the vertex stage's
/// are in a set that comes first, and there it has one fixed size, which both parts know. Elsewhere it is no larger
/// than the shader needs, since each place takes an offset at every bind.
///
/// NVIDIA's driver takes 2 to 3 ms for each distinct pipeline layout, one at a time, against 0.1 ms for a link. So
/// ordinary shaders share a few standard set layouts with room to spare, and those are paired ahead of any draw.
#pragma once

#include <array>
#include <map>
#include <mutex>
#include <vector>

#include "backend/vulkan/gpu.h"
#include "spirv/passes/bindings.h"

namespace planish::backend::vulkan {

/// A stage's first constant buffers take their offset at bind time, so renaming one needs no new descriptor set.
/// Every device allows eight of those in a pipeline.
inline constexpr uint32_t max_dynamic_offsets = 4;

inline constexpr uint32_t vertex_constants_set = 0;
inline constexpr uint32_t render_sets = 3;

/// The set that has a stage's resources, apart from the vertex stage's dynamic buffers.
constexpr uint32_t set_of(Stage stage) {
    return stage == Stage::compute ? 0 : stage == Stage::pixel ? 1 : 2;
}

/// The place of a stage in a StageSets.
constexpr size_t side_of(Stage stage) {
    return stage == Stage::pixel;
}

/// Where one Binding of a Bind command goes.
struct Descriptor {
    VkDescriptorType type{};
    uint32_t binding = 0;
    uint32_t element = 0;

    /// Keeps the offsets that are written into a set, and drops those that are given when it is bound.
    uint32_t offset_mask = ~0U;
    uint32_t set = 0;
    uint32_t source = 0;  ///< Which of the command's Bindings.

    auto operator<=>(const Descriptor&) const = default;  // NOLINT(modernize-use-nullptr): it takes a 0 for null.
};

/// Gives a shader's resources their places in a standard layout if they fit one, and otherwise numbers them in order.
std::vector<Descriptor> assign_descriptors(const Reflection& reflection, spirv::BindingMap& moved);

struct SetLayout {
    VkDescriptorSetLayout handle = VK_NULL_HANDLE;  ///< Shared by all that fit one standard layout.
    uint32_t index = 0;                             ///< In a pipeline layout.
    const SetLayout* vertex_constants = nullptr;    ///< The same shader's other set, if it uses that.

    std::vector<Descriptor> descriptors;  ///< In the order of their sources.
    std::vector<uint32_t> dynamic;        ///< The sources of those whose offsets are given when it is bound.
    /// Bindings that no shader reads, but that must be written: lavapipe 22.3 follows the null in an unwritten sampler.
    std::vector<uint32_t> spare_samplers;
    bool standard = false;
};

/// The vertex or compute stage's, and the pixel stage's.
using StageSets = std::array<const SetLayout*, 2>;

/// Makes each distinct layout once, and keeps it for the life of the device.
class Layouts {
public:
    explicit Layouts(const Gpu& gpu) : gpu_(gpu) {}
    ~Layouts();

    /// For all that assign_descriptors gave a shader.
    Result<const SetLayout*> set_layout(Stage stage, const std::vector<Descriptor>& descriptors);
    /// A null set is left for another pipeline library to give.
    Result<VkPipelineLayout> pipeline_layout(const StageSets& sets, bool compute);

    /// If a set is a standard one or `pairs_with_any`, makes the pipeline layouts in which it meets those of that kind
    /// that the other stage has had so far.
    void pair_ahead(Stage stage, const SetLayout& set, bool pairs_with_any);

private:
    struct PipelineLayout {
        std::mutex mutex;
        VkPipelineLayout handle = VK_NULL_HANDLE;
    };
    using Key = std::pair<Stage, std::vector<Descriptor>>;

    bool fixes_vertex_constants() const { return gpu_.limits.v12.driverID == VK_DRIVER_ID_MESA_RADV; }

    // These need the lock.
    Result<VkDescriptorSetLayout> handle_for_vertex_constants(size_t count);
    Result<VkDescriptorSetLayout> handle_for(Stage stage, const std::vector<Descriptor>& room);
    Result<const SetLayout*> vertex_constants(std::vector<Descriptor> descriptors);

    const Gpu& gpu_;
    std::mutex mutex_;  ///< Never held while a pipeline layout is made.
    std::map<Key, SetLayout> sets_;
    std::map<std::vector<Descriptor>, SetLayout> vertex_constants_;
    std::map<Key, VkDescriptorSetLayout> handles_;              ///< By all that they have room for.
    std::array<std::vector<const SetLayout*>, 2> common_sets_;  ///< By side_of. No two have the same handles.
    std::map<std::array<VkDescriptorSetLayout, render_sets>, PipelineLayout> pipelines_;
};

}  // namespace planish::backend::vulkan
