#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <map>
#include <span>

#include "cache.h"
#include "commands.h"
#include "output.h"

namespace planish::cli {
namespace {

constexpr int exit_fault = 1;
constexpr int exit_usage = 2;

/// Prints the error. Asking for a file or a name that is not there is wrong usage.
int report(const Error& error) {
    print_to_stderr(describe(error));
    switch (error.code) {
    case ErrorCode::file_unreadable:
    case ErrorCode::invalid_argument:
    case ErrorCode::unknown_entry_point:
    case ErrorCode::unknown_technique:
    case ErrorCode::unknown_uniform: return exit_usage;
    default: return exit_fault;
    }
}

int exit_status(const Result<void>& done) {
    return done ? 0 : report(done.error());
}

int exit_status(const Result<bool>& passed) {
    if (!passed) return report(passed.error());
    return *passed ? 0 : exit_fault;
}

std::pair<std::string, std::string> split_assignment(const std::string& flag, const std::string& text) {
    const size_t equals = text.find('=');
    if (equals == 0 || equals >= text.size() - 1)
        throw CLI::ValidationError(flag, "expected NAME=VALUE, not '" + text + "'");
    return {text.substr(0, equals), text.substr(equals + 1)};
}

double parse_number(const std::string& flag, const std::string& written) {
    const std::string text = CLI::detail::trim_copy(written);
    if (text == "true" || text == "false") return text == "true";
    char* end = nullptr;
    const double number = std::strtod(text.c_str(), &end);
    if (end == text.c_str() || (*end && std::string_view(end) != "f"))
        throw CLI::ValidationError(flag, "'" + text + "' is not a number");
    return number;
}

/// Adds a flag that may be repeated, with one value each time.
CLI::Option* add_repeated(CLI::App& command, const std::string& flag, const std::string& form, const std::string& help,
                          const std::function<void(const std::string&)>& take) {
    const auto take_all = [take](const std::vector<std::string>& all) { std::for_each(all.begin(), all.end(), take); };
    return command.add_option_function<std::vector<std::string>>(flag, take_all, help)
        ->type_name(form)
        ->allow_extra_args(false);
}

template <typename T, typename Destination>
CLI::Option* add_choice(CLI::App& command, const std::string& flag, const std::string& form, const std::string& help,
                        Destination& destination, const std::map<std::string, T>& choices) {
    const auto take = [=, &destination](const std::string& text) {
        const auto found = choices.find(text);
        if (found == choices.end()) throw CLI::ValidationError(flag, fmt::format("expected {}, not '{}'", form, text));
        destination = found->second;
    };
    return command.add_option_function<std::string>(flag, take, help)->type_name(form);
}

void add_source_flags(CLI::App& command, SourceDesc& desc) {
    add_repeated(command, "-D,--define", "NAME[=VALUE]", "Define a macro", [&](const std::string& text) {
        const size_t equals = text.find('=');
        desc.defines.push_back({text.substr(0, equals), equals == std::string::npos ? "1" : text.substr(equals + 1)});
    });
    add_repeated(command, "-I,--include", "DIR", "Search a folder for #include",
                 [&](const std::string& folder) { desc.include_paths.push_back(folder); });
    add_repeated(command, "--option", "NAME=VALUE", "Declare a function constant, with its default",
                 [&](const std::string& text) {
                     const auto [name, value] = split_assignment("--option", text);
                     const ScalarType type = value == "true" || value == "false" ? ScalarType::boolean
                                             : value.find_first_not_of("+-0123456789") == std::string::npos
                                                 ? ScalarType::int32
                                                 : ScalarType::float32;
                     desc.options.push_back({name, type, parse_number("--option", value)});
                 });
    command.add_flag("--row-major", desc.row_major, "Make matrices row_major by default");
    command.add_flag_callback(
        "--strict", [&] { desc.strictness = Strictness::shader; },
        "Refuse HLSL that fxc refuses for shader model 5.0, and GLSL that its version forbids");
}

void add_compile_flags(CLI::App& command, CompileArguments& arguments) {
    command.add_option("file", arguments.file, "HLSL, an effect file, GLSL or SPIR-V")->required()->type_name("FILE");
    add_choice<Target>(
        command, "--to", "msl|spirv|json|bundle", "What to write", arguments.target,
        {{"msl", Target::msl}, {"spirv", Target::spirv}, {"json", Target::json}, {"bundle", Target::bundle}})
        ->required();
    command.add_option("-o,--output", arguments.output, "Where to write it; standard output by default")
        ->type_name("PATH");
    auto* entry =
        command.add_option("-e,--entry", arguments.selection.entry_point, "The function to compile")->type_name("NAME");
    add_choice<Stage>(command, "--stage", "vertex|geometry|pixel|compute", "The stage to compile",
                      arguments.selection.stage,
                      {{"vertex", Stage::vertex},
                       {"vert", Stage::vertex},
                       {"vs", Stage::vertex},
                       {"geometry", Stage::geometry},
                       {"geom", Stage::geometry},
                       {"gs", Stage::geometry},
                       {"pixel", Stage::pixel},
                       {"fragment", Stage::pixel},
                       {"frag", Stage::pixel},
                       {"ps", Stage::pixel},
                       {"compute", Stage::compute},
                       {"comp", Stage::compute},
                       {"cs", Stage::compute}});
    command.add_option("--technique", arguments.selection.technique, "Compile this technique's shaders")
        ->type_name("NAME")
        ->excludes(entry);
    command.add_option("--pass", arguments.selection.pass, "Compile this pass's shaders")
        ->type_name("NAME|NUMBER")
        ->excludes(entry);
    add_repeated(command, "--link", "FILE", "Link GLSL with another file of its program",
                 [&](const std::string& path) { arguments.linked.push_back(path); });
    command.add_flag("--points", arguments.points, "Keep [[point_size]] in MSL, for drawing points");
    command.add_flag("--canonical", arguments.canonical, "Give the nameless form that a device compiles");
    command.add_option("--depfile", arguments.depfile, "Also write a Make rule that lists the files that were read")
        ->type_name("PATH")
        ->needs("--output");
    command.add_flag("--no-metallib", arguments.no_metallib, "Leave Metal libraries out of a bundle, even with Xcode");
}

void add_device_flags(CLI::App& command, Backend& backend, bool& validate) {
    add_choice<Backend>(command, "--backend", "vulkan|metal3|metal4", "The back end to use", backend,
                        {{"vulkan", Backend::vulkan}, {"metal3", Backend::metal3}, {"metal4", Backend::metal4}});
    command.add_flag("--validate", validate, "Fail on any message from the driver's validation layer");
}

void add_render_flags(CLI::App& command, RenderArguments& arguments) {
    command.add_option("effect", arguments.effect, "An effect file, GLSL, or a bundle of either")
        ->required()
        ->type_name("FILE");
    command.add_option("--image", arguments.image, "The picture to draw")->required()->type_name("IN.png");
    command.add_option("-o,--output", arguments.output, "Where to write the result")->required()->type_name("OUT.png");
    command.add_option("--technique", arguments.technique, "By default Draw, or else the first")->type_name("NAME");
    add_repeated(command, "--set", "NAME=V[,V...]", "Set a uniform; give a matrix row by row",
                 [&](const std::string& text) {
                     const auto [name, list] = split_assignment("--set", text);
                     std::vector<double>& numbers = arguments.values.emplace_back(name, std::vector<double>()).second;
                     for (const std::string& number : CLI::detail::split(list, ','))
                         numbers.push_back(parse_number("--set " + name, number));
                 });
    add_repeated(command, "--texture", "NAME=FILE.png", "Set another texture",
                 [&](const std::string& text) { arguments.textures.push_back(split_assignment("--texture", text)); });
    command.add_flag("--srgb", arguments.srgb, "Decode the pictures from sRGB, and encode the result");
    command.add_flag("--watch", arguments.watch, "Draw again whenever a file is saved, until interrupted");
    add_device_flags(command, arguments.backend, arguments.validate);
}

void add_cache_commands(CLI::App& parent, CacheArguments& arguments) {
    using Action = CacheArguments::Action;
    parent.require_subcommand(1);
    const auto add = [&](const char* name, Action action, const char* help) -> CLI::App& {
        CLI::App& command = *parent.add_subcommand(name, help);
        command.callback([&arguments, action] { arguments.action = action; });
        auto* app = command.add_option("--app", arguments.app, "The program whose cache it is")->type_name("NAME");
        command.add_option("--folder", arguments.folder, "The cache's folder")->type_name("DIR")->excludes(app);
        if (action == Action::stats || action == Action::clear) return command;
        const auto take_title = [&arguments](const std::string& title) { arguments.title = title; };
        command.add_option_function<std::string>("--title", take_title, "One of its titles")->type_name("NAME");
        return command;
    };
    add("stats", Action::stats, "Show what the cache holds").add_flag("--json", arguments.json, "Print it as JSON");
    add("export", Action::export_manifest, "Write a title's recipes as a manifest, to ship")
        .add_option("-o,--output,file", arguments.output, "Where to write it")
        ->required()
        ->type_name("FILE");
    add("import", Action::import_manifest, "Validate manifests, and add their recipes")
        .add_option("manifests", arguments.manifests, "Files from export")
        ->required()
        ->type_name("FILE");
    CLI::App& prewarming = add("prewarm", Action::prewarm, "Compile the recipes for this GPU now");
    prewarming.add_option("manifests", arguments.manifests, "Files to import first")->type_name("FILE");
    add_device_flags(prewarming, arguments.backend, arguments.validate);
    add("clear", Action::clear, "Remove the cache's files");
}

void add_diff_flags(CLI::App& command, DiffArguments& arguments) {
    command.add_option("first", arguments.first, "The original picture")->required()->type_name("A.png");
    command.add_option("second", arguments.second, "The picture to compare with it")->required()->type_name("B.png");
    command.add_option("-o,--output", arguments.heat_map, "Where to write a heat map")->type_name("HEAT.png");
    const auto add_limit = [&](const std::string& flag, const std::string& help, double most, auto& limit) {
        const auto take = [=, &limit](const std::string& text) {
            const double number = parse_number(flag, text);
            if (!(number >= 0 && number <= most))
                throw CLI::ValidationError(flag, fmt::format("expected a number from 0 to {}, not '{}'", most, text));
            limit = number;
        };
        command.add_option_function<std::string>(flag, take, help)->type_name("NUMBER");
    };
    add_limit("--tolerance", "Let each channel differ by this many 255ths", 255, arguments.tolerance);
    add_limit("--min-psnr", "Judge by PSNR instead: pass at this many decibels", 200, arguments.least_psnr);
    command.add_flag("--json", arguments.json, "Print the results as JSON");
}

void add_doctor_flags(CLI::App& command, DoctorArguments& arguments) {
    add_device_flags(command, arguments.backend, arguments.validate);
    command.add_option("--adapter", arguments.adapter, "Part of the name of the GPU to use")->type_name("NAME");
    command.add_option("--only", arguments.only, "Run only the checks whose names hold this")->type_name("TEXT");
    command.add_option("--report", arguments.report, "Also write the results and the system's versions, as JSON")
        ->type_name("FILE");
    command.add_option("--child", arguments.child_folder)->group("");  // An empty group hides it from the help.
}

void add_launch_flags(CLI::App& command, LaunchArguments& arguments) {
    add_choice<std::string>(command, "--backend", "vulkan|metal3|metal4", "The back end to use", arguments.backend,
                            {{"vulkan", "vulkan"}, {"metal3", "metal3"}, {"metal4", "metal4"}});
    command.add_flag("--report", arguments.report, "At exit, print the late frames, what stalled and what would help");
    command.add_flag("--validate", arguments.validate, "Print the messages of the driver's validation layer");
    command.add_option("program", "The program, then its arguments")->type_name("PROGRAM [ARGS]");
}

/// How many words are Planish's. The rest are the launched program's, and the parser must not see them: it would take
/// their flags for its own, and split one such as "[a,b]".
int count_own_words(int count, char** words) {
    if (count < 2 || std::string_view(words[1]) != "launch") return count;
    for (int i = 2; i < count; ++i) {
        const std::string_view word = words[i];
        if (word == "--" || !word.starts_with('-')) return i;
        if (word == "--backend") ++i;
    }
    return count;
}

int launch_program(LaunchArguments arguments, std::span<char*> words) {
    if (!words.empty() && std::string_view(words[0]) == "--") words = words.subspan(1);
    if (words.empty()) return report({ErrorCode::invalid_argument, "name a program to launch; see --help"});
    arguments.command.assign(words.begin(), words.end());
    const LaunchFailure failure = launch(arguments);
    print_to_stderr(describe(failure.error));
    return failure.status;
}

int run(int count, char** words) {
    CLI::App app("Runs OpenGL programs, and translates and checks HLSL, effect files, GLSL and SPIR-V.", "planish");
    app.set_version_flag("--version", "planish " PLANISH_VERSION);
    app.require_subcommand(0, 1);

    SourceDesc desc;
    CompileArguments compile_arguments;
    CheckArguments check_arguments;
    RenderArguments render_arguments;
    DiffArguments diff_arguments;
    DoctorArguments doctor_arguments{.program = words[0]};
    CacheArguments cache_arguments;
    LaunchArguments launch_arguments;
    CLI::App& launching = *app.add_subcommand("launch", "Run a program, and its children, on Planish's OpenGL");
    CLI::App& compiling =
        *app.add_subcommand("compile", "Translate a shader to MSL, SPIR-V or a bundle, or describe it in JSON");
    CLI::App& checking = *app.add_subcommand("check", "Report what porting files and folders of shaders will take");
    CLI::App& rendering = *app.add_subcommand("render", "Draw a PNG through an effect");
    CLI::App& comparing = *app.add_subcommand("diff", "Compare two PNGs, with PSNR and a heat map");
    CLI::App& examining =
        *app.add_subcommand("doctor", "Check each back end against known answers, and time its compiler");
    CLI::App& caching = *app.add_subcommand("cache", "Inspect, ship, prewarm or clear a program's pipeline cache");
    add_launch_flags(launching, launch_arguments);
    add_cache_commands(caching, cache_arguments);
    add_doctor_flags(examining, doctor_arguments);
    add_compile_flags(compiling, compile_arguments);
    checking.add_option("paths", check_arguments.paths, "Files, and folders to search")->required()->type_name("PATH");
    checking.add_flag("--json", check_arguments.json, "Print the results as JSON");
    checking.add_flag("--validate", check_arguments.validate, "Also run SPIRV-Tools' validator on each translation");
    add_render_flags(rendering, render_arguments);
    add_diff_flags(comparing, diff_arguments);
    for (CLI::App* command : {&compiling, &checking, &rendering}) add_source_flags(*command, desc);

    const int own_words = count_own_words(count, words);
    try {
        app.parse(own_words, words);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        return report({ErrorCode::invalid_argument, fmt::format("{}; see --help", error.what())});
    }

    if (launching) return launch_program(launch_arguments, {words + own_words, words + count});
    if (examining) return exit_status(doctor(doctor_arguments));
    if (caching) return exit_status(cache(cache_arguments));
    if (checking) return exit_status(check(check_arguments, desc));
    if (comparing) return exit_status(diff(diff_arguments));
    if (compiling) return exit_status(compile(compile_arguments, desc));
    if (rendering) return exit_status(render(render_arguments, desc));
    print_to_stderr(app.help());
    return exit_usage;
}

}  // namespace
}  // namespace planish::cli

int main(int count, char** words) {
    try {
        return planish::cli::run(count, words);
    } catch (const std::bad_alloc&) {
        return planish::cli::report({planish::ErrorCode::out_of_memory, "there is not enough memory"});
    }
}
