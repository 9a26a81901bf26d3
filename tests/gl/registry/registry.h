/// Khronos's gl.xml: every command of OpenGL, and the versions and extensions that have it.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace planish::test {

struct GlParameter {
    std::string name;
    std::string type;  ///< Without `const` or stars: GLenum, void.
    int pointers = 0;  ///< Its stars.
    bool constant = false;
    std::string group;  ///< The enumerants that it takes.
    std::string kind;   ///< The kind of object that it names.
};

struct GlCommand {
    std::string result;
    std::vector<GlParameter> parameters;
    std::string alias;  ///< The command that does the same.
};

struct GlRegistry {
    GlRegistry();

    /// Those of a version, or of an extension in it. `api` is gl or gles2; `profile` is core, compatibility or empty.
    std::set<std::string> commands_of_version(const std::string& api, const std::string& profile, double version) const;
    std::set<std::string> commands_of_extension(const std::string& api, const std::string& profile,
                                                const std::string& extension) const;

    /// A <require> or <remove> element.
    struct Change {
        std::string api, profile;
        double version = 0;
        bool removes = false;
        std::vector<std::string> commands;
    };

    std::map<std::string, GlCommand> commands;
    std::vector<Change> features;
    std::map<std::string, std::vector<Change>> extensions;
    /// The values of each group, without those that only a single vendor has.
    std::map<std::string, std::vector<uint32_t>> groups;
};

}  // namespace planish::test
