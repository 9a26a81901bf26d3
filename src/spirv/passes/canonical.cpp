#include "spirv/passes/canonical.h"

#include "spirv/passes/canonical/steps.h"

namespace planish::spirv {

CanonicalForm make_canonical(const Module& module, const Reflection& reflection) {
    // Dead code can hide a constant that hides more dead code. The limit keeps the time linear.
    constexpr int most_rounds = 32;
    canonical::Graph graph(module);
    for (int round = 1;; ++round) {
        const bool flow_changed = canonical::simplify_flow(graph);
        if (round == most_rounds) break;
        const bool may_find_more = canonical::drop_dead_code(graph);
        if (!canonical::drop_unread_members(graph) && !may_find_more && !flow_changed) break;
    }
    canonical::schedule(graph);
    CanonicalForm form;
    canonical::renumber_interface(graph, reflection, form);
    form.module = canonical::flatten(graph);
    return form;
}

Module renumber_ids(const Module& module) {
    return canonical::flatten(canonical::Graph(module));
}

}  // namespace planish::spirv
