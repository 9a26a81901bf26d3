// Metal fetches whatever lies past the end of a vertex buffer. Direct3D gives zeros, and a w of 1 if the format has
// none.
#include <fmt/core.h>

#include "shader/msl/emulating_writer.h"

namespace planish::msl {
namespace {

struct PlaceInDraw {
    spv::BuiltIn builtin;
    const char* attribute;
    const char* name;  ///< If the shader itself does not ask for it.
};

constexpr PlaceInDraw places_in_draw[] = {
    {spv::BuiltInVertexIndex, "vertex_id", "spvVertexId"},
    {spv::BuiltInInstanceIndex, "instance_id", "spvInstanceId"},
    {spv::BuiltInBaseInstance, "base_instance", "spvBaseInstance"},
};

}  // namespace

void EmulatingWriter::declare_vertex_limit() {
    statement(R"(struct spvVertexLimit
{
    uint elements;
    uint instance_step;
    uint w;
};

static inline bool spvIsPast(spvVertexLimit limit, uint vertex_id, uint instance_id, uint base_instance)
{
    uint element = limit.instance_step == 0u ? vertex_id : base_instance + (instance_id - base_instance) / limit.instance_step;
    return element >= limit.elements;
}
)");
}

std::string EmulatingWriter::limit_vertices() {
    std::string more =
        fmt::format(", constant spvVertexLimit* spvVertexLimits [[buffer({})]]", msl_.vertex_limits_index);
    std::string place;
    for (const PlaceInDraw& input : places_in_draw) {
        if (active_input_builtins.get(input.builtin)) {
            place += ", " + builtin_to_glsl(input.builtin, spv::StorageClassInput);
        } else {
            more += fmt::format(", uint {} [[{}]]", input.name, input.attribute);
            place += fmt::format(", {}", input.name);
        }
    }
    const spirv_cross::SPIRType& inputs = get_stage_in_struct_type();
    for (uint32_t i = 0; i < inputs.member_types.size(); ++i) {
        const auto& type = get<spirv_cross::SPIRType>(inputs.member_types[i]);
        const std::string limit =
            fmt::format("spvVertexLimits[{}]", get_member_decoration(inputs.self, i, spv::DecorationLocation));
        prologue_.push_back(fmt::format("if (spvIsPast({}{})) {}.{} = {}({});", limit, place, stage_in_var_name,
                                        to_member_name(inputs, i), type_to_glsl(type),
                                        type.vecsize == 4 ? fmt::format("uint4(0, 0, 0, {}.w)", limit) : "0"));
    }
    return more;
}

}  // namespace planish::msl
