#include "model/report/tables/duel_table.h"

#include "model/core/text/text.h"

#include <fmt/core.h>

namespace ks {
namespace {

struct DuelMeasure {
    const char* name;
    Format format;
    Cell (*of)(const ConfigFacts&);
};

Cell cellIfPositive(double value) { return value > 0 ? Cell(value) : Cell(); }

constexpr DuelMeasure kDuelMeasures[] = {
    {"Time", Format::Time, [](const ConfigFacts& one) { return Cell(one.ns); }},
    {"GB/s", Format::Number,
     [](const ConfigFacts& one) { return cellIfPositive(one.config->bytes.value_or(0) / one.ns); }},
    {"To and from memory", Format::Bytes, [](const ConfigFacts& one) { return Cell(one.launch.dramBytes); }},
    {"Blocks", Format::Count,
     [](const ConfigFacts& one) { return one.launch.blocks > 0 ? Cell(one.launch.blocks) : Cell(); }},
    {"Waves", Format::Number,
     [](const ConfigFacts& one) { return cellIfPositive(one.occupancy ? one.occupancy->waves : 0); }},
    {"Idle in the last wave", Format::Percent,
     [](const ConfigFacts& one) {
         const bool isKnown = one.launch.blocks > 0 && one.launch.multiprocessors > 0;
         return isKnown ? Cell(100 * idleShareOfTail(one.launch)) : Cell();
     }},
    {"Elements for each thread", Format::Text,
     [](const ConfigFacts& one) {
         return one.elementsPerThread ? Cell(fmt::format("{:g}", *one.elementsPerThread)) : Cell();
     }},
    {"Registers for each thread", Format::Count, [](const ConfigFacts& one) { return Cell(one.config->registers); }},
    {"Spills", Format::Count, [](const ConfigFacts& one) { return Cell(one.config->spills); }},
    {"Shared memory", Format::Bytes, [](const ConfigFacts& one) { return Cell(one.config->sharedBytes); }},
    {"Theoretical occupancy", Format::Percent,
     [](const ConfigFacts& one) { return Cell(one.config->occupancyPercent); }},
    {"Occupancy is limited by", Format::Text,
     [](const ConfigFacts& one) { return one.occupancy ? Cell(one.occupancy->limitName()) : Cell(); }},
};

const char* headingOfRival(Duel::Rival rival) {
    constexpr const char* kHeadings[] = {"In use", "Middle", "Selected"};
    return kHeadings[static_cast<std::size_t>(rival)];
}

} // namespace

Table duelTable(const Duel& duel) {
    struct Fact {
        std::string name, loser, winner;
    };
    std::vector<Fact> facts;
    for (const DuelMeasure& measure : kDuelMeasures) {
        const Cell loser = measure.of(duel.loser), winner = measure.of(duel.winner);
        if (loser.known() && winner.known())
            facts.push_back({measure.name, loser.shown(measure.format), winner.shown(measure.format)});
    }
    const auto markDifference = [](const Fact& fact) { return CellStyle{.strong = fact.winner != fact.loser}; };
    return {std::move(facts), std::vector<Column<Fact>>{{{"Of one launch", "fact"}, &Fact::name},
                                                        {{headingOfRival(duel.rival), "slower"}, &Fact::loser},
                                                        {{"Winner", "winner"}, &Fact::winner, markDifference}}};
}

std::string describeDuel(const Duel& duel) {
    constexpr std::size_t kLongestName = 80;
    std::string subject = duel.rival == Duel::Rival::InUse ? "The config in use" : "The selected config";
    // No table marks this one.
    if (duel.rival == Duel::Rival::Middle)
        subject = fmt::format("The middle config, `{}`,", elided(duel.loserName, kLongestName));
    return fmt::format("{} takes {:.2f}× as long as the winner. {}", subject, duel.loser.ns / duel.winner.ns,
                       duel.why());
}

} // namespace ks
