#include "compiler/glsl/reference_compiler.h"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <algorithm>
#include <charconv>
#include <future>
#include <list>

#include "compiler/glsl/upgrade.h"

namespace planish {
namespace glsl {
namespace {

constexpr auto glslang_rules = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules);
constexpr EShLanguage glslang_stages[] = {EShLangVertex, EShLangFragment, EShLangCompute};

/// glslang's tables and its set-up for each compile grow with the version: 4.60 takes three times as long as 1.40 to
/// start, and twice as long over a short shader. So a unit is first read as the oldest of these that may do.
constexpr uint32_t oldest_reading = 140, middle_reading = 330, newest_reading = 460;

/// With these an older version has 4.60's layouts, conversions and overloads, so it either agrees or refuses.
constexpr std::string_view later_rules[] = {"GL_ARB_explicit_attrib_location", "GL_ARB_gpu_shader5",
                                            "GL_ARB_separate_shader_objects", "GL_ARB_shading_language_420pack",
                                            "GL_EXT_shader_integer_mix"};

/// From the messages that tell the author nothing: summaries, an error's echo, and an older reading's warnings.
constexpr std::string_view idle_messages[] = {"compilation terminated", "compilation errors", "'#extension' : extra",
                                              "only partially supported", "not explicitly allowed until"};

uint32_t first_reading(const Unit& unit) {
    if (unit.stage == Stage::compute || !unit.extensions.empty() || unit.newest_name > middle_reading)
        return newest_reading;
    // 1.40 cannot mix integers, and would mix them as floats, which is what versions up to 3.30 ask for.
    const bool is_old = unit.version.number <= (unit.version.es ? 300 : middle_reading);
    return is_old && unit.newest_name <= oldest_reading ? oldest_reading : middle_reading;
}

/// The values of gl_MaxDrawBuffers and its kin.
const TBuiltInResource& built_in_limits() {
    static const TBuiltInResource limits = [] {
        glslang::InitializeProcess();
        TBuiltInResource values = *GetDefaultResources();
        values.maxVertexAttribs = 16;
        values.maxDrawBuffers = 8;
        values.maxTextureImageUnits = values.maxVertexTextureImageUnits = values.maxComputeTextureImageUnits = 16;
        values.maxVaryingVectors = 16;
        values.maxVaryingComponents = values.maxVertexOutputComponents = values.maxFragmentInputComponents = 64;
        values.maxAtomicCounterBindings = 8;
        return values;
    }();
    return limits;
}

/// A unit as text, and the way back from a line of that to the author's words.
class Listing {
public:
    Listing(const Unit& unit, uint32_t version) : text_(fmt::format("#version {}\n", version)) {
        const Phrase extensions = unit.extensions, words = unit.words;
        text_.reserve(words.size() * 6);
        for (size_t i = 0; version != newest_reading && i < std::size(later_rules); ++i) {
            ((text_ += "#extension ") += later_rules[i]) += ":enable";
            add_line({});
        }
        for (size_t i = 0; i < extensions.size(); ++i) add_line(extensions.slice(i, i + 1));
        // glslang tells only the line of a fault, so each line is short.
        for (size_t first = 0, i = 1; i <= words.size(); ++i) {
            if (words[i].is_name() || words[i].kind == Tok::end || words[i - 1].kind == Tok::semicolon)
                add_line(words.slice(std::exchange(first, i), i));
        }
    }

    const char* text() const { return text_.c_str(); }

    /// The word that a message quotes, if it is on or shortly before a line; otherwise that line's first.
    Location locate(size_t line, std::string_view quoted) const {
        line = std::min(line, lines_.size()) - 1;
        if (line >= lines_.size()) return 0;
        for (size_t at = line; at > 0; --at) {
            for (const Word& word : lines_[at]) {
                if (word.text == quoted) return word.location;
            }
            if (lines_[at - 1].contains(";") || lines_[at - 1].contains("{")) break;
        }
        return lines_[line][0].location;
    }

private:
    /// Whether two words, of which the second is no name, need a blank between them. glslang is slow at each byte.
    static bool may_join(Tok first, Tok second) {
        const auto stands_alone = [](Tok kind) {
            return kind >= Tok::open_paren || kind == Tok::comma || kind == Tok::semicolon;
        };
        return !stands_alone(first) && !stands_alone(second) && (first != Tok::name || second == Tok::number);
    }

    void add_line(Phrase words) {
        lines_.push_back(words);
        for (size_t i = 0; i < words.size(); ++i) {
            if (i && may_join(words[i - 1].kind, words[i].kind)) text_ += ' ';
            text_ += words[i].text;
        }
        text_ += '\n';
    }

    std::string text_;
    std::vector<Phrase> lines_{{}};
};

std::string in_authors_terms(std::string_view message) {
    std::string text;
    for (const char c : message) {
        if (c != ' ' || (!text.empty() && text.back() != ' ')) text += c;
    }
    for (const std::string_view noise : {"planish_constant_", "planish_", "'' : "}) {
        for (size_t at = 0; (at = text.find(noise, at)) != text.npos;) {
            const size_t end = at + noise.size();
            text.erase(at, (noise == own_prefix ? text.find_first_not_of("0123456789", end) : end) - at);
        }
    }
    if (const size_t colon = text.find("' : "); colon != text.npos) text.erase(colon + 1, 1);
    return text.erase(text.find_last_not_of(' ') + 1);
}

/// Reads lines such as `ERROR: 0:12: 'x' : undeclared identifier`, and the indented ones that continue them.
std::vector<compiler::Failure> read_log(std::string_view log, std::string_view label, const Listing* listing) {
    std::vector<compiler::Failure> found;
    bool continues = false;
    for (size_t first = 0; first < log.size() && found.size() < compiler::limits::errors;) {
        std::string_view line = log.substr(first, log.find('\n', first) - first);
        first += line.size() + 1;
        if (continues && line.starts_with(' ')) found.back().message += ' ' + in_authors_terms(line);
        continues = line.starts_with(label) || (continues && line.starts_with(' '));
        const auto is_in_line = [&](std::string_view part) { return line.find(part) != line.npos; };
        if (!line.starts_with(label) || std::any_of(std::begin(idle_messages), std::end(idle_messages), is_in_line))
            continue;
        line.remove_prefix(label.size());
        Location location = 0;
        if (size_t number = 0; listing && line.starts_with("0:")) {
            line.remove_prefix(std::from_chars(line.data() + 2, line.data() + line.size(), number).ptr - line.data());
            line.remove_prefix(std::min<size_t>(2, line.size()));
            location = listing->locate(number, line.starts_with('\'') ? line.substr(1, line.find('\'', 1) - 1) : "");
        }
        found.push_back({location, in_authors_terms(line)});
    }
    return found;
}

[[noreturn]] void throw_log(std::string_view log, const Listing* listing) {
    compiler::Failures failures{read_log(log, "ERROR: ", listing)};
    if (failures.all.empty()) failures.all.push_back({0, fmt::format("glslang failed: {}", log)});
    throw failures;
}

bool parse_for_vulkan(glslang::TShader& shader, const char* text) {
    shader.setStrings(&text, 1);
    shader.setEnvInput(glslang::EShSourceGlsl, shader.getStage(), glslang::EShClientVulkan, 100);
    shader.setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_1);
    shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_3);
    shader.setEnvInputVulkanRulesRelaxed();
    shader.setAutoMapBindings(true);
    shader.setAutoMapLocations(true);
    shader.setGlobalUniformBlockName(loose_block);
    shader.setGlobalUniformBinding(any_binding);
    shader.setAtomicCounterBlockName(counter_block);
    return shader.parse(&built_in_limits(), 460, false, glslang_rules);
}

/// Nothing if an older reading refuses the units. Faults are told as the newest finds them.
std::optional<std::vector<uint32_t>> compile_as(uint32_t version, std::span<const Unit> units, Stage stage,
                                                std::vector<compiler::Failure>& warnings) {
    const auto refuse = [&](const char* log, const Listing* listing) {
        if (version == newest_reading) throw_log(log, listing);
        return std::nullopt;
    };
    const EShLanguage language = glslang_stages[static_cast<size_t>(stage)];
    std::list<glslang::TShader> shaders;
    glslang::TProgram program;  // It must go before its shaders do.
    for (const Unit& unit : units) {
        if (unit.stage != stage) continue;
        const Listing listing(unit, version);
        glslang::TShader& shader = shaders.emplace_back(language);
        if (!parse_for_vulkan(shader, listing.text())) return refuse(shader.getInfoLog(), &listing);
        for (compiler::Failure& warning : read_log(shader.getInfoLog(), "WARNING: ", &listing))
            warnings.push_back(std::move(warning));
        program.addShader(&shader);
    }
    if (!program.link(glslang_rules)) return refuse(program.getInfoLog(), nullptr);

    std::vector<uint32_t> spirv;
    spv::SpvBuildLogger logger;
    glslang::GlslangToSpv(*program.getIntermediate(language), spirv, &logger);
    if (const std::string log = logger.getAllMessages(); !log.empty()) return refuse(log.c_str(), nullptr);
    return spirv;
}

}  // namespace

std::vector<uint32_t> compile_stage(std::span<const Unit> units, Stage stage,
                                    std::vector<compiler::Failure>& warnings) {
    built_in_limits();
    uint32_t version = oldest_reading;
    for (const Unit& unit : units) {
        if (unit.stage == stage) version = std::max(version, first_reading(unit));
    }
    const size_t earlier_warnings = warnings.size();
    if (auto spirv = compile_as(version, units, stage, warnings)) return std::move(*spirv);
    warnings.resize(earlier_warnings);
    return compile_as(newest_reading, units, stage, warnings).value();
}

}  // namespace glsl

void warm_up_glsl() {
    glsl::built_in_limits();
    // Its destructor waits, so the program cannot end while the thread is in glslang.
    static const std::future<void> warming = std::async(std::launch::async, [] {
        for (const uint32_t version : {glsl::oldest_reading, glsl::middle_reading, glsl::newest_reading}) {
            glslang::TShader shader(EShLangVertex);
            glsl::parse_for_vulkan(shader, fmt::format("#version {}\nvoid main() {{}}", version).c_str());
        }
    });
}

}  // namespace planish
