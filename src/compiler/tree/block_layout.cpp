#include "compiler/tree/block_layout.h"

#include <algorithm>
#include <vector>

namespace planish::compiler {
namespace {

constexpr auto laid_out = static_cast<size_t>(Packing::registers);

uint64_t align_up(uint64_t bytes, uint32_t alignment) {
    return (bytes + alignment - 1) / alignment * alignment;
}

void set_size(Type& type, uint64_t bytes, Location location) {
    constexpr size_t most = 1 << 30;
    if (bytes > most) fail_limit(location, "the size of this block, in bytes,", most);
    type.sizes[laid_out] = static_cast<uint32_t>(bytes);
}

void refuse_overlaps(std::span<const Field> fields) {
    const auto by_offset = [](const Field& a, const Field& b) { return a.offsets[laid_out] < b.offsets[laid_out]; };
    const auto overlap = [](const Field& a, const Field& b) {
        return a.offsets[laid_out] + a.type->size(Packing::registers) > b.offsets[laid_out];
    };
    std::vector<Field> sorted(fields.begin(), fields.end());
    std::stable_sort(sorted.begin(), sorted.end(), by_offset);
    const auto found = std::adjacent_find(sorted.begin(), sorted.end(), overlap);
    if (found != sorted.end()) fail(found[1].location, "'{}' overlaps '{}'", found[1].name->text, found->name->text);
}

}  // namespace

uint64_t BlockLayout::Placed::padded_size() const {
    const uint32_t size = type->size(Packing::registers);
    return type->numeric() && type->rows == 1 ? size : align_up(size, alignment);
}

uint32_t BlockLayout::vector_alignment(uint32_t components) const {
    if (rules_ == Rules::scalar) return 4;
    return components == 3 ? 16 : 4 * components;
}

const Type* BlockLayout::lay_out(const Type* structure, std::span<const Member> members) {
    return place_fields(structure, members, true).type;
}

BlockLayout::Placed BlockLayout::place(const Type* type, bool by_rows) {
    if (type->numeric() && type->rows == 1) return {type, vector_alignment(type->columns)};
    if (type->objects && !type->has_data()) return {type, 1};
    if (const auto found = placed_.find({type, by_rows}); found != placed_.end()) return found->second;
    if (type->is(Type::Kind::structure)) return placed_[{type, by_rows}] = place_fields(type, {}, by_rows);

    Type* made = arena_.make(*type);
    uint32_t alignment = 0;
    if (type->is(Type::Kind::matrix)) {
        const uint32_t vectors = by_rows ? type->rows : type->columns, length = type->components / vectors;
        made->majority = by_rows ? Majority::row : Majority::column;
        alignment = aggregate_alignment(vector_alignment(length));
        made->stride = static_cast<uint32_t>(align_up(uint64_t{4} * length, alignment));
        set_size(*made, (vectors - 1) * made->stride + 4 * length, 0);
    } else {
        const Placed element = place(type->element, by_rows);
        const uint32_t length = std::max(type->length, 1U), size = element.type->size(Packing::registers);
        alignment = aggregate_alignment(element.alignment);
        made->element = element.type;
        made->components = element.type->components * length;
        made->stride = static_cast<uint32_t>(align_up(size, alignment));
        set_size(*made, uint64_t{length - 1} * made->stride + size, 0);
    }
    return placed_[{type, by_rows}] = {made, alignment};
}

BlockLayout::Placed BlockLayout::place_fields(const Type* structure, std::span<const Member> members, bool by_rows) {
    Type* made = arena_.make(*structure);
    const std::span<Field> fields = arena_.copy(structure->fields);
    made->fields = fields;
    made->sizes[laid_out] = 0;
    uint32_t alignment = aggregate_alignment(4);
    uint64_t next = 0;
    for (size_t i = 0; i < fields.size(); ++i) {
        Field& field = fields[i];
        if (field.type->objects && !field.type->has_data()) continue;
        const Member member = members.empty() ? Member{by_rows} : members[i];
        const Placed placed = place(field.type, member.by_rows);
        if (member.offset && *member.offset % placed.alignment)
            fail(field.location, "the offset of '{}' must be a multiple of {}", field.name->text, placed.alignment);
        if (member.offset && *member.offset < next && !member.any_order)
            fail(field.location, "'{}' overlaps the member before it, which ends at {}", field.name->text, next);
        const uint64_t offset =
            align_up(member.offset ? *member.offset : next, std::max(placed.alignment, member.alignment));
        const uint64_t end = offset + placed.type->size(Packing::registers);
        set_size(*made, std::max<uint64_t>(end, made->sizes[laid_out]), field.location);
        if (!field.type->components) made->components += placed.type->components;
        field.type = placed.type;
        field.offsets[laid_out] = static_cast<uint32_t>(offset);
        next = offset + placed.padded_size();
        alignment = std::max(alignment, placed.alignment);
    }
    if (std::any_of(members.begin(), members.end(), [](const Member& one) { return one.offset; }))
        refuse_overlaps(fields);
    return {made, alignment};
}

}  // namespace planish::compiler
