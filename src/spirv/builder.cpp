#include "spirv/builder.h"

#include <bit>
#include <utility>

#include "spirv/index.h"

namespace planish::spirv {
namespace {

constexpr std::string_view glsl_set_name = "GLSL.std.450";
constexpr size_t max_name_bytes = 1024;

}  // namespace

Builder::Builder(size_t max_words, Refusal refuse) : max_words_(max_words), refuse_(refuse) {
    for (Section* section : {&module_.names, &module_.annotations, &module_.globals}) section->reserve(512);
    require(spv::CapabilityShader);
    glsl_set();
    append(module_.memory_model, {spv::OpMemoryModel, 0, 0, {spv::AddressingModelLogical, spv::MemoryModelGLSL450}});
}

Builder::Builder(const Module& source) : module_{source.version, source.generator, source.bound} {
    for (const auto section : all_sections) {
        if (section != &Module::code) module_.*section = source.*section;
    }
    outermost_.code.reserve(source.code.words().size() * 3);
    for (const Instruction one : source.imports) {
        if (one.operands.text() == glsl_set_name) glsl_ = one.result;
    }
}

void Builder::append(Section& section, const Instruction& one, Words more) {
    if (one.operands.size() + more.size() > UINT16_MAX - 3)
        refuse_("the number of operands of one instruction", UINT16_MAX);
    const size_t before = section.words().size();
    section.add(one, more);
    words_ += section.words().size() - before;
    if (words_ > max_words_) refuse_("the size of the SPIR-V, in words,", max_words_);
}

void Builder::append_text(Section& section, const Instruction& one, std::string_view text) {
    uint32_t packed[max_name_bytes / 4 + 1];  // words_of() would allocate for each name.
    text = text.substr(0, max_name_bytes);
    packed[text.size() / 4] = 0;
    std::copy(text.begin(), text.end(), reinterpret_cast<char*>(packed));
    append(section, one, std::span<const uint32_t>(packed, text.size() / 4 + 1));
}

void Builder::require(spv::Capability capability, std::string_view extension) {
    if (module_.has(capability)) return;
    append(module_.capabilities, {spv::OpCapability, 0, 0, {capability}});
    if (!extension.empty()) append_text(module_.extensions, {spv::OpExtension}, extension);
}

Id Builder::glsl_set() {
    if (glsl_) return glsl_;
    glsl_ = new_id();
    append_text(module_.imports, {spv::OpExtInstImport, 0, glsl_}, glsl_set_name);
    return glsl_;
}

/// The slot of an equal global, or else a free one with its hash filled in, which the caller must take.
Builder::Interned& Builder::find_slot(spv::Op op, Id type, Words operands) {
    if (interned_count_ * 2 > interned_.size()) {
        for (const Interned& moved : std::exchange(interned_, std::vector<Interned>(interned_.size() * 4))) {
            if (!moved.id) continue;
            size_t free = moved.hash & (interned_.size() - 1);
            while (interned_[free].id) free = (free + 1) & (interned_.size() - 1);
            interned_[free] = moved;
        }
    }
    uint32_t hash = op + (type << 8);
    for (const uint32_t word : operands) hash = (std::rotl(hash, 13) ^ word) * 0x9E3779B1U;
    hash ^= hash >> 15;
    size_t slot = hash & (interned_.size() - 1);
    for (; interned_[slot].id; slot = (slot + 1) & (interned_.size() - 1)) {
        if (interned_[slot].hash != hash) continue;
        const Instruction known = Instruction::at(&module_.globals.words()[interned_[slot].position]);
        if (known.op == op && known.type == type && std::ranges::equal(operands, known.operands))
            return interned_[slot];
    }
    ++interned_count_;
    interned_[slot].hash = hash;
    return interned_[slot];
}

Id Builder::intern(spv::Op op, Id type, Words operands) {
    if (interned_.empty()) intern_globals();
    Interned& slot = find_slot(op, type, operands);
    if (slot.id) return slot.id;
    slot.position = static_cast<uint32_t>(module_.globals.words().size());
    slot.id = declare(op, type, operands);
    return slot.id;
}

/// A decoration makes a type or a constant unlike any other.
void Builder::intern_globals() {
    interned_.assign(128, {});
    interned_count_ = 0;
    std::vector<bool> decorated(module_.bound);
    for (const Instruction one : module_.annotations) {
        if (!one.result && one[0] < module_.bound) decorated[one[0]] = true;
    }
    for (auto at = module_.globals.begin(); at != module_.globals.end(); ++at) {
        const Instruction one = *at;
        if (!is_among(one.op, spv::OpTypeVoid, spv::OpConstantNull) || !one.result || decorated[one.result]) continue;
        Interned& slot = find_slot(one.op, one.type, one.operands);
        if (!slot.id) slot = {slot.hash, static_cast<uint32_t>(at.first - module_.globals.words().data()), one.result};
    }
}

Id Builder::real(float value) {
    return constant(spv::OpConstant, type(spv::OpTypeFloat, {32}), {std::bit_cast<uint32_t>(value)});
}

Id Builder::integer(uint32_t value, bool is_signed) {
    return constant(spv::OpConstant, type(spv::OpTypeInt, {32, is_signed}), {value});
}

Id Builder::declare(spv::Op op, Id type, Words operands) {
    const Id id = new_id();
    append(module_.globals, {op, type, id, operands});
    return id;
}

Id Builder::global(spv::StorageClass storage, Id type, Id initializer) {
    if (++global_count_ > UINT16_MAX) refuse_("the number of globals in one shader", UINT16_MAX);
    const uint32_t operands[] = {storage, initializer};
    return declare(spv::OpVariable, pointer(storage, type), std::span(operands, initializer ? 2 : 1));
}

void Builder::redeclare(Id variable, spv::StorageClass storage, Id type) {
    module_.globals.erase_if([&](const Instruction& one) { return one.result == variable; });
    interned_.clear();
    append(module_.globals, {spv::OpVariable, pointer(storage, type), variable, {storage}});
}

void Builder::name(Id target, std::string_view text) {
    append_text(module_.names, {spv::OpName, 0, 0, {target}}, text);
}

void Builder::name(Id structure, uint32_t member, std::string_view text) {
    append_text(module_.names, {spv::OpMemberName, 0, 0, {structure, member}}, text);
}

void Builder::decorate(Id target, spv::Decoration decoration, Words operands) {
    append(module_.annotations, {spv::OpDecorate, 0, 0, {target, decoration}}, operands);
}

void Builder::decorate(Id structure, uint32_t member, spv::Decoration decoration, Words operands) {
    append(module_.annotations, {spv::OpMemberDecorate, 0, 0, {structure, member, decoration}}, operands);
}

Id Builder::begin_function(Body& body, Id result, std::span<Id> parameters) {
    std::vector<Id> signature{result};
    signature.insert(signature.end(), parameters.begin(), parameters.end());
    const Id id = new_id();
    body_ = &body;
    body.head.reserve(64);
    body.code.reserve(512);
    append(body.head,
           {spv::OpFunction, result, id, {spv::FunctionControlMaskNone, type(spv::OpTypeFunction, signature)}});
    for (Id& parameter : parameters) {
        const Id parameter_type = std::exchange(parameter, new_id());
        append(body.head, {spv::OpFunctionParameter, parameter_type, parameter});
    }
    append(body.head, {spv::OpLabel, 0, new_id()});
    return id;
}

void Builder::end_function(Body* outer) {
    act(spv::OpFunctionEnd);
    module_.code.add_words(body_->head.words());
    module_.code.add_words(body_->code.words());
    body_ = outer;
}

Id Builder::local(Id type) {
    const Id id = new_id();
    append(body_->head, {spv::OpVariable, pointer(spv::StorageClassFunction, type), id, {spv::StorageClassFunction}});
    return id;
}

Id Builder::op(spv::Op op, Id type, Words operands, Words more) {
    const Id id = new_id();
    last_result_ = body_->code.words().size() + 2;
    add({op, type, id, operands}, more);
    return id;
}

void Builder::copy_code(const Module& source, const std::function<void()>& before_return,
                        const std::function<bool(const Instruction&)>& replaces) {
    bool in_entry_point = false;
    for (const Instruction one : source.code) {
        if (one.op == spv::OpFunction) in_entry_point = one.result == source.entry_function();
        if (one.op == spv::OpReturn && in_entry_point) before_return();
        if (!replaces || !replaces(one)) add(one);
    }
}

Id Builder::built_in_output(const Index& source, Id variable, spv::BuiltIn built_in) {
    const Instruction block = source[source.pointee(variable)];
    const std::optional<Instruction> member = source.member_decoration(block.result, spv::DecorationBuiltIn, built_in);
    if (!member) return variable;
    const Id type = pointer(spv::StorageClassOutput, block[(*member)[1]]);
    return op(spv::OpAccessChain, type, {variable, integer((*member)[1], true)});
}

void Builder::label(Id id) {
    add({spv::OpLabel, 0, id});
    body_->reachable = true;
}

void Builder::terminate(spv::Op op, Words operands) {
    if (std::exchange(body_->reachable, false)) act(op, operands);
}

void Builder::entry_point(spv::ExecutionModel model, Id function, std::string_view name, Words interface) {
    std::vector<uint32_t> operands = words_of(name.substr(0, max_name_bytes));
    operands.insert(operands.begin(), {model, function});
    append(module_.entry_points, {spv::OpEntryPoint, 0, 0, operands}, interface);
}

void Builder::add_to_interface(Id variable) {
    for (const Instruction one : std::exchange(module_.entry_points, {})) module_.entry_points.add(one, {variable});
}

void Builder::execution_mode(Id function, spv::ExecutionMode mode, Words operands) {
    append(module_.modes, {spv::OpExecutionMode, 0, 0, {function, mode}}, operands);
}

Module Builder::take() {
    // Functions that a pass has added follow the source's.
    if (!outermost_.code.words().empty()) outermost_.code.add_words(std::exchange(module_.code, {}).words());
    if (module_.code.words().empty()) module_.code = std::move(outermost_.code);
    return std::move(module_);
}

}  // namespace planish::spirv
