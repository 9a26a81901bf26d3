#include "metal_simulator/msl/entry_point.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "metal_simulator/msl/builtins.h"

namespace planish::air {
namespace {

// The limits are those of the Metal feature set tables, for every Metal 3 GPU.
constexpr uint32_t attribute_limit = 31;
constexpr uint32_t colour_limit = 8;
constexpr uint32_t clip_distance_limit = 8;
constexpr uint32_t varying_component_limit = 124;
constexpr uint32_t constant_limit = 65536;

// In the order of TextureType, and of Access.
constexpr std::string_view texture_shapes[] = {"1d",   "1d_array",   "2d", "2d_array",    "2d_ms",
                                               "cube", "cube_array", "3d", "2d_ms_array", "_buffer"};
constexpr std::string_view access_names[] = {"sample", "read", "write", "read_write"};

template <size_t N>
size_t position_in(const std::string_view (&names)[N], std::string_view name) {
    return std::find(names, names + N, name) - names;
}

std::string_view stored_as(Scalar scalar) {
    return scalar == Scalar::f16 || scalar == Scalar::f32 ? "float" : "uint";
}

std::vector<Tokens> template_arguments(const Token& name) {
    return (&name)[1] == "<" ? split(inside((&name)[1]), ",") : std::vector<Tokens>();
}

/// Of a literal. Zero if it is anything else, such as a macro.
uint32_t count_of(Tokens tokens) {
    return static_cast<uint32_t>(std::atoi(spell(tokens).c_str()));
}

void allow_only(const Declarator& declarator, std::string_view attributes) {
    for (const Attribute& attribute : declarator.attributes) {
        if (attribute.name->among(attributes) || attribute.name->among("maybe_unused clang")) continue;
        declarator.refuse(fmt::format("cannot have the attribute '{}' here", attribute.name->text));
    }
}

class EntryPointReader {
public:
    EntryPointReader(const Outline& outline, const Definition& definition)
        : outline_(outline), definition_(definition), function_(entry_.function) {}

    EntryPoint read() {
        function_.name = definition_.name->text;
        function_.kind = *definition_.kind;
        acting_as_ = has_groups(function_.kind) ? FunctionKind::kernel : function_.kind;
        read_function_attributes();
        if (is(FunctionKind::visible)) {
            emit("*(ulong*)__frame = (ulong)&{};", function_.name);
        } else {
            call();
        }
        entry_.caller += fmt::format(
            "extern \"C\" void air_run_{0}(char* __frame) {{\n{1}}}\n"
            "extern \"C\" void air_layout_{0}(ulong* __to) {{ *__to++ = bool({4}); {2}{3} }}\n",
            function_.name, body_, threadgroup_bounds(), layout_, has_point_size_);
        for (const Tokens body : outline_.reachable_from(definition_)) find_lockstep(body);
        return std::move(entry_);
    }

private:
    bool is(FunctionKind kind) const { return acting_as_ == kind; }

    void call() {
        std::string arguments;
        for (const Declarator& parameter : definition_.parameters) {
            const std::string local = fmt::format("__{}", &parameter - definition_.parameters.data());
            arguments += (arguments.empty() ? "" : ", ") + local;
            read_parameter(parameter, local);
        }
        const bool is_void = definition_.type_name() == "void";
        emit("{}{}({});", is_void ? "" : "auto __result = ", function_.name, arguments);
        if (!is_void) read_result();
    }

    template <typename... Arguments>
    void emit(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
        body_ += fmt::format(format, std::forward<Arguments>(arguments)...) + "\n";
    }

    /// Copies between a variable and the frame, a component at a time.
    void transfer(const std::string& variable, uint32_t components, bool is_output, std::string_view type,
                  size_t offset) {
        for (uint32_t i = 0; i < std::max(components, 1U); ++i) {
            const std::string ours = components ? fmt::format("{}[{}]", variable, i) : variable;
            const std::string theirs = fmt::format("*({}*)(__frame + {})", type, offset + 4 * i);
            emit("{} = {};", is_output ? theirs : ours, is_output ? ours : theirs);
        }
    }

    void claim(const Declarator& declarator, const std::string& place) {
        if (!claimed_.insert(place).second) declarator.refuse(fmt::format("cannot have {}: it is taken", place));
    }

    void read_function_attributes() {
        // By FunctionKind.
        constexpr std::string_view allowed[] = {
            "vertex",
            "fragment early_fragment_tests",
            "kernel max_total_threads_per_threadgroup",
            "visible",
            "mesh max_total_threads_per_threadgroup",
            "object max_total_threads_per_threadgroup max_total_threadgroups_per_mesh_grid"};
        allow_only(definition_, allowed[static_cast<size_t>(function_.kind)]);
        function_.early_fragment_tests = definition_.find("early_fragment_tests");
        if (const Attribute* limit = definition_.find("max_total_threads_per_threadgroup")) {
            function_.max_threads = limit->number(1025);
        }
    }

    void read_parameter(const Declarator& parameter, const std::string& local) {
        if (const Attribute* buffer = parameter.find("buffer")) return read_buffer(parameter, *buffer, local);
        if (parameter.find("payload") || parameter.find("threadgroup")) return read_shared_memory(parameter, local);
        if (parameter.is_indirect()) parameter.refuse("is a pointer or reference without a [[buffer(n)]]");
        const Token* type = &parameter.type_name();
        emit("{} {};", spell({type, parameter.name}), local);
        if (parameter.find("texture") || parameter.find("sampler")) return read_object(parameter, local);
        if (is(FunctionKind::fragment) && parameter.find("color")) return read_fetched_color(parameter, local);
        if (read_builtin(parameter, false, local) || read_pipeline_object(parameter, local)) return;
        allow_only(parameter, "stage_in");
        if (!parameter.find("stage_in")) parameter.refuse("needs an attribute that says where it comes from");
        if (is(FunctionKind::kernel)) parameter.refuse("is a kernel's [[stage_in]], which the simulator lacks");
        claim(parameter, "[[stage_in]]");
        for (const Declarator& member : members_of(parameter)) {
            const std::string variable = fmt::format("{}.{}", local, member.name->text);
            if (!read_builtin(member, false, variable)) read_varying(member, false, variable);
        }
    }

    /// Such an argument makes the function run for each sample.
    void read_fetched_color(const Declarator& parameter, const std::string& local) {
        allow_only(parameter, "color raster_order_group");
        const auto numeric = numeric_type(parameter.type_name().text);
        if (!numeric || numeric->scalar == Scalar::boolean) parameter.refuse("has a type that cannot be a colour");
        const uint32_t index = parameter.find("color")->number(colour_limit);
        claim(parameter, fmt::format("[[color({})]] as an input", index));
        transfer(local, vector_size(parameter.type_name().text), false, stored_as(numeric->scalar),
                 offsetof(Fragment, colors) + index * sizeof(Value));
        function_.fetched_colors.push_back(
            {std::string(parameter.name->text), index, 0, numeric->scalar, numeric->components});
        function_.per_sample = true;
    }

    void read_buffer(const Declarator& parameter, const Attribute& buffer, const std::string& local) {
        allow_only(parameter, "buffer raster_order_group");
        const bool is_table = resolved_type(parameter) == "visible_function_table";
        const uint32_t index = buffer.number(std::tuple_size_v<decltype(Bindings::buffers)>);
        Tokens pointee;
        if (is_table) {
            emit("{} {}{{air_buffer({})}};", spell(parameter.type), local, index);
        } else {
            pointee = point_at(parameter, "device or constant", local, fmt::format("air_buffer({})", index));
        }
        const bool is_writable = !is_table && !mentions(pointee, "const constant");
        const Argument& argument = function_.buffers.emplace_back(Argument{
            .name = std::string(parameter.name->text),
            .index = index,
            .access = is_writable ? Access::read_write : Access::read,
            .is_constant = mentions(pointee, "constant"),
            .is_used = mentions(definition_.body, parameter.name->text),
            .is_table = is_table,
            .is_argument_buffer = holds_resources(parameter),
        });
        claim(parameter, fmt::format("[[buffer({})]]", argument.index));
        layout_ += fmt::format("*__to++ = sizeof({0}); *__to++ = alignof({0}); ",
                               is_table || parameter.type_name() == "void" ? "char" : spell(pointee));
    }

    /// Declares a pointer or reference to an address, and gives the type that is there.
    Tokens point_at(const Declarator& parameter, std::string_view spaces, const std::string& local,
                    const std::string& address) {
        const auto indirection = std::find_if(parameter.type.rbegin(), parameter.type.rend(),
                                              [](const Token& token) { return token.among("* &"); });
        if (indirection == parameter.type.rend() || !mentions(parameter.type, spaces))
            parameter.refuse(fmt::format("must be a pointer or reference to the {} address space", spaces));
        const Tokens pointee(parameter.type.data(), &*indirection);
        emit("{0}{1} {2} = {3}({0}*){4};", spell(pointee), indirection->text, local, *indirection == "&" ? "*" : "",
             address);
        return pointee;
    }

    bool holds_resources(const Declarator& parameter) const {
        const auto found = outline_.structs.find(parameter.type_name().text);
        return found != outline_.structs.end() &&
               std::any_of(found->second.begin(), found->second.end(), [](const Declarator& member) {
                   const Token& type = member.type_name();
                   return member.is_indirect() || type == "sampler" ||
                          (type.text.starts_with("texture") && (&type)[1] == "<");
               });
    }

    /// The first word of a parameter's type, through an alias.
    const Token& resolved_type(const Declarator& parameter) const {
        const auto alias = outline_.aliases.find(parameter.type_name().text);
        return alias == outline_.aliases.end() ? parameter.type_name()
                                               : alias->second[alias->second[0] == "metal" ? 2 : 0];
    }

    void read_shared_memory(const Declarator& parameter, const std::string& local) {
        if (const Attribute* memory = parameter.find("threadgroup")) {
            function_.threadgroup_arguments.push_back({std::string(parameter.name->text), memory->number(31)});
            point_at(parameter, "threadgroup", local, "ulong(0)");
            return;
        }
        if (function_.kind < FunctionKind::mesh) parameter.refuse("is a payload outside an object or mesh function");
        function_.has_payload = true;
        point_at(parameter, "object_data", local, "air_payload()");
    }

    /// A mesh, the grid of a mesh function, or an imageblock.
    bool read_pipeline_object(const Declarator& parameter, const std::string& local) {
        const Token& type = resolved_type(parameter);
        if (function_.kind == FunctionKind::object && type == "mesh_grid_properties") return true;
        const bool is_mesh = function_.kind == FunctionKind::mesh && type == "mesh";
        const std::vector<Tokens> details = template_arguments(type);
        if (details.empty() || !(is_mesh || (function_.kind == FunctionKind::kernel && type == "imageblock")))
            return false;
        const Declarator element{.type = details[0], .name = parameter.name};

        // The object is given functions that copy an element to a frame, and from one.
        const std::string outer = std::exchange(body_, {});
        const auto define = [&](const char* member, const char* function) {
            entry_.caller +=
                fmt::format(fmt::runtime(function), spell(element.type), function_.name, std::exchange(body_, {}));
            return fmt::format("{0}.__{1} = air_{1}_{2};\n", local, member, function_.name);
        };
        const auto copy_colors = [&](bool is_output) {
            for (size_t i = 0; i < function_.outputs.size(); ++i) {
                const Varying& color = function_.outputs[i];
                transfer("__result." + color.name, color.components > 1 ? color.components : 0, is_output,
                         stored_as(color.scalar), color.index * sizeof(Value));
            }
        };
        acting_as_ = is_mesh ? FunctionKind::vertex : FunctionKind::fragment;
        read_members(element);
        acting_as_ = FunctionKind::kernel;
        std::string assignments;
        if (!is_mesh) {
            function_.has_imageblock = true;
            body_.clear();
            copy_colors(false);
            assignments =
                define("load", "static {0} air_load_{1}(char* __frame) {{ {0} __result;\n{2}return __result; }}\n");
            copy_colors(true);
        }
        assignments += define("store", "static void air_store_{1}({0} __result, char* __frame) {{\n{2}}}\n");
        body_ = outer + assignments;
        return true;
    }

    /// A texture or sampler, or an array of them.
    void read_object(const Declarator& parameter, const std::string& local) {
        const bool is_texture = parameter.find("texture");
        const Attribute& attribute = *parameter.find(is_texture ? "texture" : "sampler");
        allow_only(parameter, is_texture ? "texture raster_order_group" : "sampler");
        const Token* type = &parameter.type_name();
        const std::vector<Tokens> array = *type == "array" ? template_arguments(*type) : std::vector<Tokens>();
        const uint32_t count = array.size() == 2 ? count_of(array[1]) : 1;
        if (array.size() == 2) type = array[0].data();

        Argument argument = is_texture ? describe_texture(parameter, *type) : Argument();
        if (!is_texture && *type != "sampler") parameter.refuse("has [[sampler(n)]] but is no sampler");
        const uint32_t limit = is_texture ? std::tuple_size_v<decltype(Bindings::textures)>
                                          : std::tuple_size_v<decltype(Bindings::samplers)>;
        if (count == 0 || count > limit) parameter.refuse(fmt::format("must have from 1 to {} elements", limit));
        argument.name = parameter.name->text;
        argument.is_used = mentions(definition_.body, parameter.name->text);
        argument.index = attribute.number(limit - count + 1);
        for (uint32_t i = 0; i < count; ++i, ++argument.index) {
            claim(parameter, fmt::format("[[{}({})]]", attribute.name->text, argument.index));
            (is_texture ? function_.textures : function_.samplers).push_back(argument);
            emit("{}{}.__bind({});", local, array.empty() ? "" : fmt::format("[{}]", i), argument.index);
        }
    }

    static Argument describe_texture(const Declarator& parameter, const Token& type) {
        Argument argument{.is_depth = type.text.starts_with("depth")};
        const std::string_view family = argument.is_depth ? "depth" : "texture";
        const std::vector<Tokens> details = template_arguments(type);
        const auto texel = details.empty() ? std::nullopt : numeric_type(spell(details[0]));
        if (!type.text.starts_with(family) || !texel) parameter.refuse("has [[texture(n)]] but is no texture");
        const std::string_view shape = type.text.substr(family.size());
        argument.texture_type = static_cast<TextureType>(position_in(texture_shapes, shape));
        argument.texel = texel->scalar;
        argument.access = shape.starts_with("2d_ms") || shape == "_buffer" ? Access::read : Access::sample;
        if (details.size() > 1)
            argument.access = static_cast<Access>(position_in(access_names, details[1].back().text));
        return argument;
    }

    const std::vector<Declarator>& members_of(const Declarator& declarator) const {
        const auto found = outline_.structs.find(declarator.type_name().text);
        if (found == outline_.structs.end()) declarator.refuse("has a type that is not valid here; use a struct");
        return found->second;
    }

    bool read_builtin(const Declarator& declarator, bool is_output, const std::string& variable) {
        const auto* row = std::find_if(std::begin(builtins), std::end(builtins), [&](const Builtin& builtin) {
            return is(builtin.kind) && builtin.is_output == is_output && declarator.find(builtin.attribute);
        });
        if (row == std::end(builtins)) return false;
        const std::string name(row->attribute);
        allow_only(declarator, name + (name == "position"     ? " invariant center_no_perspective"
                                       : name == "point_size" ? " function_constant"
                                                              : " post_depth_coverage"));
        if (const Attribute* condition = declarator.find("function_constant"))
            has_point_size_ = spell(condition->arguments);
        const Token& type = declarator.type_name();
        if (!type.among(row->types) || (!declarator.extent.empty() && name != "clip_distance")) {
            declarator.refuse(fmt::format("has a type that is not valid for attribute '{}'", name));
        }
        claim(declarator, fmt::format("[[{}]] as an {}", name, is_output ? "output" : "input"));
        (is_output ? function_.builtin_outputs : function_.builtin_inputs).push_back(name);

        uint32_t components = vector_size(type.text);
        if (row->types == grid_types &&
            std::exchange(grid_components_, components).value_or(components) != components) {
            declarator.refuse("must have as many components as the kernel's other positions and sizes");
        }
        if (name == "sample_id") function_.per_sample = true;
        if (name == "depth") check_depth(declarator);
        if (name == "clip_distance") {
            components = count_of(declarator.extent);
            function_.clip_distances = std::max(components, 1U);
            if (components > clip_distance_limit) declarator.refuse("has too many clip distances");
        }
        transfer(variable, components, is_output, row->stored_as, row->offset);
        return true;
    }

    void check_depth(const Declarator& member) const {
        if (!mentions(member.find("depth")->arguments, "any greater less")) {
            member.refuse("needs depth(any), depth(greater) or depth(less)");
        }
        if (function_.early_fragment_tests) member.refuse("cannot be written with [[early_fragment_tests]]");
    }

    void read_varying(const Declarator& member, bool is_output, std::string variable) {
        std::vector<Varying>& list = is_output ? function_.outputs : function_.inputs;
        Varying varying{.name = std::string(member.name->text)};
        const Token* type = &member.type_name();
        const bool is_between_stages = is(FunctionKind::vertex) == is_output;
        if (const auto pulled = template_arguments(*type); *type == "interpolant" && pulled.size() == 2) {
            if (is_output || !is_between_stages) member.refuse("is an interpolant outside a fragment's input");
            allow_only(member, "user");
            type = pulled[0].data();
            if (pulled[1].back() == "no_perspective") varying.interpolation = Interpolation::no_perspective;
            variable += ".__center";
        }
        const auto numeric = numeric_type(type->text);
        if (!numeric || !member.extent.empty() || member.is_indirect() ||
            (numeric->scalar == Scalar::boolean && !is_between_stages)) {
            member.refuse("has a type that cannot be a stage's input or output");
        }
        varying.scalar = numeric->scalar;
        varying.components = numeric->components;
        if (is_between_stages) {
            read_interpolation(member, varying);
        } else {
            read_index(member, is_output ? "color" : "attribute", varying);
        }
        const size_t start = is(FunctionKind::vertex)
                                 ? (is_output ? offsetof(Vertex, outputs) : offsetof(Vertex, inputs))
                                 : (is_output ? offsetof(Fragment, outputs) : offsetof(Fragment, inputs));
        transfer(variable, vector_size(type->text), is_output, stored_as(varying.scalar),
                 start + list.size() * sizeof(Value));
        list.push_back(varying);
        if (list.size() > std::tuple_size_v<decltype(Vertex::outputs)>) member.refuse("is one varying too many");
    }

    void read_index(const Declarator& member, const std::string& name, Varying& varying) {
        allow_only(member, name == "color" ? "color index raster_order_group" : name);
        const Attribute* attribute = member.find(name);
        if (!attribute) member.refuse(fmt::format("needs the attribute '{}'", name));
        varying.index = attribute->number(name == "color" ? colour_limit : attribute_limit);
        if (const Attribute* source = member.find("index")) varying.blend_source = source->number(2);
        if (varying.blend_source && varying.index) member.refuse("is a second blend source, but not of color(0)");
        claim(member, fmt::format("[[{}({}){}]]", name, varying.index, varying.blend_source ? ", index(1)" : ""));
    }

    void read_interpolation(const Declarator& member, Varying& varying) {
        allow_only(member,
                   "user flat center_perspective center_no_perspective centroid_perspective centroid_no_perspective "
                   "sample_perspective sample_no_perspective");
        const bool is_integer = stored_as(varying.scalar) != "float";
        if (is_integer) varying.interpolation = Interpolation::flat;
        int modes = 0;
        for (const Attribute& attribute : member.attributes) {
            const std::string_view name = attribute.name->text;
            if (name == "user") {
                varying.name = spell(attribute.arguments);
                continue;
            }
            if (++modes > 1) member.refuse("has more than one way to be interpolated");
            if (is_integer && name != "flat") member.refuse("is an integer, and must be flat");
            if (name == "flat") varying.interpolation = Interpolation::flat;
            if (name.ends_with("no_perspective")) varying.interpolation = Interpolation::no_perspective;
            if (name.starts_with("centroid")) varying.sampling = Sampling::centroid;
            if (name.starts_with("sample")) varying.sampling = Sampling::sample;
        }
        if (is(FunctionKind::fragment) && varying.sampling == Sampling::sample) function_.per_sample = true;
        claim(member, fmt::format("[[user({})]]", varying.name));
        varying_components_ += varying.components;
        if (is(FunctionKind::fragment) && varying_components_ > varying_component_limit) {
            member.refuse(fmt::format("takes the inputs past {} components", varying_component_limit));
        }
    }

    void read_result() {
        if (is(FunctionKind::kernel)) definition_.refuse("is a kernel, and must return void");
        if (numeric_type(definition_.type_name().text)) {
            // A bare result is the position, or the first colour.
            static const std::vector<Token> implied = tokenize("[[position]] [[color(0)]]");
            Declarator result = definition_;
            result.attributes = parse_attributes(is(FunctionKind::vertex) ? implied[1] : *implied[1].skip());
            return read_output(result, "__result");
        }
        read_members(definition_);
    }

    void read_members(const Declarator& result) {
        for (const Declarator& member : members_of(result)) {
            read_output(member, fmt::format("__result.{}", member.name->text));
        }
        if (is(FunctionKind::vertex) && !claimed_.contains("[[position]] as an output")) {
            definition_.refuse("must return a [[position]], or void");
        }
    }

    void read_output(const Declarator& output, const std::string& variable) {
        if (!read_builtin(output, true, variable)) read_varying(output, true, variable);
    }

    /// The linker marks the ends of the section that the rewriting puts the variables in.
    std::string threadgroup_bounds() const {
        const bool has_memory = std::any_of(definition_.body.begin(), definition_.body.end(),
                                            [](const Token& token) { return threadgroup_variable(token).has_value(); });
        if (!has_memory) return "*__to++ = 0; *__to++ = 0; ";
        return fmt::format(
            "extern __global char __start_air_{0}[], __stop_air_{0}[]; "
            "*__to++ = ulong(__start_air_{0}); *__to++ = ulong(__stop_air_{0}); ",
            function_.name);
    }

    void find_lockstep(Tokens body) {
        for (const Token& token : body) {
            const Token& next = (&token)[1];
            if (!token.is_word() || next != "(") continue;
            const bool takes_derivatives =
                token.among("dfdx dfdy fwidth calculate_clamped_lod calculate_unclamped_lod") ||
                token.text.starts_with("interpolate_at_") ||
                (token.among("sample sample_compare") &&
                 !mentions(inside(next), "level gradient2d gradient3d gradientcube"));
            if (is(FunctionKind::fragment) ? takes_derivatives : token.text.ends_with("group_barrier")) {
                entry_.in_lockstep = true;
            }
        }
    }

    const Outline& outline_;
    const Definition& definition_;
    EntryPoint entry_;
    Function& function_;
    FunctionKind acting_as_{};  ///< Whose rules hold: a mesh function takes inputs as a kernel, and gives vertices.
    std::string body_;
    std::string layout_;
    std::string has_point_size_ = "true";  ///< If it declares one.
    std::set<std::string> claimed_;
    std::optional<uint32_t> grid_components_;
    uint32_t varying_components_ = 0;
};

}  // namespace

EntryPoint read_entry_point(const Outline& outline, const Definition& definition) {
    return EntryPointReader(outline, definition).read();
}

std::vector<FunctionConstant> read_function_constants(const Outline& outline, Tokens tokens) {
    std::set<std::string_view> optional;
    for (const Token& token : tokens) {
        if (token == "is_function_constant_defined" && (&token)[1] == "(") optional.insert((&token)[2].text);
    }
    std::vector<FunctionConstant> constants;
    std::set<uint32_t> indices;
    for (const Declarator& variable : outline.variables) {
        allow_only(variable, "function_constant");
        const Attribute* attribute = variable.find("function_constant");
        if (!attribute) continue;
        const auto type = numeric_type(variable.type_name().text);
        if (!type || !variable.extent.empty()) variable.refuse("is a function constant, and no scalar or vector");
        if (variable.initialized) variable.refuse("is a function constant, and cannot have an initializer");
        const uint32_t index = attribute->number(constant_limit);
        if (!indices.insert(index).second) variable.refuse("has the index of another function constant");
        constants.push_back({std::string(variable.name->text), index, type->scalar, type->components,
                             !optional.contains(variable.name->text)});
    }
    return constants;
}

}  // namespace planish::air
