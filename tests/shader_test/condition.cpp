#include "shader_test/condition.h"

#include <cmath>

namespace planish::shader_test {
namespace {

constexpr int max_condition_depth = 32;

constexpr std::pair<std::string_view, Compare> relations[] = {
    {"<=", Compare::less_equal}, {">=", Compare::greater_equal}, {"==", Compare::equal}, {"!=", Compare::not_equal},
    {"<", Compare::less},        {">", Compare::greater},        {"=", Compare::equal},
};

bool read_alternatives(Scanner& in, Model model, int depth);

bool read_term(Scanner& in, Model model, int depth) {
    if (depth > max_condition_depth) in.fail("a simpler condition");
    if (in.accept("!")) return !read_term(in, model, depth + 1);
    if (in.accept("(")) return read_alternatives(in, model, depth + 1);
    const std::string_view name = in.word();
    if (name.empty()) in.fail("a condition");
    if (name == "sm") return read_model_comparison(in, model);
    for (const auto& relation : relations) {
        if (in.accept(relation.first)) in.word();  // A driver's version.
    }
    return name == "d3d11";
}

/// Reads up to and including the closing parenthesis.
bool read_alternatives(Scanner& in, Model model, int depth) {
    bool any = false;
    do {
        bool all = true;
        do {
            all &= read_term(in, model, depth);
        } while (in.accept("&&") || in.accept("&") || in.accept(","));
        any |= all;
    } while (in.accept("||") || in.accept("|"));
    in.expect(")");
    return any;
}

}  // namespace

bool read_model_comparison(Scanner& in, Model model) {
    const Compare relation = in.choose(relations, "a comparison");
    const float bound = std::round(in.real() * 10);
    const auto value = static_cast<float>(model);
    switch (relation) {
    case Compare::less: return value < bound;
    case Compare::less_equal: return value <= bound;
    case Compare::greater: return value > bound;
    case Compare::greater_equal: return value >= bound;
    case Compare::equal: return value == bound;
    default: return value != bound;
    }
}

bool read_condition(Scanner& in, Model model) {
    return !in.accept("(") || read_alternatives(in, model, 0);
}

}  // namespace planish::shader_test
