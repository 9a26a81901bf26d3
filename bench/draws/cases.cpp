#include "cases.h"

#include <fmt/core.h>

#include <cstring>
#include <ctime>
#include <stdexcept>
#include <thread>

#include "report.h"

namespace planish::bench {
namespace {

constexpr int rounds = 5;
constexpr uint32_t first_draw_samples = blend_count - 1;

double read_clock(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return double(time.tv_sec) + double(time.tv_nsec) * 1e-9;
}

/// Sleeps until the process is idle, so that compiling in the background is charged to no case.
void settle() {
    for (int tries = 0; tries < 500; ++tries) {
        const double before = read_clock(CLOCK_PROCESS_CPUTIME_ID);
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        if (read_clock(CLOCK_PROCESS_CPUTIME_ID) - before < 0.002) return;
    }
}

}  // namespace

struct Trial::Case {
    const char* name;
    void (Trial::*run)(const Case&);
    Change change = Change::uniforms;
};

std::span<const Trial::Case> Trial::cases() {
    static constexpr Case rows[] = {
        {"uniforms", &Trial::time_draws},
        {"shader-switch", &Trial::time_draws, Change::shader},
        {"discard", &Trial::time_draws, Change::vertices},
        {"target-switch", &Trial::time_draws, Change::target},
        {"stream-4k", &Trial::time_stream},
        {"new-shader", &Trial::time_new_shader},
        {"loaded-shader", &Trial::time_loaded_shader},
        {"new-blend", &Trial::time_new_blend},
    };
    return rows;
}

Trial::Trial(Renderer& renderer, double seconds) : renderer_(renderer), seconds_(seconds) {
    while (shaders_ < shader_count) renderer_.add_shader(shaders_++);
}

std::vector<std::string> Trial::case_names() {
    std::vector<std::string> names;
    for (const Case& row : cases()) names.emplace_back(row.name);
    return names;
}

void Trial::run(const std::string& name) {
    for (const Case& row : cases()) {
        if (name == row.name) (this->*row.run)(row);
    }
}

/// Reports the median of several rounds, as seconds per frame times `scale`.
template <typename Work>
void Trial::time_frames(const std::string& name, double scale, const std::string& unit, Work&& frame) {
    for (uint32_t i = 0; i <= frames_in_flight; ++i) {
        renderer_.wait_for_turn();
        frame();
    }
    renderer_.finish();
    settle();

    std::vector<double> thread, process, wall;
    for (int round = 0; round < (seconds_ > 0 ? rounds : 1); ++round) {
        const double start = read_clock(CLOCK_MONOTONIC);
        // The process's time is that of its other threads, which work on until the GPU is done, plus `caller`.
        const double others = read_clock(CLOCK_PROCESS_CPUTIME_ID) - read_clock(CLOCK_THREAD_CPUTIME_ID);
        double caller = 0, frames = 0;
        do {
            renderer_.wait_for_turn();
            const double before = read_clock(CLOCK_THREAD_CPUTIME_ID);
            frame();
            caller += read_clock(CLOCK_THREAD_CPUTIME_ID) - before;
            ++frames;
        } while (read_clock(CLOCK_MONOTONIC) - start < seconds_ / rounds);
        renderer_.finish();
        wall.push_back((read_clock(CLOCK_MONOTONIC) - start) / frames);
        thread.push_back(caller / frames);
        process.push_back(
            (read_clock(CLOCK_PROCESS_CPUTIME_ID) - read_clock(CLOCK_THREAD_CPUTIME_ID) - others + caller) / frames);
    }
    measurements_.push_back({name + ", calling thread", median(thread) * scale, unit});
    measurements_.push_back({name + ", process", median(process) * scale, unit});
    measurements_.push_back({name + ", wall", median(wall) * scale, unit});
}

void Trial::time_draws(const Case& row) {
    Frame frame{row.change};
    uint32_t number = 0;
    time_frames(row.name, 1e9 / draws_per_frame, "ns/draw", [&] {
        frame.draws = draws_of(number++);
        renderer_.draw(frame);
    });
    check_picture(renderer_, frame);
}

void Trial::time_stream(const Case& row) {
    // Copying is most of this case, and its speed depends on pages and alignment, so every renderer has the same.
    alignas(4096) static VideoFrame in, out;
    out.fill(0);
    for (size_t i = 0; i < in.size(); ++i) in[i] = uint8_t(i % 251);
    uint32_t number = 0;
    auto stamp = [&](uint32_t value) { std::memcpy(in.data(), &value, sizeof(value)); };
    time_frames(row.name, 1e3, "ms/frame", [&] {
        stamp(++number);
        renderer_.stream(in, out);
    });
    stamp(number - frames_in_flight);
    if (in != out) throw std::runtime_error("the 4K frame that came back is not the one that went up");
}

/// Milliseconds until the GPU has finished one draw.
double Trial::time_first_draw(uint32_t shader, Blend blend, bool add_shader) {
    const Frame frame{Change::uniforms, draws_of(0).first(1), shader, blend};
    renderer_.wait_for_turn();
    settle();
    const double elapsed = seconds([&] {
        if (add_shader) renderer_.add_shader(shader);
        renderer_.draw(frame);
        renderer_.finish();
    });
    check_picture(renderer_, frame);
    return elapsed * 1e3;
}

void Trial::time_new_shader(const Case& row) {
    std::vector<double> samples(first_draw_samples);
    for (double& sample : samples) sample = time_first_draw(shaders_++, Blend::off, true);
    measurements_.push_back({fmt::format("{}, source to first draw", row.name), median(samples), "ms"});
}

void Trial::time_loaded_shader(const Case& row) {
    std::vector<double> samples(first_draw_samples);
    for (double& sample : samples) {
        renderer_.add_shader(shaders_);
        sample = time_first_draw(shaders_++, Blend::off, false);
    }
    measurements_.push_back({fmt::format("{}, first draw", row.name), median(samples), "ms"});
}

void Trial::time_new_blend(const Case& row) {
    time_first_draw(0, Blend::off, false);
    std::vector<double> samples;
    for (uint32_t blend = 1; blend < blend_count; ++blend) samples.push_back(time_first_draw(0, Blend(blend), false));
    measurements_.push_back({fmt::format("{}, first draw", row.name), median(samples), "ms"});
}

void check_picture(Renderer& renderer, const Frame& frame) {
    for (uint32_t target = 0; target < frame.targets(); ++target) {
        const Pixels actual = renderer.read_target(target), expected = expected_picture(frame, target);
        for (size_t i = 0; i < expected.size(); ++i) {
            if (std::abs(actual.at(i) - expected[i]) <= 1) continue;
            throw std::runtime_error(fmt::format("wrong picture: target {} has {} for {} at ({}, {})", target,
                                                 actual[i], expected[i], i / 4 % target_size, i / 4 / target_size));
        }
    }
}

}  // namespace planish::bench
