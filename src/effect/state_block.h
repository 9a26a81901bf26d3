#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "planish/reflection.h"
#include "planish/resources.h"
#include "planish/result.h"

namespace planish::effect {

/// A value of a state: its name in an effect file, Direct3D's number for it, and what it means here.
template <typename T>
struct Keyword {
    std::string_view name;
    uint32_t number;
    T value;
};

inline constexpr Keyword<Compare> comparisons[] = {
    {"NEVER", 1, Compare::never},
    {"LESS", 2, Compare::less},
    {"EQUAL", 3, Compare::equal},
    {"LESS_EQUAL", 4, Compare::less_equal},
    {"GREATER", 5, Compare::greater},
    {"NOT_EQUAL", 6, Compare::not_equal},
    {"GREATER_EQUAL", 7, Compare::greater_equal},
    {"ALWAYS", 8, Compare::always},
};

/// Ignores case and underscores, so that Direct3D 9's INVSRCALPHA is Direct3D 10's INV_SRC_ALPHA.
bool is_same_keyword(std::string_view a, std::string_view b);

const Parameter* find_parameter(const Declarations& file, std::string_view name);

/// The parameters that the text of a state's value names.
std::vector<const Parameter*> parameters_in(const Declarations& file, std::string_view text);

/// Answers questions about the states of a block or pass, and keeps the first fault that it meets.
class StateBlock {
public:
    /// `owner` begins each message: "sampler 'linear'".
    StateBlock(const Declarations& file, std::span<const State> states, std::string owner)
        : file_(file), states_(states), owner_(std::move(owner)) {}

    /// The last assignment to a state, or null. Asking makes `name` a state that this kind of block knows.
    const State* find(std::string_view name, uint32_t index = 0);

    /// Whether any state object of the file sets it.
    bool is_set_in_file(std::string_view name) const;

    /// How many times a question has found a state that was set.
    size_t hits() const { return hits_; }

    double number(std::string_view name, double fallback, uint32_t index = 0);
    double number(const State& state, size_t argument);
    bool flag(std::string_view name, bool fallback, uint32_t index = 0) { return number(name, fallback, index) != 0; }

    /// A number's low 32 bits, or Direct3D 9's `RED | GREEN`.
    uint32_t bits(std::string_view name, uint32_t fallback, uint32_t index = 0);
    uint32_t bits(const State& state, size_t argument);

    /// Four numbers, or one: a D3DCOLOR if `packed`, and otherwise the value of every channel.
    std::array<double, 4> color(const State& state, size_t argument, bool packed);

    template <typename T, size_t Count>
    T choice(std::string_view name, const Keyword<T> (&keywords)[Count], T fallback, uint32_t index = 0) {
        const State* state = find(name, index);
        if (!state) return fallback;
        const Value& value = state->values[0];
        std::vector<std::string_view> names;
        for (const Keyword<T>& keyword : keywords) {
            if (is_same_keyword(value.text, keyword.name)) return keyword.value;
            if (value.numbers.size() == 1 && value.numbers[0] == keyword.number) return keyword.value;
            names.push_back(keyword.name);
        }
        reject_value(*state, value, names);
        return fallback;
    }

    /// Takes a list of names, split by spaces, as states that may be set and change nothing.
    void ignore(std::string_view names);

    void fail(ErrorCode code, const std::string& message);
    void fail(Error error);

    /// The first fault, counting a state that nobody has asked about.
    Result<void> finish();

private:
    void reject_value(const State& state, const Value& value, std::span<const std::string_view> keywords);

    const Declarations& file_;
    std::span<const State> states_;
    std::string owner_;
    std::vector<std::string_view> known_;
    size_t hits_ = 0;
    std::optional<Error> error_;
};

}  // namespace planish::effect
