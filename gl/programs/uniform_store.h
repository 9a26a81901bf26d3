/// The values of a program's default block. Each shader on the device has a copy of those that it reads.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "programs/resource_list.h"
#include "programs/stages.h"
#include "programs/uniform_types.h"

namespace planish::gl {

/// A scalar, vector, matrix, sampler or image, or an array of one dimension of them.
struct StoredUniform {
    UniformType type;
    uint32_t index = 0;  ///< In UniformStore::all.
    uint32_t location = 0;
    uint32_t elements = 1;
    bool is_array = false;
    StageMask stages = 0;
    uint32_t* words = nullptr;  ///< Without padding, and matrices column by column. A bool is 0 or 1.
    uint64_t changed = 0;       ///< UniformStore::clock when it was last set, or zero.
    const std::string* name = nullptr;
};

class UniformStore {
public:
    /// Where a shader keeps a StoredUniform: `elements` of `layout`, from `offset` bytes into a top-level uniform.
    struct Placement {
        const Uniform& layout;
        uint32_t offset;
        uint32_t elements;
    };
    using Visitor = std::function<void(StoredUniform&, const Placement&)>;

    UniformStore() = default;
    /// Each starts from its initialiser or its binding.
    UniformStore(const GlslProgram& program, const ResourceList& resources);
    UniformStore(const UniformStore&) = delete;

    /// Null if no active uniform has that location.
    StoredUniform* at(GLint location) const {
        return static_cast<size_t>(location) < by_location_.size() ? by_location_[location] : nullptr;
    }
    /// Whether a shader gives that location to a uniform which is not active.
    bool is_reserved(GLint location) const;

    /// Visits the parts of one of a stage's loose uniforms, if that stage reads it.
    void for_each_part(Stage stage, const Uniform& loose, const Visitor& visit) const;

    std::vector<StoredUniform> all;
    uint64_t clock = 0;

private:
    void lay_out(const ResourceList& resources);
    void read_initial_values(Stage stage, const Resource& buffer) const;
    void visit_parts(const GlslVariable& variable, const Uniform* layout, uint32_t offset, GLint& location,
                     const Visitor& visit) const;

    std::vector<uint32_t> words_;
    std::vector<StoredUniform*> by_location_;
    std::vector<GlslVariable> variables_;  ///< Those with locations, by name. One that is not active has no stages.
};

/// Bytes from one column of a loose matrix to the next. One that is packed tightly is a struct of its columns.
inline uint32_t column_stride(const Uniform& matrix) {
    return matrix.members.empty() ? 16 : matrix.members[1].offset;
}

/// Null if the shader has no loose uniforms.
const Resource* loose_uniforms_of(const Reflection& shader);

}  // namespace planish::gl
