package plan

import (
	"fmt"
	"slices"
)

// What an attempt to reach the network means. It is refused and recorded either way.
const (
	NetworkDeny = "deny"
	NetworkFail = "fail"
)

// LimitOfWall maps each wall that `without` may name to the limit that it is.
func LimitOfWall() map[string]string {
	return map[string]string{"memory-limit": "memory", "cpu-limit": "cpus", "pids-limit": "pids", "disk-limit": "disk", "shm-limit": "shm"}
}

func cleanNetwork(text string) (string, error) {
	if text != NetworkDeny && text != NetworkFail {
		return "", fmt.Errorf(`%s is not possible, as a check never has a network; write "deny", or "fail" to also fail a check that tries`, quote(text))
	}
	return text, nil
}

func cleanWithout(name string) (string, error) {
	var walls []string
	for wall, limit := range LimitOfWall() {
		if name == wall || name == limit || name == limit+"-limit" {
			return wall, nil
		}
		walls = append(walls, wall)
	}
	slices.Sort(walls)
	return "", fmt.Errorf("%s is not a limit that a check may run without, and the core walls are never optional; %s", quote(name), suggest(name, walls))
}

func (d *decoder) without(n *node) []string {
	walls := []string{}
	for _, item := range n.asList() {
		var wall string
		if d.set(&wall, item, "without", cleanWithout); wall != "" {
			walls = appendNew(walls, wall)
		}
	}
	return walls
}
