#pragma once

// The disk cache. It only ever saves time: if it is missing, read-only or damaged, the work is done again.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gcac::jit {

// What `make` returned when it was last called with this key. The key must hold everything that the result
// depends on. Threads and processes may call this at once.
std::string cached(const std::vector<std::string_view>& key, const std::function<std::string()>& make);

// The two halves of that, for an entry that a later one may replace.
std::optional<std::string> find_cached(const std::vector<std::string_view>& key);
void store_cached(const std::vector<std::string_view>& key, std::string_view content);

// For a key: changes when the file is replaced. Costs no more than a stat.
std::string file_identity(const std::string& path);

// $GCAC_CACHE, else $XDG_CACHE_HOME/gcac, else ~/.cache/gcac.
std::string cache_folder();
// Makes the folder, and tells why its entries cannot be trusted, or nothing if they can.
std::optional<std::string> why_no_cache();

// Beyond this, the entries that were used longest ago are removed.
constexpr std::uintmax_t cache_limit = 512'000'000;
// Returns the bytes that remain.
std::uintmax_t trim_cache(std::uintmax_t limit = cache_limit);

}  // namespace gcac::jit
