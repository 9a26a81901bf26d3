#pragma once

#include <optional>
#include <string_view>

#include "compiler/syntax/failure.h"
#include "planish/reflection.h"

namespace planish::compiler {

/// What a target such as `ps_4_0` says.
struct Profile {
    Stage stage = Stage::vertex;
    std::optional<Feature> foreign;  ///< Set for hs and ds.
    uint32_t model = 0;              ///< Such as 41 for ps_4_1. Zero for a stage alone.
};

/// Empty unless `text` is one of fxc's targets or, with `stage_alone`, just its first two letters.
std::optional<Profile> parse_profile(std::string_view text, bool stage_alone = false);

/// The stage that a pass's state sets, in any of the dialects.
std::optional<Profile> stage_set_by(std::string_view state);

}  // namespace planish::compiler
