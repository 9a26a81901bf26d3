# cmake --install, with a CMake package and a pkg-config file, and cpack for Debian.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The linker flags for a static library and all that it needs, each after everything that needs it.
function(planish_link_flags item result)
    string(REGEX REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1" item "${item}")
    set(flags "")
    if(TARGET "${item}")
        get_target_property(type ${item} TYPE)
        get_target_property(imported ${item} IMPORTED)
        get_target_property(name ${item} NAME)
        if(NOT imported AND type STREQUAL "STATIC_LIBRARY")
            set(flags -l${name})
        elseif(imported AND NOT type STREQUAL "INTERFACE_LIBRARY")
            get_target_property(flags ${item} LOCATION)
        endif()
        get_property(needs TARGET ${item} PROPERTY INTERFACE_LINK_LIBRARIES)
        foreach(need IN LISTS needs)
            planish_link_flags("${need}" later)
            list(REMOVE_ITEM flags "" ${later})
            list(APPEND flags ${later})
        endforeach()
    elseif(item MATCHES "^(\\$<|::@)")
        # Headers for the build alone, and CMake's own marks.
    elseif(item MATCHES "::")
        message(FATAL_ERROR "Add the package of ${item} to cmake/packages.cmake, or if it has only headers, "
            "link $<BUILD_INTERFACE:${item}>")
    elseif(item MATCHES "^[-/]")
        set(flags "${item}")
    else()
        set(flags -l${item})
    endif()
    set(${result} "${flags}" PARENT_SCOPE)
endfunction()

if(PROJECT_IS_TOP_LEVEL)
    # All that is installed.
    add_custom_target(product
        DEPENDS planish $<TARGET_NAME_IF_EXISTS:planish_cli> $<TARGET_NAME_IF_EXISTS:planish_vendor>)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/planish)
set_target_properties(planish_shader PROPERTIES EXPORT_NAME shader)
install(TARGETS planish planish_shader EXPORT planish INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(TARGET planish_cli)
    set_target_properties(planish_cli PROPERTIES EXPORT_NAME command INSTALL_RPATH_USE_LINK_PATH ON)
    if(APPLE)
        set_target_properties(planish_cli PROPERTIES INSTALL_RPATH "${CMAKE_BUILD_RPATH}")
    endif()
    install(TARGETS planish_cli EXPORT planish)
endif()
install(DIRECTORY include/planish TYPE INCLUDE)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)

install(EXPORT planish NAMESPACE planish:: FILE planish-targets.cmake DESTINATION ${package_folder})
configure_file(cmake/planish-config.cmake.in package/planish-config.cmake @ONLY)
write_basic_package_version_file(package/planish-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/add_shaders.cmake ${PROJECT_BINARY_DIR}/package/planish-config.cmake
    ${PROJECT_BINARY_DIR}/package/planish-config-version.cmake DESTINATION ${package_folder})

# The paths are relative to the file, so the installed tree can be moved.
planish_link_flags(planish link_flags)
list(JOIN link_flags " " link_flags)
file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH prefix_to_headers ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/planish.pc.in package/planish.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/planish.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL AND LINUX)
    set(CPACK_GENERATOR DEB)
    set(CPACK_PACKAGE_CONTACT "The Planish authors")
    set(CPACK_STRIP_FILES ON)
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
    set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The static libraries, their headers and the planish command.")
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    # The libraries are static, so a program links these itself. The Vulkan loader is opened at run time.
    set(CPACK_DEBIAN_PACKAGE_DEPENDS
        "libastcenc-dev, libfmt-dev, libspirv-cross-c-shared-dev, libsqlite3-dev, libvulkan1, spirv-tools")
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "mesa-vulkan-drivers | vulkan-icd")
    include(CPack)
endif()
