#include "shader_test/vkd3d_reader.h"

#include <algorithm>
#include <bit>
#include <map>

#include "shader_test/condition.h"
#include "shader_test/vkd3d_directives.h"

namespace planish::shader_test {
namespace {

struct Line {
    uint32_t number = 0;
    std::string_view text;
};

struct Section {
    Line header;
    std::vector<Line> body;  ///< Without comments.
};

struct ShaderSection {
    std::string_view name;
    std::optional<Stage> stage;
    SkipReason missing;  ///< Why Planish lacks the stage.
};

constexpr ShaderSection shader_sections[] = {
    {"vertex shader", Stage::vertex},          {"pixel shader", Stage::pixel},
    {"compute shader", Stage::compute},        {"effect"},
    {"geometry shader", Stage::geometry},      {"hull shader", {}, skip::tessellation},
    {"domain shader", {}, skip::tessellation},
};

/// Tessellation is no reason in itself, since only the draws that have a hull shader need it.
constexpr std::pair<std::string_view, SkipReason> capabilities[] = {
    {"float64", skip::wide_types},
    {"int64", skip::wide_types},
    {"native-16-bit", skip::wide_types},
    {"wave-ops", skip::model_6},
    {"depth-bounds", skip::depth_bounds},
    {"clip-planes", skip::fixed_function},
    {"fog", skip::fixed_function},
    {"point-size", skip::fixed_function},
    {"geometry-shader", ""},
    {"tessellation-shader", ""},
    {"compute-shader", ""},
    {"clip-distance", ""},
    {"cull-distance", ""},
    {"point-sprite", skip::fixed_function},
    {"descriptor-indexing", skip::model_5_1},
    {"stencil-export", ""},
    {"sample-rate-shading", ""},
};

/// In the order of preference: the first one that a [require] section allows is the one that it is read for.
constexpr Model models[] = {our_model, 41, 40, 30, 20, 14, 13, 12, 11, 10, 51, 60, 61, 62, 63, 64, 65, 66, 67, 68, 69};

constexpr std::string_view default_vertex_shader = "float4 main(float4 p : position) : sv_position { return p; }";
constexpr uint32_t default_width = 640;
constexpr uint32_t default_height = 480;

std::vector<Section> split_sections(std::string_view text) {
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    std::vector<Section> sections(1);
    for (uint32_t number = 1; !text.empty(); ++number) {
        std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        if (line.ends_with('\r')) line.remove_suffix(1);
        if (line.starts_with('[')) {
            sections.push_back({.header = {number, line.substr(1)}});
        } else if (!line.starts_with('%') && line.find_first_not_of(" \t") != std::string_view::npos) {
            sections.back().body.push_back({number, line});
        }
    }
    return sections;
}

std::string source_of(const Section& section) {
    std::string source;
    uint32_t number = 1;
    for (const Line& line : section.body) {
        source.append(line.number - number, '\n').append(line.text);
        number = line.number;
    }
    return source + '\n';
}

struct ShaderQualifiers {
    bool must_fail = false;
    bool bytecode = false;
};

ShaderQualifiers read_shader_qualifiers(Scanner in, Model model) {
    ShaderQualifiers qualifiers;
    while (!in.accept("]")) {
        // `notimpl` is a rejection by Microsoft's compiler, with E_NOTIMPL in place of E_FAIL.
        if (in.accept("fail") || in.accept("notimpl")) {
            qualifiers.must_fail |= read_condition(in, model);
        } else if (in.accept("todo") || in.accept("bug")) {
            read_condition(in, model);
        } else if (Scanner(in).word().ends_with("-hex")) {
            in.word();
            qualifiers.bytecode = true;
        } else {
            in.fail("'fail', 'notimpl', 'todo' or ']'");
        }
    }
    return qualifiers;
}

class Vkd3dReader {
public:
    std::vector<Step> read(std::string_view text) {
        add(SetShader{.stage = Stage::vertex, .source = std::string(default_vertex_shader), .unchecked = "built in"});
        for (const Section& section : split_sections(text)) {
            line_ = section.header.number;
            attempt([&] { read_section(section); });
        }
        return std::move(steps_);
    }

private:
    void add(Action action) { steps_.push_back({line_, std::move(action)}); }

    /// What is skipped may use directives of features that we know nothing of, so its faults are not ours.
    template <typename Read>
    void attempt(const Read& read) {
        try {
            read();
        } catch (const SyntaxError& error) {
            if (skip_.empty()) add(Malformed{error.what()});
        }
    }

    template <typename Read>
    void read_lines(const Section& section, const Read& read) {
        for (const Line& line : section.body) {
            line_ = line.number;
            Scanner in(line.text);
            if (!in.at_end()) attempt([&] { read(in); });
        }
        line_ = section.header.number;
    }

    void read_section(const Section& section) {
        Scanner header(section.header.text);
        if (section.header.number == 0) return read_lines(section, [](Scanner& in) { in.fail("a [section]"); });
        for (const ShaderSection& kind : shader_sections) {
            if (header.accept(kind.name)) return read_shader(kind, header, section);
        }
        if (header.accept("require ]")) return read_require(section);
        // It lays out a root signature, which Direct3D 11 lacks.
        if (header.accept("descriptors ]")) return;
        if (header.accept("test ]")) return read_lines(section, [&](Scanner& in) { read_test_line(in); });
        if (header.accept("preproc"))
            return add(Preprocess{source_of(section), read_shader_qualifiers(header, our_model).must_fail});
        if (header.accept("input layout ]")) {
            SetLayout layout;
            read_lines(section, [&](Scanner& in) { layout.attributes.push_back(read_layout_line(in)); });
            return add(std::move(layout));
        }
        if (header.accept("sampler")) {
            SetSampler sampler{.slot = header.count()};
            read_lines(section, [&](Scanner& in) { read_sampler_line(in, sampler.desc); });
            return add(sampler);
        }
        if (const auto name = read_resource_name(header)) return read_resource(*name, section);
        header.fail("the name of a section");
    }

    void read_require(const Section& section) {
        const size_t first_step = steps_.size();
        std::vector<Model> allowed(std::begin(models), std::end(models));
        Require require;
        SkipReason missing;
        skip_ = {};
        read_lines(section, [&](Scanner& in) {
            if (in.accept("shader model")) {
                std::erase_if(allowed, [&](Model model) {
                    Scanner comparison = in;
                    return !read_model_comparison(comparison, model);
                });
            } else if (in.accept("options :")) {
                read_options(in, require);
            } else if (in.accept("rov")) {
                require.optional_feature = skip::no_ordered_views;
            } else if (in.accept("rt-vp-array-index")) {
                require.optional_feature = skip::no_layer_output;
            } else if (!in.accept("format")) {  // A format that the device lacks fails where it is used.
                const SkipReason reason = in.choose(capabilities, "a requirement");
                if (missing.empty()) missing = reason;
            }
        });
        if (allowed.empty()) throw SyntaxError("no shader model satisfies this section");
        model_ = allowed.front();
        lowest_model_ = std::ranges::count(allowed, 40) ? 40 : std::ranges::count(allowed, 41) ? 41 : our_model;
        skip_ = model_ >= 60 ? skip::model_6 : model_ == 51 ? skip::model_5_1 : model_ < 40 ? skip::direct3d9 : missing;
        if (!skip_.empty()) steps_.resize(first_step);
        require.lenient |= model_ < 40;
        add(require);
    }

    static void read_options(Scanner& in, Require& require) {
        bool column_major = false;
        while (!in.at_end()) {
            if (in.accept("row-major")) {
                require.row_major = true;
            } else if (in.accept("column-major")) {
                column_major = true;
            } else if (in.accept("backcompat")) {
                require.lenient = true;
            } else if (!in.accept("unbounded-descriptor-arrays")) {
                in.fail("a compiler option");
            }
        }
        if (column_major) require.row_major = false;
    }

    void read_shader(const ShaderSection& kind, const Scanner& header, const Section& section) {
        const ShaderQualifiers ours = read_shader_qualifiers(header, our_model);
        const bool must_fail = read_shader_qualifiers(header, model_).must_fail;
        if (!kind.missing.empty()) {
            if (must_fail) add(SkippedCheck{skip_.empty() ? kind.missing : skip_});
            return add(SetMissingState{kind.name, section.body.empty() ? "" : kind.missing});
        }
        if (kind.stage == Stage::geometry && section.body.empty()) return add(RemoveShader{*kind.stage});
        SetShader shader{.stage = kind.stage, .source = source_of(section), .must_fail = must_fail, .unchecked = skip_};
        // vkd3d compiles for the lowest model allowed, and what has no condition holds for that one.
        if (read_shader_qualifiers(header, lowest_model_).must_fail == ours.must_fail) shader.model = lowest_model_;
        if (ours.must_fail) shader.unusable = skip::other_model;
        if (skip_.empty() && model_ != our_model && (must_fail || ours.must_fail))
            shader.unchecked = skip::model_4_limit;
        // Planish reads Direct3D 9 effects, though it does not keep that profile's restrictions.
        if (!kind.stage && skip_ == skip::direct3d9 && !must_fail) shader.unchecked = {};
        if (ours.bytecode) shader.unchecked = shader.unusable = skip::bytecode;
        add(std::move(shader));
    }

    void read_resource(ResourceName name, const Section& section) {
        if (!skip_.empty()) return;
        SetResource resource{.name = name};
        if (name.binding == Binding::depth) resource.format = Format::d32_float;
        read_lines(section, [&](Scanner& in) { read_resource_line(in, resource); });
        if (resource.stride != 0 && resource.buffer == BufferKind::typed) resource.buffer = BufferKind::structured;
        if (name.binding == Binding::vertices) {
            resource.buffer = BufferKind::raw;
            resource.width = static_cast<uint32_t>(resource.words.size());
        }
        if (name.binding == Binding::target || name.binding == Binding::depth) {
            fits_default_target_[name] =
                resource.width == default_width && resource.height == default_height && resource.samples == 1;
        }
        add(std::move(resource));
    }

    void read_test_line(Scanner& in) {
        bool applies = true;
        for (;;) {
            if (in.accept("if")) {
                applies &= read_condition(in, our_model);
            } else if (in.accept("todo") || in.accept("bug")) {
                read_condition(in, our_model);
            } else {
                break;
            }
        }
        if (!skip_.empty() || !applies) {
            if (in.accept("probe")) add(SkippedCheck{skip_.empty() ? skip::other_model : skip_});
            return;
        }
        Action action = in.accept("draw quad") ? set_up_quad(in) : read_test_directive(in);
        if (std::holds_alternative<Draw>(action) || std::holds_alternative<Clear>(action)) add_default_target();
        add(std::move(action));
    }

    /// The "quad" is one triangle that covers the target. It replaces the input layout and vertex buffer 0.
    Draw set_up_quad(Scanner& in) {
        in.expect_end();
        add(SetLayout{{VertexAttribute{.semantic = "position", .format = Format::rg32_float}}});
        SetResource corners{.name = {Binding::vertices, 0}, .buffer = BufferKind::raw, .width = 6};
        for (const float value : {-2.F, -2.F, -2.F, 4.F, 4.F, -2.F}) {
            corners.words.push_back(std::bit_cast<uint32_t>(value));
        }
        add(std::move(corners));
        return {.vertices = 3};
    }

    void add_default_target() {
        const ResourceName name{Binding::target, 0};
        const auto fits = [](const auto& target) { return target.second; };
        if (fits_default_target_.contains(name) || !std::ranges::all_of(fits_default_target_, fits)) return;
        fits_default_target_[name] = true;
        add(SetResource{
            .name = name, .shape = TextureShape::texture_2d, .width = default_width, .height = default_height});
    }

    std::vector<Step> steps_;
    uint32_t line_ = 0;
    Model model_ = our_model;  ///< The model that the current [require] section is read for.
    Model lowest_model_ = 40;  ///< The lowest of Direct3D 11's models that it allows.
    SkipReason skip_;
    std::map<ResourceName, bool> fits_default_target_;  ///< For each target so far.
};

}  // namespace

Script read_vkd3d(std::string_view text, std::string path) {
    return {std::move(path), Vkd3dReader().read(text)};
}

}  // namespace planish::shader_test
