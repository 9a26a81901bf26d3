#include "replay.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iterator>

#include "frame_period.h"
#include "report.h"

namespace planish::bench {
namespace {

namespace fs = std::filesystem;

/// eglretrace looks for functions only in libraries that are loaded already.
constexpr const char* preloaded = "libEGL.so.1:libGLESv2.so.2";

/// The next picture of a stream of binary PPM files. Empty at its end.
std::string next_picture(std::istream& stream) {
    std::string line;
    // eglretrace ends with a line of its own.
    if (!std::getline(stream, line) || line.starts_with("Rendered ")) return {};
    if (line != "P6")
        throw std::runtime_error("eglretrace wrote something other than a picture: " + line.substr(0, 80));
    while (stream.peek() == '#') std::getline(stream, line);
    size_t width = 0, height = 0, largest = 0;
    stream >> width >> height >> largest;
    stream.get();
    std::string pixels(width * height * 3, '\0');
    stream.read(pixels.data(), static_cast<std::streamsize>(pixels.size()));
    return pixels;
}

double signal_to_noise(const std::string& picture, const std::string& reference) {
    if (picture.size() != reference.size()) return 0;
    uint64_t squares = 0;
    for (size_t i = 0; i < picture.size(); ++i) {
        const int difference = static_cast<uint8_t>(picture[i]) - static_cast<uint8_t>(reference[i]);
        squares += difference * difference;
    }
    return 10 * std::log10(255.0 * 255.0 * static_cast<double>(picture.size()) / static_cast<double>(squares));
}

}  // namespace

FrameSummary time_replay(const Driver& driver, const std::string& trace, const fs::path& folder) {
    const fs::path timer = fs::read_symlink("/proc/self/exe").parent_path() / "../lib/libbench_frame_timer.so";
    const fs::path times = folder / "times";
    driver.run({first_in("LD_PRELOAD", preloaded + (':' + timer.string())), "PLANISH_FRAME_TIMES=" + times.string(),
                "eglretrace", "--benchmark", trace},
               folder);

    FrameSummary summary;
    std::ifstream file(times);
    std::getline(file, summary.renderer);
    file >> summary.peak_mb >> summary.first_ms;
    summary.peak_mb *= 1024e-6;
    const std::vector<double> frames{std::istream_iterator<double>(file), {}};
    if (frames.empty()) throw std::runtime_error("it showed fewer than two frames");
    if (summary.renderer.find(driver.token) == std::string::npos)
        throw std::runtime_error(summary.renderer + " ran in its place");

    summary.median_ms = median(frames);
    for (const double time : frames) {
        summary.worst_ms = std::max(summary.worst_ms, time);
        summary.late_frames += time > frame_period_ms;
        summary.lost_ms += std::max(time - frame_period_ms, 0.0);
    }
    return summary;
}

fs::path take_pictures(const Driver& driver, const std::string& trace, uint32_t interval, const fs::path& folder) {
    return driver.run({first_in("LD_PRELOAD", preloaded), "eglretrace", "--snapshot=frame",
                       "--snapshot-interval=" + std::to_string(interval), "--snapshot-prefix=-", "--benchmark", trace},
                      folder);
}

double least_agreement(const fs::path& pictures, const fs::path& reference) {
    std::ifstream ours(pictures, std::ios::binary);
    std::ifstream theirs(reference, std::ios::binary);
    double least = 99;
    for (size_t count = 0;; ++count) {
        const std::string picture = next_picture(ours);
        const std::string expected = next_picture(theirs);
        if (picture.empty() && expected.empty()) return count == 0 ? 0 : least;
        least = std::min(least, signal_to_noise(picture, expected));
    }
}

}  // namespace planish::bench
