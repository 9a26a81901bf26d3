#include "compiler/emit/profile.h"

#include <algorithm>

#include "base/text.h"

namespace planish::compiler {

std::optional<Profile> parse_profile(std::string_view text, bool stage_alone) {
    static constexpr std::pair<std::string_view, Profile> stages[] = {
        {"vs", {Stage::vertex}},
        {"ps", {Stage::pixel}},
        {"cs", {Stage::compute}},
        {"gs", {Stage::geometry}},
        {"hs", {Stage::vertex, Feature::tessellation}},
        {"ds", {Stage::vertex, Feature::tessellation}},
    };
    static constexpr std::string_view models[] = {
        "_1_0", "_1_1",  "_1_2", "_1_3",           "_1_4",           "_2_0",           "_2_a", "_2_b", "_2_x", "_2_sw",
        "_3_0", "_3_sw", "_4_0", "_4_0_level_9_0", "_4_0_level_9_1", "_4_0_level_9_3", "_4_1", "_5_0", "_5_1"};
    for (const auto& [prefix, profile] : stages) {
        if (!text.starts_with(prefix)) continue;
        if (text == prefix && stage_alone) return profile;
        if (!std::count(std::begin(models), std::end(models), text.substr(2))) continue;
        const uint32_t major = text[3] - '0';
        const uint32_t minor = text[5] <= '9' ? text[5] - '0' : 0;
        return Profile{profile.stage, profile.foreign, major * 10 + minor};
    }
    return std::nullopt;
}

std::optional<Profile> stage_set_by(std::string_view state) {
    std::string name = to_upper(state.starts_with("Set") ? state.substr(3) : state);
    std::erase(name, '_');
    static constexpr std::pair<std::string_view, std::string_view> rows[] = {
        {"VERTEXSHADER", "vs"},   {"PIXELSHADER", "ps"}, {"COMPUTESHADER", "cs"},
        {"GEOMETRYSHADER", "gs"}, {"HULLSHADER", "hs"},  {"DOMAINSHADER", "ds"}};
    for (const auto& [text, profile] : rows) {
        if (name == text) return parse_profile(profile, true);
    }
    return std::nullopt;
}

}  // namespace planish::compiler
