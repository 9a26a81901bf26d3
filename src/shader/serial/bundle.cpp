#include <fmt/core.h>

#include <algorithm>

#include "base/file.h"
#include "base/registers.h"
#include "base/text.h"
#include "shader/file_error.h"
#include "shader/serial/bundle_contents.h"
#include "shader/serial/shader_code.h"

namespace planish {
namespace {

/// As in PNG, the last four bytes show whether line endings have been converted.
constexpr std::array<uint8_t, 8> bundle_signature{0x89, 'P', 'L', 'B', '\r', '\n', 0x1A, '\n'};
/// Raised only by a change that earlier releases must not skip.
constexpr uint32_t bundle_version = 1;
constexpr size_t max_bundle_bytes = 256 << 20;

/// The signature, the version, the size of the contents and the halves of their digest.
using BundleHeader = std::tuple<std::array<uint8_t, 8>, uint32_t, uint32_t, uint64_t, uint64_t>;
constexpr size_t bundle_header_bytes = 32;

Result<std::span<const std::byte>> open_bundle(std::span<const std::byte> bytes, const std::string& name) {
    const auto invalid = [&](const std::string& message, const std::string& note = {}) {
        return file_error(ErrorCode::invalid_shader, name, message, note);
    };
    if (!Bundle::has_signature(bytes))
        return invalid("this is not a Planish bundle", "make one with planish compile --to bundle");
    BundleHeader header;
    if (!serial::Reader(bytes).read(header)) return invalid("the bundle is cut short inside its header");
    const auto [signature, version, size, high, low] = header;
    if (signature != bundle_signature) {
        return invalid("the bundle's signature is damaged, as by a conversion of line endings",
                       "copy it as a binary file; in .gitattributes that is '*.planish binary'");
    }
    if (version > bundle_version) {
        return file_error(
            ErrorCode::unsupported_feature, name,
            fmt::format("the bundle has format {}, and this release reads up to {}", version, bundle_version),
            "use a newer Planish, or compile the shaders with this one");
    }
    if (bytes.size() > max_bundle_bytes)
        return invalid(fmt::format("a bundle has up to {} MB", max_bundle_bytes >> 20));
    const std::span<const std::byte> contents = bytes.subspan(bundle_header_bytes);
    if (contents.size() != size) {
        return invalid(fmt::format("the bundle is {}: it has {} bytes and should have {}",
                                   contents.size() < size ? "cut short" : "too long", bytes.size(),
                                   bundle_header_bytes + size));
    }
    if (version == 0 || digest_of(contents) != Digest{high, low})
        return invalid("the bundle is damaged: its checksum does not match");
    return contents;
}

/// Whether the parts refer to each other as Effect and Program expect.
bool hangs_together(const BundleContents& contents) {
    const std::vector<ShaderCode>& shaders = contents.shaders;
    for (const BundleEntry& entry : contents.entries) {
        if (entry.shader >= shaders.size() || shaders[entry.shader].reflection.stage != entry.entry_point.stage)
            return false;
    }
    if (!contents.program) return true;
    const auto count = [&](Stage stage) {
        return std::ranges::count(shaders, stage, [](const ShaderCode& code) { return code.reflection.stage; });
    };
    const bool is_one_pipeline = count(Stage::compute) == 0 && count(Stage::vertex) <= 1 &&
                                 count(Stage::geometry) <= 1 && count(Stage::pixel) <= 1;
    return (shaders.size() == 1 || (shaders.size() > 1 && is_one_pipeline)) &&
           std::ranges::all_of(contents.program->resources, fits_registers);
}

}  // namespace

std::vector<std::byte> serial::seal_bundle(std::span<const std::byte> contents) {
    const Digest digest = digest_of(contents);
    std::vector<std::byte> bytes =
        to_bytes(BundleHeader{bundle_signature, bundle_version, contents.size(), digest.high, digest.low});
    bytes.insert(bytes.end(), contents.begin(), contents.end());
    return bytes;
}

Result<Bundle> Bundle::of(Result<BundleContents> contents) {
    if (!contents) return contents.error();
    Bundle bundle;
    bundle.contents_ = std::make_shared<BundleContents>(std::move(*contents));
    return bundle;
}

bool Bundle::has_signature(std::span<const std::byte> bytes) {
    return bytes.size() >= 4 && std::memcmp(bytes.data(), bundle_signature.data(), 4) == 0;
}

Result<Bundle> Bundle::load(const std::string& path, BundleChecks checks) {
    const Result<std::string> bytes = read_file(path, max_bundle_bytes);
    if (!bytes) return bytes.error();
    return parse(std::as_bytes(std::span(*bytes)), path, checks);
}

Result<Bundle> Bundle::parse(std::span<const std::byte> bytes, const std::string& name, BundleChecks checks) {
    const Result<std::span<const std::byte>> opened = open_bundle(bytes, name);
    if (!opened) return opened.error();
    std::optional<BundleContents> contents = serial::from_bytes<BundleContents>(*opened);
    if (!contents || !hangs_together(*contents)) {
        return file_error(ErrorCode::invalid_shader, name,
                          "the bundle's contents are malformed, or use what only a later release knows");
    }
    for (size_t i = 0; checks == BundleChecks::all && i < contents->shaders.size(); ++i) {
        if (const Result<void> sound = serial::validate(contents->shaders[i]); !sound)
            return file_error(ErrorCode::invalid_shader, name, sound.error().message);
    }
    // The first release does not store this.
    for (ShaderCode& code : contents->shaders) code.reflection.from_glsl |= contents->program.has_value();
    return of(std::move(*contents));
}

std::vector<std::byte> Bundle::bytes() const {
    return serial::seal_bundle(serial::to_bytes(*contents_));
}

const Declarations& Bundle::declarations() const {
    return contents_->declarations;
}

Result<ShaderCode> Bundle::shader(std::string_view entry_point, std::optional<Stage> stage) const {
    const BundleEntry* match = nullptr;
    NearestName nearest(entry_point);
    for (const BundleEntry& entry : contents_->entries) {
        const EntryPoint& one = entry.entry_point;
        if (stage && one.stage != stage) continue;
        nearest.consider(one.name);
        if (!entry_point.empty() && one.name != entry_point) continue;
        if (match && match->shader != entry.shader) {
            return Error{ErrorCode::unknown_entry_point,
                         fmt::format("both {} shader '{}' and {} shader '{}' of the bundle fit; give a name and a "
                                     "stage, or an EntryPoint",
                                     to_string(match->entry_point.stage), match->entry_point.name, to_string(one.stage),
                                     one.name)};
        }
        match = &entry;
    }
    if (match) return contents_->shaders[match->shader];
    std::string message = fmt::format("the bundle has no {}{}shader", stage ? to_string(*stage) : "", stage ? " " : "");
    if (!entry_point.empty()) message = nearest.suggest_after(fmt::format("{} '{}'", message, entry_point));
    return Error{ErrorCode::unknown_entry_point, message};
}

Result<ShaderCode> Bundle::shader(const EntryPoint& entry_point) const {
    if (!entry_point.call) return shader(entry_point.name, entry_point.stage);
    for (const auto& [one, index] : contents_->entries) {
        if (one.call == entry_point.call && one.name == entry_point.name && one.stage == entry_point.stage)
            return contents_->shaders[index];
    }
    return Error{ErrorCode::unknown_entry_point,
                 fmt::format("the entry point '{}' is not one of this bundle's", entry_point.name)};
}

Result<GlslProgram> Bundle::program() const {
    if (!contents_->program) return Error{ErrorCode::invalid_argument, "the bundle was not built from a GLSL program"};
    return GlslProgram{contents_->shaders, *contents_->program};
}

}  // namespace planish
