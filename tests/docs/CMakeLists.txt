# Every page's C++ is compiled, though never run, and its shaders are translated. docs/testing.md has the rules.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
add_custom_command(OUTPUT snippets.inc
    COMMAND awk -v output=snippets.inc -f ${CMAKE_CURRENT_SOURCE_DIR}/extract.awk ${pages}
    DEPENDS extract.awk ${pages}
    VERBATIM)
planish_add_test(docs SOURCES docs_test.cpp snippets.inc LIBRARIES planish::shader)
target_include_directories(test-docs PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_BINARY_DIR}/..)
target_compile_options(test-docs PRIVATE -Wno-unused-variable -Wno-unused-but-set-variable -Wno-unused-parameter)
