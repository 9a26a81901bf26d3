#include "programs/stage_shader.h"

#include <charconv>
#include <cstring>

#include "api/errors.h"
#include "legacy/fixed_function.h"
#include "state/render_state.h"

namespace planish::gl {
namespace {

/// The Attribute of one of the compatibility profile's inputs, or else the generic one at the input's location.
Attribute attribute_of(const Varying& input) {
    constexpr std::pair<std::string_view, Attribute> conventional[] = {
        {"gl_Vertex", attribute_position},    {"gl_Normal", attribute_normal},
        {"gl_Color", attribute_color},        {"gl_SecondaryColor", attribute_secondary_color},
        {"gl_FogCoord", attribute_fog_coord},
    };
    for (const auto& [name, attribute] : conventional) {
        if (input.name == name) return attribute;
    }
    if (input.name.starts_with("gl_MultiTexCoord")) return texture_coord_attribute(input.name.back() - '0');
    return generic_attribute(input.index);
}

SamplerKind sampler_kind(const UniformType& type, ScalarType scalar) {
    if (type.shadow) return SamplerKind::shadow;
    if (scalar == ScalarType::int32) return SamplerKind::sint;
    return scalar == ScalarType::uint32 ? SamplerKind::uint : SamplerKind::real;
}

/// The blocks from the one of that name on, which are the elements of an array if it is one.
std::span<const ProgramResource> blocks_from(const ResourceList& resources, ProgramInterface interface,
                                             std::string_view name) {
    const std::optional<uint32_t> first = resources.find(interface, name);
    return first ? resources.of(interface).subspan(*first) : std::span<const ProgramResource>();
}

std::span<const ProgramResource> counter_buffer_named(const ResourceList& resources, std::string_view name) {
    int32_t binding = 0;
    std::from_chars(name.data() + counter_buffer_prefix.size(), name.data() + name.size(), binding);
    const std::span<const ProgramResource> all = resources.of(ProgramInterface::atomic_counter_buffer);
    return all.subspan(std::ranges::find(all, binding, &ProgramResource::binding) - all.begin());
}

void add_block_slots(std::vector<BlockSlot>& slots, const Resource& resource, std::span<const ProgramResource> blocks) {
    for (uint32_t i = 0; i < std::min<size_t>(resource.count, blocks.size()); ++i)
        slots.push_back({&blocks[i].binding, resource.kind, static_cast<uint8_t>(resource.slot + i)});
}

/// Each size is a constant, so none is a call.
void copy_column(std::byte* to, const uint32_t* from, size_t rows) {
    if (rows == 4) {
        std::memcpy(to, from, 4 * sizeof *from);
        return;
    }
    for (size_t row = 0; row < rows; ++row) std::memcpy(to + row * sizeof *from, from + row, sizeof *from);
}

/// A fragment shader does if it reads gl_PrimitiveID. SPIR-V lists its capabilities straight after its header.
bool needs_geometry_capability(std::span<const uint32_t> spirv) {
    constexpr size_t header_words = 5;
    constexpr uint32_t op_capability = 2 << 16 | 17, geometry = 2;
    for (size_t i = header_words; i + 1 < spirv.size() && spirv[i] == op_capability; i += 2) {
        if (spirv[i + 1] == geometry) return true;
    }
    return false;
}

}  // namespace

StageShader::StageShader(const Device& device, Shader shader)
    : handle(shader), reflection(*device.describe(shader)), device_(device) {
    if (reflection.stage != Stage::vertex) return;
    for (const Varying& input : reflection.inputs) inputs.add(input.index, attribute_of(input));
}

Result<std::shared_ptr<StageShader>> StageShader::create(const Device& device, ShaderCode code, const ShaderDesc& desc,
                                                         const ResourceList& resources, const UniformStore& store) {
    const bool reads_primitive_id = code.reflection.stage == Stage::pixel && needs_geometry_capability(code.spirv);
    const Result<Shader> handle = device.create_shader(std::move(code), desc);
    if (!handle) return handle.error();
    auto shader = std::make_shared<StageShader>(device, *handle);
    for (const Resource& resource : shader->reflection.resources) shader->add_slots(resource, resources, store);
    shader->inputs.reads_vertex_id = resources.find(ProgramInterface::input, "gl_VertexID").has_value();
    shader->reads_primitive_id = reads_primitive_id;
    return shader;
}

void StageShader::add_slots(const Resource& resource, const ResourceList& resources, const UniformStore& store) {
    const std::string_view name = resource.name;
    switch (resource.kind) {
    case ResourceKind::sampler: return;
    case ResourceKind::constant_buffer:
        return add_block_slots(uniform_blocks, resource, blocks_from(resources, ProgramInterface::uniform_block, name));
    case ResourceKind::buffer:
    case ResourceKind::rw_buffer:
        if (name.starts_with(counter_buffer_prefix))
            return add_block_slots(counter_buffers, resource, counter_buffer_named(resources, name));
        return add_block_slots(storage_blocks, resource, blocks_from(resources, ProgramInterface::storage_block, name));
    default:
        if (const auto found = resources.find_element(ProgramInterface::uniform, name)) {
            const GLint location = resources.of(ProgramInterface::uniform)[found->index].location;
            add_unit_slots(resource, *store.at(location), found->element);
        }
    }
}

void StageShader::add_unit_slots(const Resource& resource, const StoredUniform& uniform, uint32_t first_element) {
    const auto sampler = std::ranges::find_if(reflection.resources, [&](const Resource& other) {
        return other.kind == ResourceKind::sampler && other.name == resource.name;
    });
    for (uint32_t i = 0; i < std::min(resource.count, uniform.elements - first_element); ++i) {
        UnitSlot slot{.uniform = &uniform,
                      .unit = uniform.words + first_element + i,
                      .target = uniform.type.target,
                      .returns = sampler_kind(uniform.type, resource.scalar),
                      .kind = resource.kind,
                      .slot = static_cast<uint8_t>(resource.slot + i)};
        if (sampler != reflection.resources.end()) slot.sampler_slot = static_cast<uint8_t>(sampler->slot + i);
        (uniform.type.opaque == Opaque::image ? images : textures).push_back(slot);
    }
}

void StageShader::find_uniforms(const UniformStore& store) {
    uniforms_.resize(store.all.size());
    builtins_.clear();
    const Resource* buffer = loose_uniforms_of(reflection);
    const auto find = [&](const Uniform& loose) { return created(device_.find_uniform(handle, loose.name)); };
    for (const Uniform& loose : buffer ? std::span(buffer->uniforms) : std::span<const Uniform>()) {
        if (loose.name == "gl_DepthRange") {
            depth_range_ = find(loose);
        } else if (!loose.name.starts_with("gl_")) {
            UniformHandle whole;
            store.for_each_part(reflection.stage, loose, [&](StoredUniform& uniform, const auto& place) {
                if (!whole) whole = find(loose);
                uniforms_[uniform.index] = {handle, &place.layout, whole.resource, whole.offset + place.offset,
                                            place.elements};
            });
        } else if (const BuiltinUniform* state = find_builtin_uniform(loose.name)) {
            builtins_.push_back({state, find(loose)});
        }
    }
    for (BlockSlot& slot : counter_buffers) {
        const std::string name = fmt::format("{}{}", counter_start_prefix, *slot.binding);
        slot.counter_start = created(device_.find_uniform(handle, name));
    }
    has_builtins_ = !builtins_.empty() || depth_range_ || reflection.stage == Stage::vertex;
    has_handles_ = true;
}

void StageShader::catch_up(Gpu& gpu, const UniformStore& store) {
    if (!has_handles_) find_uniforms(store);
    if (copied_at_ == store.clock) return;
    for (const StoredUniform& uniform : store.all) {
        if (uniform.changed > copied_at_) copy_elements(gpu, uniform, 0, uniform.elements);
    }
    copied_at_ = store.clock;
}

void StageShader::write_elements(Gpu& gpu, const UniformHandle& place, const StoredUniform& uniform, uint32_t first,
                                 uint32_t count) {
    const size_t rows = uniform.type.rows, columns = uniform.type.columns, stride = place.layout->stride;
    const uint32_t* from = uniform.words + first * columns * rows;
    // Told which part of a long array has been set, the Gpu can leave the rest out of its uploads.
    if (place.elements > 1 && stride == columns * rows * sizeof *from) {
        const auto offset = static_cast<uint32_t>(place.offset + first * stride);
        return gpu.set_uniform_bytes({place.shader, place.layout, place.resource, offset, count},
                                     Bytes(from, count * stride));
    }
    const std::span<std::byte> buffer = gpu.edit_uniforms(place);
    if (buffer.empty()) return;
    std::byte* element = buffer.data() + place.offset + first * stride;
    for (const size_t step = column_stride(*place.layout); count-- > 0; element += stride) {
        for (std::byte* to = element; to != element + columns * step; to += step, from += rows)
            copy_column(to, from, rows);
    }
}

void StageShader::write_builtins(Context& gl, uint64_t context) {
    if (depth_range_) update_depth_range(gl);
    if (builtins_from_ != context) builtins_at_ = 0;
    if (builtins_at_ == gl.fixed.clock) return;
    const FixedParts changed = gl.fixed.changed_since(builtins_at_);
    builtins_from_ = context;
    builtins_at_ = gl.fixed.clock;
    BuiltinValue room;
    for (const Builtin& builtin : builtins_) {
        if (builtin.state->parts & changed) gl.gpu.set_uniform(builtin.uniform, builtin.state->get(gl, room));
    }
    if (changed & (fixed_part::clip_planes | fixed_part::steps)) clip_position(gl);
}

void StageShader::update_depth_range(Context& gl) {
    const ViewportState& viewport = gl.state.viewport;
    const std::array values{viewport.near_depth, viewport.far_depth, viewport.far_depth - viewport.near_depth};
    if (values == depth_range_values_) return;
    depth_range_values_ = values;
    gl.gpu.set_uniform(depth_range_, values);
}

/// The specification leaves user planes undefined for a shader that writes neither gl_ClipVertex nor a distance. Old
/// programs count on drivers to clip gl_Position by them.
void StageShader::clip_position(Context& gl) {
    const TransformState& transform = gl.fixed.transform;
    if (!position_planes_) {
        if (transform.clip_distances == 0 || reflection.stage != Stage::vertex || !gl.is(Api::compatibility)) return;
        constexpr std::string_view name = "gl_ClipPlane";
        const bool is_declared =
            std::ranges::any_of(builtins_, [&](const Builtin& one) { return one.state->name == name; });
        const Result<UniformHandle> planes = device_.find_uniform(handle, name);
        position_planes_ = planes && !is_declared ? *planes : UniformHandle();
    }
    if (!*position_planes_) return;
    std::array<Vec4, max_clip_planes> planes{};
    for (uint32_t i = 0; i < max_clip_planes; ++i) {
        if (transform.clip_distances >> i & 1) planes[i] = transform.clip_planes[i];
    }
    gl.gpu.set_uniform_bytes(*position_planes_, planes);
}

}  // namespace planish::gl
