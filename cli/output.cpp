#include "output.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>

namespace planish::cli {
namespace {

/// Unlike std::filesystem::canonical, it follows a link to a file that is not there yet.
std::filesystem::path follow_links(std::filesystem::path path) {
    constexpr int most_links = 40;  // Linux's limit, past which it reports a loop.
    std::error_code error;
    for (int links = 0; links < most_links && std::filesystem::is_symlink(path, error); ++links)
        path = path.parent_path() / std::filesystem::read_symlink(path, error);
    return path;
}

// These return false with the cause in errno.

bool write_all(int file, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t written = write(file, bytes.data(), bytes.size());
        if (written < 0) return false;
        bytes.remove_prefix(static_cast<size_t>(written));
    }
    return true;
}

bool write_and_close(int file, std::string_view bytes) {
    if (file < 0) return false;
    const bool written = write_all(file, bytes);
    return close(file) == 0 && written;
}

bool replace_file(const std::string& link_or_file, mode_t mode, std::string_view bytes) {
    const std::filesystem::path path = follow_links(link_or_file);
    std::string beside = path.parent_path() / ".planish-XXXXXX";
    const int file = mkstemp(beside.data());
    if (file < 0) return false;
    fchmod(file, mode);  // Some file systems have no modes.
    if (write_and_close(file, bytes) && std::rename(beside.c_str(), path.c_str()) == 0) return true;
    const int cause = errno;
    unlink(beside.c_str());
    errno = cause;
    return false;
}

bool write_to(const std::string& path, std::string_view bytes) {
    if (path == "-") return write_all(STDOUT_FILENO, bytes);
    struct stat existing {};
    if (stat(path.c_str(), &existing) != 0) {
        const mode_t mask = umask(0);
        umask(mask);
        return errno == ENOENT && replace_file(path, 0666 & ~mask, bytes);
    }
    // /dev/stdout may lead to a file that the shell has opened, perhaps to append to it.
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
        struct stat opened {};
        if (fstat(stream, &opened) == 0 && opened.st_dev == existing.st_dev && opened.st_ino == existing.st_ino)
            return write_all(stream, bytes);
    }
    if (!S_ISREG(existing.st_mode)) return write_and_close(open(path.c_str(), O_WRONLY), bytes);
    return access(path.c_str(), W_OK) == 0 && replace_file(path, existing.st_mode & 0777, bytes);
}

}  // namespace

void print_to_stderr(const std::string& text) {
    write_all(STDERR_FILENO, text + '\n');
}

void print_warnings(std::span<const Diagnostic> warnings) {
    for (const Diagnostic& warning : warnings) print_to_stderr(to_string(warning));
}

std::string describe(const Error& error) {
    return error.diagnostics.empty() ? fmt::format("planish: {}: {}", to_string(error.code), error.message)
                                     : error.message;
}

Result<void> protect_inputs(const std::vector<std::string>& inputs, const std::string& output) {
    std::error_code error;
    for (const std::string& input : inputs) {
        if (output != "-" && std::filesystem::equivalent(input, output, error))
            return Error{ErrorCode::invalid_argument, fmt::format("the output would replace the source '{}'", input)};
    }
    return {};
}

bool is_same_output(const std::string& first, const std::string& second) {
    if (first == "-" || second == "-") return first == second;
    std::error_code error;
    const auto place = [&](const std::string& path) {
        return std::filesystem::weakly_canonical(std::filesystem::absolute(follow_links(path), error), error);
    };
    return place(first) == place(second) && !error && !std::filesystem::is_other(first, error);
}

Result<void> write_output(const std::string& path, std::string_view bytes) {
    std::signal(SIGXFSZ, SIG_IGN);  // Past a limit on file size, fail and tidy up.
    if (write_to(path, bytes)) return {};
    const std::string cause = std::strerror(errno);
    return Error{ErrorCode::file_unwritable,
                 fmt::format("cannot write {}: {}", path == "-" ? "standard output" : "'" + path + "'", cause)};
}

}  // namespace planish::cli
