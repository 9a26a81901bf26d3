#include "shader/prebuilt_msl.h"

#include <algorithm>

#include "shader/serial/fields.h"
#include "shader/serial/shader_code.h"

namespace planish {

Digest msl_key(const ShaderCode& code, const MslDesc& desc) {
    // Raise it when the Metal back end can no longer run the MSL of earlier releases, or when that MSL was wrong.
    constexpr uint32_t revision = 2;
    Hasher hasher;
    hasher.add(revision, code.spirv, serial::to_bytes(desc));
    for (const Resource& resource : code.reflection.resources)
        hasher.add(resource.kind, resource.count, resource.set, resource.binding, resource.counter_binding);
    return hasher.finish();
}

const MslBuild* find_prebuilt(const ShaderCode& code, const MslDesc& desc) {
    if (!code.prebuilt) return nullptr;
    const Digest key = msl_key(code, desc);
    for (const MslBuild& build : code.prebuilt->builds) {
        if (std::find(build.keys.begin(), build.keys.end(), key) == build.keys.end()) continue;
        return serial::is_sound(code.reflection, build.msl) ? &build : nullptr;
    }
    return nullptr;
}

}  // namespace planish
