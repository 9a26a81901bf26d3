/// The example's renderer against Dear ImGui's own for OpenGL 3, on Mesa's llvmpipe.
#define EGL_NO_X11
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <backends/imgui_impl_opengl3.h>

#include <algorithm>
#include <cmath>

#include "imgui_renderer.h"
#include "support/device.h"

namespace planish::test {
namespace {

constexpr int ui_width = 320, ui_height = 240;
constexpr Rgba backdrop{51, 102, 153, 255};
constexpr std::array<Rgba, 4> swatch{{{255, 0, 0, 255}, {0, 255, 0, 128}, {0, 0, 255, 255}, {255, 255, 0, 0}}};

/// Submits one frame's widgets, given a texture that holds the swatch.
using Widgets = void (*)(ImTextureID image);

void controls(ImTextureID image) {
    ImGui::SetNextWindowPos({-12, 8});
    ImGui::SetNextWindowSize({230, 210});
    ImGui::Begin("Controls");
    float amount = 0.3f;
    bool ticked = true;
    ImGui::SliderFloat("Amount", &amount, 0, 1);
    ImGui::Checkbox("Text that runs past the window's edge", &ticked);
    ImGui::Image(image, {48, 48}, {0, 0}, {2, 1});
    ImGui::GetWindowDrawList()->AddCallback(ImDrawCallback_ResetRenderState, nullptr);
    ImGui::BeginChild("Rows", {0, 70}, true);
    for (int row = 0; row < 9; ++row) ImGui::BulletText("Row %d", row);
    ImGui::EndChild();
    ImGui::End();

    ImGui::SetNextWindowPos({170, 120});
    ImGui::SetNextWindowSize({200, 160});
    ImGui::SetNextWindowBgAlpha(0.5f);
    ImGui::Begin("Over it");
    ImVec4 color(0.9f, 0.5f, 0.1f, 0.6f);
    ImGui::ColorEdit4("Tint", &color.x, ImGuiColorEditFlags_AlphaPreview);
    ImGui::End();
}

/// More vertices in one list than 16-bit indices reach.
void mosaic(ImTextureID /*image*/) {
    for (int i = 0; i < 160 * 120; ++i) {
        const int column = i % 160, row = i / 160;
        const ImVec2 corner(float(2 * column), float(2 * row));
        ImGui::GetBackgroundDrawList()->AddRectFilled(corner, {corner.x + 2, corner.y + 1},
                                                      IM_COL32(column, 2 * row, i & 255, 255));
    }
}

void clipped_away(ImTextureID /*image*/) {
    ImDrawList& list = *ImGui::GetForegroundDrawList();
    for (const ImVec4& clip : {ImVec4(9.2f, 9, 9.8f, 99), ImVec4(-50, -50, -5, -5), ImVec4(400, 0, 500, 99)}) {
        list.PushClipRect({clip.x, clip.y}, {clip.z, clip.w});
        list.AddRectFilled({0, 0}, {ui_width, ui_height}, IM_COL32_WHITE);
        list.PopClipRect();
    }
}

class ImGuiTest : public DeviceTest {
protected:
    static void SetUpTestSuite() {
        EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
        ASSERT_TRUE(eglInitialize(display, nullptr, nullptr) && eglBindAPI(EGL_OPENGL_API) &&
                    eglMakeCurrent(display, nullptr, nullptr, eglCreateContext(display, nullptr, nullptr, nullptr)));
    }
    // The display stays open, since Mesa leaks when its driver is unloaded.
    static void TearDownTestSuite() {
        EGLDisplay display = eglGetCurrentDisplay();
        eglDestroyContext(display, eglGetCurrentContext());
        eglMakeCurrent(display, nullptr, nullptr, nullptr);
    }

    /// An ImGui context, so that each renderer starts from the same state.
    struct Ui {
        explicit Ui(int scale) {
            ImGui::CreateContext();
            ImGui::GetIO().IniFilename = nullptr;
            ImGui::GetIO().DisplaySize = {ui_width, ui_height};
            ImGui::GetIO().DisplayFramebufferScale = {float(scale), float(scale)};
        }
        Ui(const Ui&) = delete;
        ~Ui() { ImGui::DestroyContext(); }

        static ImDrawData& frame(Widgets widgets, ImTextureID image) {
            ImGui::NewFrame();
            widgets(image);
            ImGui::Render();
            return *ImGui::GetDrawData();
        }
    };

    static GLuint opengl_texture(int width, int height, const void* texels) {
        GLuint name = 0;
        glGenTextures(1, &name);
        glBindTexture(GL_TEXTURE_2D, name);
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, width, height, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
        return name;
    }

    /// Each frame is drawn over the last. The bottom row comes first.
    std::vector<Rgba> by_opengl(std::initializer_list<Widgets> frames) const {
        const int width = ui_width * scale_, height = ui_height * scale_;
        std::vector<Rgba> pixels(size_t(width) * height, backdrop);
        GLuint framebuffer = 0;
        glGenFramebuffers(1, &framebuffer);
        glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
        glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, opengl_texture(width, height, pixels.data()), 0);
        const auto image = std::bit_cast<ImTextureID>(uintptr_t{opengl_texture(2, 2, swatch.data())});

        const Ui ui(scale_);
        EXPECT_TRUE(ImGui_ImplOpenGL3_Init());
        ImGui_ImplOpenGL3_NewFrame();
        for (const Widgets widgets : frames) ImGui_ImplOpenGL3_RenderDrawData(&Ui::frame(widgets, image));
        ImGui_ImplOpenGL3_Shutdown();
        glReadPixels(0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, pixels.data());
        return pixels;
    }

    /// Likewise.
    std::vector<Rgba> by_planish(std::initializer_list<Widgets> frames) {
        const uint32_t width = ui_width * scale_, height = ui_height * scale_;
        std::vector<Rgba> pixels(size_t{width} * height, backdrop);
        const Texture screen =
            texture({.format = format_, .width = width, .height = height, .target = true, .data = pixels});
        ImTextureID image = ImGuiRenderer::id(texture({.width = 2, .height = 2, .data = swatch}));

        const Ui ui(scale_);
        const auto renderer = ImGuiRenderer::create(device()).value();
        for (const Widgets widgets : frames) renderer->draw(Ui::frame(widgets, image), screen).value();
        pixels = read<Rgba>(screen);
        if (device().conventions() == Conventions::opengl) return pixels;
        for (size_t row = 0; row < height / 2; ++row)
            std::swap_ranges(&pixels[row * width], &pixels[(row + 1) * width], &pixels[(height - 1 - row) * width]);
        return pixels;
    }

    void expect_as_opengl(std::initializer_list<Widgets> frames) {
        const std::vector<Rgba> expected = by_opengl(frames), pixels = by_planish(frames);
        ASSERT_LT(std::count(expected.begin(), expected.end(), backdrop), expected.size() * 2 / 3);
        // Filtering and each layer of blending may round either way.
        const auto near = [](int a, int b) { return std::abs(a - b) <= 2; };
        std::vector<std::pair<size_t, size_t>> wrong;
        const size_t width = size_t{ui_width} * scale_;
        for (size_t i = 0; i < pixels.size(); ++i) {
            if (!std::equal(pixels[i].begin(), pixels[i].end(), expected[i].begin(), near))
                wrong.emplace_back(i % width, i / width);
        }
        EXPECT_THAT(wrong, testing::IsEmpty());
    }

    int scale_ = 1;
    Format format_ = Format::rgba8_unorm;
};

TEST_F(ImGuiTest, WidgetsMatch) {
    expect_as_opengl({controls, controls});
}

TEST_F(ImGuiTest, WidgetsMatchOnAnSrgbTarget) {
    format_ = Format::rgba8_srgb;
    expect_as_opengl({controls, controls});
}

// At this scale some level edges pass through pixels' centres, which the two conventions give to opposite sides.
TEST_F(ImGuiTest, WidgetsMatchOnADenseDisplayUnderOpenGlsConventions) {
    desc_.conventions = Conventions::opengl;
    scale_ = 2;
    expect_as_opengl({controls, controls});
}

TEST_F(ImGuiTest, BuffersGrowPastSixteenBitIndices) {
    expect_as_opengl({controls, mosaic});
}

TEST_F(ImGuiTest, EmptyFramesAndClipRectanglesDrawNothing) {
    const std::vector<Rgba> pixels = by_planish({[](ImTextureID) {}, clipped_away});
    EXPECT_EQ(std::count(pixels.begin(), pixels.end(), backdrop), pixels.size());
}

TEST_F(ImGuiTest, TheCallersStateSurvives) {
    const Texture scene = target(2, 1);
    gpu().set_target(scene);
    gpu().set_scissor({1, 0, 1, 1});
    gpu().set_uniform(use_pixel_shader(tint_hlsl), "tint", Float4{0, 1, 0, 0});
    by_planish({controls});
    gpu().draw(3);
    EXPECT_THAT(read<Rgba>(scene), testing::ElementsAre(Rgba{}, Rgba{0, 255, 0, 0}));
}

TEST_F(ImGuiTest, SavedStatesNestAndMustBalance) {
    const Texture first = target(), second = target();
    gpu().set_target(first);
    for (int i = 0; i < 64; ++i) {
        gpu().push_state();
        gpu().set_target(second);
    }
    EXPECT_THAT(take_errors(), testing::IsEmpty());
    gpu().push_state();
    for (int i = 0; i < 65; ++i) gpu().pop_state();
    draw_tint({1, 0, 0, 1});
    EXPECT_EQ(read<Rgba>(first)[0], (Rgba{255, 0, 0, 255}));
    const auto says = [](const char* text) { return testing::Field(&Error::message, testing::HasSubstr(text)); };
    EXPECT_THAT(take_errors(), testing::ElementsAre(says("64 states are saved"), says("no state is saved")));
}

}  // namespace
}  // namespace planish::test
