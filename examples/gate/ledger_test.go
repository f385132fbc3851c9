package ledger

import (
	"slices"
	"testing"
)

func TestSplitKeepsEveryCent(t *testing.T) {
	got, err := Split(1000, 3)
	if want := []int{334, 333, 333}; err != nil || !slices.Equal(got, want) {
		t.Errorf("Split(1000, 3) = %v, %v; want %v", got, err, want)
	}
}

func TestSplitNeedsPeople(t *testing.T) {
	if _, err := Split(1000, 0); err == nil {
		t.Error("Split(1000, 0) gave no error")
	}
}
