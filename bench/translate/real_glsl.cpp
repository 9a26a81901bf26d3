#include "real_glsl.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <map>

#include "peer.h"
#include "planish/program.h"
#include "process.h"
#include "support/scratch.h"
#include "timing.h"

namespace planish::bench {
namespace {

/// The vertex stage and then the fragment stage, for each side.
struct RealProgram {
    std::vector<GlslSource> ours;
    std::vector<Sample> peers;
};

/// The peer makes no SPIR-V of a version below 1.40, and has to be told the stage's macro.
Sample for_peer(const GlslSource& source, Stage stage) {
    std::string text = source.text;
    long version = 0;
    if (const size_t at = text.find("#version"); at != text.npos) {
        version = std::strtol(&text[at + 8], nullptr, 10);
        text.erase(at, text.find('\n', at) - at);
    }
    const char* macro = !source.name.ends_with(".glsl") ? ""
                        : stage == Stage::vertex        ? "#define VERTEX"
                                                        : "#define FRAGMENT";
    return {source.name, fmt::format("#version {}\n{}\n{}", std::max(version, 330L), macro, text), {}, stage};
}

RealProgram load_program(const std::filesystem::path& path) {
    RealProgram program;
    for (const Stage stage : {Stage::vertex, Stage::pixel}) {
        std::filesystem::path file = path;
        if (stage == Stage::vertex && file.extension() == ".frag") file.replace_extension(".vert");
        program.ours.push_back(or_throw(GlslSource::load(file, stage)));
        program.peers.push_back(for_peer(program.ours.back(), stage));
    }
    return program;
}

void compare_first_shaders(std::vector<Figure>& figures, const std::string& corpus, const std::vector<Sample>& samples,
                           const std::string& self) {
    const test::Scratch scratch;
    std::map<std::string, std::vector<double>> times;
    for (size_t i = 0; i < samples.size(); i += samples.size() / 9 + 1) {
        for (const char* side : {"planish", "peer"}) {
            double best = HUGE_VAL;
            for (int run = 0; run < 3; ++run) {
                run_process({self, "--first", side, samples[i].name}, scratch.path("time"));
                best = std::min(best, std::stod(scratch.read("time")));
            }
            times[side].push_back(best);
        }
    }
    figures.push_back({corpus + ": first shader of a process", median(times["planish"]), median(times["peer"]), "ms"});
}

double thread_time() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return 1e3 * time.tv_sec + time.tv_nsec / 1e6;
}

/// Each program is made once on a device, which remembers what it has seen. The peer stops at SPIR-V.
void compare_creation(std::vector<Figure>& figures, const std::string& corpus, const std::vector<Sample>& samples,
                      const std::map<std::string, RealProgram>& programs, const Work& peer) {
    for (const auto& [clock, now] :
         {std::pair("elapsed", &clock_time), std::pair("caller's processor", &thread_time)}) {
        const Device device = or_throw(Device::create(
            {.app = "bench-translate", .conventions = Conventions::opengl, .cache = {.mode = CacheMode::off}}));
        std::vector<Program> made;
        const Work create = [&](const Sample& one) {
            made.push_back(or_throw(Program::link(device, programs.at(one.name).ours)));
        };
        std::vector<double> our_times, peer_times;
        for (size_t i = 0; i < samples.size(); i += samples.size() / 64 + 1) {
            our_times.push_back(best_time(create, samples[i], 1, now));
            peer_times.push_back(best_time(peer, samples[i], 1, now));
        }
        figures.push_back({fmt::format("{}: text to a usable Program, median, {}", corpus, clock), median(our_times),
                           median(peer_times), "ms"});
    }
}

}  // namespace

void print_first_shader_time(bool ours, const std::string& path) {
    const RealProgram program = load_program(path);
    const double start = processor_time();
    if (ours) {
        or_throw(GlslProgram::link({program.ours.back()}));
    } else {
        peer_spirv_from_glsl(program.peers.back(), true);
    }
    fmt::print("{}\n", processor_time() - start);
}

void measure_real_glsl(std::vector<Figure>& figures, const std::string& folder, const std::string& self) {
    std::map<std::string, RealProgram> programs;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
        const std::filesystem::path ending = entry.path().extension();
        if (ending == ".frag" || ending == ".glsl") programs[entry.path()] = load_program(entry.path());
    }
    std::vector<Sample> samples;
    samples.reserve(programs.size());
    for (const auto& [path, program] : programs) samples.push_back({path});

    const Work ours = [&](const Sample& one) { or_throw(GlslProgram::link(programs[one.name].ours)); };
    const Work peer = [&](const Sample& one) {
        for (const Sample& stage : programs[one.name].peers) peer_spirv_from_glsl(stage, true);
    };
    keep_accepted(samples, ours, peer);
    if (samples.empty()) throw std::runtime_error("no program under " + folder + " is left to measure");
    const std::string corpus = std::filesystem::canonical(folder).filename();
    fmt::print(stderr, "{}: {} programs\n", corpus, samples.size());
    compare(figures, corpus + ": both stages to SPIR-V with reflection", samples, ours, peer, 7);
    compare_first_shaders(figures, corpus, samples, self);
    compare_creation(figures, corpus, samples, programs, peer);
}

}  // namespace planish::bench
