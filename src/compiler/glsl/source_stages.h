/// Telling which stages a source is for: by its file's name, by the macros that it tests, or by what it says.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "compiler/syntax/source_map.h"
#include "compiler/syntax/token.h"
#include "planish/reflection.h"

namespace planish::compiler::glsl {

struct StageWord {
    std::string_view text;
    Stage stage;
};

std::optional<Stage> stage_by_ending(std::string_view path);
bool is_for_tessellation(std::string_view path);

/// The macros such as VERTEX that the file's conditionals name. Given the stage, only its own matter.
std::vector<const StageWord*> tested_macros(const SourceFile& file, std::optional<Stage> stage, NameTable& names);

/// The fragment stage, unless a name tells another.
Stage stage_by_clues(std::span<const Token> tokens, NameTable& names);

}  // namespace planish::compiler::glsl
