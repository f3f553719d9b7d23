package standin

import "strconv"

// The lengths share no factor, so that every pair comes up before any repeats.
var (
	adjectives = []string{"Mossy", "Golden", "Sneaky", "Frozen", "Lucky", "Dusty", "Swift", "Rusty", "Quiet", "Fiery", "Tiny"}
	nouns      = []string{
		"Anvil", "Piston", "Llama", "Beacon", "Cactus", "Golem", "Bucket", "Parrot", "Lever", "Melon", "Slime", "Torch", "Fox",
	}
)

// playerName makes up a name that Minecraft would accept, and a different one for each number.
func playerName(n int) string {
	name := adjectives[n%len(adjectives)] + nouns[n%len(nouns)]
	if round := n / (len(adjectives) * len(nouns)); round > 0 {
		name += strconv.Itoa(round + 1)
	}
	return name
}
