#include "corpus.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <stdexcept>

#include "peer.h"
#include "planish/shader.h"

namespace planish::bench {
namespace {

namespace fs = std::filesystem;

/// The words that libobs's Direct3D 11 module replaces.
const std::map<std::string, std::string> hlsl_words = {
    {"POSITION", "SV_Position"},   {"TARGET", "SV_Target"},       {"VERTEXID", "SV_VertexID"},
    {"texture2d", "Texture2D"},    {"texture3d", "Texture3D"},    {"texture_cube", "TextureCube"},
    {"texture_rect", "Texture2D"}, {"obs_glsl_compile", "false"}, {"sampler_state", "SamplerState"}};

std::string read_with_includes(const fs::path& path) {
    std::ifstream file(path);
    std::string text;
    for (std::string line; std::getline(file, line);) {
        const size_t quote = line.find('"') + 1;
        const fs::path included = path.parent_path() / line.substr(quote, line.rfind('"') - quote);
        text += line.starts_with("#include \"") && fs::exists(included) ? read_with_includes(included) : line + '\n';
    }
    return text;
}

/// A global variable, struct or function.
struct Declaration {
    std::string text;
    std::string name;
    std::vector<std::string> words;
    bool named = false;
};

/// Splits preprocessed text at the top level, and turns its words into HLSL's.
std::vector<Declaration> split_declarations(const std::string& text) {
    std::vector<Declaration> all(1);
    int depth = 0;
    for (size_t at = 0; at < text.size();) {
        Declaration& current = all.back();
        size_t end = at;
        while (end < text.size() && (std::isalnum(static_cast<unsigned char>(text[end])) || text[end] == '_')) ++end;
        if (end > at) {
            const std::string& word = current.words.emplace_back(text, at, end - at);
            current.text += hlsl_words.contains(word) ? hlsl_words.at(word) : word;
            if (!current.named) current.name = word;
            at = end;
            continue;
        }
        const char c = text[at++];
        if (c != '\n' || !current.text.ends_with('\n')) current.text += c;
        current.named = current.named || std::string_view("({=;:[").find(c) != std::string_view::npos;
        depth += (c == '{') - (c == '}');
        const size_t next = text.find_first_not_of(" \t\r\n", at);
        if (depth != 0 || (c != ';' && (c != '}' || (next < text.size() && text[next] == ';')))) continue;
        if (current.text.find("SamplerState") < current.text.find(current.name))
            current.text = "\nSamplerState " + current.name + ";";
        all.emplace_back();
    }
    return all;
}

std::string text_reached_from(const std::vector<Declaration>& all, const std::string& entry_point) {
    std::set<std::string> needed{entry_point};
    std::string text;
    for (auto one = all.rbegin(); one != all.rend(); ++one) {
        if (!needed.contains(one->name) || one->words[0] == "technique") continue;
        needed.insert(one->words.begin(), one->words.end());
        text.insert(0, one->text);
        // The stock effects' passes give their entry points no other arguments than flags.
        const size_t flag = one->text.find(", bool ");
        if (one->name == entry_point && flag < one->text.find('{')) text.insert(flag + 2, "uniform ");
    }
    return text + '\n';
}

}  // namespace

std::vector<Sample> obs_samples(const std::string& folder) {
    std::set<fs::path> paths;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
        if (entry.path().extension() == ".effect") paths.insert(entry.path());
    }
    std::vector<Sample> samples;
    std::set<std::string> seen;
    for (const fs::path& path : paths) {
        const std::vector<Declaration> all = split_declarations(peer_preprocess(read_with_includes(path)));
        for (Sample& sample : file_samples(path)) {
            sample.text = text_reached_from(all, sample.entry_point);
            if (seen.insert(sample.text).second) samples.push_back(std::move(sample));
        }
    }
    return samples;
}

std::vector<Sample> file_samples(const std::string& path) {
    const Result<ShaderSource> source = ShaderSource::load(path);
    if (!source) throw std::runtime_error(source.error().message);
    const std::string text = read_with_includes(path);
    std::vector<Sample> samples;
    for (const EntryPoint& one : source->declarations().entry_points) {
        samples.push_back({fs::path(path).filename().string() + " " + one.name, text, one.name, one.stage});
    }
    return samples;
}

Sample generated_sample(int lines) {
    constexpr int lines_per_function = 10;
    const int count = lines / lines_per_function;
    std::string text = "Texture2D image;\nSamplerState smooth;\nfloat4 tint;\n";
    // The calls form a binary tree, so each function runs once.
    for (int i = count; i >= 1; --i) {
        const auto call = [&](int child) { return child <= count ? fmt::format("step{}(uv, c)", child) : "c"; };
        text += fmt::format(R"(float4 step{0}(float2 uv, float4 c) {{
    float4 texel = image.SampleLevel(smooth, uv + {0}.0 / 8192, 0);
    float luma = dot(texel.rgb, float3(0.2126, 0.7152, 0.0722));
    if (luma > c.a) {{
        c.rgb = lerp(c.rgb, texel.rgb * tint.rgb, saturate(luma));
    }}
    c += {1} * 0.5;
    c -= {2} * 0.25;
    return c;
}}
)",
                            i, call(2 * i), call(2 * i + 1));
    }
    text += "float4 main(float2 uv : TEXCOORD0) : SV_Target { return step1(uv, tint); }\n";
    return {fmt::format("{} lines", lines), text, "main"};
}

}  // namespace planish::bench
