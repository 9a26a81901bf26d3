#pragma once

#include "compiler/glsl/link/stage_link.h"

namespace planish::compiler::glsl {

/// What OpenGL's fixed functions do to the values that enter and leave a shader. Each step is ordinary code, which
/// GlslDesc either fixes or leaves to the uniforms and options that `fixed_step` names.
class FixedFunction {
public:
    FixedFunction(StageLink& link, const GlslDesc& desc) : link_(link), build_(link.build), desc_(desc) {}

    bool is_core() const { return desc_.fixed_steps != FixedSteps::none; }
    bool is_compatible() const { return desc_.fixed_steps == FixedSteps::compatibility; }
    bool may_be_two_sided() const { return is_core() ? is_compatible() : desc_.two_sided_colors; }

    // Before the rasteriser.
    const Expr* point_size(const Expr* written);
    /// A value that clips nothing where that distance is not enabled.
    const Expr* clip_distance(uint32_t index, const Expr* written);
    const Expr* vertex_color(const Expr* written);

    // In the fragment stage.
    const Expr* facing_color(const Expr* front, const Expr* back);
    const Expr* point_coordinate();
    /// What a shader reads in an input that tells of samples. Any other is returned as it is.
    const Expr* sample_input(spv::BuiltIn builtin, const Expr* given);
    /// OpenGL ignores it without multisampling, where Vulkan and Metal would apply it.
    const Expr* sample_mask(const Expr* written, const Expr* sample_count);
    const Expr* fragment_color(const Expr* written);
    void replace_coordinates();
    void test_stipple();
    void test_alpha(const Expr* alpha);

private:
    const Expr* uniform(std::string_view name, Scalar scalar, double initial = 0);
    const Expr* option(std::string_view name, Scalar scalar, double initial, uint32_t id);
    const Expr* has_bit(std::string_view uniform, uint32_t bit);

    StageLink& link_;
    Builder& build_;
    const GlslDesc& desc_;
};

}  // namespace planish::compiler::glsl
