// Runs each check in a process of its own, so that a driver that crashes or hangs loses only that one.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "commands.h"
#include "doctor/check.h"
#include "doctor/results.h"
#include "output.h"
#include "temporary_folder.h"

extern char** environ;

namespace planish::cli {
namespace {

constexpr unsigned seconds_for_a_check = 120;

constexpr std::pair<Backend, const char*> backend_names[] = {
    {Backend::vulkan, "vulkan"}, {Backend::metal3, "metal3"}, {Backend::metal4, "metal4"}};

constexpr Check binding_check{"Metal's binding", check_binding};
constexpr Check device_check{"device", describe_device};

std::vector<Check> checks_for(Backend backend) {
    std::vector<Check> checks;
    const auto add = [&](std::span<const Check> more) { checks.insert(checks.end(), more.begin(), more.end()); };
    add(basic_checks());
    add(emulation_checks());
    if (backend != Backend::vulkan) {
        add(fault_checks());
        add(metal_checks());
    }
    add(stutter_checks());
    checks.push_back({"show a window", show_a_window});
    return checks;
}

std::string result_path(const std::string& folder) {
    return folder + "/result.json";
}

/// The work of a child process.
Result<void> run_one_check(const DoctorArguments& arguments) {
    alarm(seconds_for_a_check);
    std::vector<Check> checks = checks_for(arguments.backend);
    checks.insert(checks.end(), {binding_check, device_check});
    const auto check =
        std::find_if(checks.begin(), checks.end(), [&](const Check& one) { return one.name == arguments.only; });
    if (check == checks.end()) return Error{ErrorCode::invalid_argument, "there is no check '" + arguments.only + "'"};
    Examination examination({.app = "planish",
                             .backend = arguments.backend,
                             .adapter = arguments.adapter,
                             .driver_validation = arguments.validate},
                            arguments.child_folder);
    return write_output(result_path(arguments.child_folder), result_as_json(examination.run(check->run)));
}

/// Why a process did not end well, or nothing.
std::string run_process(std::vector<std::string> words) {
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (std::string& word : words) pointers.push_back(word.data());
    pointers.push_back(nullptr);
    pid_t child = 0;
    if (const int error = posix_spawnp(&child, pointers[0], nullptr, nullptr, pointers.data(), environ))
        return fmt::format("cannot start '{}': {}", words[0], std::strerror(error));
    int status = 0;
    if (waitpid(child, &status, 0) < 0) return fmt::format("cannot wait for it: {}", std::strerror(errno));
    if (WIFEXITED(status)) return WEXITSTATUS(status) ? fmt::format("it exited with {}", WEXITSTATUS(status)) : "";
    if (WTERMSIG(status) == SIGALRM) return fmt::format("it hung for {} seconds", seconds_for_a_check);
    return fmt::format("it crashed: {}", strsignal(WTERMSIG(status)));
}

class Doctor {
public:
    Doctor(const DoctorArguments& arguments, std::string folder) : arguments_(arguments), folder_(std::move(folder)) {}

    /// Prints nothing where there is no Metal.
    void examine_binding() {
        const CheckResult result = run("binding", binding_check, "metal3");
        if (result.verdict != CheckVerdict::not_tried)
            fmt::print("{:<42}{}", binding_check.name, result_as_text(result));
    }

    void examine(Backend backend, const char* name) {
        const CheckResult device = run(name, device_check, name);
        if (device.verdict != CheckVerdict::ok) {
            const char* verdict = device.verdict == CheckVerdict::failed ? "FAILED" : "not available";
            fmt::print("{}: {}: {}\n", name, verdict, device.reason);
            return;
        }
        opened_.emplace_back(name);
        fmt::print("{}:\n{}", name, notes_as_text(device));
        for (const Check& check : checks_for(backend)) {
            if (!is_wanted(check)) continue;
            fmt::print("  {:<40}", check.name);
            fmt::print("{}", result_as_text(run(name, check, name)));
        }
    }

    bool is_wanted(const Check& check) const { return std::strstr(check.name, arguments_.only.c_str()) != nullptr; }

    /// Prints the verdict, and says whether it is a good one.
    bool conclude() const {
        const auto failed = [](const ReportedResult& one) { return one.result.verdict == CheckVerdict::failed; };
        if (std::any_of(results_.begin(), results_.end(), failed)) {
            fmt::print("Some checks failed. Please send us the file that --report writes.\n");
            return false;
        }
        if (opened_.empty()) {
            fmt::print("No back end is available.\n");
            return false;
        }
        fmt::print("Planish works here, on {}.\n", fmt::join(opened_, ", "));
        return true;
    }

    std::string report() const { return doctor_report(results_, std::filesystem::path(folder_).parent_path()); }

private:
    /// The child is this program again, since Apple's frameworks do not work after a fork alone.
    CheckResult run(const char* subject, const Check& check, const char* backend) {
        std::vector<std::string> words{arguments_.program, "doctor", "--backend", backend, "--only", check.name};
        words.push_back("--child=" + folder_);
        if (!arguments_.adapter.empty()) words.push_back("--adapter=" + arguments_.adapter);
        if (arguments_.validate) words.emplace_back("--validate");
        const std::string path = result_path(folder_);
        std::remove(path.c_str());
        std::fflush(stdout);
        const std::string mishap = run_process(std::move(words));

        std::ifstream file(path);
        const std::string json(std::istreambuf_iterator<char>(file), {});
        CheckResult result = result_from_json(json).value_or(CheckResult{CheckVerdict::failed, "it gave no answer"});
        if (!mishap.empty()) {
            result.verdict = CheckVerdict::failed;
            result.reason = mishap;
        }
        results_.push_back({subject, check.name, result});
        return result;
    }

    const DoctorArguments& arguments_;
    std::string folder_;
    std::vector<ReportedResult> results_;
    std::vector<std::string_view> opened_;
};

}  // namespace

Result<bool> doctor(const DoctorArguments& arguments) {
    // Nothing may come from an earlier run, and this would override every device's choice of cache.
    unsetenv("PLANISH_CACHE");
    if (!arguments.child_folder.empty()) {
        const Result<void> done = run_one_check(arguments);
        return done ? Result<bool>(true) : done.error();
    }
    if (arguments.report == "-")
        return Error{ErrorCode::invalid_argument, "standard output is for the checks; give the report a file"};
    std::signal(SIGCHLD, SIG_DFL);  // If the caller ignored it, no child's status could be had.
    const TemporaryFolder folder;
    if (!folder.path()) return folder.path().error();

    Doctor doctor(arguments, *folder.path());
    const std::vector<Check> all = checks_for(arguments.backend);
    if (std::none_of(all.begin(), all.end(), [&](const Check& check) { return doctor.is_wanted(check); }))
        return Error{ErrorCode::invalid_argument, fmt::format("no check has '{}' in its name", arguments.only)};
    if (arguments.backend != Backend::vulkan) doctor.examine_binding();
    for (const auto& [backend, name] : backend_names) {
        if (arguments.backend == Backend::automatic || arguments.backend == backend) doctor.examine(backend, name);
    }
    const bool healthy = doctor.conclude();
    std::fflush(stdout);
    if (arguments.report.empty()) return healthy;
    const Result<void> written = write_output(arguments.report, doctor.report());
    return written ? Result<bool>(healthy) : written.error();
}

}  // namespace planish::cli
