target_sources(planish PRIVATE
    color_conversion.cpp
    mailbox.cpp
    presenter.cpp
    window.cpp
)
