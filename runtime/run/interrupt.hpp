#pragma once

namespace gcac::run {

// From now on SIGINT and SIGTERM only ask the run to end. Another, a second or more later, ends the process.
void catch_interrupts();
bool interrupted();

}  // namespace gcac::run
