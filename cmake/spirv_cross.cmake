# Finds SPIRV-Cross, and says how to compile against it and link it, as the target planish_spirv_cross.
#
# A host may have its own, of another version and built without exceptions, as PPSSPP's is. A shader that it refused
# would then abort the program. So Planish neither uses nor defines SPIRV-Cross's CMake targets, and where it can, it
# takes the objects into its own library with their namespace renamed.
find_path(PLANISH_SPIRV_CROSS_INCLUDE_DIR spirv_msl.hpp PATH_SUFFIXES spirv_cross REQUIRED)
set(planish_spirv_cross_libraries "")
foreach(part msl glsl core)
    find_library(PLANISH_SPIRV_CROSS_${part} NAMES libspirv-cross-${part}.a spirv-cross-${part} REQUIRED)
    list(APPEND planish_spirv_cross_libraries ${PLANISH_SPIRV_CROSS_${part}})
endforeach()

add_library(planish_spirv_cross INTERFACE)
target_include_directories(planish_spirv_cross SYSTEM INTERFACE ${PLANISH_SPIRV_CROSS_INCLUDE_DIR})

# Unpacks an archive into a folder, with spirv_cross:: renamed to planish_cross::.
function(planish_unpack_renamed archive folder)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${archive})
    file(SHA1 ${archive} digest)
    if(EXISTS ${folder}/${digest}.a)
        return()
    endif()
    execute_process(COMMAND ${CMAKE_NM} -P ${archive} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL "[A-Za-z0-9_.]*11spirv_cross[A-Za-z0-9_.]*" names "${symbols}")
    list(REMOVE_DUPLICATES names)
    set(renames "")
    foreach(name IN LISTS names)
        string(REPLACE 11spirv_cross 13planish_cross renamed ${name})
        string(APPEND renames "${name} ${renamed}\n")
    endforeach()
    file(REMOVE_RECURSE ${folder})
    file(WRITE ${folder}/renames.txt "${renames}")
    execute_process(COMMAND ${CMAKE_OBJCOPY} --redefine-syms=renames.txt ${archive} ${digest}.a
        WORKING_DIRECTORY ${folder} COMMAND_ERROR_IS_FATAL ANY)
    execute_process(COMMAND ${CMAKE_AR} x ${digest}.a WORKING_DIRECTORY ${folder} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

set(planish_spirv_cross_objects "")
if(LINUX AND CMAKE_OBJCOPY AND PLANISH_SPIRV_CROSS_core MATCHES "\\.a$")
    foreach(part msl glsl core)
        planish_unpack_renamed(${PLANISH_SPIRV_CROSS_${part}} ${PROJECT_BINARY_DIR}/spirv_cross/${part})
    endforeach()
    file(GLOB planish_spirv_cross_objects ${PROJECT_BINARY_DIR}/spirv_cross/*/*.o)
    target_compile_definitions(planish_spirv_cross INTERFACE spirv_cross=planish_cross)
    set(planish_spirv_cross_libraries "")
elseif(TARGET spirv-cross-core)
    message(WARNING "This project has its own SPIRV-Cross, which would take the place of Planish's in a static link. "
        "Set PLANISH_BUILD_SHARED and link planish::shared.")
endif()
