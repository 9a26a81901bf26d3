/// What macOS keeps on disk for a program: its cache of compiled code, and the work folders of its archives.
#pragma once

#include <filesystem>
#include <string>

namespace planish::simulator {

/// Whether the system's cache holds something with this digest.
bool system_has_compiled(const std::string& digest);
void add_to_system_cache(const std::string& digest);

/// A new `gpuarchiver-*` folder, which only the program can remove.
std::filesystem::path make_archiver_folder();
/// For when the program ends. An archiver folder that is still there breaks a rule.
void remove_system_folders();

void define_system_folders();

}  // namespace planish::simulator
