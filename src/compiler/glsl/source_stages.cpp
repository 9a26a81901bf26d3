#include "compiler/glsl/source_stages.h"

#include <algorithm>

#include "base/text.h"
#include "compiler/syntax/lexer.h"
#include "planish/glsl.h"

namespace planish::compiler::glsl {
namespace {

constexpr StageWord stage_endings[] = {
    {".vert", Stage::vertex},  {".vs", Stage::vertex},   {".vsh", Stage::vertex},    {".glslv", Stage::vertex},
    {".frag", Stage::pixel},   {".fs", Stage::pixel},    {".fsh", Stage::pixel},     {".glslf", Stage::pixel},
    {".comp", Stage::compute}, {".csh", Stage::compute}, {".geom", Stage::geometry}, {".gsh", Stage::geometry},
};

constexpr StageWord stage_macros[] = {
    {"VERTEX", Stage::vertex},         {"VERTEX_SHADER", Stage::vertex},     {"FRAGMENT", Stage::pixel},
    {"FRAGMENT_SHADER", Stage::pixel}, {"COMPUTE", Stage::compute},          {"COMPUTE_SHADER", Stage::compute},
    {"GEOMETRY", Stage::geometry},     {"GEOMETRY_SHADER", Stage::geometry},
};

/// Those that say more come first.
constexpr StageWord stage_clues[] = {
    {"EmitVertex", Stage::geometry},  {"gl_Position", Stage::vertex},      {"gl_FragColor", Stage::pixel},
    {"local_size_x", Stage::compute}, {"local_size_x_id", Stage::compute}, {"gl_GlobalInvocationID", Stage::compute},
    {"attribute", Stage::vertex},
};

bool ends_in(std::string_view path, std::string_view ending) {
    return path.size() >= ending.size() && equal_ignoring_case(path.substr(path.size() - ending.size()), ending);
}

/// With or without `.glsl` after it.
bool has_ending(std::string_view path, std::string_view ending) {
    return ends_in(ends_in(path, ".glsl") ? path.substr(0, path.size() - 5) : path, ending);
}

}  // namespace

std::optional<Stage> stage_by_ending(std::string_view path) {
    for (const StageWord& row : stage_endings) {
        if (has_ending(path, row.text)) return row.stage;
    }
    return {};
}

bool is_for_tessellation(std::string_view path) {
    return has_ending(path, ".tesc") || has_ending(path, ".tese");
}

std::vector<const StageWord*> tested_macros(const SourceFile& file, std::optional<Stage> stage, NameTable& names) {
    std::vector<const StageWord*> tested;
    const std::string_view text = file.text;
    const auto is_in_directive = [&](const StageWord& macro) {
        // A macro that ends in _SHADER is found by its start.
        if ((stage && macro.stage != stage) || macro.text.ends_with("_SHADER")) return false;
        for (size_t at = text.find(macro.text); at != text.npos; at = text.find(macro.text, at + 1)) {
            constexpr size_t reach = 256;
            const std::string_view before = text.substr(at - std::min(at, reach), std::min(at, reach));
            const size_t line = before.rfind('\n') + 1;
            const bool may_be_tested = line ? before.find_first_of("#&|(", line) != text.npos : at > 0;
            const std::string_view after = text.substr(at + macro.text.size());
            if (may_be_tested && before.back() != '_' && (!after.starts_with('_') || after.starts_with("_SHADER")))
                return true;
        }
        return false;
    };
    // Reading the directives twice takes time that most sources can be spared.
    if (std::none_of(std::begin(stage_macros), std::end(stage_macros), is_in_directive)) return tested;
    Lexer lexer(file.text, file.start, names);
    for (lexer.skip_to_directive(); lexer.next().kind != Tok::end; lexer.skip_to_directive()) {
        const std::string_view directive = lexer.next_on_line().text();
        if (!directive.starts_with("if") && directive != "elif") continue;
        for (Token token = lexer.next_on_line(); token.kind != Tok::end; token = lexer.next_on_line()) {
            for (const StageWord& macro : stage_macros) {
                if (token.text() == macro.text && !std::count(tested.begin(), tested.end(), &macro))
                    tested.push_back(&macro);
            }
        }
    }
    return tested;
}

Stage stage_by_clues(std::span<const Token> tokens, NameTable& names) {
    for (const StageWord& clue : stage_clues) {
        const Name* name = names.intern(clue.text);
        if (std::any_of(tokens.begin(), tokens.end(),
                        [&](const Token& one) { return one.kind == Tok::name && one.name == name; }))
            return clue.stage;
    }
    return Stage::pixel;
}

}  // namespace planish::compiler::glsl

namespace planish {

bool is_glsl_path(std::string_view path) {
    using namespace compiler::glsl;
    return ends_in(path, ".glsl") || stage_by_ending(path) || is_for_tessellation(path);
}

}  // namespace planish
