#include "shader_test/piglit_runner.h"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <map>

#include "planish/program.h"
#include "shader_test/piglit_compile.h"
#include "shader_test/piglit_file.h"
#include "shader_test/piglit_textures.h"
#include "shader_test/piglit_uniforms.h"

namespace planish::shader_test {
namespace {

using Tuple = std::array<float, 4>;

constexpr std::pair<std::string_view, Topology> piglit_modes[] = {
    {"GL_POINTS", Topology::points},
    {"GL_LINES", Topology::lines},
    {"GL_LINE_STRIP", Topology::line_strip},
    {"GL_LINE_LOOP", Topology::line_loop},
    {"GL_TRIANGLES", Topology::triangles},
    {"GL_TRIANGLE_STRIP", Topology::triangle_strip},
    {"GL_TRIANGLE_FAN", Topology::triangle_fan},
    {"GL_QUADS", Topology::quads},
    {"GL_QUAD_STRIP", Topology::quad_strip},
    {"GL_POLYGON", Topology::polygon},
    {"GL_LINES_ADJACENCY", Topology::lines_adjacency},
    {"GL_LINE_STRIP_ADJACENCY", Topology::line_strip_adjacency},
    {"GL_TRIANGLES_ADJACENCY", Topology::triangles_adjacency},
    {"GL_TRIANGLE_STRIP_ADJACENCY", Topology::triangle_strip_adjacency}};

template <typename T>
T or_throw(Result<T> result) {
    if (!result) throw std::runtime_error(result.error().message);
    return *std::move(result);
}

/// The corners of `x y width height`, in the order of a strip.
VertexColumn rectangle_column(std::string name, const Tuple& box) {
    VertexColumn column{std::move(name)};
    for (int corner = 0; corner < 4; ++corner) {
        const Tuple at{box[0] + (corner & 1 ? box[2] : 0), box[1] + (corner & 2 ? box[3] : 0), 0, 1};
        column.values.push_back(std::bit_cast<std::array<uint32_t, 4>>(at));
    }
    return column;
}

/// Keeps OpenGL's state as the commands set it, and hands it over at each draw.
class PiglitRunner {
public:
    PiglitRunner(const std::string& path, const PiglitSetup& setup, ErrorQueue& errors, Report& report)
        : path_(path), setup_(setup), errors_(errors), report_(report) {
        if (setup.strict) desc_.source.strictness = Strictness::shader;
    }

    FileOutcome run(const std::string& text) {
        if (is_piglit_parser_test(text)) return conclude(judge_parser_test(text, path_));
        attempt([&] { file_ = read_piglit(text, path_); });
        if (failed_) return FileOutcome::failed;
        if (!file_.skip.empty()) {
            report_.skip(path_, 0, file_.skip);
            return FileOutcome::skipped;
        }
        const bool must_fail = find_command("link error");
        const bool only_links = find_command("link success") && !find_command("draw") && !find_command("compute");
        if (must_fail || (only_links && setup_.strict)) return conclude(judge_link(file_.sources, !must_fail));

        device_ = setup_.device();
        attempt([&] { start(); });
        for (const NumberedLine& command : file_.commands) {
            line_ = command.number;
            if (!stopped_) attempt([&] { perform(command.text); });
        }
        attempt([&] { finish(); });
        return failed_ ? FileOutcome::failed : device_ ? FileOutcome::passed : FileOutcome::skipped;
    }

private:
    void fail(std::string_view message) {
        failed_ = true;
        report_.fail(path_, line_, message);
    }

    /// After an exception the rest of the file would mean nothing.
    void attempt(const std::function<void()>& work) {
        try {
            work();
        } catch (const std::runtime_error& error) {
            fail(error.what());
            stopped_ = true;
        }
        for (const Error& error : errors_.take()) fail(error.message);
    }

    template <typename Handle>
    Handle keep(Result<Handle> created) {
        const Handle handle = or_throw(std::move(created));
        cleanups_.emplace_back([this, handle] { device_->destroy(handle); });
        return handle;
    }

    Context& gpu() const { return device_->context(); }

    /// Makes its line the current one.
    bool find_command(std::string_view phrase) {
        const auto says = [&](const NumberedLine& line) { return Scanner(line.text).accept(phrase); };
        const auto found = std::find_if(file_.commands.begin(), file_.commands.end(), says);
        if (found != file_.commands.end()) line_ = found->number;
        return found != file_.commands.end();
    }

    FileOutcome conclude(const Verdict& verdict) {
        verdict.fault.empty() ? report_.pass() : fail(verdict.fault);
        return failed_ ? FileOutcome::failed : FileOutcome::passed;
    }

    void start() {
        link();
        if (device_)
            target_ = keep(device_->create_texture({.width = file_.width, .height = file_.height, .target = true}));
    }

    void link() {
        const GlslProgram code = or_throw(GlslProgram::link(file_.with_fixed_stages(), desc_));
        if (const std::string fault = find_invalid_spirv(code, path_); !fault.empty()) throw std::runtime_error(fault);
        must_link_again_ = false;
        if (device_) program_ = or_throw(Program::create(*device_, code, {.label = path_}));
    }

    void finish() {
        if (!device_) return;
        gpu().reset_state();
        gpu().finish();
        program_.reset();
        for (const auto& cleanup : cleanups_) cleanup();
    }

    void perform(std::string_view text) {
        Scanner in(text);
        const bool relative = in.accept("relative");
        if (in.accept("link success")) return report_.pass();
        if (in.accept("probe")) return device_ ? probe(in, relative) : report_.skip(path_, line_, skip::compile_only);
        if (!device_ || in.at_end() || in.accept("/*") || in.accept("*")) return;
        pixels_.clear();
        if (in.accept("uniform")) return uniforms_.read(text.substr(text.find("uniform") + std::size("uniform")));
        if (in.accept("draw")) return draw(in);
        if (in.accept("compute")) {
            const uint32_t x = in.count(), y = in.count(), z = in.count();
            apply_state();
            return gpu().dispatch(x, y, z);
        }
        if (!set_resource(in)) set_state(in);
    }

    bool set_resource(Scanner& in) {
        const auto zeros = [&](uint32_t size) { return keep(device_->create_buffer({.size = size})); };
        if (in.accept("texture")) {
            const std::string_view kind = in.accept("rgbw 1D") ? "1D" : in.accept("rgbw 3D") ? "3D" : in.word();
            active_unit_ = in.count();
            units_[active_unit_] = make_piglit_texture(*device_, kind, in);
            keep<Texture>(units_[active_unit_].texture);
        } else if (in.accept("texparameter")) {
            set_piglit_parameter(units_[active_unit_], in);
        } else if (in.accept("ssbo")) {
            const uint32_t binding = in.count();
            storage_[binding] = zeros(in.count());
        } else if (const bool first = in.accept("atomic counters"); first || in.accept("atomic counter buffer")) {
            const uint32_t binding = first ? 0 : in.count();
            counters_[binding] = zeros(4 * in.count());
        } else if (in.accept("atomic counter")) {
            const uint32_t binding = in.count(), index = in.count();
            gpu().update(counters_[binding], in.count(), 4 * index);
        } else {
            return in.accept("image texture");  // An image unit holds the texture of the same number.
        }
        return true;
    }

    void set_state(Scanner& in) {
        if (in.accept("clear color")) {
            clear_colour_ = read_tuple(in, 4);
        } else if (in.accept("clear")) {
            gpu().clear(target_, {clear_colour_[0], clear_colour_[1], clear_colour_[2], clear_colour_[3]});
        } else if (in.accept("color")) {
            colour_ = read_tuple(in, 4);
        } else if (in.accept("tolerance")) {
            tolerance_ = read_tuple(in, 4);
        } else if (in.accept("ortho")) {
            const auto [l, r, b, t] =
                in.at_end() ? Tuple{0, float(file_.width), 0, float(file_.height)} : read_tuple(in, 4);
            projection_ = {2 / (r - l),       0, 0, 0, 0, 2 / (t - b), 0, 0, 0, 0, -1, 0, (r + l) / (l - r),
                           (t + b) / (b - t), 0, 1};
        } else if (in.accept("frustum")) {
            const auto [l, r, b, t] = read_tuple(in, 4);
            const float n = in.real(), f = in.real();
            projection_ = {2 * n / (r - l),
                           0,
                           0,
                           0,
                           0,
                           2 * n / (t - b),
                           0,
                           0,
                           (r + l) / (r - l),
                           (t + b) / (t - b),
                           (f + n) / (n - f),
                           -1,
                           0,
                           0,
                           2 * f * n / (n - f),
                           0};
        } else if (in.accept("clip plane")) {
            const uint32_t plane = in.count() % 8;
            planes_[plane] = read_tuple(in, 4);
        } else if (const bool on = in.accept("enable"); on || in.accept("disable")) {
            set_capability(in, on);
        } else if (in.accept("shade model")) {
            set_for_link(desc_.flat_colors, in.word() == "flat");
        } else if (in.accept("polygon mode GL_FRONT_AND_BACK GL_LINE")) {
            gpu().set_raster({.wireframe = true});
        } else if (in.accept("provoking vertex")) {
            gpu().set_provoking_vertex(in.word() == "first" ? ProvokingVertex::first : ProvokingVertex::last);
        } else if (!in.accept("hint")) {
            in.fail("a command that Planish can follow");
        }
    }

    template <typename T>
    void set_for_link(T& setting, T value) {
        must_link_again_ |= setting != value;
        setting = value;
    }

    void set_capability(Scanner& in, bool on) {
        if (on && in.accept("GL_PROGRAM_POINT_SIZE")) return;
        if (in.accept("GL_VERTEX_PROGRAM_TWO_SIDE")) return set_for_link(desc_.two_sided_colors, on);
        const std::string_view name = Scanner(in).word();
        if (!name.starts_with("GL_CLIP_PLANE")) in.fail("a capability that Planish has");
        const int bit = 1 << (name.back() & 7);
        set_for_link(desc_.clip_planes, static_cast<uint8_t>(on ? desc_.clip_planes | bit : desc_.clip_planes & ~bit));
        desc_.clip_distances = desc_.clip_planes;
    }

    void apply_state() {
        set_for_link(desc_.depth_texture_mode, units_[active_unit_].depth_mode);
        if (must_link_again_) link();
        Program& program = program_.value();
        program.use();
        uniforms_.set_loose(program);
        for (const auto& [name, bytes] : uniforms_.fill_blocks(program.reflection()))
            program.set_buffer(name, keep(device_->create_buffer({.data = bytes})));
        for (const char* name : {"gl_ProjectionMatrix", "gl_ModelViewProjectionMatrix"}) program.set(name, projection_);
        for (uint32_t i = 0; i < planes_.size(); ++i)
            program.set(fmt::format("gl_ClipPlane[{}]", i), desc_.clip_planes >> i & 1 ? planes_[i] : Tuple{});
        for (const Resource& resource : program.reflection().resources) {
            const uint32_t binding = resource.binding == no_binding ? 0 : resource.binding;
            if (resource.kind == ResourceKind::rw_buffer || resource.kind == ResourceKind::buffer)
                program.set_buffer(resource.name, (resource.name.starts_with("gl_") ? counters_ : storage_)[binding]);
            for (uint32_t i = 0; resource.shape != TextureShape::none && i < resource.count; ++i) {
                set_texture(i ? fmt::format("{}[{}]", resource.name, i) : resource.name,
                            units_[resource.binding == no_binding ? 0 : binding + i]);
            }
        }
        for (const auto& [name, unit] : uniforms_.units()) set_texture(name, units_[unit]);
    }

    void set_texture(const std::string& name, const TextureUnit& unit) {
        if (unit.texture) program_->set_texture(name, unit.texture, keep(device_->create_sampler(unit.sampler)));
    }

    void draw(Scanner& in) {
        report_.note_drawn(std::string(path_));
        apply_state();
        gpu().set_target(target_);
        const bool repeats = in.accept("instanced rect");
        if (repeats || in.accept("rect")) {
            const bool in_pixels = in.accept("ortho"), textured = in.accept("tex");
            const uint32_t instances = repeats ? in.count() : 1;
            Tuple box = read_tuple(in, 4);
            const float x = 2.0F / float(file_.width), y = 2.0F / float(file_.height);
            if (in_pixels) box = {box[0] * x - 1, box[1] * y - 1, box[2] * x, box[3] * y};
            const Tuple coordinates = textured ? read_tuple(in, 4) : Tuple{};
            feed({rectangle_column("", box), rectangle_column("piglit_texcoord", coordinates),
                  rectangle_column("gl_MultiTexCoord0", coordinates)});
            gpu().set_topology(Topology::triangle_strip);
            return gpu().draw_instanced(4, instances);
        }
        in.expect("arrays");
        const bool instanced = in.accept("instanced");
        gpu().set_topology(in.choose(piglit_modes, "a kind of primitive"));
        const uint32_t first = in.count(), count = in.count();
        feed(file_.vertex_data);
        gpu().draw_instanced(count, instanced ? in.count() : 1, first);
    }

    /// A column without a name is for location 0. An attribute that has no column is constant.
    void feed(const std::vector<VertexColumn>& columns) {
        std::vector<VertexAttribute> attributes;
        for (const Varying& input : program_->reflection().attributes) {
            const auto column = std::find_if(columns.begin(), columns.end(), [&](const VertexColumn& one) {
                return one.name.empty() ? input.location == 0 : one.name == input.name;
            });
            const Tuple constant = input.name == "gl_Color" ? colour_ : Tuple{0, 0, 0, 1};
            const bool varies = column != columns.end();
            const auto slot = static_cast<uint32_t>(attributes.size());
            gpu().set_vertex_buffer(
                slot, keep(device_->create_buffer({.data = varies ? Bytes(column->values) : Bytes(constant)})),
                varies ? 16 : 0);
            attributes.push_back({input.semantic, input.index,
                                  input.scalar == ScalarType::float32 ? Format::rgba32_float
                                  : input.scalar == ScalarType::int32 ? Format::rgba32_sint
                                                                      : Format::rgba32_uint,
                                  slot});
        }
        gpu().set_input_layout(keep(device_->create_input_layout(attributes)));
    }

    void probe(Scanner& in, bool relative) {
        if (in.accept("ssbo int")) return probe_storage(in);
        const bool warns = in.accept("warn"), all = in.accept("all"), rectangle = in.accept("rect");
        const size_t channels = in.accept("rgba") ? 4 : (in.expect("rgb"), 3);
        Tuple box = all ? Tuple{0, 0, float(file_.width), float(file_.height)} : read_tuple(in, rectangle ? 4 : 2);
        for (size_t i = 0; relative && i < box.size(); ++i) {
            const auto size = float(i % 2 ? file_.height : file_.width);
            box[i] = std::min(box[i] * size, size - float(i < 2));
        }
        if (!all && !rectangle) box[2] = box[3] = 1;
        const std::string mismatch = find_wrong_pixel(box, read_tuple(in, channels), channels);
        if (mismatch.empty()) return report_.pass();
        warns ? report_.skip(path_, line_, "a probe that only warns") : fail(mismatch);
    }

    std::string find_wrong_pixel(const Tuple& box, const Tuple& expected, size_t channels) {
        if (pixels_.empty()) pixels_ = or_throw(gpu().read(target_));
        const int left = int(box[0]), bottom = int(box[1]), right = left + int(box[2]), top = bottom + int(box[3]);
        if (left < 0 || bottom < 0 || right > int(file_.width) || top > int(file_.height))
            return "the probe is outside the window";
        for (int y = bottom; y < top; ++y) {
            for (int x = left; x < right; ++x) {
                const auto* pixel = reinterpret_cast<const uint8_t*>(&pixels_[4 * (size_t{file_.width} * y + x)]);
                for (size_t i = 0; i < channels; ++i) {
                    if (std::abs(float(pixel[i]) / 255 - expected[i]) <= tolerance_[i]) continue;
                    return fmt::format("at ({}, {}) expected {}, got {} of 255", x, y,
                                       fmt::join(expected.data(), expected.data() + channels, " "),
                                       fmt::join(pixel, pixel + channels, " "));
                }
            }
        }
        return {};
    }

    void probe_storage(Scanner& in) {
        const std::vector<std::byte> bytes = or_throw(gpu().read(storage_[in.count()]));
        const size_t offset = in.count();
        in.expect("==");
        const auto expected = static_cast<int32_t>(in.number(NumberType::u32));
        if (offset + sizeof expected > bytes.size()) return fail("the probe is outside the buffer");
        int32_t actual = 0;
        std::copy_n(&bytes[offset], sizeof actual, reinterpret_cast<std::byte*>(&actual));
        actual == expected ? report_.pass() : fail(fmt::format("expected {}, got {}", expected, actual));
    }

    const std::string& path_;
    const PiglitSetup& setup_;
    const Device* device_ = nullptr;
    ErrorQueue& errors_;
    Report& report_;
    PiglitFile file_;
    uint32_t line_ = 0;
    bool failed_ = false, stopped_ = false;

    GlslDesc desc_{.attributes = {{"piglit_vertex", 0}, {"piglit_texcoord", 1}}, .clip_distances = 0};
    std::optional<Program> program_;
    bool must_link_again_ = false;
    PiglitUniforms uniforms_;
    std::vector<std::function<void()>> cleanups_;
    std::map<uint32_t, TextureUnit> units_;
    uint32_t active_unit_ = 0;
    std::map<uint32_t, Buffer> storage_, counters_;

    Texture target_;
    std::vector<std::byte> pixels_;  ///< Shared by a run of probes.
    Tuple clear_colour_{}, colour_{1, 1, 1, 1}, tolerance_{0.01F, 0.01F, 0.01F, 0.01F};
    std::array<float, 16> projection_{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};
    std::array<Tuple, 8> planes_{};
};

}  // namespace

FileOutcome run_piglit(const std::string& text, const std::string& path, const PiglitSetup& setup, ErrorQueue& errors,
                       Report& report) {
    return PiglitRunner(path, setup, errors, report).run(text);
}

}  // namespace planish::shader_test
