set(present_sources
    color_conversion.cpp
    mailbox.cpp
    presenter.cpp
    window.cpp
)
target_sources(planish PRIVATE ${present_sources})
set_source_files_properties(${present_sources} TARGET_DIRECTORY planish PROPERTIES UNITY_GROUP present)
