// Package ledger works out who owes what after a shared trip.
package ledger

// Balances returns each person's payments less an equal share of the total, in cents.
// Cents that do not divide are left with those who paid them.
func Balances(paid map[string]int) map[string]int {
	total := 0
	for _, cents := range paid {
		total += cents
	}
	balances := make(map[string]int, len(paid))
	for person, cents := range paid {
		balances[person] = cents - total/len(paid)
	}
	return balances
}
