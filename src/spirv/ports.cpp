#include "spirv/ports.h"

namespace planish::spirv {
namespace {

/// Several times what any device passes between two stages.
constexpr size_t max_ports = 4096;
constexpr uint32_t max_port_depth = 16;

}  // namespace

Ports::Ports(const Module& module, const Index& index, spv::StorageClass storage)
    : index_(index), annotations_(module.annotations) {
    const bool is_geometry =
        module.entry_function() && (*module.entry_points.begin())[0] == spv::ExecutionModelGeometry;
    for (const Id variable : index.variables(storage)) {
        variables_.emplace_back(variable, static_cast<uint32_t>(ports_.size()));
        Port first;
        if (const uint32_t* built_in = index.decoration(variable, spv::DecorationBuiltIn))
            first.built_in = static_cast<spv::BuiltIn>(*built_in);
        if (const uint32_t* location = index.decoration(variable, spv::DecorationLocation)) first.location = *location;
        if (const uint32_t* start = index.decoration(variable, spv::DecorationComponent)) first.component = *start;

        const Id type = index.pointee(variable);
        const bool is_by_vertex =
            is_geometry && storage == spv::StorageClassInput && index[type].op == spv::OpTypeArray;
        for (const Id each : is_by_vertex ? parts_of(type) : std::vector{type}) {
            Port next = first;
            add(each, next, 0);
            ++first.vertex;
        }
    }
}

std::vector<Id> Ports::parts_of(Id id) const {
    const Instruction type = index_[id];
    if (type.op == spv::OpTypeStruct) return {type.operands.begin(), type.operands.end()};
    const bool is_number = type.op == spv::OpTypeInt || type.op == spv::OpTypeFloat;
    if (is_number && type[0] == 32) return {};
    const bool is_counted = type.op == spv::OpTypeVector || type.op == spv::OpTypeMatrix;
    const uint32_t count = is_counted ? type[1] : type.op == spv::OpTypeArray ? index_.length(id) : 0;
    if (count == 0 || count > max_ports) throw Malformed();
    std::vector<Id> parts(count, type[0]);
    return parts;
}

void Ports::add(Id type, Port& next, uint32_t depth) {
    if (depth > max_port_depth || ports_.size() > max_ports) throw Malformed();
    const spv::Op kind = index_[type].op;
    if (kind == spv::OpTypeStruct) return add_members(type, next, depth);
    const std::vector<Id> parts = parts_of(type);
    if (kind == spv::OpTypeArray || kind == spv::OpTypeMatrix) {
        for (const Id part : parts) add(part, next, depth + 1);
        return;
    }
    if (!parts.empty() && !parts_of(parts[0]).empty()) throw Malformed();
    Port port = next;
    for (size_t i = 0; i < std::max<size_t>(parts.size(), 1); ++i, ++port.component) ports_.push_back(port);
    if (next.built_in == spv::BuiltInMax) {
        ++next.location;
    } else {
        next.component = port.component;
    }
}

void Ports::add_members(Id type, Port& next, uint32_t depth) {
    const std::vector<Id> members = parts_of(type);
    if (members.empty()) throw Malformed();
    for (uint32_t member = 0; member < members.size(); ++member) {
        const auto find = [&](spv::Decoration kind) -> const uint32_t* {
            for (const Instruction one : annotations_) {
                if (one.op == spv::OpMemberDecorate && one[0] == type && one[1] == member && one[2] == kind)
                    return &one[3];
            }
            return nullptr;
        };
        if (const uint32_t* built_in = find(spv::DecorationBuiltIn))
            next.built_in = static_cast<spv::BuiltIn>(*built_in);
        if (const uint32_t* location = find(spv::DecorationLocation)) next.location = *location;
        const uint32_t* component = find(spv::DecorationComponent);
        next.component = component ? *component : 0;
        add(members[member], next, depth + 1);
    }
}

Id Ports::compose(Builder& builder, Id type, uint32_t& place, const std::function<Id(uint32_t)>& word_at) const {
    std::vector<Id> parts = parts_of(type);
    if (parts.empty()) {
        const Id word = word_at(place++);
        return type == builder.type(spv::OpTypeInt, {32, 0}) ? word : builder.op(spv::OpBitcast, type, {word});
    }
    for (Id& part : parts) part = compose(builder, part, place, word_at);
    return builder.op(spv::OpCompositeConstruct, type, std::span<const Id>(parts));
}

void Ports::decompose(Builder& builder, Id type, Id value, uint32_t& place,
                      const std::function<void(uint32_t, Id)>& take) const {
    const std::vector<Id> parts = parts_of(type);
    const Id word = builder.type(spv::OpTypeInt, {32, 0});
    if (parts.empty()) take(place++, type == word ? value : builder.op(spv::OpBitcast, word, {value}));
    for (uint32_t i = 0; i < parts.size(); ++i)
        decompose(builder, parts[i], builder.op(spv::OpCompositeExtract, parts[i], {value, i}), place, take);
}

void Ports::store(Builder& builder, const std::function<Id(uint32_t)>& word_at, Id skipped) const {
    for (auto [variable, place] : variables_) {
        if (variable == skipped) continue;
        builder.act(spv::OpStore, {variable, compose(builder, index_.pointee(variable), place, word_at)});
    }
}

void Ports::load(Builder& builder, const std::function<void(uint32_t, Id)>& take) const {
    for (auto [variable, place] : variables_) {
        const Id type = index_.pointee(variable);
        decompose(builder, type, builder.op(spv::OpLoad, type, {variable}), place, take);
    }
}

WordArray::WordArray(Builder& builder, const std::string& name, size_t length)
    : builder_(builder), word_(builder.type(spv::OpTypeInt, {32, 0})) {
    const Id count = builder.integer(static_cast<uint32_t>(std::max<size_t>(length, 1)));
    variable_ = builder.global(spv::StorageClassPrivate, builder.type(spv::OpTypeArray, {word_, count}));
    builder.name(variable_, name);
}

Id WordArray::pointer_to(uint32_t place) const {
    const Id type = builder_.pointer(spv::StorageClassPrivate, word_);
    return builder_.op(spv::OpAccessChain, type, {variable_, builder_.integer(place)});
}

spv::Decoration decoration_of(const Instruction& one) {
    if (one.op == spv::OpDecorate || one.op == spv::OpDecorateString) return static_cast<spv::Decoration>(one[1]);
    const bool is_of_member = one.op == spv::OpMemberDecorate || one.op == spv::OpMemberDecorateString;
    return is_of_member ? static_cast<spv::Decoration>(one[2]) : spv::DecorationMax;
}

bool is_for_geometry_stage(const Instruction& one) {
    constexpr spv::Capability capabilities[] = {spv::CapabilityGeometry, spv::CapabilityGeometryPointSize,
                                                spv::CapabilityGeometryStreams, spv::CapabilityTransformFeedback};
    if (one.op == spv::OpCapability) return std::ranges::count(capabilities, static_cast<spv::Capability>(one[0]));
    const spv::Decoration kind = decoration_of(one);
    return kind == spv::DecorationStream || kind == spv::DecorationXfbBuffer || kind == spv::DecorationXfbStride;
}

}  // namespace planish::spirv
