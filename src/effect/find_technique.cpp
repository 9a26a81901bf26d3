#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "planish/effect.h"

namespace planish {
namespace {

template <typename Named>
const Named* find_named(const std::vector<Named>& all, std::string_view name) {
    const auto found = std::find_if(all.begin(), all.end(), [&](const Named& one) { return one.name == name; });
    return found == all.end() ? nullptr : &*found;
}

/// "did you mean 'Draw'?" or, failing that, the names to choose from.
template <typename Named>
std::string alternatives(const std::vector<Named>& all, std::string_view wanted) {
    NearestName nearest(wanted);
    std::string listed;
    for (const Named& one : all) {
        if (one.name.empty()) continue;
        nearest.consider(one.name);
        listed += (listed.empty() ? "there is " : ", ") + one.name;
    }
    if (!nearest.best().empty()) return nearest.suggestion();
    return listed.empty() ? "none has a name" : listed;
}

}  // namespace

Result<const Technique*> find_technique(const Declarations& file, std::string_view name) {
    if (file.techniques.empty()) return Error{ErrorCode::unknown_technique, "the file has no technique"};
    if (const Technique* found = find_named(file.techniques, name.empty() ? "Draw" : name)) return found;
    if (name.empty()) return &file.techniques.front();
    return Error{ErrorCode::unknown_technique,
                 fmt::format("no technique is named '{}'; {}", name, alternatives(file.techniques, name))};
}

Result<uint32_t> find_pass(const Technique& technique, std::string_view name) {
    if (const Pass* found = find_named(technique.passes, name))
        return static_cast<uint32_t>(found - technique.passes.data());
    return Error{ErrorCode::unknown_technique, fmt::format("technique '{}' has no pass named '{}'; {}", technique.name,
                                                           name, alternatives(technique.passes, name))};
}

}  // namespace planish
