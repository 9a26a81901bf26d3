// Attributes in square brackets, on functions and statements.
#include <algorithm>

#include "base/text.h"
#include "compiler/hlsl/parser.h"

namespace planish::compiler::hlsl {
namespace {

// clang-format off
constexpr std::string_view known_attributes[] = {
    // On functions.
    "clipplanes", "domain", "earlydepthstencil", "instance", "maxtessfactor", "maxvertexcount", "noinline",
    "numthreads", "outputcontrolpoints", "outputtopology", "partitioning", "patchconstantfunc", "RootSignature",
    "shader",
    // On statements.
    "allow_uav_condition", "branch", "call", "fastopt", "flatten", "forcecase", "loop", "unroll",
    // On variables.
    "constant_id", "option",
};
// clang-format on

bool is_known_attribute(std::string_view name) {
    return std::any_of(std::begin(known_attributes), std::end(known_attributes),
                       [&](std::string_view known) { return equal_ignoring_case(known, name); });
}

std::string unknown_attribute_message(std::string_view name) {
    NearestName nearest(name);
    for (const std::string_view known : known_attributes) nearest.consider(known);
    return nearest.suggest_after(fmt::format("the attribute [{}] is unknown, and has no effect", name));
}

std::array<uint32_t, 3> thread_counts(Exprs arguments, Location location) {
    std::array<uint32_t, 3> threads{};
    require_arguments("numthreads", arguments.size(), 3, 3, location);
    for (size_t axis = 0; axis < 3; ++axis) {
        const Expr* count = arguments[axis];
        const uint32_t most = axis == 2 ? 64 : 1024;
        if (!count->values || !count->type->is(Type::Kind::scalar) || is_float(count->type->scalar) ||
            count->values[0] < 1 || count->values[0] > most) {
            fail(count->location, "this thread count must be a constant integer from 1 to {}", most);
        }
        threads[axis] = static_cast<uint32_t>(count->values[0]);
    }
    if (threads[0] * threads[1] * threads[2] > 1024) fail(location, "a group has at most 1024 threads");
    return threads;
}

}  // namespace

/// Returns only those that are known.
Parser::Attributes Parser::parse_attributes() {
    Attributes attributes;
    while (accept(Tok::open_bracket)) {
        const bool doubled = accept(Tok::open_bracket);
        Token name = expect_name("an attribute");
        if (accept(Tok::scope)) name = expect_name("an attribute");
        Attribute attribute{name.text(), name.location};
        if (at(Tok::open_paren)) {
            const auto is = [&](std::string_view known) { return equal_ignoring_case(attribute.name, known); };
            const bool counts = is("numthreads") || is("maxvertexcount") || is("instance");
            const Restore statics(check_.reads_defaults, counts ? Checker::Defaults::statics : Checker::Defaults::none);
            attribute.arguments = parse_arguments();
        }
        for (int i = 0; i <= doubled; ++i) expect(Tok::close_bracket);
        if (!is_known_attribute(attribute.name)) {
            program_.warn(name.location, unknown_attribute_message(attribute.name));
            continue;
        }
        for (const Attribute& earlier : attributes) {
            if (equal_ignoring_case(earlier.name, name.text())) fail(name.location, "[{}] is given twice", name.text());
        }
        attributes.push_back(std::move(attribute));
    }
    return attributes;
}

/// What an earlier declaration has said stands.
void Parser::apply_attributes(Function& function, const Attributes& attributes) {
    for (const Attribute& attribute : attributes) {
        const auto is = [&](std::string_view name) { return equal_ignoring_case(attribute.name, name); };
        if (is("earlydepthstencil")) function.early_depth_stencil = true;
        if (is("maxvertexcount") || is("instance")) {
            require_arguments(attribute.name, attribute.arguments.size(), 1, 1, attribute.location);
            const Expr*& count = is("instance") ? function.instance_count : function.max_vertex_count;
            if (!count) count = attribute.arguments[0];
        }
        if (is("domain") || is("patchconstantfunc") || is("outputcontrolpoints"))
            function.foreign_stage = Feature::tessellation;
        if (is("clipplanes") && function.clip_planes.empty()) function.clip_planes = clip_planes(attribute);
        if (!is("numthreads") || function.threads[0] || function.bad_threads) continue;

        try {
            function.threads = thread_counts(attribute.arguments, attribute.location);
        } catch (const Failure& failure) {
            function.bad_threads = &program_.bad_threads.emplace_back(failure);
        }
    }
}

Exprs Parser::clip_planes(const Attribute& attribute) {
    constexpr size_t most_planes = 6;
    require_arguments("clipplanes", attribute.arguments.size(), 0, most_planes, attribute.location);
    for (const Expr* plane : attribute.arguments) {
        const Expr* root = plane;
        while (root->kind == ExprKind::member || (root->kind == ExprKind::index && root->operands[1]->values))
            root = root->operands[0];
        const bool is_uniform = root->kind == ExprKind::variable && root->variable->storage == Storage::uniform;
        if (!same(plane->type, vector_type(Scalar::float32, 4)) || (!is_uniform && !plane->values))
            fail(plane->location, "a clip plane is a float4 in a constant buffer");
    }
    return program_.arena.copy(attribute.arguments);
}

void Parser::apply_attributes(Stmt& statement, const Attributes& attributes) {
    for (const Attribute& attribute : attributes) {
        const auto is = [&](std::string_view name) { return equal_ignoring_case(attribute.name, name); };
        const Hint hint = is("unroll") || is("flatten")                 ? Hint::expand
                          : is("loop") || is("fastopt") || is("branch") ? Hint::keep
                                                                        : Hint::none;
        if (hint == Hint::none) continue;
        if (statement.hint != Hint::none && statement.hint != hint)
            fail(attribute.location, "[{}] contradicts the attribute before it", attribute.name);
        statement.hint = hint;
        if (!is("unroll") || attribute.arguments.empty()) continue;
        const Expr* count = attribute.arguments[0];
        if (count->values && count->type->is_single() && count->values[0] >= 1) {
            statement.most_iterations = static_cast<uint32_t>(std::min<double>(count->values[0], UINT32_MAX));
        }
    }
}

}  // namespace planish::compiler::hlsl
