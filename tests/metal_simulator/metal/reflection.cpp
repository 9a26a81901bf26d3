// What a pipeline tells of its functions' arguments.
#include <algorithm>

#include "metal_simulator/metal/pipelines.h"

namespace planish::simulator {
namespace {

enum BindingType : Integer {
    buffer_binding = 0,
    threadgroup_binding = 1,
    texture_binding = 2,
    sampler_binding = 3,
    imageblock_binding = 17,
    table_binding = 24,
    payload_binding = 34,
};

struct PointerType : Object {
    bool is_argument_buffer = false;
};

struct Binding : Object {
    Binding(Integer of, air::Argument described) : type(of), argument(std::move(described)) {}

    Integer type;
    air::Argument argument;
    UInteger array_length = 1;
    Ref<PointerType> pointer;
};

struct Reflection : Object {
    Ref<Array> of(Stage stage) const { return stages[static_cast<size_t>(stage)]; }

    std::array<Ref<Array>, stage_count> stages;
};

Binding& append(Array& bindings, const char* class_name, BindingType type, const air::Argument& argument) {
    const Ref<Binding> binding = make<Binding>(class_name, type, argument);
    bindings.elements.emplace_back(binding);
    return *binding;
}

Ref<Array> bindings_of(const air::Function& function, bool buffer_types) {
    Ref<Array> bindings = make<Array>("NSArray");
    for (const air::Argument& buffer : function.buffers) {
        Binding& binding = buffer.is_table ? append(*bindings, "MTLBinding", table_binding, buffer)
                                           : append(*bindings, "MTLBufferBinding", buffer_binding, buffer);
        if (!buffer_types) continue;
        binding.pointer = make<PointerType>("MTLPointerType");
        binding.pointer->is_argument_buffer = buffer.is_argument_buffer;
    }
    for (auto texture = function.textures.begin(); texture != function.textures.end();) {
        const auto count = std::ranges::count(function.textures, texture->name, &air::Argument::name);
        append(*bindings, "MTLTextureBinding", texture_binding, *texture).array_length = count;
        texture += count;
    }
    for (const air::Argument& sampler : function.samplers) append(*bindings, "MTLBinding", sampler_binding, sampler);
    for (const air::Argument& memory : function.threadgroup_arguments)
        append(*bindings, "MTLBinding", threadgroup_binding, memory);
    if (function.has_imageblock) append(*bindings, "MTLBinding", imageblock_binding, {"imageblock"});
    if (function.has_payload) append(*bindings, "MTLBinding", payload_binding, {"payload"});
    return bindings;
}

template <Stage stage>
Ref<Array> stage_bindings(Reflection& reflection) {
    return reflection.of(stage);
}

}  // namespace

Ref<Object> reflect(const PipelineState& pipeline, bool buffer_types) {
    const bool is_compute = pipeline.first_stage == Stage::dispatch;
    const Ref<Reflection> reflection =
        make<Reflection>(is_compute ? "MTLComputePipelineReflection" : "MTLRenderPipelineReflection");
    const auto add = [&](Stage stage, const air::Program& program) {
        reflection->stages[static_cast<size_t>(stage)] = bindings_of(program.function(), buffer_types);
    };
    if (is_compute) {
        add(Stage::dispatch, static_cast<const ComputePipeline&>(pipeline).program);
        return reflection.get();
    }
    const RenderProgram& program = static_cast<const RenderPipeline&>(pipeline).program;
    add(pipeline.first_stage, program.vertex);
    if (program.object) add(Stage::object, *program.object);
    if (program.fragment) add(Stage::fragment, *program.fragment);
    for (const Attribute& attribute : program.attributes) {
        const air::Argument stream{fmt::format("vertexBuffer.{}", attribute.buffer),
                                   static_cast<uint32_t>(attribute.buffer)};
        append(*reflection->of(Stage::vertex), "MTLBufferBinding", buffer_binding, stream);
    }
    return reflection.get();
}

void define_reflection() {
    define_class<Reflection>("MTLComputePipelineReflection").method<stage_bindings<Stage::dispatch>>("bindings");
    define_class<Reflection>("MTLRenderPipelineReflection")
        .method<stage_bindings<Stage::vertex>>("vertexBindings")
        .method<stage_bindings<Stage::fragment>>("fragmentBindings")
        .method<stage_bindings<Stage::tile>>("tileBindings")
        .method<stage_bindings<Stage::object>>("objectBindings")
        .method<stage_bindings<Stage::mesh>>("meshBindings");
    define_protocol<Binding>("MTLBinding")
        .method("name", [](Binding& self) { return make<String>("NSString", self.argument.name); })
        .getter<&Binding::type>("type")
        .method("access",
                [](Binding& self) -> UInteger {
                    const air::Access access = self.argument.access;
                    return access == air::Access::write ? 2 : access == air::Access::read_write;
                })
        .method("index", [](Binding& self) -> UInteger { return self.argument.index; })
        .method("isUsed", [](Binding& self) { return self.argument.is_used; });
    define_class<PointerType>("MTLPointerType").getter<&PointerType::is_argument_buffer>("elementIsArgumentBuffer");
    define_protocol<Binding>("MTLBufferBinding", "MTLBinding")
        .method("bufferDataSize", [](Binding& self) -> UInteger { return self.argument.size; })
        .getter<&Binding::pointer>("bufferPointerType");
    define_protocol<Binding>("MTLTextureBinding", "MTLBinding")
        .method("textureType", [](Binding& self) { return static_cast<UInteger>(self.argument.texture_type); })
        .method("textureDataType", [](Binding& self) { return data_type_of(self.argument.texel, 1); })
        .method("isDepthTexture", [](Binding& self) { return self.argument.is_depth; })
        .getter<&Binding::array_length>("arrayLength");
}

}  // namespace planish::simulator
