#include "interpreter/bytecode/encode.h"

#include <algorithm>
#include <map>

#include "interpreter/bytecode/schedule.h"
#include "interpreter/lower/refusal.h"

namespace planish::interpreter {
namespace {

/// Adds the steps that compute the guards and `wanted`, and returns the preshader's index for each value of the graph.
std::vector<uint16_t> add_steps(const Graph& graph, std::vector<Value> wanted, Preshader& preshader) {
    wanted.insert(wanted.end(), graph.guards().begin(), graph.guards().end());
    wanted.push_back(fixed::zero);
    const std::vector<uint8_t> live = find_live(graph, wanted);
    std::vector<uint16_t> indices(graph.size());
    uint16_t count = 0;
    for (Value value = 0; value < graph.size(); ++value) {
        if (!live[value] || graph[value].rate != Rate::constant) continue;
        indices[value] = count++;
        preshader.constants.push_back(graph[value].bits);
    }
    for (Value value = 0; value < graph.size(); ++value) {
        const Node& node = graph[value];
        if (!live[value] || node.rate == Rate::constant) continue;
        indices[value] = count++;
        Preshader::Step step{node.op,
                             {indices[node.operands[0]], indices[node.operands[1]], indices[node.operands[2]]}};
        if (node.op == Op::uniform) {
            step.operands[1] = node.immediate() & 0xFFFF;
            step.operands[2] = node.immediate() >> 16;
        }
        preshader.steps.push_back(step);
    }
    for (const Value guard : graph.guards()) preshader.guards.push_back({indices[guard], graph[guard].bits != 0});
    return indices;
}

/// Gives out the lowest free registers, so that a short program touches few cache lines.
class RegisterPool {
public:
    /// Takes register `first + n` for each bit n of the mask, and returns `first`.
    uint32_t take(uint32_t mask) {
        for (uint32_t first = 0; first + 4 <= limits::registers; ++first) {
            uint32_t lane = 0;
            while (lane < 4 && !((mask >> lane & 1) && taken_[first + lane])) ++lane;
            if (lane < 4) continue;
            for (lane = 0; lane < 4; ++lane) taken_[first + lane] |= mask >> lane & 1;
            end_ = std::max<uint32_t>(end_, first + std::bit_width(mask));
            return first;
        }
        refuse_heavy("it needs more than {} registers", limits::registers);
    }

    void release(uint8_t number) { taken_[number] = false; }
    uint32_t end() const { return end_; }

private:
    uint32_t end_ = 1;
    std::array<bool, limits::registers> taken_{true};
};

class Encoder {
public:
    explicit Encoder(const Dataflow& dataflow)
        : dataflow_(dataflow), graph_(dataflow.graph), registers_(graph_.size()) {}

    Program run() {
        program_.discards = graph_.known(dataflow_.discard) != 0U;
        std::vector<Value> roots;
        if (program_.discards) roots.push_back(dataflow_.discard);
        for (const Dataflow::Output& output : dataflow_.outputs) {
            std::copy_if(output.values.begin(), output.values.end(), std::back_inserter(roots),
                         [](Value value) { return value != none; });
        }
        for (const Dataflow::Store& store : dataflow_.stores)
            roots.insert(roots.end(), {store.index, store.value, store.condition});
        code_ = schedule(graph_, roots);
        routes_ = route(code_, roots, graph_.size());

        place_inputs();
        program_.instructions = static_cast<uint32_t>(code_.size());
        add_rows(1 + program_.instructions + static_cast<uint32_t>(dataflow_.stores.size()));
        for (uint32_t at = 0; at < code_.size(); ++at) encode_instruction(at);
        words()[0] = 1 + program_.instructions;
        if (program_.discards) words()[1] = registers_[dataflow_.discard];
        place_stores();
        place_outputs();
        place_tables();
        program_.registers = pool_.end();

        const std::vector<uint16_t> indices = add_steps(graph_, patched_, program_.preshader);
        for (Preshader::Patch& patch : program_.preshader.patches) patch.value = indices[patch.value];
        return std::move(program_);
    }

private:
    std::vector<uint32_t>& words() { return program_.preshader.words; }
    static uint32_t first_word(uint32_t instruction) { return 4 * (1 + instruction); }

    /// Returns the first of them.
    uint32_t add_rows(uint32_t count, bool with_words = true) {
        if (count > limits::rows - rows_)
            refuse_heavy("its code and the arrays that it indexes pass {} KiB", limits::rows / 64);
        if (with_words) words().resize(size_t{4} * (rows_ + count));
        return std::exchange(rows_, rows_ + count);
    }

    void place_inputs() {
        std::vector<Port> ports = dataflow_.inputs;
        for (Value value = 0; value < graph_.size(); ++value) {
            if (graph_[value].op != Op::input || !routes_.last_reads[value]) continue;
            const uint32_t scalar = graph_[value].immediate();
            registers_[value] = static_cast<uint8_t>(pool_.take(1));
            ports[scalar / 4].registers |= uint32_t{registers_[value]} << 8 * (scalar % 4);
        }
        std::erase_if(ports, [](const Port& port) { return !port.registers; });
        program_.inputs = std::move(ports);
    }

    void place_stores() {
        uint32_t row = 1 + program_.instructions;
        for (const Dataflow::Store& store : dataflow_.stores) {
            uint32_t* const fields = &words()[size_t{4} * row++];
            fields[0] = registers_[store.index] | registers_[store.value] << 8 | registers_[store.condition] << 16;
            fields[1] = store.use;
            fields[2] = store.offset;
        }
        words()[2] = row;
        program_.written_buffers = dataflow_.written_buffers;
    }

    void place_outputs() {
        for (const Dataflow::Output& output : dataflow_.outputs) {
            Port& port = program_.outputs.emplace_back(output.port);
            for (uint32_t i = 0; i < 4; ++i) {
                if (output.values[i] != none) port.registers |= uint32_t{registers_[output.values[i]]} << 8 * i;
            }
        }
    }

    void put_value(uint32_t word, Value value) {
        words()[word] = graph_[value].bits;
        if (graph_[value].rate == Rate::constant) return;
        program_.preshader.patches.push_back({static_cast<uint16_t>(word), static_cast<uint16_t>(value)});
        patched_.push_back(value);
    }

    void encode_operand(uint32_t at, uint32_t operand) {
        const Scheduled::Lanes& lanes = code_[at].operands[operand];
        const uint32_t chosen = routes_.modes[at][operand], word = first_word(at) + 1 + operand;
        words()[first_word(at)] |= chosen << (head::modes + operand * mode::bits);
        if (chosen & mode::registers) {
            for (uint32_t lane = 0; lane < 4; ++lane) {
                words()[word] |= uint32_t{registers_[lanes[lane]]} << 8 * lane;
                if (routes_.last_reads[lanes[lane]] == at + 1) pool_.release(registers_[lanes[lane]]);
            }
        } else if (chosen == mode::row) {
            const auto [entry, fresh] = vector_rows_.try_emplace(lanes);
            if (fresh) entry->second = add_rows(1);
            for (uint32_t lane = 0; fresh && lane < 4; ++lane) put_value(4 * entry->second + lane, lanes[lane]);
            words()[word] = entry->second;
        } else if (!chosen) {
            put_value(word, lanes[0]);
        }
    }

    void encode_instruction(uint32_t at) {
        const Scheduled& instruction = code_[at];
        const OpFacts& facts = facts_of(instruction.op);
        for (uint32_t i = 0; i < facts.operands; ++i) encode_operand(at, i);
        if (facts.operands < 3) words()[first_word(at) + 3] = renumber(instruction);

        const Scheduled::Lanes& results = instruction.results;
        uint32_t stores = 0;
        for (uint32_t lane = 0; lane < 4; ++lane) {
            if (routes_.last_reads[results[lane]] && (!lane || results[lane] != results[lane - 1])) stores |= 1 << lane;
        }
        const uint32_t first = pool_.take(stores);
        for (uint32_t lane = 0; lane < 4; ++lane) {
            if (stores >> lane & 1) registers_[results[lane]] = static_cast<uint8_t>(first + lane);
        }
        words()[first_word(at)] |= static_cast<uint32_t>(instruction.op) << head::op |
                                   uint32_t{routes_.holds[at]} << head::holds | stores << head::stores |
                                   first << head::destination;
        program_.cost += facts.weight;
    }

    /// The immediate, with only live resources counted.
    uint32_t renumber(const Scheduled& instruction) {
        const uint32_t immediate = instruction.immediate;
        if (instruction.op == Op::load || instruction.op == Op::buffer_words)
            return immediate < limits::buffers ? index_in(program_.buffers, dataflow_.buffers[immediate]) : immediate;
        if (instruction.op != Op::texture) return immediate;
        constexpr uint32_t op_field = (1U << texture_field::use) - 1;
        constexpr uint32_t use_field = (1U << texture_field::carried_offset) - 1 - op_field;
        const uint32_t use =
            index_in(program_.textures, dataflow_.textures[(immediate & use_field) >> texture_field::use]);
        program_.textures[use].ops |= 1U << (immediate & op_field);
        if (immediate >> texture_field::carried_offset)
            program_.textures[use].offset_ops |= 1U << (immediate & op_field);
        return (immediate & ~use_field) | use << texture_field::use;
    }

    /// Tables of values follow the code, and copies of constant buffers follow them.
    void place_tables() {
        std::vector<uint32_t> placed, first_rows;
        for (const bool copied : {false, true}) {
            for (uint32_t at = 0; at < code_.size(); ++at) {
                if (code_[at].op != Op::table) continue;
                const Table& table = graph_.table(code_[at].immediate);
                if ((table.resource != none) != copied) continue;
                const uint32_t index = index_in(placed, code_[at].immediate);
                if (index == first_rows.size()) first_rows.push_back(add_table(table));
                words()[first_word(at) + 3] = first_rows[index] | (table.rows - 1) << 16;
            }
        }
    }

    /// Returns its first row.
    uint32_t add_table(const Table& table) {
        const uint32_t row = add_rows(table.rows, table.resource == none);
        if (table.resource != none) program_.preshader.copies.push_back({table.resource, 16 * table.rows});
        for (uint32_t i = 0; i < table.values.size(); ++i) put_value(4 * row + i, table.values[i]);
        return row;
    }

    const Dataflow& dataflow_;
    const Graph& graph_;
    Program program_;
    std::vector<Scheduled> code_;
    Routes routes_;
    uint32_t rows_ = 0;
    std::map<Scheduled::Lanes, uint32_t> vector_rows_;
    std::vector<uint8_t> registers_;
    std::vector<Value> patched_;
    RegisterPool pool_;
};

}  // namespace

Program encode(const Dataflow& dataflow) {
    return Encoder(dataflow).run();
}

Preshader encode_guards(const Graph& graph) {
    Preshader preshader;
    add_steps(graph, {}, preshader);
    return preshader;
}

}  // namespace planish::interpreter
