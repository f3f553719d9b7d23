package domain

// Kind is a kind of entity.
type Kind string

// The kinds of entity.
const (
	KindGroup    Kind = "group"
	KindHost     Kind = "host"
	KindInstance Kind = "instance"
	KindSession  Kind = "session"
	KindTicket   Kind = "ticket"
	KindTransfer Kind = "transfer"
	KindIncident Kind = "incident"
	KindPlayer   Kind = "player"

	// kindRoster is the timer that expires an instance's players. It is separate from the instance's own timer, so that a
	// join does not cause a check of every player.
	kindRoster Kind = "roster"
	// kindParty is the timer of a party's roll call. Its events concern its members.
	kindParty Kind = "party"
	// kindTask is the timer of a controller's task that is failing.
	kindTask Kind = "task"
)

// Noun is what people call an entity of the kind.
func (k Kind) Noun() string {
	switch k {
	case KindInstance:
		return "server"
	case KindSession:
		return "match"
	default:
		return string(k)
	}
}

// Ref names an entity of any kind.
type Ref struct {
	Kind Kind
	ID   string
}

func (r Ref) String() string { return string(r.Kind) + ":" + r.ID }

func refTo[ID ~string](kind Kind, id ID) Ref { return Ref{kind, string(id)} }
