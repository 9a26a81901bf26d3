#include "glsl/upgrade.h"

namespace planish::glsl {

void upgrade(std::span<Unit> units, const GlslDesc& desc, Texts& texts) {
    for (Unit& unit : units) avoid_keywords(unit, texts);
    declare_compatibility(units, desc, texts);
    for (size_t number = 0; number < units.size(); ++number) {
        Unit& unit = units[number];
        replace_qualifiers(unit);
        hoist_samplers(unit, texts);
        replace_texture_calls(unit, number, desc.depth_texture_mode, texts);
        separate_uniforms(unit, texts);
    }
}

}  // namespace planish::glsl
