// Package ledger splits bills without losing a cent.
package ledger

import "errors"

// Split divides cents among people. The first shares take the remainder.
func Split(cents, people int) ([]int, error) {
	if cents < 0 || people < 1 {
		return nil, errors.New("a bill needs an amount and at least one person")
	}
	shares := make([]int, people)
	for i := range shares {
		shares[i] = cents / people
		if i < cents%people {
			shares[i]++
		}
	}
	return shares, nil
}
