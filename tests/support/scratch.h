/// A folder that lasts for one test, and commands run inside it.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>

namespace planish::test {

struct Outcome {
    int status = 0;  ///< The exit status as the shell gives it: above 128 for a crash.
    std::string out;
    std::string err;
};

class Scratch {
public:
    Scratch() {
        std::string name = std::filesystem::temp_directory_path() / "planish-test-XXXXXX";
        if (!mkdtemp(name.data())) std::abort();
        root_ = name;
        std::filesystem::create_directory(path(""));
    }
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch() { std::filesystem::remove_all(root_); }

    std::filesystem::path path(const std::string& name) const { return root_ / "work" / name; }

    void write(const std::string& name, std::string_view bytes) const {
        std::filesystem::create_directories(path(name).parent_path());
        std::ofstream(path(name), std::ios::binary) << bytes;
    }

    std::string read(const std::string& name) const {
        std::ostringstream bytes;
        bytes << std::ifstream(path(name), std::ios::binary).rdbuf();
        return bytes.str();
    }

    Outcome run(const std::string& command) const {
        const int status =
            std::system(("cd '" + path("").string() + "' && (" + command + ") >../out 2>../err").c_str());
        return {WEXITSTATUS(status), read("../out"), read("../err")};
    }

private:
    std::filesystem::path root_;
};

}  // namespace planish::test
