// Matching one stage's outputs to the next one's inputs.
#include <algorithm>
#include <map>
#include <set>

#include "compiler/glsl/link/feedback.h"
#include "compiler/glsl/link/fixed_steps.h"
#include "compiler/glsl/link/ports.h"

namespace planish::compiler::glsl {
namespace {

/// The name that both stages know it by.
std::string_view shared_name(const Global& global) {
    const std::string_view name = global.name->text;
    return name == "gl_Color" ? "gl_FrontColor" : name == "gl_SecondaryColor" ? "gl_FrontSecondaryColor" : name;
}

/// Four times its first location, plus its component.
std::optional<int64_t> declared_place(const Global& global) {
    const Qualifiers& first =
        global.is_block && global.members[0].has(LayoutId::location) ? global.members[0] : global.qualifiers;
    if (!first.has(LayoutId::location)) return {};
    return int64_t{4} * first.get(LayoutId::location) + first.get(LayoutId::component, 0);
}

using GlobalList = std::vector<const Global*>;

bool is_colour(const Global& global) {
    return global.builtin && global.name->text.ends_with("Color");
}

/// Adds the inputs that gl_Color or gl_SecondaryColor is made of. `producer` is null if it is linked apart.
void append_colour_inputs(StageLink& link, const StageLink* producer, const Global& colour, const GlslDesc& desc,
                          GlobalList& inputs) {
    const auto name_on = [&](std::string_view face) {
        return fmt::format("gl_{}{}", face, colour.name->text.substr(3));
    };
    FixedFunction fixed(link, desc);
    const bool has_back =
        fixed.may_be_two_sided() && (!producer || !fixed.is_core() || producer->unit.find_builtin(name_on("Back")));
    if (!has_back && !desc.flat_colors) return inputs.push_back(&colour);
    if (!link.reaches(colour)) return;
    const auto add_input = [&](std::string_view face) {
        Global input = colour;
        input.name = link.names.intern(link.arena.text(name_on(face)));
        if (desc.flat_colors && !(input.modifiers & qualifier::interpolation)) input.modifiers |= qualifier::flat;
        return link.name(*inputs.emplace_back(link.build.new_variable(input)));
    };
    const Expr* front = add_input("Front");
    link.store_before(link.name(colour), has_back ? fixed.facing_color(front, add_input("Back")) : front);
}

/// What a stage reads from the one before it.
GlobalList list_inputs(StageLink& link, const StageLink* producer, const GlslDesc& desc) {
    GlobalList inputs;
    for (const Global* global : link.unit.globals) {
        if (!is_port(*global, Interface::input)) continue;
        if (is_colour(*global)) {
            append_colour_inputs(link, producer, *global, desc, inputs);
        } else {
            inputs.push_back(global);
        }
    }
    for (const uint32_t member : per_vertex_reads(link, false)) inputs.push_back(&add_per_vertex_input(link, member));
    return inputs;
}

/// What a stage writes for the one after it.
GlobalList list_outputs(StageLink& link, const GlslDesc& desc) {
    const bool may_feed_geometry = link.stage == Stage::vertex && (!link.feeds_rasterizer || desc.separable);
    const bool keeps_back = may_feed_geometry || FixedFunction(link, desc).may_be_two_sided();
    GlobalList outputs;
    for (const Global* global : link.unit.globals) {
        const std::string_view name = global->name->text;
        if (name == "gl_ClipVertex" ? !may_feed_geometry : !is_port(*global, Interface::output)) continue;
        if (keeps_back || !name.starts_with("gl_Back")) outputs.push_back(global);
    }
    return outputs;
}

void connect_outputs(StageLink& link, Leaves& leaves, const GlslDesc& desc) {
    if (link.feeds_rasterizer) capture_feedback(link, desc, leaves);
    connect_leaves(link, leaves, true);
}

/// Each leaf has a location of its own while there are enough.
void place_varyings(const StageLink& link, std::span<Leaf> leaves) {
    // The context's limit leaves room for the outputs that are built in, which the GPU counts too. Later versions have
    // limits of their own, which include those.
    const Dialect& dialect = link.unit.dialect;
    const uint32_t roomy = std::min(dialect.limit("gl_MaxVaryingVectors", most::varyings), most::varyings);
    const bool may_pass_it = dialect.since(150, 300) || dialect.has(Need::varying_location);
    const uint32_t count = may_pass_it ? most::varyings : roomy;
    Locations locations(link, "varying", count);
    locations.reserve(leaves);
    const int64_t free = int64_t{locations.free_count()} - (count - roomy);
    const auto is_waiting = [](const Leaf& leaf) { return leaf.wanted && !leaf.place; };
    if (std::count_if(leaves.begin(), leaves.end(), is_waiting) > free) return locations.pack(leaves);
    for (Leaf& leaf : leaves) {
        if (is_waiting(leaf)) locations.take_any({&leaf, 1});
    }
}

/// In order of their names, so that a stage in another language can tell their locations.
void connect_alone(StageLink& link, bool output, const GlslDesc& desc) {
    GlobalList globals = output ? list_outputs(link, desc) : list_inputs(link, nullptr, desc);
    if (!output) std::erase_if(globals, [&](const Global* input) { return !link.reaches(*input); });
    std::stable_sort(globals.begin(), globals.end(),
                     [](const Global* a, const Global* b) { return shared_name(*a) < shared_name(*b); });
    Leaves leaves;
    for (const Global* global : globals) {
        if (output) {
            append_output(link, *global, desc, leaves);
        } else {
            append_leaves(link, *global, leaves);
        }
    }
    for (Leaf& leaf : leaves) {
        if (!leaf.place) leaf.link_name = shared_name(*leaf.global);
        if (!output && leaf.global->builtin && leaf.global->type->length)
            leaf.wanted = leaf.global->may_use(leaf.index);
    }
    place_varyings(link, leaves);
    if (output) return connect_outputs(link, leaves, desc);
    connect_leaves(link, leaves, false);
}

class VaryingMatcher {
public:
    VaryingMatcher(StageLink& producer, StageLink& consumer, const GlslDesc& desc, bool strict)
        : producer_(producer), consumer_(consumer), desc_(desc), strict_(strict) {
        for (const Global* global : list_outputs(producer, desc)) {
            by_name_.emplace(std::pair(global->name->text, global->is_block), global);
            if (const auto place = declared_place(*global)) by_place_.emplace(*place, global);
        }
    }

    void run() {
        if (strict_) check_builtins();
        if (strict_) check_declared_places();
        for (const Global* input : list_inputs(consumer_, &producer_, desc_)) {
            if (!strict_ && !consumer_.reaches(*input)) continue;
            if (!strict_ && pair_by_locations(*input)) continue;
            const Global* output = find_output(*input);
            if (output && !input->builtin) check(*output, *input);
            if (output && consumer_.reaches(*input)) pair(*output, *input);
        }
        place_varyings(consumer_, inputs_);
        for (const auto& [output, input] : pairs_) {
            outputs_[output].place = inputs_[input].place;
            outputs_[output].wanted = true;
        }
        connect_outputs(producer_, outputs_, desc_);
        connect_leaves(consumer_, inputs_, false);
    }

private:
    const Type* type_per_vertex(const Global& input) const {
        return consumer_.stage == Stage::geometry ? input.type->element : input.type;
    }

    Leaves placed_outputs() {
        Leaves leaves;
        for (const Global* global : producer_.unit.globals) {
            if (is_port(*global, Interface::output) && declared_place(*global))
                append_leaves(producer_, *global, leaves);
        }
        return leaves;
    }

    /// Outputs that overlap are a fault even if nothing reads them.
    void check_declared_places() {
        const Leaves leaves = placed_outputs();
        Locations(producer_, "varying", most::varyings).reserve(leaves);
    }

    /// Vulkan matches each location, whatever block, array or name holds it, and an output may be the wider. False if
    /// the input matches an output as a whole, or one of its locations has no output that fits.
    bool pair_by_locations(const Global& input) {
        const std::optional<int64_t> place = declared_place(input);
        if (!place) return false;
        if (const auto whole = by_place_.find(*place);
            whole != by_place_.end() && matches(whole->second->type, type_per_vertex(input)))
            return false;
        const Leaves written = placed_outputs();
        Leaves read, sources;
        append_leaves(consumer_, input, read);
        for (const Leaf& leaf : read) {
            const auto source = std::find_if(written.begin(), written.end(), [&](const Leaf& one) {
                return one.place == leaf.place && one.value->type->scalar == leaf.value->type->scalar &&
                       one.width() >= leaf.width();
            });
            if (source == written.end()) return false;
            sources.push_back(*source);
        }
        outputs_.insert(outputs_.end(), sources.begin(), sources.end());
        inputs_.insert(inputs_.end(), read.begin(), read.end());
        return true;
    }

    void check_builtins() const {
        check_per_vertex();
        if (consumer_.stage != Stage::pixel) return;
        for (const std::string_view colour : {"Color", "SecondaryColor"}) {
            const Global* input = consumer_.unit.find_builtin(fmt::format("gl_{}", colour));
            for (const std::string_view face : {"Front", "Back"}) {
                const Global* output =
                    input && input->named ? producer_.unit.find_builtin(fmt::format("gl_{}{}", face, colour)) : nullptr;
                // A colour without a qualifier follows glShadeModel, so it is not the same as `smooth`.
                if (output && output->assigned && ((output->modifiers ^ input->modifiers) & qualifier::interpolation))
                    consumer_.refuse(input->location, "'{}' and '{}' must have the same interpolation",
                                     output->name->text, input->name->text);
            }
        }
        if (consumer_.unit.dialect.version != 100) return;
        for (const auto& [read, written] :
             {std::pair("gl_FragCoord", "gl_Position"), std::pair("gl_PointCoord", "gl_PointSize")}) {
            const Global *input = consumer_.unit.find_builtin(read), *output = producer_.unit.find_builtin(written);
            const bool is_invariant =
                producer_.unit.all_invariant || (output && (output->modifiers & qualifier::invariant));
            if (input && (input->modifiers & qualifier::invariant) && !is_invariant)
                consumer_.refuse(input->location, "'{}' can be invariant only if '{}' is", read, written);
        }
    }

    void check_per_vertex() const {
        const Global* inputs = consumer_.unit.find_builtin("gl_in");
        const std::span<const Name* const> outputs = producer_.unit.per_vertex_outputs;
        if (!inputs) return;
        if (desc_.separable && !consumer_.unit.dialect.es && (!inputs->redeclared || outputs.empty()))
            consumer_.refuse(inputs->location, "in a separable program, both stages must redeclare gl_PerVertex");
        if (!inputs->redeclared && outputs.empty()) return;
        const std::span<const Field> fields = members_of(*inputs)->fields;
        const auto same_name = [](const Name* name, const Field& field) { return name->text == field.name->text; };
        if (!std::equal(outputs.begin(), outputs.end(), fields.begin(), fields.end(), same_name))
            consumer_.refuse(inputs->location, "gl_PerVertex has other members in the {} shader",
                             name_of(producer_.stage));
    }

    /// That of the input's location if both have one, and otherwise that of its name.
    const Global* find_output(const Global& input) const {
        const std::optional<int64_t> place = declared_place(input);
        if (const auto found = place ? by_place_.find(*place) : by_place_.end(); found != by_place_.end())
            return found->second;
        const auto found = by_name_.find({shared_name(input), input.is_block});
        const Global* output =
            found == by_name_.end() || (place && declared_place(*found->second)) ? nullptr : found->second;
        if (!output && !input.builtin && (consumer_.reaches(input) || input.named)) {
            consumer_.refuse(input.location, "the {} shader reads '{}', which is no output of the {} shader",
                             name_of(consumer_.stage), input.name->text, name_of(producer_.stage));
        }
        return output;
    }

    void check_qualifiers(Modifiers written, Modifiers read, const Global& input) const {
        const Dialect& dialect = consumer_.unit.dialect;
        Modifiers compared = dialect.since(440, 0) ? 0 : qualifier::interpolation & ~qualifier::smooth;
        if (!dialect.since(420, 300) && !producer_.unit.all_invariant) compared |= qualifier::invariant;
        if (const Modifiers differing = (written ^ read) & compared) {
            consumer_.refuse(input.location, "'{}' is '{}' in only one of the {} and {} shaders", input.name->text,
                             qualifier_name(differing), name_of(producer_.stage), name_of(consumer_.stage));
        }
    }

    void check(const Global& output, const Global& input) const {
        const Type* type = type_per_vertex(input);
        if (!matches(output.type, type)) {
            const std::string written = spell(output.type), read = spell(type);
            if (written == read)
                consumer_.refuse(input.location, "'{}' has other members in the {} shader", input.name->text,
                                 name_of(producer_.stage));
            consumer_.refuse(input.location, "'{}' is {} in the {} shader, but {} in the {} shader", input.name->text,
                             written, name_of(producer_.stage), read, name_of(consumer_.stage));
        }
        if (!strict_) return;
        if (input.named && !output.assigned && !consumer_.unit.dialect.since(130, 100))
            consumer_.refuse(input.location, "the {} shader never writes '{}'", name_of(producer_.stage),
                             input.name->text);
        check_qualifiers(output.modifiers, input.modifiers, input);
        for (size_t i = 0; i < std::min(input.members.size(), output.members.size()); ++i) {
            check_qualifiers(output.members[i].bits & ~qualifier::invariant,
                             input.members[i].bits & ~qualifier::invariant, input);
            if (output.members[i].get(LayoutId::location) != input.members[i].get(LayoutId::location))
                consumer_.refuse(input.location, "a member of '{}' has another location in the {} shader",
                                 input.name->text, name_of(producer_.stage));
        }
    }

    void pair(const Global& output, const Global& input) {
        if (output.qualifiers.get(LayoutId::stream) > 0)
            consumer_.refuse(input.location, "'{}' is not in stream 0, which alone is drawn", output.name->text);
        if (!paired_.insert(&output).second)
            consumer_.refuse(input.location, "another input already reads the output '{}'", output.name->text);
        const size_t first_output = outputs_.size(), first_input = inputs_.size();
        append_output(producer_, output, desc_, outputs_);
        append_leaves(consumer_, input, inputs_);
        // Only the arrays that are built in can differ in length.
        const size_t written = outputs_.size() - first_output;
        for (size_t i = 0; i < written; ++i) outputs_[first_output + i].wanted = false;
        for (uint32_t i = 0; first_input + i < inputs_.size(); ++i) {
            Leaf& leaf = inputs_[first_input + i];
            leaf.wanted = i < written && (!input.builtin || !input.type->length || input.may_use(i));
            if (!leaf.wanted) continue;
            Leaf& source = outputs_[first_output + i];
            if (!leaf.place) leaf.place = source.place;
            if (!leaf.place) leaf.link_name = source.link_name = shared_name(input);
            if (input.builtin && !(leaf.modifiers & qualifier::interpolation))
                leaf.modifiers |= source.modifiers & qualifier::interpolation;
            pairs_.emplace_back(first_output + i, first_input + i);
        }
    }

    StageLink& producer_;
    StageLink& consumer_;
    const GlslDesc& desc_;
    bool strict_;
    std::map<std::pair<std::string_view, bool>, const Global*> by_name_;
    std::map<int64_t, const Global*> by_place_;
    Leaves outputs_, inputs_;
    std::vector<std::pair<size_t, size_t>> pairs_;
    std::set<const Global*> paired_;
};

}  // namespace

void connect_varyings(StageLink* producer, StageLink* consumer, const GlslDesc& desc, bool strict) {
    if (producer && consumer) return VaryingMatcher(*producer, *consumer, desc, strict).run();
    connect_alone(producer ? *producer : *consumer, producer, desc);
}

}  // namespace planish::compiler::glsl
