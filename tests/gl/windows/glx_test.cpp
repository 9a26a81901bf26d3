// GLX through libglvnd, as the screen of an X server shows it.
#include <cstdlib>
#include <thread>
#include <utility>
#include <vector>

#include "gl/windows/frames.h"

// Xlib's macros would break the headers above.
#define GLX_GLXEXT_PROTOTYPES 1
#include <GL/glx.h>
#include <X11/Xproto.h>
// This one needs the one before it.
#include <GL/glxproto.h>

#define GLX_FUNCTION(name) \
    reinterpret_cast<decltype(&(name))>(glXGetProcAddress(reinterpret_cast<const GLubyte*>(#name)))

namespace planish::test {
namespace {

int last_x_error = 0;

class Glx : public testing::Test {
protected:
    Glx() {
        setenv("__GLX_VENDOR_LIBRARY_NAME", "planish", 1);
        XSetErrorHandler([](Display*, XErrorEvent* error) { return last_x_error = error->error_code; });
        int first_event = 0;
        glXQueryExtension(display, &first_glx_error, &first_event);
    }
    ~Glx() override { EXPECT_EQ(take_error(), 0); }

    int take_error() {
        XSync(display, False);
        return std::exchange(last_x_error, 0);
    }

    GLXFBConfig choose(std::vector<int> wanted) {
        wanted.push_back(None);
        int count = 0;
        GLXFBConfig* found = glXChooseFBConfig(display, 0, wanted.data(), &count);
        GLXFBConfig first = count > 0 ? found[0] : nullptr;
        XFree(found);
        return first;
    }

    int value_of(GLXFBConfig config, int attribute) {
        int value = -1;
        glXGetFBConfigAttrib(display, config, attribute, &value);
        return value;
    }

    GLXContext create(GLXFBConfig config, std::vector<int> list = {}, GLXContext shared = nullptr) {
        list.push_back(None);
        return GLX_FUNCTION(glXCreateContextAttribsARB)(display, config, shared, True, list.data());
    }

    GLXContext create_for_visual(std::vector<int> wanted) {
        wanted.push_back(None);
        XVisualInfo* visual = glXChooseVisual(display, 0, wanted.data());
        GLXContext context = visual ? glXCreateContext(display, visual, nullptr, True) : nullptr;
        XFree(visual);
        return context;
    }

    const XServer server{{320, 240}, 24, XServer::with_glx};
    const XlibWindow native = server.open_window(0, {40, 30});
    Display* const display = static_cast<Display*>(native.display);
    int first_glx_error = 0;
};

TEST_F(Glx, APlainWindowShowsEachSwapAtItsSize) {
    GLXContext context = create_for_visual({GLX_RGBA, GLX_DOUBLEBUFFER, GLX_DEPTH_SIZE, 1, GLX_SAMPLES, 4});
    ASSERT_TRUE(glXMakeCurrent(display, native.window, context));
    EXPECT_THAT(reinterpret_cast<const char*>(glGetString(GL_RENDERER)), testing::StartsWith("Planish"));
    EXPECT_EQ(get_integer(GL_DEPTH_BITS), 24);
    EXPECT_EQ(get_integer(GL_SAMPLES), 4);
    draw_marked_frame();
    glFinish();
    EXPECT_EQ(server.screenshot(0, {1, 1}).at(0, 0), black);
    glXSwapBuffers(display, native.window);
    EXPECT_TRUE(shows_marked_frame(server.screenshot(0, {40, 30})));

    server.resize(native, {61, 47});
    draw_marked_frame();
    glXSwapBuffers(display, native.window);
    EXPECT_TRUE(shows_marked_frame(server.screenshot(0, {61, 47})));

    unsigned interval = 0;
    GLX_FUNCTION(glXSwapIntervalEXT)(display, native.window, 2);
    glXQueryDrawable(display, native.window, GLX_SWAP_INTERVAL_EXT, &interval);
    EXPECT_EQ(interval, 2U);
    EXPECT_EQ(GLX_FUNCTION(glXGetSwapIntervalMESA)(), 2);
}

TEST_F(Glx, ASingleBufferIsShownByAFlushAndTakesAnXFont) {
    ASSERT_TRUE(glXMakeCurrent(display, native.window, create_for_visual({GLX_RGBA})));
    const Font font = XLoadFont(display, "fixed");
    glXUseXFont(font, 'L', 1, 1);
    clear_to(blue);
    glWindowPos2i(0, 0);
    glCallList(1);
    glFlush();
    const Screenshot shot = server.screenshot(0, {40, 30});
    const Rgb white{255, 255, 255};
    EXPECT_EQ(shot.at(0, 23), white) << "the stem";
    EXPECT_EQ(shot.at(4, 29), white) << "the foot";
    EXPECT_EQ(shot.at(4, 23), blue);
}

TEST_F(Glx, EachProfileDrawsToAGlxWindowAPbufferAndAPixmap) {
    GLXFBConfig config = choose({GLX_DOUBLEBUFFER, True, GLX_FRAMEBUFFER_SRGB_CAPABLE_ARB, True});
    const int size[] = {GLX_PBUFFER_WIDTH, 9, GLX_PBUFFER_HEIGHT, 9, None};
    const Pixmap pixmap = XCreatePixmap(display, native.window, 40, 30, 24);
    const GLXWindow window = glXCreateWindow(display, config, native.window, nullptr);
    const GLXPbuffer pbuffer = glXCreatePbuffer(display, config, size);
    const std::pair<int, const char*> profiles[] = {{GLX_CONTEXT_CORE_PROFILE_BIT_ARB, "3.3 (Core"},
                                                    {GLX_CONTEXT_COMPATIBILITY_PROFILE_BIT_ARB, "3.3 (Compatibility"},
                                                    {GLX_CONTEXT_ES2_PROFILE_BIT_EXT, "OpenGL ES 3.1"}};
    for (const auto& [profile, version] : profiles) {
        const int minor = profile == GLX_CONTEXT_ES2_PROFILE_BIT_EXT ? 0 : 2;
        GLXContext context = create(config, {GLX_CONTEXT_MAJOR_VERSION_ARB, 3, GLX_CONTEXT_MINOR_VERSION_ARB, minor,
                                             GLX_CONTEXT_PROFILE_MASK_ARB, profile});
        ASSERT_TRUE(glXMakeCurrent(display, pbuffer, context));
        EXPECT_THAT(reinterpret_cast<const char*>(glGetString(GL_VERSION)), testing::StartsWith(version));
        clear_to({minor, profile, 3});

        ASSERT_TRUE(glXMakeContextCurrent(display, window, pbuffer, context));
        XClearWindow(display, native.window);
        draw_marked_frame();
        glXSwapBuffers(display, window);
        EXPECT_TRUE(shows_marked_frame(server.screenshot(0, {40, 30})));
        EXPECT_EQ(read_pixel(8, 8), (Rgba{minor, profile, 3}));
        glXDestroyContext(display, context);
    }

    ASSERT_TRUE(glXMakeCurrent(display, glXCreatePixmap(display, config, pixmap, nullptr), create(config)));
    draw_marked_frame();
    glXWaitGL();
    XClearWindow(display, native.window);
    XCopyArea(display, pixmap, native.window, DefaultGC(display, 0), 0, 0, 40, 30, 0, 0);
    EXPECT_TRUE(shows_marked_frame(server.screenshot(0, {40, 30})));
}

TEST_F(Glx, ContextsShareObjectsAndCopyState) {
    GLXFBConfig config = choose({});
    GLXContext first = create(config), second = create(config, {}, first);
    ASSERT_TRUE(glXMakeCurrent(display, native.window, first));
    glNewList(5, GL_COMPILE);
    glEndList();
    glEnable(GL_BLEND);
    glEnable(GL_DEPTH_TEST);
    glXCopyContext(display, first, second, GL_COLOR_BUFFER_BIT);
    std::thread([&] {
        EXPECT_FALSE(glXMakeCurrent(display, native.window, first));
        EXPECT_EQ(take_error(), BadAccess);
        ASSERT_TRUE(glXMakeCurrent(display, native.window, second));
        EXPECT_TRUE(glIsList(5));
        EXPECT_TRUE(glIsEnabled(GL_BLEND));
        EXPECT_FALSE(glIsEnabled(GL_DEPTH_TEST));
    }).join();
}

TEST_F(Glx, ConfigsAreSortedAndWrongCallsAreErrorsOfX) {
    GLXFBConfig least = choose({});
    EXPECT_EQ(value_of(least, GLX_BUFFER_SIZE), 24);
    EXPECT_EQ(value_of(least, GLX_DOUBLEBUFFER), False);
    EXPECT_EQ(value_of(least, GLX_DEPTH_SIZE), 0);
    EXPECT_EQ(value_of(choose({GLX_DEPTH_SIZE, 1}), GLX_DEPTH_SIZE), 24);
    EXPECT_EQ(value_of(choose({GLX_ALPHA_SIZE, 1}), GLX_BUFFER_SIZE), 32);
    EXPECT_EQ(choose({GLX_STEREO, True}), nullptr);
    EXPECT_EQ(create_for_visual({GLX_DOUBLEBUFFER}), nullptr) << "without GLX_RGBA it asks for colour indices";

    EXPECT_EQ(create(least, {GLX_CONTEXT_MAJOR_VERSION_ARB, 4}), nullptr);
    EXPECT_EQ(take_error(), first_glx_error + GLXBadFBConfig);
    EXPECT_EQ(create(least, {GLX_CONTEXT_MAJOR_VERSION_ARB, 2, GLX_CONTEXT_MINOR_VERSION_ARB, 2}), nullptr);
    EXPECT_EQ(take_error(), BadMatch);
    EXPECT_EQ(create(least, {GLX_CONTEXT_PROFILE_MASK_ARB, 3}), nullptr);
    EXPECT_EQ(take_error(), first_glx_error + GLXBadProfileARB);
    EXPECT_EQ(create(least, {GLX_RED_SIZE, 8}), nullptr);
    EXPECT_EQ(take_error(), BadValue);
    EXPECT_FALSE(glXMakeCurrent(display, native.window + 99, create(least)));
    EXPECT_EQ(take_error(), first_glx_error + GLXBadDrawable);
    EXPECT_NE(glXCreateWindow(display, least, native.window, nullptr), 0U);
    EXPECT_EQ(glXCreateWindow(display, least, native.window, nullptr), 0U);
    EXPECT_EQ(take_error(), BadAlloc);
}

}  // namespace
}  // namespace planish::test
