/// From a graph to instructions: dead code goes, scalars are packed four to an instruction, and registers are given
/// out.
#pragma once

#include "interpreter/lower/graph.h"

namespace planish::interpreter {

/// A shader, lowered as far as a graph.
struct Dataflow {
    struct Output {
        Port port;
        std::array<Value, 4> values{none, none, none, none};
    };

    Graph graph;
    std::vector<Port> inputs;  ///< By the `port` of Graph::input.
    std::vector<Output> outputs;
    Value discard = fixed::zero;
    /// What the immediates of texture and buffer operations refer to, dead ones too.
    std::vector<TextureUse> textures;
    std::vector<ResourceElement> buffers;
    bool bounded = true;  ///< False if a loop was cut short for want of uniforms.
};

/// Throws a Refusal past a limit.
Program encode(const Dataflow& dataflow);

/// A preshader that has the graph's guards and nothing else.
Preshader encode_guards(const Graph& graph);

/// The index of an item in a short list, where it is put if it is new.
template <typename T, typename Same = std::equal_to<>>
uint32_t index_in(std::vector<T>& list, const T& item, Same same = {}) {
    uint32_t index = 0;
    while (index < list.size() && !same(list[index], item)) ++index;
    if (index == list.size()) list.push_back(item);
    return index;
}

inline uint32_t index_in(std::vector<TextureUse>& uses, const TextureUse& use) {
    return index_in(uses, use, [](const TextureUse& a, const TextureUse& b) {
        return a.texture == b.texture && a.sampler == b.sampler;
    });
}

}  // namespace planish::interpreter
