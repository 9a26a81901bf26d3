/// One start of the game, timed from outside the library.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "planish/device.h"
#include "script.h"

namespace planish::bench {

enum class Side : uint8_t {
    peer,     ///< Compiles a frame's new pipelines whole, at once and on every core, while the frame waits.
    at_load,  ///< Planish as it comes, with every shader made on the loading screen.
    at_draw,  ///< The same, with each made just before its first draw.
};

struct RunDesc {
    Backend backend = Backend::automatic;
    Side side = Side::peer;
    bool other_title = false;
    std::string cache_folder;
    uint32_t compile_threads = 0;
    uint32_t height = 0;  ///< Zero takes 1080 on a GPU, and less on a software rasteriser.
    uint32_t frames = script_frames;
    double frame_ms = 1000.0 / 60;
    double loading_ms = 500;              ///< The least time from the device's creation to the first frame.
    std::vector<uint64_t> peer_pictures;  ///< RunResult::pictures of the peer, or nothing.
};

struct RunResult {
    std::string device;
    uint32_t height = 0;
    double load_ms = 0;  ///< Making the shaders on the loading screen, and waiting until they had compiled.

    // By frame, from its start.
    std::vector<double> blocked_ms;  ///< Until the driver had it all, beyond what that takes in a quiet frame.
    std::vector<double> frame_ms;    ///< Until the GPU had finished it.
    std::vector<uint64_t> pictures;  ///< A hash of each.

    /// The part of all `blocked_ms` in frames that bring nothing new. On a busy machine it is mostly other programs'.
    double blocked_between_ms = 0;
    /// The part that is the game's own thread at work, on translating and creating shaders and preparing stand-ins. It
    /// is processor time, which a busy machine changes little. With `stalled_ms` it should come near the whole.
    double working_ms = 0;
    uint32_t different_frames = 0;
    uint64_t different_pixels = 0;    ///< In all frames together.
    uint32_t largest_difference = 0;  ///< In one channel of one pixel, out of 255.

    // What the library says of itself.
    uint64_t stalls = 0;
    double stalled_ms = 0, longest_stall_ms = 0;
    std::string account;
};

/// Throws if the device reports any error.
RunResult run_game(const RunDesc& desc);

}  // namespace planish::bench
