// planish launch: sets the variables that make Planish a program's OpenGL, and becomes that program.
#include <fmt/core.h>
#include <unistd.h>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <system_error>

#include "commands.h"

namespace planish::cli {
namespace {

namespace fs = std::filesystem;

#ifdef __APPLE__
constexpr const char* egl_library = "libEGL.dylib";
#else
constexpr const char* egl_library = "libEGL_planish.so.0";
#endif

fs::path this_program() {
    std::error_code ignored;
#ifdef __APPLE__
    char path[PATH_MAX] = "";
    uint32_t size = sizeof path;
    _NSGetExecutablePath(path, &size);
    return fs::canonical(path, ignored);
#else
    return fs::read_symlink("/proc/self/exe", ignored);
#endif
}

/// The folder holds nothing but OpenGL, so putting it on the search path hides no library of the program's.
Result<fs::path> library_folder() {
    const fs::path programs = this_program().parent_path();
    const fs::path installed = (programs / PLANISH_GL_INSTALLED_FOLDER).lexically_normal();
    const fs::path built = (programs / "../lib/planish").lexically_normal();
    for (const fs::path& folder : {installed, built}) {
        std::error_code ignored;
        if (!fs::exists(folder / egl_library, ignored)) continue;
        if (folder.native().find_first_of(":;") == std::string::npos) return folder;
        return Error{ErrorCode::unsupported_feature,
                     fmt::format("a search path cannot hold '{}'; move Planish to a folder without ':' or ';'",
                                 folder.native())};
    }
    return Error{ErrorCode::unsupported_feature,
                 fmt::format("{} is not in {}; build Planish with PLANISH_BUILD_GL", egl_library, installed.native())};
}

std::string variable(const char* name, const char* otherwise = "") {
    const char* value = std::getenv(name);
    return value ? value : otherwise;
}

std::vector<std::string> split_list(const std::string& list) {
    std::vector<std::string> items;
    std::istringstream stream(list);
    for (std::string item; std::getline(stream, item, ':');) items.push_back(item);
    return items;
}

void set_list(const char* name, const std::string& first, const std::vector<std::string>& rest) {
    std::string list = first;
    for (const std::string& item : rest) {
        if (item != first) list.append(":").append(item);
    }
    setenv(name, list.c_str(), 1);
}

#ifdef __APPLE__

void select_libraries(const fs::path& folder) {
    set_list("DYLD_LIBRARY_PATH", folder, split_list(variable("DYLD_LIBRARY_PATH")));
    // SDL takes Apple's OpenGL unless it is told of another.
    setenv("SDL_OPENGL_ES_DRIVER", "1", 1);
    setenv("SDL_VIDEO_EGL_DRIVER", (folder / egl_library).c_str(), 1);
    setenv("SDL_VIDEO_GL_DRIVER", (folder / "libGLESv2.dylib").c_str(), 1);
}

#else

/// The files that libglvnd would read, in its order (its src/EGL/icd_enumeration.md).
std::vector<std::string> egl_vendor_files() {
    if (const char* chosen = std::getenv("__EGL_VENDOR_LIBRARY_FILENAMES")) return split_list(chosen);
    const char* usual_folders = "/etc/glvnd/egl_vendor.d:/usr/share/glvnd/egl_vendor.d";
    std::vector<std::string> files;
    for (const std::string& folder : split_list(variable("__EGL_VENDOR_LIBRARY_DIRS", usual_folders))) {
        const auto earlier = static_cast<ptrdiff_t>(files.size());
        std::error_code error;
        for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
            if (entry->path().extension() == ".json") files.push_back(entry->path());
        }
        std::sort(files.begin() + earlier, files.end());
    }
    return files;
}

void select_libraries(const fs::path& folder) {
    set_list("LD_LIBRARY_PATH", folder, split_list(variable("LD_LIBRARY_PATH")));
    // The other vendors stay, behind Planish: NVIDIA's Vulkan driver finds no GPU without its own EGL.
    set_list("__EGL_VENDOR_LIBRARY_FILENAMES", folder / "egl_vendor.json", egl_vendor_files());
    setenv("__GLX_VENDOR_LIBRARY_NAME", "planish", 1);
}

#endif

}  // namespace

LaunchFailure launch(const LaunchArguments& arguments) {
    const auto folder = library_folder();
    if (!folder) return {folder.error(), LaunchFailure::not_prepared};
    select_libraries(*folder);
    if (!arguments.backend.empty()) setenv("PLANISH_BACKEND", arguments.backend.c_str(), 1);
    if (arguments.report) setenv("PLANISH_REPORT", "1", 1);
    if (arguments.validate) setenv("PLANISH_VALIDATE", "1", 1);

    std::vector<char*> words;
    words.reserve(arguments.command.size() + 1);
    for (const std::string& word : arguments.command) words.push_back(const_cast<char*>(word.c_str()));
    words.push_back(nullptr);
    execvp(words[0], words.data());

    const int cause = errno;
    const Error error{ErrorCode::file_unreadable,
                      fmt::format("cannot run '{}': {}", words[0], std::generic_category().message(cause))};
    return {error, cause == ENOENT ? LaunchFailure::not_found : LaunchFailure::not_runnable};
}

}  // namespace planish::cli
