#include "compiler/hlsl/stream_declarations.h"

#include <algorithm>

#include "base/text.h"
#include "compiler/emit/signature.h"

namespace planish::compiler::hlsl {
namespace {

/// `text` has no white space.
StreamEntry read_stream_entry(std::string_view text, uint32_t stream, Location location) {
    const auto refuse = [&, whole = text] {
        fail(location, "'{}' is not of the form BUFFER:SEMANTIC.MASK, as in 'COLOR' or '1:TEXCOORD2.zw'", whole);
    };
    StreamEntry entry{.stream = stream};
    if (const size_t colon = text.find(':'); colon != text.npos) {
        if (colon != 1 || text[0] < '0' || text[0] > '9') refuse();
        entry.buffer = text[0] - '0';
        text.remove_prefix(2);
    }
    if (const size_t dot = text.find('.'); dot != text.npos) {
        const std::string_view mask = text.substr(dot + 1);
        const size_t first = std::min(std::string_view("xyzw").find(mask), std::string_view("rgba").find(mask));
        if (mask.empty() || first == text.npos) refuse();
        entry.first_component = static_cast<uint32_t>(first);
        entry.components = static_cast<uint32_t>(mask.size());
        text = text.substr(0, dot);
    }
    if (equal_ignoring_case(text, "$SKIP")) {
        if (!entry.components) entry.components = 4;
        return entry;
    }
    const SignatureElement named = split_semantic(text);
    if (named.semantic.empty()) refuse();
    entry.semantic = named.semantic;
    entry.index = named.index;
    return entry;
}

}  // namespace

StreamOutputDesc read_stream_declarations(std::span<const Value> arguments, Location location) {
    StreamOutputDesc desc;
    for (uint32_t stream = 0; stream < std::min<size_t>(arguments.size(), max_vertex_streams); ++stream) {
        std::string text = arguments[stream].text;
        if (text == "NULL" || text == "0") continue;
        std::erase_if(text, [](char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; });
        for (std::string_view rest = text; !rest.empty();) {
            const std::string_view entry = rest.substr(0, rest.find(';'));
            rest.remove_prefix(std::min(entry.size() + 1, rest.size()));
            if (!entry.empty()) desc.entries.push_back(read_stream_entry(entry, stream, location));
        }
    }
    if (desc.entries.empty()) fail(location, "'ConstructGSWithSO' needs a string that names an output");
    if (arguments.size() <= max_vertex_streams) return desc;

    const std::vector<double>& drawn = arguments.back().numbers;
    const bool is_stream = drawn.size() == 1 && drawn[0] >= 0 && drawn[0] < max_vertex_streams;
    const bool is_none = drawn.size() == 1 && (drawn[0] == -1 || drawn[0] == no_stream);
    if (!is_stream && !is_none) fail(location, "the rasterized stream is from 0 to 3, or -1 for none");
    desc.rasterized_stream = is_none ? no_stream : static_cast<uint32_t>(drawn[0]);
    return desc;
}

}  // namespace planish::compiler::hlsl
