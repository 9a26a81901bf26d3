#include "context/geometry/linked_shaders.h"

#include <bit>
#include <cstring>
#include <deque>

#include "backend/channels.h"
#include "base/registers.h"
#include "pipeline/vertex_inputs.h"

namespace planish::context {
namespace {

/// By Form.
constexpr std::string_view form_names[] = {"pass through", "replay",  "expand", "present", "count",
                                           "capture",      "measure", "scan",   "reserve", "streamed"};

std::string label_of(const BoundStages& stages, Form form) {
    if (!stages.vertex) return fmt::format("planish geometry {}", form_names[static_cast<size_t>(form)]);
    if (!stages.geometry) return stages.vertex->label();
    return fmt::format("{} + {}", stages.vertex->label(), stages.geometry->label());
}

const ConstantSlot* find_constants(const ShaderRecord& shader, uint32_t resource, uint32_t element) {
    const uint32_t slot = shader.reflection().resources[resource].slot + element;
    // A generic variant's options are no uniforms.
    for (const ConstantSlot& each : std::span(shader.constants).first(shader.constants.size() - shader.binds_options)) {
        if (each.resource == resource && each.slot == slot) return &each;
    }
    return nullptr;
}

/// The linked shader has every uniform where it was declared, whereas the program's own may have had them packed.
void copy_constants(ConstantSlot& to, const ConstantSlot& from, const ShaderRecord& owner) {
    const Resource& declared = owner.reflection().resources[from.resource];
    const std::vector<uint32_t>& moved = owner.shader.object->loose_offsets;
    to.overrides = from.overrides;
    if (moved.empty() || declared.name != loose_uniforms_buffer) {
        std::copy_n(from.bytes.begin(), std::min(from.bytes.size(), to.bytes.size()), to.bytes.begin());
        return;
    }
    for (size_t i = 0; i < moved.size(); ++i) {
        const Uniform& uniform = declared.uniforms[i];
        std::copy_n(from.bytes.begin() + moved[i], uniform.size, to.bytes.begin() + uniform.offset);
    }
}

void give_constants(const LinkedShaders::Linked& linked, ShaderRecord& shader, const BoundStages& stages,
                    const geometry::Constants& constants) {
    for (ConstantSlot& slot : std::span(shader.constants).first(shader.constants.size() - shader.binds_options)) {
        const geometry::Origin& origin = linked.origins[slot.resource];
        slot.uploaded_in = 0;
        slot.zeros_from = UINT32_MAX;
        if (!origin.stage) {
            std::memcpy(slot.bytes.data(), &constants, std::min(sizeof constants, slot.bytes.size()));
            slot.overrides = true;
            continue;
        }
        const ShaderRecord& owner = stages.of(*origin.stage);
        const uint32_t element = slot.slot - shader.reflection().resources[slot.resource].slot;
        if (const ConstantSlot* from = find_constants(owner, origin.resource, element))
            copy_constants(slot, *from, owner);
    }
}

/// Only the inputs that live code reads are fetched.
void add_fetches(const pipeline::ShaderObject& vertex, const pipeline::VertexLayout* layout, geometry::LinkDesc& desc,
                 LinkedShaders::Linked& linked) {
    for (const Varying& input : vertex.code->reflection.inputs) {
        if (!find_semantic(vertex.canonical->reflection.inputs, input)) continue;
        const VertexAttribute* given = layout ? find_semantic(*layout, input) : nullptr;
        linked.attributes.push_back({given, input.index, input.scalar != ScalarType::float32});
        geometry::Fetch& fetch = desc.fetches.emplace_back(geometry::Fetch{input.location});
        if (!given) continue;
        const Format format = pipeline::format_read(*given, input);
        fetch = {input.location, given->slot, given->instance_step, channels_of(format), is_packed(format)};
    }
}

}  // namespace

uint32_t BoundStages::most_drawn() const {
    const Reflection& reflection = geometry->reflection();
    const uint32_t stream = reflection.stream_output.rasterized_stream;
    if (stream >= max_vertex_streams) return 0;
    return geometry->emissions ? geometry->emissions->primitives[stream]
                               : geometry::max_primitives(reflection.geometry);
}

AlignedView align_view(Buffer handle, const BufferRecord& buffer, uint32_t offset, uint32_t size) {
    if (offset >= buffer.desc.size) return {};
    const uint32_t skipped = offset % UploadRing::alignment;
    return {{handle, offset - skipped, skipped + std::min(size, buffer.desc.size - offset)}, skipped};
}

bool LinkedShaders::are_vertices_aligned(const pipeline::VertexLayout* layout) const {
    return !layout || std::ranges::none_of(*layout, [&](const VertexAttribute& attribute) {
        const VertexBufferState& stream = self_.state.bound.vertex_buffers[attribute.slot];
        return ((stream.offset + attribute.offset) | stream.stride) % 4 != 0;
    });
}

const LinkedShaders::Linked* LinkedShaders::find(const BoundStages& stages, const Variant& variant) {
    BoundState& bound = self_.state.bound;
    const Shader vertex = stages.vertex ? bound.of(Stage::vertex).shader : Shader();
    const Shader geometry = stages.geometry ? bound.of(Stage::geometry).shader : Shader();
    const pipeline::VertexLayout* layout = nullptr;
    if (stages.vertex && variant.form != Form::present && bound.layout && stages.vertex->reads_layout()) {
        const LayoutRecord* record = self_.check.find(bound.layout);
        if (!record) return nullptr;
        layout = record->layout;
    }
    const bool is_aligned = are_vertices_aligned(layout);
    const uint64_t flags = uint64_t{static_cast<uint8_t>(variant.form)} << 5 | variant.drops_writes << 4 |
                           variant.reads_plan << 3 | variant.separates_strips << 2 | variant.gives_primitive_id << 1 |
                           is_aligned;
    const Key key{key_of(vertex).first, key_of(geometry).first, reinterpret_cast<uintptr_t>(layout), flags};
    auto known = attempts_.find(key);
    if (known == attempts_.end()) {
        if (attempts_.size() >= forget_at_) forget_orphans();
        Result<Linked> made = create(stages, layout,
                                     {.form = variant.form,
                                      .is_aligned = is_aligned,
                                      .drops_writes = variant.drops_writes,
                                      .reads_plan = variant.reads_plan,
                                      .gives_primitive_id = variant.gives_primitive_id,
                                      .separates_strips = variant.separates_strips});
        // There may be memory by the next draw.
        if (!made && made.error().code == ErrorCode::out_of_memory) return self_.check.fail(made.error());
        known = attempts_.emplace(key, Attempt{vertex, geometry, std::move(made)}).first;
    }
    const Result<Linked>& linked = known->second.linked;
    if (!linked) return self_.check.fail(linked.error());
    return &*linked;
}

Result<LinkedShaders::Linked> LinkedShaders::create(const BoundStages& stages, const pipeline::VertexLayout* layout,
                                                    geometry::LinkDesc desc) {
    Linked linked;
    const bool runs_stages = stages.vertex && desc.form != Form::present;
    if (stages.vertex) desc.vertex = stages.vertex->shader.given->code.get();
    if (stages.geometry) {
        desc.geometry = stages.geometry->shader.given->code.get();
        desc.most_drawn = stages.most_drawn();
        desc.is_counted = !stages.geometry->emissions;
    }
    std::vector<OptionValue> options;
    std::deque<std::string> option_names;
    if (runs_stages) {
        const pipeline::ShaderObject& vertex = *stages.vertex->shader.object;
        const bool has_constants = self_.state.device.conventions == Conventions::opengl;
        if (auto covered = pipeline::check_layout_covers(vertex, layout, has_constants); !covered)
            return covered.error();
        add_fetches(vertex, layout, desc, linked);
        options = options_of(*stages.vertex->shader.given);
    }
    if (runs_stages && stages.geometry) {
        for (const OptionValue& option : options_of(*stages.geometry->shader.given)) {
            option_names.emplace_back(geometry::geometry_option_prefix).append(option.name);
            options.push_back({option_names.back(), option.value});
        }
    }

    const std::string label = label_of(stages, desc.form);
    Result<geometry::LinkedStages> code = geometry::link_stages(desc);
    if (!code) return Error{code.error().code, fmt::format("'{}' cannot run: {}", label, code.error().message)};
    if (code->mismatch)
        self_.check.tolerate(Habit::mismatched_varying, code->mismatch->code, "{}", code->mismatch->message);
    const Result<Shader> shader = self_.state.device.borrow().create_shader(std::move(code->code), {options, label});
    if (!shader) return shader.error();
    linked.shader = *shader;
    linked.origins = std::move(code->origins);
    linked.vertex_words = code->vertex_words;

    ShaderRecord& record = *self_.state.device.shaders.find(*shader);
    if (auto completed = device::complete(self_.state.device, record); !completed) {
        self_.state.device.borrow().destroy(*shader);
        return completed.error();
    }
    for (ShaderSlot& slot : record.views) {
        slot.own = !linked.origins[slot.resource].stage;
        // GeometryStage::expand orders these writes itself.
        if (slot.own && desc.form == Form::expand) slot.written = false;
    }
    return linked;
}

void LinkedShaders::forget_orphans() {
    const auto is_gone = [&](Shader stage) { return stage && !self_.check.peek(stage); };
    std::erase_if(attempts_, [&](const auto& entry) {
        if (!is_gone(entry.second.vertex) && !is_gone(entry.second.geometry)) return false;
        if (entry.second.linked) self_.state.device.borrow().destroy(entry.second.linked->shader);
        return true;
    });
    forget_at_ = 2 * attempts_.size() + 16;
}

bool LinkedShaders::place_attributes(const Linked& linked, GlueBindings& glue) {
    const BoundState& bound = self_.state.bound;
    for (size_t i = 0; i < linked.attributes.size(); ++i) {
        const auto& [given, index, is_integer] = linked.attributes[i];
        geometry::AttributePlace& place = glue.constants.attributes[i] = {};
        if (!given) {
            const ConstantAttribute& value = bound.constant_attributes[index];
            place = is_integer ? std::bit_cast<geometry::AttributePlace>(value.integer)
                               : std::bit_cast<geometry::AttributePlace>(value.real);
            continue;
        }
        const VertexBufferState& stream = bound.vertex_buffers[given->slot];
        if (!stream.buffer || self_.check.is_gone(stream.buffer)) continue;
        const BufferRecord* buffer = self_.check.find(stream.buffer);
        if (!buffer) return false;
        const AlignedView aligned = align_view(stream.buffer, *buffer, stream.offset);
        const uint64_t end = uint64_t{stream.offset} + given->offset + info(given->format).block_bytes;
        glue.buffers[geometry::first_vertex_register + given->slot] = aligned.view;
        place = {aligned.skipped + given->offset, stream.stride,
                 elements_within(buffer->desc.size, end, stream.stride)};
    }
    return true;
}

void LinkedShaders::bind_registers(const Linked& linked, const ShaderRecord& shader, const GlueBindings& glue) {
    BoundState& bound = self_.state.bound;
    StageState& to = bound.of(shader.stage);
    for (size_t i = 0; i < linked.origins.size(); ++i) {
        const Resource& resource = shader.reflection().resources[i];
        const geometry::Origin& origin = linked.origins[i];
        const char letter = register_class(resource.kind).letter;
        if (!origin.stage) {
            if (letter == 't') changes_.set(to.inputs[resource.slot], {.buffer = glue.buffers[origin.slot]});
            if (letter == 'u') changes_.set(to.outputs[resource.slot], {.buffer = glue.buffers[origin.slot]});
            continue;
        }
        // The vertex shader's keep their registers.
        if (*origin.stage == shader.stage) continue;
        const StageState& from = bound.of(*origin.stage);
        const auto copy = [&](auto registers) {
            for (uint32_t element = 0; element < resource.count; ++element)
                changes_.set((to.*registers)[resource.slot + element], (from.*registers)[origin.slot + element]);
        };
        if (letter == 'b') copy(&StageState::constants);
        if (letter == 's') copy(&StageState::samplers);
        if (letter == 't') copy(&StageState::inputs);
        if (letter == 'u') copy(&StageState::outputs);
    }
    changes_.set(to.shader, linked.shader);
}

bool LinkedShaders::bind(const Linked& linked, const BoundStages& stages, GlueBindings& glue) {
    ShaderRecord& shader = *self_.state.device.shaders.find(linked.shader);
    if (!place_attributes(linked, glue)) return false;
    bind_registers(linked, shader, glue);
    give_constants(linked, shader, stages, glue.constants);
    if (stages.geometry) shader.clip_planes = stages.geometry->clip_planes;
    return true;
}

}  // namespace planish::context
