#include "shader/geometry/link_stages.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/registers.h"
#include "shader/geometry/wiring.h"
#include "shader/parsed.h"
#include "shader/varyings.h"
#include "spirv/passes/bindings.h"
#include "spirv/passes/convert_input.h"
#include "spirv/passes/drop_writes.h"
#include "spirv/passes/link.h"
#include "spirv/passes/vertex_outputs.h"

namespace planish::geometry {
namespace {

/// A geometry shader reads these as varyings, though a vertex shader may write them as built-in values.
constexpr std::pair<std::string_view, spv::BuiltIn> built_in_varyings[] = {
    {"POSITION", spv::BuiltInPosition},
    {"SV_RENDERTARGETARRAYINDEX", spv::BuiltInLayer},
    {"SV_VIEWPORTARRAYINDEX", spv::BuiltInViewportIndex},
};

class StageLinker {
public:
    explicit StageLinker(const LinkDesc& desc) : desc_(desc) {}

    Result<LinkedStages> run() {
        const bool runs_stages = desc_.form != Form::present;
        std::optional<spirv::Subroutine> vertex, geometry;
        if (desc_.vertex && runs_stages) vertex = make_stage(*desc_.vertex);
        if (desc_.geometry) geometry = make_stage(*desc_.geometry);
        Wiring wiring{desc_, vertex ? &*vertex : nullptr, geometry ? &*geometry : nullptr};
        if (vertex && geometry) wiring.input_locations = match_stages(*vertex, *geometry);
        linked_.vertex_words = wiring.vertex_words();

        Result<ShaderSource> source = ShaderSource::parse(glue_source(wiring), "planish geometry");
        if (!source) return source.error();
        const Result<ShaderCode> glue = source->compile("main", stage_of(desc_.form));
        if (!glue) return glue.error();
        reflection_.stage = glue->reflection.stage;
        reflection_.entry_point = glue->reflection.entry_point;
        reflection_.threads = glue->reflection.threads;

        // The vertex shader's resources come first, so that they keep their registers.
        if (vertex) add_stage(std::move(vertex->module), desc_.vertex->reflection);
        if (geometry && runs_stages) add_stage(std::move(geometry->module), desc_.geometry->reflection);
        if (reflection_.stage == Stage::vertex) add_outputs();
        const spirv::Module host = add_resources(*module_of(*glue), glue->reflection, {});
        if (const Resource* homeless = settle_slots(reflection_.resources)) {
            const RegisterClass registers = register_class(homeless->kind);
            return Error{ErrorCode::out_of_bounds,
                         fmt::format("the stages before the rasteriser share {} {} registers, of which Planish takes "
                                     "some, and need more; use fewer",
                                     registers.slots, registers.letter)};
        }
        linked_.code.spirv = spirv::write(spirv::link(host, guests_));
        return std::move(linked_);
    }

private:
    spirv::Subroutine make_stage(const ShaderCode& code) const {
        const std::shared_ptr<const spirv::Module> given = module_of(code);
        if (!given) throw spirv::Malformed();
        const Stage stage = code.reflection.stage;
        spirv::Module module = desc_.drops_writes ? spirv::drop_writes(*given) : *given;
        for (const Fetch& fetch : desc_.fetches) {
            if (stage == Stage::vertex && !is_plain(fetch))
                module = spirv::convert_input(module, {fetch.location, given_words(fetch), fetch.channels});
        }
        return spirv::make_subroutine(module, std::string(to_string(stage)));
    }

    std::vector<uint32_t> match_stages(const spirv::Subroutine& vertex, spirv::Subroutine& geometry) {
        const Reflection& reader = desc_.geometry->reflection;
        Reflection writer{.outputs = desc_.vertex->reflection.outputs};
        for (const auto& row : built_in_varyings) {
            const auto is_named = [&](const Varying& each) { return each.semantic == row.first && each.index == 0; };
            const auto input = std::ranges::find_if(reader.inputs, is_named);
            if (input == reader.inputs.end() || std::ranges::any_of(writer.outputs, is_named)) continue;
            if (!std::ranges::count(vertex.outputs, row.second, &spirv::Port::built_in)) continue;
            add_varying(writer.outputs, *input);
            for (spirv::Port& port : geometry.inputs) {
                if (port.built_in == spv::BuiltInMax && port.location == input->location)
                    port = {row.second, 0, port.component, port.vertex};
            }
        }
        VaryingBridge bridge =
            bridge_varyings(writer, reader, desc_.vertex->reflection.entry_point, reader.entry_point);
        linked_.mismatch = std::move(bridge.mismatch);
        return std::move(bridge.locations);
    }

    /// Gives them bindings that follow those so far.
    spirv::Module add_resources(spirv::Module module, const Reflection& given, std::optional<Stage> stage) {
        spirv::BindingMap moved;
        for (uint32_t i = 0; i < given.resources.size(); ++i) {
            Resource resource = given.resources[i];
            uint32_t next = next_binding(reflection_.resources);
            for (uint32_t* binding : {&resource.binding, &resource.counter_binding}) {
                if (*binding == no_binding) continue;
                moved[{resource.set, *binding}] = {0, next};
                *binding = next++;
            }
            resource.set = 0;
            linked_.origins.push_back({stage, i, resource.slot});
            reflection_.resources.push_back(std::move(resource));
        }
        return spirv::move_bindings(std::move(module), moved);
    }

    void add_stage(spirv::Module module, const Reflection& given) {
        uint32_t first_id = 0;
        for (const Option& option : reflection_.options) first_id = std::max(first_id, option.id + 1);
        for (Option option : given.options) {
            if (given.stage == Stage::geometry) option.name.insert(0, geometry_option_prefix);
            option.id += first_id;
            reflection_.options.push_back(std::move(option));
        }
        guests_.push_back({add_resources(std::move(module), given, given.stage), first_id});
    }

    void add_outputs() {
        reflection_.outputs = desc_.geometry->reflection.outputs;
        std::optional<uint32_t> location;
        if (desc_.gives_primitive_id) location = add_varying(reflection_.outputs, primitive_id_varying());
        guests_.push_back({spirv::keep_vertex_outputs(*module_of(*desc_.geometry), "present", location)});
    }

    const LinkDesc& desc_;
    LinkedStages linked_;
    Reflection& reflection_ = linked_.code.reflection;
    std::vector<spirv::Guest> guests_;
};

}  // namespace

Varying primitive_id_varying() {
    return {.semantic = "SV_PRIMITIVEID", .scalar = ScalarType::uint32, .components = 1};
}

Result<LinkedStages> link_stages(const LinkDesc& desc) try {
    return StageLinker(desc).run();
} catch (const spirv::Malformed&) {
    return Error{ErrorCode::unsupported_feature,
                 "geometry shaders and stream output take only translated shaders, whose inputs and outputs have 32 "
                 "bits and are no subgroup's"};
}

Result<ShaderCode> link_alone(const ShaderCode& geometry) {
    Result<LinkedStages> linked = link_stages({.form = Form::expand, .geometry = &geometry});
    if (!linked) return linked.error();
    return std::move(linked->code);
}

}  // namespace planish::geometry
