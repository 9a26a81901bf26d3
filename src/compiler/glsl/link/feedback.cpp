// The rules are those of section 11.1.2.1 of OpenGL 4.6, and section 4.4.2.1 of GLSL 4.60.
#include "compiler/glsl/link/feedback.h"

#include <algorithm>
#include <charconv>
#include <optional>

namespace planish::compiler::glsl {
namespace {

/// An output, or a member or element of one.
struct OutputPart {
    const Global* global = nullptr;  ///< Null for a gl_Position that the shader never names.
    const Type* type = nullptr;
    uint32_t first_leaf = 0;

    OutputPart child(uint32_t index) const {
        OutputPart part{global, type->child(index), first_leaf};
        if (type->is(Type::Kind::array)) part.first_leaf += index * count_leaves(part.type);
        for (uint32_t i = 0; i < index && !type->fields.empty(); ++i) part.first_leaf += count_leaves(type->child(i));
        return part;
    }
    bool overlaps(const OutputPart& other) const {
        return global == other.global && first_leaf < other.first_leaf + count_leaves(other.type) &&
               other.first_leaf < first_leaf + count_leaves(type);
    }
    bool is_position() const { return !global || global->name->text == "gl_Position"; }
};

/// Follows the subscripts and members of `path`, such as `[2].color`.
std::optional<OutputPart> follow_path(OutputPart part, std::string_view path) {
    while (!path.empty()) {
        uint32_t index = 0;
        const size_t end = std::min(path.find_first_of(".[", 1), path.size());
        const std::string_view step = path.substr(1, end - 1);
        if (path[0] == '[') {
            const char* after = std::from_chars(step.data(), step.data() + step.size(), index).ptr;
            const bool is_number = after != step.data() && step.substr(after - step.data()) == "]" && step.size() < 10;
            if (!is_number || !part.type->is(Type::Kind::array) || index >= part.type->length) return {};
        } else {
            const std::span<const Field> fields = part.type->fields;
            while (index < fields.size() && fields[index].name->text != step) ++index;
            if (index == fields.size()) return {};
        }
        part = part.child(index);
        path.remove_prefix(end);
    }
    return part;
}

class FeedbackPlanner {
public:
    FeedbackPlanner(StageLink& link, const GlslDesc& desc)
        : link_(link), desc_(desc), dialect_(link.unit.dialect), strides_(link.stream_output.strides) {}

    void run(Leaves& outputs) {
        read_qualifiers();
        if (captures_.empty()) read_names();
        if (link_.feedback_variables.empty()) return;
        check_buffers();
        const size_t passed_on = outputs.size();
        for (Capture& capture : captures_) find_leaves(capture, outputs);
        Locations locations(link_, "varying", most::varyings);
        locations.occupy(std::span(outputs).first(passed_on));
        locations.pack(std::span(outputs).subspan(passed_on));
        for (const Capture& capture : captures_) add_elements(capture, outputs);
    }

private:
    struct Capture {
        OutputPart part;
        uint32_t buffer, offset;
        std::vector<size_t> leaves;  ///< Among the stage's outputs.

        uint32_t end() const { return offset + 4 * part.type->components; }
        uint32_t stream() const { return part.global ? part.global->qualifiers.get(LayoutId::stream, 0) : 0; }
    };

    template <typename... Arguments>
    [[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
        link_.refuse(0, "transform feedback {}", fmt::format(format, std::forward<Arguments>(arguments)...));
    }

    void list(std::string name, uint32_t type, uint32_t size, int32_t buffer, int32_t offset) {
        link_.feedback_variables.push_back({.interface = ProgramInterface::feedback_varying,
                                            .name = std::move(name),
                                            .type = type,
                                            .extents = {size},
                                            .binding = buffer,
                                            .offset = offset});
    }

    void capture(const std::string& name, const OutputPart& part, uint32_t buffer, uint32_t offset) {
        const Capture added{part, buffer, offset};
        for (const Capture& earlier : captures_) {
            if (earlier.part.overlaps(part)) refuse("captures '{}' twice", name);
            if (earlier.buffer != buffer) continue;
            if (earlier.offset < added.end() && offset < earlier.end()) refuse("writes '{}' over another output", name);
            if (earlier.stream() != added.stream()) refuse("cannot put '{}' in a buffer of another stream", name);
        }
        captures_.push_back(added);
        strides_[buffer] = std::max(strides_[buffer], added.end());
        const Type* element = innermost(part.type);
        list(name, gl_type(element), part.type->components / element->components, static_cast<int32_t>(buffer),
             static_cast<int32_t>(offset));
    }

    /// Captures each member of a struct apart, as they are listed.
    void capture_members(const std::string& name, const OutputPart& part, uint32_t buffer, uint32_t offset) {
        const Type* type = part.type;
        if (innermost(type)->numeric()) return capture(name, part, buffer, offset);
        for (uint32_t i = 0; i < type->children(); ++i) {
            const std::string path = type->fields.empty() ? fmt::format("{}[{}]", name, i)
                                                          : fmt::format("{}.{}", name, type->fields[i].name->text);
            capture_members(path, part.child(i), buffer, offset);
            offset += 4 * type->child(i)->components;
        }
    }

    void read_block(const Global& block, const OutputPart& part, const std::string& name, uint32_t buffer) {
        int64_t next = block.qualifiers.get(LayoutId::xfb_offset);
        for (uint32_t i = 0; i < block.members.size(); ++i) {
            const Field& field = part.type->fields[i];
            const int64_t offset =
                block.members[i].has(LayoutId::xfb_offset) ? block.members[i].get(LayoutId::xfb_offset) : next;
            if (offset < 0) continue;
            if (buffer >= most::feedback_buffers) refuse("has {} buffers", most::feedback_buffers);
            const std::string path = fmt::format("{}{}{}", name, name.empty() ? "" : ".", field.name->text);
            capture_members(path, part.child(i), buffer, static_cast<uint32_t>(offset));
            if (next >= 0) next = offset + int64_t{4} * field.type->components;
        }
    }

    void read_qualifiers() {
        for (const Global* global : link_.unit.globals) {
            if (global->interface != Interface::output) continue;
            const OutputPart whole{global, global->type};
            const std::string_view name = global->name->text;
            const uint32_t buffer = global->qualifiers.get(LayoutId::xfb_buffer, 0) % most::feedback_buffers;
            if (!global->is_block) {
                if (global->qualifiers.has(LayoutId::xfb_offset))
                    capture_members(std::string(name), whole, buffer, global->qualifiers.get(LayoutId::xfb_offset));
            } else if (global->type == members_of(*global)) {
                read_block(*global, whole, std::string(global->instance ? name : ""), buffer);
            } else if (global->type->element == members_of(*global)) {
                // Each element of an array of blocks goes to the next buffer.
                for (uint32_t i = 0; i < global->type->length; ++i)
                    read_block(*global, whole.child(i), fmt::format("{}[{}]", name, i), buffer + i);
            }
        }
        for (uint32_t i = 0; i < strides_.size(); ++i) {
            const uint32_t declared = link_.unit.feedback_strides[i];
            if (declared && declared < strides_[i]) refuse("writes past the stride of buffer {}", i);
            if (declared && strides_[i]) strides_[i] = declared;
        }
    }

    OutputPart find_output(std::string_view name) const {
        const std::string_view root = name.substr(0, name.find_first_of(".["));
        for (const Global* global : link_.unit.globals) {
            if (global->interface != Interface::output) continue;
            std::optional<OutputPart> part;
            if (global->name->text == root) part = follow_path({global, global->type}, name.substr(root.size()));
            if (!part && global->is_block && !global->instance)
                part = follow_path({global, global->type}, fmt::format(".{}", name));
            if (part && !innermost(part->type)->numeric()) refuse("cannot take all of '{}'; name its members", name);
            if (part) return *part;
        }
        if (name == "gl_Position") return {nullptr, vector_type(Scalar::float32, 4)};
        refuse("names '{}', which is no output of the {} shader", name, name_of(link_.stage));
    }

    /// Whether gl_NextBuffer and gl_SkipComponents exist.
    bool has_markers() const {
        const GlslContext* context = dialect_.context();
        return !context || context->desktop_version >= 400 ||
               std::ranges::count(context->extensions, "GL_ARB_transform_feedback3");
    }

    void read_names() {
        constexpr std::string_view skip = "gl_SkipComponents";
        const uint32_t most_separate = dialect_.limit("gl_MaxTransformFeedbackSeparateComponents", 4 * most::varyings);
        uint32_t buffer = 0;
        for (const std::string& name : desc_.feedback_varyings) {
            if (buffer >= most::feedback_buffers) refuse("has {} buffers", most::feedback_buffers);
            const bool skips =
                name.size() == skip.size() + 1 && name.starts_with(skip) && name.back() >= '1' && name.back() <= '4';
            if ((skips || name == "gl_NextBuffer") && has_markers()) {
                if (desc_.separate_feedback) refuse("takes {} only when it is interleaved", name);
                const uint32_t skipped = skips ? name.back() - '0' : 0;
                list(name, 0, skipped, -1, -1);
                strides_[buffer] += 4 * skipped;
                buffer += !skips;
                continue;
            }
            const OutputPart part = find_output(name);
            if (desc_.separate_feedback && part.type->components > most_separate)
                refuse("takes at most {} components of a separate output, and '{}' has more", most_separate, name);
            capture(name, part, buffer, strides_[buffer]);
            buffer += desc_.separate_feedback;
        }
    }

    void check_buffers() {
        const uint32_t most = dialect_.limit("gl_MaxTransformFeedbackInterleavedComponents", most::feedback_components);
        for (uint32_t i = 0; i < strides_.size(); ++i) {
            if (strides_[i] / 4 > most) refuse("writes at most {} components of a vertex to one buffer", most);
            if (!strides_[i]) continue;
            link_.feedback_variables.push_back({.interface = ProgramInterface::feedback_buffer,
                                                .binding = static_cast<int32_t>(i),
                                                .size = strides_[i]});
        }
    }

    /// The fixed functions may change what the GPU gets of a built-in, so each but the position is captured from a
    /// copy.
    void find_leaves(Capture& capture, Leaves& outputs) {
        const OutputPart& part = capture.part;
        if (part.is_position()) return;
        Leaves own;
        append_output(link_, *part.global, desc_, own);
        for (Leaf leaf : std::span(own).subspan(part.first_leaf, count_leaves(part.type))) {
            const auto is_same = [&](const Leaf& one) {
                return one.wanted && one.global == leaf.global && one.index == leaf.index;
            };
            capture.leaves.push_back(std::ranges::find_if(outputs, is_same) - outputs.begin());
            if (capture.leaves.back() < outputs.size()) continue;
            leaf.value = link_.build.rvalue(leaf.value);
            leaf.modifiers |= qualifier::flat;
            leaf.place.reset();
            leaf.link_name = leaf.global->name->text;
            outputs.push_back(leaf);
        }
    }

    void add_elements(const Capture& capture, const Leaves& outputs) {
        std::vector<StreamElement>& elements = link_.stream_output.elements;
        StreamElement element{.buffer = static_cast<uint8_t>(capture.buffer),
                              .stream = static_cast<uint8_t>(capture.stream()),
                              .offset = capture.offset};
        if (capture.part.is_position()) elements.emplace_back(element).source = StreamSource::position;
        for (const size_t leaf : capture.leaves) {
            for_each_run(outputs[leaf], [&](uint32_t location, uint32_t component, uint32_t, uint32_t count) {
                element.location = location;
                element.first_component = static_cast<uint8_t>(component);
                element.components = static_cast<uint8_t>(count);
                elements.push_back(element);
                element.offset += 4 * count;
            });
        }
    }

    StageLink& link_;
    const GlslDesc& desc_;
    const Dialect& dialect_;
    std::array<uint32_t, max_stream_buffers>& strides_;
    std::vector<Capture> captures_;
};

}  // namespace

void capture_feedback(StageLink& link, const GlslDesc& desc, Leaves& outputs) {
    FeedbackPlanner(link, desc).run(outputs);
}

}  // namespace planish::compiler::glsl
