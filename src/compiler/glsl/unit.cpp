#include "compiler/glsl/unit.h"

#include <algorithm>

#include "base/file.h"
#include "base/text.h"
#include "compiler/syntax/lexer.h"
#include "compiler/syntax/preprocessor.h"

namespace planish {
namespace glsl {
namespace {

struct StageWord {
    std::string_view text;
    Stage stage;
};

constexpr StageWord stage_endings[] = {
    {".vert", Stage::vertex},  {".vs", Stage::vertex},   {".vsh", Stage::vertex}, {".glslv", Stage::vertex},
    {".frag", Stage::pixel},   {".fs", Stage::pixel},    {".fsh", Stage::pixel},  {".glslf", Stage::pixel},
    {".comp", Stage::compute}, {".csh", Stage::compute},
};
constexpr std::string_view missing_stage_endings[] = {".geom", ".tesc", ".tese"};

constexpr StageWord stage_macros[] = {
    {"VERTEX", Stage::vertex},         {"VERTEX_SHADER", Stage::vertex}, {"FRAGMENT", Stage::pixel},
    {"FRAGMENT_SHADER", Stage::pixel}, {"COMPUTE", Stage::compute},      {"COMPUTE_SHADER", Stage::compute},
};

constexpr StageWord stage_clues[] = {
    {"gl_Position", Stage::vertex},   {"attribute", Stage::vertex},        {"gl_FragColor", Stage::pixel},
    {"local_size_x", Stage::compute}, {"local_size_x_id", Stage::compute}, {"gl_GlobalInvocationID", Stage::compute},
};

constexpr uint32_t desktop_versions[] = {110, 120, 130, 140, 150, 330, 400, 410, 420, 430, 440, 450, 460};
constexpr uint32_t es_versions[] = {100, 300, 310, 320};

// What GLSL 4.60 or the upgrade already gives. Each is also a macro, in its own profile.
constexpr std::string_view desktop_extensions[] = {
    "GL_ARB_draw_buffers",
    "GL_ARB_explicit_attrib_location",
    "GL_ARB_fragment_coord_conventions",
    "GL_ARB_shader_texture_lod",
    "GL_ARB_shading_language_include",
    "GL_ARB_texture_rectangle",
    "GL_ARB_uniform_buffer_object",
    "GL_EXT_texture_array",
    "GL_GOOGLE_include_directive",
};
constexpr std::string_view es_extensions[] = {
    "GL_EXT_clip_cull_distance",  "GL_EXT_draw_buffers",         "GL_EXT_frag_depth",
    "GL_EXT_shader_io_blocks",    "GL_EXT_shader_texture_lod",   "GL_EXT_shadow_samplers",
    "GL_EXT_texture_buffer",      "GL_OES_EGL_image_external",   "GL_OES_EGL_image_external_essl3",
    "GL_OES_shader_image_atomic", "GL_OES_standard_derivatives", "GL_OES_texture_3D",
};

template <typename Range, typename T>
bool lists(const Range& range, const T& value) {
    return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

bool has_ending(std::string_view path, std::string_view ending) {
    return path.size() >= ending.size() && equal_ignoring_case(path.substr(path.size() - ending.size()), ending);
}

std::string_view without_glsl_ending(std::string_view path) {
    return has_ending(path, ".glsl") ? path.substr(0, path.size() - 5) : path;
}

std::optional<Stage> stage_by_ending(std::string_view path) {
    for (const StageWord& row : stage_endings) {
        if (has_ending(without_glsl_ending(path), row.text)) return row.stage;
    }
    return {};
}

const std::string_view* missing_stage_ending(std::string_view path) {
    for (const std::string_view& ending : missing_stage_endings) {
        if (has_ending(without_glsl_ending(path), ending)) return &ending;
    }
    return nullptr;
}

/// What must be known before preprocessing, since it decides the macros.
struct Outline {
    Version version;
    std::vector<const StageWord*> tested_macros;
};

Version read_version(compiler::Lexer& lexer) {
    const compiler::Token number = lexer.next_on_line();
    const auto value = number.kind == Tok::number ? compiler::parse_number(number.text()) : std::nullopt;
    Version version{value && value->value < 1000 ? static_cast<uint32_t>(value->value) : 0};
    const std::string_view profile = lexer.next_on_line().text();
    version.es = profile == "es" || version.number == 100;
    version.compatibility = profile == "compatibility";
    if (version.es ? lists(es_versions, version.number) : lists(desktop_versions, version.number)) return version;
    throw compiler::Failure{number.location, "there is no such version of GLSL",
                            "the versions run from 110 to 460, and 100, 300 es, 310 es and 320 es"};
}

Outline read_outline(const GlslSource& source, Texts& texts) {
    const compiler::SourceFile& file = texts.sources.add(source.name, source.text, 0);
    compiler::Lexer lexer(file.text, file.start, texts.names);
    Outline outline;
    std::optional<Version> version;
    const size_t directives_end = std::string_view(file.text).rfind('#') + 1;
    for (compiler::Token token = lexer.next(); token.location - file.start < directives_end; token = lexer.next()) {
        if (token.kind == Tok::end) break;
        if (token.kind != Tok::hash || !token.starts_line) continue;
        const std::string_view directive = lexer.next_on_line().text();
        if (directive == "version" && !version) version = read_version(lexer);
        if (!directive.starts_with("if") && directive != "elif") continue;
        for (token = lexer.next_on_line(); token.kind != Tok::end; token = lexer.next_on_line()) {
            for (const StageWord& macro : stage_macros) {
                if (token.text() == macro.text && !lists(outline.tested_macros, &macro))
                    outline.tested_macros.push_back(&macro);
            }
        }
    }
    outline.version = version.value_or(Version{});
    return outline;
}

std::vector<Define> predefined_macros(const Outline& outline, std::optional<Stage> stage) {
    const Version version = outline.version;
    std::vector<Define> macros{{"__VERSION__", std::to_string(version.number)}, {"__FILE__", "0"}};
    if (version.es) macros.push_back({"GL_ES"});
    if (version.es || version.number >= 130) macros.push_back({"GL_FRAGMENT_PRECISION_HIGH"});
    if (!version.es && version.number >= 150) macros.push_back({"GL_core_profile"});
    if (version.compatibility) macros.push_back({"GL_compatibility_profile"});
    using Names = std::span<const std::string_view>;
    for (const std::string_view name : version.es ? Names(es_extensions) : Names(desktop_extensions))
        macros.push_back({std::string(name)});
    for (const StageWord* macro : outline.tested_macros) {
        if (macro->stage == stage) macros.push_back({std::string(macro->text)});
    }
    return macros;
}

Unit read_unit(const GlslSource& source, const Outline& outline, std::optional<Stage> stage, SourceDesc desc,
               Texts& texts) {
    Unit unit{.name = source.name, .version = outline.version};
    const std::vector<Define> macros = predefined_macros(outline, stage);
    desc.defines.insert(desc.defines.begin(), macros.begin(), macros.end());
    const auto take_directive = [&](std::span<const compiler::Token> line) {
        if (line[0].text() != "extension") return;
        if (line.size() != 5 || line[1].kind != Tok::name || line[2].kind != Tok::colon || line[3].kind != Tok::name)
            compiler::fail(line[0].location, "expected '#extension name : behaviour'");
        if (lists(desktop_extensions, line[1].text()) || lists(es_extensions, line[1].text())) return;
        const std::string text = fmt::format("#extension {} : {}", line[1].text(), line[3].text());
        unit.extensions.push_back({texts.arena.text(text), Tok::hash, line[1].location});
    };
    compiler::NameTable names(texts.arena);  // It holds the macros, so each unit has its own.
    const std::vector<compiler::Token> tokens =
        preprocess(source.text, source.name, desc, texts.sources, texts.arena, names, take_directive);

    unit.words.reserve(tokens.size());
    for (const compiler::Token& token : std::span(tokens).first(tokens.size() - 1)) {
        const Word previous = Phrase(unit.words)[unit.words.size() - 1];
        if (token.kind == Tok::stray || token.kind == Tok::character || token.kind == Tok::hash ||
            token.kind == Tok::paste || token.kind == Tok::string) {
            compiler::fail(token.location, "this character has no meaning in GLSL");
        }
        if (token.kind == Tok::caret && previous.text == "^" && !token.after_space) {
            unit.words.back().text = "^^";
        } else {
            unit.words.push_back({token.text(), token.kind, token.location});
        }
        if (token.kind != Tok::name) continue;
        unit.has_main |= previous.text == "void" && token.text() == "main";
        if (stage) continue;
        for (const StageWord& clue : stage_clues) {
            if (token.text() == clue.text) stage = clue.stage;
        }
    }
    check_nesting(unit.words);
    unit.stage = stage.value_or(Stage::pixel);
    return unit;
}

}  // namespace

std::vector<Unit> read_units(const GlslSource& source, const SourceDesc& desc, Texts& texts) {
    const Outline outline = read_outline(source, texts);
    if (const std::string_view* ending = source.stage ? nullptr : missing_stage_ending(source.name)) {
        throw compiler::Failure{0,
                                fmt::format("this file is for a {} stage, which Metal lacks",
                                            *ending == ".geom" ? "geometry" : "tessellation"),
                                "expand the primitives with instancing in the vertex shader, or in a compute shader",
                                ErrorCode::unsupported_feature};
    }
    const std::optional<Stage> told = source.stage ? source.stage : stage_by_ending(source.name);
    std::vector<Unit> units;
    if (!told) {
        const auto tests = [&](bool compute) {
            return std::any_of(outline.tested_macros.begin(), outline.tested_macros.end(),
                               [&](const StageWord* macro) { return (macro->stage == Stage::compute) == compute; });
        };
        // The fragment stage is often just the #else of the vertex stage.
        for (const Stage stage : {Stage::vertex, Stage::pixel, Stage::compute}) {
            if (!tests(stage == Stage::compute)) continue;
            Unit unit = read_unit(source, outline, stage, desc, texts);
            if (unit.has_main) units.push_back(std::move(unit));
        }
    }
    if (units.empty()) units.push_back(read_unit(source, outline, told, desc, texts));
    return units;
}

}  // namespace glsl

Result<GlslSource> GlslSource::load(const std::string& path, std::optional<Stage> stage) {
    Result<std::string> text = read_file(path, compiler::limits::source_bytes);
    if (!text) return text.error();
    // What cannot be converted is left for link() to refuse.
    if (is_utf16(*text) && text->size() <= compiler::limits::source_bytes) *text = utf16_to_utf8(*text).value_or(*text);
    return GlslSource{std::move(*text), stage, path};
}

bool is_glsl_path(std::string_view path) {
    return glsl::has_ending(path, ".glsl") || glsl::stage_by_ending(path) || glsl::missing_stage_ending(path);
}

}  // namespace planish
