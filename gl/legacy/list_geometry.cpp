#include "legacy/list_geometry.h"

#include <memory>
#include <optional>

#include "api/entry_point.h"
#include "legacy/vertex_batch.h"

namespace planish::gl {
namespace {

using CallKind = VertexCall::Kind;

/// Primitives whose vertices carry the same attributes.
struct StoredGeometry {
    StoredGeometry(Context& gl, const VertexBatch& batch) : runs(batch.runs) {
        MergedRuns merged;
        merged.merge(runs);

        const Bytes vertices = batch.words();
        const Bytes indices = merged.indices;
        require(vertices.size() + indices.size() <= DataStore::max_size, GL_OUT_OF_MEMORY, "the list is over 2 GiB");
        std::vector<std::byte> contents(vertices.begin(), vertices.end());
        contents.insert(contents.end(), indices.begin(), indices.end());
        const Ref<BufferObject> buffer = make_ref<BufferObject>();
        buffer->specify(gl, static_cast<uint32_t>(contents.size()), contents.data(), DataStore::Hint::seldom);
        VertexArray& described = arrays.edit();
        batch.layout().describe(described, nullptr, buffer.get());
        described.index_buffer = buffer;
        merged.place_indices(vertices.size());
        draws = std::move(merged.draws);
    }

    void draw(Context& gl) const {
        if (gl.dirty & dirty::program) validate_draw(gl, runs.front().mode);
        if (!can_merge_runs(gl)) return draw_runs(gl, arrays, runs);
        for (const Draw& call : draws) gl::draw(gl, arrays, call);
    }

    LentArrays arrays;
    std::vector<VertexRun> runs;
    std::vector<Draw> draws;
};

bool makes_vertex(const VertexCall& call) {
    return call.kind == CallKind::attribute &&
           (call.attribute == attribute_position || call.attribute == attribute_generic0);
}

class GeometryCompiler {
public:
    GeometryCompiler(Context& gl, std::vector<ListStep>& steps) : gl_(gl), steps_(steps) {}

    void compile(std::span<const VertexCall> calls) {
        while (!calls.empty()) {
            const VertexCall& call = calls[0];
            size_t taken = 1;
            if (call.kind == CallKind::attribute && !makes_vertex(call)) {
                set(call);
            } else if (const std::optional<Primitive> primitive = storable_primitive(calls)) {
                taken = primitive->calls.size();
                store(*primitive);
            } else {
                keep(call);
            }
            calls = calls.subspan(taken);
        }
        end_batch();
        keep_unapplied_values();
        end_kept_calls();
    }

private:
    struct Primitive {
        std::span<const VertexCall> calls;  ///< From glBegin to glEnd.
        AttributeMask attributes = 0;       ///< Those that the list has set before its first vertex.
    };

    /// The primitive that the calls start with, if it is whole and no vertex of it takes an attribute from the caller
    /// that another takes from the list.
    std::optional<Primitive> storable_primitive(std::span<const VertexCall> calls) const {
        if (calls[0].kind != CallKind::begin || !is_primitive_mode(calls[0].mode)) return std::nullopt;
        AttributeMask attributes = known_ | bit(attribute_position);
        uint32_t vertices = 0;
        for (size_t i = 1; i < calls.size(); ++i) {
            const VertexCall& call = calls[i];
            if (call.kind == CallKind::end && whole_vertices(calls[0].mode, vertices) > 0)
                return Primitive{calls.first(i + 1), attributes};
            if (call.kind != CallKind::attribute || call.value.type != ScalarType::float32) break;
            if (makes_vertex(call)) {
                ++vertices;
            } else if ((attributes & bit(call.attribute)) == 0) {
                if (vertices > 0) break;
                attributes |= bit(call.attribute);
            }
        }
        return std::nullopt;
    }

    void set(const VertexCall& call) {
        if (call.value.type != ScalarType::float32) {
            keep(call);
            known_ &= ~bit(call.attribute);
            return;
        }
        values_.values[call.attribute] = call.value;
        known_ |= bit(call.attribute);
        unapplied_ |= bit(call.attribute);
    }

    void store(const Primitive& primitive) {
        end_kept_calls();
        if (primitive.attributes != batch_.layout().mask) {
            end_batch();
            batch_.reset(VertexLayout(primitive.attributes));
        }
        const uint32_t first = batch_.vertex_count();
        for (const VertexCall& call : primitive.calls.subspan(1, primitive.calls.size() - 2)) {
            if (makes_vertex(call)) {
                batch_.add_vertex(call.value.words, values_);
            } else {
                set(call);
            }
        }
        batch_.end_run(primitive.calls[0].mode, first);
    }

    void keep(const VertexCall& call) {
        end_batch();
        keep_unapplied_values();
        kept_.push_back(call);
    }

    void keep_unapplied_values() {
        for_each(unapplied_, [&](Attribute each) { kept_.push_back(VertexCall::setting(each, values_.values[each])); });
        unapplied_ = 0;
    }

    void end_batch() {
        if (!batch_.runs.empty()) {
            const auto geometry = std::make_shared<const StoredGeometry>(gl_, batch_);
            steps_.push_back({[geometry](Context& gl) { geometry->draw(gl); }});
        }
        batch_.clear();
    }

    void end_kept_calls() {
        if (kept_.empty()) return;
        Command replay = [calls = std::exchange(kept_, {})](Context& gl) {
            for (const VertexCall& call : calls) {
                try {
                    execute(gl, call);
                } catch (...) {
                    report_exception(gl);
                }
            }
        };
        steps_.push_back({std::move(replay), ListStep::Kind::vertices});
    }

    template <typename Visit>
    static void for_each(AttributeMask attributes, Visit visit) {
        for (; attributes != 0; attributes &= attributes - 1)
            visit(static_cast<Attribute>(std::countr_zero(attributes)));
    }

    Context& gl_;
    std::vector<ListStep>& steps_;
    CurrentAttributes values_;
    AttributeMask known_ = 0;      ///< The values that these calls have set.
    AttributeMask unapplied_ = 0;  ///< Those of them that no step has made current yet.
    VertexBatch batch_;
    std::vector<VertexCall> kept_;
};

}  // namespace

void append_geometry_steps(Context& gl, std::span<const VertexCall> calls, std::vector<ListStep>& steps) {
    GeometryCompiler(gl, steps).compile(calls);
}

}  // namespace planish::gl
