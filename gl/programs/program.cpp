#include "programs/program.h"

#include <algorithm>

#include "api/entry_point.h"
#include "api/rows.h"
#include "objects/transform_feedback.h"
#include "programs/arguments.h"
#include "programs/validation.h"

namespace planish::gl {

void ProgramObject::start_link(Context& gl, std::function<LinkResult()> work, size_t source_bytes) {
    require(!installed_ || installed_->feedback.use_count() <= 1, GL_INVALID_OPERATION,
            "a transform feedback that is active uses program {}; call glEndTransformFeedback first", name);
    link_ = std::make_shared<Deferred<LinkResult>>(std::move(work));
    validated = false;
    if (in_use()) {
        take_link();
        gl.dirty |= dirty::program;
    } else {
        installed_ = nullptr;
        start_job(link_, source_bytes, gl.programs.compiler_threads);
    }
}

void ProgramObject::take_link() {
    LinkResult result = std::move(link_->get());
    link_ = nullptr;
    log_ = std::move(result.log);
    link_succeeded_ = result.executable != nullptr;
    if (link_succeeded_) installed_ = std::move(result.executable);
}

void fail_program_name(Context& gl, GLuint name) {
    require(gl.shared.glsl.find(name), GL_INVALID_VALUE, "{} is not the name of a program", name);
    fail(GL_INVALID_OPERATION, "{} is the name of a shader, not of a program", name);
}

const ResourceList& resources_named(Context& gl, GLuint name, BlockMembers members) {
    static const ResourceList& none = *new ResourceList;
    Executable* executable = program_named(gl, name).linked();
    return executable ? executable->resources_with(members) : none;
}

void require_no_capture(const Context& gl) {
    require(!gl.feedback.captures(), GL_INVALID_OPERATION, "transform feedback is active; end or pause it first");
}

GLuint create_program(Context& gl) {
    return gl.shared.glsl.create<ProgramObject>(gl.shared.glsl.generate(), gl).name;
}

void attach_shader(Context& gl, GLuint program_name, GLuint shader_name) {
    ProgramObject& program = program_named(gl, program_name);
    ShaderObject& shader = shader_named(gl, shader_name);
    for (const InUse<ShaderObject>& other : program.attached) {
        require(other.get() != &shader, GL_INVALID_OPERATION, "shader {} is attached already", shader_name);
        require(!gl.is(Api::es) || other->stage != shader.stage, GL_INVALID_OPERATION,
                "OpenGL ES takes one {} shader for a program; detach shader {} first", names_of(shader.stage).noun,
                other.name());
    }
    program.attached.emplace_back(&shader);
}

void detach_shader(Context& gl, GLuint program_name, GLuint shader_name) {
    std::vector<InUse<ShaderObject>>& attached = program_named(gl, program_name).attached;
    const auto found = std::ranges::find(attached, &shader_named(gl, shader_name), &InUse<ShaderObject>::get);
    require(found != attached.end(), GL_INVALID_OPERATION, "shader {} is not attached to program {}", shader_name,
            program_name);
    attached.erase(found);
}

void use_program(Context& gl, GLuint name) {
    require_no_capture(gl);
    ProgramObject* program = name != 0 ? &program_named(gl, name) : nullptr;
    require(!program || program->linked(), GL_INVALID_OPERATION,
            "program {} is not linked; glGetProgramInfoLog says why", name);
    if (program == gl.programs.current.get()) return;
    gl.programs.current = program;
    gl.dirty |= dirty::program;
}

namespace {

Object* find_program(Context& gl, GLuint name) {
    GlslObject* object = gl.shared.glsl.find(name);
    return object && object->is_program ? object : nullptr;
}

GLboolean is_program(Context& gl, GLuint name) {
    return find_program(gl, name) != nullptr;
}

void delete_program(Context& gl, GLuint name) {
    if (name != 0) program_named(gl, name).request_deletion();
}

using Compiles = std::vector<SharedCompile>;

LinkResult link_compiles(const Device& device, ProgramRecipe recipe, const Compiles& compiles) {
    // A compatibility context draws such a program with fixed function.
    if (compiles.empty() && recipe.dialect.api == Api::compatibility)
        return finish_link(device, std::move(recipe), GlslProgram{});
    if (compiles.empty()) return {nullptr, "error: the program has no shaders; attach some with glAttachShader\n"};
    std::vector<GlslShader> shaders;
    shaders.reserve(compiles.size());
    // Other threads take the compiles from the front, so this one starts at the back.
    for (auto compile = compiles.rbegin(); compile != compiles.rend(); ++compile) {
        if (*compile) (*compile)->finish();
    }
    for (const auto& compile : compiles) {
        if (!compile) return {nullptr, "error: an attached shader has not been compiled; call glCompileShader\n"};
        const CompiledShader& shader = compile->get();
        if (!shader.code) {
            return {nullptr, fmt::format("error: the {} shader did not compile\n{}", names_of(shader.source.stage).noun,
                                         shader.log)};
        }
        shaders.push_back(*shader.code);
        recipe.sources.push_back(shader.source);
    }
    Result<GlslProgram> program = link_compiled(recipe, shaders);
    return finish_link(device, std::move(recipe), std::move(program));
}

void link_program(Context& gl, GLuint name) {
    ProgramObject& program = program_named(gl, name);
    Compiles compiles;
    compiles.reserve(program.attached.size());
    size_t source_bytes = 0;
    for (const InUse<ShaderObject>& shader : program.attached) {
        compiles.push_back(shader->compile_for_link(gl));
        if (shader->source) source_bytes += shader->source->size();
    }
    const auto link = [device = gl.device,
                       recipe = ProgramRecipe{dialect_of(gl), {}, program.settings, program.description()},
                       compiles = std::move(compiles)] { return link_compiles(device, recipe, compiles); };
    program.start_link(gl, link, source_bytes);
}

GLuint create_shader_program(Context& gl, GLenum type, GLsizei count, const GLchar* const* strings) {
    const InUse<ShaderObject> shader = &shader_named(gl, create_shader(gl, type));
    shader->request_deletion();
    set_shader_source(gl, shader.name(), count, strings, nullptr);
    compile_shader(gl, shader.name());
    ProgramObject& program = program_named(gl, create_program(gl));
    program.settings.separable = true;
    if (shader->compiled()) {
        attach_shader(gl, program.name, shader.name());
        link_program(gl, program.name);
        program.attached.clear();
    }
    if (!shader->log().empty()) program.log() += shader->log();
    return program.name;
}

void validate_program(Context& gl, GLuint name) {
    ProgramObject& program = program_named(gl, name);
    Executable* executable = program.linked();
    program.validated = false;
    // The log of a link that failed says more than a validation could.
    if (!executable && !program.log().empty()) return;
    const std::string fault = executable ? find_sampler_fault(stages_of(*executable)) : "the program is not linked";
    program.validated = fault.empty();
    program.log() = fault.empty() ? fault : fmt::format("error: {}\n", fault);
}

void set_program_parameter(Context& gl, GLuint name, GLenum parameter, GLint value) {
    ProgramObject& program = program_named(gl, name);
    if (parameter != GL_PROGRAM_SEPARABLE && parameter != GL_PROGRAM_BINARY_RETRIEVABLE_HINT)
        fail_enum(parameter, "parameter of a program that can be set");
    require(value == GL_FALSE || value == GL_TRUE, GL_INVALID_VALUE, "{} is neither GL_TRUE nor GL_FALSE", value);
    LinkSettings& settings = program.settings;
    (parameter == GL_PROGRAM_SEPARABLE ? settings.separable : settings.binary_retrievable) = value == GL_TRUE;
}

void bind_location(std::vector<NamedLocation>& bindings, const GLchar* variable, GLuint location, GLuint index) {
    const std::string_view name = given_name(variable);
    require(!name.starts_with("gl_"), GL_INVALID_OPERATION, "'{}' is built in, so it cannot be bound", name);
    std::erase_if(bindings, [&](const NamedLocation& earlier) { return earlier.name == name; });
    bindings.push_back({std::string(name), location, index});
}

void bind_attribute_location(Context& gl, GLuint name, GLuint location, const GLchar* variable) {
    ProgramObject& program = program_named(gl, name);
    require(location < max_generic_attributes, GL_INVALID_VALUE, "there is no attribute {}; the last is {}", location,
            max_generic_attributes - 1);
    bind_location(program.settings.attributes, variable, location, 0);
}

void bind_indexed_output_location(Context& gl, GLuint name, GLuint location, GLuint index, const GLchar* variable) {
    ProgramObject& program = program_named(gl, name);
    require(index <= 1, GL_INVALID_VALUE, "the index of an output is 0 or 1, not {}", index);
    const GLuint count = index == 0 ? max_targets : 1;
    require(location < count, GL_INVALID_VALUE, "there is no colour {} with index {}; the last is {}", location, index,
            count - 1);
    bind_location(program.settings.outputs, variable, location, index);
}

void bind_output_location(Context& gl, GLuint name, GLuint location, const GLchar* variable) {
    bind_indexed_output_location(gl, name, location, 0, variable);
}

void set_feedback_varyings(Context& gl, GLuint name, GLsizei count, const GLchar* const* varyings, GLenum mode) {
    ProgramObject& program = program_named(gl, name);
    if (mode != GL_INTERLEAVED_ATTRIBS && mode != GL_SEPARATE_ATTRIBS) fail_enum(mode, "mode of feedback buffers");
    require(count >= 0, GL_INVALID_VALUE, "count {} is negative", count);
    require(varyings || count == 0, GL_INVALID_VALUE, "the array of names is null");
    require(mode == GL_INTERLEAVED_ATTRIBS || static_cast<uint32_t>(count) <= max_stream_buffers, GL_INVALID_VALUE,
            "at most {} varyings can have buffers of their own; use GL_INTERLEAVED_ATTRIBS", max_stream_buffers);
    program.settings.separate_feedback = mode == GL_SEPARATE_ATTRIBS;
    program.settings.feedback_varyings.resize(count);
    for (GLsizei i = 0; i < count; ++i) program.settings.feedback_varyings[i] = given_name(varyings[i]);
}

const Table<EntryPoint> program_calls = {
    GL_ENTRY(glCreateProgram, create_program),
    GL_ENTRY(glCreateShaderProgramv, create_shader_program),
    GL_ENTRY(glDeleteProgram, delete_program),
    GL_ENTRY(glIsProgram, is_program),
    GL_ENTRY(glAttachShader, attach_shader),
    GL_ENTRY(glDetachShader, detach_shader),
    GL_ENTRY(glProgramParameteri, set_program_parameter),
    GL_ENTRY(glBindAttribLocation, bind_attribute_location),
    GL_ENTRY(glBindFragDataLocation, bind_output_location),
    GL_ENTRY(glBindFragDataLocationIndexed, bind_indexed_output_location),
    GL_ENTRY(glTransformFeedbackVaryings, set_feedback_varyings),
    GL_ENTRY(glLinkProgram, link_program),
    GL_ENTRY(glValidateProgram, validate_program),
    GL_ENTRY(glUseProgram, use_program, kind::listed),
};

const Table<StateQuery> program_queries = {GL_STATE(GL_CURRENT_PROGRAM, any, gl.programs.current.name())};

const Table<LabelledKind> program_labels = {{GL_PROGRAM, find_program}};

}  // namespace
}  // namespace planish::gl
