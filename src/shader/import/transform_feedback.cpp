#include "shader/import/transform_feedback.h"

#include <algorithm>
#include <set>

#include "shader/stream_sources.h"
#include "spirv/ports.h"

namespace planish::spirv {
namespace {

class FeedbackReader {
public:
    explicit FeedbackReader(const Module& module) : module_(module) {}

    StreamOutput run() {
        std::span<const Port> ports = ports_.list();
        for (const Id variable : index_.variables(spv::StorageClassOutput)) {
            const Id type = index_.pointee(variable);
            const uint32_t words = count_words(type);
            if (is_block(index_.element(type))) {
                add_blocks(variable, ports.first(words));
            } else {
                add({variable}, ports.first(words));
            }
            ports = ports.subspan(words);
        }
        return std::move(output_);
    }

private:
    /// A variable, or a member of one of its blocks. Each block of an array has the next buffer.
    struct Captured {
        Id variable = 0;
        std::optional<uint32_t> member;
        uint32_t block = 0;
    };

    bool is_block(Id type) const {
        return module_.annotations.any([&](const Instruction& one) {
            return one.op == spv::OpDecorate && one[0] == type && one[1] == spv::DecorationBlock;
        });
    }

    uint32_t count_words(Id id) const {
        const Instruction type = index_[id];
        if (type.op == spv::OpTypeArray) return index_.length(id) * count_words(type[0]);
        if (type.op == spv::OpTypeVector || type.op == spv::OpTypeMatrix) return type[1] * count_words(type[0]);
        if (type.op != spv::OpTypeStruct) return 1;
        uint32_t words = 0;
        for (const Id member : type.operands) words += count_words(member);
        return words;
    }

    /// A member's own decoration, or else its variable's.
    const uint32_t* find(const Captured& captured, spv::Decoration kind) const {
        const Id block = index_.element(index_.pointee(captured.variable));
        for (const Instruction one : module_.annotations) {
            if (one.op == spv::OpMemberDecorate && one[0] == block && one[1] == captured.member && one[2] == kind)
                return &one[3];
        }
        return index_.decoration(captured.variable, kind);
    }

    void add_blocks(Id variable, std::span<const Port> ports) {
        const Instruction type = index_[index_.element(index_.pointee(variable))];
        for (uint32_t block = 0; !ports.empty(); ++block) {
            for (uint32_t member = 0; member < type.operands.size(); ++member) {
                const uint32_t words = count_words(type[member]);
                add({variable, member, block}, ports.first(words));
                ports = ports.subspan(words);
            }
        }
    }

    void add(const Captured& captured, std::span<const Port> ports) {
        const uint32_t *offset = find(captured, spv::DecorationOffset), *stream = find(captured, spv::DecorationStream);
        const uint32_t* first_buffer = find(captured, spv::DecorationXfbBuffer);
        const uint32_t* stride = find(captured, spv::DecorationXfbStride);
        if (!first_buffer || !offset) return;
        const uint64_t buffer = uint64_t{*first_buffer} + captured.block;
        if (buffer >= max_stream_buffers || !stride || (stream && *stream >= max_vertex_streams)) throw Malformed();
        output_.strides[buffer] = *stride;
        StreamElement word{.components = 1,
                           .buffer = static_cast<uint8_t>(buffer),
                           .stream = static_cast<uint8_t>(stream ? *stream : 0),
                           .offset = *offset};
        for (size_t i = 0; i < ports.size(); ++i, word.offset += 4) {
            const Port& port = ports[i];
            const auto* source = std::ranges::find(stream_built_ins, port.built_in);
            if (source == std::end(stream_built_ins)) throw Malformed();
            if (i > 0 && port.location == ports[i - 1].location && output_.elements.back().components < 4) {
                ++output_.elements.back().components;
                continue;
            }
            word.source = static_cast<StreamSource>(source - stream_built_ins);
            word.location = word.source == StreamSource::location ? port.location : 0;
            word.first_component = static_cast<uint8_t>(port.component);
            output_.elements.push_back(word);
        }
    }

    const Module& module_;
    const Index index_{module_};
    const Ports ports_{module_, index_, spv::StorageClassOutput};
    StreamOutput output_;
};

/// The output variables and their blocks.
std::set<Id> find_outputs(const Module& module) {
    const Index index(module);
    std::set<Id> outputs;
    for (const Id variable : index.variables(spv::StorageClassOutput))
        outputs.insert({variable, index.element(index.pointee(variable))});
    return outputs;
}

}  // namespace

StreamOutput take_transform_feedback(Module& module) {
    if (!module.has(spv::CapabilityTransformFeedback)) return {};
    const auto is_feedback_mode = [](const Instruction& one) { return one[1] == spv::ExecutionModeXfb; };
    StreamOutput output = module.modes.any(is_feedback_mode) ? FeedbackReader(module).run() : StreamOutput{};

    const std::set<Id> outputs = find_outputs(module);
    module.modes.erase_if(is_feedback_mode);
    module.capabilities.erase_if([](const Instruction& one) { return one[0] == spv::CapabilityTransformFeedback; });
    module.annotations.erase_if([&](const Instruction& one) {
        const spv::Decoration kind = decoration_of(one);
        return kind == spv::DecorationXfbBuffer || kind == spv::DecorationXfbStride ||
               (kind == spv::DecorationOffset && outputs.contains(one[0]));
    });
    return output;
}

}  // namespace planish::spirv
