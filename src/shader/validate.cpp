#include <spirv-tools/libspirv.hpp>

#include "planish/spirv.h"
#include "shader/file_error.h"

namespace planish {

Result<void> validate_spirv(std::span<const uint32_t> words, const std::string& name) {
    std::string fault;
    spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_3);
    tools.SetMessageConsumer([&](spv_message_level_t level, const char*, const spv_position_t&, const char* message) {
        if (level <= SPV_MSG_ERROR && fault.empty()) fault = message;
    });
    spvtools::ValidatorOptions options;
    options.SetScalarBlockLayout(true);
    try {
        // Naming the ids takes a quarter of the time, and only a message needs it.
        for (const bool names : {false, true}) {
            fault.clear();
            options.SetFriendlyNames(names);
            if (tools.Validate(words.data(), words.size(), options)) return {};
        }
    } catch (const std::exception& exception) {  // The validator indexes with at() before it has checked everything.
        fault = exception.what();
    }
    fault.erase(fault.find_last_not_of('\n') + 1);
    return file_error(ErrorCode::invalid_shader, name, "invalid SPIR-V: " + fault);
}

}  // namespace planish
