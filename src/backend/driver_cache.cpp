#include "backend/driver_cache.h"

namespace planish::backend {

// The structured bindings stop compiling when a struct gains a field that its key would miss.

Digest digest_of(const Shader& shader, const Variant& variant) {
    const auto& [wireframe, depth_clamp, rectangular_lines, dual_source, input_locations, output_types, sample_count,
                 input_conversions, corner_points, flip_y, depth_from_zero, per_sample] = variant;
    Hasher hasher;
    hasher.add(shader.digest, wireframe, depth_clamp, rectangular_lines, dual_source, input_locations);
    hasher.add(corner_points, flip_y, depth_from_zero, per_sample);
    hasher.add(sample_count.has_value(), sample_count.value_or(Constant{}));
    for (const auto& [location, type] : output_types) hasher.add(location, type);
    for (const auto& [location, components, channels] : input_conversions)
        hasher.add(location, components, channels.value_or(Channels{}));
    return hasher.finish();
}

Digest digest_of(const PipelineDesc& desc) {
    const auto& [vertex, pixel, vertex_variant, pixel_variant, inputs, topology, targets, blend, zero_strides] = desc;
    Hasher hasher;
    hasher.add(digest_of(*vertex, vertex_variant), pixel ? digest_of(*pixel, pixel_variant) : Digest{});
    hasher.add(topology, targets, blend, zero_strides);
    for (const auto& [location, format, slot, offset, instance_step, given] : inputs)
        hasher.add(location, format, slot, offset, instance_step);
    return hasher.finish();
}

}  // namespace planish::backend
