# Runs libobs without the desktop application, for the benchmark and the tests.
find_package(Threads REQUIRED)

add_library(obs_host STATIC camera.cpp scenes.cpp session.cpp stage.cpp)
set_target_properties(obs_host PROPERTIES UNITY_BUILD ON)
target_include_directories(obs_host PUBLIC ..)
target_compile_definitions(obs_host PRIVATE OBS_LIBDIR="$<TARGET_FILE_DIR:OBS::libobs>" PLANISH_OBS_DATA="${PLANISH_OBS_DATA}")
target_link_libraries(obs_host PUBLIC OBS::libobs PkgConfig::obs_x11 Threads::Threads)
