// shader-test: runs .shader_test files. README.md describes it.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <sstream>

#include "shader_test/piglit_compile.h"
#include "shader_test/piglit_file.h"
#include "shader_test/piglit_runner.h"
#include "shader_test/vkd3d_reader.h"

namespace planish::shader_test {
namespace {

constexpr int exit_failed = 1;
constexpr int exit_cannot_run = 2;

const std::map<std::string, Backend> backends{
    {"vulkan", Backend::vulkan}, {"metal3", Backend::metal3}, {"metal4", Backend::metal4}};

/// By FileOutcome.
constexpr std::string_view outcome_names[] = {"right", "wrong", "not run"};

struct Arguments {
    std::vector<std::string> paths;
    std::string backend = "vulkan";
    std::string adapter;
    std::string known_faults;
    bool force_interpreter = false;
    bool compile_only = false;
    bool validate = false;
    bool list_skips = false;
    bool list_files = false;
    bool strict = false;
};

int refuse(std::string_view message) {
    fmt::print(stderr, "shader-test: {}\n", message);
    return exit_cannot_run;
}

/// A folder stands for the .shader_test files under it, in the order of their names.
std::vector<std::string> list_files(const std::vector<std::string>& paths) {
    std::vector<std::string> files;
    for (const std::string& path : paths) {
        if (!std::filesystem::is_directory(path)) {
            files.push_back(path);
            continue;
        }
        std::vector<std::string> found;
        for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
            if (entry.path().extension() == ".shader_test") found.push_back(entry.path().string());
        }
        if (found.empty()) throw std::runtime_error(fmt::format("{} holds no .shader_test file", path));
        std::ranges::sort(found);
        files.insert(files.end(), found.begin(), found.end());
    }
    return files;
}

std::optional<std::string> load_text(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) return {};
    std::ostringstream text;
    text << file.rdbuf();
    return text.str();
}

int run_all(const Arguments& arguments) {
    const std::vector<std::string> files = list_files(arguments.paths);

    Report report(stdout, arguments.list_skips);
    ErrorQueue errors;
    // Each format has its own conventions, so a device is made when a file first needs it.
    std::map<Conventions, Device> devices;
    const auto device_for = [&](Conventions conventions) -> const Device* {
        if (arguments.compile_only) return nullptr;
        if (devices.contains(conventions)) return &devices.at(conventions);
        Result<Device> created =
            Device::create({.app = "shader-test",
                            .backend = backends.at(arguments.backend),
                            .adapter = arguments.adapter,
                            .on_error = [&](const Error& error) { errors.push(error); },
                            .driver_validation = arguments.validate,
                            .conventions = conventions,
                            .interpreter = Interpreter::never,  // Unless it is forced, probes judge compiled shaders.
                            .force = arguments.force_interpreter ? Force::interpreter : Force::none,
                            .cache = {.mode = CacheMode::off}});
        if (!created) throw std::runtime_error(created.error().message + "\n--compile-only needs no device.");
        if (devices.empty()) fmt::print("{}, {}\n", created->info().name, created->info().driver);
        std::ifstream known_faults(arguments.known_faults);
        report.excuse(known_faults, created->info().driver);
        return &devices.emplace(conventions, *std::move(created)).first->second;
    };
    std::ifstream known_faults(arguments.known_faults);
    report.excuse(known_faults, "");
    const PiglitSetup piglit{[&] { return device_for(Conventions::opengl); }, arguments.strict};
    std::map<FileOutcome, size_t> piglit_files;
    for (const std::string& path : files) {
        const std::optional<std::string> text = load_text(path);
        if (!text) {
            report.fail(path, 0, "the file cannot be read");
        } else if (is_piglit(*text) || is_piglit_parser_test(*text)) {
            const FileOutcome outcome = run_piglit(*text, path, piglit, errors, report);
            ++piglit_files[outcome];
            if (arguments.list_files) fmt::print("file {}: {}\n", path, outcome_names[static_cast<size_t>(outcome)]);
            std::fflush(stdout);
        } else {
            run(read_vkd3d(*text, path), device_for(Conventions::direct3d), errors, report);
        }
        for (const auto& [conventions, device] : devices) report.note_refusals(device.stall_report());
    }
    devices.clear();
    if (arguments.force_interpreter) report.print_acceptance();
    if (!piglit_files.empty()) {
        fmt::print("piglit files: {} right, {} wrong, {} not run\n", piglit_files[FileOutcome::passed],
                   piglit_files[FileOutcome::failed], piglit_files[FileOutcome::skipped]);
    }
    for (const Error& error : errors.take()) report.fail("<closing the device>", 0, error.message);
    report.print_totals();
    return report.failed() ? exit_failed : 0;
}

}  // namespace
}  // namespace planish::shader_test

int main(int argc, char** argv) {
    using namespace planish::shader_test;
    Arguments arguments;
    CLI::App app("Runs .shader_test files, and counts their probes and must-fail sections.", "shader-test");
    app.add_option("FILE", arguments.paths,
                   "A .shader_test file, a folder of them, or a test of piglit's glslparsertest")
        ->required()
        ->check(CLI::ExistingPath);
    app.add_option("--backend", arguments.backend, "The back end")->check(CLI::IsMember(backends));
    app.add_option("--adapter", arguments.adapter, "Part of the name of the GPU to use");
    app.add_option("--known-faults", arguments.known_faults, "A list of failures to count as skipped")
        ->check(CLI::ExistingFile);
    app.add_flag("--force-interpreter", arguments.force_interpreter, "Interpret every shader that can be");
    app.add_flag("--compile-only", arguments.compile_only, "Check the shaders and skip the probes; needs no GPU");
    app.add_flag("--validate", arguments.validate, "Run under the validation layer; each message is a failure");
    app.add_flag("--list-skips", arguments.list_skips, "Print the place of everything that is skipped");
    app.add_flag("--list-files", arguments.list_files, "Print the outcome of each file in piglit's formats");
    app.add_flag("--strict", arguments.strict, "Hold all GLSL to its version's rules, as OpenGL does");
    try {
        app.parse(argc, argv);
        return run_all(arguments);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : exit_cannot_run;
    } catch (const std::exception& error) {
        return refuse(error.what());
    }
}
