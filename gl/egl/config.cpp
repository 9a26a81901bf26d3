// An EGLConfig is the address of one of all_configs().
#include <algorithm>
#include <functional>
#include <tuple>
#include <vector>

#include "device.h"
#include "egl/display.h"

namespace planish::gl::egl {
namespace {

/// Table 3.4 of EGL 1.5, but for EGL_RENDERABLE_TYPE. Its default is OpenGL ES 1, which no config has, and a program
/// that leaves it out wants any.
constexpr Criterion default_criteria[] = {
    {EGL_ALPHA_MASK_SIZE, 0, Criterion::at_least},
    {EGL_ALPHA_SIZE, 0, Criterion::at_least},
    {EGL_BIND_TO_TEXTURE_RGB},
    {EGL_BIND_TO_TEXTURE_RGBA},
    {EGL_BLUE_SIZE, 0, Criterion::at_least},
    {EGL_BUFFER_SIZE, 0, Criterion::at_least},
    {EGL_COLOR_BUFFER_TYPE, EGL_RGB_BUFFER},
    {EGL_CONFIG_CAVEAT},
    {EGL_CONFIG_ID},
    {EGL_CONFORMANT, 0, Criterion::mask},
    {EGL_DEPTH_SIZE, 0, Criterion::at_least},
    {EGL_GREEN_SIZE, 0, Criterion::at_least},
    {EGL_LEVEL, 0},
    {EGL_LUMINANCE_SIZE, 0, Criterion::at_least},
    {EGL_MATCH_NATIVE_PIXMAP, EGL_NONE, Criterion::ignored},
    {EGL_MAX_PBUFFER_HEIGHT, 0, Criterion::ignored},
    {EGL_MAX_PBUFFER_PIXELS, 0, Criterion::ignored},
    {EGL_MAX_PBUFFER_WIDTH, 0, Criterion::ignored},
    {EGL_MAX_SWAP_INTERVAL},
    {EGL_MIN_SWAP_INTERVAL},
    {EGL_NATIVE_RENDERABLE},
    {EGL_NATIVE_VISUAL_ID, 0, Criterion::ignored},
    {EGL_NATIVE_VISUAL_TYPE},
    {EGL_RED_SIZE, 0, Criterion::at_least},
    {EGL_RENDERABLE_TYPE, 0, Criterion::mask},
    {EGL_SAMPLE_BUFFERS, 0, Criterion::at_least},
    {EGL_SAMPLES, 0, Criterion::at_least},
    {EGL_STENCIL_SIZE, 0, Criterion::at_least},
    {EGL_SURFACE_TYPE, EGL_WINDOW_BIT, Criterion::mask},
    {EGL_TRANSPARENT_TYPE, EGL_NONE},
    {EGL_TRANSPARENT_RED_VALUE, 0, Criterion::ignored},
    {EGL_TRANSPARENT_GREEN_VALUE, 0, Criterion::ignored},
    {EGL_TRANSPARENT_BLUE_VALUE, 0, Criterion::ignored},
};

bool is_valid_wish(EGLint attribute, EGLint value) {
    if (value == EGL_DONT_CARE) return attribute != EGL_LEVEL && attribute != EGL_MATCH_NATIVE_PIXMAP;
    switch (attribute) {
    case EGL_BIND_TO_TEXTURE_RGB:
    case EGL_BIND_TO_TEXTURE_RGBA:
    case EGL_NATIVE_RENDERABLE: return value == EGL_TRUE || value == EGL_FALSE;
    case EGL_COLOR_BUFFER_TYPE: return value == EGL_RGB_BUFFER || value == EGL_LUMINANCE_BUFFER;
    case EGL_CONFIG_CAVEAT: return value == EGL_NONE || value == EGL_SLOW_CONFIG || value == EGL_NON_CONFORMANT_CONFIG;
    case EGL_TRANSPARENT_TYPE: return value == EGL_NONE || value == EGL_TRANSPARENT_RGB;
    default: return value >= 0 || attribute == EGL_LEVEL;
    }
}

Criteria read_criteria(const Display& display, const EGLint* list) {
    Criteria criteria(default_criteria);
    for (const auto& [name, value] : Attributes(list)) {
        const auto attribute = static_cast<EGLint>(name), wanted = static_cast<EGLint>(value);
        check(criteria.set(attribute, wanted) && is_valid_wish(attribute, wanted), EGL_BAD_ATTRIBUTE);
    }
    const EGLint types = criteria.wanted(EGL_SURFACE_TYPE);
    if ((types & EGL_WINDOW_BIT) == 0 || display.platform->visual_type() == EGL_NONE) {
        criteria.set(EGL_NATIVE_VISUAL_TYPE, dont_care);
    }
    if (criteria.wanted(EGL_MATCH_NATIVE_PIXMAP) != EGL_NONE) {
        criteria.set(EGL_SURFACE_TYPE, types == dont_care ? EGL_PIXMAP_BIT : types | EGL_PIXMAP_BIT);
    }
    return criteria;
}

/// Section 3.4.1.2: the least comes first.
auto sort_key(const Config& config, const Criteria& criteria) {
    const auto if_wanted = [&](EGLint attribute, int bits) { return criteria.wanted(attribute) > 0 ? bits : 0; };
    const int wanted_bits = if_wanted(EGL_RED_SIZE, config.red) + if_wanted(EGL_GREEN_SIZE, config.green) +
                            if_wanted(EGL_BLUE_SIZE, config.blue) + if_wanted(EGL_ALPHA_SIZE, config.alpha);
    return std::tuple(-wanted_bits, config.color_bits(), config.samples, config.depth, config.stencil, &config);
}

std::vector<const Config*> configs_where(const std::function<bool(const Config&)>& admits) {
    std::vector<const Config*> found;
    for (const Config& config : all_configs()) {
        if (admits(config)) found.push_back(&config);
    }
    return found;
}

void give_configs(const std::vector<const Config*>& found, EGLConfig* configs, EGLint capacity, EGLint* count) {
    check(count != nullptr, EGL_BAD_PARAMETER);
    *count = static_cast<EGLint>(found.size());
    if (!configs) return;
    *count = std::clamp(capacity, 0, *count);
    std::transform(found.begin(), found.begin() + *count, configs,
                   [](const Config* config) { return const_cast<Config*>(config); });
}

}  // namespace

const Config& checked_config(EGLConfig handle) {
    const auto configs = all_configs();
    const auto found = std::ranges::find_if(configs, [&](const Config& config) { return &config == handle; });
    check(found != configs.end(), EGL_BAD_CONFIG);
    return *found;
}

EGLint config_attribute(const Display& display, const Config& config, EGLint attribute) {
    const Platform& platform = *display.platform;
    const EGLint native_types = config.can_be_shown() ? platform.surface_types() : 0;
    const auto max_size = static_cast<EGLint>(the_device().info().max_texture_size);
    switch (attribute) {
    case EGL_CONFIG_ID: return static_cast<EGLint>(&config - all_configs().data()) + 1;
    case EGL_RED_SIZE: return config.red;
    case EGL_GREEN_SIZE: return config.green;
    case EGL_BLUE_SIZE: return config.blue;
    case EGL_ALPHA_SIZE: return config.alpha;
    case EGL_BUFFER_SIZE: return config.color_bits();
    case EGL_DEPTH_SIZE: return config.depth;
    case EGL_STENCIL_SIZE: return config.stencil;
    case EGL_SAMPLES: return config.samples;
    case EGL_SAMPLE_BUFFERS: return config.samples != 0;
    case EGL_COLOR_BUFFER_TYPE: return EGL_RGB_BUFFER;
    case EGL_SURFACE_TYPE: return native_types | EGL_PBUFFER_BIT | EGL_SWAP_BEHAVIOR_PRESERVED_BIT;
    case EGL_CONFORMANT:
    case EGL_RENDERABLE_TYPE: return EGL_OPENGL_BIT | EGL_OPENGL_ES2_BIT | EGL_OPENGL_ES3_BIT;
    case EGL_NATIVE_RENDERABLE: return (native_types & EGL_PIXMAP_BIT) != 0;
    case EGL_NATIVE_VISUAL_ID: return native_types ? platform.visual_id() : 0;
    case EGL_NATIVE_VISUAL_TYPE: return native_types ? platform.visual_type() : EGL_NONE;
    case EGL_MAX_PBUFFER_WIDTH:
    case EGL_MAX_PBUFFER_HEIGHT: return max_size;
    case EGL_MAX_PBUFFER_PIXELS: return max_size * max_size;
    case EGL_MAX_SWAP_INTERVAL: return max_swap_interval;
    case EGL_CONFIG_CAVEAT:
    case EGL_TRANSPARENT_TYPE: return EGL_NONE;
    case EGL_ALPHA_MASK_SIZE:
    case EGL_BIND_TO_TEXTURE_RGB:
    case EGL_BIND_TO_TEXTURE_RGBA:
    case EGL_LEVEL:
    case EGL_LUMINANCE_SIZE:
    case EGL_MIN_SWAP_INTERVAL:
    case EGL_TRANSPARENT_RED_VALUE:
    case EGL_TRANSPARENT_GREEN_VALUE:
    case EGL_TRANSPARENT_BLUE_VALUE: return 0;
    default: throw Failure{EGL_BAD_ATTRIBUTE};
    }
}

extern "C" {

EGLBoolean eglGetConfigs(EGLDisplay handle, EGLConfig* configs, EGLint capacity, EGLint* count) {
    return guarded([&] {
        initialized_display(handle);
        give_configs(configs_where([](const Config&) { return true; }), configs, capacity, count);
    });
}

EGLBoolean eglChooseConfig(EGLDisplay handle, const EGLint* list, EGLConfig* configs, EGLint capacity, EGLint* count) {
    return guarded([&] {
        const Display& display = initialized_display(handle);
        const Criteria criteria = read_criteria(display, list);
        std::vector<const Config*> found = configs_where([&](const Config& config) {
            const auto value_of = [&](int attribute) { return config_attribute(display, config, attribute); };
            const EGLint id = criteria.wanted(EGL_CONFIG_ID);
            return id == dont_care ? criteria.admits(value_of) : id == value_of(EGL_CONFIG_ID);
        });
        std::sort(found.begin(), found.end(),
                  [&](const Config* a, const Config* b) { return sort_key(*a, criteria) < sort_key(*b, criteria); });
        give_configs(found, configs, capacity, count);
    });
}

EGLBoolean eglGetConfigAttrib(EGLDisplay handle, EGLConfig config, EGLint attribute, EGLint* value) {
    return guarded([&] {
        const Display& display = initialized_display(handle);
        const EGLint answer = config_attribute(display, checked_config(config), attribute);
        check(value != nullptr, EGL_BAD_PARAMETER);
        *value = answer;
    });
}

}  // extern "C"

}  // namespace planish::gl::egl
