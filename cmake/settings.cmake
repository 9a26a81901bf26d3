# Language level, warnings and output folders shared by every target of the project.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Descriptor structs are meant to be initialised in part: the zero value of a field is its default.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

# An engine that builds Planish may turn these off for all its code. The inside of the library needs them.
get_directory_property(inherited_options COMPILE_OPTIONS)
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
if("${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}} ${inherited_options}" MATCHES "-fno-(exceptions|rtti)")
    add_compile_options(-fexceptions -frtti)
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 reports overlapping copies inside std::string's operator+ (GCC bug 105651).
    add_compile_options(-Wno-restrict)
endif()

if(fmt_VERSION VERSION_GREATER_EQUAL 12.2)
    # From this release on, <fmt/core.h> declares fmt::format only when asked.
    add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE)
endif()

if(PROJECT_IS_TOP_LEVEL AND APPLE)
    # dlopen does not look here, where Homebrew puts the Vulkan loader on Apple silicon.
    list(APPEND CMAKE_BUILD_RPATH /opt/homebrew/lib)
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT APPLE)
    find_program(PLANISH_MOLD mold)
    if(PLANISH_MOLD)
        add_link_options(-fuse-ld=mold)
    endif()
endif()
