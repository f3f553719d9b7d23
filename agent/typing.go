package agent

import (
	"slices"

	"spawner/domain"
)

// typingBacklog bounds both the lines that wait for a console and those that are remembered as typed.
const typingBacklog = 64

// typing is the lines that the owner has ordered for a server's console.
type typing struct {
	orders chan *domain.Order
	typed  []domain.CommandID
}

func newTyping() typing { return typing{orders: make(chan *domain.Order, typingBacklog)} }

// orderTyping passes a line to the instance's goroutine.
func (in *instance) orderTyping(order domain.Order) {
	select {
	case in.typing.orders <- &order:
	default:
		in.agent.log.Warn("dropped a line, since too many wait for the console", "instance", in.id, "command", order.Command)
	}
}

func (in *instance) typeOnce(order *domain.Order) {
	typed := in.typing.typed
	if slices.Contains(typed, order.Command) {
		return
	}
	in.typing.typed = append(in.typing.typed[max(len(typed)-typingBacklog, 0):], order.Command)
	if err := typeLine(in.wanted, in.agent.runtime, in.id, order.Line); err != nil {
		in.agent.log.Warn("cannot type a line", "instance", in.id, "command", order.Command, "error", err)
	}
}
