package result

// A Gate holds what a gate needs to know of a run, beyond its samples and budgets.
type Gate struct{}
