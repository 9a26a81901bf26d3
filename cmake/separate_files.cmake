# Given as CMAKE_PROJECT_planish_INCLUDE, this has every file compiled on its own. In a merged unit, one file's
# #include hides another's missing one.
function(planish_separate_files folder)
    get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
    get_directory_property(subfolders DIRECTORY ${folder} SUBDIRECTORIES)
    foreach(target IN LISTS targets)
        set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
    endforeach()
    foreach(subfolder IN LISTS subfolders)
        planish_separate_files(${subfolder})
    endforeach()
endfunction()
cmake_language(DEFER CALL planish_separate_files ${PROJECT_SOURCE_DIR})
