/// Decides whether a draw is cheaper to interpret than to wait for. README.md explains the rules.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace planish::interpreter {

using Milliseconds = std::chrono::duration<double, std::milli>;

/// A step is one instruction of bytecode, for one vertex or pixel.
struct Workload {
    double vertex_steps = 0;  ///< Of all the vertices.
    double pixel_steps = 0;   ///< Of one pixel.
    double primitives = 0;
    double area = 0;                ///< The pixels inside the viewport and the scissor.
    double most_pixels = 0;         ///< That it could shade, wherever its vertices land.
    std::optional<double> counted;  ///< The pixels that it is known to cover.
    bool most_is_assumed = false;   ///< It is a mesh, which may yet have more layers than `most_pixels` allows.
    bool may_be_rejected = false;   ///< Culling, or a depth or stencil test, may keep what it covers from being shaded.
    double target_bytes = 0;        ///< Of all the attachments of its pass.
};

enum class Verdict : uint8_t {
    interpret,
    count_first,   ///< Have the GPU count the pixels, and ask again.
    submit_first,  ///< The batch might take too long with this draw in it.
    too_heavy,
    over_budget,
};

class CostModel {
public:
    /// The most that one submission may take if every guess is wrong. Windows resets a GPU after two seconds, and
    /// other systems later.
    static constexpr Milliseconds timeout_guard{400};

    Verdict judge(const Workload& work, Milliseconds wait) const;
    /// Whether asking the GPU something, and waiting for its answer, is better than this wait.
    bool affords_round_trip(Milliseconds wait) const;
    bool has_budget(Milliseconds wait) const { return left(wait) > Milliseconds(); }
    Milliseconds expected(const Workload& work) const { return cost(work, expected_pixels(work)); }

    void begin_frame();
    void begin_batch() { risked_ = {}; }
    /// Charges a draw to the frame and the batch. True if it is worth timing.
    bool spend(const Workload& work);
    /// Charges the frame for time that the context's own thread took.
    void spend(Milliseconds took) { spent_ += took; }

    /// Learns from a draw that was timed.
    void correct(const Workload& work, Milliseconds took);
    /// Learns from a draw that was counted.
    void note_coverage(const Workload& work, double pixels);
    void note_round_trip(Milliseconds took) { round_trip_ += (took - round_trip_) / 4; }

private:
    /// An H100's, whose few graphics cores are about a laptop's.
    static constexpr double first_steps_per_ms = 1.2e7;

    Milliseconds cost(const Workload& work, double pixels) const;
    Milliseconds worst_cost(const Workload& work) const;
    double expected_pixels(const Workload& work) const;
    Milliseconds left(Milliseconds wait) const;

    // Their ratio is the time of a step.
    Milliseconds timed_{1};
    double timed_steps_ = first_steps_per_ms;
    double coverage_ = 1.0 / 32;  ///< Of the area, by a draw of many triangles that has not been counted.
    Milliseconds round_trip_{1};

    Milliseconds spent_{}, being_timed_{};  ///< In this frame.
    Milliseconds risked_{};                 ///< In this batch.
};

}  // namespace planish::interpreter
