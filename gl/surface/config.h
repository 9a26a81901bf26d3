/// The pixel formats of default framebuffers, and how EGL and GLX choose among them.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "api/khronos.h"

namespace planish::gl {

struct Config {
    GLenum color_format = GL_NONE;
    GLenum srgb_format = GL_NONE;  ///< Its twin, if it has one.
    GLenum depth_format = GL_NONE;
    int red = 0, green = 0, blue = 0, alpha = 0;
    int depth = 0, stencil = 0;
    int samples = 0;

    int color_bits() const { return red + green + blue + alpha; }
    /// Otherwise only a pbuffer can have it.
    bool can_be_shown() const { return red == 8; }
    bool operator==(const Config&) const = default;
};

/// The most useful come first. The device must be open.
std::span<const Config> all_configs();

/// EGL_DONT_CARE and GLX_DONT_CARE.
inline constexpr int dont_care = -1;

struct Criterion {
    enum Match : uint8_t { exact, at_least, mask, ignored };

    int attribute = 0;
    int wanted = dont_care;
    Match match = exact;
};

/// What a program asks of a config.
class Criteria {
public:
    explicit Criteria(std::span<const Criterion> defaults) : rows_(defaults.begin(), defaults.end()) {}

    /// False if there is no such attribute.
    bool set(int attribute, int wanted);
    int wanted(int attribute) const;
    bool admits(const std::function<int(int attribute)>& value_of) const;

private:
    std::vector<Criterion> rows_;
};

}  // namespace planish::gl
