# planish::shared: the static libraries' objects again, as one library that exports only the public API.
#
# A symbol that is compiled as hidden can never be exported, so the linker does the hiding: here by a list, and for a
# program or a plug-in that links the static libraries, by their names.
set(parts planish planish_shader planish_spirv)
set_target_properties(${parts} PROPERTIES CXX_VISIBILITY_PRESET default)
list(TRANSFORM parts REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)

set(exports ${PROJECT_BINARY_DIR}/libplanish.exports)
set(archives $<TARGET_FILE:planish> $<TARGET_FILE:planish_shader>)
add_custom_command(OUTPUT ${exports}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${exports} -DHEADERS=${PROJECT_SOURCE_DIR}/include/planish "-DARCHIVES=${archives}"
            -DNM=${CMAKE_NM} -DMACH_O=${APPLE} -P ${CMAKE_CURRENT_LIST_DIR}/list_exports.cmake
    DEPENDS planish planish_shader ${CMAKE_CURRENT_LIST_DIR}/list_exports.cmake
    VERBATIM)

add_library(planish_shared SHARED ${objects} ${exports})
add_library(planish::shared ALIAS planish_shared)
target_compile_features(planish_shared PUBLIC cxx_std_20)
target_include_directories(planish_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(planish_shared PRIVATE $<BUILD_INTERFACE:planish>)
set_target_properties(planish_shared PROPERTIES OUTPUT_NAME planish EXPORT_NAME shared LINK_DEPENDS ${exports}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

if(APPLE)
    target_link_options(planish_shared PRIVATE LINKER:-exported_symbols_list,${exports} LINKER:-dead_strip)
    set_target_properties(planish_shared PROPERTIES INSTALL_RPATH "${CMAKE_BUILD_RPATH}")
else()
    foreach(part IN LISTS parts)
        target_compile_options(${part} PRIVATE -fno-semantic-interposition)
    endforeach()
    target_link_options(planish_shared PRIVATE LINKER:--version-script=${exports} LINKER:--gc-sections)
    # One for each, since mold 1.10 never returns from a list.
    target_link_options(planish_shader INTERFACE
        LINKER:--exclude-libs=libplanish.a LINKER:--exclude-libs=libplanish_shader.a)
endif()
