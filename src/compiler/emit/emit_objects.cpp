// Following textures, samplers and buffers through variables, at compile time as fxc does.
#include <algorithm>

#include "compiler/emit/emitter.h"
#include "compiler/tree/conversions.h"

namespace planish::compiler {

Emitter::Object* Emitter::own_objects(const Variable& variable) {
    const std::span<Object> objects = arena_.array<Object>(variable.type->objects);
    for (uint32_t i = 0; i < objects.size(); ++i) objects[i] = {&variable, i};
    return objects.data();
}

const Emitter::Object* Emitter::load_objects(const Place& place) {
    const std::span<Object> loaded = arena_.copy(std::span(place.objects, place.type->objects));
    for (uint32_t i = 0; place.object_selector && i < loaded.size(); ++i) {
        const std::span<Object> choices = arena_.copy(std::span(place.objects + i, place.object_reach + 1));
        const Type* wanted = object_type(place.type, i);
        for (Object& choice : choices) {
            // The other members of a struct lie between the candidates.
            const Type* type = choice.variable ? object_type(choice.variable->type, choice.index) : nullptr;
            if (type && !leaf_converts(type, wanted)) choice = {};
        }
        loaded[i] = {.selector = place.object_selector, .choices = choices};
    }
    return loaded.data();
}

void Emitter::store_objects(const Place& place, const Object* objects) {
    if (place.object_selector) fail(location_, "an array of objects can be written only at a constant index");
    arena_.charge(sizeof(Object) * place.type->objects);
    for (uint32_t i = 0; i < place.type->objects; ++i) {
        Object& held = place.objects[i];
        if (held == objects[i]) continue;
        if (place.region < frame_->loop_region && held != Object{})
            fail(location_, "a loop cannot change which resource a variable holds");
        overwrite(held, objects[i], place.region);
    }
}

void Emitter::overwrite(Object& held, const Object& object, uint32_t region) {
    if (region < frame_->region) frame_->overwritten.push_back({&held, held, region});
    held = object;
}

void Emitter::in_fork(size_t side, Forks& forks, const std::function<void()>& body) {
    std::vector<Frame::Overwritten>& overwritten = frame_->overwritten;
    const size_t first = overwritten.size();
    {
        const Restore region(frame_->region, frame_->region + 1);
        body();
    }
    arena_.charge(sizeof(Fork) * (overwritten.size() - first));
    for (const auto& [object, before, region] : std::span(overwritten).subspan(first)) {
        // A selector that was computed inside the side cannot be read after it.
        forks.try_emplace(object, Fork{{before, before}, region}).first->second.sides[side] =
            object->selector ? Object{.ambiguous = true} : *object;
    }
    for (; overwritten.size() > first; overwritten.pop_back()) *overwritten.back().object = overwritten.back().before;
}

void Emitter::join_forks(Id condition, const Forks& forks, std::array<bool, 2> reached) {
    Id selector = 0;
    for (const auto& [object, fork] : forks) {
        const auto& [yes, no] = fork.sides;
        const bool both = reached[0] && reached[1];
        Object joined{.ambiguous = true};
        // A side that leaves by `break` or `continue` takes its objects somewhere else.
        if (yes == no || (!both && !frame_->breaks)) {
            joined = reached[0] ? yes : no;
        } else if (both && !program_.strict() && !yes.ambiguous && !no.ambiguous) {
            if (!selector)
                selector = convert({scalar_type(Scalar::boolean), condition}, scalar_type(Scalar::uint32)).id;
            joined = {.selector = selector, .choices = arena_.copy(std::array{no, yes})};
        }
        overwrite(*object, joined, fork.region);
    }
}

void Emitter::in_region(bool loop, const std::function<void()>& body) {
    std::vector<Frame::Overwritten>& overwritten = frame_->overwritten;
    const size_t first = overwritten.size();
    {
        const Restore region(frame_->region, frame_->region + 1);
        const Restore loop_region(frame_->loop_region, loop ? frame_->region : frame_->loop_region);
        body();
    }
    // Newest first, so that a branch that leaves gives each object back the value it had at the start.
    for (size_t i = overwritten.size(); i-- > first;)
        *overwritten[i].object =
            spirv_.reachable() || frame_->breaks ? Object{.ambiguous = true} : overwritten[i].before;
    overwritten.erase(std::remove_if(overwritten.begin() + first, overwritten.end(),
                                     [&](const auto& entry) { return entry.region >= frame_->region; }),
                      overwritten.end());
}

Emitter::Value Emitter::with_resource(const Object& object, const Type* result,
                                      const std::function<Value(const Object&)>& use) {
    if (!object.selector) return use(object);
    const Descent descent(*this, location_);
    const Id variable = result->has_data() ? spirv_.local(type_of(result)) : 0, merge = spirv_.new_id();
    if (variable) spirv_.act(spv::OpStore, {variable, zero(result).id});
    std::vector<uint32_t> operands{object.selector, merge};
    for (uint32_t i = 0; i < object.choices.size(); ++i) {
        if (object.choices[i] != Object{}) operands.insert(operands.end(), {i, spirv_.new_id()});
    }
    if (operands.size() > 2 * limits::cases) fail_limit(location_, "the number of cases", limits::cases);
    spirv_.act(spv::OpSelectionMerge, {merge, spv::SelectionControlMaskNone});
    spirv_.terminate(spv::OpSwitch, operands);
    for (size_t i = 2; i < operands.size(); i += 2) {
        spirv_.label(operands[i + 1]);
        in_region(false, [&] {
            const Value value = with_resource(object.choices[operands[i]], result, use);
            if (variable) spirv_.act(spv::OpStore, {variable, value.id});
        });
        spirv_.terminate(spv::OpBranch, {merge});
    }
    spirv_.label(merge);
    const std::span<Object> objects = arena_.array<Object>(result->objects);
    std::fill(objects.begin(), objects.end(), Object{.ambiguous = true});
    return {result, variable ? spirv_.op(spv::OpLoad, type_of(result), {variable}) : 0, objects.data()};
}

}  // namespace planish::compiler
