#include "base/file.h"

#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

namespace planish {

Result<std::string> read_file(const std::string& path, size_t limit) {
    const auto failure = [&] {
        return Error{ErrorCode::file_unreadable,
                     "cannot read '" + path + "': " + std::generic_category().message(errno)};
    };
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), &std::fclose);
    if (!file) return failure();
    std::string bytes;
    char block[16384];
    while (bytes.size() <= limit) {
        const size_t count = std::fread(block, 1, sizeof block, file.get());
        bytes.append(block, count);
        if (count < sizeof block) break;
    }
    if (std::ferror(file.get())) return failure();
    return bytes;
}

}  // namespace planish
