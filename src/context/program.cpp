#include "planish/program.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "base/text.h"
#include "context/immediate_context.h"

namespace planish {
namespace {

std::string without_zero_subscripts(std::string_view path) {
    std::string text(path);
    for (size_t at = text.find("[0]"); at != text.npos; at = text.find("[0]", at)) text.erase(at, 3);
    return text;
}

std::string_view root_of(std::string_view path) {
    return path.substr(0, path.find_first_of(".["));
}

/// A variable of that name among `variables`, or in one of their blocks that has no instance name.
const GlslVariable* find_variable(const std::vector<GlslVariable>& variables, std::string_view name) {
    for (const GlslVariable& variable : variables) {
        const bool is_block = variable.interface == ProgramInterface::uniform_block;
        if (variable.name == name && (is_block || variable.interface == ProgramInterface::uniform)) return &variable;
        if (const GlslVariable* member = is_block ? find_variable(variable.members, name) : nullptr) return member;
    }
    return nullptr;
}

/// A Uniform counts several dimensions as one, so `grid[1][2]` may be its `grid[5]`. Empty if there is no such element.
std::string with_flat_subscripts(const std::vector<GlslVariable>& variables, std::string_view path) {
    std::string flat(root_of(path));
    const GlslVariable* variable = find_variable(variables, flat);
    if (!variable) return {};
    path.remove_prefix(flat.size());
    const bool has_subscripts = path.starts_with('[');
    uint64_t element = 0;
    for (const uint32_t extent : variable->extents) {
        uint32_t index = 0;
        if (path.starts_with('[')) {
            const auto [after, error] = std::from_chars(path.data() + 1, path.data() + path.size(), index);
            path.remove_prefix(after - path.data());
            if (error != std::errc() || index >= extent || !path.starts_with(']')) return {};
            path.remove_prefix(1);
        }
        element = element * extent + index;
    }
    if (has_subscripts) flat += '[' + std::to_string(element) + ']';
    if (path.empty()) return flat;
    return path[0] == '.' ? flat + '.' + with_flat_subscripts(variable->members, path.substr(1)) : "";
}

}  // namespace

struct Program::State {
    /// One slot of one resource, and what the caller has put in it.
    struct Binding {
        const Resource* resource;
        uint32_t element;
        uint8_t stages;  ///< Bit `1 << Stage` for each that uses it.
        TextureView texture;
        Sampler sampler;
        BufferView buffer;
    };

    State(Device owner, const GlslProgram& code) : device(std::move(owner)), reflection(code.reflection) {
        for (const Resource& resource : reflection.resources) {
            const auto is_same = [&](const Resource& one) {
                return one.kind == resource.kind && one.name == resource.name;
            };
            uint8_t users = 0;
            for (const ShaderCode& shader : code.shaders) {
                if (std::ranges::any_of(shader.reflection.resources, is_same))
                    users |= 1 << static_cast<int>(shader.reflection.stage);
            }
            for (uint32_t element = 0; element < resource.count; ++element)
                bindings.push_back({&resource, element, users});
        }
    }
    State(const State&) = delete;
    ~State() {
        for (const Shader shader : shaders) device.destroy(shader);
    }

    /// Only at the stages where it is in use, since another program's slots are not its own.
    void bind(const Binding& binding) const {
        Context& gpu = device.context();
        const uint32_t slot = binding.resource->slot + binding.element;
        for (const Stage stage : stages) {
            if (!(binding.stages >> static_cast<int>(stage) & 1)) continue;
            if (context::ImmediateContext::of(gpu).state.bound.of(stage).shader != shaders[static_cast<size_t>(stage)])
                continue;
            switch (binding.resource->kind) {
            case ResourceKind::constant_buffer: gpu.set_constant_buffer(stage, slot, binding.buffer); break;
            case ResourceKind::sampler: gpu.set_sampler(stage, slot, binding.sampler); break;
            case ResourceKind::texture: gpu.set_texture(stage, slot, binding.texture); break;
            case ResourceKind::rw_texture: gpu.set_rw_texture(stage, slot, binding.texture); break;
            case ResourceKind::typed_buffer:
            case ResourceKind::buffer: gpu.set_buffer(stage, slot, binding.buffer); break;
            case ResourceKind::rw_typed_buffer:
            case ResourceKind::rw_buffer: gpu.set_rw_buffer(stage, slot, binding.buffer); break;
            }
        }
    }

    /// Whether a path names a resource, where a subscript of zero may be left out. A bundle may also hold arrays of
    /// resources: `lights[1].map` is element 1 of `lights.map`, and only the last subscript may be above zero.
    static bool is_named(const Binding& binding, std::string_view path) {
        std::string_view name = binding.resource->name;
        if (name.find('[') != name.npos) return name == path || without_zero_subscripts(name) == path;
        uint32_t element = 0;
        for (;;) {
            const std::string_view part = path.substr(0, path.find('['));
            if (!name.starts_with(part)) return false;
            name.remove_prefix(part.size());
            if (part.size() == path.size()) return name.empty() && element == binding.element;
            const char* end = path.data() + path.size();
            const char* after = element ? end : std::from_chars(path.data() + part.size() + 1, end, element).ptr;
            if (after == end || *after != ']') return false;
            path.remove_prefix(after + 1 - path.data());
        }
    }

    static bool takes_buffer(ResourceKind kind) {
        return kind != ResourceKind::sampler && kind != ResourceKind::texture && kind != ResourceKind::rw_texture;
    }

    bool assign(std::string_view name, bool is_buffer, const Binding& given) {
        bool found = false;
        for (Binding& binding : bindings) {
            if (takes_buffer(binding.resource->kind) != is_buffer || !is_named(binding, name)) continue;
            binding = {binding.resource, binding.element, binding.stages, given.texture, given.sampler, given.buffer};
            bind(binding);
            found = true;
        }
        if (!found) note_absent(is_buffer ? "set_buffer" : "set_texture", name);
        return found;
    }

    /// "did you mean 'name'?", or nothing if no name is close or this one is declared.
    std::string suggestion_for(std::string_view name) const {
        std::vector<std::string_view> known;
        known.reserve(reflection.uniforms.size() + reflection.resources.size());
        for (const Uniform& uniform : reflection.uniforms) known.emplace_back(uniform.name);
        for (const Resource& resource : reflection.resources) {
            known.push_back(root_of(resource.name));
            for (const Uniform& member : resource.uniforms) known.emplace_back(member.name);
        }
        if (std::ranges::count(known, name)) return {};
        NearestName nearest(name);
        for (const std::string_view each : known) nearest.consider(each);
        return nearest.suggestion();
    }

    /// OpenGL programs set names that only some of their shaders have, so only a near miss is worth a warning.
    void note_absent(const char* call, std::string_view path) {
        const std::string_view name = root_of(path);
        // OpenGL's own names resemble one another, and a port sets them all.
        if (name.starts_with("gl_") || absent_names.contains(name)) return;
        absent_names.emplace(name);
        const std::string suggestion = suggestion_for(name);
        if (suggestion.empty()) return;
        context::Validator& check = context::ImmediateContext::of(device.context()).check.in(call);
        check.tolerate(context::Habit::misspelt_name, ErrorCode::unknown_uniform,
                       "the program reads no '{}', so nothing is set; {}", name, suggestion);
    }

    Device device;
    ProgramReflection reflection;
    std::vector<Diagnostic> warnings;
    std::vector<Stage> stages;
    std::array<Shader, 4> shaders{};  ///< By Stage.
    std::vector<Binding> bindings;
    std::set<std::string, std::less<>> absent_names;  ///< Those that have been looked into, which is slow.
};

Result<Program> Program::create(const Device& device, const GlslProgram& code, const ShaderDesc& desc) {
    const auto has = [](const ShaderCode& shader, const OptionValue& value) {
        const std::vector<Option>& all = shader.reflection.options;
        return std::any_of(all.begin(), all.end(), [&](const Option& option) { return option.name == value.name; });
    };
    auto state = std::make_shared<State>(device, code);
    state->warnings = code.warnings;
    for (const ShaderCode& shader : code.shaders) {
        // One that no stage has is passed on, to be refused.
        std::vector<OptionValue> options;
        std::copy_if(desc.options.begin(), desc.options.end(), std::back_inserter(options),
                     [&](const OptionValue& value) {
                         const auto has_it = [&](const ShaderCode& one) { return has(one, value); };
                         return has_it(shader) || std::ranges::none_of(code.shaders, has_it);
                     });
        ShaderDesc own = desc;
        own.options = options;
        const Result<Shader> created = device.create_shader(shader, own);
        if (!created) return created.error();
        state->stages.push_back(shader.reflection.stage);
        state->shaders[static_cast<size_t>(shader.reflection.stage)] = *created;
    }
    return Program(std::move(state));
}

Result<Program> Program::link(const Device& device, const std::vector<GlslSource>& sources, const GlslDesc& glsl,
                              const ShaderDesc& desc) {
    if (Device::State::of(device).inherited()) return Device::State::forked();
    const Result<GlslProgram> code = Device::State::of(device).pipelines.cache().link_glsl(sources, glsl);
    return code ? create(device, *code, desc) : code.error();
}

Result<Program> Program::load(const Device& device, const std::vector<std::string>& paths, const GlslDesc& glsl,
                              const ShaderDesc& desc) {
    std::vector<GlslSource> sources(paths.size());
    for (size_t i = 0; i < paths.size(); ++i) {
        Result<GlslSource> source = GlslSource::load(paths[i]);
        if (!source) return source.error();
        sources[i] = std::move(*source);
    }
    return link(device, sources, glsl, desc);
}

std::span<const Diagnostic> Program::warnings() const {
    return state_->warnings;
}

const ProgramReflection& Program::reflection() const {
    return state_->reflection;
}

Shader Program::shader(Stage stage) const {
    return state_->shaders[static_cast<size_t>(stage)];
}

Result<InputLayout> Program::create_input_layout(std::span<const VertexAttribute> attributes) const {
    const std::vector<Varying>& inputs = state_->reflection.attributes;
    std::vector<VertexAttribute> located(attributes.begin(), attributes.end());
    uint32_t unread = 0;
    for (VertexAttribute& attribute : located) {
        const auto is_named = [&](const Varying& input) { return input.name == attribute.semantic; };
        const auto first = std::find_if(inputs.begin(), inputs.end(), is_named);
        const bool read = attribute.index < std::count_if(first, inputs.end(), is_named);
        attribute.semantic = read ? first->semantic : "UNREAD";
        attribute.index = read ? first->index + attribute.index : unread++;
    }
    return state_->device.create_input_layout(located);
}

ProgramUniform Program::uniform(std::string_view name) const {
    Device::State& device = Device::State::of(state_->device);
    std::string flat;
    if (name.find("][") != name.npos) name = flat = with_flat_subscripts(state_->reflection.variables, name);
    ProgramUniform found;
    for (size_t i = 0; i < std::min(state_->stages.size(), found.stages.size()); ++i) {
        const Shader stage = shader(state_->stages[i]);
        UniformHandle handle = device.find_uniform(stage, name);
        // OpenGL puts a block's name before its members, if it has an instance name.
        if (const size_t dot = name.find('.'); !handle && dot != name.npos) {
            handle = device.find_uniform(stage, name.substr(dot + 1));
            const std::vector<Resource>& blocks = state_->device.describe(stage)->resources;
            if (handle.resource >= blocks.size() || blocks[handle.resource].name != name.substr(0, dot)) continue;
        }
        found.stages[i] = handle;
    }
    return found;
}

Result<ProgramUniform> Program::find_uniform(std::string_view name) const {
    if (const ProgramUniform found = uniform(name)) return found;
    const std::string suggestion = state_->suggestion_for(root_of(name));
    return Error{ErrorCode::unknown_uniform, fmt::format("the program reads no uniform '{}'{}{}", name,
                                                         suggestion.empty() ? "" : "; ", suggestion)};
}

ProgramUniform Program::uniform_at(uint32_t location) const {
    for (const ProgramResource& resource : program_resources(state_->reflection)) {
        const int64_t element = int64_t{location} - resource.location;
        if (resource.interface != ProgramInterface::uniform || resource.location < 0) continue;
        if (element < 0 || element >= resource.array_size) continue;
        if (!element) return uniform(resource.name);
        return uniform(resource.name.substr(0, resource.name.rfind('[') + 1) + std::to_string(element) + ']');
    }
    return {};
}

void Program::use() {
    Context& gpu = state_->device.context();
    if (const Shader compute = shader(Stage::compute)) {
        gpu.set_shader(Stage::compute, compute);
    } else {
        gpu.set_shaders(shader(Stage::vertex), shader(Stage::pixel));
        gpu.set_shader(Stage::geometry, shader(Stage::geometry));
    }
    for (const State::Binding& binding : state_->bindings) state_->bind(binding);
}

void Program::set(const ProgramUniform& uniform, const Numbers& values) {
    for (const UniformHandle& handle : uniform.stages) {
        if (handle) state_->device.context().set_uniform(handle, values);
    }
}

bool Program::set(std::string_view name, const Numbers& values) {
    const ProgramUniform found = uniform(name);
    if (!found) state_->note_absent("set", name);
    set(found, values);
    return static_cast<bool>(found);
}

bool Program::set_texture(std::string_view name, const TextureView& view, Sampler sampler) {
    return state_->assign(name, false, {.texture = view, .sampler = sampler});
}

bool Program::set_buffer(std::string_view name, const BufferView& view) {
    return state_->assign(name, true, {.buffer = view});
}

}  // namespace planish
