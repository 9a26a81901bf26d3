/// What a successful link makes.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "programs/recipe.h"
#include "programs/stage_shader.h"

namespace planish::gl {

/// The state that picks among the forms of a program.
struct VariantKey {
    LinkedState linked;
    uint8_t alpha_function = 7;  ///< See planish::fixed_step.
    bool polygon_stipple = false;

    bool operator==(const VariantKey&) const = default;
};

class Executable {
public:
    /// Which parts of a VariantKey can make a difference to it.
    struct Dependencies {
        bool draw_buffers = false;
        bool flat_colors = false;
        bool options = false;
        const StoredUniform* depth_texture = nullptr;  ///< The sampler whose texture gives the mode.
    };

    /// Checks that the program has the stages it needs, and creates its shaders. The Error is for the link log. Any
    /// thread may call it.
    static Result<std::shared_ptr<Executable>> create(const Device& device, ProgramRecipe recipe, GlslProgram program);

    Executable(const Device& device, ProgramRecipe made_from, const GlslProgram& program);

    bool has(Stage stage) const { return (stages & stage_bit(stage)) != 0; }
    /// The form of one of its stages that the link made.
    const StageShader& as_linked(Stage stage) const { return *variants_[0].shaders[stage]; }
    /// Null for a stage that it lacks.
    const Reflection* reflection(Stage stage) const { return has(stage) ? &as_linked(stage).reflection : nullptr; }

    /// Makes that form the live one, whose shaders have every uniform's value from now on. The first use of a form
    /// creates it.
    void select(Gpu& gpu, const VariantKey& key) {
        if (live_count_ == 0 || key != live_key_) [[unlikely]] {
            make_live(gpu, key);
        }
    }
    StageShader* live(Stage stage) const { return live_by_stage_[stage]; }

    /// Call it when elements of a uniform that is no sampler or image have changed in the store.
    void publish(Gpu& gpu, StoredUniform& uniform, uint32_t first, uint32_t count) {
        uniform.changed = ++uniforms.clock;
        for (size_t i = 0; i < live_count_; ++i) live_[i]->copy_elements(gpu, uniform, first, count);
    }

    /// The first call that wants the members of blocks lists them.
    const ResourceList& resources_with(BlockMembers members);
    void bind_block(ProgramInterface interface, uint32_t index, int32_t binding);

    const ProgramRecipe recipe;
    const std::vector<GlslVariable> variables;
    ResourceList resources;  ///< Without the members of blocks.
    UniformStore uniforms;
    StageMask stages = 0;
    Dependencies depends_on;
    /// Null if nothing is captured. Any other owner is a transform feedback that is active.
    std::shared_ptr<const StreamOutput> feedback;

private:
    struct Variant {
        VariantKey key;
        PerStage<std::shared_ptr<StageShader>> shaders{};
        /// Kept if it has options, so that a change of those needs no link.
        std::shared_ptr<const ShaderCode> fragment_code;
    };

    void find_dependencies(const GlslProgram& program);
    Result<> add_variant(const VariantKey& key, std::vector<ShaderCode> codes, Variant variant);
    const Variant& find_variant(const VariantKey& key);
    void make_live(Gpu& gpu, const VariantKey& key);

    std::array<StageShader*, 3> live_{};
    size_t live_count_ = 0;
    VariantKey live_key_;
    PerStage<StageShader*> live_by_stage_{};
    std::vector<Variant> variants_;  ///< The first is that of the link.
    std::optional<ResourceList> whole_list_;
    const Device device_;
};

struct LinkResult {
    std::shared_ptr<Executable> executable;  ///< Null if the link failed.
    std::string log;
};

/// The rest of glLinkProgram, once GLSL's linker has answered.
LinkResult finish_link(const Device& device, ProgramRecipe recipe, Result<GlslProgram> program);

}  // namespace planish::gl
