/// Doctor's results as text, as a message from a check's process, and as the report.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "doctor/examination.h"

namespace planish::cli {

/// A line for each note.
std::string notes_as_text(const CheckResult& result);
/// The rest of the line that begins with the check's name, and then the notes.
std::string result_as_text(const CheckResult& result);

std::string result_as_json(const CheckResult& result);
/// Nothing if the text was cut short.
std::optional<CheckResult> result_from_json(std::string_view text);

struct ReportedResult {
    std::string subject;  ///< A back end, or "binding".
    std::string check;
    CheckResult result;
};

/// JSON, with the system's version. The home folder and `temporary_folder` are taken out of every text, since their
/// paths may hold the user's name.
std::string doctor_report(const std::vector<ReportedResult>& results, const std::string& temporary_folder);

}  // namespace planish::cli
