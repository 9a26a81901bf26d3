#include "shader_file.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>

#include "planish/effect.h"

namespace planish::cli {
namespace {

bool holds_spirv(const std::string& path) {
    if (path.ends_with(".spv")) return true;
    std::error_code error;
    if (!std::filesystem::is_regular_file(path, error)) return false;  // A pipe can be read only once.
    std::string magic(4, ' ');
    std::ifstream(path, std::ios::binary).read(magic.data(), 4);
    return magic == "\x03\x02\x23\x07" || magic == "\x07\x23\x02\x03";
}

Result<std::vector<EntryPoint>> select_entry_points(const Declarations& file, const Selection& selection) {
    if (selection.technique.empty() && selection.pass.empty()) return file.entry_points;
    const Result<const Technique*> technique = find_technique(file, selection.technique);
    if (!technique) return technique.error();
    const std::vector<Pass>& passes = (*technique)->passes;
    if (selection.pass.empty()) {
        std::vector<EntryPoint> all;
        for (const Pass& pass : passes) all.insert(all.end(), pass.shaders.begin(), pass.shaders.end());
        return all;
    }
    size_t number = passes.size();
    const char* end = selection.pass.data() + selection.pass.size();
    if (std::from_chars(selection.pass.data(), end, number).ptr == end && number < passes.size())
        return passes[number].shaders;
    const Result<uint32_t> named = find_pass(**technique, selection.pass);
    if (!named) return named.error();
    return passes[*named].shaders;
}

bool is_same_shader(const ShaderCode& a, const ShaderCode& b) {
    return a.spirv == b.spirv &&
           std::equal(a.reflection.resources.begin(), a.reflection.resources.end(), b.reflection.resources.begin(),
                      b.reflection.resources.end(),
                      [](const Resource& x, const Resource& y) { return x.defaults == y.defaults; });
}

}  // namespace

Result<ShaderFile> ShaderFile::load(const std::string& path, const SourceDesc& desc) {
    ShaderFile file;
    if (holds_spirv(path)) {
        Result<SpirvModule> module = SpirvModule::load(path);
        if (!module) return module.error();
        file.module_ = std::move(*module);
    } else {
        Result<ShaderSource> source = ShaderSource::load(path, desc);
        if (!source) return source.error();
        file.source_ = std::move(*source);
    }
    return file;
}

const Declarations& ShaderFile::declarations() const {
    static const Declarations none;
    return source_ ? source_->declarations() : none;
}

std::vector<Result<ShaderCode>> ShaderFile::compile(const Selection& selection) const {
    std::vector<Result<ShaderCode>> shaders;
    const auto add = [&](Result<ShaderCode> code) {
        const auto is_it = [&](const Result<ShaderCode>& known) { return known && is_same_shader(*known, *code); };
        if (!code || std::none_of(shaders.begin(), shaders.end(), is_it)) shaders.push_back(std::move(code));
    };
    const std::string& name = selection.entry_point;
    if (!name.empty()) {
        add(source_ ? source_->compile(name, selection.stage) : module_->compile(name, selection.stage));
        return shaders;
    }
    const Result<std::vector<EntryPoint>> selected = select_entry_points(declarations(), selection);
    if (!selected) return {selected.error()};
    for (const EntryPoint& one : *selected) {
        if (!selection.stage || one.stage == selection.stage) add(source_->compile(one));
    }
    if (!module_) return shaders;
    for (const SpirvEntryPoint& one : module_->entry_points()) {
        if (!selection.stage || one.stage == selection.stage) add(module_->compile(one.name, one.stage));
    }
    return shaders;
}

}  // namespace planish::cli
