# Every page's C++ is compiled, though never run, and its shaders are translated. tests/README.md has the rules.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
add_custom_command(OUTPUT snippets.cpp
    COMMAND awk -v output=snippets.cpp -f ${CMAKE_CURRENT_SOURCE_DIR}/extract.awk ${pages}
    DEPENDS extract.awk ${pages}
    VERBATIM)
add_library(manual_snippets OBJECT snippets.cpp)
target_include_directories(manual_snippets PRIVATE . ${CMAKE_CURRENT_BINARY_DIR}/.. ${PROJECT_SOURCE_DIR}/include)
target_compile_options(manual_snippets PRIVATE -O0 -Wno-unused-variable -Wno-unused-but-set-variable -Wno-unused-parameter)
# The file does not exist until it is built, which clang-tidy does not do.
set_target_properties(manual_snippets PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

planish_add_test(docs SOURCES docs_test.cpp LIBRARIES manual_snippets planish::shader)
