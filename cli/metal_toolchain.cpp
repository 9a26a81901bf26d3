#include "metal_toolchain.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "temporary_folder.h"

namespace planish::cli {
namespace {

std::string contents_of(const std::filesystem::path& path) {
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return bytes.str();
}

std::string quoted_for_shell(std::string_view text) {
    std::string quoted = "'";
    for (const char c : text) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
    return quoted + "'";
}

/// The files have fixed, relative names, so that no path gets into the library.
Result<std::string> compile_in(const std::filesystem::path& folder, std::string_view msl, uint32_t language_version) {
    if (!(std::ofstream(folder / "shader.metal", std::ios::binary) << msl << std::flush))
        return Error{ErrorCode::file_unwritable, fmt::format("cannot write to '{}'", folder.string())};
    const std::string command = fmt::format(
        "cd {} && xcrun -sdk macosx metal {} -fno-fast-math -fpreserve-invariance shader.metal -o shader.metallib "
        ">log 2>&1",
        quoted_for_shell(folder.string()),
        language_version > 300 ? "-std=metal3.1 -mmacosx-version-min=14.0" : "-std=metal3.0 -mmacosx-version-min=13.0");
    const bool compiled = std::system(command.c_str()) == 0;
    std::string library = contents_of(folder / "shader.metallib");
    if (compiled && !library.empty()) return library;
    return Error{ErrorCode::invalid_shader, "xcrun metal failed:\n" + contents_of(folder / "log")};
}

}  // namespace

bool has_metal_toolchain() {
    return std::system("xcrun -sdk macosx metal --version >/dev/null 2>&1") == 0;
}

Result<std::string> build_metallib(std::string_view msl, uint32_t language_version) {
    const TemporaryFolder folder;
    return folder.path() ? compile_in(*folder.path(), msl, language_version) : folder.path().error();
}

}  // namespace planish::cli
