// glXUseXFont: the server draws each glyph, and a display list holds it as a glBitmap.
#include "glx/glx.h"

#define PLANISH_GL(name) reinterpret_cast<decltype(&::name)>(find_entry_point(#name))

namespace planish::gl::glx {
namespace {

/// All zero if the font lacks the character.
XCharStruct glyph_metrics(const XFontStruct& font, unsigned code) {
    const unsigned row = code >> 8, column = code & 0xFF;
    if (row < font.min_byte1 || row > font.max_byte1) return {};
    if (column < font.min_char_or_byte2 || column > font.max_char_or_byte2) return {};
    if (!font.per_char) return font.max_bounds;
    const unsigned columns = font.max_char_or_byte2 - font.min_char_or_byte2 + 1;
    return font.per_char[(row - font.min_byte1) * columns + column - font.min_char_or_byte2];
}

/// As glBitmap takes them by default: the bottom row first, and each padded to four bytes.
std::vector<GLubyte> glyph_bits(Display* display, Font font, unsigned code, const XCharStruct& glyph) {
    const int width = glyph.rbearing - glyph.lbearing, height = glyph.ascent + glyph.descent;
    if (width <= 0 || height <= 0) return {};
    const int pitch = (width + 31) / 32 * 4;
    std::vector<GLubyte> bits(static_cast<size_t>(pitch) * height);

    const Pixmap pixmap = XCreatePixmap(display, DefaultRootWindow(display), width, height, 1);
    GC graphics = XCreateGC(display, pixmap, 0, nullptr);
    XFillRectangle(display, pixmap, graphics, 0, 0, width, height);
    XSetForeground(display, graphics, 1);
    XSetFont(display, graphics, font);
    const XChar2b character{static_cast<unsigned char>(code >> 8), static_cast<unsigned char>(code)};
    XDrawString16(display, pixmap, graphics, -glyph.lbearing, glyph.ascent, &character, 1);
    XImage* image = XGetImage(display, pixmap, 0, 0, width, height, 1, XYPixmap);
    XFreeGC(display, graphics);
    XFreePixmap(display, pixmap);
    if (!image) return bits;

    for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x) {
            if (XGetPixel(image, x, height - 1 - y)) bits[y * pitch + x / 8] |= 0x80 >> x % 8;
        }
    }
    XDestroyImage(image);
    return bits;
}

void reset_unpacking() {
    PLANISH_GL(glBindBuffer)(GL_PIXEL_UNPACK_BUFFER, 0);
    PLANISH_GL(glPixelStorei)(GL_UNPACK_ALIGNMENT, 4);
    for (const GLenum name : {GL_UNPACK_LSB_FIRST, GL_UNPACK_ROW_LENGTH, GL_UNPACK_SKIP_ROWS, GL_UNPACK_SKIP_PIXELS}) {
        PLANISH_GL(glPixelStorei)(name, 0);
    }
}

void define_glyph(GLuint list, const XCharStruct& glyph, const std::vector<GLubyte>& bits) {
    const GLsizei width = bits.empty() ? 0 : glyph.rbearing - glyph.lbearing;
    const GLsizei height = bits.empty() ? 0 : glyph.ascent + glyph.descent;
    const auto x_origin = static_cast<GLfloat>(-glyph.lbearing);
    PLANISH_GL(glNewList)(list, GL_COMPILE);
    PLANISH_GL(glBitmap)(width, height, x_origin, glyph.descent, glyph.width, 0, bits.data());
    PLANISH_GL(glEndList)();
}

}  // namespace

extern "C" void glXUseXFont(Font id, int first, int count, int list_base) {
    const GlxContext* context = current_glx_context();
    if (!context) return;
    Display* display = context->current_display;
    guarded(display, X_GLXUseXFont, [&] {
        check_glx((context->gl().gate.detours & Gate::compiling_list) == 0, GLXBadContextState);
        const auto free_font = [](XFontStruct* font) { XFreeFontInfo(nullptr, font, 1); };
        const std::unique_ptr<XFontStruct, decltype(free_font)> font(XQueryFont(display, id), free_font);
        check(font != nullptr, BadFont, id);
        PLANISH_GL(glPushClientAttrib)(GL_CLIENT_PIXEL_STORE_BIT);
        reset_unpacking();
        for (int i = 0; i < count; ++i) {
            const unsigned code = static_cast<unsigned>(first) + i;
            const XCharStruct glyph = glyph_metrics(*font, code);
            define_glyph(static_cast<GLuint>(list_base) + i, glyph, glyph_bits(display, id, code, glyph));
        }
        PLANISH_GL(glPopClientAttrib)();
    });
}

}  // namespace planish::gl::glx
