#include <algorithm>
#include <set>

#include "metal_simulator/metal/pipelines.h"
#include "metal_simulator/metal/render_pass.h"

namespace planish::simulator {
namespace {

enum class VisibilityMode : uint8_t { disabled, boolean, counting };

struct AttachmentMap : Object {
    std::array<uint8_t, 8> physical_index = RasterState{}.physical_index;
};

/// Where a draw's indices are. `least` bytes must be there, and no more than `most` are read.
struct Indices {
    UInteger type;
    uint64_t address;
    UInteger least, most;
};

UInteger index_size(UInteger type) {
    return checked_enumerator(type, true) ? 4 : 2;
}

DrawCounts direct_counts(UInteger count, UInteger instances, UInteger first, Integer base_vertex,
                         UInteger base_instance) {
    require(count && instances, Rule::empty_work, "{} vertices, {} instances", count, instances);
    return {static_cast<uint32_t>(count), static_cast<uint32_t>(instances), static_cast<uint32_t>(first),
            static_cast<int32_t>(base_vertex), static_cast<uint32_t>(base_instance)};
}

/// From MTLDrawIndexedPrimitivesIndirectArguments, or from the shorter MTLDrawPrimitivesIndirectArguments.
DrawCounts indirect_counts(std::span<const std::byte> arguments) {
    std::array<uint32_t, 5> words{};
    std::memcpy(words.data(), arguments.data(), arguments.size());
    if (arguments.size() < sizeof words) std::swap(words[3], words[4]);
    return std::bit_cast<DrawCounts>(words);
}

UInteger format_value(const Target& target) {
    return target.image ? target.image->format->value : 0;
}

struct RenderEncoder : RenderPass, RasterState {
    RenderEncoder(Recording& target, Object& descriptor) : RenderPass(target, descriptor) {
        viewports = {{0, 0, static_cast<double>(framebuffer.width), static_cast<double>(framebuffer.height), 0, 1}};
        scissors = {{0, 0, framebuffer.width, framebuffer.height}};
    }

    void set_pipeline(RenderPipeline& given) {
        require(!given.is_unspecialized, Rule::specialization, "{} is unspecialized", given);
        recording->hold(given);
        counts().pipeline_changes += std::exchange(pipeline, &given) != &given;
    }

    void set_viewports(const Viewport* given, UInteger count) {
        require(given && count >= 1 && count <= 16, Rule::scissor, "{} viewports", count);
        viewports.assign(given, given + count);
    }

    void set_scissors(const Scissor* given, UInteger count) {
        require(given && count >= 1 && count <= 16, Rule::scissor, "{} scissors", count);
        scissors.assign(given, given + count);
        for (const Scissor& rect : scissors) {
            require(Range{rect.x, rect.width}.fits(framebuffer.width) &&
                        Range{rect.y, rect.height}.fits(framebuffer.height),
                    Rule::scissor, "{} by {} at ({}, {}) in {} by {}", rect.width, rect.height, rect.x, rect.y,
                    framebuffer.width, framebuffer.height);
        }
    }

    void set_tests(DepthStencilState& state) {
        recording->hold(state);
        tests = state.tests;
    }

    void set_visibility(UInteger mode, UInteger offset) {
        visibility_mode = checked_enumerator(mode, VisibilityMode::counting);
        visibility_offset = offset;
        is_counter_new = true;
        if (visibility_mode == VisibilityMode::disabled) return;
        require(visibility_buffer && offset % 8 == 0 &&
                    Range{offset, 8}.fits(std::min<UInteger>(visibility_buffer->length, 64 << 10)) &&
                    visibility_offsets.insert(offset).second,
                Rule::visibility, "offset {}", offset);
    }

    void set_map(AttachmentMap* map) {
        require(supports_map, Rule::attachment_map, "the pass does not support one");
        const auto identity = RasterState{}.physical_index;
        physical_index = map ? map->physical_index : identity;
        require(std::ranges::is_permutation(physical_index, identity), Rule::attachment_map, "two indices map to one");
    }

    void check_pipeline(const std::array<uint8_t, 8>& physical) const {
        for (size_t i = 0; i < 8; ++i) {
            const UInteger wanted = pipeline->colors[i].pixel_format,
                           attached = format_value(framebuffer.colors[physical[i]]);
            require(wanted == attached || (!wanted && supports_map && pipeline->inherits_map), Rule::pipeline_mismatch,
                    "colour {} has format {} in the pipeline and {} in the pass", i, wanted, attached);
        }
        const std::array<UInteger, 2> attached{format_value(framebuffer.depth), format_value(framebuffer.stencil)};
        require(pipeline->depth_and_stencil_formats.value_or(attached) == attached, Rule::pipeline_mismatch,
                "the depth or stencil format");
        require(pipeline->samples == framebuffer.samples, Rule::pipeline_mismatch, "{} samples in a pass of {}",
                pipeline->samples, framebuffer.samples);
    }

    void check_tests() {
        const auto is_active = [](const StencilState& face) {
            return face.compare != Compare::always || face.writes();
        };
        require(framebuffer.depth.image || (tests.depth == Compare::always && !tests.depth_write), Rule::depth_state,
                "there is no depth");
        require(framebuffer.stencil.image || !(is_active(tests.front) || is_active(tests.back)), Rule::depth_state,
                "there is no stencil");
        const auto writes = [&](const char* builtin) {
            return pipeline->program.fragment &&
                   has_builtin(pipeline->program.fragment->function().builtin_outputs, builtin);
        };
        const bool acts_on_failure =
            tests.front.depth_fail != StencilOp::keep || tests.back.depth_fail != StencilOp::keep;
        require(!(is_apple_gpu() && tests.depth == Compare::always && acts_on_failure && writes("depth") &&
                  writes("sample_mask")),
                Rule::masked_stencil, "the fragment function writes depth and a sample mask");
        if (tests.depth_write) note_write(Aspect::depth);
        if (tests.front.writes() || tests.back.writes()) note_write(Aspect::stencil);
    }

    void bind_streams(Draw& call) {
        for (const Attribute& attribute : call.program->attributes) {
            const ArgumentTable::BufferSlot& slot = buffer_slot(Stage::vertex, attribute.buffer);
            require(slot.stride.has_value() != attribute.stride.has_value() && slot.stride != 0U &&
                        slot.stride.value_or(0) % (is_apple_gpu() ? 1 : 4) == 0,
                    Rule::vertex_layout, "the stride of buffer {}", attribute.buffer);
            call.strides[attribute.buffer] = slot.stride.value_or(0);
            call.vertex_bindings.buffers[attribute.buffer] =
                use_buffer(slot.address, 0, max_buffer_length, is_apple_gpu() ? 1 : 4, Stage::vertex);
        }
    }

    /// `first` is the stage that the pipeline must start with.
    Draw begin_draw(Stage first) {
        require(pipeline != nullptr, Rule::no_pipeline, "a draw");
        require(pipeline->first_stage == first, Rule::pipeline_mismatch, "{} is of another kind", *pipeline);
        ++counts().draws;
        const RenderProgram& program = pipeline->program;
        Draw call{&program, framebuffer, *this, bind(program.vertex.function(), first, *pipeline)};
        if (program.object) call.object_bindings = bind(program.object->function(), Stage::object, *pipeline);
        if (program.fragment) call.fragment_bindings = bind(program.fragment->function(), Stage::fragment, *pipeline);
        if (!pipeline->inherits_map) call.state.physical_index = RasterState{}.physical_index;
        check_pipeline(call.state.physical_index);
        if (first != Stage::tile) check_tests();
        return call;
    }

    void draw_meshes(Extent groups, Extent object_threads, Extent mesh_threads) {
        Draw call = begin_draw(Stage::mesh);
        const Grid object = call.program->object ? grid_of(object_threads) : Grid{}, mesh = grid_of(mesh_threads);
        const bool has_no_limit = call.program->object && is_apple_gpu();
        require(has_no_limit || groups[0] * groups[1] * groups[2] <= max_mesh_groups, Rule::threadgroup_size,
                "the grid is too large");
        pipeline->check_group(0, mesh);
        pipeline->check_group(1, object);
        add_counted([call = std::move(call), grid = grid_of(groups), object, mesh] {
            return run_meshes(call, grid, object, mesh);
        });
    }

    void dispatch_tiles(Extent given) {
        Draw call = begin_draw(Stage::tile);
        const Grid threads = grid_of(given), whole{air::tile_size, air::tile_size, 1};
        require(pipeline->matches_tile ? threads == whole
                                       : threads[0] <= whole[0] && threads[1] <= whole[1] && threads[2] == 1,
                Rule::threadgroup_size, "{} by {} by {} threads in a tile", threads[0], threads[1], threads[2]);
        pipeline->check_group(0, threads);
        add_step([call = std::move(call), threads] { run_tiles(call, threads); });
    }

    /// With an `indirect` address, the counts are read from there when the draw runs.
    void record(UInteger type, const DrawCounts& direct, const std::optional<Indices>& indices,
                std::optional<uint64_t> indirect = {}) {
        Draw call = begin_draw(Stage::vertex);
        call.primitive = checked_enumerator(type, Primitive::triangle_strip);
        const auto topology = static_cast<TopologyClass>((type + 3) / 2);
        require(pipeline->topology == TopologyClass::unspecified || pipeline->topology == topology,
                Rule::pipeline_mismatch, "the topology");
        bind_streams(call);
        if (indices) {
            call.index_bytes = index_size(indices->type);
            call.indices = use_buffer(indices->address, indices->least, indices->most, call.index_bytes, Stage::vertex);
        }
        const UInteger argument_bytes = indices ? 20 : 16;
        const auto arguments =
            indirect ? use_buffer(*indirect, argument_bytes, argument_bytes, 4, Stage::vertex) : std::span<std::byte>();
        add_counted([call = std::move(call), direct, arguments] {
            const DrawCounts wanted = arguments.empty() ? direct : indirect_counts(arguments);
            const UInteger end = UInteger{wanted.first} + wanted.count;
            require(end * call.index_bytes <= call.indices.size(), Rule::index_overrun, "{} indices in {} bytes", end,
                    call.indices.size());
            return run(call, wanted);
        });
    }

    /// `draw` gives the number of samples that passed.
    void add_counted(std::function<uint64_t()> draw) {
        uint64_t* counter = nullptr;
        if (visibility_mode != VisibilityMode::disabled) {
            const std::span<std::byte> bytes = visibility_buffer->bytes().subspan(visibility_offset, 8);
            counter = reinterpret_cast<uint64_t*>(bytes.data());
            if (is_counter_new) note(*visibility_buffer, bytes, Stage::fragment, true);
        }
        add_step(
            [draw = std::move(draw), counter, mode = visibility_mode, is_first = std::exchange(is_counter_new, false)] {
                const uint64_t passed = draw();
                if (!counter) return;
                *counter = (is_first ? 0 : *counter) + passed;
                if (mode == VisibilityMode::boolean) *counter = *counter != 0;
            });
    }

    RenderPipeline* pipeline = nullptr;
    VisibilityMode visibility_mode = VisibilityMode::disabled;
    UInteger visibility_offset = 0;
    bool is_counter_new = false;
    std::set<UInteger> visibility_offsets;
};

template <Stage stage>
void define_arguments(const std::string& name) {
    Methods<RenderEncoder>{"MTLRenderCommandEncoder"}
        .method<&Encoder::set_buffer<stage>>(("set" + name + "Buffer:offset:atIndex:").c_str())
        .template method<&Encoder::set_texture<stage>>(("set" + name + "Texture:atIndex:").c_str())
        .template method<&Encoder::set_sampler<stage>>(("set" + name + "SamplerState:atIndex:").c_str());
}

void define_metal3_draws() {
    define_arguments<Stage::vertex>("Vertex");
    define_arguments<Stage::object>("Object");
    define_arguments<Stage::mesh>("Mesh");
    define_arguments<Stage::tile>("Tile");
    define_arguments<Stage::fragment>("Fragment");
    define_protocol<RenderEncoder>("MTLRenderCommandEncoder", "MTLCommandEncoder")
        .method<&Encoder::set_function_table<Stage::vertex>>("setVertexVisibleFunctionTable:atBufferIndex:")
        .method<&Encoder::set_function_table<Stage::fragment>>("setFragmentVisibleFunctionTable:atBufferIndex:")
        .method<&Encoder::set_function_table<Stage::tile>>("setTileVisibleFunctionTable:atBufferIndex:")
        .method("setVertexBuffer:offset:attributeStride:atIndex:",
                [](Encoder& self, Buffer* buffer, UInteger offset, UInteger stride, UInteger index) {
                    self.set_buffer<Stage::vertex>(buffer, offset, index);
                    self.table(Stage::vertex)->buffers[index].stride = stride;
                })
        .method(
            "drawIndexedPrimitives:indexCount:indexType:indexBuffer:indexBufferOffset:instanceCount:baseVertex:"
            "baseInstance:",
            [](RenderEncoder& self, UInteger type, UInteger count, UInteger index_type, Buffer& indices,
               UInteger offset, UInteger instances, Integer base_vertex, UInteger base_instance) {
                const UInteger bytes = count * index_size(index_type);
                self.record(type, direct_counts(count, instances, 0, base_vertex, base_instance),
                            Indices{index_type, self.address_of(indices, offset), bytes, bytes});
            })
        .method("drawPrimitives:indirectBuffer:indirectBufferOffset:",
                [](RenderEncoder& self, UInteger type, Buffer& arguments, UInteger offset) {
                    self.record(type, {}, {}, self.address_of(arguments, offset));
                })
        .method("drawIndexedPrimitives:indexType:indexBuffer:indexBufferOffset:indirectBuffer:indirectBufferOffset:",
                [](RenderEncoder& self, UInteger type, UInteger index_type, Buffer& indices, UInteger index_offset,
                   Buffer& arguments, UInteger offset) {
                    self.record(type, {},
                                Indices{index_type, self.address_of(indices, index_offset), 0, max_buffer_length},
                                self.address_of(arguments, offset));
                });
}

void define_metal4_draws() {
    define_class<AttachmentMap>("MTLLogicalToPhysicalColorAttachmentMap")
        .method("setPhysicalIndex:forLogicalIndex:", [](AttachmentMap& self, UInteger physical, UInteger logical) {
            self.physical_index[checked_index(logical, 8)] = checked_index(physical, 8);
        });
    define_protocol<RenderEncoder>("MTL4RenderCommandEncoder", "MTL4CommandEncoder")
        .method<&RenderEncoder::set_map>("setColorAttachmentMap:")
        .method("setArgumentTable:atStages:",
                [](Encoder& self, ArgumentTable& table, UInteger stages) {
                    for (UInteger bit = 0; bit < std::size(render_stages); ++bit) {
                        if (checked_enumerator(stages, 31) >> bit & 1) self.table(render_stages[bit]) = &table;
                    }
                })
        .method(
            "drawIndexedPrimitives:indexCount:indexType:indexBuffer:indexBufferLength:instanceCount:baseVertex:"
            "baseInstance:",
            [](RenderEncoder& self, UInteger type, UInteger count, UInteger index_type, uint64_t indices,
               UInteger length, UInteger instances, Integer base_vertex, UInteger base_instance) {
                self.record(type, direct_counts(count, instances, 0, base_vertex, base_instance),
                            Indices{index_type, indices, length, length});
            })
        .method("drawPrimitives:indirectBuffer:",
                [](RenderEncoder& self, UInteger type, uint64_t arguments) { self.record(type, {}, {}, arguments); })
        .method("drawIndexedPrimitives:indexType:indexBuffer:indexBufferLength:indirectBuffer:",
                [](RenderEncoder& self, UInteger type, UInteger index_type, uint64_t indices, UInteger length,
                   uint64_t arguments) {
                    self.record(type, {}, Indices{index_type, indices, length, length}, arguments);
                });
}

}  // namespace

Ref<Encoder> new_render_encoder(Recording& recording, Object& descriptor) {
    return make<RenderEncoder>(recording.is_metal4 ? "MTL4RenderCommandEncoder" : "MTLRenderCommandEncoder", recording,
                               descriptor)
        .get();
}

void define_render_encoders() {
    define_metal3_draws();
    define_metal4_draws();
    Methods<RenderEncoder>{"MTLRenderCommandEncoder", "MTL4RenderCommandEncoder"}
        .method<&RenderEncoder::set_pipeline>("setRenderPipelineState:")
        .method<&RenderEncoder::draw_meshes>(
            "drawMeshThreadgroups:threadsPerObjectThreadgroup:threadsPerMeshThreadgroup:")
        .method<&RenderEncoder::dispatch_tiles>("dispatchThreadsPerTile:")
        .method("tileWidth", [](RenderEncoder&) -> UInteger { return air::tile_size; })
        .method("tileHeight", [](RenderEncoder&) -> UInteger { return air::tile_size; })
        .method<&RenderEncoder::set_viewports>("setViewports:count:")
        .method<&RenderEncoder::set_scissors>("setScissorRects:count:")
        .method<&RenderEncoder::set_tests>("setDepthStencilState:")
        .method<&RenderEncoder::set_visibility>("setVisibilityResultMode:offset:")
        .choice<&RasterState::cull, Cull::back>("setCullMode:")
        .choice<&RasterState::front_is_counterclockwise, true>("setFrontFacingWinding:")
        .choice<&RasterState::depth_clamp, true>("setDepthClipMode:")
        .choice<&RasterState::wireframe, true>("setTriangleFillMode:")
        .method("setStencilFrontReferenceValue:backReferenceValue:",
                [](RenderEncoder& self, uint32_t front, uint32_t back) {
                    self.stencil_references = {back, front};
                })
        .method("setDepthBias:slopeScale:clamp:",
                [](RenderEncoder& self, float bias, float slope_scale, float clamp) {
                    self.depth_bias = bias;
                    self.slope_scale = slope_scale;
                    self.bias_clamp = clamp;
                })
        .method("setBlendColorRed:green:blue:alpha:",
                [](RenderEncoder& self, float red, float green, float blue, float alpha) {
                    self.blend_color = {red, green, blue, alpha};
                })
        .method("drawPrimitives:vertexStart:vertexCount:instanceCount:baseInstance:",
                [](RenderEncoder& self, UInteger type, UInteger first, UInteger count, UInteger instances,
                   UInteger base_instance) {
                    self.record(type, direct_counts(count, instances, first, 0, base_instance), {});
                });
}

}  // namespace planish::simulator
