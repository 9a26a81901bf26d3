/// The commands of `planish`, after their arguments have been parsed.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "planish/device.h"
#include "planish/shader.h"

namespace planish::cli {

/// Which of a file's shaders are wanted. Each part that is given narrows it.
struct Selection {
    std::string entry_point;
    std::string technique;
    std::string pass;  ///< A name, or a number from 0.
    std::optional<Stage> stage;
};

enum class Target : uint8_t { msl, spirv, json, bundle };

struct CompileArguments {
    std::string file;
    std::vector<std::string> linked;  ///< The other files of a GLSL program.
    Selection selection;
    Target target = Target::msl;
    bool points = false;
    bool canonical = false;
    std::string output = "-";
    std::string depfile;
    bool no_metallib = false;
};

struct CheckArguments {
    std::vector<std::string> paths;
    bool json = false;
    bool validate = false;
};

struct RenderArguments {
    std::string effect;
    std::string image;
    std::string output;
    std::string technique;
    std::vector<std::pair<std::string, std::vector<double>>> values;
    std::vector<std::pair<std::string, std::string>> textures;  ///< A name and a PNG.
    Backend backend = Backend::automatic;
    bool srgb = false;
    bool validate = false;
    bool watch = false;
};

struct DiffArguments {
    std::string first, second;
    std::string heat_map;  ///< Where to write one, if anywhere.
    double tolerance = 0;  ///< In steps of 1/255.
    std::optional<double> least_psnr;
    bool json = false;
};

struct DoctorArguments {
    Backend backend = Backend::automatic;  ///< All of them.
    std::string adapter;
    bool validate = false;
    std::string only;     ///< Part of the names of the checks to run.
    std::string report;   ///< Where to write one, if anywhere.
    std::string program;  ///< This one, as it was started.
    /// Set in the process of a single check, which `only` then names in full: the folder of doctor's run.
    std::string child_folder;
};

struct LaunchArguments {
    std::string backend;  ///< As PLANISH_BACKEND spells it. Empty leaves that variable alone.
    bool report = false;
    bool validate = false;
    std::vector<std::string> command;  ///< The program, then its arguments.
};

struct LaunchFailure {
    /// The exit statuses of env(1), which no ordinary program uses.
    enum Status : uint8_t { not_prepared = 125, not_runnable = 126, not_found = 127 };

    Error error;
    Status status;
};

/// Replaces this process with the program, and so returns only if that cannot start.
LaunchFailure launch(const LaunchArguments& arguments);

Result<void> compile(const CompileArguments& arguments, const SourceDesc& desc);

/// Whether every file passed.
Result<bool> check(const CheckArguments& arguments, const SourceDesc& desc);

Result<void> render(const RenderArguments& arguments, const SourceDesc& desc);

/// Whether the pictures match.
Result<bool> diff(const DiffArguments& arguments);

/// Whether some back end is available, and every one that is gave the right answers.
Result<bool> doctor(const DoctorArguments& arguments);

}  // namespace planish::cli
