#include "shader_test/piglit_uniforms.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <stdexcept>

namespace planish::shader_test {
namespace {

/// Which element of `member` the name is, or -1.
int element_named(const ProgramResource& member, std::string_view name) {
    if (member.name == name) return 0;
    if (!member.name.ends_with("[0]")) return -1;
    const std::string_view stem = std::string_view(member.name).substr(0, member.name.size() - 3);
    if (stem == name) return 0;
    const bool is_element = name.starts_with(stem) && name.rfind('[') == stem.size();
    return is_element ? std::stoi(std::string(name.substr(stem.size() + 1))) : -1;
}

}  // namespace

void PiglitUniforms::read(std::string_view command) {
    std::istringstream words{std::string(command.substr(0, command.find('#')))};
    std::string type, name;
    words >> type >> name;
    Value value{name, type.starts_with('i') || type.starts_with('u'),
                type.starts_with("mat") ? type.back() - size_t{'0'} : 0};
    for (std::string word; words >> word && (word == "inf" || word.find_first_of("+-.0123456789") == 0);) {
        // As in piglit, an integer stops at a decimal point, and a float in hexadecimal is its bits.
        const auto integer = static_cast<int32_t>(std::strtoll(word.c_str(), nullptr, 0));
        value.integers.push_back(integer);
        value.reals.push_back(word.starts_with("0x") ? std::bit_cast<float>(integer)
                                                     : std::strtof(word.c_str(), nullptr));
    }
    // Numbers past those of the type are ignored.
    const size_t first_extent = type.find_first_of("234");
    const size_t count =
        first_extent == type.npos ? 1 : (type[first_extent] - size_t{'0'}) * std::max<size_t>(value.rows, 1);
    value.integers.resize(count);
    value.reals.resize(count);
    std::erase_if(values_, [&](const Value& earlier) { return earlier.name == name; });
    values_.push_back(std::move(value));
}

void PiglitUniforms::set_loose(Program& program) const {
    for (const Value& value : values_)
        program.set(value.name, value.is_integer ? Numbers(value.integers) : Numbers(value.reals));
}

std::map<std::string, std::vector<std::byte>> PiglitUniforms::fill_blocks(const ProgramReflection& reflection) const {
    const std::vector<ProgramResource> resources = program_resources(reflection);
    std::vector<const ProgramResource*> blocks;
    std::map<std::string, std::vector<std::byte>> contents;
    for (const ProgramResource& resource : resources) {
        if (resource.interface != ProgramInterface::uniform_block) continue;
        blocks.push_back(&resource);
        contents[resource.name].resize(resource.buffer_data_size);
    }
    for (const ProgramResource& member : resources) {
        if (member.interface != ProgramInterface::uniform || member.block_index < 0) continue;
        std::vector<std::byte>& bytes = contents[blocks.at(member.block_index)->name];
        for (const Value& value : values_) {
            const int element = element_named(member, value.name);
            for (size_t i = 0; element >= 0 && i < value.reals.size(); ++i) {
                const size_t column = value.rows ? i / value.rows : 0, row = value.rows ? i % value.rows : i;
                const size_t within = member.row_major ? row * member.matrix_stride + 4 * column
                                                       : column * member.matrix_stride + 4 * row;
                const size_t offset = member.offset + element * member.array_stride + within;
                if (offset + 4 > bytes.size()) throw std::runtime_error(value.name + " lies outside its block");
                const int32_t bits = value.is_integer ? value.integers[i] : std::bit_cast<int32_t>(value.reals[i]);
                std::memcpy(&bytes[offset], &bits, sizeof bits);
            }
        }
    }
    return contents;
}

std::map<std::string, uint32_t> PiglitUniforms::units() const {
    std::map<std::string, uint32_t> units;
    for (const Value& value : values_) {
        if (value.is_integer && value.integers.size() == 1) units[value.name] = value.integers[0];
    }
    return units;
}

}  // namespace planish::shader_test
