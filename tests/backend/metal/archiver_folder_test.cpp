#include "backend/metal/compile/archiver_folder.h"

#include <gtest/gtest.h>

#include "support/scratch.h"

namespace planish::test {
namespace {

using backend::metal::ArchiverFolder;

class ArchiverFolders : public ::testing::Test {
protected:
    void make(const char* name) const { std::filesystem::create_directories(root_ / name / "inner"); }
    bool has(const char* name) const { return std::filesystem::exists(root_ / name); }

    Scratch scratch_;
    const std::filesystem::path root_ = scratch_.path("com.apple.gpuarchiver");
};

TEST_F(ArchiverFolders, OnlyTheOneThatAppearedIsRemoved) {
    make("gpuarchiver-older");
    const ArchiverFolder folder(root_);
    make("gpuarchiver-ours");
    make("something-else");
    EXPECT_TRUE(folder.remove());
    EXPECT_FALSE(has("gpuarchiver-ours"));
    EXPECT_TRUE(has("gpuarchiver-older"));
    EXPECT_TRUE(has("something-else"));
}

TEST_F(ArchiverFolders, NeitherOfTwoThatAppearedIsRemoved) {
    const ArchiverFolder folder(root_);
    make("gpuarchiver-ours");
    make("gpuarchiver-theirs");
    EXPECT_FALSE(folder.remove());
    EXPECT_TRUE(has("gpuarchiver-ours"));
    EXPECT_TRUE(has("gpuarchiver-theirs"));
}

TEST_F(ArchiverFolders, OneArchiveIsBuiltAtATime) {
    {
        const ArchiverFolder first(root_);
        EXPECT_TRUE(first.is_locked());
        EXPECT_FALSE(ArchiverFolder(root_).is_locked());
    }
    EXPECT_TRUE(ArchiverFolder(root_).is_locked());
}

}  // namespace
}  // namespace planish::test
