/// What `planish check` finds, file by file and in sum.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "shader_file.h"

namespace planish::cli {

/// A shader that translates for every target.
struct CheckedShader {
    std::string entry_point;
    Stage stage = Stage::vertex;
    std::string digest;
    std::string interpreter_refusal;  ///< Empty if the interpreter covers it.
};

/// What `check` found in one file.
struct Verdict {
    std::string path;
    Language language = Language::hlsl;
    size_t shaders = 0;  ///< With those that fail.
    std::vector<CheckedShader> translated;
    std::vector<Diagnostic> diagnostics;
    std::vector<Diagnostic> blockers;  ///< Those of the diagnostics that are about valid code which cannot be ported.
    bool failed = false;
    bool include_only = false;  ///< It was checked as part of a file that includes it.
};

struct LanguageCount {
    size_t files = 0;
    size_t failed = 0;
    std::array<size_t, 4> stages{};  ///< Translated shaders, by Stage.
};

struct Place {
    std::string file;
    uint32_t line = 0, column = 0;
    std::string entry_point;
};

/// One cause, and everywhere that it applies.
struct Finding {
    std::string cause;
    std::string advice;
    std::vector<Place> places;
};

struct PortingReport {
    explicit PortingReport(std::span<const Verdict> verdicts);

    std::span<const Verdict> files;
    size_t failed = 0, include_only = 0;  ///< Files.
    size_t shaders = 0, translated = 0, distinct = 0;
    size_t interpreted = 0;     ///< Of the distinct shaders.
    bool has_geometry = false;  ///< Only then is that stage listed.
    std::array<LanguageCount, std::size(language_names)> languages{};
    std::vector<Finding> blockers;         ///< The commonest comes first.
    std::vector<Finding> not_interpreted;  ///< The same, with one place for each distinct shader.
};

/// Every diagnostic, ready to print. One that comes again with the same message is given once, with a count.
std::vector<std::string> summarise_diagnostics(std::span<const Verdict> verdicts);

std::string to_text(const PortingReport& report);

}  // namespace planish::cli
