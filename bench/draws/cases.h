/// What is measured. Every case also checks the renderer's picture, and throws if it is wrong.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "renderer.h"

namespace planish::bench {

struct Measurement {
    std::string name;
    double value = 0;
    std::string unit;
};

/// Runs cases on one renderer.
class Trial {
public:
    /// `seconds` is about how long each per-frame case is timed for.
    Trial(Renderer& renderer, double seconds);

    /// The names that run() takes.
    static std::vector<std::string> case_names();

    void run(const std::string& name);

    const std::vector<Measurement>& measurements() const { return measurements_; }

private:
    struct Case;
    static std::span<const Case> cases();

    template <typename Work>
    void time_frames(const std::string& name, double scale, const std::string& unit, Work&& frame);
    void time_draws(const Case& row);
    void time_stream(const Case& row);
    void time_new_shader(const Case& row);
    void time_loaded_shader(const Case& row);
    void time_new_blend(const Case& row);
    double time_first_draw(uint32_t shader, Blend blend, bool add_shader);

    Renderer& renderer_;
    double seconds_;
    uint32_t shaders_ = 0;
    std::vector<Measurement> measurements_;
};

/// Compares the renderer's targets with what `frame` must leave in them, to within 1/255.
void check_picture(Renderer& renderer, const Frame& frame);

}  // namespace planish::bench
