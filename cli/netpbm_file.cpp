// The formats are those of Netpbm's ppm(5) and pam(5).
#include "netpbm_file.h"

#include <cctype>
#include <charconv>
#include <cstring>

namespace planish::cli {
namespace {

struct NetpbmHeader {
    uint32_t width = 0, height = 0, channels = 3, largest = 0;
};

/// Skips blanks and comments, and takes one blank after the word. Empty at the end of the file.
std::string next_word(std::FILE* file) {
    constexpr size_t longest = 64;
    std::string word;
    bool in_comment = false;
    for (int c = 0; word.size() < longest && (c = std::getc(file)) != EOF;) {
        in_comment = c == '#' || (in_comment && c != '\n' && c != '\r');
        if (in_comment) continue;
        if (!std::isspace(c)) {
            word += static_cast<char>(c);
        } else if (!word.empty()) {
            break;
        }
    }
    return word;
}

/// Zero if it is no number.
uint32_t next_number(std::FILE* file) {
    const std::string word = next_word(file);
    uint32_t number = 0;
    return std::from_chars(word.data(), word.data() + word.size(), number).ptr == word.data() + word.size() ? number
                                                                                                            : 0;
}

NetpbmHeader read_pam_header(std::FILE* file) {
    NetpbmHeader header;
    for (std::string key; (key = next_word(file)) != "ENDHDR";) {
        uint32_t* field = key == "WIDTH"    ? &header.width
                          : key == "HEIGHT" ? &header.height
                          : key == "DEPTH"  ? &header.channels
                          : key == "MAXVAL" ? &header.largest
                                            : nullptr;
        if (field) {
            *field = next_number(file);
        } else if (key != "TUPLTYPE" || next_word(file).empty()) {
            return {};
        }
    }
    return header;
}

}  // namespace

Result<Picture> decode_netpbm(std::FILE* file) {
    const auto refuse = [](const char* cause) { return Error{ErrorCode::file_unreadable, cause}; };
    const std::string magic = next_word(file);
    if (magic != "P6" && magic != "P7") return refuse("it is not a PNG, a binary PPM or a PAM");
    const NetpbmHeader header = magic == "P7"
                                    ? read_pam_header(file)
                                    : NetpbmHeader{next_number(file), next_number(file), 3, next_number(file)};
    if (!header.width || !header.height) return refuse("its header is damaged");
    if (header.width > max_picture_edge || header.height > max_picture_edge) return refuse(picture_too_large);
    if (header.largest != 255 || (header.channels != 3 && header.channels != 4))
        return refuse("it is not RGB or RGBA with values up to 255");

    Picture picture{header.width, header.height};
    std::vector<std::byte> row(size_t{header.width} * header.channels);
    for (size_t y = 0; y < header.height; ++y) {
        if (std::fread(row.data(), 1, row.size(), file) != row.size()) return refuse("the file is cut short");
        picture.texels.resize((y + 1) * header.width * 4, std::byte{255});
        for (size_t x = 0; x < header.width; ++x)
            std::memcpy(&picture.texels[(y * header.width + x) * 4], &row[x * header.channels], header.channels);
    }
    // Only another picture may follow. A header with Windows's line ends would shift every value by one.
    if (const std::string rest = next_word(file); !rest.empty() && rest != magic)
        return refuse("it is longer than its header says; write it in binary mode, with \\n as the line end");
    return picture;
}

}  // namespace planish::cli
