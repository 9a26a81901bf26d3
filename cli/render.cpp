#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <utility>

#include "commands.h"
#include "effect_filter.h"
#include "file_watch.h"
#include "first_error.h"
#include "glsl_filter.h"
#include "output.h"
#include "planish/effect.h"
#include "shader_file.h"

namespace planish::cli {
namespace {

/// Draws the output from the files as they are now, any number of times.
class RenderJob {
public:
    RenderJob(const RenderArguments& arguments, SourceDesc desc) : arguments_(arguments), desc_(std::move(desc)) {
        desc_.uniforms_by_name = true;
    }

    /// The output stays as it is unless everything goes well.
    Result<void> run() {
        Result<void> done = translate_and_draw();
        if (done) return done;
        for (const Diagnostic& fault : done.error().diagnostics) includes_.push_back(fault.file);
        std::sort(includes_.begin(), includes_.end());
        includes_.erase(std::unique(includes_.begin(), includes_.end()), includes_.end());
        return done;
    }

    /// Every file that is known to matter.
    std::vector<std::string> inputs() const {
        std::vector<std::string> paths = includes_;
        paths.insert(paths.end(), {arguments_.effect, arguments_.image});
        for (const auto& [name, path] : arguments_.textures) paths.push_back(path);
        return paths;
    }

    /// Whether the last run got as far as the GPU.
    bool translated() const { return translated_; }

private:
    Result<void> translate_and_draw() {
        translated_ = false;
        const std::string& path = arguments_.effect;
        const Language language = language_of(path);
        if (language == Language::glsl) return draw_glsl(GlslProgram::load({path}, {desc_}));
        if (language == Language::bundle) {
            const Result<Bundle> bundle = Bundle::load(path);
            if (!bundle) return bundle.error();
            return bundle->program() ? draw_glsl(bundle->program()) : draw_effect(*bundle);
        }
        const Result<ShaderSource> source = ShaderSource::load(path, desc_);
        if (!source) return source.error();
        includes_.assign(source->includes().begin(), source->includes().end());
        print_warnings(source->warnings());
        return draw_effect(*source);
    }

    Result<void> draw_glsl(Result<GlslProgram> program) {
        if (!arguments_.technique.empty()) return Error{ErrorCode::unknown_technique, "GLSL has no techniques"};
        const Result<GlslProgram> code = as_glsl_filter(std::move(program), arguments_.effect);
        if (!code) return code.error();
        includes_ = code->includes;
        print_warnings(code->warnings);
        return draw_with(Conventions::opengl, [&](Canvas& canvas, Picture& picture) {
            return draw_glsl_filter(canvas, *code, arguments_, picture);
        });
    }

    template <typename SourceOrBundle>
    Result<void> draw_effect(const SourceOrBundle& file) {
        if (const auto technique = find_technique(file.declarations(), arguments_.technique); !technique)
            return technique.error();
        return draw_with(Conventions::direct3d, [&](Canvas& canvas, Picture& picture) {
            return draw_effect_filter(canvas, Effect::create(canvas.device, file), arguments_, picture);
        });
    }

    using Draw = std::function<Result<void>(Canvas&, Picture&)>;

    Result<void> draw_with(Conventions conventions, const Draw& draw) {
        translated_ = true;
        if (Result<void> safe = protect_inputs(includes_, arguments_.output); !safe) return safe;
        std::future<Result<Picture>> reading = std::async([this] { return read_image(); });
        const Result<void> opened = open_device(conventions);
        Result<Picture> picture = reading.get();
        if (!picture || !opened) return picture ? opened : picture.error();
        const Result<void> drawn = [&] {
            Canvas canvas(*device_);
            return draw(canvas, *picture);
        }();
        // The validation layer speaks last when a device goes.
        if (!arguments_.watch) device_.reset();
        if (const Result<void> reported = errors_.take(); !reported || !drawn) {
            device_.reset();  // It may be lost, and would not report the same fault twice.
            (void)errors_.take();
            return reported ? drawn : reported;
        }
        const Result<std::string> png = encode_png(*picture);
        return png ? write_output(arguments_.output, *png) : png.error();
    }

    /// While watching, it is decoded again only if it has changed.
    Result<Picture> read_image() {
        const FileStamp stamp = FileStamp::of(arguments_.image);
        if (image_ && image_->first == stamp) return image_->second;
        Result<Picture> picture = read_picture(arguments_.image);
        if (picture && arguments_.watch) image_.emplace(stamp, *picture);
        return picture;
    }

    Result<void> open_device(Conventions conventions) {
        if (device_ && conventions == conventions_) return {};
        // The picture is to show the compiled shader, and no draft is worth prewarming at the next start.
        Result<Device> device = Device::create({.app = "planish",
                                                .backend = arguments_.backend,
                                                .on_error = [this](const Error& error) { errors_.keep(error); },
                                                .driver_validation = arguments_.validate,
                                                .conventions = conventions,
                                                .stalls = StallPolicy::wait,
                                                .cache = {.mode = CacheMode::off}});
        if (!device) return device.error();
        device_ = std::move(*device);
        conventions_ = conventions;
        return {};
    }

    const RenderArguments& arguments_;
    SourceDesc desc_;
    std::vector<std::string> includes_;
    bool translated_ = false;
    std::optional<std::pair<FileStamp, Picture>> image_;
    FirstError errors_;  ///< It outlives the device.
    std::optional<Device> device_;
    Conventions conventions_ = Conventions::direct3d;
};

Result<void> watch_and_render(RenderJob& job, const std::string& output) {
    using Clock = std::chrono::steady_clock;
    for (const std::string& input : job.inputs()) {
        if (FileStamp::of(input) == FileStamp{})
            return Error{ErrorCode::file_unreadable, fmt::format("cannot watch '{}', which is not there", input)};
    }
    FileWatch files;
    std::string last_fault;
    for (auto event = FileWatch::Event::saved; event != FileWatch::Event::interrupted;) {
        const Clock::time_point start = Clock::now();
        Result<void> done = job.run();
        if (!done && done.error().code == ErrorCode::no_device) return done;
        files.watch(job.inputs());
        const std::string fault = done ? "" : describe(done.error());
        if (done) {
            print_to_stderr(fmt::format("planish: drew '{}' in {} ms", output,
                                        (Clock::now() - start) / std::chrono::milliseconds(1)));
        } else if (event == FileWatch::Event::saved || fault != last_fault) {
            print_to_stderr(fmt::format("{}\nplanish: left '{}' as it was", fault, output));
        }
        last_fault = fault;
        // A source that does not parse may be mended in an include that was never reached, or by making one.
        event = files.wait(job.translated() ? std::nullopt : std::optional(std::chrono::milliseconds(500)));
    }
    return {};
}

}  // namespace

Result<void> render(const RenderArguments& arguments, const SourceDesc& desc) {
    RenderJob job(arguments, desc);
    if (Result<void> safe = protect_inputs(job.inputs(), arguments.output); !safe) return safe;
    return arguments.watch ? watch_and_render(job, arguments.output) : job.run();
}

}  // namespace planish::cli
