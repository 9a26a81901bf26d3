// Metal has no cull distances, so each becomes a further clip distance: 1 where it is not negative, and otherwise so
// slightly negative that nothing is cut away unless every vertex is.
#include "shader/msl/writer.h"

namespace planish::msl {

bool Writer::has_cull_distances() const {
    return active_output_builtins.get(spv::BuiltInCullDistance);
}

bool Writer::declare_clip_distances(const spirv_cross::SPIRType& parent, uint32_t index) {
    spv::BuiltIn builtin{};
    if (!has_cull_distances() || parent.self != get_stage_out_struct_type().self) return false;
    if (index == 0)
        statement("float gl_ClipDistance [[clip_distance]] [", clip_distance_count + cull_distance_count, "];");
    // The elements are members too, with an index, for the fragment function to read.
    return is_member_builtin(parent, index, &builtin) && builtin == spv::BuiltInClipDistance &&
           !has_member_decoration(parent.self, index, spv::DecorationIndex);
}

// SPIRV-Cross 1.3.239 stores them in a member that it does not declare, and copies them out of another variable.
std::string Writer::builtin_to_glsl(spv::BuiltIn builtin, spv::StorageClass storage) {
    const std::string name = CompilerMSL::builtin_to_glsl(builtin, storage);
    return name == stage_out_var_name + ".gl_CullDistance" ? "spvCullDistance" : name;
}

void Writer::cull_by_clipping() {
    auto& entry = get<spirv_cross::SPIRFunction>(ir.default_entry_point);
    entry.fixup_hooks_in.push_back([this] { statement("float spvCullDistance[", cull_distance_count, "] = {};"); });
    entry.fixup_hooks_out = {[this, inherited = entry.fixup_hooks_out] {
        spirv_cross::SmallVector<std::string> lines;
        redirect_statement = &lines;
        for (const auto& hook : inherited) hook();
        redirect_statement = nullptr;
        for (const std::string& line : lines) {
            if (line.find("gl_CullDistance") == std::string::npos) statement(line);
        }
        for (uint32_t i = 0; i < cull_distance_count; ++i) {
            statement(stage_out_var_name, ".gl_CullDistance_", i, " = spvCullDistance[", i, "];");
            statement(stage_out_var_name, ".gl_ClipDistance[", clip_distance_count + i, "] = spvCullDistance[", i,
                      "] < 0.0 ? -1e-30 : 1.0;");
        }
    }};
}

}  // namespace planish::msl
