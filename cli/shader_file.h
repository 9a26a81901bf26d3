#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands.h"
#include "planish/bundle.h"
#include "planish/glsl.h"
#include "planish/spirv.h"

namespace planish::cli {

enum class Language : uint8_t { hlsl, effect, glsl, spirv, bundle };

struct LanguageName {
    const char* key;
    const char* title;
};

/// By Language.
inline constexpr LanguageName language_names[] = {
    {"hlsl", "HLSL"}, {"effect", "Effects"}, {"glsl", "GLSL"}, {"spirv", "SPIR-V"}, {"bundle", "Bundles"}};

/// What a file's name, or else its contents, says that it holds. HLSL if neither tells.
Language language_of(const std::string& path);

/// Whether a file that was found in a folder is worth checking. Headers such as .fxh and .hlsli are not: they are
/// checked through the files that include them.
bool looks_like_shader(const std::string& path);

/// A file of HLSL, GLSL or SPIR-V, or a bundle.
class ShaderFile {
public:
    /// GLSL is linked with the `linked` files, and is taken to be for `stage` unless it says otherwise.
    static Result<ShaderFile> load(const std::string& path, const SourceDesc& desc, std::optional<Stage> stage = {},
                                   const std::vector<std::string>& linked = {});

    std::span<const Diagnostic> warnings() const;
    std::span<const std::string> includes() const;

    /// Empty for GLSL and SPIR-V.
    const Declarations& declarations() const;

    /// Each shader that is selected, or why it does not compile. A shader that several passes name comes once.
    std::vector<Result<ShaderCode>> compile(const Selection& selection) const;

    /// Null unless the file is in that language.
    const ShaderSource* hlsl() const { return source_ ? &*source_ : nullptr; }
    const GlslProgram* glsl() const { return program_ ? &*program_ : nullptr; }

private:
    std::optional<ShaderSource> source_;
    std::optional<SpirvModule> module_;
    std::optional<GlslProgram> program_;
    std::optional<Bundle> bundle_;
};

}  // namespace planish::cli
