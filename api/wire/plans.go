package wire

// PlanSuffix turns the path of an order into that of its [Plan].
const PlanSuffix = "/plan"

// Plan says what an order would do if it were given now. Its sentences are for people, and may change between releases.
type Plan struct {
	Steps []string `json:"steps"`
	// Warnings tell of what players would lose, and of what could not go on.
	Warnings []string `json:"warnings"`
}
