#include "programs/pipeline.h"

#include "api/entry_point.h"
#include "api/rows.h"
#include "objects/name_calls.h"
#include "programs/arguments.h"
#include "programs/validation.h"

namespace planish::gl {

StageExecutables stages_of(Executable& executable) {
    StageExecutables stages{};
    for (const StageNames& row : stage_names) {
        if (executable.has(row.stage)) stages[row.stage] = &executable;
    }
    return stages;
}

StageExecutables stages_of(const PipelineObject& pipeline) {
    StageExecutables stages{};
    for (const StageNames& row : stage_names) {
        const ProgramObject* program = pipeline.programs[row.stage].get();
        if (program && program->installed()->has(row.stage)) stages[row.stage] = program->installed();
    }
    return stages;
}

StageExecutables stages_in_use(const Context& gl) {
    if (gl.programs.current) return stages_of(*gl.programs.current->installed());
    return gl.programs.pipeline ? stages_of(*gl.programs.pipeline) : StageExecutables{};
}

namespace {

/// A name that has only been generated gets its object from any call that uses it.
PipelineObject& pipeline_named(Context& gl, GLuint name) {
    Names<PipelineObject>& names = gl.programs.pipelines;
    if (PipelineObject* pipeline = names.find(name)) return *pipeline;
    require(names.in_use(name), GL_INVALID_OPERATION, "{} is not a name from glGenProgramPipelines", name);
    return names.create(name);
}

Names<PipelineObject>& pipeline_names(Context& gl) {
    return gl.programs.pipelines;
}

void delete_pipelines(Context& gl, GLsizei count, const GLuint* names) {
    for (const GLuint name : name_list(count, names)) {
        if (name != 0 && name == gl.programs.pipeline.name()) {
            gl.programs.pipeline = nullptr;
            gl.dirty |= dirty::program;
        }
        gl.programs.pipelines.erase(name);
    }
}

void bind_pipeline(Context& gl, GLuint name) {
    require_no_capture(gl);
    PipelineObject* pipeline = name != 0 ? &pipeline_named(gl, name) : nullptr;
    if (pipeline == gl.programs.pipeline.get()) return;
    gl.programs.pipeline = pipeline;
    gl.dirty |= dirty::program;
}

void use_program_stages(Context& gl, GLuint name, GLbitfield stages, GLuint program_name) {
    PipelineObject& pipeline = pipeline_named(gl, name);
    GLbitfield unknown = stages == GL_ALL_SHADER_BITS ? 0 : stages;
    for (const StageNames& row : stage_names) {
        if (gl.is(row.apis)) unknown &= ~row.bit;
    }
    require(unknown == 0, GL_INVALID_VALUE, "the bits {:#x} are those of no stage that this context has", unknown);
    const bool is_bound = &pipeline == gl.programs.pipeline.get();
    if (is_bound && !gl.programs.current) require_no_capture(gl);
    const Executable* executable = program_name != 0 ? &executable_named(gl, program_name) : nullptr;
    require(!executable || executable->recipe.settings.separable, GL_INVALID_OPERATION,
            "program {} is not separable; set GL_PROGRAM_SEPARABLE and link it again", program_name);
    ProgramObject* program = executable ? &program_named(gl, program_name) : nullptr;
    // A program that has been deleted must not lose its name between one stage and the next.
    const InUse<ProgramObject> kept = program;
    for (const StageNames& row : stage_names) {
        if (stages & row.bit)
            pipeline.programs[row.stage] = executable && executable->has(row.stage) ? program : nullptr;
    }
    pipeline.validated = false;
    if (is_bound) gl.dirty |= dirty::program;
}

void set_active_program(Context& gl, GLuint name, GLuint program_name) {
    if (program_name != 0) executable_named(gl, program_name);
    pipeline_named(gl, name).active = program_name != 0 ? &program_named(gl, program_name) : nullptr;
}

void validate_pipeline(Context& gl, GLuint name) {
    PipelineObject& pipeline = pipeline_named(gl, name);
    const StageExecutables stages = stages_of(pipeline);
    std::string fault = find_pipeline_fault(gl, stages);
    if (fault.empty()) fault = find_sampler_fault(stages);
    pipeline.validated = fault.empty();
    pipeline.log = fault.empty() ? fault : fmt::format("error: {}\n", fault);
}

void get_pipeline_parameter(Context& gl, GLuint name, GLenum parameter, GLint* value) {
    const PipelineObject& pipeline = pipeline_named(gl, name);
    if (const StageNames* row = find_stage(gl, parameter))
        return return_value(value, static_cast<GLint>(pipeline.programs[row->stage].name()));
    switch (parameter) {
    case GL_ACTIVE_PROGRAM: return return_value(value, static_cast<GLint>(pipeline.active.name()));
    case GL_VALIDATE_STATUS: return return_value(value, pipeline.validated);
    case GL_INFO_LOG_LENGTH: return return_value(value, terminated_length(pipeline.log));
    default: fail_enum(parameter, "parameter of a program pipeline");
    }
}

void get_pipeline_log(Context& gl, GLuint name, GLsizei room, GLsizei* length, GLchar* log) {
    require(gl.programs.pipelines.in_use(name), GL_INVALID_VALUE, "{} is not the name of a program pipeline", name);
    return_text(pipeline_named(gl, name).log, room, length, log);
}

const Table<EntryPoint> pipeline_calls = {
    GL_ENTRY(glGenProgramPipelines, generate_names<pipeline_names>),
    GL_ENTRY(glCreateProgramPipelines, create_objects<pipeline_names>),
    GL_ENTRY(glDeleteProgramPipelines, delete_pipelines),
    GL_ENTRY(glIsProgramPipeline, is_object<pipeline_names>),
    GL_ENTRY(glBindProgramPipeline, bind_pipeline),
    GL_ENTRY(glUseProgramStages, use_program_stages, kind::listed),
    GL_ENTRY(glActiveShaderProgram, set_active_program),
    GL_ENTRY(glValidateProgramPipeline, validate_pipeline),
    GL_ENTRY(glGetProgramPipelineiv, get_pipeline_parameter),
    GL_ENTRY(glGetProgramPipelineInfoLog, get_pipeline_log),
};

const Table<StateQuery> pipeline_queries = {GL_STATE(GL_PROGRAM_PIPELINE_BINDING, any, gl.programs.pipeline.name())};

const Table<LabelledKind> pipeline_labels = {{GL_PROGRAM_PIPELINE, find_object<pipeline_names>}};

}  // namespace
}  // namespace planish::gl
