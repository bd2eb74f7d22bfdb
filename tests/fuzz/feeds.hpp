#pragma once

// Each function hands any bytes to a parser, and uses what comes back as gcac would. An Error is a refusal,
// and is expected. Any other exception is a bug.

#include <string>

#include "runtime/support/error.hpp"

namespace gcac::fuzz {

void feed_aiger(const std::string& bytes);
void feed_array(const std::string& bytes);
void feed_checkpoint(const std::string& bytes);
void feed_matrix_market(const std::string& bytes);
void feed_network(const std::string& bytes);
void feed_notation(const std::string& bytes);
void feed_pattern(const std::string& bytes);
void feed_rule(const std::string& bytes);
void feed_settings(const std::string& bytes);

inline bool accepts(void (*feed)(const std::string&), const std::string& bytes) {
  try {
    feed(bytes);
    return true;
  } catch (const Error& refusal) {
    ensure(refusal.status() != Status::Bug, refusal.what());
    return false;
  }
}

}  // namespace gcac::fuzz
