#include "effect/state_block.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace planish::effect {
namespace {

constexpr std::string_view channel_names[] = {"RED", "GREEN", "BLUE", "ALPHA"};

/// Calls `visit` with each run of characters between separators.
template <typename Visit>
void for_each_word(std::string_view text, std::string_view separators, Visit visit) {
    for (size_t start = text.find_first_not_of(separators); start < text.size();) {
        const size_t end = text.find_first_of(separators, start);
        visit(text.substr(start, end - start));
        start = text.find_first_not_of(separators, end);
    }
}

}  // namespace

bool is_same_keyword(std::string_view a, std::string_view b) {
    const auto plain = [](std::string_view name) {
        std::string text = to_upper(name);
        std::erase(text, '_');
        return text;
    };
    return plain(a) == plain(b);
}

const Parameter* find_parameter(const Declarations& file, std::string_view name) {
    const auto found = std::find_if(file.parameters.begin(), file.parameters.end(),
                                    [&](const Parameter& parameter) { return parameter.name == name; });
    return found == file.parameters.end() ? nullptr : &*found;
}

std::vector<const Parameter*> parameters_in(const Declarations& file, std::string_view text) {
    std::vector<const Parameter*> named;
    for_each_word(text, " ()[]<>.,+-*/%!?:&|^~=", [&](std::string_view word) {
        if (const Parameter* parameter = find_parameter(file, word)) named.push_back(parameter);
    });
    return named;
}

bool StateBlock::is_set_in_file(std::string_view name) const {
    const auto is_it = [&](const State& state) { return equal_ignoring_case(state.name, name); };
    return std::any_of(file_.parameters.begin(), file_.parameters.end(), [&](const Parameter& object) {
        return std::any_of(object.states.begin(), object.states.end(), is_it);
    });
}

const State* StateBlock::find(std::string_view name, uint32_t index) {
    known_.push_back(name);
    const auto found = std::find_if(states_.rbegin(), states_.rend(), [&](const State& state) {
        return state.index == index && !state.values.empty() && equal_ignoring_case(state.name, name);
    });
    if (found == states_.rend()) return nullptr;
    ++hits_;
    return &*found;
}

double StateBlock::number(std::string_view name, double fallback, uint32_t index) {
    const State* state = find(name, index);
    return state ? number(*state, 0) : fallback;
}

double StateBlock::number(const State& state, size_t argument) {
    const Value& value = state.values[argument];
    if (!value.numbers.empty() && !std::isnan(value.numbers[0])) return value.numbers[0];
    if (is_same_keyword(value.text, "TRUE")) return 1;
    if (!is_same_keyword(value.text, "FALSE")) reject_value(state, value, {});
    return 0;
}

uint32_t StateBlock::bits(std::string_view name, uint32_t fallback, uint32_t index) {
    const State* state = find(name, index);
    return state ? bits(*state, 0) : fallback;
}

uint32_t StateBlock::bits(const State& state, size_t argument) {
    uint32_t channels = 0;
    bool only_channels = true;
    for_each_word(state.values[argument].text, " |()", [&](std::string_view word) {
        const auto* found = std::find(std::begin(channel_names), std::end(channel_names), to_upper(word));
        only_channels = only_channels && found != std::end(channel_names);
        channels |= 1U << (found - std::begin(channel_names));
    });
    if (channels && only_channels) return channels;
    return static_cast<uint32_t>(
        static_cast<int64_t>(std::clamp<double>(number(state, argument), INT32_MIN, UINT32_MAX)));
}

std::array<double, 4> StateBlock::color(const State& state, size_t argument, bool packed) {
    const std::vector<double>& numbers = state.values[argument].numbers;
    if (numbers.size() >= 3) return {numbers[0], numbers[1], numbers[2], numbers.size() > 3 ? numbers[3] : 0};
    if (!packed) {
        const double all = number(state, argument);
        return {all, all, all, all};
    }
    const uint32_t argb = bits(state, argument);
    const auto channel = [&](int shift) { return (argb >> shift & 0xFF) / 255.0; };
    return {channel(16), channel(8), channel(0), channel(24)};
}

void StateBlock::ignore(std::string_view names) {
    for_each_word(names, " ", [&](std::string_view name) { known_.push_back(name); });
}

void StateBlock::fail(ErrorCode code, const std::string& message) {
    fail(Error{code, owner_ + ": " + message});
}

void StateBlock::fail(Error error) {
    if (!error_) error_ = std::move(error);
}

void StateBlock::reject_value(const State& state, const Value& value, std::span<const std::string_view> keywords) {
    if (!parameters_in(file_, value.text).empty()) {
        return fail(ErrorCode::unsupported_feature,
                    fmt::format("{} depends on '{}', and states must be constants; set this one on the context",
                                state.name, value.text));
    }
    std::string wanted = keywords.empty() ? "a constant number" : "one of";
    for (const std::string_view keyword : keywords) wanted += fmt::format(" {}", keyword);
    fail(ErrorCode::invalid_shader, fmt::format("{} cannot be '{}'; it is {}", state.name, value.text, wanted));
}

Result<void> StateBlock::finish() {
    for (const State& state : states_) {
        const auto is_it = [&](std::string_view name) { return equal_ignoring_case(name, state.name); };
        if (error_ || std::any_of(known_.begin(), known_.end(), is_it)) continue;
        NearestName nearest(state.name);
        for (const std::string_view name : known_) nearest.consider(name);
        fail(ErrorCode::invalid_shader, nearest.suggest_after(fmt::format("there is no state named '{}'", state.name)));
    }
    if (error_) return *error_;
    return {};
}

}  // namespace planish::effect
