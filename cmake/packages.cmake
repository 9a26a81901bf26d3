# The packages whose libraries Planish links. A project that uses an installed Planish finds the same ones.
set(planish_packages fmt Threads SQLite3 SPIRV-Tools)
foreach(package IN LISTS planish_packages)
    find_package(${package} REQUIRED)
endforeach()

# Without it, a GPU that lacks ASTC has no such textures. Apple's own GPUs have it.
find_package(astcenc QUIET)
if(astcenc_FOUND)
    list(APPEND planish_packages astcenc)
endif()

# SPIRV-Tools names its target by whether it was built with SPIRV_TOOLS_BUILD_STATIC, as Debian's is and conda's is not.
set(planish_spirv_tools SPIRV-Tools)
if(TARGET SPIRV-Tools-static)
    set(planish_spirv_tools SPIRV-Tools-static)
endif()
