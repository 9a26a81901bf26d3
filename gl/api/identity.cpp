/// What a context says that it is: its version, strings, extensions and flags.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "api/entry_point.h"
#include "api/rows.h"
#include "planish/device.h"

namespace planish::gl {
namespace {

struct Identity {
    Identity(const Device& device, Api api);

    std::string renderer, version, shading_language, extension_list;
    std::vector<std::string> extensions;
};

Identity::Identity(const Device& device, Api api) {
    const Version number = version_of(api);
    const char* const prefix = api == Api::es ? "OpenGL ES " : "";
    const char* const profile = api == Api::es ? "" : api == Api::core ? " (Core Profile)" : " (Compatibility Profile)";
    renderer = fmt::format("Planish ({})", device.info().name);
    version = fmt::format("{}{}.{}{} Planish " PLANISH_VERSION, prefix, number.major, number.minor, profile);
    shading_language = fmt::format("{}{}.{}0", api == Api::es ? "OpenGL ES GLSL ES " : "", number.major, number.minor);

    for (const Extension& row : Table<Extension>::all()) {
        if (includes(row.apis, api) && (!row.works_on || row.works_on(device))) extensions.emplace_back(row.name);
    }
    std::sort(extensions.begin(), extensions.end());
    extensions.erase(std::unique(extensions.begin(), extensions.end()), extensions.end());
    // Old programs look for a name with a space after it, even the last.
    for (const std::string& name : extensions) extension_list.append(name).push_back(' ');
}

/// Programs keep these strings after their context has gone.
template <Api api>
const Identity& identity_of(const Device& device) {
    static const Identity& identity = *new Identity(device, api);
    return identity;
}

const Identity& identity(const Context& gl) {
    if (gl.api == Api::es) return identity_of<Api::es>(gl.device);
    return gl.api == Api::core ? identity_of<Api::core>(gl.device) : identity_of<Api::compatibility>(gl.device);
}

const GLubyte* bytes_of(const char* text) {
    return reinterpret_cast<const GLubyte*>(text);
}

const GLubyte* get_string(Context& gl, GLenum name) {
    switch (name) {
    case GL_VENDOR: return bytes_of("Planish");
    case GL_RENDERER: return bytes_of(identity(gl).renderer.c_str());
    case GL_VERSION: return bytes_of(identity(gl).version.c_str());
    case GL_SHADING_LANGUAGE_VERSION: return bytes_of(identity(gl).shading_language.c_str());
    case GL_EXTENSIONS:
        require(gl.api != Api::core, GL_INVALID_ENUM, "the core profile lists its extensions through glGetStringi");
        return bytes_of(identity(gl).extension_list.c_str());
    default: fail_enum(name, "string of OpenGL's");
    }
}

const GLubyte* get_indexed_string(Context& gl, GLenum name, GLuint index) {
    if (name != GL_EXTENSIONS) fail_enum(name, "list of strings");
    const std::vector<std::string>& extensions = extensions_of(gl);
    require(index < extensions.size(), GL_INVALID_VALUE, "the index {} must be below {}", index, extensions.size());
    return bytes_of(extensions[index].c_str());
}

GLint context_flags(const ContextDesc& desc) {
    return (desc.forward_compatible ? GL_CONTEXT_FLAG_FORWARD_COMPATIBLE_BIT : 0) |
           (desc.debug ? GL_CONTEXT_FLAG_DEBUG_BIT : 0) | (desc.robust_access ? GL_CONTEXT_FLAG_ROBUST_ACCESS_BIT : 0) |
           (desc.no_error ? GL_CONTEXT_FLAG_NO_ERROR_BIT : 0);
}

Version desktop_version() {
    constexpr Version own{3, 3};
    const char* const text = std::getenv("PLANISH_GL_VERSION");
    if (!text || !*text) return own;
    Version asked;
    const bool read = std::sscanf(text, "%d.%d", &asked.major, &asked.minor) == 2;
    if (read && (asked == own || (asked >= Version{4, 0} && asked <= Version{4, 6}))) return asked;
    std::fprintf(stderr, "planish: PLANISH_GL_VERSION must be from 3.3 to 4.6, so '%s' is ignored\n", text);
    return own;
}

const Table<EntryPoint> identity_calls = {
    GL_ENTRY(glGetString, get_string),
    GL_ENTRY(glGetStringi, get_indexed_string),
};

const Table<StateQuery> identity_queries = {
    GL_STATE(GL_MAJOR_VERSION, any, version_of(gl.api).major),
    GL_STATE(GL_MINOR_VERSION, any, version_of(gl.api).minor),
    GL_STATE(GL_NUM_EXTENSIONS, any, extensions_of(gl).size()),
    GL_STATE(GL_CONTEXT_FLAGS, desktop, context_flags(gl.desc)),
    GL_STATE(GL_CONTEXT_PROFILE_MASK, core, GL_CONTEXT_CORE_PROFILE_BIT),
    GL_STATE(GL_CONTEXT_PROFILE_MASK, compatibility, GL_CONTEXT_COMPATIBILITY_PROFILE_BIT),
};

const Table<Extension> identity_extensions = {{"GL_ARB_compatibility", Api::compatibility}};

}  // namespace

const std::vector<std::string>& extensions_of(const Context& gl) {
    return identity(gl).extensions;
}

Version version_of(Api api) {
    static const Version desktop = desktop_version();
    return api == Api::es ? Version{3, 1} : desktop;
}

}  // namespace planish::gl
