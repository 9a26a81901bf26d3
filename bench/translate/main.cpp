// bench-translate [--json] [FILE.hlsl...]: Planish's shader translation beside glslang with SPIRV-Cross.
// With --glsl FOLDER, it measures only the GLSL programs under each such folder.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <stdexcept>

#include "corpus.h"
#include "peer.h"
#include "planish/bundle.h"
#include "planish/glsl.h"
#include "planish/interpreter.h"
#include "planish/msl.h"
#include "planish/spirv.h"
#include "process.h"
#include "real_glsl.h"
#include "report.h"
#include "support/scratch.h"
#include "timing.h"

namespace planish::bench {
namespace {

ShaderCode our_spirv(const Sample& sample) {
    return or_throw(or_throw(ShaderSource::parse(sample.text, sample.name)).compile(sample.entry_point, sample.stage));
}

void our_msl(const Sample& sample) {
    or_throw(to_msl(our_spirv(sample)));
}

/// The peer has no bundles, so it translates.
void compare_bundles(std::vector<Figure>& figures, const std::string& corpus, const std::vector<Sample>& samples) {
    std::map<const Sample*, std::vector<std::byte>> files;
    for (const Sample& sample : samples)
        files[&sample] = or_throw(Bundle::build(std::array{our_spirv(sample)})).bytes();
    for (const BundleChecks checks : {BundleChecks::all, BundleChecks::checksum}) {
        const auto ours = [&](const Sample& one) {
            or_throw(or_throw(Bundle::parse(files[&one], {}, checks)).shader());
        };
        compare(
            figures, corpus + (checks == BundleChecks::all ? ": bundle, all checks" : ": bundle, checksum"), samples,
            ours, [](const Sample& one) { peer_msl(peer_spirv(one)); }, 2);
    }
}

/// Takes about sixteen of the samples, evenly spread.
void compare_processes(std::vector<Figure>& figures, const std::string& name, const std::vector<Sample>& samples,
                       const std::string& planish) {
    const test::Scratch scratch;
    std::vector<Sample> chosen;
    for (size_t i = 0; i < samples.size(); i += samples.size() / 16 + 1) {
        chosen.push_back(samples[i]);
        chosen.back().name = scratch.path(fmt::format("{}.hlsl", i));
        std::ofstream(chosen.back().name) << samples[i].text;
    }
    const auto stage = [](const Sample& sample) {
        return std::array{"vert", "frag", "comp"}[static_cast<size_t>(sample.stage)];
    };
    const auto ours = [&](const Sample& sample) {
        run_process(
            {planish, "compile", sample.name, "-e", sample.entry_point, "--stage", stage(sample), "--to", "msl"});
    };
    const auto peer = [&](const Sample& sample) {
        const std::string spirv = scratch.path("peer.spv");
        run_process({"glslangValidator", "-V", "-D", "--amb", "-S", stage(sample), "-e", sample.entry_point,
                     sample.name, "-o", spirv});
        run_process({"spirv-cross", "--msl", "--msl-version", "30000", spirv});
    };
    compare(figures, name, chosen, ours, peer, 5);
}

void measure_corpus(std::vector<Figure>& figures, const std::string& corpus, std::vector<Sample> samples,
                    const std::string& planish) {
    const auto validated = [](const Sample& sample) {
        if (const Result<void> valid = validate_spirv(our_spirv(sample).spirv); !valid)
            throw std::runtime_error(valid.error().message);
        our_msl(sample);
    };
    keep_accepted(samples, validated, [](const Sample& one) { peer_msl(peer_spirv(one)); });
    if (samples.empty()) throw std::runtime_error("no shader of " + corpus + " is left to measure");
    fmt::print(stderr, "{}: {} shaders\n", corpus, samples.size());
    compare(
        figures, corpus + ": HLSL to SPIR-V", samples, our_spirv, [](const Sample& one) { peer_spirv(one); }, 7);
    compare(
        figures, corpus + ": HLSL to MSL", samples, our_msl, [](const Sample& one) { peer_msl(peer_spirv(one)); }, 7);
    std::map<const Sample*, ShaderCode> translated;
    for (const Sample& sample : samples) translated[&sample] = our_spirv(sample);
    compare(
        figures, corpus + ": SPIR-V to bytecode", samples,
        [&](const Sample& one) { interpreter_coverage(translated[&one]); },
        [&](const Sample& one) { peer_flatten(translated[&one].spirv); }, 7);
    compare_bundles(figures, corpus, samples);
    compare_processes(figures, corpus + ": whole process", samples, planish);
}

/// `planish check` beside a shell loop over the peer's two programs. It takes 64 files.
void compare_folders(std::vector<Figure>& figures, const std::string& corpus, const std::vector<Sample>& samples,
                     const std::string& planish) {
    const test::Scratch scratch;
    const Sample folder{scratch.path("")};
    const size_t count = std::min<size_t>(samples.size(), 64);
    for (size_t i = 0; i < count; ++i) {
        const Sample& sample = samples[i * samples.size() / count];
        scratch.write(fmt::format("{}.{}", i, sample.stage == Stage::vertex ? "vert" : "frag"), sample.text);
    }
    constexpr const char* loop = R"(cd "$0" && for file in *.vert *.frag; do
        glslangValidator -V -R --amb --aml "$file" -o out && spirv-cross --msl --msl-version 30000 out || exit; done)";
    const auto ours = [&](const Sample& one) { run_process({planish, "check", one.name}); };
    const auto peer = [&](const Sample& one) { run_process({"sh", "-c", loop, one.name}); };
    figures.push_back({fmt::format("{}: check a folder of {}", corpus, count), best_time(ours, folder, 3),
                       best_time(peer, folder, 1), "ms"});
    figures.push_back({fmt::format("{}: check a folder of {}, elapsed", corpus, count),
                       best_time(ours, folder, 3, clock_time), best_time(peer, folder, 1, clock_time), "ms"});
}

/// The peer reads no GLSL below 1.40, so both sides get the samples as SPIRV-Cross writes them.
void measure_glsl(std::vector<Figure>& figures, uint32_t version, std::vector<Sample> samples,
                  const std::string& planish) {
    const auto ours = [](const Sample& one) {
        or_throw(to_msl(or_throw(GlslProgram::link({{one.text, one.stage}})).shaders.at(0)));
    };
    const auto peer = [](const Sample& one) { peer_msl(peer_spirv_from_glsl(one)); };
    for (Sample& sample : samples) sample.text = peer_glsl(our_spirv(sample).spirv, version);
    const std::string corpus = fmt::format("OBS as GLSL {}", version);
    keep_accepted(samples, ours, peer);
    if (samples.empty()) throw std::runtime_error("no GLSL shader is left to measure");
    fmt::print(stderr, "{}: {} shaders\n", corpus, samples.size());
    compare(figures, corpus + ": GLSL to MSL", samples, ours, peer, 5);
    compare_folders(figures, corpus, samples, planish);
}

/// Here the peer is spared legalisation, which would inline the whole shader into one function.
void measure_growth(std::vector<Figure>& figures) {
    const auto measure = [&](const std::string& job, const Work& ours, const Work& peer) {
        for (const int lines : {5'000, 50'000}) {
            const Sample sample = generated_sample(lines);
            figures.push_back({fmt::format("{}: {}, peer not legalised", sample.name, job), best_time(ours, sample, 7),
                               best_time(peer, sample, 1), "ms"});
        }
        const Figure small = figures[figures.size() - 2], large = figures.back();
        figures.push_back(
            {"50000 lines over 5000: " + job, large.planish / small.planish, large.peer / small.peer, "times"});
    };
    measure("HLSL to SPIR-V", our_spirv, [](const Sample& one) { peer_spirv(one, false); });
    measure("HLSL to MSL", our_msl, [](const Sample& one) { peer_msl(peer_spirv(one, false)); });
}

void measure_all(std::vector<Figure>& figures, const std::vector<Sample>& named, const std::string& planish) {
    if (!named.empty()) measure_corpus(figures, "named files", named, planish);
    measure_corpus(figures, "OBS", obs_samples(PLANISH_OBS_DATA), planish);
    for (const uint32_t version : {330U, 460U}) measure_glsl(figures, version, obs_samples(PLANISH_OBS_DATA), planish);
    measure_growth(figures);
}

}  // namespace

int run(int argc, char** argv) {
    const std::vector<std::string> words(argv, argv + argc);
    if (words.size() == 4 && words[1] == "--first") {
        print_first_shader_time(words[2] == "planish", words[3]);
        return 0;
    }
    bool json = false;
    std::vector<Figure> figures;
    std::vector<Sample> named;
    for (size_t i = 1; i < words.size(); ++i) {
        if (words[i] == "--json") {
            json = true;
        } else if (words[i] == "--glsl" && i + 1 < words.size()) {
            measure_real_glsl(figures, words[++i], words[0]);
        } else if (words[i].starts_with('-')) {
            fmt::print(stderr, "usage: bench-translate [--json] [FILE.hlsl... | --glsl FOLDER...]\n");
            return 2;
        } else {
            for (Sample& sample : file_samples(words[i])) named.push_back(std::move(sample));
        }
    }
    if (figures.empty()) measure_all(figures, named, std::filesystem::path(words[0]).replace_filename("planish"));
    print_report(figures, json);
    return 0;
}

}  // namespace planish::bench
