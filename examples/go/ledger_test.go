package ledger

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestBalances(t *testing.T) {
	got := Balances(map[string]int{"driver": 900, "cook": 300, "guest": 0})
	if diff := cmp.Diff(map[string]int{"driver": 500, "cook": -100, "guest": -400}, got); diff != "" {
		t.Error(diff)
	}
}

func TestBalancesOfNobody(t *testing.T) {
	if got := Balances(nil); len(got) != 0 {
		t.Errorf("Balances(nil) = %v", got)
	}
}
