package verify

import (
	"fmt"

	"github.com/org/verify-action/internal/receipt"
	"github.com/org/verify-action/internal/sandbox/denial"
	"github.com/org/verify-action/internal/text"
)

// maxNetworkWarnings leaves room for other warnings among the ten that GitHub shows.
const maxNetworkWarnings = 5

func networkOf(record denial.Record) receipt.Network {
	network := receipt.Network{Unlisted: record.Unlisted}
	for _, a := range record.Attempts {
		denied := receipt.Denied{Protocol: a.Protocol, Name: a.Name, Port: int(a.Port), Count: a.Count}
		if a.Address.IsValid() {
			denied.Address = a.Address.String()
		}
		network.Denied = append(network.Denied, denied)
	}
	return network
}

func networkWarnings(network receipt.Network) (warnings []string) {
	for i, denied := range network.Denied {
		if i == maxNetworkWarnings {
			return append(warnings, fmt.Sprintf("The check tried to reach at least %s; see network.denied in the receipt.", text.Count(len(network.Denied)-i, "more destination")))
		}
		warnings = append(warnings, fmt.Sprintf("The check tried to reach %s, and was refused.", denied))
	}
	return warnings
}
