// GLXFBConfigs, and the visuals that stand for them.
#include <algorithm>
#include <cstdlib>
#include <optional>
#include <tuple>

#include "glx/glx.h"

namespace planish::gl::glx {
namespace {

/// Table 3.4 of GLX 1.4, and the extensions' rows.
constexpr Criterion default_criteria[] = {
    {GLX_FBCONFIG_ID},
    {GLX_BUFFER_SIZE, 0, Criterion::at_least},
    {GLX_LEVEL, 0},
    {GLX_DOUBLEBUFFER},
    {GLX_STEREO, False},
    {GLX_AUX_BUFFERS, 0, Criterion::at_least},
    {GLX_RED_SIZE, 0, Criterion::at_least},
    {GLX_GREEN_SIZE, 0, Criterion::at_least},
    {GLX_BLUE_SIZE, 0, Criterion::at_least},
    {GLX_ALPHA_SIZE, 0, Criterion::at_least},
    {GLX_DEPTH_SIZE, 0, Criterion::at_least},
    {GLX_STENCIL_SIZE, 0, Criterion::at_least},
    {GLX_ACCUM_RED_SIZE, 0, Criterion::at_least},
    {GLX_ACCUM_GREEN_SIZE, 0, Criterion::at_least},
    {GLX_ACCUM_BLUE_SIZE, 0, Criterion::at_least},
    {GLX_ACCUM_ALPHA_SIZE, 0, Criterion::at_least},
    {GLX_SAMPLE_BUFFERS, 0, Criterion::at_least},
    {GLX_SAMPLES, 0, Criterion::at_least},
    {GLX_RENDER_TYPE, GLX_RGBA_BIT, Criterion::mask},
    {GLX_DRAWABLE_TYPE, GLX_WINDOW_BIT, Criterion::mask},
    {GLX_X_RENDERABLE},
    {GLX_X_VISUAL_TYPE},
    {GLX_CONFIG_CAVEAT},
    {GLX_TRANSPARENT_TYPE, GLX_NONE},
    // A program that asks for False only means to leave GL_FRAMEBUFFER_SRGB off.
    {GLX_FRAMEBUFFER_SRGB_CAPABLE_ARB, False, Criterion::at_least},
};

std::vector<FbConfig> list_configs(int screen) {
    std::vector<FbConfig> configs;
    for (const bool translucent : {false, true}) {
        size_t slot = 0;
        for (const Config& format : all_configs()) {
            if (!format.can_be_shown() || (translucent && format.alpha == 0)) continue;
            for (const bool double_buffered : {true, false}) {
                const int id = screen << 12 | static_cast<int>(configs.size() + 1);
                configs.push_back({&format, double_buffered, translucent, screen, id, slot++});
            }
        }
    }
    return configs;
}

struct ConfigTables {
    std::mutex mutex;
    std::map<int, std::vector<FbConfig>> by_screen;
    /// A server may have fewer visuals than there are configs. A visual then stands for the config that it was last
    /// handed out for.
    std::map<std::pair<int, VisualID>, const FbConfig*> by_visual;
};

ConfigTables& config_tables() {
    static auto& tables = *new ConfigTables;
    return tables;
}

/// One screen of one display.
class ScreenConfigs {
public:
    ScreenConfigs(Display* display, int number) : display_(display) {
        const xcb_screen_t* screen = find_screen(connection_of(display), number);
        if (!screen || !open_device()) return;
        opaque_ = true_color_visuals(*screen, screen->root_depth);
        translucent_ = true_color_visuals(*screen, 32);
        const std::lock_guard lock(config_tables().mutex);
        std::vector<FbConfig>& all = config_tables().by_screen[number];
        if (all.empty()) all = list_configs(number);
        all_ = all;
    }

    std::vector<const FbConfig*> where(const std::function<bool(const FbConfig&)>& admits) const {
        std::vector<const FbConfig*> found;
        for (const FbConfig& config : all_) {
            if ((!config.translucent || !translucent_.empty()) && admits(config)) found.push_back(&config);
        }
        return found;
    }

    /// Zero if the screen has none for it.
    VisualID visual_of(const FbConfig& config) const {
        const std::vector<xcb_visualid_t>& visuals = config.translucent ? translucent_ : opaque_;
        return visuals.empty() ? 0 : visuals[config.visual_slot % visuals.size()];
    }

    /// For the program to free.
    XVisualInfo* hand_out_visual(const FbConfig& config) const {
        XVisualInfo wanted{};
        wanted.visualid = visual_of(config);
        wanted.screen = config.screen;
        const std::lock_guard lock(config_tables().mutex);
        config_tables().by_visual[{config.screen, wanted.visualid}] = &config;
        int count = 0;
        return XGetVisualInfo(display_, VisualIDMask | VisualScreenMask, &wanted, &count);
    }

    const FbConfig* config_of(VisualID visual) const {
        const bool translucent = std::ranges::find(opaque_, visual) == opaque_.end();
        if (all_.empty() || (translucent && std::ranges::find(translucent_, visual) == translucent_.end())) {
            return nullptr;
        }
        {
            const std::lock_guard lock(config_tables().mutex);
            const auto last = config_tables().by_visual.find({all_[0].screen, visual});
            if (last != config_tables().by_visual.end()) return last->second;
        }
        const auto own = std::ranges::find(all_, visual, [&](const FbConfig& config) { return visual_of(config); });
        // The visuals that are left over all get the most useful config.
        return own != all_.end() ? &*own : &*std::ranges::find(all_, translucent, &FbConfig::translucent);
    }

    std::optional<int> attribute(const FbConfig& config, int name) const;

private:
    Display* display_;
    std::span<const FbConfig> all_;
    std::vector<xcb_visualid_t> opaque_, translucent_;
};

std::optional<int> ScreenConfigs::attribute(const FbConfig& config, int name) const {
    const Config& format = *config.format;
    const VisualID visual = visual_of(config);
    const auto max_size = static_cast<int>(the_device().info().max_texture_size);
    switch (name) {
    case GLX_FBCONFIG_ID: return config.id;
    case GLX_SCREEN: return config.screen;
    case GLX_BUFFER_SIZE: return format.color_bits();
    case GLX_DOUBLEBUFFER: return config.double_buffered;
    case GLX_RED_SIZE: return format.red;
    case GLX_GREEN_SIZE: return format.green;
    case GLX_BLUE_SIZE: return format.blue;
    case GLX_ALPHA_SIZE: return format.alpha;
    case GLX_DEPTH_SIZE: return format.depth;
    case GLX_STENCIL_SIZE: return format.stencil;
    case GLX_ACCUM_RED_SIZE:
    case GLX_ACCUM_GREEN_SIZE:
    case GLX_ACCUM_BLUE_SIZE:
    case GLX_ACCUM_ALPHA_SIZE: return accumulation_bits;
    case GLX_SAMPLE_BUFFERS: return format.samples != 0;
    case GLX_SAMPLES: return format.samples;
    case GLX_FRAMEBUFFER_SRGB_CAPABLE_ARB: return format.srgb_format != GL_NONE;
    case GLX_USE_GL:
    case GLX_RGBA: return True;
    case GLX_RENDER_TYPE: return GLX_RGBA_BIT;
    case GLX_DRAWABLE_TYPE: return GLX_PBUFFER_BIT | (visual ? GLX_WINDOW_BIT | GLX_PIXMAP_BIT : 0);
    case GLX_X_RENDERABLE: return visual != 0;
    case GLX_VISUAL_ID: return static_cast<int>(visual);
    case GLX_X_VISUAL_TYPE: return visual ? GLX_TRUE_COLOR : GLX_NONE;
    case GLX_MAX_PBUFFER_WIDTH:
    case GLX_MAX_PBUFFER_HEIGHT: return max_size;
    case GLX_MAX_PBUFFER_PIXELS: return max_size * max_size;
    case GLX_CONFIG_CAVEAT:
    case GLX_TRANSPARENT_TYPE: return GLX_NONE;
    case GLX_LEVEL:
    case GLX_STEREO:
    case GLX_AUX_BUFFERS:
    case GLX_TRANSPARENT_INDEX_VALUE:
    case GLX_TRANSPARENT_RED_VALUE:
    case GLX_TRANSPARENT_GREEN_VALUE:
    case GLX_TRANSPARENT_BLUE_VALUE:
    case GLX_TRANSPARENT_ALPHA_VALUE: return 0;
    default: return std::nullopt;
    }
}

/// Section 3.3.3: the least comes first.
auto sort_key(const FbConfig& config, const Criteria& criteria) {
    const Config& format = *config.format;
    const int wanted_alpha = criteria.wanted(GLX_ALPHA_SIZE) > 0 ? format.alpha : 0;
    const bool has_unwanted_depth = criteria.wanted(GLX_DEPTH_SIZE) <= 0 && format.depth > 0;
    return std::tuple(-wanted_alpha, format.color_bits(), config.double_buffered, format.samples, has_unwanted_depth,
                      -format.depth, format.stencil, config.id);
}

/// The best comes first.
std::vector<const FbConfig*> choose(const ScreenConfigs& screen, const Criteria& criteria) {
    const int id = criteria.wanted(GLX_FBCONFIG_ID);
    if (criteria.wanted(GLX_RENDER_TYPE) == GLX_COLOR_INDEX_BIT) say_left_out("colour-index mode");
    std::vector<const FbConfig*> found = screen.where([&](const FbConfig& config) {
        if (id != dont_care) return config.id == id;
        return criteria.admits([&](int name) { return screen.attribute(config, name).value_or(0); });
    });
    std::sort(found.begin(), found.end(),
              [&](const FbConfig* a, const FbConfig* b) { return sort_key(*a, criteria) < sort_key(*b, criteria); });
    return found;
}

// Programs pass the attributes of extensions without asking for them, so both readers ignore what they do not know.

Criteria read_config_criteria(const int* list) {
    Criteria criteria(default_criteria);
    for (; list && list[0] != None; list += 2) criteria.set(list[0], list[1]);
    if ((criteria.wanted(GLX_DRAWABLE_TYPE) & GLX_WINDOW_BIT) == 0) criteria.set(GLX_X_VISUAL_TYPE, dont_care);
    return criteria;
}

/// In this list a boolean has no value: it is true by being there.
Criteria read_visual_criteria(const int* list) {
    Criteria criteria(default_criteria);
    criteria.set(GLX_RENDER_TYPE, GLX_COLOR_INDEX_BIT);
    criteria.set(GLX_DOUBLEBUFFER, False);
    while (list && *list != None) {
        switch (const int name = *list++) {
        case GLX_USE_GL: break;
        case GLX_RGBA: criteria.set(GLX_RENDER_TYPE, GLX_RGBA_BIT); break;
        case GLX_DOUBLEBUFFER:
        case GLX_STEREO: criteria.set(name, True); break;
        default: criteria.set(name, *list++);
        }
    }
    criteria.set(GLX_X_RENDERABLE, True);
    return criteria;
}

/// The program frees the list with XFree, which is free.
GLXFBConfig* hand_out_configs(const std::vector<const FbConfig*>& found, int* count) {
    auto* list = found.empty() ? nullptr : static_cast<GLXFBConfig*>(std::calloc(found.size(), sizeof(GLXFBConfig)));
    if (count) *count = list ? static_cast<int>(found.size()) : 0;
    if (!list) return nullptr;
    std::transform(found.begin(), found.end(), list,
                   [](const FbConfig* config) { return reinterpret_cast<GLXFBConfig>(const_cast<FbConfig*>(config)); });
    return list;
}

int give_attribute(const ScreenConfigs& screen, const FbConfig& config, int name, int* value) {
    const std::optional<int> answer = screen.attribute(config, name);
    if (!answer) return GLX_BAD_ATTRIBUTE;
    if (value) *value = *answer;
    return Success;
}

}  // namespace

const FbConfig& checked_config(GLXFBConfig handle) {
    const std::lock_guard lock(config_tables().mutex);
    for (const auto& [screen, configs] : config_tables().by_screen) {
        for (const FbConfig& config : configs) {
            if (static_cast<const void*>(&config) == handle) return config;
        }
    }
    throw Failure{GLXBadFBConfig, true};
}

const FbConfig* config_of_visual(Display* display, int screen, VisualID visual) {
    return ScreenConfigs(display, screen).config_of(visual);
}

extern "C" {

GLXFBConfig* glXGetFBConfigs(Display* display, int screen, int* count) {
    return guarded(display, X_GLXGetFBConfigs, [&] {
        return hand_out_configs(ScreenConfigs(display, screen).where([](const FbConfig&) { return true; }), count);
    });
}

GLXFBConfig* glXChooseFBConfig(Display* display, int screen, const int* list, int* count) {
    if (!list) return glXGetFBConfigs(display, screen, count);
    return guarded(display, X_GLXGetFBConfigs, [&] {
        return hand_out_configs(choose(ScreenConfigs(display, screen), read_config_criteria(list)), count);
    });
}

int glXGetFBConfigAttrib(Display* display, GLXFBConfig handle, int name, int* value) {
    return guarded(display, X_GLXGetFBConfigs, [&] {
        const FbConfig& config = checked_config(handle);
        return give_attribute(ScreenConfigs(display, config.screen), config, name, value);
    });
}

XVisualInfo* glXGetVisualFromFBConfig(Display* display, GLXFBConfig handle) {
    return guarded(display, X_GLXGetFBConfigs, [&] {
        const FbConfig& config = checked_config(handle);
        return ScreenConfigs(display, config.screen).hand_out_visual(config);
    });
}

XVisualInfo* glXChooseVisual(Display* display, int number, int* list) {
    return guarded(display, X_GLXGetVisualConfigs, [&] {
        const ScreenConfigs screen(display, number);
        const std::vector<const FbConfig*> found = choose(screen, read_visual_criteria(list));
        return found.empty() ? nullptr : screen.hand_out_visual(*found[0]);
    });
}

int glXGetConfig(Display* display, XVisualInfo* visual, int name, int* value) {
    return guarded(display, X_GLXGetVisualConfigs, [&] {
        const ScreenConfigs screen(display, visual->screen);
        if (const FbConfig* config = screen.config_of(visual->visualid)) {
            return give_attribute(screen, *config, name, value);
        }
        if (name != GLX_USE_GL) return GLX_BAD_VISUAL;
        *value = False;
        return Success;
    });
}

}  // extern "C"

}  // namespace planish::gl::glx
