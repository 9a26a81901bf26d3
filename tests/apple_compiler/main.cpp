// compile-msl PATH...: has Apple's compiler read all the MSL that a device would make for the shaders of some
// .shader_test files, for the interpreter and for the back end's own work. It needs Xcode, and no GPU.
#include <fmt/core.h>

#include <atomic>
#include <filesystem>
#include <map>
#include <thread>

#include "backend/metal/own_msl.h"
#include "base/file.h"
#include "interpreter/stages/wiring.h"
#include "metal_toolchain.h"
#include "planish/bundle.h"
#include "shader_test/compile.h"
#include "shader_test/piglit_file.h"
#include "shader_test/vkd3d_reader.h"

namespace planish::shader_test {
namespace {

constexpr size_t largest_test_file = 16 << 20;

class MslCollection {
public:
    void add(const Msl& msl, const std::string& place) {
        texts_.try_emplace(msl.text, Origin{place, msl.language_version});
    }

    /// A bundle holds the texts that Apple's GPUs ask for. What Planish itself refuses has no MSL, and is passed over.
    void add(std::span<const ShaderCode> shaders, const std::string& place) {
        const auto keep = [&](const Msl& msl) {
            add(msl, place);
            return Result<std::string>("");
        };
        if (!Bundle::build(shaders, {keep})) ++untranslated_;
        for (const ShaderCode& code : shaders) {
            if (!depends_on_gpu(code)) continue;
            if (const Result<Msl> msl = to_msl(code, {.emulate = true, .apple_gpu = false})) add(*msl, place);
        }
    }

    void add_test_file(const std::string& path) {
        const std::string text = read_file(path, largest_test_file).value();
        if (is_piglit(text)) {
            const Result<GlslProgram> program = GlslProgram::link(read_piglit(text, path).sources);
            if (program) add(program->shaders, path);
            return;
        }
        Require options;
        for (const Step& step : read_vkd3d(text, path).steps) {
            if (const auto* require = std::get_if<Require>(&step.action)) options = *require;
            const auto* shader = std::get_if<SetShader>(&step.action);
            if (!shader || !shader->stage || shader->must_fail) continue;
            const Compilation compiled = compile(*shader, options, path);
            if (compiled.outcome == Compilation::Outcome::compiled)
                add({&compiled.code, 1}, fmt::format("{}:{}", path, step.line));
        }
    }

    /// Prints each refusal, and then the totals.
    bool compile_all() const {
        const std::vector<std::pair<std::string, Origin>> texts(texts_.begin(), texts_.end());
        std::atomic<size_t> next = 0, refused = 0;
        const auto work = [&] {
            for (size_t i = next++; i < texts.size(); i = next++) {
                const auto& [text, origin] = texts[i];
                const Result<std::string> library = cli::build_metallib(text, origin.language_version);
                if (library) continue;
                fmt::print("{}: {}\n", origin.place, library.error().message);
                ++refused;
            }
        };
        std::vector<std::thread> threads(std::max(std::thread::hardware_concurrency(), 1U));
        for (std::thread& thread : threads) thread = std::thread(work);
        for (std::thread& thread : threads) thread.join();
        fmt::print("{} texts compiled, {} refused; {} shaders have no MSL\n", texts.size() - refused, refused.load(),
                   untranslated_);
        return refused == 0;
    }

private:
    struct Origin {
        std::string place;
        uint32_t language_version = 0;
    };

    std::map<std::string, Origin> texts_;
    size_t untranslated_ = 0;
};

bool compile_msl(std::span<char*> paths) {
    MslCollection collection;
    std::vector<ShaderCode> stages;
    for (const Stage stage : {Stage::vertex, Stage::pixel})
        stages.push_back(interpreter::translate(interpreter::standard_interface(stage)).value());
    collection.add(stages, "the interpreter");
    for (const char* text : {backend::metal::builtin_text, backend::metal::empty_fragments_text})
        collection.add(Msl{.text = text}, "the back end");
    for (const char* path : paths) {
        if (!std::filesystem::is_directory(path)) {
            collection.add_test_file(path);
            continue;
        }
        for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
            if (entry.path().extension() == ".shader_test") collection.add_test_file(entry.path());
        }
    }
    return collection.compile_all();
}

}  // namespace
}  // namespace planish::shader_test

int main(int count, char** words) {
    if (planish::cli::has_metal_toolchain())
        return planish::shader_test::compile_msl({words + 1, words + count}) ? 0 : 1;
    fmt::print(stderr, "compile-msl needs Xcode's 'xcrun metal'\n");
    return 2;
}
