// fuzz-gl: makes seeded, random sequences of calls to whichever OpenGL is selected. It finds crashes, and with
// PLANISH_VALIDATE=abort whatever the context or the driver's validation layer objects to.
//   fuzz-gl FIRST_SEED LAST_SEED [--print | --threads]
// --print shows each call before it is made. --threads has a second thread make calls on the same objects.
#include <EGL/egl.h>
#include <EGL/eglext.h>
#define GL_GLEXT_PROTOTYPES 1
#include <GL/gl.h>
#include <ffi.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <future>
#include <stdexcept>
#include <string_view>

#include "arguments.h"
#include "scene.h"

namespace planish::test {
namespace {

constexpr int calls_for_each_seed = 4000;
constexpr int calls_for_each_turn = 200;
/// For a command that has never been accepted.
constexpr int tries_in_a_row = 6;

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

/// Two contexts that share their objects, and a small pbuffer. The first starts as the current one.
class Session {
public:
    Session(const Profile& profile, EGLContext shared) {
        const EGLint wanted[] = {
            EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_STENCIL_SIZE, 8, EGL_NONE};
        const EGLint size[] = {EGL_WIDTH, 16, EGL_HEIGHT, 16, EGL_NONE};
        EGLConfig config = nullptr;
        EGLint configs = 0;
        eglInitialize(display_, nullptr, nullptr);
        eglBindAPI(profile.client);
        eglChooseConfig(display_, wanted, &config, 1, &configs);
        surface_ = eglCreatePbufferSurface(display_, config, size);
        contexts_[0] = eglCreateContext(display_, config, shared, profile.attributes.data());
        contexts_[1] = eglCreateContext(display_, config, contexts_[0], profile.attributes.data());
        if (!contexts_[1] || !eglMakeCurrent(display_, surface_, surface_, contexts_[0]))
            throw std::runtime_error("EGL made no context");
    }
    Session(const Session&) = delete;
    ~Session() {
        // A fault in the work of this seed must not show in the next.
        end_frame();
        eglWaitClient();
        eglMakeCurrent(display_, nullptr, nullptr, nullptr);
        for (EGLContext context : contexts_) eglDestroyContext(display_, context);
        eglDestroySurface(display_, surface_);
    }

    EGLContext first_context() const { return contexts_[0]; }
    void end_frame() { eglSwapBuffers(display_, surface_); }
    void use(size_t context) { eglMakeCurrent(display_, surface_, surface_, contexts_[context]); }

private:
    EGLDisplay display_ = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
    EGLSurface surface_ = nullptr;
    std::array<EGLContext, 2> contexts_{};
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
    /// With `partner`, it uses the objects of that one.
    Fuzzer(const GlRegistry& registry, const Profile& profile, uint32_t seed, bool prints,
           const Fuzzer* partner = nullptr)
        : registry_(registry),
          session_(profile, partner ? partner->session_.first_context() : EGL_NO_CONTEXT),
          source_(registry, seed, profile.client == EGL_OPENGL_ES_API),
          prints_(prints) {
        if (!partner) make_shared_objects(profile.client == EGL_OPENGL_ES_API);
        for (const size_t context : {1, 0}) {
            session_.use(context);
            set_scene();
        }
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
        for (int next_turn = calls_for_each_turn; calls_ < calls_for_each_seed;) {
            const std::string& name = chosen_[source_.below(chosen_.size())];
            Attempts& attempts = attempts_[name];
            call(name, attempts);
            for (int i = 1; i < tries_in_a_row && !attempts.has_succeeded; ++i) call(name, attempts);
            if (calls_ < next_turn) continue;
            next_turn += calls_for_each_turn;
            start_turn();
        }
        return accepted_;
    }

private:
    struct Attempts {
        std::vector<Argument> arguments;  ///< The last that were accepted or, until some are, the last of all.
        bool has_succeeded = false;
        GLenum error = GL_NO_ERROR;
    };

    /// Random calls soon leave a state in which nothing is drawn, so some turns start by mending it.
    void start_turn() {
        const size_t context = source_.below(4) == 0;
        const bool mends = source_.below(2) == 0;
        const auto program = static_cast<GLuint>(source_.below(scene_names + 1));
        if (prints_) fmt::print(stderr, "turn of context {}, mended: {}, program {}\n", context, mends, program);
        session_.end_frame();
        session_.use(context);
        if (mends) mend_scene(program);
        glGetError();
    }

    /// Refused arguments are changed where their error points.
    static bool is_suspect(const GlParameter& parameter, GLenum error) {
        const bool is_enumerant = parameter.type == "GLenum" || !parameter.group.empty() || parameter.name == "param";
        return error == GL_INVALID_ENUM ? is_enumerant : error != GL_INVALID_VALUE || parameter.type != "GLenum";
    }

    /// Accepted arguments are mostly changed in one place.
    void call(const std::string& name, Attempts& attempts) {
        ++calls_;
        if (!source_.fill_indirect_buffer(name)) return;
        const GlCommand& command = registry_.commands.at(name);
        const std::vector<GlParameter>& parameters = command.parameters;
        const bool takes_pointers =
            std::any_of(parameters.begin(), parameters.end(), [](const auto& each) { return each.pointers > 0; });
        const bool starts_afresh = attempts.arguments.empty() || source_.below(8) == 0;
        const size_t varied = source_.below(parameters.size() + 1);

        std::vector<Argument> arguments(parameters.size());
        std::vector<void*> addresses(parameters.size());
        std::vector<ffi_type*> types(parameters.size());
        for (size_t i = 0; i < parameters.size(); ++i) {
            const GlParameter& parameter = parameters[i];
            if (parameter.pointers > 0) {
                arguments[i] = source_.pointer(name, parameter);
            } else {
                const bool changes =
                    starts_afresh || (attempts.has_succeeded ? i == varied : is_suspect(parameter, attempts.error));
                arguments[i] = changes ? source_.value(name, parameter, takes_pointers) : attempts.arguments[i];
            }
            addresses[i] = &arguments[i];
            types[i] = parameter.pointers > 0 ? &ffi_type_pointer : ffi_type_of(parameter.type);
        }
        if (prints_) print(name, arguments, types);

        ffi_cif signature;
        ffi_prep_cif(&signature, FFI_DEFAULT_ABI, types.size(), ffi_type_of(command.result), types.data());
        Argument result{};
        ffi_call(&signature, eglGetProcAddress(name.c_str()), &result, addresses.data());

        attempts.error = glGetError();
        if (attempts.error == GL_NO_ERROR || !attempts.has_succeeded) attempts.arguments = arguments;
        if (attempts.error != GL_NO_ERROR) return;
        if (prints_) fmt::print(stderr, "  accepted\n");
        attempts.has_succeeded = true;
        ++accepted_;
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
    std::map<std::string, Attempts> attempts_;
    int calls_ = 0, accepted_ = 0;
};

/// How many calls of the first thread were accepted.
int run_seed(const GlRegistry& registry, uint32_t seed, std::string_view option) {
    const Profile& profile = profiles[seed % std::size(profiles)];
    Fuzzer fuzzer(registry, profile, seed, option == "--print");
    if (option != "--threads") return fuzzer.run();
    auto other = std::async(std::launch::async, [&] { return Fuzzer(registry, profile, ~seed, false, &fuzzer).run(); });
    const int accepted = fuzzer.run();
    other.get();
    return accepted;
}

}  // namespace
}  // namespace planish::test

int main(int argc, char** argv) {
    using namespace planish::test;
    const std::string_view option = argc > 3 ? argv[3] : "";
    if (argc < 3 || (argc > 3 && option != "--print" && option != "--threads")) {
        std::fputs("usage: fuzz-gl FIRST_SEED LAST_SEED [--print | --threads]\n", stderr);
        return 2;
    }
    const GlRegistry registry;
    for (auto seed = static_cast<uint32_t>(std::stoul(argv[1])); seed <= std::stoul(argv[2]); ++seed) {
        fmt::print(stderr, "seed {}: ", seed);
        const int accepted = run_seed(registry, seed, option);
        fmt::print(stderr, "{} of {} calls accepted\n", accepted, calls_for_each_seed);
    }
}
