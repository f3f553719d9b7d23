// Package domain holds Spawner's entities, events and rules. It performs no
// I/O and reads no clock: time and randomness are handed in.
//
// A [State] is the fold of one network's events, and [State.Apply] is the only
// thing that changes it. A [Decider] wraps a State for the network's owner:
// [Decide] runs one [Command], then settles every entity that the command
// touched until no rule has more to say, and returns the events of that step.
//
// Rules look at how things stand, not at what just happened, so the same code
// serves a command, a deadline and a takeover.
//
// # Files
//
// A file's name begins with its area. An entity has up to three files: the
// entity, its _events and its _rules.
//
//	engine_      what runs the rules: state, steps, commands, events, timers, snapshots
//	match_       tickets, forming matches, backfill, ratings, sessions, assignments and results
//	party_       parties, and invitations to them and to duels
//	player_      who is where: presence, transfers, hubs, proxies and the registry
//	server_      one instance, from its start to its removal, and its health
//	host_        hosts, their inventories, and the protocol that agents speak
//	group_       groups, how many servers they want, and where those start
//	release_     what servers run: variants, software, downloads, secrets, rollouts
//	world_       persistent servers and their worlds
//	job_         backups, moves, restores and resets of worlds
//	incident_    what operators are told is wrong
//	simulation_  tests only: a whole network under seeded faults
//
// Read engine_decider.go and engine_step.go first. Algorithms that need no
// entities are sub-packages, such as teams and forecast.
package domain
