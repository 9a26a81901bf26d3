#include "compiler/emit/spirv_builder.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/huge_pages.h"
#include "compiler/syntax/failure.h"

namespace planish::compiler {

SpirvBuilder::SpirvBuilder() : interned_(256) {
    for (auto* section : {&names_, &decorations_, &globals_}) section->reserve(512);
    require(spv::CapabilityShader);
    append_text(preamble_, spv::OpExtInstImport, {glsl_}, "GLSL.std.450");
    append(preamble_, spv::OpMemoryModel, {spv::AddressingModelLogical, spv::MemoryModelGLSL450});
}

void SpirvBuilder::append(std::vector<uint32_t>& section, spv::Op op, Words first, Words second, Words third) {
    const size_t count = 1 + first.size() + second.size() + third.size();
    if (count > UINT16_MAX) fail_limit(0, "the number of operands of one instruction", UINT16_MAX);
    if ((words_ += count) > limits::spirv_words)
        fail_limit(0, "the size of the SPIR-V, in words,", limits::spirv_words);
    section.push_back(static_cast<uint32_t>(count) << spv::WordCountShift | op);
    for (const Words& part : {first, second, third}) {
        for (const uint32_t word : part) section.push_back(word);
    }
}

void SpirvBuilder::append_text(std::vector<uint32_t>& section, spv::Op op, Words before, std::string_view text,
                               Words after) {
    uint32_t packed[limits::name_bytes / 4 + 1];
    text = text.substr(0, limits::name_bytes);
    packed[text.size() / 4] = 0;
    std::copy(text.begin(), text.end(), reinterpret_cast<char*>(packed));
    append(section, op, before, std::span<const uint32_t>(packed, text.size() / 4 + 1), after);
}

void SpirvBuilder::require(spv::Capability capability, std::string_view extension) {
    if (std::count(required_.begin(), required_.end(), capability)) return;
    required_.push_back(capability);
    append(capabilities_, spv::OpCapability, {capability});
    if (!extension.empty()) append_text(extensions_, spv::OpExtension, {}, extension);
}

Id SpirvBuilder::declare(spv::Op op, Id type, Words operands) {
    const Id id = new_id();
    const uint32_t head[] = {type, id};
    append(globals_, op, std::span(head).subspan(type ? 0 : 1), operands);
    return id;
}

Id SpirvBuilder::intern(spv::Op op, Id type, Words operands) {
    uint32_t hash = op + (type << 8);
    for (const uint32_t word : operands) hash = (std::rotl(hash, 13) ^ word) * 0x9E3779B1U;
    hash ^= hash >> 15;
    const size_t head = type ? 3 : 2;
    const uint32_t first_word = static_cast<uint32_t>(head + operands.size()) << spv::WordCountShift | op;
    size_t slot = hash & (interned_.size() - 1);
    for (; interned_[slot].id; slot = (slot + 1) & (interned_.size() - 1)) {
        const uint32_t* known = &globals_[interned_[slot].position];
        if (interned_[slot].hash == hash && known[0] == first_word && (!type || known[1] == type) &&
            std::equal(operands.begin(), operands.end(), known + head)) {
            return interned_[slot].id;
        }
    }
    const auto position = static_cast<uint32_t>(globals_.size());
    const Id id = declare(op, type, operands);
    interned_[slot] = {hash, position, id};
    if (++interned_count_ * 2 > interned_.size()) {
        for (const Interned& moved : std::exchange(interned_, std::vector<Interned>(interned_.size() * 4))) {
            if (!moved.id) continue;
            size_t free = moved.hash & (interned_.size() - 1);
            while (interned_[free].id) free = (free + 1) & (interned_.size() - 1);
            interned_[free] = moved;
        }
    }
    return id;
}

Id SpirvBuilder::global(spv::StorageClass storage, Id type, Id initializer) {
    if (++global_count_ > UINT16_MAX) fail_limit(0, "the number of globals in one shader", UINT16_MAX);
    const uint32_t operands[] = {storage, initializer};
    return declare(spv::OpVariable, pointer(storage, type), std::span(operands, initializer ? 2 : 1));
}

void SpirvBuilder::name(Id target, std::string_view text) {
    append_text(names_, spv::OpName, {target}, text);
}

void SpirvBuilder::name(Id structure, uint32_t member, std::string_view text) {
    append_text(names_, spv::OpMemberName, {structure, member}, text);
}

void SpirvBuilder::decorate(Id target, spv::Decoration decoration, Words operands) {
    append(decorations_, spv::OpDecorate, {target, decoration}, operands);
}

void SpirvBuilder::decorate(Id structure, uint32_t member, spv::Decoration decoration, Words operands) {
    append(decorations_, spv::OpMemberDecorate, {structure, member, decoration}, operands);
}

Id SpirvBuilder::begin_function(Body& body, Id result, std::span<Id> parameters) {
    std::vector<Id> signature{result};
    signature.insert(signature.end(), parameters.begin(), parameters.end());
    const Id id = new_id();
    body_ = &body;
    body.head.reserve(64);
    body.code.reserve(512);
    append(body.head, spv::OpFunction,
           {result, id, spv::FunctionControlMaskNone, type(spv::OpTypeFunction, signature)});
    for (Id& parameter : parameters) {
        const Id parameter_type = std::exchange(parameter, new_id());
        append(body.head, spv::OpFunctionParameter, {parameter_type, parameter});
    }
    append(body.head, spv::OpLabel, {new_id()});
    return id;
}

void SpirvBuilder::end_function(Body* outer) {
    act(spv::OpFunctionEnd);
    constexpr size_t piece_words = 8192;
    if (functions_.empty() || functions_.back().size() > piece_words)
        functions_.emplace_back().reserve(piece_words * 5 / 4);
    std::vector<uint32_t>& piece = functions_.back();
    for (const auto* part : {&body_->head, &body_->code}) piece.insert(piece.end(), part->begin(), part->end());
    body_ = outer;
}

Id SpirvBuilder::local(Id type) {
    const Id id = new_id();
    append(body_->head, spv::OpVariable, {pointer(spv::StorageClassFunction, type), id, spv::StorageClassFunction});
    return id;
}

Id SpirvBuilder::op(spv::Op op, Id type, Words operands, Words more) {
    const Id id = new_id();
    append(body_->code, op, {type, id}, operands, more);
    return id;
}

void SpirvBuilder::label(Id id) {
    act(spv::OpLabel, {id});
    body_->reachable = true;
}

void SpirvBuilder::terminate(spv::Op op, Words operands) {
    if (std::exchange(body_->reachable, false)) act(op, operands);
}

void SpirvBuilder::entry_point(spv::ExecutionModel model, Id function, std::string_view name, Words interface) {
    append_text(preamble_, spv::OpEntryPoint, {model, function}, name, interface);
}

void SpirvBuilder::execution_mode(Id function, spv::ExecutionMode mode, Words operands) {
    append(modes_, spv::OpExecutionMode, {function, mode}, operands);
}

std::vector<uint32_t> SpirvBuilder::finish() const {
    constexpr uint32_t version_1_3 = 0x00010300;
    std::vector<uint32_t> module;
    module.reserve(5 + words_);
    prefer_huge_pages(module.data(), module.capacity() * sizeof(uint32_t));
    module.insert(module.end(), {spv::MagicNumber, version_1_3, 0, next_id_, 0});
    for (const auto* section : {&capabilities_, &extensions_, &preamble_, &modes_, &names_, &decorations_, &globals_}) {
        module.insert(module.end(), section->begin(), section->end());
    }
    for (const auto& piece : functions_) module.insert(module.end(), piece.begin(), piece.end());
    return module;
}

}  // namespace planish::compiler
