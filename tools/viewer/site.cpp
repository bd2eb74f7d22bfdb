#include "tools/viewer/site.hpp"

#include "runtime/core/value_parsing.hpp"
#include "runtime/simulation/fields.hpp"
#include "runtime/simulation/painting.hpp"
#include "runtime/support/embedded.hpp"
#include "runtime/support/words.hpp"
#include "tools/viewer/description.hpp"
#include "tools/viewer/saves.hpp"

namespace gcac {

std::span<const EmbeddedFile> page_files();

namespace viewer {
namespace {

Answer answer_of(Response response) {
  return [response = std::move(response)] { return response; };
}

Answer text_answer(std::string text) {
  return answer_of({.type = "text/plain; charset=utf-8", .body = std::move(text)});
}

std::optional<Response> page_file(const std::string& path) {
  static const std::map<std::string, std::string> types = {{".html", "text/html; charset=utf-8"},
                                                           {".css", "text/css; charset=utf-8"},
                                                           {".js", "text/javascript; charset=utf-8"},
                                                           {".svg", "image/svg+xml"},
                                                           {".webp", "image/webp"}};
  const std::string wanted = "tools/viewer/page/" + (path.empty() ? "index.html" : path);
  const auto file = std::ranges::find(page_files(), wanted, &EmbeddedFile::path);
  if (file == page_files().end()) return std::nullopt;
  return Response{.type = types.at(extension_of(wanted)), .body = std::string(file->text)};
}

// One value for all the elements, or one for each. With none, the default.
std::vector<Bits> brush_value(Simulation& simulation, FieldId id, const Query& query) {
  const Field& field = simulation.program()[id];
  if (!query.has("value")) return simulation.state()[field.initial];
  std::vector<Bits> elements;
  for (const std::string& word : split(query.text("value"), ',')) {
    const std::optional<Bits> value = parse_value(field.type, word);
    if (!value)
      throw call_error("field '{}' takes {}, not {}", field.name, accepted_values(field.type),
                       in_quotes(word));
    elements.push_back(*value);
  }
  if (elements.size() == 1) elements.resize(field.length(), elements[0]);
  if (std::ssize(elements) != field.length())
    throw call_error("field '{}' takes {}, not {}", field.name,
                     field.length() == 1 ? "one value" : formatted("1 or {} values", field.length()),
                     elements.size());
  return elements;
}

FieldId field_in(const Session& session, const Query& query) {
  return run::find_field(session.simulation().program(), query.text("field"));
}

using Look = Answer (*)(Session&, const Query&);
const std::map<std::string, Look>& looks() {
  static const std::map<std::string, Look> all = {
      {"run", [](Session& session, const Query&) { return json_answer(run_description(session)); }},
      {"rule",
       [](Session& session, const Query&) { return text_answer(session.simulation().program().source); }},
      {"plots", [](Session& session, const Query&) { return json_answer(session.series.plots()); }},
      {"cell",
       [](Session& session, const Query& query) {
         Simulation& simulation = session.simulation();
         return json_answer(cell_description(simulation, simulation.program()[field_in(session, query)].grid,
                                             query.cell("at")));
       }},
      {"command",
       [](Session& session, const Query&) {
         return json_answer({{"command", run_command(session)},
                             {"isTouched", session.is_touched},
                             {"needsRule", session.started().program.impl().options.text.has_value()}});
       }},
      {"observations.csv",
       [](Session& session, const Query&) { return answer_of(saved_observations(session)); }},
      {"picture.png",
       [](Session& session, const Query& query) { return answer_of(saved_picture(session, query)); }},
      {"pattern.rle",
       [](Session& session, const Query& query) {
         return answer_of(saved_pattern(session, query.text("field")));
       }},
      {"checkpoint.npz",
       [](Session& session, const Query&) { return answer_of(saved_checkpoint(session)); }}};
  return all;
}

using Change = void (*)(Session&, const Query&, const std::string& body);
const std::map<std::string, Change>& changes() {
  using Body = const std::string&;
  static const std::map<std::string, Change> all = {
      {"play", [](Session& session, const Query&, Body) { session.set_paused(false); }},
      {"pause", [](Session& session, const Query&, Body) { session.set_paused(true); }},
      {"step", [](Session& session, const Query&, Body) { session.step_once(); }},
      {"speed",
       [](Session& session, const Query& query, Body) {
         session.pace.set_speed(query.flag("unlimited") ? Pace::unlimited
                                                        : query.real("steps", Pace::slowest, Pace::fastest));
         ++session.revision;
       }},
      {"parameter", [](Session& session, const Query& query,
                       Body) { session.set_parameter(query.text("name"), query.text("value")); }},
      {"paint",
       [](Session& session, const Query& query, Body) {
         const FieldId field = field_in(session, query);
         const run::Stroke stroke = {query.cell("from"), query.cell("to"),
                                     query.integer("width", 1, run::Stroke::widest)};
         run::paint(session.simulation(), field, stroke, brush_value(session.simulation(), field, query));
         session.note_painting();
       }},
      {"drop",
       [](Session& session, const Query& query, Body body) {
         run::stamp(session.simulation(), field_in(session, query), body, query.text("name"),
                    query.cell("at"));
         session.note_painting();
       }},
      {"clear", [](Session& session, const Query& query, Body) {
         run::clear(session.simulation(), field_in(session, query));
         session.note_painting();
       }}};
  return all;
}

}  // namespace

void Site::handle(Request request, const Reply& reply) {
  if (std::optional<Response> refusal = gate.admit(request)) return reply(answer_of(std::move(*refusal)));
  try {
    const Query query(std::move(request.query));
    if (request.is_post ? post(request.path, query, std::move(request.body), reply)
                        : get(request.path, query, reply))
      return;
    reply(json_answer({{"message", "there is no such page"}}, 404));
  } catch (const std::exception&) {
    reply(failure_answer());
  }
}

bool Site::get(const std::string& path, const Query& query, const Reply& reply) {
  if (path == "frame")
    player_.await_frame(reply, FrameQuery(query));
  else if (path == "gallery")
    reply(json_answer(gallery_description()));
  else if (path == "settings")
    reply(text_answer(page_settings_));
  else if (looks().contains(path))
    player_.perform(reply,
                    [look = looks().at(path), query](Session& session) { return look(session, query); });
  else if (std::optional<Response> file = page_file(path))
    reply(answer_of(std::move(*file)));
  else
    return false;
  return true;
}

bool Site::post(const std::string& path, const Query& query, std::string body, const Reply& reply) {
  if (path == "settings") {
    page_settings_ = std::move(body);
    reply(json_answer(Json::object()));
  } else if (path == "reset") {
    const std::optional<std::int64_t> seed =
        query.has("seed") ? std::optional(query.integer("seed", 0, INT64_MAX)) : std::nullopt;
    player_.replace(reply, [seed](Session& session) { return session.reset(seed); });
  } else if (path == "rule") {
    player_.replace(reply, [text = std::move(body)](Session& session) {
      return edit_of(session.started(), text, session.backend());
    });
  } else if (path == "open") {
    player_.replace(reply, [name = query.text("name")](Session& session) {
      const Options& options = session.options;
      if (!options.has_gallery) throw call_error("this page belongs to one simulation");
      return shipped_rule(name, options.compile, options.setup, session.backend());
    });
  } else if (changes().contains(path)) {
    player_.perform(reply, [change = changes().at(path), query, body = std::move(body)](Session& session) {
      // Each needs a run.
      session.started();
      change(session, query, body);
      return json_answer(Json::object());
    });
  } else {
    return false;
  }
  return true;
}

}  // namespace viewer
}  // namespace gcac
