#include <cmath>

#include "cli/command.h"

namespace planish::test {
namespace {

class Diff : public Command {
protected:
    Diff() { write_image("a.png", original_); }

    nlohmann::json compare(const Image& port, const std::string& flags, int status) const {
        write_image("b.png", port);
        const Outcome outcome = planish("diff a.png b.png --json " + flags);
        EXPECT_EQ(outcome.status, status) << flags << outcome.err;
        return nlohmann::json::parse(outcome.out);
    }

    Image original_{2, 2, {{200, 0, 0, 255}, {0, 100, 0, 255}, {0, 0, 50, 255}, {80, 80, 80, 255}}};
};

TEST_F(Diff, MeasuresAndJudges) {
    EXPECT_EQ(succeeds("diff a.png a.png"), "The pictures are identical.\n");
    EXPECT_TRUE(compare(original_, "", 0).at("psnr").is_null());

    Image port = original_;
    port.pixels[0][0] -= 1;
    port.pixels[1][2] += 10;
    const auto found = compare(port, "", 1);
    EXPECT_NEAR(found.at("psnr"), 10 * std::log10(255.0 * 255 / (101.0 / 12)), 1e-9);
    EXPECT_EQ(found.at("largest"), (nlohmann::json{{"difference", 10}, {"x", 1}, {"y", 0}}));
    EXPECT_EQ(found.at("differing"), 2);
    EXPECT_EQ(compare(port, "--tolerance 9", 1).at("differing"), 1);
    compare(port, "--tolerance 10", 0);
    compare(port, "--min-psnr 38.8", 0);
    compare(port, "--min-psnr 38.9", 1);
    EXPECT_THAT(planish("diff a.png b.png").out, HasSubstr("PSNR: 38.88 dB\nLargest difference: 10/255, at x 1, y 0"));

    port = original_;
    port.pixels[3][3] = 0;
    EXPECT_NEAR(compare(port, "", 1).at("psnr"), 10 * std::log10(16.0), 1e-9);
}

TEST_F(Diff, DrawsAHeatMap) {
    Image port = original_;
    port.pixels[0][0] += 20;
    port.pixels[1][1] -= 10;
    port.pixels[3][0] += 1;
    compare(port, "--tolerance 1 -o heat.png", 1);
    EXPECT_EQ(read_image("heat.png").pixels,
              (decltype(port.pixels){{255, 255, 0, 255}, {255, 0, 0, 255}, {3, 3, 3, 255}, {20, 20, 20, 255}}));
}

TEST_F(Diff, NamesTheUsualSlips) {
    Image port = original_;
    std::swap_ranges(port.pixels.begin(), port.pixels.begin() + 2, port.pixels.begin() + 2);
    EXPECT_THAT(compare(port, "", 1).at("likely_cause").get<std::string>(), HasSubstr("upside down"));
    port = original_;
    for (auto& pixel : port.pixels) std::swap(pixel[0], pixel[2]);
    EXPECT_THAT(compare(port, "", 1).at("likely_cause").get<std::string>(), HasSubstr("BGRA"));
    port.pixels[3] = {};
    EXPECT_TRUE(compare(port, "", 1).at("likely_cause").is_null());
}

TEST_F(Diff, ComparesAcrossDepths) {
    write_image("a.png", {1, 1, {{100, 100, 100, 255}}});
    png_image png{.version = PNG_IMAGE_VERSION, .width = 1, .height = 1, .format = PNG_FORMAT_LINEAR_Y};
    const uint16_t grey = 100 * 257 + 128;
    ASSERT_TRUE(png_image_write_to_file(&png, path("deep.png").c_str(), 0, &grey, 0, nullptr));
    EXPECT_EQ(planish("diff a.png deep.png --tolerance 0.49").status, 1);
    EXPECT_THAT(succeeds("diff a.png deep.png --tolerance 0.5"), HasSubstr("0.4981/255"));
}

TEST_F(Diff, ReadsWhatAProgramWritesWithoutALibrary) {
    // The first value is a line feed, which must not be taken for part of the header.
    write_image("a.png", {2, 1, {{'\n', '#', ' ', 255}, {'a', 'b', 'c', 255}}});
    write("b.ppm", "P6 # a comment\n2 1\n255\n\n# abc");
    const std::string pam =
        "P7\nWIDTH 2\nHEIGHT 1\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n\n# \xFF"
        "abc";
    write("b.pam", pam + "\xFC");
    EXPECT_EQ(succeeds("diff a.png b.ppm"), "The pictures are identical.\n");
    EXPECT_THAT(succeeds("diff a.png b.pam --tolerance 3"), HasSubstr("3/255, at x 1, y 0"));

    const std::pair<std::string, const char*> faults[] = {{pam, "cut short"},
                                                          {"P6\r\n1 1\r\n255\r\nabc", "binary mode"},
                                                          {"P7\nWIDTH 2\n", "header is damaged"},
                                                          {"P6 -2 1 255\n", "header is damaged"},
                                                          {"P6 99999 1 255\n", "over 16384"},
                                                          {"P6 1 1 65535\n", "up to 255"},
                                                          {"P3 1 1 255\n0 0 0", "binary PPM"}};
    for (const auto& [text, cause] : faults) {
        write("bad.ppm", text);
        fails("diff a.png bad.ppm", 2, cause);
    }
}

TEST_F(Diff, RefusesWhatItCannotCompare) {
    write_image("small.png", {1, 1, {{}}});
    write("text.png", "this is no picture");
    fails("diff a.png small.png -o heat.png", 1, "'a.png' is 2x2, but 'small.png' is 1x1");
    fails("diff a.png text.png", 2, "cannot read the PNG 'text.png'");
    fails("diff a.png small.png -o ./small.png", 2, "would replace");
    fails("diff a.png a.png --tolerance nan", 2, "from 0 to 255");
}

}  // namespace
}  // namespace planish::test
