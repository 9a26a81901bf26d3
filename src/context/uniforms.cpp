/// A shader's own uniforms, placed by Direct3D's packing rules.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "context/clip_planes.h"
#include "context/immediate_context.h"
#include "shader/uniform_size.h"

namespace planish {
namespace context {
namespace {

constexpr uint32_t register_size = 16;

template <typename T>
T load(const std::byte* from) {
    T value;
    std::memcpy(&value, from, sizeof value);
    return value;
}

/// Converts as HLSL's casts do.
uint32_t convert(const std::byte* from, ScalarType given, ScalarType wanted) {
    const double value = given == ScalarType::float32 ? load<float>(from)
                         : given == ScalarType::int32 ? double(load<int32_t>(from))
                                                      : load<uint32_t>(from);
    if (wanted == ScalarType::boolean) return value != 0;
    if (wanted == ScalarType::float32) return std::bit_cast<uint32_t>(static_cast<float>(value));
    if (given != ScalarType::float32) return load<uint32_t>(from);
    if (std::isnan(value)) return 0;
    return wanted == ScalarType::int32 ? static_cast<int32_t>(std::clamp<double>(value, INT32_MIN, INT32_MAX))
                                       : static_cast<uint32_t>(std::clamp<double>(value, 0, UINT32_MAX));
}

/// Deals out values in reading order until they run out.
struct Placer {
    const std::byte* next;
    size_t left;
    ScalarType type;
    bool transposes;  ///< Matrices come by what their Uniform calls columns.

    void place(std::byte* to, const Uniform& uniform, uint32_t elements) {
        for (uint32_t element = 0; element < elements && left; ++element, to += uniform.stride) {
            for (const Uniform& member : uniform.members)
                place(to + member.offset, member, std::max(member.elements, 1U));
            if (uniform.members.empty()) place_components(to, uniform);
        }
    }

    void place_components(std::byte* to, const Uniform& uniform) {
        const uint32_t rows = transposes ? uniform.columns : uniform.rows;
        const uint32_t columns = transposes ? uniform.rows : uniform.columns;
        const bool crosses_registers = uniform.column_major != transposes;
        if (crosses_registers && rows == 4 && columns == 4 && type == uniform.scalar && left >= 16) {
            const auto given = load<std::array<uint32_t, 16>>(next);
#pragma GCC unroll 16
            for (size_t i = 0; i < 16; ++i) std::memcpy(to + 4 * i, &given[i % 4 * 4 + i / 4], 4);
            next += sizeof given;
            left -= 16;
            return;
        }
        const uint32_t row_step = crosses_registers ? 4 : register_size;
        const uint32_t column_step = crosses_registers ? register_size : 4;
        for (uint32_t row = 0; row < rows; ++row) {
            for (uint32_t column = 0; column < columns && left; ++column, --left, next += 4) {
                const uint32_t bits =
                    type == uniform.scalar ? load<uint32_t>(next) : convert(next, type, uniform.scalar);
                std::memcpy(to + row * row_step + column * column_step, &bits, sizeof bits);
            }
        }
    }
};

bool is_transposed(MatrixOrder order, const ShaderRecord& shader) {
    return order != MatrixOrder::constructor && (order == MatrixOrder::rows) == shader.reflection().from_glsl;
}

/// The bytes from the handle's first element to the end of the variable.
uint32_t bytes_of(const UniformHandle& handle) {
    const Uniform& layout = *handle.layout;
    return layout.size - (std::max(layout.elements, 1U) - handle.elements) * layout.stride;
}

/// The constant buffer that holds a uniform, which the caller is about to change up to `end`.
inline std::span<std::byte> open_buffer(ImmediateContext& self, ShaderRecord& shader, const UniformHandle& uniform,
                                        uint32_t end = UINT32_MAX) {
    if (uniform.layout == &device::clip_planes_uniform) [[unlikely]]
        return {open_clip_planes(self, shader), device::clip_planes_uniform.size};
    for (ConstantSlot& unread : shader.unread_constants) {
        if (unread.resource == uniform.resource) return unread.bytes;
    }
    ConstantSlot* slot = shader.constants.data();
    while (slot->resource != uniform.resource) ++slot;
    slot->uploaded_in = 0;
    slot->zeros_from = std::max(slot->zeros_from, end);
    self.state.dirty |=
        dirty_in(shader.stage, slot->overrides == slot->loose ? dirty_constant_data : dirty_constant_buffers);
    slot->overrides = slot->loose;
    return slot->bytes;
}

inline std::byte* open_uniform(ImmediateContext& self, ShaderRecord& shader, const UniformHandle& uniform,
                               uint32_t bytes) {
    return open_buffer(self, shader, uniform, uniform.offset + bytes).data() + uniform.offset;
}

inline ShaderRecord* owner_of(ImmediateContext& self, const UniformHandle& uniform) {
    self.enter("set_uniform");
    ShaderRecord* shader = uniform ? self.state.device.shaders.find(uniform.shader) : nullptr;
    if (!shader) self.check.fail_stale("uniform's shader");
    return shader && self.check.catch_up(*shader) ? shader : nullptr;
}

/// OpenGL ignores what lies past the end of an array, and refuses too much for anything else.
bool tolerate_excess(ImmediateContext& self, const Uniform& uniform, size_t room, size_t given, const char* unit) {
    constexpr std::string_view text = "uniform '{}' holds {} {}, but {} were given{}";
    if (!uniform.elements) return self.check.fail(ErrorCode::out_of_bounds, text, uniform.name, room, unit, given, "");
    return self.check.tolerate(Habit::long_uniform, ErrorCode::out_of_bounds, text, uniform.name, room, unit, given,
                               ", so the rest are ignored");
}

}  // namespace

// It comes in the middle of a draw, so it must not begin another call.
void ImmediateContext::tell_target_height() {
    const UniformHandle uniform = state.device.find_uniform(state.bound.of(Stage::pixel).shader, target_height_uniform);
    const auto height = static_cast<float>(passes.command().height);
    if (uniform)
        std::memcpy(open_uniform(*this, *state.shaders[Stage::pixel], uniform, sizeof height), &height, sizeof height);
}

}  // namespace context

void Context::set_uniform(const UniformHandle& uniform, const Numbers& values) {
    auto& self = context::ImmediateContext::of(*this);
    context::ShaderRecord* shader = context::owner_of(self, uniform);
    if (!shader || values.size() == 0) return;
    const Uniform& layout = *uniform.layout;
    const bool plain = layout.members.empty();
    const size_t room = (plain ? size_t{layout.rows} * layout.columns : components_of(layout)) * uniform.elements;
    if (values.size() > room && !context::tolerate_excess(self, layout, room, values.size(), "values")) [[unlikely]]
        return;
    const size_t count = std::min(values.size(), room);
    const bool transposes = context::is_transposed(values.order(), *shader);
    const bool is_in_order = plain && layout.column_major == transposes;
    if (is_in_order && values.type() == layout.scalar && context::bytes_of(uniform) == 4 * room) {
        std::memcpy(context::open_uniform(self, *shader, uniform, 4 * count), values.data(), 4 * count);
    } else {
        context::Placer placer{static_cast<const std::byte*>(values.data()), count, values.type(), transposes};
        placer.place(context::open_uniform(self, *shader, uniform, context::bytes_of(uniform)), layout,
                     uniform.elements);
    }
}

void Context::set_uniform(Shader shader, std::string_view name, const Numbers& values) {
    auto& self = context::ImmediateContext::of(*this).enter("set_uniform");
    if (const UniformHandle uniform = self.state.device.find_uniform(shader, name)) return set_uniform(uniform, values);
    self.check.fail(self.state.device.no_uniform(shader, name));
}

void Context::set_uniform_bytes(const UniformHandle& uniform, Bytes bytes) {
    auto& self = context::ImmediateContext::of(*this);
    context::ShaderRecord* shader = context::owner_of(self, uniform);
    if (!shader || bytes.empty()) return;
    // An array's last element may come with the padding that follows it.
    const uint32_t room = context::bytes_of(uniform);
    if (bytes.size() > round_up(room, context::register_size) &&
        !context::tolerate_excess(self, *uniform.layout, room, bytes.size(), "bytes"))
        return;
    const uint32_t size = std::min<size_t>(bytes.size(), room);
    std::memcpy(context::open_uniform(self, *shader, uniform, size), bytes.data(), size);
}

std::span<std::byte> Context::edit_uniforms(const UniformHandle& uniform) {
    auto& self = context::ImmediateContext::of(*this);
    context::ShaderRecord* shader = context::owner_of(self, uniform);
    return shader ? context::open_buffer(self, *shader, uniform) : std::span<std::byte>();
}

}  // namespace planish
