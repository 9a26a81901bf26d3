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

    /// One word of a buffer, at `index + offset`.
    struct Store {
        uint32_t use = 0, offset = 0;
        Value index = fixed::zero, value = fixed::zero, condition = fixed::truth;
    };

    Graph graph;
    std::vector<Port> inputs;  ///< By the `port` of Graph::input.
    std::vector<Output> outputs;
    Value discard = fixed::zero;
    std::vector<Store> stores;  ///< In the order of the code.
    /// What the immediates of texture and buffer operations refer to, dead ones too.
    std::vector<TextureUse> textures;
    std::vector<ResourceElement> buffers, written_buffers;
    bool bounded = true;  ///< False if a loop was cut short for want of uniforms.
};

/// Throws a Refusal past a limit.
Program encode(const Dataflow& dataflow);

/// A preshader that has the graph's guards and nothing else.
Preshader encode_guards(const Graph& graph);

}  // namespace planish::interpreter
