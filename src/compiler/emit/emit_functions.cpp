// The entry point, calls, and the functions that they reach.
#include <algorithm>
#include <bit>

#include "compiler/emit/emitter.h"

namespace planish::compiler {
namespace {

/// An `inout` that is never assigned to, such as most `this`, is only an input.
bool copied_out(const Variable& parameter) {
    return parameter.is_output() && (parameter.assigned || !parameter.is_input());
}

}  // namespace

ShaderCode emit_shader(const Program& program, const ShaderCall& call) {
    for (Emitter::ExactFormats formats;;) {
        const size_t assumed = formats.size();
        ShaderCode code = Emitter(program, call, formats).run();
        if (formats.size() == assumed) return code;
    }
}

Emitter::Emitter(const Program& program, const ShaderCall& call, ExactFormats& exact_formats, const LinkedStage* linked)
    : program_(program),
      call_(call),
      linked_(linked),
      exact_formats_(exact_formats),
      location_(call.function->location),
      homes_(linked ? linked->variable_count : program.variable_count),
      reached_(program.variable_count),
      active_(program.functions.size() + LinkedStage::own_functions) {}

ShaderCode Emitter::run() {
    const Function& function = *call_.function;
    reflection_.stage = call_.stage;
    reflection_.uniforms_by_name = program_.uniforms_by_name;
    reflection_.from_glsl = linked_ != nullptr;
    reflection_.entry_point = function.name->text;
    SpirvBuilder::Body body;
    Frame frame{.function = &function};
    frame_ = &frame;
    entry_ = spirv_.begin_function(body, type_of(void_type()), {});
    spirv_.name(entry_, function.name->text);
    if (linked_) {
        declare_linked_interface();
    } else {
        declare_interface();
        initialize_globals();
        read_inputs();
    }
    function_body(function);
    spirv_.end_function(nullptr);
    if (call_.stage == Stage::geometry && !linked_) finish_streams();

    static constexpr spv::ExecutionModel models[] = {spv::ExecutionModelVertex, spv::ExecutionModelFragment,
                                                     spv::ExecutionModelGLCompute, spv::ExecutionModelGeometry};
    spirv_.entry_point(models[static_cast<size_t>(call_.stage)], entry_, function.name->text, interface_);
    if (linked_) {
        finish_linked_bindings();
    } else {
        finish_bindings();
    }
    return {spirv_.finish(), std::move(reflection_)};
}

/// Runs the initialisers of the statics that the shader reaches, in the order of the source.
void Emitter::initialize_globals() {
    std::vector<bool> functions(active_.size());
    std::vector<Use> pending(call_.uses.begin(), call_.uses.end());
    for (pending.push_back({.function = call_.function}); !pending.empty();) {
        const Use use = pending.back();
        pending.pop_back();
        auto seen = use.variable ? reached_[use.variable->number] : functions[use.function->number];
        if (seen) continue;
        seen = true;
        const std::span<const Use> more = use.variable ? use.variable->uses : use.function->uses;
        pending.insert(pending.end(), more.begin(), more.end());
    }
    std::vector<Failure> failures;
    for (const auto& [function, latent] : program_.latent_failures) {
        if (functions[function->number]) failures.insert(failures.end(), latent.begin(), latent.end());
    }
    std::sort(failures.begin(), failures.end(),
              [](const Failure& a, const Failure& b) { return a.location < b.location; });
    if (!failures.empty()) throw Failures{failures};

    std::vector<const Variable*> computed;
    for (const Variable* variable : program_.globals) {
        if (!reached_[variable->number]) continue;
        const Type* type = variable->type;
        location_ = variable->location;
        for (uint32_t i = 0; i < std::min(type->objects, 256U) && call_.stage == Stage::pixel; ++i) {
            interlocked_ |= object_type(type, i)->object->access == Access::ordered;
        }
        if (variable->storage == Storage::uniform && variable->assigned) {
            // Direct3D 9 lets a shader write to its own copy of a uniform.
            const Value start = load(home_of(*variable));
            store(declare(*variable, spv::StorageClassPrivate), start);
        }
        if (variable->storage == Storage::static_ && variable->initializer && !variable->initializer->values)
            computed.push_back(variable);
        if (type->objects && (variable->storage == Storage::static_ || variable->assigned))
            static_objects_.push_back(&home_of(*variable));
    }
    if (interlocked_) {
        spirv_.require(spv::CapabilityFragmentShaderPixelInterlockEXT, "SPV_EXT_fragment_shader_interlock");
        spirv_.execution_mode(entry_, spv::ExecutionModePixelInterlockOrderedEXT);
        spirv_.act(spv::OpBeginInvocationInterlockEXT);
    }
    for (const Variable* variable : computed) {
        homes_[variable->number].known = known(*variable->initializer);
        store(home_of(*variable), value(*variable->initializer));
    }
}

void Emitter::bind_parameter(const Variable& parameter, const Value& value) {
    homes_[parameter.number] = {};
    // A value would be copied to a variable at each index that is no constant.
    const bool may_be_indexed = linked_ && parameter.type->is(Type::Kind::array) && !parameter.type->objects;
    if (parameter.assigned || parameter.is_output() || may_be_indexed)
        return store(declare(parameter, spv::StorageClassFunction), value);
    bind(parameter, value);
}

void Emitter::function_body(const Function& function) {
    if (!function.body) fail(location_, "'{}' is declared but never defined", function.name->text);
    if (active_[function.number]) fail(location_, "'{}' calls itself, and shaders cannot recurse", function.name->text);
    active_[function.number] = true;
    // The tree of a long source has left the cache by now, and is walked against the order it was built in.
    for (size_t i = 0; i < std::min<size_t>(function.nodes.size(), 16 << 10); i += 64)
        __builtin_prefetch(&function.nodes[i]);
    statement(*function.body);
    active_[function.number] = false;
    if (!spirv_.reachable()) return;
    location_ = function.end;
    // After unrolling a loop, fxc may find that the end is never reached.
    if (program_.strict() && function.result->components && !function.has_loop)
        fail(location_, "not every path of '{}' returns a value", function.name->text);
    return_(zero(function.result));
}

void Emitter::return_(const Value& result) {
    Instance* instance = frame_->instance;
    if (!instance) {
        if (interlocked_) spirv_.act(spv::OpEndInvocationInterlockEXT);
        if (!linked_ && call_.stage != Stage::geometry) write_outputs(result);
        return spirv_.terminate(spv::OpReturn);
    }
    std::vector<Object> objects(result.objects, result.objects + result.type->objects);
    const auto append = [&](const Place& place) {
        objects.insert(objects.end(), place.objects, place.objects + place.type->objects);
    };
    for (const Variable* parameter : frame_->function->parameters) {
        if (copied_out(*parameter)) append(home_of(*parameter));
    }
    for (const Place* place : static_objects_) append(*place);
    arena_.charge(sizeof(Object) * objects.size());
    for (size_t i = 0; i < objects.size(); ++i) {
        if (objects[i].selector || (instance->objects && (*instance->objects)[i] != objects[i]))
            objects[i] = {.ambiguous = true};
    }
    instance->objects = std::move(objects);
    if (!result.id) return spirv_.terminate(spv::OpReturn);
    spirv_.terminate(spv::OpReturnValue, {result.id});
}

const Emitter::Instance& Emitter::instantiate(const Expr& call, std::span<const Value> arguments) {
    const Function& function = *call.function;
    std::vector<uint64_t> key{function.number};
    const auto add_to_key = [&](const Object* objects, uint32_t count) {
        for (const Object& object : std::span(objects, count)) {
            key.push_back(object.variable ? uint64_t{object.variable->number + 1} << 32 | object.index
                                          : object != Object{});
        }
    };
    for (const Value& argument : arguments) add_to_key(argument.objects, argument.type->objects);
    for (const Place* place : static_objects_) add_to_key(place->objects, place->type->objects);
    const std::vector<const double*> constants = constant_arguments(call);
    for (size_t i = 0; i < constants.size(); ++i) {
        key.push_back(constants[i] != nullptr);
        for (uint32_t k = 0; constants[i] && k < arguments[i].type->components; ++k)
            key.push_back(std::bit_cast<uint64_t>(constants[i][k]));
    }
    arena_.charge(sizeof(Object) * key.size());
    const auto [entry, fresh] = instances_.try_emplace(std::move(key));
    Instance& instance = entry->second;
    if (!fresh && !active_[function.number] && !instance.reads_caller) return instance;
    instance = {};
    const Descent descent(*this, call.location);  // A call takes more stack than any other step.

    // The body is written as if the statics were its own. The caller then stores what it leaves in them.
    std::vector<std::vector<Object>> statics;
    for (Place* place : static_objects_) {
        const std::span objects(place->objects, place->type->objects);
        statics.emplace_back(objects.begin(), objects.end());
        std::replace_if(
            objects.begin(), objects.end(), [](const Object& object) { return object.selector != 0; },
            Object{.ambiguous = true});
    }
    std::vector<Id> ids;
    for (const Variable* parameter : function.parameters) {
        const Id type = type_of(parameter->type);
        if (parameter->type->has_data())
            ids.push_back(copied_out(*parameter) ? spirv_.pointer(spv::StorageClassFunction, type) : type);
    }
    SpirvBuilder::Body body;
    SpirvBuilder::Body* const caller = spirv_.body();
    Frame frame{.function = &function, .instance = &instance, .caller = frame_, .call = &call};
    const Restore current(frame_, &frame);
    instance.id = spirv_.begin_function(body, type_of(function.result), ids);
    spirv_.name(instance.id, function.name->text);
    const Id* next = ids.data();
    for (size_t i = 0; i < arguments.size(); ++i) {
        const Variable& parameter = *function.parameters[i];
        const Type* type = parameter.type;
        const Id id = type->has_data() ? *next++ : 0;
        if (id && parameter.name)
            spirv_.name(id, std::string(parameter.name->text == "this" ? "self" : parameter.name->text) +
                                (parameter.assigned && !parameter.is_output() ? "_in" : ""));
        if (copied_out(parameter)) {
            Object* objects = arena_.copy(std::span(arguments[i].objects, type->objects)).data();
            homes_[parameter.number].place =
                arena_.make(Place{.kind = Place::Kind::pointer, .type = type, .id = id, .objects = objects});
        } else if (parameter.is_output()) {
            bind(parameter, {type, id, arguments[i].objects});
        } else {
            bind_parameter(parameter, {type, id, arguments[i].objects});
        }
    }
    for (size_t i = 0; i < constants.size(); ++i) homes_[function.parameters[i]->number].pinned = constants[i];
    function_body(function);
    spirv_.end_function(caller);
    for (size_t i = 0; i < statics.size(); ++i)
        std::copy(statics[i].begin(), statics[i].end(), static_objects_[i]->objects);
    return instance;
}

Emitter::Value Emitter::call(const Expr& expr) {
    const Function& function = *expr.function;
    std::vector<Value> arguments;
    std::vector<Place> targets;
    arguments.reserve(expr.operands.size());
    for (size_t i = 0; i < expr.operands.size(); ++i) {
        const Variable& parameter = *function.parameters[i];
        const Expr& operand = *expr.operands[i];
        if (!copied_out(parameter)) {
            arguments.push_back(convert(value(operand), parameter.type));
            continue;
        }
        const Place& place = targets.emplace_back(target(operand));
        arguments.push_back(parameter.is_input() ? convert(convert(load(place), operand.type), parameter.type)
                                                 : zero(parameter.type));
    }
    return call_with(expr, arguments, targets);
}

Emitter::Value Emitter::call_with(const Expr& expr, std::vector<Value>& arguments, std::span<const Place> targets) {
    const Function& function = *expr.function;
    for (Value& argument : arguments) {
        const std::span objects(argument.objects, argument.type->objects);
        const auto choice =
            std::find_if(objects.begin(), objects.end(), [](const Object& object) { return object.selector != 0; });
        if (choice == objects.end()) continue;
        return with_resource(*choice, function.result, [&](const Object& chosen) {
            const std::span<Object> resolved = arena_.copy(objects);
            resolved[choice - objects.begin()] = chosen;
            const Restore replaced(argument.objects, resolved.data());
            return call_with(expr, arguments, targets);
        });
    }

    const Instance& instance = instantiate(expr, arguments);
    std::vector<Id> ids{instance.id};
    for (size_t i = 0; i < arguments.size(); ++i) {
        if (!arguments[i].id) continue;
        ids.push_back(copied_out(*function.parameters[i]) ? spirv_.local(type_of(arguments[i].type)) : arguments[i].id);
        if (ids.back() != arguments[i].id) spirv_.act(spv::OpStore, {ids.back(), arguments[i].id});
    }
    const Id id = spirv_.op(spv::OpFunctionCall, type_of(function.result), ids);
    if (!instance.objects) return zero(function.result);  // It never returns.

    const Object* objects = instance.objects->data();
    const auto next_objects = [&](const Type* type) { return std::exchange(objects, objects + type->objects); };
    const Value result{function.result, function.result->has_data() ? id : 0, next_objects(function.result)};
    const Id* pointer = ids.data();
    const Place* place = targets.data();
    for (size_t i = 0; i < arguments.size(); ++i) {
        const Type* type = arguments[i].type;
        pointer += arguments[i].id != 0;
        if (!copied_out(*function.parameters[i])) continue;
        const Value written{type, arguments[i].id ? spirv_.op(spv::OpLoad, type_of(type), {*pointer}) : 0,
                            next_objects(type)};
        const Place& destination = *place++;
        // A member function of a constant object changes only its copy.
        if (destination.kind != Place::Kind::value || i || !function.owner)
            store(destination, convert(convert(written, expr.operands[i]->type), destination.type));
    }
    for (const Place* held : static_objects_) store_objects(*held, next_objects(held->type));
    return result;
}

Id Emitter::subroutine(const char* name, const Type* type, Id parameter_type, Words arguments,
                       const std::function<Id(Words)>& write) {
    Id& function = subroutines_[{name, type_of(type)}];
    if (!function) {
        SpirvBuilder::Body body;
        SpirvBuilder::Body* const caller = spirv_.body();
        std::vector<Id> parameters(arguments.size(), parameter_type);
        function = spirv_.begin_function(body, type_of(type), parameters);
        spirv_.name(function, name);
        for (size_t i = 0; i < parameters.size(); ++i) spirv_.name(parameters[i], i ? "y" : "x");
        spirv_.terminate(spv::OpReturnValue, {write(parameters)});
        spirv_.end_function(caller);
    }
    return spirv_.op(spv::OpFunctionCall, type_of(type), {function}, arguments);
}

}  // namespace planish::compiler
