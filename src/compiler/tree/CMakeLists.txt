planish_compiler_phase(tree
    conversions.cpp fold.cpp intrinsics.cpp symbols.cpp type.cpp
)
