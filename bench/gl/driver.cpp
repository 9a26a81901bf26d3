#include "driver.h"

#include <cstdlib>

#include "process.h"

namespace planish::bench {

std::string first_in(const std::string& variable, const std::string& item) {
    const char* const rest = std::getenv(variable.c_str());
    return variable + '=' + item + (rest ? ":" : "") + (rest ? rest : "");
}

std::filesystem::path Driver::run(const Words& command, const std::filesystem::path& folder) const {
    Words words{"env",
                "WAFFLE_PLATFORM=surfaceless_egl",
                "PIGLIT_PLATFORM=surfaceless_egl",
                "XDG_CACHE_HOME=" + folder.string(),
                "MESA_SHADER_CACHE_DIR=" + folder.string(),
                "__GL_SHADER_DISK_CACHE_PATH=" + folder.string()};
    words.insert(words.end(), prefix.begin(), prefix.end());
    words.emplace_back("env");
    words.insert(words.end(), command.begin(), command.end());
    std::filesystem::path output = folder / "output";
    run_process(words, output);
    return output;
}

Driver driver_named(const std::string& name, const DriverFolders& folders) {
    if (name == "planish") return {name, {folders.programs / "planish", "launch", "--"}, "Planish"};
    if (name == "no-interpreter")
        return {name, {"PLANISH_INTERPRETER=never", folders.programs / "planish", "launch", "--"}, "Planish"};
    if (name == "angle")
        return {name, {"ANGLE_DEFAULT_PLATFORM=vulkan", first_in("LD_LIBRARY_PATH", folders.angle)}, "ANGLE"};
    if (name != "zink") return {name};

    Driver zink{name, {"MESA_LOADER_DRIVER_OVERRIDE=zink", "GALLIUM_DRIVER=zink"}, "zink"};
    if (!folders.zink.empty()) {
        zink.prefix.push_back(first_in("LD_LIBRARY_PATH", folders.zink));
        zink.prefix.push_back(first_in("__EGL_VENDOR_LIBRARY_FILENAMES", folders.zink + "/50_mesa.json"));
    }
    return zink;
}

}  // namespace planish::bench
