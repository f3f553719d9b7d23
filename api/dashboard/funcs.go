package dashboard

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html/template"
	"math"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"spawner/api/wire"
	"spawner/controller/audit"
	"spawner/domain"
	"spawner/internal/plaintext"
)

// templateFuncs is what templates can call. Those that return HTML escape all that they are given.
var templateFuncs = template.FuncMap{
	"number": number, "count": count, "size": size, "brief": brief, "words": words, "capital": capital,
	"fileName": fileName, "fileSize": fileSize, "diffsOf": diffsOf,
	"badge": badge, "prose": prose, "why": why, "pretty": pretty, "clean": plaintext.Clean,
	"ago":    func(t domain.Time) template.HTML { return instant(t, "ago") },
	"lasted": func(t domain.Time) template.HTML { return instant(t, "lasted") },
	"clock":  func(t domain.Time) template.HTML { return instant(t, "clock") },
	"minute": func(t domain.Time) template.HTML { return instant(t, "minute") },
	"between": func(from, to domain.Time) string {
		return brief(domain.Duration(to-from) * domain.Millisecond)
	},
	"short": short, "player": playerLink, "party": party, "condition": condition, "logOf": logOf,
	"failureWords": audit.FailureWords, "leaveWords": audit.LeaveWords, "startWords": audit.StartWords, "drainWords": audit.DrainWords,
	"unratedWords": audit.UnratedWords, "figures": figuresOf, "gain": gain,
	"pool": poolOf, "share": share, "newestFirst": newestFirst[wire.Episode],
}

// number groups thousands.
func number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", number(n/1000), n%1000)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

// decimal has at most one decimal.
func decimal(value float64) string {
	if value >= 100 {
		return number(int(math.Round(value)))
	}
	return strconv.FormatFloat(math.Round(10*value)/10, 'f', -1, 64)
}

func size(b domain.Bytes) string {
	switch {
	case b < domain.MiB:
		return decimal(float64(b)/1024) + " KiB"
	case b < domain.GiB:
		return decimal(float64(b)/float64(domain.MiB)) + " MiB"
	default:
		return decimal(float64(b)/float64(domain.GiB)) + " GiB"
	}
}

// brief writes a duration as a group's file would, to the precision that matters at its length.
func brief(d domain.Duration) string {
	length := time.Duration(d)
	switch {
	case length >= time.Minute:
		length = length.Round(time.Second)
	case length >= time.Second:
		length = length.Round(100 * time.Millisecond)
	default:
		length = length.Round(time.Millisecond)
	}
	return domain.Duration(length).Brief()
}

// words turns a code such as WAITING_FOR_INSTANCE into plain words. It takes any, since codes have many types.
func words(code any) string { return strings.ToLower(strings.ReplaceAll(fmt.Sprint(code), "_", " ")) }

func capital(text string) string {
	first, width := utf8.DecodeRuneInString(text)
	if width == 0 {
		return text
	}
	return string(unicode.ToUpper(first)) + text[width:]
}

// badgeClasses colours states. Any other is grey, as are those with no class.
var badgeClasses = map[string]string{
	"running": "good", "online": "good", "connected": "good", "completed": "good", "healthy": "good",
	"creating": "busy", "starting": "busy", "forming": "busy", "transferring": "busy", "waiting": "busy", "selected": "busy",
	"canary": "busy", "replacing": "busy", "probing": "busy",
	"waiting for instance": "warn", "draining": "warn", "recovering": "warn", "backing off": "warn", "warning": "warn",
	"queued": "warn", "maintenance": "warn", "orphaned": "warn", "paused": "warn", "silent": "warn", "away": "warn", "alert": "warn",
	"failed": "bad", "offline": "bad", "blocked": "bad", "critical": "bad", "rolled back": "bad",
	"done": "good", "verified": "good", "on the same machine": "warn", "damaged": "bad", "frozen": "bad", "host offline": "bad",
	"won": "good", "abandoned": "warn",
	"active": "", "stopping": "", "stopped": "", "resolved": "", "pending": "",
}

// condition is a server's state, unless something is known that belies it.
func condition(i wire.Instance) string {
	switch {
	case i.Phase == domain.PhaseQueued:
		return words(i.Phase)
	case i.State == domain.InstanceStateStopped && i.Failure.Reason != "":
		return "failed"
	case !i.State.Active():
	case i.HostOffline:
		return "host offline"
	case i.Hung:
		return "frozen"
	case i.Silent:
		return "silent"
	}
	return words(i.State)
}

func badge(state any) template.HTML {
	label := words(state)
	return template.HTML(`<span class="badge ` + badgeClasses[label] + `">` + template.HTMLEscapeString(capital(label)) + `</span>`)
}

// instant is written in UTC. The script puts it in the reader's zone, in one of its forms.
func instant(t domain.Time, form string) template.HTML {
	if t == 0 {
		return "–"
	}
	return template.HTML(`<time datetime="` + t.String() + `" data-as="` + form + `">` + t.UTC().Format("15:04:05 UTC") + `</time>`)
}

// why is the address of a subject's timeline.
func why(kind domain.Kind, id any) string {
	return "why?q=" + url.QueryEscape(domain.Ref{Kind: kind, ID: fmt.Sprint(id)}.String())
}

// short is as much of an ID as pages print, which is enough to search for it.
func short(id any) string { return fmt.Sprintf("%.*s", domain.ShortIDLength, id) }

// party names a party by its player if its ID is one, as a proxy's are.
func party(id domain.PartyID) template.HTML {
	if player, err := domain.ParsePlayerID(string(id)); err == nil {
		return playerLink(player)
	}
	return template.HTML(template.HTMLEscapeString(plaintext.Clean(string(id))))
}

// prettyLimit keeps a page small, whatever its events and results hold.
const prettyLimit = 2000

func pretty(document json.RawMessage) string {
	var out bytes.Buffer
	if err := json.Indent(&out, document, "", "  "); err != nil {
		return err.Error()
	}
	if out.Len() > prettyLimit {
		return plaintext.Clean(plaintext.Head(out.String(), prettyLimit)) + "\n… (the API has the rest)"
	}
	return plaintext.Clean(out.String())
}
