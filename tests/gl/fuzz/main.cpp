// fuzz-gl: makes seeded, random sequences of calls to whichever OpenGL is selected. It finds crashes, and with
// PLANISH_VALIDATE=abort whatever the context or the driver's validation layer objects to.
//   fuzz-gl FIRST_SEED LAST_SEED [--print]
#include <EGL/egl.h>
#include <EGL/eglext.h>
#define GL_GLEXT_PROTOTYPES 1
#include <GL/gl.h>
#include <ffi.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>

#include "arguments.h"
#include "scene.h"

namespace planish::test {
namespace {

constexpr int calls_for_each_seed = 3000;

struct Profile {
    const char* api;
    const char* profile;
    double version;
    EGLenum client;
    std::array<EGLint, 7> attributes;
};

constexpr Profile profiles[] = {
    {"gl", "compatibility", 3.3, EGL_OPENGL_API, {EGL_NONE}},
    {"gl", "core", 3.3, EGL_OPENGL_API, {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 3, EGL_NONE}},
    {"gles2", "", 3.1, EGL_OPENGL_ES_API, {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE}},
};

/// A context that is current, with a small pbuffer, while this lasts.
class Session {
public:
    explicit Session(const Profile& profile) {
        const EGLint wanted[] = {
            EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_STENCIL_SIZE, 8, EGL_NONE};
        const EGLint size[] = {EGL_WIDTH, 16, EGL_HEIGHT, 16, EGL_NONE};
        EGLConfig config = nullptr;
        EGLint configs = 0;
        eglInitialize(display_, nullptr, nullptr);
        eglBindAPI(profile.client);
        eglChooseConfig(display_, wanted, &config, 1, &configs);
        surface_ = eglCreatePbufferSurface(display_, config, size);
        context_ = eglCreateContext(display_, config, EGL_NO_CONTEXT, profile.attributes.data());
        if (!context_ || !eglMakeCurrent(display_, surface_, surface_, context_))
            throw std::runtime_error("EGL made no context");
    }
    Session(const Session&) = delete;
    ~Session() {
        eglSwapBuffers(display_, surface_);
        eglMakeCurrent(display_, nullptr, nullptr, nullptr);
        eglDestroyContext(display_, context_);
        eglDestroySurface(display_, surface_);
    }

private:
    EGLDisplay display_ = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
    EGLSurface surface_ = nullptr;
    EGLContext context_ = nullptr;
};

ffi_type* ffi_type_of(const std::string& type) {
    if (type == "void") return &ffi_type_void;
    if (type == "GLfloat" || type == "GLclampf") return &ffi_type_float;
    if (type == "GLdouble" || type == "GLclampd") return &ffi_type_double;
    if (type == "GLboolean" || type == "GLubyte") return &ffi_type_uint8;
    if (type == "GLbyte") return &ffi_type_sint8;
    if (type == "GLshort") return &ffi_type_sint16;
    if (type == "GLushort") return &ffi_type_uint16;
    const bool wide = type.find("ptr") != std::string::npos || type.find("64") != std::string::npos ||
                      type == "GLsync" || type == "pointer" || type.starts_with("GLDEBUGPROC");
    return wide ? &ffi_type_sint64 : &ffi_type_sint32;
}

/// The current context's commands, without those that repeat another.
std::vector<std::string> offered_commands(const GlRegistry& registry, const Profile& profile) {
    std::set<std::string> names = registry.commands_of_version(profile.api, profile.profile, profile.version);
    GLint extensions = 0;
    glGetIntegerv(GL_NUM_EXTENSIONS, &extensions);
    for (GLint i = 0; i < extensions; ++i) {
        const std::string extension = reinterpret_cast<const char*>(glGetStringi(GL_EXTENSIONS, i));
        if (registry.extensions.contains(extension))
            names.merge(registry.commands_of_extension(profile.api, profile.profile, extension));
    }
    std::vector<std::string> offered;
    for (const std::string& name : names) {
        if (!names.contains(registry.commands.at(name).alias)) offered.push_back(name);
    }
    return offered;
}

class Fuzzer {
public:
    Fuzzer(const GlRegistry& registry, const Profile& profile, uint32_t seed, bool prints)
        : registry_(registry),
          session_(profile),
          source_(registry, seed, profile.client == EGL_OPENGL_ES_API),
          prints_(prints) {
        set_scene(profile.client == EGL_OPENGL_ES_API);
        // Each seed dwells on a few commands, so that they meet each other's effects.
        const std::vector<std::string> offered = offered_commands(registry, profile);
        for (const std::string& name : offered) {
            const bool usual = name.starts_with("glBind") || name.starts_with("glDraw") || name == "glEnable" ||
                               name == "glEnd" || name == "glUseProgram";
            if (source_.below(usual ? 2 : offered.size() / 100) == 0) chosen_.push_back(name);
        }
    }

    /// How many calls were accepted.
    int run() {
        int accepted = 0;
        for (int i = 0; i < calls_for_each_seed; ++i) accepted += call(chosen_[source_.below(chosen_.size())]);
        return accepted;
    }

private:
    /// Arguments that were accepted before are changed in one place, and others in all.
    bool call(const std::string& name) {
        const GlCommand& command = registry_.commands.at(name);
        const std::vector<GlParameter>& parameters = command.parameters;
        const bool takes_pointers =
            std::any_of(parameters.begin(), parameters.end(), [](const auto& each) { return each.pointers > 0; });
        const auto known = accepted_.find(name);
        const bool varies = known != accepted_.end() && source_.below(4) > 0;
        const size_t varied = source_.below(parameters.size() + 1);

        std::vector<Argument> arguments(parameters.size());
        std::vector<void*> addresses(parameters.size());
        std::vector<ffi_type*> types(parameters.size());
        for (size_t i = 0; i < parameters.size(); ++i) {
            const GlParameter& parameter = parameters[i];
            if (parameter.pointers > 0) {
                arguments[i] = source_.pointer(name, parameter);
            } else {
                arguments[i] =
                    varies && i != varied ? known->second[i] : source_.value(name, parameter, takes_pointers);
            }
            addresses[i] = &arguments[i];
            types[i] = parameter.pointers > 0 ? &ffi_type_pointer : ffi_type_of(parameter.type);
        }
        if (prints_) print(name, arguments, types);

        ffi_cif signature;
        ffi_prep_cif(&signature, FFI_DEFAULT_ABI, types.size(), ffi_type_of(command.result), types.data());
        Argument result{};
        ffi_call(&signature, eglGetProcAddress(name.c_str()), &result, addresses.data());
        if (glGetError() != GL_NO_ERROR) return false;
        if (prints_) fmt::print(stderr, "  accepted\n");
        accepted_[name] = arguments;
        return true;
    }

    static void print(const std::string& name, const std::vector<Argument>& arguments,
                      const std::vector<ffi_type*>& types) {
        fmt::print(stderr, "{}", name);
        for (size_t i = 0; i < arguments.size(); ++i) {
            if (types[i] == &ffi_type_float || types[i] == &ffi_type_double) {
                fmt::print(stderr, " {}", types[i] == &ffi_type_float ? arguments[i].real : arguments[i].wide);
            } else {
                fmt::print(stderr, " {:#x}", arguments[i].integer);
            }
        }
        fmt::print(stderr, "\n");
    }

    const GlRegistry& registry_;
    Session session_;
    ArgumentSource source_;
    bool prints_;
    std::vector<std::string> chosen_;
    std::map<std::string, std::vector<Argument>> accepted_;
};

}  // namespace
}  // namespace planish::test

int main(int argc, char** argv) {
    using namespace planish::test;
    if (argc < 3) {
        std::fputs("usage: fuzz-gl FIRST_SEED LAST_SEED [--print]\n", stderr);
        return 2;
    }
    const GlRegistry registry;
    for (auto seed = static_cast<uint32_t>(std::stoul(argv[1])); seed <= std::stoul(argv[2]); ++seed) {
        fmt::print(stderr, "seed {}: ", seed);
        const int accepted = Fuzzer(registry, profiles[seed % std::size(profiles)], seed, argc > 3).run();
        fmt::print(stderr, "{} of {} calls accepted\n", accepted, calls_for_each_seed);
    }
}
