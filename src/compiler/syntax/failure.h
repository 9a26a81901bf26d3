/// Inside the front end a fault is thrown as a Failure. The parser catches it at the next statement or declaration,
/// so one run reports several. The public functions turn whatever is left into an Error.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/syntax/limits.h"
#include "planish/error_code.h"

namespace planish::compiler {

/// A byte of the sources, which SourceMap lays end to end. Zero is nowhere.
using Location = uint32_t;

struct Failure {
    Location location = 0;
    std::string message;
    std::string note;
    ErrorCode code = ErrorCode::invalid_shader;
    bool fatal = false;  ///< A limit was passed, so nothing more is read.
};

/// Several, thrown together.
struct Failures {
    std::vector<Failure> all;
};

[[noreturn]] void fail_with(Location location, std::string message);

template <typename... Arguments>
[[noreturn]] void fail(Location location, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    fail_with(location, fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// "`what` is past the limit of `limit`".
[[noreturn]] void fail_limit(Location location, const char* what, size_t limit);

/// What is valid in its language, but is not supported.
enum class Feature : uint8_t { tessellation, doubles, interfaces, assembly, model_5_1, model_6 };

/// Names the feature and the usual way round it.
Failure unsupported(Location location, Feature feature);

/// Counts one level of recursion for as long as it lives.
class Nested {
public:
    Nested(uint32_t& depth, Location location) : depth_(depth) {
        if (depth >= limits::nesting) fail_limit(location, "the depth of nesting", limits::nesting);
        ++depth;
    }
    Nested(const Nested&) = delete;
    ~Nested() { --depth_; }

private:
    uint32_t& depth_;
};

}  // namespace planish::compiler
