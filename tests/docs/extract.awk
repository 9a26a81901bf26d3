# Turns the code blocks of Markdown pages into C++, with #line so that errors point at the page.
# A page becomes one function, in which each block is nested in the one before. Definitions go ahead of it.

function finish_page() {
    if (depth) pages = pages "namespace page_" ++count " {\n" definitions "inline void blocks() {\n" statements closers "}}\n"
    definitions = statements = closers = ""
    depth = 0
}

FNR == 1 { finish_page() }

!language && /^ *```/ {
    language = $0
    sub(/^ *```/, "", language)
    if (language == "") language = "text"
    if (language == "cpp" || language == "c++") {
        language = "cpp"
        ++depth
        statements = statements "{\n"
        closers = closers "}"
    }
    place = FILENAME ":" FNR
    text = ""
    next
}

language && /^ *```/ {
    if (language == "hlsl" || language == "glsl")
        shaders = shaders "{\"" place "\", \"" language "\", R\"page(" text ")page\"},\n"
    language = ""
}

language != "cpp" { text = text $0 "\n"; next }

{ line = "#line " FNR " \"" FILENAME "\"\n" $0 "\n" }

/^#include/ { includes = includes line; next }

/^using namespace/ { definitions = definitions line; next }

!defining && /^(struct|class|enum) [^=(]*[{]/ { defining = 1 }

# A function that is inline and never called needs none of its names to be linked.
!defining && /^[A-Za-z][^=(]* [A-Za-z_0-9]+\(.*\) *[{]/ && !/^(else|do) / {
    defining = 1
    definitions = definitions "inline\n"
}

defining {
    definitions = definitions line
    if (/^[}]/ || /^[^ ].*[}];? *(\/\/.*)?$/) defining = 0
    next
}

{ statements = statements line }

END {
    finish_page()
    printf "#include \"shader_blocks.h\"\n#include \"surroundings.h\"\n%s", includes > output
    printf "namespace manual {\n%sconst std::vector<ShaderBlock> shader_blocks = {\n%s};\n}\n", pages, shaders > output
}
