#include <omp.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <map>
#include <span>

#include "runtime/cpu/parallel_for.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/words.hpp"
#include "tools/gcac/options/command.hpp"

namespace gcac {
namespace {

std::string long_name(const Option& option) { return option.names.substr(option.names.rfind(',') + 1); }

// Does what the option does with a value, and words its complaint.
template <class Work>
auto with_value(const Option& option, const std::string& given, const Work& work) {
  try {
    return work(given);
  } catch (const std::invalid_argument& expected) {
    throw call_error("{} takes {}, not '{}'", long_name(option), expected.what(), given);
  }
}

std::optional<std::string> subject_of(const Option& option, const std::string& given) {
  if (!option.repeats) return "";
  if (option.subject) return with_value(option, given, option.subject);
  if (option.value.find('=') == option.value.npos) return std::nullopt;
  return split(given, '=')[0];
}

void refuse_replacements(const Option& option, const std::vector<std::string>& values) {
  std::map<std::string, std::string> first_values;
  for (const std::string& given : values) {
    const std::optional<std::string> subject = subject_of(option, given);
    if (!subject) continue;
    if (const std::string& first = first_values.try_emplace(*subject, given).first->second; first != given)
      throw call_error("{} is given twice, as '{}' and as '{}'; keep one", long_name(option), first, given);
  }
}

void declare(const Option& option, CLI::App& app) {
  const bool positional = !option.names.starts_with('-');
  if (!positional && option.value.empty()) {
    app.add_flag_callback(
           option.names, [&option] { with_value(option, "", option.take); }, option.help)
        ->group(option.group)
        ->disable_flag_override();
    return;
  }
  const auto deliver_all = [&option](const CLI::results_t& values) {
    refuse_replacements(option, values);
    for (const std::string& given : std::span(values).first(option.repeats ? values.size() : 1))
      with_value(option, given, option.take);
    return true;
  };
  CLI::Option* declared = app.add_option(option.names, deliver_all, option.help);
  declared->required(option.required)->group(option.group)->type_name(option.value);
  declared->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (positional && option.repeats) declared->expected(1, -1)->allow_extra_args();
}

void declare(const Command& command, CLI::App& app) {
  app.footer(command.footer);
  for (const Option& option : command.options) declare(option, app);
  for (const Command& subcommand : command.subcommands)
    declare(subcommand, *app.add_subcommand(subcommand.name, subcommand.summary)->group("Commands"));
  app.require_subcommand(0, 1);
}

void parse_and_act(const Command& command, int count, const char* const* arguments) {
  CLI::App app(command.summary, command.name);
  app.get_formatter()->column_width(32);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.set_version_flag("--version", "gcac " GCAC_VERSION);
  declare(command, app);
  try {
    app.parse(count, arguments);
  } catch (const CLI::CallForHelp&) {
    return print(app.help());
  } catch (const CLI::CallForVersion& version) {
    return print(formatted("{}\n", version.what()));
  } catch (const CLI::ParseError& fault) {
    const std::string chosen =
        app.get_subcommands().empty() ? "" : " " + app.get_subcommands()[0]->get_name();
    throw call_error("{}\nSee `{}{} --help`.", fault.what(), command.name, chosen);
  }
  for (const Command& subcommand : command.subcommands)
    if (app.got_subcommand(subcommand.name)) return subcommand.action();
  if (!command.action) throw Error(Status::BadCall, app.help());
  command.action();
}

}  // namespace

void report(const Error& failure) {
  std::string_view message = failure.what();
  if (message.ends_with('\n')) message.remove_suffix(1);
  if (!message.empty()) console().tell(std::string(message));
}

std::optional<Error> try_command_line(Command (*describe)(), int count, const char* const* arguments) {
  // A closed pipe and a file past the size limit become failed writes, which are cleaned up and reported.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  set_default_caller(console());
  omp_set_num_threads(cpu::default_threads());
  return failure_of([&] {
    enter_standard_files();
    parse_and_act(describe(), count, arguments);
  });
}

int run_command_line(Command (*describe)(), int count, const char* const* arguments) {
  const std::optional<Error> failure = try_command_line(describe, count, arguments);
  if (failure) report(*failure);
  return int(failure ? failure->status() : Status::Done);
}

}  // namespace gcac
