/// A SPIR-V module, as every pass takes and gives it, with its reader and its writer.
///
/// Instructions stay packed as they are in a file. So a module is no larger than its file, a copy is a few memcpys, and
/// any number of threads may read one. A file that also uses SPIRV-Cross includes that first: it has its own spirv.hpp.
#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "spirv/grammar.h"

namespace planish::spirv {

using Id = uint32_t;

inline constexpr Id max_bound = 0x3FFFFF;  ///< SPIR-V's universal limit.

/// Thrown by whatever finds that a module breaks a rule of SPIR-V, or has something that a pass cannot follow.
struct Malformed : std::exception {
    const char* what() const noexcept override { return "the SPIR-V is damaged"; }
};

/// Operands, from a list in braces or from any array. It does not own them. Reading past the end throws Malformed.
struct Words : std::span<const uint32_t> {
    using span::span;
    Words(std::span<const uint32_t> words) : span(words) {}
    Words(std::initializer_list<uint32_t> words) : span(words.begin(), words.size()) {}

    const uint32_t& operator[](size_t index) const { return index < size() ? data()[index] : throw Malformed(); }
    Words from(size_t first) const { return first <= size() ? subspan(first) : throw Malformed(); }
    /// The string that they begin with, and the words that follow it.
    std::string_view text() const;
    Words after_text() const { return from(text().size() / 4 + 1); }
};

/// A view of one instruction. It is good until its section grows or shrinks.
struct Instruction {
    spv::Op op = spv::OpNop;
    Id type = 0, result = 0;  ///< Zero if its kind has none.
    Words operands;           ///< Those after the type and the result.

    /// Views the instruction that begins at a word of a Section.
    [[gnu::always_inline]] static Instruction at(const uint32_t* first) {
        const Form& form = form_of(*first & spv::OpCodeMask);
        return {static_cast<spv::Op>(*first & spv::OpCodeMask), form.has_type ? first[1] : 0,
                form.has_result ? first[1 + form.has_type] : 0,
                std::span(first + 1 + form.has_type + form.has_result, first + (*first >> spv::WordCountShift))};
    }

    const uint32_t& operator[](size_t operand) const { return operands[operand]; }
    bool is_variable_in(spv::StorageClass storage) const { return op == spv::OpVariable && operands[0] == storage; }
    /// Of an image or memory access: the mask of its optional operands, or zero.
    uint32_t mask() const {
        return form_of(op).first_literal < operands.size() ? operands[form_of(op).first_literal] : 0;
    }
    /// Of an entry point: the variables that it lists.
    Words interface() const { return operands.from(2).after_text(); }
    void for_each_id(auto visit) const { spirv::for_each_id<const uint32_t>(op, operands, visit); }
};

/// A list of instructions.
class Section {
public:
    struct Iterator {
        using iterator_category = std::input_iterator_tag;
        using difference_type = ptrdiff_t;
        using value_type = Instruction;
        using reference = Instruction;
        using pointer = void;

        Instruction operator*() const { return Instruction::at(first); }
        Iterator& operator++() { return *this = {first + (*first >> spv::WordCountShift)}; }
        bool operator==(const Iterator&) const = default;

        const uint32_t* first = nullptr;
    };

    Section() = default;
    Section(const Section& other) { add_words(other.words()); }
    Section(Section&& other) noexcept { swap(other); }
    Section& operator=(Section other) noexcept {
        swap(other);
        return *this;
    }

    Iterator begin() const { return {words_.get()}; }
    Iterator end() const { return {words_.get() + size_}; }
    std::span<const uint32_t> words() const { return {words_.get(), size_}; }
    bool any(auto test) const { return std::any_of(begin(), end(), test); }
    void reserve(size_t words);

    /// Appends an instruction, whose operands are followed by `more`.
    [[gnu::always_inline]] void add(const Instruction& one, Words more = {}) {
        const Form& form = form_of(one.op);
        const size_t count = 1 + form.has_type + form.has_result + one.operands.size() + more.size();
        if (count > UINT16_MAX || one.operands.size() + more.size() < form.fewest_operands) throw Malformed();
        uint32_t* to = extend(count);
        *to++ = static_cast<uint32_t>(count) << spv::WordCountShift | one.op;
        if (form.has_type) *to++ = one.type;
        if (form.has_result) *to++ = one.result;
        for (const uint32_t word : one.operands) *to++ = word;
        for (const uint32_t word : more) *to++ = word;
    }
    /// Appends the words of whole instructions that the reader or another section has checked.
    void add_words(std::span<const uint32_t> words) { std::copy(words.begin(), words.end(), extend(words.size())); }
    void erase_if(const std::function<bool(const Instruction&)>& is_erased);
    /// Changes an operand of one of its instructions. Views stay good.
    void set(const uint32_t& operand, uint32_t value) { words_[&operand - words_.get()] = value; }

private:
    void swap(Section& other) noexcept;
    /// Unlike a vector's, the room that this makes is not zeroed, and is tested for once for a whole instruction.
    uint32_t* extend(size_t count) {
        // Pages that are never touched cost nothing, whereas each step of growth copies all so far.
        if (size_ + count > capacity_) reserve(4 * size_ + count);
        return words_.get() + std::exchange(size_, size_ + count);
    }

    std::unique_ptr<uint32_t[]> words_;
    size_t size_ = 0, capacity_ = 0;
};

/// The sections are those of the specification's "Logical Layout of a Module".
struct Module {
    uint32_t version = 0x00010300;
    uint32_t generator = 0;
    Id bound = 1;
    Section capabilities, extensions, imports, memory_model, entry_points, modes;
    Section names;  ///< With the other debug information.
    Section annotations;
    Section globals;  ///< Types, constants and variables.
    Section code;     ///< The functions.

    bool has(spv::Capability capability) const;
    /// The function of its first entry point.
    Id entry_function() const;
    /// Drops the instructions for which `is_dropped` holds, called once for each in order. Their results leave the
    /// names, the annotations and the entry points' interfaces.
    void drop(const std::function<bool(const Instruction&)>& is_dropped);
    void drop_from_interfaces(const std::function<bool(Id)>& is_dropped);
    /// From SPIR-V 1.4, an entry point lists every global that it uses, and not only its inputs and outputs.
    bool lists_every_global() const { return version >= 0x00010400; }
};

inline constexpr Section Module::*all_sections[] = {
    &Module::capabilities, &Module::extensions, &Module::imports,     &Module::memory_model, &Module::entry_points,
    &Module::modes,        &Module::names,      &Module::annotations, &Module::globals,      &Module::code};

/// Takes any words. Gives nothing unless each instruction is whole, has the operands that the grammar requires, and has
/// a result of its own below the bound. Whether the module is valid is for validate_spirv to say.
std::optional<Module> read(std::span<const uint32_t> words);
std::vector<uint32_t> write(const Module& module);

/// How often `read` has been called, so that a test can hold a shader to being read once.
inline std::atomic<uint64_t> read_count;

/// A string as operands.
std::vector<uint32_t> words_of(std::string_view text);

}  // namespace planish::spirv
