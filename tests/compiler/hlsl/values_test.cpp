// What shaders compute: once folded by the compiler, and once on the device.
#include <fmt/core.h>

#include <cstring>
#include <random>

#include "compiler/hlsl/source.h"
#include "compiler/hlsl/value_rows.h"
#include "planish/device.h"

namespace planish::test {
namespace {

class Values : public ::testing::TestWithParam<bool> {
protected:
    /// Runs one thread of a compute shader, which appends words with `put`.
    static std::vector<uint32_t> run(const std::string& globals, const std::string& body) {
        const std::string text =
            "uniform int hidden; RWByteAddressBuffer results; static uint used;\n"
            "void put(uint word) { results.Store(4 * ++used, word); results.Store(0, used); }\n" +
            globals + "\n[numthreads(1, 1, 1)] void main() {\n" + body + "}";
        const SourceDesc desc{.defines = {{"K(x)", GetParam() ? "((x) + hidden)" : "(x)"}}};
        const Device device = Device::create({.on_error = [](const Error& error) { ADD_FAILURE() << error.message; },
                                              .driver_validation = true})
                                  .value();
        const Buffer results = device.create_buffer({.size = 1 << 16}).value();
        Context& gpu = device.context();
        gpu.set_shader(Stage::compute, device.create_shader(compile_hlsl(text, desc).value()).value());
        gpu.set_rw_buffer(Stage::compute, 0, results);
        gpu.dispatch(1);
        const Mapping mapping = gpu.map(results, Map::read);
        std::vector<uint32_t> words(mapping.size() / 4);
        std::memcpy(words.data(), mapping.data(), mapping.size());
        return {words.begin() + 1, words.begin() + 1 + words[0]};
    }
};

TEST_P(Values, MatchTheLanguageReference) {
    std::string body;
    for (const ValueRow& row : value_rows()) {
        const std::string_view code = row.code;
        const size_t list = code.find_last_of(";}") + 1;
        body += fmt::format(
            "{{ {} float all[] = {{ {} }}; put(all.Length); for (uint k = 0; k < all.Length; ++k) put(asuint(all[k])); "
            "}}\n",
            code.substr(0, list), code.substr(list));
    }
    const std::vector<uint32_t> words = run(value_globals, body);
    size_t next = 0;
    for (const ValueRow& row : value_rows()) {
        ASSERT_EQ(words.at(next++), row.expected.size()) << row.code;
        for (size_t i = 0; i < row.expected.size(); ++i) {
            // Direct3D's own approximations, such as that of asin, are no closer.
            const double tolerance = 1e-4 * (row.expected[i] != std::trunc(row.expected[i]) ? 1 : 0.01);
            EXPECT_NEAR(std::bit_cast<float>(words.at(next++)), static_cast<float>(row.expected[i]), tolerance)
                << "value " << i << " of " << row.code;
        }
    }
}

/// A random integer expression, and its value by Direct3D's rules.
struct IntegerTree {
    std::string text;
    uint32_t bits;
    bool is_signed;
};

IntegerTree random_tree(std::mt19937& random, int depth) {
    if (depth == 0) {
        const uint32_t bits = random() % 3 ? random() % 70 - 35 : random();
        const bool is_signed = random() % 3;
        return {fmt::format("K(({}){}u)", is_signed ? "int" : "uint", bits), bits, is_signed};
    }
    const IntegerTree a = random_tree(random, depth - 1), b = random_tree(random, static_cast<int>(random() % depth));
    const bool is_signed = a.is_signed && b.is_signed;
    const auto widen = [](uint32_t bits, bool sign) {
        return sign ? int64_t{static_cast<int32_t>(bits)} : int64_t{bits};
    };
    const int64_t x = widen(a.bits, is_signed), y = widen(b.bits, is_signed);
    const auto made = [&](const char* pattern, int64_t value, bool sign) {
        return IntegerTree{fmt::format(fmt::runtime(pattern), a.text, b.text), static_cast<uint32_t>(value), sign};
    };
    switch (random() % 10) {
    case 0: return made("({} + {})", x + y, is_signed);
    case 1: return made("({} - ~{})", a.bits - ~b.bits, is_signed);
    case 2: return made("({} * {})", uint32_t{a.bits * b.bits}, is_signed);
    case 3: return made("({} / ({} | 1))", x / (y | 1), is_signed);
    case 4: return made("({} % ({} | 1))", x % (y | 1), is_signed);
    case 5: return made("({} ^ {})", x ^ y, is_signed);
    case 6: return made("({} << {})", a.bits << (b.bits & 31), a.is_signed);
    case 7: return made("({} >> {})", widen(a.bits, a.is_signed) >> (b.bits & 31), a.is_signed);
    case 8: return made("min({}, {})", std::min(x, y), is_signed);
    default: return made("({} < {} ? 3 : -4)", x < y ? 3 : -4, true);
    }
}

TEST_P(Values, RandomIntegerExpressionsMatchAModel) {
    std::mt19937 random(2027);
    std::vector<IntegerTree> trees;
    std::string body;
    for (int i = 0; i < 120; ++i) body += "put(" + trees.emplace_back(random_tree(random, 3)).text + ");\n";
    const std::vector<uint32_t> words = run("", body);
    ASSERT_EQ(words.size(), trees.size());
    for (size_t i = 0; i < trees.size(); ++i) EXPECT_EQ(words[i], trees[i].bits) << trees[i].text;
}

INSTANTIATE_TEST_SUITE_P(, Values, ::testing::Bool(),
                         [](const auto& info) { return info.param ? "OnTheDevice" : "Folded"; });

}  // namespace
}  // namespace planish::test
