# planish_add_shaders(TARGET SOURCES FILE... [TO bundle|spirv|msl|json] [OUTPUT_DIRECTORY DIR] [OUTPUT_VARIABLE NAME]
#                     [DEFINES NAME[=VALUE]...] [INCLUDE_DIRECTORIES DIR...] [FLAGS ARGUMENT...])
#
# Adds a target that runs `planish compile` once for each file. docs/install.md has an example.
#
#   TO                   What to write, with the ending .planish, .spv, .metal or .json. The default is a bundle.
#   OUTPUT_DIRECTORY     Where, instead of the current build folder. A source outside the current folder keeps only its
#                        file name.
#   OUTPUT_VARIABLE      Receives the list of outputs, as for install(FILES).
#   DEFINES              Passed as -D. These may be generator expressions, such as $<$<CONFIG:Debug>:CHECKS>.
#   INCLUDE_DIRECTORIES  Passed as -I, and likewise.
#   FLAGS                More arguments for `planish compile`, such as --row-major or -e main.
#
# The output is the same in any folder and at any time. With CMake 3.25 and Ninja, a shader with # or $ in its path is
# compiled at every build.
function(planish_add_shaders target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "TO;OUTPUT_DIRECTORY;OUTPUT_VARIABLE"
        "SOURCES;DEFINES;INCLUDE_DIRECTORIES;FLAGS")
    set(ending_bundle planish)
    set(ending_spirv spv)
    set(ending_msl metal)
    set(ending_json json)
    if(NOT arg_TO)
        set(arg_TO bundle)
    endif()
    if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES OR NOT ending_${arg_TO})
        message(FATAL_ERROR "usage: planish_add_shaders(TARGET SOURCES FILE... [TO bundle|spirv|msl|json] ...)")
    endif()

    set(command "${PLANISH_COMMAND}")
    if(NOT command AND TARGET planish::command)
        set(command planish::command)
    elseif(NOT command)
        message(FATAL_ERROR "planish_add_shaders needs the planish command: turn PLANISH_BUILD_TOOLS on, "
            "or set PLANISH_COMMAND to the path of one that runs on this machine")
    endif()

    # The command is given relative paths, so its output does not depend on where the project lies.
    set(flags ${arg_FLAGS})
    set(flag_DEFINES -D)
    set(flag_INCLUDE_DIRECTORIES -I)
    foreach(kind DEFINES INCLUDE_DIRECTORIES)
        foreach(value IN LISTS arg_${kind})
            if(value MATCHES "\\$<")
                # A generator expression may give no value, or several.
                string(REPLACE ";" "$<SEMICOLON>" value "${value}")
                list(APPEND flags "$<$<BOOL:${value}>:${flag_${kind}}$<JOIN:${value},$<SEMICOLON>${flag_${kind}}>>")
                continue()
            elseif(kind STREQUAL "INCLUDE_DIRECTORIES")
                cmake_path(ABSOLUTE_PATH value NORMALIZE)
                cmake_path(RELATIVE_PATH value)
            endif()
            list(APPEND flags ${flag_${kind}} "${value}")
        endforeach()
    endforeach()
    cmake_path(APPEND CMAKE_CURRENT_BINARY_DIR "${arg_OUTPUT_DIRECTORY}" OUTPUT_VARIABLE destination)

    set(outputs "")
    foreach(source IN LISTS arg_SOURCES)
        cmake_path(ABSOLUTE_PATH source NORMALIZE)
        cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE relative)
        set(name "${relative}")
        if(name MATCHES "^\\.\\./")
            cmake_path(GET source FILENAME name)
        endif()
        cmake_path(APPEND destination "${name}.${ending_${arg_TO}}" OUTPUT_VARIABLE output)
        cmake_path(NORMAL_PATH output)
        if(output IN_LIST outputs)
            message(FATAL_ERROR "planish_add_shaders: two sources would be written to ${output}")
        endif()
        set(depfile "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.shaders/${name}.d")
        cmake_path(GET output PARENT_PATH output_folder)
        cmake_path(GET depfile PARENT_PATH depfile_folder)
        add_custom_command(OUTPUT "${output}"
            COMMAND "${CMAKE_COMMAND}" -E make_directory "${output_folder}" "${depfile_folder}"
            COMMAND "${command}" compile "${relative}" --to ${arg_TO} -o "${output}" --depfile "${depfile}" ${flags}
            DEPENDS "${source}" "${command}"
            DEPFILE "${depfile}"
            WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
            COMMENT "Compiling shader ${relative}"
            COMMAND_EXPAND_LISTS VERBATIM)
        list(APPEND outputs "${output}")
    endforeach()
    add_custom_target(${target} ALL DEPENDS ${outputs})
    if(arg_OUTPUT_VARIABLE)
        set(${arg_OUTPUT_VARIABLE} "${outputs}" PARENT_SCOPE)
    endif()
endfunction()
