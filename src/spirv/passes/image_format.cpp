#include "spirv/passes/image_format.h"

#include <set>
#include <utility>

#include "spirv/builder.h"
#include "spirv/index.h"

namespace planish::spirv {
namespace {

constexpr std::pair<Format, spv::ImageFormat> image_formats[] = {
    {Format::r8_unorm, spv::ImageFormatR8},
    {Format::r8_snorm, spv::ImageFormatR8Snorm},
    {Format::r8_uint, spv::ImageFormatR8ui},
    {Format::r8_sint, spv::ImageFormatR8i},
    {Format::rg8_unorm, spv::ImageFormatRg8},
    {Format::rg8_snorm, spv::ImageFormatRg8Snorm},
    {Format::rg8_uint, spv::ImageFormatRg8ui},
    {Format::rg8_sint, spv::ImageFormatRg8i},
    {Format::rgba8_unorm, spv::ImageFormatRgba8},
    {Format::rgba8_snorm, spv::ImageFormatRgba8Snorm},
    {Format::rgba8_uint, spv::ImageFormatRgba8ui},
    {Format::rgba8_sint, spv::ImageFormatRgba8i},
    {Format::r16_unorm, spv::ImageFormatR16},
    {Format::r16_snorm, spv::ImageFormatR16Snorm},
    {Format::r16_uint, spv::ImageFormatR16ui},
    {Format::r16_sint, spv::ImageFormatR16i},
    {Format::r16_float, spv::ImageFormatR16f},
    {Format::rg16_unorm, spv::ImageFormatRg16},
    {Format::rg16_snorm, spv::ImageFormatRg16Snorm},
    {Format::rg16_uint, spv::ImageFormatRg16ui},
    {Format::rg16_sint, spv::ImageFormatRg16i},
    {Format::rg16_float, spv::ImageFormatRg16f},
    {Format::rgba16_unorm, spv::ImageFormatRgba16},
    {Format::rgba16_snorm, spv::ImageFormatRgba16Snorm},
    {Format::rgba16_uint, spv::ImageFormatRgba16ui},
    {Format::rgba16_sint, spv::ImageFormatRgba16i},
    {Format::rgba16_float, spv::ImageFormatRgba16f},
    {Format::r32_uint, spv::ImageFormatR32ui},
    {Format::r32_sint, spv::ImageFormatR32i},
    {Format::r32_float, spv::ImageFormatR32f},
    {Format::rg32_uint, spv::ImageFormatRg32ui},
    {Format::rg32_sint, spv::ImageFormatRg32i},
    {Format::rg32_float, spv::ImageFormatRg32f},
    {Format::rgba32_uint, spv::ImageFormatRgba32ui},
    {Format::rgba32_sint, spv::ImageFormatRgba32i},
    {Format::rgba32_float, spv::ImageFormatRgba32f},
    {Format::rgb10a2_unorm, spv::ImageFormatRgb10A2},
    {Format::rgb10a2_uint, spv::ImageFormatRgb10a2ui},
    {Format::rg11b10_float, spv::ImageFormatR11fG11fB10f},
};

Id find_image(const Index& index, Place place) {
    for (const Id id : index.variables(spv::StorageClassUniformConstant)) {
        if (index.place(id) == place) return id;
    }
    return 0;
}

bool is_element_pointer(const Instruction& one) {
    return one.op == spv::OpAccessChain || one.op == spv::OpInBoundsAccessChain;
}

bool is_passed_on(const Module& module, Id variable) {
    std::set<Id> aliases{variable};
    bool passed = false;
    for (const Instruction one : module.code) {
        if ((one.op == spv::OpLoad || is_element_pointer(one)) && aliases.contains(one[0])) aliases.insert(one.result);
        if (one.op == spv::OpFunctionCall || one.op == spv::OpCopyObject)
            one.for_each_id([&](Id id) { passed |= aliases.contains(id); });
    }
    return passed;
}

}  // namespace

Module set_image_format(const Module& module, Place place, Format format) try {
    const auto* row = std::ranges::find(image_formats, format, &std::pair<Format, spv::ImageFormat>::first);
    if (row == std::end(image_formats)) return module;
    const Index index(module);
    const Id variable = find_image(index, place);
    if (!variable || is_passed_on(module, variable)) return module;
    constexpr size_t format_operand = 6;
    const Instruction declared = index[index.pointee(variable)];
    const bool is_array = declared.op == spv::OpTypeArray;
    const Instruction image = is_array ? index[declared[0]] : declared;
    if (image.op != spv::OpTypeImage || image[format_operand] != spv::ImageFormatUnknown) return module;

    std::vector<uint32_t> operands(image.operands.begin(), image.operands.end());
    operands[format_operand] = row->second;
    Builder builder(module);
    builder.require(spv::CapabilityStorageImageExtendedFormats);
    const Id type = builder.type(spv::OpTypeImage, operands);
    const Id whole = is_array ? builder.type(spv::OpTypeArray, {type, declared[1]}) : type;
    builder.redeclare(variable, spv::StorageClassUniformConstant, whole);
    std::set<Id> elements;
    for (Instruction one : module.code) {
        if (is_element_pointer(one) && one[0] == variable) {
            one.type = builder.pointer(spv::StorageClassUniformConstant, type);
            elements.insert(one.result);
        }
        if (one.op == spv::OpLoad && one[0] == variable && is_array) return module;
        if (one.op == spv::OpLoad && (one[0] == variable || elements.contains(one[0]))) one.type = type;
        builder.add(one);
    }
    return builder.take();
} catch (const Malformed&) {
    return module;
}

}  // namespace planish::spirv
