package dashboard

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html/template"
	"math"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/plaintext"
)

// templateFuncs is what templates can call. Those that return HTML escape all that they are given.
var templateFuncs = template.FuncMap{
	"number": number, "count": count, "size": size, "brief": brief, "words": words, "capital": capital,
	"badge": badge, "prose": prose, "why": why, "pretty": pretty, "clean": plaintext.Clean,
	"ago":    func(t domain.Time) template.HTML { return instant(t, "ago") },
	"lasted": func(t domain.Time) template.HTML { return instant(t, "lasted") },
	"clock":  func(t domain.Time) template.HTML { return instant(t, "clock") },
	"minute": func(t domain.Time) template.HTML { return instant(t, "minute") },
	"between": func(from, to domain.Time) string {
		return brief(domain.Duration(to-from) * domain.Millisecond)
	},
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
	if b < domain.GiB {
		return decimal(float64(b)/float64(domain.MiB)) + " MiB"
	}
	return decimal(float64(b)/float64(domain.GiB)) + " GiB"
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

// words turns a code such as WAITING_FOR_INSTANCE into plain words. It takes any, since codes have many types many types.
func words(code any) string { return strings.ToLower(strings.ReplaceAll(fmt.Sprint(code), "_", " ")) }

func capital(text string) string {
	first, width := utf8.DecodeRuneInString(text)
	if width == 0 {
		return text
	}
	return string(unicode.ToUpper(first)) + text[width:]
}

// badgeClasses colours states. Any other is grey.
var badgeClasses = map[string]string{
	"running": "good", "online": "good", "connected": "good", "completed": "good", "healthy": "good",
	"creating": "busy", "starting": "busy", "forming": "busy", "transferring": "busy", "waiting": "busy", "selected": "busy",
	"canary": "busy", "replacing": "busy", "probing": "busy",
	"waiting for instance": "warn", "draining": "warn", "recovering": "warn", "backing off": "warn", "warning": "warn",
	"queued": "warn", "maintenance": "warn", "orphaned": "warn", "paused": "warn", "silent": "warn", "alert": "warn",
	"failed": "bad", "offline": "bad", "blocked": "bad", "critical": "bad", "rolled back": "bad",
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

// markupPattern finds commands, players and generated IDs in escaped text.
var markupPattern = regexp.MustCompile("`[^`]+`" +
	`|\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|(\b(?i:match|ticket|incident|server) |\d \()[A-Za-z0-9]{16}\b`)

// prose marks up a sentence of the audit's or of an incident's, and links what it names.
func prose(text string) template.HTML {
	return template.HTML(markupPattern.ReplaceAllStringFunc(template.HTMLEscapeString(plaintext.Clean(text)), func(found string) string {
		if command, quoted := strings.CutPrefix(found, "`"); quoted {
			return "<code>" + strings.TrimSuffix(command, "`") + "</code>"
		}
		start := strings.LastIndexAny(found, " (") + 1
		id := found[start:]
		return found[:start] + `<a class="id" href="why?q=` + id + `" title="` + id + `">` + id[:8] + `</a>`
	}))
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
