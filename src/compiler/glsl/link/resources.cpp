// Spelling out a program's variables as section 7.3.1.1 of OpenGL 4.6 says.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "compiler/glsl/language/words.h"
#include "planish/glsl.h"

namespace planish {
namespace {

class ResourceLister {
public:
    std::vector<ProgramResource> run(const ProgramReflection& reflection) {
        for (const GlslVariable& variable : reflection.variables) {
            if (variable.interface == ProgramInterface::uniform_block ||
                variable.interface == ProgramInterface::storage_block) {
                add_block(variable);
                continue;
            }
            if (variable.interface >= ProgramInterface::feedback_varying) {
                add_feedback(variable);
                continue;
            }
            if (variable.interface == ProgramInterface::uniform && !variable.stages) continue;
            location_ = variable.location;
            binding_ = variable.binding;
            ProgramResource model{.interface = variable.interface,
                                  .name = variable.name,
                                  .stages = variable.stages,
                                  .location_component = variable.component,
                                  .offset = variable.offset};
            if (variable.interface == ProgramInterface::output) model.location_index = variable.index;
            if (variable.offset >= 0) {
                add_counters(variable, std::move(model));
            } else {
                add(variable, std::move(model), 0);
            }
        }
        std::vector<ProgramResource> all;
        for (std::vector<ProgramResource>& some : lists_) std::move(some.begin(), some.end(), std::back_inserter(all));
        return all;
    }

private:
    std::vector<ProgramResource>& list(ProgramInterface interface) { return lists_[static_cast<size_t>(interface)]; }

    /// Bytes between the elements of one dimension.
    static int32_t stride_at(const GlslVariable& variable, size_t dimension) {
        int32_t stride = variable.stride;
        for (size_t i = dimension + 1; i < variable.extents.size(); ++i)
            stride *= static_cast<int32_t>(variable.extents[i]);
        return stride;
    }

    /// The locations that one element takes: a matrix among the inputs and outputs has one for each column.
    static int32_t locations_of(const GlslVariable& variable) {
        using namespace compiler;
        for (uint32_t shape = 0; shape < 9 && variable.interface != ProgramInterface::uniform; ++shape) {
            if (glsl::gl_type(matrix_type(Scalar::float32, 2 + shape / 3, 2 + shape % 3)) == variable.type)
                return static_cast<int32_t>(2 + shape / 3);
        }
        return 1;
    }

    /// `model` has the name and the offset of the part that the subscripts before `dimension` pick.
    void add(const GlslVariable& variable, ProgramResource model, size_t dimension, bool only_first = false) {
        const size_t left = variable.extents.size() - dimension;
        if (left > (variable.members.empty() ? 1 : 0)) {
            const std::string stem = model.name;
            for (uint32_t i = 0; i < (only_first ? 1 : variable.extents[dimension]); ++i) {
                model.name = fmt::format("{}[{}]", stem, i);
                add(variable, model, dimension + 1);
                if (model.offset >= 0) model.offset += stride_at(variable, dimension);
            }
            return;
        }
        for (const GlslVariable& member : variable.members) {
            ProgramResource part = model;
            part.name += '.' + member.name;
            if (part.offset >= 0) part.offset += member.offset;
            add(member, std::move(part), 0);
        }
        if (!variable.members.empty()) return;
        model.type = variable.type;
        if (left) model.name += "[0]";
        model.array_size = left ? static_cast<int32_t>(variable.extents.back()) : 1;
        model.array_stride = left || variable.stride < 0 ? variable.stride : 0;
        model.matrix_stride = variable.matrix_stride;
        model.row_major = variable.row_major;
        model.location = location_;
        model.binding = std::max(binding_, 0);
        if (location_ >= 0) location_ += model.array_size * locations_of(variable);
        if (binding_ >= 0) binding_ += model.array_size;
        list(model.interface).push_back(std::move(model));
    }

    void add_counters(const GlslVariable& variable, ProgramResource model) {
        std::vector<ProgramResource>& buffers = list(ProgramInterface::atomic_counter_buffer);
        std::vector<ProgramResource>& uniforms = list(ProgramInterface::uniform);
        const auto [known, is_new] = counter_buffers_.emplace(variable.binding, buffers.size());
        if (is_new)
            buffers.push_back({.interface = ProgramInterface::atomic_counter_buffer, .binding = variable.binding});
        ProgramResource& buffer = buffers[known->second];
        model.atomic_counter_buffer_index = static_cast<int32_t>(known->second);
        binding_ = -1;
        size_t next = uniforms.size();
        add(variable, std::move(model), 0);
        buffer.stages |= variable.stages;
        for (; next < uniforms.size(); ++next) {
            buffer.active_variables.push_back(static_cast<uint32_t>(next));
            buffer.buffer_data_size =
                std::max<uint32_t>(buffer.buffer_data_size, uniforms[next].offset + 4 * uniforms[next].array_size);
        }
    }

    /// A buffer comes after its varyings.
    void add_feedback(const GlslVariable& variable) {
        std::vector<ProgramResource>& varyings = list(ProgramInterface::feedback_varying);
        std::vector<ProgramResource>& own = list(variable.interface);
        ProgramResource resource{.interface = variable.interface,
                                 .name = variable.name,
                                 .type = variable.type,
                                 .array_size = variable.extents.empty() ? 1 : static_cast<int32_t>(variable.extents[0]),
                                 .offset = variable.offset,
                                 .binding = variable.binding,
                                 .buffer_data_size = variable.size};
        for (uint32_t i = 0; variable.interface == ProgramInterface::feedback_buffer && i < varyings.size(); ++i) {
            if (varyings[i].binding != variable.binding) continue;
            varyings[i].feedback_buffer_index = static_cast<int32_t>(own.size());
            resource.active_variables.push_back(i);
        }
        own.push_back(std::move(resource));
    }

    void add_block(const GlslVariable& block) {
        const bool is_storage = block.interface == ProgramInterface::storage_block;
        std::vector<ProgramResource>& members =
            list(is_storage ? ProgramInterface::buffer_variable : ProgramInterface::uniform);
        ProgramResource resource{.interface = block.interface, .stages = block.stages, .buffer_data_size = block.size};
        size_t next = members.size();
        location_ = binding_ = -1;
        for (const GlslVariable& member : block.members) {
            ProgramResource model{.interface = member.interface,
                                  .name = block.has_instance ? block.name + '.' + member.name : member.name,
                                  .stages = block.stages,
                                  .block_index = static_cast<int32_t>(list(block.interface).size()),
                                  .offset = member.offset};
            // Of a storage block's array of aggregates, only the first element is listed.
            const bool is_top_level = is_storage && member.extents.size() > (member.members.empty() ? 1 : 0);
            if (is_top_level) {
                model.top_level_array_size = static_cast<int32_t>(member.extents[0]);
                model.top_level_array_stride = stride_at(member, 0);
            }
            add(member, std::move(model), 0, is_top_level);
        }
        for (; next < members.size(); ++next) resource.active_variables.push_back(static_cast<uint32_t>(next));

        uint32_t count = 1;
        for (const uint32_t extent : block.extents) count *= extent;
        for (uint32_t i = 0; i < count; ++i) {
            resource.name = block.name;
            for (uint32_t rest = count, dimension = 0; dimension < block.extents.size(); ++dimension) {
                rest /= block.extents[dimension];
                resource.name += fmt::format("[{}]", i / rest % block.extents[dimension]);
            }
            resource.binding = block.binding < 0 ? 0 : block.binding + static_cast<int32_t>(i);
            list(block.interface).push_back(resource);
        }
    }

    std::array<std::vector<ProgramResource>, static_cast<size_t>(ProgramInterface::feedback_buffer) + 1> lists_;
    std::map<int32_t, size_t> counter_buffers_;  ///< By binding.
    int32_t location_ = -1, binding_ = -1;       ///< Of the next resource.
};

}  // namespace

std::vector<ProgramResource> program_resources(const ProgramReflection& reflection) {
    return ResourceLister().run(reflection);
}

}  // namespace planish
