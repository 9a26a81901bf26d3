#include "glsl/reference_compiler.h"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <charconv>
#include <future>
#include <list>

#include "glsl/upgrade.h"

namespace planish {
namespace glsl {
namespace {

constexpr auto glslang_rules = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules);
constexpr EShLanguage glslang_stages[] = {EShLangVertex, EShLangFragment, EShLangCompute};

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
    explicit Listing(const Unit& unit) {
        const Phrase extensions = unit.extensions, words = unit.words;
        text_.reserve(words.size() * 6);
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
    void add_line(Phrase words) {
        lines_.push_back(words);
        for (const Word& word : words) (text_ += word.text) += ' ';
        text_ += '\n';
    }

    std::string text_ = "#version 460\n";
    std::vector<Phrase> lines_{{}};
};

std::string in_authors_terms(std::string_view message) {
    std::string text;
    for (const char c : message) {
        if (c != ' ' || (!text.empty() && text.back() != ' ')) text += c;
    }
    for (const std::string_view noise : {"planish_constant_", "planish_", "'' : "}) {
        for (size_t at = 0; (at = text.find(noise, at)) != text.npos;) text.erase(at, noise.size());
    }
    if (const size_t colon = text.find("' : "); colon != text.npos) text.erase(colon + 1, 1);
    return text.erase(text.find_last_not_of(' ') + 1);
}

/// Reads lines such as `ERROR: 0:12: 'x' : undeclared identifier`, and the indented ones that continue them.
std::vector<hlsl::Failure> read_log(std::string_view log, std::string_view label, const Listing* listing) {
    std::vector<hlsl::Failure> found;
    bool continues = false;
    for (size_t first = 0; first < log.size() && found.size() < hlsl::limits::errors;) {
        std::string_view line = log.substr(first, log.find('\n', first) - first);
        first += line.size() + 1;
        if (continues && line.starts_with(' ')) found.back().message += ' ' + in_authors_terms(line);
        continues = line.starts_with(label) || (continues && line.starts_with(' '));
        if (!line.starts_with(label) || line.find("compilation terminated") != line.npos ||
            line.find("compilation errors") != line.npos)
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
    hlsl::Failures failures{read_log(log, "ERROR: ", listing)};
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

}  // namespace

std::vector<uint32_t> compile_stage(std::span<const Unit> units, Stage stage, std::vector<hlsl::Failure>& warnings) {
    built_in_limits();
    const EShLanguage language = glslang_stages[static_cast<size_t>(stage)];
    std::list<glslang::TShader> shaders;
    glslang::TProgram program;  // It must go before its shaders do.
    for (const Unit& unit : units) {
        if (unit.stage != stage) continue;
        const Listing listing(unit);
        glslang::TShader& shader = shaders.emplace_back(language);
        if (!parse_for_vulkan(shader, listing.text())) throw_log(shader.getInfoLog(), &listing);
        for (hlsl::Failure& warning : read_log(shader.getInfoLog(), "WARNING: ", &listing))
            warnings.push_back(std::move(warning));
        program.addShader(&shader);
    }
    if (!program.link(glslang_rules)) throw_log(program.getInfoLog(), nullptr);

    std::vector<uint32_t> spirv;
    spv::SpvBuildLogger logger;
    glslang::GlslangToSpv(*program.getIntermediate(language), spirv, &logger);
    if (const std::string log = logger.getAllMessages(); !log.empty()) throw_log(log, nullptr);
    return spirv;
}

}  // namespace glsl

void warm_up_glsl() {
    glsl::built_in_limits();
    // Its destructor waits, so the program cannot end while the thread is in glslang.
    static const std::future<void> warming = std::async(std::launch::async, [] {
        glslang::TShader shader(EShLangVertex);
        glsl::parse_for_vulkan(shader, "#version 460\nvoid main() {}");
    });
}

}  // namespace planish
