package bus

import (
	"fmt"
	"strings"

	"spawner/domain"
)

// Every subject and stream name is made here, and each holds its network.

// EventSubject carries a network's committed events, in order.
func EventSubject(network domain.NetworkID) string { return token(network) + ".events" }

// EventStream names the stream that captures [EventSubject].
func EventStream(network domain.NetworkID) string { return token(network) + "_events" }

// ServerStatusSubject tells subscribers that an instance changed state.
func ServerStatusSubject(network domain.NetworkID, instance domain.InstanceID) string {
	return token(network) + ".server." + token(instance) + ".status"
}

// ServerStoppedSubject tells subscribers that an instance has stopped or failed.
func ServerStoppedSubject(network domain.NetworkID, instance domain.InstanceID) string {
	return token(network) + ".server." + token(instance) + ".stopped"
}

// AnnouncementSubject tells subscribers what happened to a thing of some kind, as in event.group.created.
func AnnouncementSubject(network domain.NetworkID, kind, verb string) string {
	return token(network) + ".event." + token(kind) + "." + token(verb)
}

// subscriberSubjects lists all that a network's own credential opens.
func subscriberSubjects(network domain.NetworkID) []string {
	return []string{token(network) + ".server.>", token(network) + ".event.>"}
}

// topic is the end of a subject on which a host speaks.
type topic string

const (
	topicKeepAlive topic = "keep-alive"
	topicReport    topic = "report"
	// topicAttach asks for whatever is missing of the streams and the host's consumer.
	topicAttach topic = "attach"
	// topicCredentials has two tokens so that it misses anyNotice: requests wait
	// for answers, and must not hold up the notices.
	topicCredentials topic = "ask.credentials"
	topicMark        topic = "ask.mark"
	topicRemains     topic = "ask.remains"
	topicUpcoming    topic = "ask.upcoming"
	// These are followed by one more token, and miss anyNotice as well.
	topicLog    topic = "log"
	topicAnswer topic = "answer"
	topicTaken  topic = "taken"

	anyNotice topic = "*"
)

// hostNames gives the names that belong to one host. Its fields are subject tokens.
type hostNames struct{ network, host string }

func namesOf(network domain.NetworkID, host domain.HostID) hostNames {
	return hostNames{network: token(network), host: token(host)}
}

// namesOfAnyHost gives patterns that match all hosts of a network.
func namesOfAnyHost(network domain.NetworkID) hostNames {
	return hostNames{network: token(network), host: "*"}
}

func (n hostNames) stream() string   { return n.network + "_commands" }
func (n hostNames) consumer() string { return n.host }
func (n hostNames) user() string     { return n.network + "." + n.host }
func (n hostNames) inbox() string    { return "_INBOX_HOST." + n.user() }

func (n hostNames) allOrdersPrefix() string            { return n.network + ".serverhost." }
func (n hostNames) orderPrefix() string                { return n.allOrdersPrefix() + n.host + "." }
func (n hostNames) orders() string                     { return n.orderPrefix() + "*" }
func (n hostNames) order(what domain.Operation) string { return n.orderPrefix() + token(what) }

func (n hostNames) allTopicsPrefix() string { return n.network + ".internal.serverhost." }
func (n hostNames) topicSubject(what topic) string {
	return n.allTopicsPrefix() + n.host + "." + string(what)
}

// receipt is where a host says that it has an order. It takes a token for that order, or a wildcard.
func (n hostNames) receipt(order string) string { return n.topicSubject(topicTaken) + "." + order }

func (n hostNames) logStream() string { return n.network + "_logs" }

// log takes the token of an instance, or a wildcard.
func (n hostNames) log(instance string) string { return n.topicSubject(topicLog) + "." + instance }

// console lies outside the subjects of orders, which are stored and repeated.
func (n hostNames) console() string { return n.network + ".internal.console." + n.host }

// worlds takes an operator's requests about the host's persistent worlds.
func (n hostNames) worlds() string { return n.network + ".internal.worlds." + n.host }

// twins is where agents that have the same host's credential meet.
func (n hostNames) twins() string { return n.network + ".internal.twins." + n.host }

// keepAliveRequest asks every host of a network for a keep-alive.
func (n hostNames) keepAliveRequest() string { return n.network + ".internal.roll-call" }

// maySubscribe lists all that a host may receive: replies to itself, its orders, console
// input, requests for its worlds or a keep-alive, and word of a twin.
func (n hostNames) maySubscribe() []string {
	return []string{n.inbox() + ".>", n.orders(), n.console(), n.worlds(), n.keepAliveRequest(), n.twins()}
}

// mayPublish lists all that a host may send: its own topics, word to a twin, and binding to,
// pulling from and acknowledging its own consumer.
func (n hostNames) mayPublish() []string {
	consumer := n.stream() + "." + n.consumer()
	return []string{
		n.topicSubject(">"), n.twins(), n.inbox() + ".>",
		"$JS.API.CONSUMER.INFO." + consumer,
		"$JS.API.CONSUMER.MSG.NEXT." + consumer,
		"$JS.ACK." + consumer + ".>",
	}
}

// parseUser reverses [hostNames.user]. A subscriber goes by its network's ID alone, and has no host.
func parseUser(user string) (domain.NetworkID, domain.HostID, bool) {
	network, host, isHost := strings.Cut(user, ".")
	valid := domain.CheckConfigID(network) == nil && (!isHost || domain.CheckConfigID(host) == nil)
	return domain.NetworkID(network), domain.HostID(host), valid
}

// parseTopicSubject reverses [hostNames.topicSubject].
func parseTopicSubject(network domain.NetworkID, subject string) (domain.HostID, topic, error) {
	rest, found := strings.CutPrefix(subject, namesOfAnyHost(network).allTopicsPrefix())
	if !found {
		return "", "", fmt.Errorf("no host speaks on %q", subject)
	}
	host, what, _ := strings.Cut(rest, ".")
	return domain.HostID(host), topic(what), domain.CheckConfigID(host)
}

// token makes any text exactly one literal token of a subject. A valid ID is
// unchanged; an invalid one cannot become a wildcard or another ID.
func token[ID ~string](id ID) string {
	if id == "" {
		return "%"
	}
	if !strings.ContainsFunc(string(id), needsEscape) {
		return string(id)
	}
	var escaped strings.Builder
	escaped.Grow(len(id))
	for _, c := range []byte(id) {
		if needsEscape(rune(c)) {
			fmt.Fprintf(&escaped, "%%%02X", c)
		} else {
			escaped.WriteByte(c)
		}
	}
	return escaped.String()
}

func needsEscape(c rune) bool {
	return c != '-' && (c < '0' || c > '9') && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z')
}
