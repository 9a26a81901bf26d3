/// The OpenGLs that a program can be run on.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace planish::bench {

using Words = std::vector<std::string>;

struct Driver {
    /// Runs a command on it with no display, and every shader cache in that folder. Gives the file of its output, which
    /// is in the same folder. The command may start with variables, as for env(1). Throws if it fails.
    std::filesystem::path run(const Words& command, const std::filesystem::path& folder) const;

    std::string name;
    Words prefix;       ///< What goes before a command to select it.
    std::string token;  ///< A word of its GL_RENDERER, which shows that it was not replaced by another.
};

struct DriverFolders {
    std::filesystem::path programs;  ///< Holds the planish command.
    std::string zink;                ///< Holds a Mesa. Empty takes the system's.
    std::string angle;               ///< Holds ANGLE's libEGL.so.1 and libGLESv2.so.2.
};

/// The assignment that puts a folder or file ahead of those that a variable lists.
std::string first_in(const std::string& variable, const std::string& item);

/// `planish`, `system`, `zink`, `angle`, or `no-interpreter`, which is Planish with that turned off.
Driver driver_named(const std::string& name, const DriverFolders& folders);

}  // namespace planish::bench
