#include "objects/query.h"

#include "api/entry_point.h"
#include "api/rows.h"
#include "device.h"
#include "objects/name_calls.h"

namespace planish::gl {

QueryObject::~QueryObject() {
    if (active && target != GL_TIME_ELAPSED) the_device().context().end_query(counter);
    the_device().destroy(counter, start);
}

namespace {

struct QueryTarget {
    GLenum name;
    Api apis;
    QueryType type;
    Queries::Slot slot;  ///< slot_count for the timestamp, which is never active.
    GLint bits = 64;
};

constexpr QueryTarget query_targets[] = {
    {GL_SAMPLES_PASSED, Api::desktop, QueryType::occlusion, Queries::occlusion},
    {GL_ANY_SAMPLES_PASSED, Api::any, QueryType::occlusion, Queries::occlusion, 1},
    {GL_ANY_SAMPLES_PASSED_CONSERVATIVE, Api::any, QueryType::occlusion, Queries::occlusion, 1},
    {GL_TIME_ELAPSED, Api::any, QueryType::timestamp, Queries::time_elapsed},
    {GL_TIMESTAMP, Api::any, QueryType::timestamp, Queries::slot_count},
    {GL_PRIMITIVES_GENERATED, Api::desktop, QueryType::primitives_generated, Queries::primitives_generated, 32},
    {GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN, Api::any, QueryType::primitives_written, Queries::primitives_written,
     32},
};

const QueryTarget& query_target(const Context& gl, GLenum name) {
    const auto* row = std::ranges::find(query_targets, name, &QueryTarget::name);
    if (row == std::end(query_targets) || !gl.is(row->apis)) fail_enum(name, "query target");
    return *row;
}

void require_first_stream(GLuint index) {
    require(index == 0, GL_INVALID_VALUE, "there is no index {}; the only one is 0", index);
}

Ref<QueryObject>& active_query(Context& gl, GLenum target, GLuint index) {
    const Queries::Slot slot = query_target(gl, target).slot;
    if (slot == Queries::slot_count) fail_enum(target, "query that begins and ends; use glQueryCounter");
    require_first_stream(index);
    return gl.queries.active[slot];
}

/// The object that is about to count, with what it needs of the device.
QueryObject& query_to_start(Context& gl, GLenum target, GLuint name) {
    Names<QueryObject>& names = gl.queries.names;
    const bool takes_any_name = gl.is(Api::compatibility) && target != GL_TIMESTAMP && name != 0;
    require(names.in_use(name) || takes_any_name, GL_INVALID_OPERATION, "the name {} did not come from glGenQueries",
            name);
    QueryObject& query = names.find(name) ? *names.find(name) : names.create(name, target);
    require(query.target == target, GL_INVALID_OPERATION, "query {} has another target; use a new name", name);
    require(!query.active, GL_INVALID_OPERATION, "query {} is active; end it first", name);
    require(&query != gl.queries.condition.get(), GL_INVALID_OPERATION,
            "query {} is the condition of rendering; call glEndConditionalRender first", name);
    const QueryType type = query_target(gl, target).type;
    if (!query.counter) query.counter = created(gl.device.create_query(type));
    if (!query.start && target == GL_TIME_ELAPSED) query.start = created(gl.device.create_query(type));
    return query;
}

void stop_query(Context& gl, QueryObject& query) {
    gl.gpu.end_query(query.counter);
    query.active = false;
    query.result.reset();
    query.submission = gl.gpu.statistics().submissions;
}

void begin_query_indexed(Context& gl, GLenum target, GLuint index, GLuint name) {
    Ref<QueryObject>& active = active_query(gl, target, index);
    require(!active, GL_INVALID_OPERATION, "query {} of the same kind is active; end it first", active.name());
    QueryObject& query = query_to_start(gl, target, name);
    if (query.start) {
        gl.gpu.end_query(query.start);
    } else {
        gl.gpu.begin_query(query.counter);
    }
    query.active = true;
    active = &query;
}

void end_query_indexed(Context& gl, GLenum target, GLuint index) {
    Ref<QueryObject>& active = active_query(gl, target, index);
    require(active && active->target == target, GL_INVALID_OPERATION, "no query of {:#06x} is active", target);
    stop_query(gl, *active);
    active = nullptr;
}

void begin_query(Context& gl, GLenum target, GLuint name) {
    begin_query_indexed(gl, target, 0, name);
}

void end_query(Context& gl, GLenum target) {
    end_query_indexed(gl, target, 0);
}

void query_counter(Context& gl, GLuint name, GLenum target) {
    if (target != GL_TIMESTAMP) fail_enum(target, "counter");
    stop_query(gl, query_to_start(gl, target, name));
}

std::optional<uint64_t> result_of(Context& gl, QueryObject& query, bool wait) {
    if (query.result) return query.result;
    std::optional<uint64_t> value = gl.gpu.query_result(query.counter, wait);
    if (!value && !wait && !gl.device.lost()) return {};
    query.result = value.value_or(0);
    if (query.start) *query.result -= std::min(*query.result, gl.gpu.query_result(query.start, true).value_or(0));
    if (query_target(gl, query.target).bits == 1) query.result = *query.result != 0;
    return query.result;
}

uint64_t gpu_time(Context& gl) {
    QueryObject now(GL_TIMESTAMP);
    now.counter = created(gl.device.create_query(QueryType::timestamp));
    stop_query(gl, now);
    return result_of(gl, now, true).value_or(0);
}

Names<QueryObject>& query_names(Context& gl) {
    return gl.queries.names;
}

void create_queries(Context& gl, GLenum target, GLsizei count, GLuint* names) {
    query_target(gl, target);
    gl.queries.names.generate_objects(count, names, target);
}

void delete_queries(Context& gl, GLsizei count, const GLuint* names) {
    for (const GLuint name : name_list(count, names)) {
        const QueryObject* query = gl.queries.names.find(name);
        // OpenGL ES lets an active query outlive its name.
        if (query && query->active && gl.is(Api::desktop)) end_query(gl, query->target);
        gl.queries.names.erase(name);
    }
}

void get_query_indexed(Context& gl, GLenum target, GLuint index, GLenum name, GLint* value) {
    const QueryTarget& row = query_target(gl, target);
    require_first_stream(index);
    if (name == GL_QUERY_COUNTER_BITS) return StateValue(row.bits).store(value);
    if (name != GL_CURRENT_QUERY) fail_enum(name, "parameter of a query target");
    const QueryObject* active = row.slot == Queries::slot_count ? nullptr : gl.queries.active[row.slot].get();
    StateValue(active && active->target == target ? active->name : 0).store(value);
}

void get_query(Context& gl, GLenum target, GLenum name, GLint* value) {
    get_query_indexed(gl, target, 0, name, value);
}

uint64_t query_parameter(Context& gl, GLuint name, GLenum parameter) {
    QueryObject* query = gl.queries.names.find(name);
    require(query != nullptr, GL_INVALID_OPERATION, "{} names no query that has been begun", name);
    require(!query->active, GL_INVALID_OPERATION, "query {} is active; end it first", name);
    if (parameter == GL_QUERY_RESULT) return result_of(gl, *query, true).value_or(0);
    if (parameter == GL_QUERY_RESULT_AVAILABLE) return result_of(gl, *query, false).has_value();
    if (parameter != GL_QUERY_TARGET || gl.is(Api::es)) fail_enum(parameter, "parameter of a query");
    return query->target;
}

template <typename T>
void get_query_object(Context& gl, GLuint name, GLenum parameter, T* value) {
    const uint64_t answer = query_parameter(gl, name, parameter);
    if (value) *value = static_cast<T>(std::min<uint64_t>(answer, std::numeric_limits<T>::max()));
}

void begin_conditional_render(Context& gl, GLuint name, GLenum mode) {
    const bool inverted = mode >= GL_QUERY_WAIT_INVERTED;
    // The modes are in the order wait, no wait, and those two by region.
    const GLenum variant = mode - (inverted ? GL_QUERY_WAIT_INVERTED : GL_QUERY_WAIT);
    require(!gl.queries.condition, GL_INVALID_OPERATION, "conditional rendering has begun already");
    QueryObject* query = gl.queries.names.find(name);
    require(query != nullptr, GL_INVALID_VALUE, "{} names no query that has been begun", name);
    if (variant >= 4 || (inverted && gl.is(Api::es))) fail_enum(mode, "mode of conditional rendering");
    require(query_target(gl, query->target).slot == Queries::occlusion && !query->active, GL_INVALID_OPERATION,
            "query {} is active, or is not one of samples", name);

    // To ask about a query that has not been sent would end the pass, and its answer could not be ready.
    const bool waits = variant % 2 == 0;
    const bool may_be_ready = gl.gpu.statistics().submissions != query->submission;
    const std::optional<uint64_t> samples = waits || may_be_ready ? result_of(gl, *query, waits) : query->result;
    gl.queries.condition = query;
    gl.queries.skips_rendering = samples && (*samples == 0) != inverted;
    gl.dirty |= dirty::validity;
}

void end_conditional_render(Context& gl) {
    require(static_cast<bool>(gl.queries.condition), GL_INVALID_OPERATION, "conditional rendering has not begun");
    gl.queries.condition = nullptr;
    gl.queries.skips_rendering = false;
    gl.dirty |= dirty::validity;
}

const Table<EntryPoint> query_calls = {
    GL_ENTRY(glGenQueries, generate_names<query_names>),
    GL_ENTRY(glCreateQueries, create_queries),
    GL_ENTRY(glDeleteQueries, delete_queries),
    GL_ENTRY(glIsQuery, is_object<query_names>),
    GL_ENTRY(glBeginQuery, begin_query, kind::listed),
    GL_ENTRY(glEndQuery, end_query, kind::listed),
    GL_ENTRY(glBeginQueryIndexed, begin_query_indexed, kind::listed),
    GL_ENTRY(glEndQueryIndexed, end_query_indexed, kind::listed),
    GL_ENTRY(glQueryCounter, query_counter, kind::listed),
    GL_ENTRY(glGetQueryiv, get_query),
    GL_ENTRY(glGetQueryIndexediv, get_query_indexed),
    GL_ENTRY(glGetQueryObjectiv, get_query_object<GLint>, kind::after_reset),
    GL_ENTRY(glGetQueryObjectuiv, get_query_object<GLuint>, kind::after_reset),
    GL_ENTRY(glGetQueryObjecti64v, get_query_object<GLint64>),
    GL_ENTRY(glGetQueryObjectui64v, get_query_object<GLuint64>),
    GL_ENTRY(glBeginConditionalRender, begin_conditional_render, kind::listed),
    GL_ENTRY(glEndConditionalRender, end_conditional_render, kind::listed),
};

const Table<StateQuery> timer_queries = {
    GL_STATE(GL_TIMESTAMP, any, gpu_time(gl)),
    GL_STATE(GL_GPU_DISJOINT_EXT, es, false),
};

const Table<LabelledKind> query_labels = {{GL_QUERY, find_object<query_names>}};

const Table<Extension> query_extensions = {
    {"GL_ARB_conditional_render_inverted", Api::desktop},
    {"GL_ARB_occlusion_query", Api::compatibility},
    {"GL_ARB_occlusion_query2", Api::desktop},
    {"GL_ARB_timer_query", Api::desktop},
    {"GL_EXT_disjoint_timer_query", Api::es},
    {"GL_EXT_occlusion_query_boolean", Api::es},
    {"GL_EXT_timer_query", Api::desktop},
    {"GL_NV_conditional_render", Api::any},
};

}  // namespace
}  // namespace planish::gl
