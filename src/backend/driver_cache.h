/// Where a back end keeps what its driver has compiled, from one run to the next.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "backend/backend.h"
#include "base/digest.h"

namespace planish::backend {

/// Bytes by key, kept apart for each Device::driver_identity() and each release of Planish. Any thread but the
/// context's may call it. No call fails: an entry that cannot be kept is missing later.
class DriverCache {
public:
    /// Exactly the bytes that were stored, checked against their checksum. It reads the disk.
    virtual std::optional<std::vector<std::byte>> load(const Digest& key) = 0;
    /// Only queues. It replaces what the key held, and load() sees it at once.
    virtual void store(const Digest& key, std::vector<std::byte> bytes) = 0;
    /// An existing folder of this device's own, removed when it closes, for a driver that takes only files. Empty if
    /// none can be made.
    virtual std::string scratch_folder() = 0;

protected:
    ~DriverCache() = default;
};

/// Keys built on Shader::digest, so they are equal in every run.
Digest digest_of(const Shader& shader, const Variant& variant);
Digest digest_of(const PipelineDesc& desc);
using planish::digest_of;

}  // namespace planish::backend
