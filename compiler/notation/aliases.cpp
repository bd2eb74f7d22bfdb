#include "compiler/notation/aliases.hpp"

#include <algorithm>
#include <span>

#include "runtime/support/files.hpp"

namespace gcac::notation {
namespace {

struct Alias {
  std::string_view name;  // In lower case, with only its letters and digits.
  std::string_view rule;
};

constexpr Alias built_in_names[] = {{"life", "B3/S23"}, {"conway", "B3/S23"},    {"highlife", "B36/S23"},
                                    {"seeds", "B2/S"},  {"briansbrain", "/2/3"}, {"starwars", "345/2/4"}};

constexpr Alias other_aliases[] = {{"2x2", "B36/S125"},
                                   {"34life", "B34/S34"},
                                   {"amoeba", "B357/S1358"},
                                   {"anneal", "B4678/S35678"},
                                   {"antilife", "B0123478/S01234678"},
                                   {"assimilation", "B345/S4567"},
                                   {"coagulations", "B378/S235678"},
                                   {"conwayslife", "B3/S23"},
                                   {"coral", "B3/S45678"},
                                   {"dayandnight", "B3678/S34678"},
                                   {"daynight", "B3678/S34678"},
                                   {"diamoeba", "B35678/S5678"},
                                   {"dotlife", "B3/S023"},
                                   {"drylife", "B37/S23"},
                                   {"eightlife", "B3/S238"},
                                   {"flock", "B3/S12"},
                                   {"fredkin", "B1357/S02468"},
                                   {"gnarl", "B1/S1"},
                                   {"honeylife", "B38/S238"},
                                   {"lifewithoutdeath", "B3/S012345678"},
                                   {"livefreeordie", "B2/S0"},
                                   {"longlife", "B345/S5"},
                                   {"lowdeath", "B368/S238"},
                                   {"maze", "B3/S12345"},
                                   {"mazectric", "B3/S1234"},
                                   {"morley", "B368/S245"},
                                   {"move", "B368/S245"},
                                   {"pedestrianlife", "B38/S23"},
                                   {"pseudolife", "B357/S238"},
                                   {"replicator", "B1357/S1357"},
                                   {"serviettes", "B234/S"},
                                   {"stains", "B3678/S235678"},
                                   {"walledcities", "B45678/S2345"},
                                   {"justfriends", "B2-a/S12"},
                                   {"tlife", "B3/S2-i34q"},
                                   {"banners", "2367/3457/5"},
                                   {"bloomerang", "234/34678/24"},
                                   {"caterpillars", "124567/378/4"},
                                   {"cooties", "23/2/8"},
                                   {"fireworks", "2/13/21"},
                                   {"frogs", "12/34/3"},
                                   {"lava", "12345/45678/8"},
                                   {"lines", "012345/458/3"},
                                   {"sticks", "3456/2/6"},
                                   {"transers", "345/26/5"},
                                   {"xtasy", "1456/2356/16"},
                                   {"bosco", "5,34,45,34,58"},
                                   {"boscosrule", "5,34,45,34,58"},
                                   {"bugs", "5,34,45,34,58"}};

std::optional<std::string_view> meaning_of(std::string_view name, std::span<const Alias> aliases) {
  const auto alias = std::ranges::find(aliases, name, &Alias::name);
  return alias == aliases.end() ? std::nullopt : std::optional(alias->rule);
}

}  // namespace

std::optional<std::string_view> built_in_name(std::string_view name) {
  return meaning_of(lower_case(name), built_in_names);
}

std::string_view without_alias(std::string_view rule) {
  std::string name = lower_case(rule);
  std::erase_if(name,
                [](char letter) { return std::string_view(" '&-_").find(letter) != std::string::npos; });
  return built_in_name(name).value_or(meaning_of(name, other_aliases).value_or(rule));
}

}  // namespace gcac::notation
