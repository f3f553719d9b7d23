package domain

import "slices"

// Receipt remembers that a request took effect.
type Receipt struct {
	Fingerprint Fingerprint `json:"fingerprint"`
	At          Time        `json:"at"`
	Ticket      TicketID    `json:"ticketId,omitempty"`
	Session     SessionID   `json:"sessionId,omitempty"`
	Host        HostID      `json:"hostId,omitempty"`
	Instance    InstanceID  `json:"instanceId,omitempty"`
	// Answer is set if the request changed nothing.
	Answer *Answer `json:"answer,omitempty"`
}

const (
	receiptLifetime = 5 * Minute
	receiptLimit    = 200_000
)

// receipts is a queue with an index. A busy network has more of these than of anything else, so they are kept small.
type receipts struct {
	queue []keptReceipt // oldest first
	// numbers gives each receipt's place in line, counting those already pruned. Less pruned, that is its index in queue.
	numbers map[Fingerprint]int
	pruned  int
}

type keptReceipt struct {
	fingerprint Fingerprint
	at          Time
	whole       *Receipt // nil if the receipt is only a fingerprint and a time
}

func (k keptReceipt) receipt() Receipt {
	if k.whole != nil {
		return *k.whole
	}
	return Receipt{Fingerprint: k.fingerprint, At: k.at}
}

func (r *receipts) add(receipt Receipt) {
	kept := keptReceipt{fingerprint: receipt.Fingerprint, at: receipt.At}
	if receipt != kept.receipt() {
		kept.whole = new(receipt)
	}
	if r.numbers != nil {
		r.numbers[receipt.Fingerprint] = r.pruned + len(r.queue)
	}
	r.queue = append(r.queue, kept)
}

// index makes [receipts.find] work from now on.
func (r *receipts) index() {
	r.numbers = make(map[Fingerprint]int, len(r.queue))
	for n, kept := range r.queue {
		r.numbers[kept.fingerprint] = r.pruned + n
	}
}

func (r *receipts) find(fingerprint Fingerprint) (Receipt, bool) {
	number, found := r.numbers[fingerprint]
	if !found {
		return Receipt{}, false
	}
	return r.queue[number-r.pruned].receipt(), true
}

func (r *receipts) list() []Receipt {
	all := slices.Grow([]Receipt(nil), len(r.queue))
	for _, kept := range r.queue {
		all = append(all, kept.receipt())
	}
	return all
}

func (r *receipts) record(event *Event) {
	if event.Fingerprint == 0 {
		return
	}
	receipt := Receipt{Fingerprint: event.Fingerprint, At: event.Time}
	switch fact := event.Fact.(type) {
	case *TicketQueued:
		receipt.Ticket, receipt.Session = fact.Ticket, fact.PrivateMatch
	case *HostConfigured:
		receipt.Host = fact.Host
	case *InstanceCreated:
		receipt.Instance = fact.Instance
	case *RequestAnswered:
		receipt.Answer = &fact.Answer
	}
	r.add(receipt)
}

func (r *receipts) prune(now Time) {
	for len(r.queue) > receiptLimit || len(r.queue) > 0 && r.queue[0].at.Add(receiptLifetime) <= now {
		delete(r.numbers, r.queue[0].fingerprint)
		r.queue, r.pruned = r.queue[1:], r.pruned+1
	}
}
