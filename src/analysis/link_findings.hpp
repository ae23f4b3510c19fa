// From the copies between cards to what is at fault: one link, one card, its memory, or the whole machine.
#pragma once

#include "model/report.hpp"

namespace gpuvet {

// Gives each card that took part a result for each of the plan's peer steps, and adds the findings. A card's
// check fails only where the card, or a link of its own, is the suspect.
void conclude_links(Report& report);

namespace cause {

inline constexpr Cause peer_link{"peer-link", Severity::fail, Action::reseat,
                                 "Take both cards out of service. Reseat them and any bridge between them, "
                                 "and test again. If the fault stays "
                                 "with the pair, suspect the bridge or the board."};
inline constexpr Cause peer_card{"peer-card", Severity::fail, Action::reseat,
                                 "Take the card out of service. Reseat it and test again, in another place "
                                 "if it can be moved; if the fault "
                                 "follows it, return it with this report."};
inline constexpr Cause peer_machine{"peer-machine", Severity::fail, Action::change_driver,
                                    "Do not return a card for this. Check that PCIe ACS and the IOMMU are "
                                    "set as the cards' maker says, and that "
                                    "any fabric manager runs; then suspect a switch or the board."};
inline constexpr Cause peer_slow{"peer-slow", Severity::warning, Action::reseat,
                                 "Jobs that use these cards together run at the slow link's pace. Reset the "
                                 "cards, reseat them and test again."};
inline constexpr Cause port_down{
    "peer-port-down", Severity::warning, Action::reset,
    "Reset the card and test again. If the port stays down, reseat the card and any bridge."};
inline constexpr Cause port_errors{"peer-port-errors", Severity::warning, Action::reseat,
                                   "The link sent the data again, so none was lost. If the count rises in "
                                   "every test, reseat the card and any bridge."};

}  // namespace cause
}  // namespace gpuvet
