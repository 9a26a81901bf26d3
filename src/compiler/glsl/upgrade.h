/// Rewrites any GLSL as version 4.60 for Vulkan.
///
/// Each step keeps every word's Location, and leaves what it does not understand for glslang to refuse. All of them
/// throw compiler::Failure.
#pragma once

#include "compiler/glsl/unit.h"

namespace planish::glsl {

/// The `binding` of a resource whose author gave it none.
inline constexpr uint32_t any_binding = 4095;

/// A global that holds a uniform's initialiser is named with this, and then the uniform's name.
inline constexpr std::string_view initial_prefix = "planish_initial_";

/// Runs every step, in the order below, on all the units of a program.
void upgrade(std::span<Unit> units, const GlslDesc& desc, Texts& texts);

/// Renames the author's names that later became keywords or built-in functions, and notes the newest that it keeps.
void avoid_keywords(Unit& unit, Texts& texts);

/// Declares the compatibility profile's built-in variables as ordinary ones, alike in every unit.
void declare_compatibility(std::span<Unit> units, const GlslDesc& desc, Texts& texts);

/// Replaces `attribute`, `varying` and the layouts that Vulkan lacks, and drops precisions.
void replace_qualifiers(Unit& unit);

/// Reports the few mistakes that would crash glslang.
void refuse_crashing_errors(const Unit& unit);

/// Puts braces round a declaration that is the whole body of a `do`. glslang would let the condition see its names.
void enclose_loop_bodies(Unit& unit);

/// Makes each sampler in a struct a uniform or parameter of its own.
void hoist_samplers(Unit& unit, Texts& texts);

/// Replaces texture2D, shadow2D and their kin, and makes rectangle textures 2D.
void replace_texture_calls(Unit& unit, DepthTextureMode mode, Texts& texts);

/// Makes glslang evaluate each call's arguments from left to right, and before the call.
void order_arguments(Unit& unit, Texts& texts);

/// Where glslang could lose an opaque parameter, has the function use a uniform whose new_name_stem is the parameter's
/// name. spirv::restore_parameters undoes it.
void stand_in_for_parameters(Unit& unit, Texts& texts);

/// Leaves uniforms as glslang's relaxed rules take them: one to a statement, sized, and with no initialiser.
void separate_uniforms(Unit& unit, Texts& texts);

}  // namespace planish::glsl
