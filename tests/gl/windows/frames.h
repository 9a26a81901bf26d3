/// A frame whose corners differ, so a screenshot shows which way up it is.
#pragma once

#include "gl/gl_test.h"
#include "present/x_server.h"

namespace planish::test {

inline constexpr Rgb orange{255, 128, 0}, blue{0, 0, 255}, black{0, 0, 0};

inline void clear_to(Rgb color) {
    glClearColor(color[0] / 255.F, color[1] / 255.F, color[2] / 255.F, 1);
    glClear(GL_COLOR_BUFFER_BIT);
}

/// Blue, with an orange square at the bottom left.
inline void draw_marked_frame() {
    clear_to(blue);
    glEnable(GL_SCISSOR_TEST);
    glScissor(0, 0, 8, 8);
    clear_to(orange);
    glDisable(GL_SCISSOR_TEST);
}

/// Whether it fills the screenshot.
inline bool shows_marked_frame(const Screenshot& shot) {
    const uint32_t right = shot.size.width - 1, bottom = shot.size.height - 1;
    return shot.at(0, bottom) == orange && shot.at(7, bottom - 7) == orange && shot.at(8, bottom - 8) == blue &&
           shot.at(0, 0) == blue && shot.at(right, 0) == blue && shot.at(right, bottom) == blue;
}

inline bool comes_to_show_marked_frame(const XServer& server, WindowSize size) {
    return shows_marked_frame(server.await_screenshot(size, shows_marked_frame));
}

}  // namespace planish::test
