#include "model/io/chrome/chrome_events.h"

namespace ks {

void ChromeEvents::append(ChromeEvents&& batch) {
    const EventId first = raw.append(std::move(batch.raw));
    knownEvents += batch.knownEvents;
    std::vector<StringId> ids(batch.texts.size());
    for (StringId id = 1; id < ids.size(); ++id) ids[id] = texts.intern(batch.texts[id]);
    for (const auto column : {&ChromeEvents::facts, &ChromeEvents::taskTypes}) {
        for (const Text& item : batch.*column) (this->*column).push_back({item.event + first, ids[item.text]});
    }
    for (const RawTrace::Tag& tag : batch.stepNumbers) stepNumbers.push_back({tag.value, tag.event + first});
}

void ChromeEvents::reserveFor(double factor) {
    raw.reserveFor(factor);
    facts.reserve(static_cast<std::size_t>(static_cast<double>(facts.size()) * factor));
}

void ChromeEvents::checkLimits(std::size_t memoryLimitBytes) const {
    raw.checkLimits(memoryLimitBytes, texts.memoryBytes() + (facts.size() + taskTypes.size()) * sizeof(Text) +
                                          stepNumbers.size() * sizeof(RawTrace::Tag));
}

} // namespace ks
