/// Pictures to and from the GPU.
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "planish/device.h"
#include "png_file.h"

namespace planish::cli {

/// A device, lent for one picture. What was made for that goes with it.
class Canvas {
public:
    explicit Canvas(Device lent) : device(std::move(lent)) {}
    Canvas(const Canvas&) = delete;
    Canvas& operator=(const Canvas&) = delete;
    ~Canvas();

    template <typename Handle>
    Result<Handle> own(Result<Handle> made) {
        if (made) destructions_.push_back([this, handle = *made] { device.destroy(handle); });
        return made;
    }

    const Device device;

private:
    std::vector<std::function<void()>> destructions_;
};

Result<Texture> upload_picture(Canvas& canvas, const Picture& picture, bool srgb, std::string_view label);

/// A target of the picture's size and depth.
Result<Texture> create_target_like(Canvas& canvas, const Picture& picture, bool srgb);

/// Replaces the picture's texels with those of such a target.
Result<void> download_picture(const Device& device, Texture target, Picture& picture);

}  // namespace planish::cli
