target_link_libraries(planish PRIVATE SQLite::SQLite3)

set(cache_sources
    cache.cpp
    checked_pages.cpp
    commands.cpp
    connection.cpp
    database.cpp
    entry.cpp
    folder.cpp
    journal.cpp
    manifest.cpp
    plan.cpp
    retention.cpp
    stored_recipes.cpp
    tables.cpp
    translations.cpp
)
target_sources(planish PRIVATE ${cache_sources})
set_source_files_properties(${cache_sources} TARGET_DIRECTORY planish PROPERTIES UNITY_GROUP cache)

# Translations and driver data are good only for the code that made them, and a version number does not change with
# every commit.
set(translating_folders base compiler spirv shader backend ../include/planish)
list(TRANSFORM translating_folders REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0/*.cpp;${PROJECT_SOURCE_DIR}/src/\\0/*.h")
file(GLOB_RECURSE translating_sources CONFIGURE_DEPENDS ${translating_folders})
file(CONFIGURE OUTPUT translating_sources.txt CONTENT "${translating_sources}")
set(identity ${CMAKE_CURRENT_BINARY_DIR}/build_identity.cpp)
add_custom_command(OUTPUT ${identity}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${identity} -DVERSION=${PROJECT_VERSION}
            -DINPUTS=${CMAKE_CURRENT_BINARY_DIR}/translating_sources.txt -P ${CMAKE_CURRENT_SOURCE_DIR}/build_identity.cmake
    DEPENDS ${translating_sources} build_identity.cmake
    VERBATIM)
add_library(planish_build_identity OBJECT ${identity})
# It does not exist until it is built, so clang-tidy must not look for it.
set_target_properties(planish_build_identity PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_sources(planish PRIVATE $<TARGET_OBJECTS:planish_build_identity>)
