#include "depfile.h"

#include <filesystem>

namespace planish::cli {
namespace {

std::string escaped_for_make(const std::string& path) {
    std::error_code error;
    std::string text;
    for (const char c : std::filesystem::absolute(path, error).string()) {
        if (c == ' ' || c == '\t' || c == '#') text += '\\';
        if (c == '$') text += '$';
        text += c;
    }
    return text;
}

}  // namespace

std::string make_rule(const std::string& output, const std::vector<std::string>& inputs) {
    std::string rule = escaped_for_make(output) + ':';
    for (const std::string& input : inputs) rule += " \\\n  " + escaped_for_make(input);
    return rule + '\n';
}

}  // namespace planish::cli
