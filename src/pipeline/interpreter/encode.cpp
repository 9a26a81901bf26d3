#include "pipeline/interpreter/encode.h"

#include <fmt/core.h>

#include <algorithm>

#include "pipeline/interpreter/refusal.h"
#include "pipeline/interpreter/schedule.h"

namespace planish::pipeline::interpreter {
namespace {

/// Adds the steps that compute the guards and `wanted`, and returns the preshader's index for each value of the graph.
std::vector<uint16_t> add_steps(const Graph& graph, std::vector<Value> wanted, Preshader& preshader) {
    wanted.insert(wanted.end(), graph.guards().begin(), graph.guards().end());
    wanted.push_back(fixed::zero);
    const std::vector<uint32_t> uses = count_uses(graph, wanted);
    std::vector<uint16_t> indices(graph.size());
    uint16_t count = 0;
    for (Value value = 0; value < graph.size(); ++value) {
        if (!uses[value] || graph[value].rate != Rate::constant) continue;
        indices[value] = count++;
        preshader.constants.push_back(graph[value].bits);
    }
    for (Value value = 0; value < graph.size(); ++value) {
        const Node& node = graph[value];
        if (!uses[value] || node.rate != Rate::uniform) continue;
        indices[value] = count++;
        Preshader::Step step{node.op,
                             {indices[node.operands[0]], indices[node.operands[1]], indices[node.operands[2]]}};
        if (node.op == Op::uniform)
            step.operands[1] = node.immediate() & 0xFFFF, step.operands[2] = node.immediate() >> 16;
        preshader.steps.push_back(step);
    }
    for (const Value guard : graph.guards()) preshader.guards.push_back({indices[guard], graph[guard].bits != 0});
    return indices;
}

/// Gives out the lowest free register, so that a short program touches few cache lines.
class RegisterPool {
public:
    uint8_t take() {
        for (size_t i = 0; i < taken_.size(); ++i) {
            const int bit = std::countr_one(taken_[i]);
            if (bit == 64) continue;
            taken_[i] |= uint64_t{1} << bit;
            return static_cast<uint8_t>(64 * i + bit);
        }
        throw Refusal{fmt::format("it keeps more than {} scalars at once", limits::registers - 1), true};
    }

    void release(uint8_t number) { taken_[number / 64] &= ~(uint64_t{1} << number % 64); }

private:
    std::array<uint64_t, limits::registers / 64> taken_{1};
};

class Encoder {
public:
    explicit Encoder(const Dataflow& dataflow)
        : dataflow_(dataflow), graph_(dataflow.graph), last_reads_(graph_.size()), registers_(graph_.size()) {}

    Program run() {
        program_.discards = graph_.known(dataflow_.discard) != 0U;
        std::vector<Value> roots;
        if (program_.discards) roots.push_back(dataflow_.discard);
        for (const Dataflow::Output& output : dataflow_.outputs) {
            std::copy_if(output.values.begin(), output.values.end(), std::back_inserter(roots),
                         [](Value value) { return value != none; });
        }
        code_ = schedule(graph_, roots);
        find_last_reads();
        for (const Value root : roots) last_reads_[root] = none;

        place_inputs();
        const auto end = static_cast<uint32_t>(1 + instruction_rows * code_.size());
        words().resize(4 * end);
        for (uint32_t at = 0; at < code_.size(); ++at) encode_instruction(at);
        words()[0] = end;
        if (program_.discards) words()[1] = registers_[dataflow_.discard];
        place_outputs();
        place_tables();

        const std::vector<uint16_t> indices = add_steps(graph_, patched_, program_.preshader);
        for (Preshader::Patch& patch : program_.preshader.patches) patch.value = indices[patch.value];
        return std::move(program_);
    }

private:
    std::vector<uint32_t>& words() { return program_.preshader.words; }
    static uint32_t first_word(uint32_t instruction) { return 4 * (1 + instruction_rows * instruction); }

    /// Chooses each operand's mode, which tells what must be kept in registers, and until when.
    void find_last_reads() {
        modes_.resize(code_.size());
        Scheduled::Lanes previous{none, none, none, none};
        for (uint32_t at = 0; at < code_.size(); ++at) {
            const Scheduled& instruction = code_[at];
            Scheduled::Lanes results = instruction.results;
            for (uint32_t i = 0; i < 3; ++i) {
                if (!(instruction.in_registers >> i & 1)) continue;
                const Scheduled::Lanes& lanes = instruction.operands[i];
                if (std::equal(lanes.begin(), lanes.begin() + instruction.widths[i], previous.begin())) {
                    modes_[at] |= mode::previous << i * mode::bits;
                    if (lanes != previous) std::fill(results.begin() + instruction.lanes, results.end(), none);
                    continue;
                }
                const bool alike = std::count(lanes.begin(), lanes.end(), lanes[0]) == 4;
                modes_[at] |= (alike ? mode::one_register : mode::four_registers) << i * mode::bits;
                for (const Value value : lanes) last_reads_[value] = at + 1;
            }
            previous = results;
        }
    }

    void place_inputs() {
        std::vector<Port> ports = dataflow_.inputs;
        for (Value value = 0; value < graph_.size(); ++value) {
            if (graph_[value].op != Op::input || !last_reads_[value]) continue;
            const uint32_t scalar = graph_[value].immediate();
            ports[scalar / 4].registers |= uint32_t{registers_[value] = pool_.take()} << 8 * (scalar % 4);
        }
        std::erase_if(ports, [](const Port& port) { return !port.registers; });
        program_.inputs = std::move(ports);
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

    void encode_instruction(uint32_t at) {
        const Scheduled& instruction = code_[at];
        const uint32_t head = first_word(at);
        for (uint32_t i = 0; i < facts_of(instruction.op).operands; ++i) {
            for (uint32_t lane = 0; lane < 4; ++lane) {
                const Value value = instruction.operands[i][lane];
                const uint32_t word = head + 4 * (i + 1) + lane;
                if (!(instruction.in_registers >> i & 1)) {
                    put_value(word, value);
                    continue;
                }
                words()[word] = registers_[value];
                if (last_reads_[value] == at + 1) pool_.release(registers_[value]);
            }
        }
        uint32_t destinations = 0;
        for (uint32_t lane = 0; lane < 4; ++lane) {
            const Value result = instruction.results[lane];
            if (last_reads_[result] && !registers_[result])
                destinations |= uint32_t{registers_[result] = pool_.take()} << 8 * lane;
        }
        const uint32_t store = destinations > 0xFF ? mode::four_registers : destinations ? mode::one_register : 0;
        words()[head] = static_cast<uint32_t>(instruction.op);
        words()[head + 1] = modes_[at] | store << 3 * mode::bits;
        words()[head + 2] = destinations;
        words()[head + 3] = renumber(instruction);
        ++program_.instructions;
        program_.cost += facts_of(instruction.op).weight;
    }

    /// The immediate, with only live resources counted.
    uint32_t renumber(const Scheduled& instruction) {
        const uint32_t immediate = instruction.immediate;
        if (instruction.op == Op::load || instruction.op == Op::buffer_words)
            return index_in(program_.buffers, dataflow_.buffers[immediate]);
        if (instruction.op != Op::texture) return immediate;
        ++program_.texture_instructions;
        constexpr uint32_t op_field = (1U << texture_field::use) - 1;
        constexpr uint32_t use_field = (1U << texture_field::offset) - 1 - op_field;
        const uint32_t use =
            index_in(program_.textures, dataflow_.textures[(immediate & use_field) >> texture_field::use]);
        const auto op = static_cast<TextureOp>(immediate & op_field);
        const bool gathers = op == TextureOp::gather || op == TextureOp::gather_compare;
        program_.textures[use].ops |= 1U << (immediate & op_field);
        if (gathers ? instruction.operands[2] != Scheduled::Lanes{} : immediate >> texture_field::offset != 0)
            program_.textures[use].offset_ops |= 1U << (immediate & op_field);
        return (immediate & ~use_field) | use << texture_field::use;
    }

    /// Tables of values follow the code, and copies of constant buffers follow them.
    void place_tables() {
        uint32_t next_row = words()[0];
        std::vector<uint32_t> placed, first_rows;
        for (const bool copied : {false, true}) {
            for (uint32_t at = 0; at < code_.size(); ++at) {
                if (code_[at].op != Op::table) continue;
                const Table& table = graph_.table(code_[at].immediate);
                if ((table.resource != none) != copied) continue;
                const uint32_t index = index_in(placed, code_[at].immediate);
                if (index == first_rows.size())
                    first_rows.push_back(std::exchange(next_row, add_table(table, next_row)));
                words()[first_word(at) + 3] = first_rows[index] | (table.rows - 1) << 16;
            }
        }
    }

    /// Returns the row after it.
    uint32_t add_table(const Table& table, uint32_t row) {
        if (row + table.rows > limits::rows)
            throw Refusal{fmt::format("its code and the arrays that it indexes pass {} KiB", limits::rows / 64), true};
        if (table.resource != none) program_.preshader.copies.push_back({table.resource, 16 * table.rows});
        words().resize(words().size() + table.values.size());
        for (uint32_t i = 0; i < table.values.size(); ++i) put_value(4 * row + i, table.values[i]);
        return row + table.rows;
    }

    const Dataflow& dataflow_;
    const Graph& graph_;
    Program program_;
    std::vector<Scheduled> code_;
    std::vector<uint32_t> modes_;
    std::vector<uint32_t> last_reads_;  ///< One past the last instruction that reads each value's register.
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

}  // namespace planish::pipeline::interpreter
