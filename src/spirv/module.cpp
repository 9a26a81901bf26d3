#include "spirv/module.h"

#include "base/huge_pages.h"

namespace planish::spirv {
namespace {

constexpr size_t header_words = 5;

/// Where an instruction belongs, unless it follows the first OpFunction.
Section& section_of(Module& module, spv::Op op) {
    switch (op) {
    case spv::OpCapability: return module.capabilities;
    case spv::OpExtension: return module.extensions;
    case spv::OpExtInstImport: return module.imports;
    case spv::OpMemoryModel: return module.memory_model;
    case spv::OpEntryPoint: return module.entry_points;
    case spv::OpExecutionMode:
    case spv::OpExecutionModeId: return module.modes;
    case spv::OpFunction: return module.code;
    case spv::OpModuleProcessed: return module.names;
    case spv::OpDecorateId:
    case spv::OpDecorateString:
    case spv::OpMemberDecorateString: return module.annotations;
    default:
        if (is_among(op, spv::OpSourceContinued, spv::OpString)) return module.names;
        return is_among(op, spv::OpDecorate, spv::OpGroupMemberDecorate) ? module.annotations : module.globals;
    }
}

}  // namespace

std::string_view Words::text() const {
    const std::string_view bytes(reinterpret_cast<const char*>(data()), size_bytes());
    return bytes.substr(0, bytes.find('\0'));
}

std::vector<uint32_t> words_of(std::string_view text) {
    std::vector<uint32_t> words(text.size() / 4 + 1);
    std::copy(text.begin(), text.end(), reinterpret_cast<char*>(words.data()));
    return words;
}

void Section::reserve(size_t words) {
    if (words <= capacity_) return;
    std::unique_ptr<uint32_t[]> room(new uint32_t[words]);
    std::copy_n(words_.get(), size_, room.get());
    words_ = std::move(room);
    capacity_ = words;
}

void Section::swap(Section& other) noexcept {
    std::swap(words_, other.words_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
}

void Section::erase_if(const std::function<bool(const Instruction&)>& is_erased) {
    Section kept;
    kept.reserve(size_);
    for (const Instruction one : *this) {
        if (!is_erased(one)) kept.add(one);
    }
    swap(kept);
}

bool Module::has(spv::Capability capability) const {
    return capabilities.any([&](Instruction one) { return one[0] == capability; });
}

Id Module::entry_function() const {
    return entry_points.words().empty() ? throw Malformed() : (*entry_points.begin())[1];
}

void Module::drop(const std::function<bool(const Instruction&)>& is_dropped) {
    std::vector<bool> dropped(bound);
    for (const auto section : all_sections) {
        (this->*section).erase_if([&](const Instruction& one) {
            const bool goes = is_dropped(one);
            if (goes && one.result) dropped[one.result] = true;
            return goes;
        });
    }
    const auto is_gone = [&](Id id) { return id < bound && dropped[id]; };
    names.erase_if([&](const Instruction& one) {
        return (one.op == spv::OpName || one.op == spv::OpMemberName) && is_gone(one[0]);
    });
    annotations.erase_if([&](const Instruction& one) { return !one.result && is_gone(one[0]); });
    drop_from_interfaces(is_gone);
}

void Module::drop_from_interfaces(const std::function<bool(Id)>& is_dropped) {
    for (const Instruction one : std::exchange(entry_points, {})) {
        const Words listed = one.interface();
        std::vector<Id> kept;
        std::remove_copy_if(listed.begin(), listed.end(), std::back_inserter(kept), is_dropped);
        entry_points.add({.op = one.op, .operands = one.operands.first(one.operands.size() - listed.size())}, kept);
    }
}

std::optional<Module> read(std::span<const uint32_t> words) {
    ++read_count;
    if (words.size() <= header_words || words[0] != spv::MagicNumber || words[3] > max_bound) return {};
    Module module{.version = words[1], .generator = words[2], .bound = words[3]};
    std::vector<uint8_t> defined(module.bound);
    // Instructions are copied in runs, each of which goes to one section.
    Section* section = &module.capabilities;
    size_t run = header_words;
    for (size_t at = header_words; at < words.size(); at += words[at] >> spv::WordCountShift) {
        const Form& form = form_of(words[at] & spv::OpCodeMask);
        const size_t count = words[at] >> spv::WordCountShift;
        if (count > words.size() - at || count < 1U + form.has_type + form.has_result + form.fewest_operands) return {};
        const Instruction one = Instruction::at(&words[at]);
        if (form.has_result && (!one.result || one.result >= module.bound || std::exchange(defined[one.result], 1)))
            return {};
        if (one.op == spv::OpEntryPoint && one.operands.from(2).text().size() / 4 + 3 > one.operands.size()) return {};
        if (section == &module.code || section == &section_of(module, one.op)) continue;
        section->add_words(words.subspan(run, at - run));
        section = &section_of(module, one.op);
        run = at;
    }
    section->add_words(words.subspan(run));
    return module;
}

std::vector<uint32_t> write(const Module& module) {
    size_t size = header_words;
    for (const auto section : all_sections) size += (module.*section).words().size();
    std::vector<uint32_t> words;
    words.reserve(size);
    prefer_huge_pages(words.data(), size * sizeof(uint32_t));
    words.insert(words.end(), {spv::MagicNumber, module.version, module.generator, module.bound, 0});
    for (const auto section : all_sections)
        words.insert(words.end(), (module.*section).words().begin(), (module.*section).words().end());
    return words;
}

}  // namespace planish::spirv
