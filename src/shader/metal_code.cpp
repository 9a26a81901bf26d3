#include "shader/metal_code.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <optional>

#include "base/file.h"

namespace planish {
namespace {

constexpr size_t largest_metal_library = size_t{1} << 30;
constexpr uint64_t most_metal_threads = 1024;

/// Apple does not publish it. This is the layout that MetalLibraryArchive, Metal.jl and DXMT agree on.
struct MetallibHeader {
    char magic[4];
    uint8_t platform_and_versions[12];
    uint64_t file_size;
    struct {
        uint64_t offset, size;
    } sections[4];
};

/// What metal-lipo and metal-tt write: libraries for several GPUs in one file. It has Mach-O's fat header.
bool is_fat_metallib(std::string_view contents) {
    return contents.starts_with("\xCA\xFE\xBA\xBE") || contents.starts_with("\xCB\xFE\xBA\xBE");
}

std::string cut_short(std::string_view contents, uint64_t size) {
    return fmt::format("is cut short: it has {} of its {} bytes", contents.size(), size);
}

bool is_metallib(std::string_view contents) {
    return contents.starts_with("MTLB") || is_fat_metallib(contents);
}

/// A big-endian count at 4, then from 8 five words for each library, of which the third and fourth are its range.
std::string fault_of_fat_metallib(std::string_view contents) {
    const auto word_at = [&](size_t offset) {
        uint64_t word = 0;
        for (const char byte : contents.substr(offset, 4)) word = word << 8 | static_cast<uint8_t>(byte);
        return word;
    };
    const uint64_t header_end = 8 + 20 * word_at(4);
    if (header_end > contents.size()) return "is cut short, inside its header";
    uint64_t end = 0;
    for (size_t at = 8; at < header_end; at += 20) end = std::max(end, word_at(at + 8) + word_at(at + 12));
    return end > contents.size() ? cut_short(contents, end) : "";
}

/// The end of a sentence about the file, or nothing.
std::string fault_of_library(std::string_view contents) {
    if (contents.empty()) return "is empty";
    if (contents.size() > largest_metal_library) return "is larger than 1 GiB; split it";
    if (contents.starts_with("\xFF\xFE") || contents.starts_with("\xFE\xFF")) return "is UTF-16; save it as UTF-8";
    if (contents.starts_with("DXBC")) return "is Direct3D bytecode; give its HLSL, or SPIR-V from DXC";
    if (contents.starts_with("\x89PLB")) return "is a Planish bundle; load it with Bundle::load";
    if (contents.starts_with("\xDE\xC0\x17\x0B")) return "is an .air file; link it with 'xcrun metallib'";
    if (!is_metallib(contents))
        return contents.find('\0') == std::string_view::npos ? "" : "is neither MSL source nor a Metal library";
    if (is_fat_metallib(contents)) return fault_of_fat_metallib(contents);
    MetallibHeader header{};
    if (contents.size() < sizeof header) return "is cut short, inside its header";
    std::memcpy(&header, contents.data(), sizeof header);
    if (header.file_size > contents.size()) return cut_short(contents, header.file_size);
    for (const auto& [offset, size] : header.sections) {
        if (offset > contents.size() || size > contents.size() - offset) return "is damaged: a part lies past its end";
    }
    return {};
}

enum class GroupSize : uint8_t { none, optional, required };

std::optional<Error> fault_of_function(const MetalFunction& function, GroupSize group) {
    const auto refuse = [&](ErrorCode code, std::string_view fault) {
        return Error{code, fmt::format("Metal function '{}' {}", function.name, fault)};
    };
    if (!function.library || function.name.empty() || function.name.find('\0') != std::string::npos)
        return refuse(ErrorCode::invalid_argument, "needs a library and a name");
    if (function.threads == std::array<uint32_t, 3>{} && group != GroupSize::required) return {};
    if (group == GroupSize::none) return refuse(ErrorCode::invalid_argument, "has no groups; leave its threads out");
    uint64_t threads = 1;
    for (const uint64_t count : function.threads) threads *= std::min(count, most_metal_threads + 1);
    if (threads == 0)
        return refuse(ErrorCode::invalid_argument, "needs the size of its groups, such as .threads = {64, 1, 1}");
    if (threads > most_metal_threads) return refuse(ErrorCode::unsupported_feature, "has over 1024 threads in a group");
    return {};
}

std::optional<Error> fault_of_code(const MetalCode& code) {
    const auto refuse = [&](ErrorCode name, std::string_view fault) {
        return Error{name, fmt::format("Metal shader '{}' {}", code.function.name, fault)};
    };
    const bool is_mesh = code.stage == MetalStage::mesh, has_object = code.object.library || !code.object.name.empty();
    if (code.stage > MetalStage::tile) return refuse(ErrorCode::invalid_argument, "has no known stage");
    if (has_object && !is_mesh) return refuse(ErrorCode::invalid_argument, "is no mesh shader, and has an object");
    if (is_mesh && !code.binary_functions.empty())
        return refuse(ErrorCode::unsupported_feature, "is a mesh shader, which takes no table; link statically");
    auto fault = fault_of_function(code.function, is_mesh || code.stage == MetalStage::kernel ? GroupSize::required
                                                  : code.stage == MetalStage::tile            ? GroupSize::optional
                                                                                              : GroupSize::none);
    if (!fault && has_object) fault = fault_of_function(code.object, GroupSize::required);
    for (const auto* list : {&code.static_functions, &code.binary_functions}) {
        for (size_t i = 0; i < list->size() && !fault; ++i) fault = fault_of_function((*list)[i], GroupSize::none);
    }
    return fault;
}

/// A static function is called by its name, so that must say which.
std::optional<Error> fault_of_namesakes(const MetalCode& code) {
    std::map<std::string_view, Digest> libraries;
    for (const MetalFunction& function : code.static_functions) {
        const Digest& library = MetalLibraryData::of(function.library).digest;
        if (libraries.emplace(function.name, library).first->second == library) continue;
        return Error{ErrorCode::invalid_argument,
                     fmt::format("Metal shader '{}' links '{}' statically from two libraries; leave one out",
                                 code.function.name, function.name)};
    }
    return {};
}

void add_function(Hasher& hasher, const MetalFunction& function) {
    hasher.add(function.library ? MetalLibraryData::of(function.library).digest : Digest{}, function.name,
               function.threads);
}

/// Sorts by name. Of those with one name, the last is kept.
template <typename T>
void sort_by_name(std::vector<T>& list) {
    std::reverse(list.begin(), list.end());
    std::stable_sort(list.begin(), list.end(), [](const T& a, const T& b) { return a.name < b.name; });
    list.erase(std::unique(list.begin(), list.end(), [](const T& a, const T& b) { return a.name == b.name; }),
               list.end());
}

}  // namespace

Result<MetalLibrary> MetalLibrary::load(const std::string& path) {
    const auto contents = read_file(path, largest_metal_library);
    if (!contents) return contents.error();
    return parse(*contents, path);
}

Result<MetalLibrary> MetalLibrary::parse(std::string_view contents, std::string_view name) {
    if (contents.starts_with("\xEF\xBB\xBF")) contents.remove_prefix(3);
    if (const std::string fault = fault_of_library(contents); !fault.empty())
        return Error{ErrorCode::invalid_shader, fmt::format("'{}' {}", name, fault)};
    MetalLibrary library;
    library.data_ = std::make_shared<MetalLibraryData>(
        MetalLibraryData{std::string(contents), digest_of(std::as_bytes(std::span(contents)))});
    return library;
}

Result<MetalLibrary> MetalLibrary::parse(std::span<const std::byte> contents, std::string_view name) {
    return parse(std::string_view(reinterpret_cast<const char*>(contents.data()), contents.size()), name);
}

std::string_view MetalLibrary::contents() const {
    return data_ ? data_->contents : std::string_view();
}

bool MetalLibrary::is_compiled() const {
    return is_metallib(contents());
}

Result<ShaderCode> metal_shader(MetalCode code) {
    if (auto fault = fault_of_code(code)) return std::move(*fault);
    if (auto fault = fault_of_namesakes(code)) return std::move(*fault);
    // Metal's own cache takes a list in another order for another pipeline.
    sort_by_name(code.static_functions);
    sort_by_name(code.constants);
    ShaderCode shader;
    shader.reflection.stage = code.stage == MetalStage::fragment ? Stage::pixel
                              : code.stage == MetalStage::kernel ? Stage::compute
                                                                 : Stage::vertex;
    shader.reflection.entry_point = code.function.name;
    shader.reflection.threads = code.function.threads;
    shader.native = std::make_shared<MetalCode>(std::move(code));
    return shader;
}

Digest digest_of(const MetalCode& code) {
    Hasher hasher;
    hasher.add(code.stage, code.constants.size(), code.static_functions.size());
    add_function(hasher, code.function);
    add_function(hasher, code.object);
    for (const MetalConstant& constant : code.constants) {
        hasher.add(constant.name, constant.values.size());
        for (const double value : constant.values) hasher.add(std::bit_cast<uint64_t>(value));
    }
    for (const MetalFunction& function : code.static_functions) add_function(hasher, function);
    for (const MetalFunction& function : code.binary_functions) add_function(hasher, function);
    return hasher.finish();
}

}  // namespace planish
