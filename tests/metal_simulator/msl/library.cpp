#include "metal_simulator/msl/library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "metal_simulator/msl/driver_faults.h"
#include "metal_simulator/msl/entry_point.h"
#include "metal_simulator/msl/intrinsics.h"
#include "metal_simulator/msl/lint.h"
#include "metal_simulator/msl/loaded_function.h"
#include "metal_simulator/msl/rewrite.h"
#include "metal_simulator/msl/toolchain.h"

namespace planish::air {

struct CompiledLibrary {
    std::filesystem::path shared_object;
    std::vector<Function> functions;
    std::vector<bool> in_lockstep;
    std::shared_ptr<void> unspecialized;
};

namespace {

constexpr size_t texts_per_run = 32;

/// What the initialisers of the code that is being loaded will ask for.
thread_local const ConstantValues* loading_constants = nullptr;
thread_local std::span<const Program> loading_linked;

const Program* find_program(std::span<const Program> programs, std::string_view name) {
    const auto found =
        std::find_if(programs.begin(), programs.end(), [&](const Program& one) { return one.function().name == name; });
    return found == programs.end() ? nullptr : &*found;
}

/// The source for clang. The functions are added to the library.
Result<std::string> translate(std::string_view text, const CompileOptions& options, CompiledLibrary& library) try {
    const std::vector<Token> tokens = tokenize(text);
    const Outline outline = outline_of(tokens);
    lint(tokens, outline, options.language_version);
    lint_driver_faults(outline);
    const std::vector<FunctionConstant> constants = read_function_constants(outline, tokens);
    std::string source = fmt::format("#define __METAL_VERSION__ {}\n#line 1 \"program_source\"\n{}#line 1 \"caller\"\n",
                                     options.language_version, rewrite(tokens, outline));
    for (const Definition& definition : outline.functions) {
        if (!definition.kind) continue;
        EntryPoint entry_point = read_entry_point(outline, definition);
        const std::set<std::string_view> used = outline.words_used_by(definition);
        std::copy_if(constants.begin(), constants.end(), std::back_inserter(entry_point.function.constants),
                     [&](const FunctionConstant& constant) { return used.contains(constant.name); });
        for (const Declarator& declared : outline.linked_functions) {
            if (used.contains(declared.name->text))
                entry_point.function.linked_functions.emplace_back(declared.name->text);
        }
        source += entry_point.caller;
        library.functions.push_back(std::move(entry_point.function));
        library.in_lockstep.push_back(entry_point.in_lockstep);
    }
    return source;
} catch (const Fault& fault) {
    return Error{ErrorCode::invalid_shader, fmt::format("program_source:{}: error: {}\n", fault.line, fault.message)};
}

Result<std::shared_ptr<void>> load_with(const CompiledLibrary& library, const ConstantValues& constants,
                                        std::span<const Program> linked = {}) {
    loading_constants = &constants;
    loading_linked = linked;
    auto code = load_copy(library.shared_object);
    loading_constants = nullptr;
    return code;
}

template <typename Parameter>
auto find_symbol(void* code, const char* prefix, const Function& function) {
    return reinterpret_cast<void (*)(Parameter)>(dlsym(code, (prefix + function.name).c_str()));
}

/// Fills in the function's sizes, and returns its threadgroup memory.
std::span<std::byte> read_layout(void* code, Function& function, bool specialized) {
    std::vector<uintptr_t> words(3 + 2 * function.buffers.size());
    find_symbol<uintptr_t*>(code, "air_layout_", function)(words.data());
    if (specialized && !words[0]) std::erase(function.builtin_outputs, "point_size");
    function.threadgroup_bytes = static_cast<uint32_t>(words[2] - words[1]);
    for (size_t i = 0; i < function.buffers.size(); ++i) {
        function.buffers[i].size = static_cast<uint32_t>(words[3 + 2 * i]);
        function.buffers[i].alignment = static_cast<uint32_t>(words[4 + 2 * i]);
    }
    return {reinterpret_cast<std::byte*>(words[1]), function.threadgroup_bytes};
}

}  // namespace

Result<Library> Library::compile(std::string_view text, const CompileOptions& options) {
    const auto library = std::make_shared<CompiledLibrary>();
    const auto source = translate(text, options, *library);
    if (!source) return source.error();
    const auto built = build_shared_object(*source);
    if (!built) return built.error();
    library->shared_object = *built;
    const auto code = load_with(*library, {});
    if (!code) return code.error();
    library->unspecialized = *code;
    for (Function& function : library->functions) read_layout(code->get(), function, false);
    return Library(library);
}

std::span<const Function> Library::functions() const {
    return compiled_->functions;
}

const Function* Library::find(std::string_view name) const {
    const auto all = functions();
    const auto found = std::find_if(all.begin(), all.end(), [&](const Function& one) { return one.name == name; });
    return found == all.end() ? nullptr : &*found;
}

Result<Program> Library::specialize(std::string_view name, const ConstantValues& constants,
                                    std::span<const Program> linked) const {
    const Function* function = find(name);
    if (!function) return Error{ErrorCode::unknown_entry_point, fmt::format("the library has no function '{}'", name)};
    for (const FunctionConstant& constant : function->constants) {
        if (!constant.required || constants.contains(constant.index)) continue;
        return Error{ErrorCode::invalid_argument, fmt::format("function constant '{}' has no value", constant.name)};
    }
    for (const std::string& callee : function->linked_functions) {
        if (!find_program(linked, callee))
            return Error{ErrorCode::invalid_shader, fmt::format("Undefined symbol: {}", callee)};
    }
    const bool shares_code =
        (constants.empty() || function->constants.empty()) && function->threadgroup_bytes == 0 && linked.empty();
    const auto code = shares_code ? compiled_->unspecialized : load_with(*compiled_, constants, linked);
    if (!code) return code.error();
    const auto loaded = std::make_shared<LoadedFunction>();
    loaded->linked.assign(linked.begin(), linked.end());
    loaded->code = *code;
    loaded->run = find_symbol<void*>(code->get(), "air_run_", *function);
    loaded->function = *function;
    loaded->in_lockstep = compiled_->in_lockstep[function - compiled_->functions.data()];
    loaded->threadgroup_memory = read_layout(code->get(), loaded->function, true);
    return Program(loaded);
}

std::vector<Result<void>> check(std::span<const std::string> texts, const CompileOptions& options) {
    std::vector<Result<void>> results(texts.size());
    std::vector<std::string> sources;
    std::vector<size_t> places;
    for (size_t i = 0; i < texts.size(); ++i) {
        CompiledLibrary unused;
        if (auto source = translate(texts[i], options, unused)) {
            sources.push_back(std::move(*source));
            places.push_back(i);
        } else {
            results[i] = source.error();
        }
    }
    for (size_t first = 0; first < sources.size(); first += texts_per_run) {
        const auto batch = std::span(sources).subspan(first, std::min(texts_per_run, sources.size() - first));
        if (check_syntax(batch)) continue;
        for (size_t i = 0; i < batch.size(); ++i) results[places[first + i]] = check_syntax(batch.subspan(i, 1));
    }
    return results;
}

}  // namespace planish::air

unsigned long air_linked_function(const char* name) {
    const planish::air::Program* found = planish::air::find_program(planish::air::loading_linked, name);
    return found ? found->address() : 0;
}

bool air_function_constant(unsigned index, void* value, unsigned size) {
    using planish::air::loading_constants;
    const auto found = loading_constants->find(index);
    const bool is_defined = found != loading_constants->end();
    const planish::air::Value bytes = is_defined ? found->second : planish::air::Value();
    if (value) std::memcpy(value, bytes.data(), size);
    return is_defined;
}
