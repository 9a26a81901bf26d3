#include "shader/import/reflect.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <spirv_cross.hpp>

#include "base/registers.h"
#include "base/text.h"
#include "shader/guarded_cross.h"
#include "spirv/index.h"

namespace planish::spirv {
namespace {

using spirv_cross::CompilerError;
using spirv_cross::SPIRType;
using spirv_cross::SPIRVariable;

constexpr uint32_t max_locations = 32;

ScalarType scalar_type(const SPIRType& type) {
    switch (type.basetype) {
    case SPIRType::Boolean: return ScalarType::boolean;
    case SPIRType::Short:
    case SPIRType::Int: return ScalarType::int32;
    case SPIRType::UShort:
    case SPIRType::UInt: return ScalarType::uint32;
    default: return ScalarType::float32;
    }
}

TextureShape texture_shape(const SPIRType::ImageType& image) {
    using Shape = TextureShape;
    switch (image.dim) {
    case spv::Dim1D: return image.arrayed ? Shape::texture_1d_array : Shape::texture_1d;
    case spv::Dim2D:
        if (image.ms) return image.arrayed ? Shape::texture_2d_multisample_array : Shape::texture_2d_multisample;
        return image.arrayed ? Shape::texture_2d_array : Shape::texture_2d;
    case spv::Dim3D: return Shape::texture_3d;
    case spv::DimCube: return image.arrayed ? Shape::cube_array : Shape::cube;
    case spv::DimBuffer: return Shape::none;
    default: throw CompilerError("subpass inputs are not supported; bind the earlier pass's target as a texture");
    }
}

/// "TEXCOORD3" is TEXCOORD and 3.
Varying parse_semantic(const std::string& text) {
    const size_t digits = text.find_last_not_of("0123456789") + 1;
    Varying varying{.semantic = to_upper(text.substr(0, digits))};
    std::from_chars(text.data() + digits, text.data() + text.size(), varying.index);
    return varying;
}

/// Whether there is a depth image or a comparison. Only the functions tell whose it is.
bool compares_depth(const Module& module) {
    constexpr spv::Op comparisons[] = {spv::OpImageSampleDrefImplicitLod,
                                       spv::OpImageSampleDrefExplicitLod,
                                       spv::OpImageSampleProjDrefImplicitLod,
                                       spv::OpImageSampleProjDrefExplicitLod,
                                       spv::OpImageDrefGather,
                                       spv::OpImageSparseSampleDrefImplicitLod,
                                       spv::OpImageSparseSampleDrefExplicitLod,
                                       spv::OpImageSparseDrefGather};
    const auto compares = [&](const Instruction& one) {
        return one.op == spv::OpTypeImage ? one[2] != 0 : std::ranges::count(comparisons, one.op) > 0;
    };
    return module.globals.any(compares) || module.code.any(compares);
}

/// Parsing the functions would take most of SPIRV-Cross's time.
Module without_functions(Module module) {
    bool in_code = false;
    module.drop([&](const Instruction& one) { return in_code |= one.op == spv::OpFunction; });
    return module;
}

class Reflector : spirv_cross::Compiler {
public:
    Reflector(const std::vector<uint32_t>& words, const Index& index, Stage stage, bool from_hlsl)
        : Compiler(words.data(), words.size()), index_(index), stage_(stage), from_hlsl_(from_hlsl) {}

    Interface describe(bool compares) {
        if (compares) analyze_image_and_sampler_usage();
        Interface result{.set = stage_ == Stage::pixel ? 1U : 0U};
        Reflection& reflection = result.reflection;
        reflection.stage = stage_;
        reflection.entry_point = get_entry_point().orig_name;
        for (const uint32_t id : get_entry_point().interface_variables) {
            const spv::StorageClass storage = get_storage_class(id);
            if (storage == spv::StorageClassInput) add_varyings(id, "in", reflection.inputs);
            if (storage == spv::StorageClassOutput) add_varyings(id, "out", reflection.outputs);
        }
        add_resources(result);
        for (const auto& constant : get_specialization_constants()) {
            reflection.options.push_back(describe_option(constant.id, constant.constant_id));
        }
        if (stage_ == Stage::compute) reflection.threads = group_size();
        if (stage_ == Stage::geometry) reflection.geometry = geometry_layout();
        return result;
    }

private:
    /// The elements of every dimension together. Zero for an array of unknown size.
    uint64_t element_count(const SPIRType& type) const {
        uint64_t count = 1;
        for (size_t i = 0; i < type.array.size(); ++i) {
            const uint32_t size = type.array_size_literal[i] ? type.array[i] : evaluate_constant_u32(type.array[i]);
            count = std::min<uint64_t>(count * size, UINT32_MAX);
        }
        return count;
    }

    void add_varyings(uint32_t id, const std::string& direction, std::vector<Varying>& varyings) const {
        if (is_builtin_variable(get<SPIRVariable>(id))) return;
        uint32_t location = get_decoration(id, spv::DecorationLocation);
        std::string semantic = get_decoration_string(id, spv::DecorationUserSemantic);
        const std::string prefix = direction + ".var.";
        if (semantic.empty() && get_name(id).starts_with(prefix)) semantic = get_name(id).substr(prefix.size());
        const bool is_target = stage_ == Stage::pixel && direction == "out";
        if (is_target) semantic = fmt::format("SV_TARGET{}", location + get_decoration(id, spv::DecorationIndex));
        const size_t first = varyings.size();
        SPIRType type = get_type_from_variable(id);
        // A geometry shader's input has an element for each vertex.
        if (stage_ == Stage::geometry && direction == "in" && !type.array.empty()) type.array.pop_back();
        add_registers(type, semantic, location, varyings);
        for (Varying& added : std::span(varyings).subspan(first)) {
            added.name = get_name(id);
            added.stream = static_cast<uint8_t>(get_decoration(id, spv::DecorationStream));
        }
    }

    void add_registers(const SPIRType& type, const std::string& semantic, uint32_t& location,
                       std::vector<Varying>& varyings) const {
        const uint64_t registers = element_count(type) * type.columns;
        if (location + registers > max_locations) {
            throw CompilerError(fmt::format("inputs and outputs must fit in {} locations", max_locations));
        }
        for (uint32_t i = 0; i < registers; ++i) {
            for (uint32_t member = 0; member < type.member_types.size(); ++member) {
                if (has_member_decoration(type.self, member, spv::DecorationLocation)) {
                    location = get_member_decoration(type.self, member, spv::DecorationLocation);
                }
                add_registers(get_type(type.member_types[member]),
                              get_member_decoration_string(type.self, member, spv::DecorationUserSemantic), location,
                              varyings);
            }
            if (type.basetype == SPIRType::Struct) continue;
            Varying varying = parse_semantic(semantic);
            varying.index += i;
            if (varying.semantic.empty()) varying = {"TEXCOORD", location};
            varying.location = location++;
            varying.scalar = scalar_type(type);
            varying.components = static_cast<uint8_t>(type.vecsize);
            varyings.push_back(std::move(varying));
        }
    }

    /// Each counter buffer's owner. Without reflection decorations, DXC and glslang tell it by name alone.
    std::map<uint32_t, uint32_t> counter_owners(const std::vector<uint32_t>& variables) const {
        std::map<std::string, uint32_t> by_name;
        for (const uint32_t id : variables) by_name.emplace(get_name(id), id);
        std::map<uint32_t, uint32_t> owners;
        for (const uint32_t id : variables) {
            if (uint32_t counter = 0; buffer_get_hlsl_counter_buffer(id, counter)) owners[counter] = id;
            for (const std::string& name : {"counter.var." + get_name(id), get_name(id) + "@count"}) {
                if (const auto found = by_name.find(name); found != by_name.end()) owners[found->second] = id;
            }
        }
        return owners;
    }

    void add_resources(Interface& result) const {
        std::vector<uint32_t> variables;
        ir.for_each_typed_id<SPIRVariable>([&](uint32_t id, const SPIRVariable&) {
            if (has_decoration(id, spv::DecorationBinding)) variables.push_back(id);
        });
        std::ranges::sort(variables, {}, [&](uint32_t id) {
            return std::tuple(get_decoration(id, spv::DecorationDescriptorSet),
                              get_decoration(id, spv::DecorationBinding), id);
        });

        std::vector<bool> active(get_current_id_bound());
        for (const uint32_t id : variables) active[id] = index_.is_used(id);
        std::map<uint32_t, uint32_t> counters;  // By owner.
        for (const auto& [counter, owner] : counter_owners(variables)) {
            if (!active.at(counter)) continue;
            active[counter] = false;
            active.at(owner) = true;
            counters[owner] = counter;
        }
        const auto bind = [&](uint32_t id) {
            return result.bindings.emplace(id, static_cast<uint32_t>(result.bindings.size())).first->second;
        };
        for (const uint32_t id : variables) {
            if (get_type_from_variable(id).array.size() > 1) {
                throw CompilerError(
                    fmt::format("'{}' is an array of arrays of resources; give it one dimension", get_name(id)));
            }
            if (!active[id]) continue;
            Resource resource = describe_resource(id);
            resource.set = result.set;
            resource.binding = bind(id);
            if (counters.contains(id)) resource.counter_binding = bind(counters[id]);
            result.reflection.resources.push_back(std::move(resource));
        }
        assign_slots(result.reflection.resources);
    }

    Resource describe_resource(uint32_t id) const {
        const SPIRType& type = get_type_from_variable(id);
        Resource resource{.name = get_name(id),
                          .slot = get_decoration(id, spv::DecorationBinding),
                          .count = static_cast<uint32_t>(element_count(type)),
                          .comparison = comparison_ids.contains(id)};
        if (resource.name.empty()) resource.name = get_name(type.self);
        if (resource.name.empty()) resource.name = fmt::format("_{}", id);
        if (resource.count == 0) {
            throw CompilerError(fmt::format("'{}' is an array of unknown size; give it a size", resource.name));
        }
        if (type.basetype == SPIRType::Sampler) {
            resource.kind = ResourceKind::sampler;
        } else if (type.basetype == SPIRType::Image) {
            const bool is_storage = type.image.sampled == 2;
            resource.shape = texture_shape(type.image);
            resource.scalar = scalar_type(get_type(type.image.type));
            resource.written = is_storage && !has_decoration(id, spv::DecorationNonWritable);
            if (resource.shape == TextureShape::none) {
                resource.kind = is_storage ? ResourceKind::rw_typed_buffer : ResourceKind::typed_buffer;
            } else {
                resource.kind = is_storage ? ResourceKind::rw_texture : ResourceKind::texture;
            }
        } else if (type.storage == spv::StorageClassStorageBuffer ||
                   has_decoration(type.self, spv::DecorationBufferBlock)) {
            resource.written = !get_buffer_block_flags(id).get(spv::DecorationNonWritable);
            resource.kind = resource.written ? ResourceKind::rw_buffer : ResourceKind::buffer;
            if (!type.member_types.empty()) {
                resource.stride = get_decoration(type.member_types.back(), spv::DecorationArrayStride);
            }
        } else {
            resource.uniforms = describe_members(type);
            resource.size = (extent(resource.uniforms) + 15) / 16 * 16;
        }
        return resource;
    }

    static uint32_t extent(const std::vector<Uniform>& uniforms) {
        uint32_t end = 0;
        for (const Uniform& uniform : uniforms) end = std::max(end, uniform.offset + uniform.size);
        return end;
    }

    std::vector<Uniform> describe_members(const SPIRType& parent) const {
        std::vector<Uniform> uniforms;
        for (uint32_t i = 0; i < parent.member_types.size(); ++i) uniforms.push_back(describe_member(parent, i));
        return uniforms;
    }

    Uniform describe_member(const SPIRType& parent, uint32_t index) const {
        const SPIRType& type = get_type(parent.member_types[index]);
        Uniform uniform{.name = get_member_name(parent.self, index),
                        .scalar = scalar_type(type),
                        .columns = static_cast<uint8_t>(type.vecsize),
                        .offset = type_struct_member_offset(parent, index)};
        if (uniform.name.empty()) uniform.name = fmt::format("_m{}", index);
        uint64_t elements = type.array.empty() ? 0 : element_count(type);
        uint64_t size = type.vecsize * type.width / 8;
        for (uint32_t array = parent.member_types[index]; !get_type(array).array.empty();
             array = get_type(array).parent_type) {
            uniform.stride = get_decoration(array, spv::DecorationArrayStride);
        }
        if (type.basetype == SPIRType::Struct) {
            uniform.members = describe_members(type);
            size = extent(uniform.members);
        } else if (type.width != 32) {
            // A Uniform has four-byte scalars, so this one is described as the words that it fills.
            uniform.scalar = ScalarType::uint32;
            uniform.columns = static_cast<uint8_t>(size / 4);
        } else if (type.columns > 1) {
            const bool by_rows = has_member_decoration(parent.self, index, spv::DecorationRowMajor);
            const uint32_t registers = by_rows ? type.vecsize : type.columns;
            const uint32_t length = by_rows ? type.columns : type.vecsize;
            const uint32_t stride = type_struct_member_matrix_stride(parent, index);
            if (stride == 16) {
                uniform.rows = static_cast<uint8_t>(from_hlsl_ ? type.columns : type.vecsize);
                uniform.columns = static_cast<uint8_t>(from_hlsl_ ? type.vecsize : type.columns);
                uniform.column_major = by_rows == from_hlsl_;
                size = (registers - 1) * stride + length * 4;
            } else {  // A Uniform has no other matrix stride, so this one is an array of its vectors.
                uniform.columns = static_cast<uint8_t>(length);
                uniform.stride = stride;
                elements = std::max<uint64_t>(elements, 1) * registers;
                size = length * 4;
            }
        }
        if (elements > 0) size += (elements - 1) * uniform.stride;
        if (uniform.offset + size > max_constant_buffer_bytes || ++uniform_count_ > max_constant_buffer_bytes) {
            throw CompilerError(
                fmt::format("a constant buffer holds {} bytes; use a storage buffer", max_constant_buffer_bytes));
        }
        uniform.elements = static_cast<uint32_t>(elements);
        uniform.size = static_cast<uint32_t>(size);
        return uniform;
    }

    Option describe_option(uint32_t id, uint32_t spec_id) const {
        const auto& constant = get_constant(id);
        const SPIRType& type = get_type(constant.constant_type);
        Option option{.name = get_name(id), .type = scalar_type(type), .id = spec_id};
        if (option.name.empty()) option.name = fmt::format("constant_{}", spec_id);
        if (type.basetype != SPIRType::Boolean && type.width != 32) {
            throw CompilerError(fmt::format("specialization constant '{}' must have 32 bits", option.name));
        }
        switch (option.type) {
        case ScalarType::float32: option.value = constant.scalar_f32(); break;
        case ScalarType::int32: option.value = constant.scalar_i32(); break;
        default: option.value = constant.scalar();
        }
        return option;
    }

    std::array<uint32_t, 3> group_size() const {
        std::array<uint32_t, 3> size{};
        const uint32_t built_in = get_entry_point().workgroup_size.constant;
        const bool by_id = get_execution_mode_bitset().get(spv::ExecutionModeLocalSizeId);
        for (uint32_t i = 0; i < size.size(); ++i) {
            if (built_in) {
                const auto& constant = get_constant(built_in);
                const uint32_t id = constant.specialization_constant_id(0, i);
                size[i] = id ? evaluate_constant_u32(id) : constant.scalar(0, i);
            } else if (by_id) {
                size[i] = evaluate_constant_u32(get_execution_mode_argument(spv::ExecutionModeLocalSizeId, i));
            } else {
                size[i] = get_execution_mode_argument(spv::ExecutionModeLocalSize, i);
            }
        }
        return size;
    }

    GeometryLayout geometry_layout() const {
        const auto& entry = get_entry_point();
        const auto has = [&](spv::ExecutionMode mode) { return entry.flags.get(mode); };
        return {.input = has(spv::ExecutionModeInputLines)                ? PrimitiveKind::lines
                         : has(spv::ExecutionModeTriangles)               ? PrimitiveKind::triangles
                         : has(spv::ExecutionModeInputLinesAdjacency)     ? PrimitiveKind::lines_adjacency
                         : has(spv::ExecutionModeInputTrianglesAdjacency) ? PrimitiveKind::triangles_adjacency
                                                                          : PrimitiveKind::points,
                .output = has(spv::ExecutionModeOutputLineStrip)       ? PrimitiveKind::lines
                          : has(spv::ExecutionModeOutputTriangleStrip) ? PrimitiveKind::triangles
                                                                       : PrimitiveKind::points,
                .max_vertices = entry.output_vertices,
                .invocations = std::max(entry.invocations, 1U)};
    }

    const Index& index_;
    Stage stage_;
    bool from_hlsl_;
    mutable uint32_t uniform_count_ = 0;  // Empty structs can nest without end in no bytes at all.
};

}  // namespace

void assign_slots(std::vector<Resource>& resources) {
    const Resource* left_over = settle_slots(resources);
    if (!left_over) return;
    const RegisterClass registers = register_class(left_over->kind);
    throw CompilerError(fmt::format("'{}' does not fit in a stage's {} '{}' registers", left_over->name,
                                    registers.slots, registers.letter));
}

Result<Interface> reflect(const Module& module, Stage stage, bool from_hlsl) {
    Interface result;
    const Result<void> ran = run_spirv_cross(module, [&] {
        const bool compares = compares_depth(module);
        const std::vector<uint32_t> words = compares ? write(module) : write(without_functions(module));
        result = Reflector(words, Index(module), stage, from_hlsl).describe(compares);
    });
    if (!ran) return ran.error();
    return result;
}

}  // namespace planish::spirv
