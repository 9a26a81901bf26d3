#include "shader_test/piglit_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "shader_test/scanner.h"

namespace planish::shader_test {
namespace {

constexpr std::string_view passthrough_shader =
    "\n#if __VERSION__ >= 130\nin\n#else\nattribute\n#endif\n"
    "vec4 piglit_vertex; void main() { gl_Position = piglit_vertex; }";
// What the fixed-function stages do in their initial state.
constexpr std::string_view fixed_vertex_shader =
    "void main() { gl_Position = ftransform(); gl_ClipVertex = gl_Vertex;"
    "gl_FrontColor = gl_Color; gl_TexCoord[0] = gl_MultiTexCoord0; }";
constexpr std::string_view fixed_fragment_shader = "void main() { gl_FragColor = gl_Color; }";

struct PiglitSection {
    NumberedLine header;
    std::vector<NumberedLine> lines;
};

std::vector<PiglitSection> piglit_sections(std::string_view text) {
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    std::vector<PiglitSection> sections(1);
    for (uint32_t number = 1; !text.empty(); ++number) {
        std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        if (line.ends_with('\r')) line.remove_suffix(1);
        if (line.starts_with('[')) {
            sections.push_back({{number, std::string(line.substr(0, line.find(']') + 1))}});
        } else {
            sections.back().lines.push_back({number, std::string(line)});
        }
    }
    return sections;
}

/// Returns the #version line for shaders that have none.
std::string read_requirements(const PiglitSection& section, PiglitFile& file) {
    std::string version;
    for (const NumberedLine& line : section.lines) {
        Scanner scanner(line.text);
        const bool es = scanner.accept("GLSL ES >=");
        if (es || scanner.accept("GLSL >=")) {
            const long number = std::lround(scanner.real() * 100);
            version = fmt::format("#version {}{}", number, es && number > 100 ? " es" : "");
        } else if (scanner.accept("SIZE")) {
            file.width = scanner.count();
            file.height = scanner.count();
        }
    }
    return version;
}

/// The first line names the columns: `name/type/components`.
void read_vertex_data(const PiglitSection& section, PiglitFile& file) {
    std::vector<std::pair<NumberType, uint32_t>> shapes;
    for (const NumberedLine& line : section.lines) {
        Scanner scanner(line.text);
        if (scanner.at_end()) continue;
        for (size_t column = 0; column < shapes.size(); ++column) {
            const auto [type, components] = shapes[column];
            auto& value = file.vertex_data[column].values.emplace_back();
            value[3] = type == NumberType::f32 ? std::bit_cast<uint32_t>(1.0F) : 1;
            for (uint32_t i = 0; i < components; ++i) value[i] = static_cast<uint32_t>(scanner.number(type));
        }
        for (const bool is_header = shapes.empty(); is_header && !scanner.at_end();) {
            file.vertex_data.push_back({std::string(scanner.word())});
            scanner.expect("/");
            const NumberType type = scanner.word() == "float" ? NumberType::f32 : NumberType::u32;
            scanner.expect("/");
            const std::string_view shape = scanner.word();
            shapes.emplace_back(type,
                                !shape.empty() && shape.back() >= '2' && shape.back() <= '4' ? shape.back() - '0' : 1);
        }
    }
}

std::optional<Stage> stage_of(std::string_view header) {
    if (header == "[vertex shader]") return Stage::vertex;
    if (header == "[geometry shader]") return Stage::geometry;
    if (header == "[fragment shader]") return Stage::pixel;
    if (header == "[compute shader]") return Stage::compute;
    return {};
}

GlslSource read_shader(const PiglitSection& section, Stage stage, const std::string& version, const std::string& path) {
    std::string text(section.header.number, '\n');
    for (const NumberedLine& line : section.lines) (text += line.text) += '\n';
    return {text.find("#version") == text.npos ? version + text : text, stage, path};
}

}  // namespace

bool is_piglit(std::string_view text) {
    const std::vector<PiglitSection> sections = piglit_sections(text);
    return std::any_of(sections.begin(), sections.end(), [](const PiglitSection& section) {
        return section.header.text == "[require]" &&
               std::any_of(section.lines.begin(), section.lines.end(),
                           [](const NumberedLine& line) { return line.text.starts_with("GL"); });
    });
}

PiglitFile read_piglit(std::string_view text, const std::string& path) {
    PiglitFile file;
    std::string version;
    for (const PiglitSection& section : piglit_sections(text)) {
        const std::string& header = section.header.text;
        if (header == "[require]") {
            version = read_requirements(section, file);
        } else if (const std::optional<Stage> stage = stage_of(header)) {
            file.sources.push_back(read_shader(section, *stage, version, path));
        } else if (header == "[vertex shader passthrough]") {
            file.sources.push_back({version + std::string(passthrough_shader), Stage::vertex, path});
        } else if (header == "[vertex data]") {
            read_vertex_data(section, file);
        } else if (header == "[test]") {
            file.commands = section.lines;
        } else if (header.starts_with("[tessellation")) {
            file.skip = skip::tessellation;
        } else if (header == "[vertex program]" || header == "[fragment program]") {
            file.skip = skip::fixed_function;
        }
    }
    return file;
}

bool PiglitFile::has(Stage stage) const {
    return std::any_of(sources.begin(), sources.end(), [&](const GlslSource& one) { return one.stage == stage; });
}

std::vector<GlslSource> PiglitFile::with_fixed_stages() const {
    std::vector<GlslSource> all = sources;
    if (!has(Stage::compute) && !has(Stage::vertex)) all.push_back({std::string(fixed_vertex_shader), Stage::vertex});
    if (!has(Stage::compute) && !has(Stage::pixel)) all.push_back({std::string(fixed_fragment_shader), Stage::pixel});
    return all;
}

}  // namespace planish::shader_test
