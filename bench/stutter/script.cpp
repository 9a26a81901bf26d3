#include "script.h"

#include <algorithm>
#include <set>
#include <string_view>

#include "planish/shader.h"
#include "shaders.h"

namespace planish::bench {
namespace {

/// A frame that brings new pipelines, with a letter for the role of each.
struct Burst {
    uint32_t frame;
    std::string_view roles;
};

constexpr std::string_view role_letters = "bsmgc";  // By Role.

// The counts are those of the game start that PPSSPP published: 43 libraries and 63 pipelines, which on eight cores
// blocked for 1.2 s in all and 0.3 s at worst.
constexpr Burst bursts[] = {
    {0, "bs"},                    // A logo.
    {20, "sss"},                  // The title.
    {45, "bssss"},                // A menu,
    {75, "ssss"},                 // and its next page.
    {100, "bmmmmmmmmmmmmmmmss"},  // The level appears.
    {102, "mmmmmgc"},             // It fades in, with a glow.
    {135, "mmmms"},               // From here on, the player meets new things.
    {160, "mmss"},
    {185, "mmmmms"},
    {215, "mmc"},
    {240, "mmms"},
    {265, "ms"},
};

struct Family {
    Stage stage;
    std::string (*generate)(std::mt19937&);
    uint32_t shaders;
    std::string_view roles;  ///< That use it.
};

constexpr Family families[] = {
    {Stage::vertex, sprite_vertex_shader, 3, "bsgc"}, {Stage::vertex, mesh_vertex_shader, 10, "m"},
    {Stage::pixel, material_pixel_shader, 27, "bsm"}, {Stage::pixel, glow_pixel_shader, 1, "g"},
    {Stage::pixel, composite_pixel_shader, 2, "c"},
};

class ScriptWriter {
public:
    Script write(bool other_title) {
        for (const Burst& burst : bursts) {
            for (const char role : burst.roles) add_pipeline(burst.frame, role);
        }
        // Three in every ten.
        for (size_t i = 0; other_title && i < script_.shaders.size(); ++i) {
            if ((i + 2) * 3 / 10 != (i + 1) * 3 / 10) script_.shaders[i].hlsl = new_source(*family_of_[i]);
        }
        return script_;
    }

private:
    static bool serves(const Family& family, char role) { return family.roles.find(role) != std::string_view::npos; }

    std::string new_source(const Family& family) {
        for (;;) {
            std::string hlsl = family.generate(random_);
            const ShaderCode code = ShaderSource::parse(hlsl).value().compile("main", family.stage).value();
            if (digests_.insert(shader_digest(code)).second) return hlsl;
        }
    }

    /// New shaders are spread evenly over the pipelines of their family, and the rest take an earlier one.
    uint32_t pick_shader(const Family& family) {
        size_t users = 0, earlier_users = 1;
        for (const Burst& burst : bursts)
            users +=
                std::count_if(burst.roles.begin(), burst.roles.end(), [&](char role) { return serves(family, role); });
        for (const Script::Pipeline& pipeline : script_.pipelines)
            earlier_users += serves(family, role_letters[static_cast<size_t>(pipeline.role)]);
        std::vector<uint32_t> known;
        for (uint32_t i = 0; i < family_of_.size(); ++i) {
            if (family_of_[i] == &family) known.push_back(i);
        }
        if (known.size() * users >= earlier_users * family.shaders) return known[random_() % known.size()];
        script_.shaders.push_back({family.stage, new_source(family)});
        family_of_.push_back(&family);
        return static_cast<uint32_t>(family_of_.size() - 1);
    }

    void add_pipeline(uint32_t frame, char letter) {
        Script::Pipeline added{frame, static_cast<Role>(role_letters.find(letter))};
        const auto is_same = [&](const Script::Pipeline& other) {
            return other.vertex == added.vertex && other.pixel == added.pixel && other.blending == added.blending;
        };
        do {
            for (const Family& family : families) {
                if (serves(family, letter))
                    (family.stage == Stage::vertex ? added.vertex : added.pixel) = pick_shader(family);
            }
            const bool blends = added.role == Role::sprite || (added.role == Role::mesh && random_() % 3 == 0);
            added.blending = !blends ? Blending::none : random_() % 4 ? Blending::alpha : Blending::additive;
        } while (std::any_of(script_.pipelines.begin(), script_.pipelines.end(), is_same));
        script_.pipelines.push_back(added);
    }

    std::mt19937 random_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): every run must have the same script.
    Script script_;
    std::vector<const Family*> family_of_;  ///< By shader.
    std::set<std::string> digests_;
};

}  // namespace

Script write_script(bool other_title) {
    return ScriptWriter().write(other_title);
}

}  // namespace planish::bench
