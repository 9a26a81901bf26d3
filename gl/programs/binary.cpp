#include "programs/binary.h"

#include <cstring>

#include "api/entry_point.h"
#include "api/rows.h"
#include "programs/arguments.h"
#include "programs/program.h"

namespace planish::gl {
namespace {

constexpr GLenum binary_format = 0x504C;  // "PL"
constexpr std::string_view binary_signature = "Planish program 1\n";

/// FNV-1a.
uint32_t checksum_of(std::string_view bytes) {
    uint32_t hash = 2166136261U;
    for (const char byte : bytes) hash = (hash ^ static_cast<uint8_t>(byte)) * 16777619U;
    return hash;
}

struct BinaryWriter {
    void number(size_t value) {
        const auto word = static_cast<uint32_t>(value);
        bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
    }
    void text(std::string_view value) {
        number(value.size());
        bytes += value;
    }
    void locations(const std::vector<NamedLocation>& all) {
        number(all.size());
        for (const NamedLocation& one : all) {
            text(one.name);
            number(one.location);
            number(one.index);
        }
    }

    std::string bytes;
};

/// Past the end it gives zeros and empty texts, and is no longer `sound`.
struct BinaryReader {
    std::string_view take(size_t count) {
        sound = sound && count <= rest.size();
        const std::string_view taken = rest.substr(0, sound ? count : 0);
        rest.remove_prefix(taken.size());
        return taken;
    }
    uint32_t number() {
        uint32_t word = 0;
        take(sizeof word).copy(reinterpret_cast<char*>(&word), sizeof word);
        return word;
    }
    uint32_t number_below(size_t limit) {
        const uint32_t word = number();
        sound = sound && word < limit;
        return sound ? word : 0;
    }
    /// Each item takes at least a word.
    uint32_t count() { return number_below(rest.size() / sizeof(uint32_t)); }
    std::string text() { return std::string(take(number())); }
    std::vector<NamedLocation> locations(uint32_t limit) {
        std::vector<NamedLocation> all(count());
        for (NamedLocation& one : all) one = {text(), number_below(limit), number_below(2)};
        return all;
    }

    std::string_view rest;
    bool sound = true;
};

std::optional<ProgramRecipe> decode_binary(const Dialect& dialect, std::string_view bytes) {
    BinaryReader in{bytes};
    if (in.take(binary_signature.size()) != binary_signature) return {};
    if (const uint32_t checksum = in.number(); checksum != checksum_of(in.rest)) return {};
    ProgramRecipe recipe{dialect};
    recipe.sources.resize(in.count());
    for (ShaderText& source : recipe.sources)
        source = {static_cast<Stage>(in.number_below(std::size(stage_names))),
                  std::make_shared<std::string>(in.text())};
    LinkSettings& settings = recipe.settings;
    settings.attributes = in.locations(max_generic_attributes);
    settings.outputs = in.locations(max_targets);
    settings.feedback_varyings.resize(in.count());
    for (std::string& varying : settings.feedback_varyings) varying = in.text();
    settings.separate_feedback = in.number() != 0;
    settings.separable = in.number() != 0;
    return in.sound && in.rest.empty() ? std::optional(std::move(recipe)) : std::nullopt;
}

void get_program_binary(Context& gl, GLuint name, GLsizei room, GLsizei* length, GLenum* format, void* binary) {
    program_named(gl, name);
    require(room >= 0, GL_INVALID_VALUE, "the buffer's size {} is negative", room);
    return_value(length, 0);
    const std::string bytes = encode_binary(executable_named(gl, name).recipe);
    require(binary && bytes.size() <= static_cast<size_t>(room), GL_INVALID_OPERATION,
            "the binary takes {} bytes; ask for GL_PROGRAM_BINARY_LENGTH first", bytes.size());
    std::memcpy(binary, bytes.data(), bytes.size());
    return_value(length, static_cast<GLsizei>(bytes.size()));
    return_value(format, binary_format);
}

void load_program_binary(Context& gl, GLuint name, GLenum format, const void* binary, GLsizei length) {
    ProgramObject& program = program_named(gl, name);
    require(length >= 0, GL_INVALID_VALUE, "length {} is negative", length);
    std::optional<ProgramRecipe> recipe;
    if (format == binary_format && binary)
        recipe = decode_binary(dialect_of(gl), {static_cast<const char*>(binary), static_cast<size_t>(length)});
    if (recipe) {
        recipe->settings.binary_retrievable = program.settings.binary_retrievable;
        recipe->label = program.description();
    }
    const auto load = [device = gl.device, recipe]() -> LinkResult {
        if (!recipe) return {nullptr, "error: the binary is damaged, or is not Planish's; link from the sources\n"};
        return finish_link(device, *recipe, link_recipe(*recipe));
    };
    program.start_link(gl, load, recipe ? recipe->source_bytes() : 0);
    if (recipe) {
        program.settings.separable = recipe->settings.separable;
        program.settings.separate_feedback = recipe->settings.separate_feedback;
        program.settings.feedback_varyings = recipe->settings.feedback_varyings;
    }
    // A program that has kept another driver's binary may look only at the status of the link.
    if (format != binary_format) fail_enum(format, "format of program binaries that this driver has");
}

const Table<EntryPoint> binary_calls = {
    GL_ENTRY(glGetProgramBinary, get_program_binary),
    GL_ENTRY(glProgramBinary, load_program_binary),
};

const Table<StateQuery> binary_queries = {
    GL_STATE(GL_NUM_PROGRAM_BINARY_FORMATS, any, 1),
    GL_STATE(GL_PROGRAM_BINARY_FORMATS, any, binary_format),
};

}  // namespace

std::string encode_binary(const ProgramRecipe& recipe) {
    BinaryWriter body;
    body.number(recipe.sources.size());
    for (const ShaderText& source : recipe.sources) {
        body.number(static_cast<size_t>(source.stage));
        body.text(*source.text);
    }
    const LinkSettings& settings = recipe.settings;
    body.locations(settings.attributes);
    body.locations(settings.outputs);
    body.number(settings.feedback_varyings.size());
    for (const std::string& varying : settings.feedback_varyings) body.text(varying);
    body.number(settings.separate_feedback);
    body.number(settings.separable);

    BinaryWriter whole{std::string(binary_signature)};
    whole.number(checksum_of(body.bytes));
    return whole.bytes + body.bytes;
}

}  // namespace planish::gl
