#include "backend/metal/compile/native_shader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "backend/metal/compile/data_types.h"
#include "base/text.h"
#include "shader/metal_code.h"

namespace planish::backend::metal {
namespace {

struct FunctionKind {
    MTLFunctionType type;
    const char* name;
};

/// By MetalStage. To Metal a tile function is a kernel.
constexpr FunctionKind stage_kinds[] = {{MTLFunctionTypeVertex, "vertex"},
                                        {MTLFunctionTypeFragment, "fragment"},
                                        {MTLFunctionTypeKernel, "kernel"},
                                        {MTLFunctionTypeMesh, "[[mesh]]"},
                                        {MTLFunctionTypeKernel, "kernel"}};
constexpr FunctionKind object_kind{MTLFunctionTypeObject, "[[object]]"};
constexpr FunctionKind visible_kind{MTLFunctionTypeVisible, "[[visible]]"};

/// Whatever Metal refuses here is the author's to mend.
Error as_invalid_shader(Error error) {
    if (error.code == ErrorCode::unsupported_feature) error.code = ErrorCode::invalid_shader;
    return error;
}

/// Finds the functions of one MetalCode in their libraries, and gives each its constants.
class FunctionFinder {
public:
    FunctionFinder(Compiler& compiler, const MetalCode& code) : compiler_(compiler), code_(code) {}

    /// `declared` is given the function as its library has it.
    Result<SharedFunction> find(const MetalFunction& wanted, FunctionKind kind, Ref<MTLFunction>* declared = nullptr,
                                std::string_view alias = {}) {
        const auto library = load(wanted);
        if (!library) return as_invalid_shader(library.error());
        const Ref<MTLFunction> found = (*library)->object->newUnspecializedFunction(to_ns(wanted.name));
        if (!found) return missing(**library, wanted.name);
        if (found->functionType() != kind.type) {
            return Error{ErrorCode::stage_mismatch,
                         fmt::format("Metal function '{}' is not declared {}", wanted.name, kind.name)};
        }
        if (declared) *declared = found;
        const auto constants = constants_of(found);
        if (!constants) return constants.error();
        auto function = compiler_.function(*library, wanted.name, *constants, alias);
        return function ? function : as_invalid_shader(function.error());
    }

    /// Call it after the last find().
    Result<> check_all_constants_are_declared() const {
        for (const MetalConstant& constant : code_.constants) {
            if (declared_.contains(constant.name)) continue;
            NearestName nearest(constant.name);
            for (const std::string& name : declared_) nearest.consider(name);
            return Error{ErrorCode::unknown_uniform,
                         nearest.suggest_after(fmt::format("shader '{}' uses no function constant '{}'",
                                                           code_.function.name, constant.name))};
        }
        return {};
    }

private:
    Result<SharedLibrary> load(const MetalFunction& wanted) {
        const std::string_view contents = wanted.library.contents();
        Source source{.language_version = 0, .label = wanted.name};
        if (wanted.library.is_compiled()) {
            source.metallib = std::as_bytes(std::span(contents));
        } else {
            source.text = contents;
        }
        return compiler_.library(source, MetalLibraryData::of(wanted.library).digest);
    }

    static Error missing(const Library& library, const std::string& name) {
        NearestName nearest(name);
        for (NSString* each : elements_of<NSString>(library.object->functionNames())) nearest.consider(each->utf8());
        return {ErrorCode::unknown_entry_point,
                nearest.suggest_after(fmt::format("the Metal library has no function '{}'", name))};
    }

    /// Metal 4 would tell only with the pipeline, among every other reason to refuse that.
    Error lacks_value(const std::string& constant, MTLDataType type) const {
        return {ErrorCode::invalid_argument,
                fmt::format("function constant '{}' of '{}' is {} and has no value; add it to MetalCode::constants",
                            constant, code_.function.name, name_of(type))};
    }

    Result<Constants> constants_of(MTLFunction* function) {
        Constants constants;
        for (MTLFunctionConstant* declared : elements_of<MTLFunctionConstant>(function->constants()->allValues())) {
            if (!constants) constants.emplace();
            const std::string& name = *declared_.emplace(declared->name()->utf8()).first;
            const auto given = std::find_if(code_.constants.begin(), code_.constants.end(),
                                            [&](const MetalConstant& each) { return each.name == name; });
            if (given == code_.constants.end() && declared->isRequired()) return lacks_value(name, declared->type());
            if (given == code_.constants.end()) continue;
            ConstantValue& value = constants->emplace_back(ConstantValue{declared->type(), declared->index()});
            if (pack(given->values, value.type, value.bytes)) continue;
            return Error{ErrorCode::invalid_argument,
                         fmt::format("function constant '{}' of '{}' is {}, which cannot hold what it is given", name,
                                     code_.function.name, name_of(value.type))};
        }
        return constants;
    }

    Compiler& compiler_;
    const MetalCode& code_;
    std::set<std::string> declared_;
};

MTLSize group_of(const MetalFunction& function) {
    return {function.threads[0], function.threads[1], function.threads[2]};
}

/// The functions that a stage links need names of their own, and one table may hold a 'shade' from each library.
std::string alias_of(const MetalFunction& function, std::span<const MetalFunction> table) {
    const Digest& library = MetalLibraryData::of(function.library).digest;
    const auto is_namesake = [&](const MetalFunction& other) {
        return other.name == function.name && MetalLibraryData::of(other.library).digest != library;
    };
    return std::any_of(table.begin(), table.end(), is_namesake) ? function.name + '_' + library.hex() : "";
}

}  // namespace

Result<> NativeShader::check(const Gpu& gpu, const ShaderCode& code) {
    const MetalCode& native = *code.native;
    const auto lacks = [&](std::string_view feature) {
        return Error{ErrorCode::unsupported_feature,
                     fmt::format("shader '{}' needs {}, which {} lacks", native.function.name, feature, gpu.info.name)};
    };
    const MetalFeatures& has = gpu.features;
    if (native.stage == MetalStage::tile && !has.tile_shaders) return lacks("tile shaders");
    if (!native.binary_functions.empty() &&
        !(native.stage == MetalStage::kernel ? has.binary_linking_in_compute : has.binary_linking_in_render))
        return lacks("binary linking in its stage");
    return {};
}

Created<backend::Shader> NativeShader::create(const Gpu& gpu, const ShaderCode& code) {
    if (const Result<> fits = check(gpu, code); !fits) return fits.error();
    auto shader = std::make_unique<NativeShader>(code);
    shader->shares_parts = true;
    return {std::move(shader)};
}

Result<NativeShader::Compiled> NativeShader::compile(Compiler& compiler) const {
    const MetalCode& native = *code().native;
    FunctionFinder finder(compiler, native);
    Ref<MTLFunction> declared;
    const auto main = finder.find(native.function, stage_kinds[static_cast<size_t>(native.stage)], &declared);
    if (!main) return main.error();
    Compiled compiled{{.function = *main, .threads = group_of(native.function), .is_native = true}};
    if (native.object.library) {
        const auto object = finder.find(native.object, object_kind);
        if (!object) return object.error();
        compiled.object = {.function = *object, .threads = group_of(native.object), .is_native = true};
    }
    for (const MetalFunction& wanted : native.static_functions) {
        const auto visible = finder.find(wanted, visible_kind);
        if (!visible) return visible.error();
        compiled.main.static_functions.push_back(*visible);
    }
    for (const MetalFunction& wanted : native.binary_functions) {
        const auto visible = finder.find(wanted, visible_kind, nullptr, alias_of(wanted, native.binary_functions));
        const auto binary = visible ? compiler.binary_function(*visible) : visible;
        if (!binary) return binary.error();
        compiled.main.binary_functions.push_back(*binary);
    }
    if (const auto known = finder.check_all_constants_are_declared(); !known) return known.error();

    // A constant may take an attribute away, so there the check is left to Metal.
    if (native.stage != MetalStage::vertex || (*main)->constants) return compiled;
    for (MTLVertexAttribute* attribute : elements_of<MTLVertexAttribute>(declared->vertexAttributes())) {
        if (attribute->isActive()) compiled.attributes.emplace_back(attribute->index(), attribute->name()->utf8());
    }
    return compiled;
}

Result<StageProgram> NativeShader::stage(Compiler& compiler, const MslVariant& wanted) const {
    if (wanted.desc.sample_mask != MslDesc().sample_mask) {
        return Error{ErrorCode::unsupported_feature,
                     fmt::format("Metal has no sample mask, so native shader '{}' must write [[sample_mask]] itself",
                                 reflection().entry_point)};
    }
    const std::lock_guard lock(compiling_);
    if (!compiled_ || (!*compiled_ && compiled_->error().code == ErrorCode::out_of_memory))
        compiled_ = compile(compiler);
    if (!*compiled_) return compiled_->error();
    return compiled_->value().main;
}

Result<> NativeShader::check_inputs(std::span<const VertexInput> inputs) const {
    for (const auto& attribute : compiled_->value().attributes) {
        const auto feeds = [&](const VertexInput& input) { return input.location == attribute.first; };
        if (std::any_of(inputs.begin(), inputs.end(), feeds)) continue;
        return Error{
            ErrorCode::input_layout_mismatch,
            fmt::format("vertex shader '{0}' reads '{1}' at [[attribute({2})]]; add {3}{2} to the input layout", label,
                        attribute.second, attribute.first, metal_attribute)};
    }
    return {};
}

const std::vector<Resource>* NativeShader::native_resources() const {
    const Layout* known = layout();
    return known ? &known->resources : nullptr;
}

}  // namespace planish::backend::metal
