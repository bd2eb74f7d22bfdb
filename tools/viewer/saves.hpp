#pragma once

// What a user takes away. The browser saves it, so the page names no file of the server's.

#include "tools/viewer/session.hpp"

namespace gcac::viewer {

// Of the whole subject, as --output draws it.
Response saved_picture(Session& session, const Query& query);
Response saved_pattern(Session& session, const std::string& field);
Response saved_observations(Session& session);
Response saved_checkpoint(Session& session);

// Never that of the file which an edit began from.
std::string saved_rule_name(const Session& session);
// For a shell: the `gcac run` that takes these settings to this generation.
std::string run_command(const Session& session);

}  // namespace gcac::viewer
