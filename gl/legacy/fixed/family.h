/// The shaders that stand for fixed function. Each family has one set of resources, and a member for each combination
/// of options that has been drawn with, so its generic variant draws a new combination at once.
#pragma once

#include <array>
#include <unordered_map>

#include "legacy/fixed/options.h"
#include "legacy/fixed/uniforms.h"
#include "planish/glsl.h"

namespace planish::gl {

/// Every binding costs each draw that changes a texture, so the usual state has a family with few.
inline constexpr uint32_t usual_units = 4;

/// What cannot be an option, since it changes a shader's interface.
struct FamilyDesc {
    Stage stage = Stage::vertex;
    /// It has every unit and texture target. Otherwise it has usual_units, and only 2D textures.
    bool complete = false;
    bool flat_colors = false;
    uint8_t draw_buffers = 1;
    bool writes_depth = false;
    /// If it is complete: a bit for each unit that can compare depths, and for each that has the other targets.
    uint8_t comparing_units = 0xFF, many_target_units = 0xFF;
    bool clips = false;  ///< It writes clip distances, which slow a GPU down even when they cut nothing.

    bool operator==(const FamilyDesc&) const = default;
};

struct FamilyMember {
    Shader shader;
    StateUniforms uniforms;
};

/// Where a unit's texture and sampler go.
struct TextureSlots {
    uint32_t texture = no_binding, sampler = no_binding;

    bool operator==(const TextureSlots&) const = default;
};

class ShaderFamily {
public:
    ShaderFamily(const Device& device, const FamilyDesc& of);
    ShaderFamily(const ShaderFamily&) = delete;
    ~ShaderFamily();

    /// Makes it if it is new. Without `generic`, its first draws wait for it.
    FamilyMember& member(const OptionWords& options, bool generic);
    /// Starts to compile the generic variant, and keeps it.
    void start_generic();

    const Reflection& reflection() const { return code_.reflection; }
    TextureSlots slots(uint32_t unit, Sampling sampling) const { return slots_[unit][static_cast<size_t>(sampling)]; }

    const FamilyDesc desc;

private:
    struct Hash {
        size_t operator()(const OptionWords& words) const;
    };

    void destroy_members();

    const Device& device_;
    const ShaderCode code_;
    std::array<std::array<TextureSlots, sampling_count>, max_fixed_units> slots_{};
    std::unordered_map<OptionWords, FamilyMember, Hash> members_;
    Shader keeper_;
};

}  // namespace planish::gl
